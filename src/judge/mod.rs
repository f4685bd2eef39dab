//! Replays a pull request through the rules.

#[cfg(test)]
mod tests;
