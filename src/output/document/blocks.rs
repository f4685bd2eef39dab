//! What a document is made of.

pub struct Document {
    pub title: &'static str,
    /// What it is about, in one line.
    pub scope: String,
    pub blocks: Vec<Block>,
}

pub enum Block {
    /// The answer: each figure, and the words that go on from it.
    Lead(Vec<(String, String)>),
    Heading(&'static str),
    Text(String),
    /// The first row names the columns, and the first column the rows.
    Table(Vec<Vec<String>>),
    List(Vec<Item>),
    /// Only HTML shows it, so a table has the same figures.
    Chart(Chart),
}

pub struct Item {
    /// What `url` is shown as.
    pub name: String,
    pub url: Option<String>,
    pub text: String,
    pub details: Vec<String>,
}

/// One bar for each row, in as many parts as there are series.
pub struct Chart {
    pub title: &'static str,
    pub series: Vec<(&'static str, Tone)>,
    pub rows: Vec<(String, Vec<usize>)>,
}

#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    Likely,
    Odd,
    Neutral,
    Faint,
    Bad,
}

impl Document {
    /// A heading and what is under it, or nothing if the list is empty.
    pub fn list(&mut self, heading: &'static str, items: Vec<Item>) {
        if !items.is_empty() {
            self.blocks
                .extend([Block::Heading(heading), Block::List(items)]);
        }
    }
}

/// `3 of 4 (75%)`
pub fn share(part: usize, whole: usize) -> String {
    match whole {
        0 => "0 of 0".into(),
        _ => format!(
            "{part} of {whole} ({:.0}%)",
            100.0 * part as f64 / whole as f64
        ),
    }
}
