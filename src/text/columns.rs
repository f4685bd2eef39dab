//! Pads text to a number of a terminal's columns. A character can take two of those, or none.

use unicode_width::UnicodeWidthStr;

pub fn width(text: &str) -> usize {
    text.width()
}

pub fn left(text: &str, columns: usize) -> String {
    format!("{text}{}", padding(text, columns))
}

pub fn right(text: &str, columns: usize) -> String {
    format!("{}{text}", padding(text, columns))
}

fn padding(text: &str, columns: usize) -> String {
    " ".repeat(columns.saturating_sub(width(text)))
}
