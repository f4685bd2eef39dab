//! Tables of the configuration. A key is declared once, with its meaning, its default and the values that it takes.

/// The values that a key takes. `config` checks a file against this, and prints it as a schema.
pub enum Takes {
    Flag,
    Text,
    /// At least one character, and at most this many.
    ShortText(usize),
    /// A whole number within these bounds.
    Between(i64, i64),
    OneOf(Vec<&'static str>),
    Glob,
    /// A glob, or one after a `!` that takes paths out.
    SignedGlob,
    /// One of a gate's `paths`.
    Area,
    /// A file's path or a glob, from the repository's root.
    Path,
    /// A person's login, and no team's.
    Login,
    SshKey,
    List(Box<Takes>),
    OneOrMore(Box<Takes>),
    Table(Vec<TableKey>),
    /// Tables whose names the user chooses.
    Named(Vec<TableKey>),
    /// The table must state this key, so its default is never used.
    Required(Box<Takes>),
}

impl Takes {
    pub fn one_of(words: &[&'static str]) -> Self {
        Self::OneOf(words.into())
    }

    pub fn list(self) -> Self {
        Self::List(Box::new(self))
    }

    pub fn or_list(self) -> Self {
        Self::OneOrMore(Box::new(self))
    }

    pub fn required(self) -> Self {
        Self::Required(Box::new(self))
    }
}

pub struct TableKey {
    pub name: &'static str,
    pub takes: Takes,
    pub about: &'static str,
}

/// Declares a table as a struct. Each key is `name: Type = default => values`, and its doc comment is its
/// description in the schema. Fields under `besides` are no keys.
macro_rules! table {
    (
        $(#[$meta:meta])*
        pub struct $name:ident {
            $($(#[doc = $about:literal])+ $key:ident: $kind:ty = $default:expr => $takes:expr,)+
        }
        $(besides {
            $($(#[$doc:meta])* $other:ident: $other_kind:ty = $start:expr,)+
        })?
    ) => {
        $(#[$meta])*
        #[derive(Clone, serde::Deserialize)]
        #[serde(default)]
        pub struct $name {
            $($(#[doc = $about])+ pub $key: $kind,)+
            $($($(#[$doc])* #[serde(skip)] pub $other: $other_kind,)+)?
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    $($key: $default,)+
                    $($($other: $start,)+)?
                }
            }
        }

        impl $name {
            pub fn keys() -> Vec<$crate::model::table::TableKey> {
                vec![$($crate::model::table::TableKey {
                    name: stringify!($key),
                    takes: $takes,
                    about: concat!($($about),+).trim_start(),
                }),+]
            }
        }
    };
}

pub(crate) use table;
