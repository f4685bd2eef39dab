//! Pads text to a number of a terminal's columns.

pub fn width(text: &str) -> usize {
    text.chars().count()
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
