//! Answers that are costly to work out, and asked for again.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;

use anyhow::Result;

pub struct Memo<K, V>(RefCell<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// `make` runs only the first time, and may use this memo itself. An error is not kept.
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        if let Some(known) = self.0.borrow().get(&key) {
            return Ok(known.clone());
        }
        let made = make()?;
        self.insert(key, made.clone());
        Ok(made)
    }

    pub fn insert(&self, key: K, value: V) {
        self.0.borrow_mut().insert(key, value);
    }
}
