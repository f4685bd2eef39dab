//! Tells a bot's own lines from the code and the quotations among them.
//!
//! A Markdown parser would not do: the bots mix in HTML, inside which it sees no fence, and it
//! would take all that follows a broken fence for code.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Own,
    /// After `>`, or indented.
    Quoted,
    /// In a fence that does not close cleanly, so that it may be code or not.
    Torn,
    Code,
}

#[derive(Clone, Copy, Debug)]
pub struct Line<'t> {
    /// Without the marks of a quotation.
    pub text: &'t str,
    pub kind: Kind,
    /// How many `>` it had.
    pub depth: usize,
}

impl Line<'_> {
    pub fn is_own(&self) -> bool {
        self.kind == Kind::Own
    }

    pub fn may_be_prose(&self) -> bool {
        self.kind != Kind::Code
    }
}

struct Fence {
    mark: char,
    length: usize,
    indent: usize,
    has_info: bool,
}

impl Fence {
    fn parse(text: &str) -> Option<Self> {
        let trimmed = text.trim_start();
        let mark = trimmed.chars().next().filter(|c| matches!(c, '`' | '~'))?;
        let info = trimmed.trim_start_matches(mark);
        let length = trimmed.len() - info.len();
        if length < 3 || (mark == '`' && info.contains('`')) {
            return None;
        }
        Some(Self {
            mark,
            length,
            indent: text.len() - trimmed.len(),
            has_info: !info.trim().is_empty(),
        })
    }

    fn could_end(&self, open: &Self) -> bool {
        self.mark == open.mark && self.length >= open.length && self.indent < open.indent + 4
    }
}

/// The line after at most `most` marks of a quotation, and how many there were.
fn unquote(line: &str, most: usize) -> (&str, usize) {
    let mut text = line;
    let mut depth = 0;
    while depth < most
        && let Some(rest) = text.trim_start().strip_prefix('>')
    {
        text = rest.strip_prefix(' ').unwrap_or(rest);
        depth += 1;
    }
    (text, depth)
}

pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = Vec::new();
    // With the index of its first line.
    let mut open: Option<(Fence, usize)> = None;

    for raw in text.lines() {
        if let Some((fence, first)) = &open {
            let (text, depth) = unquote(raw, lines[*first].depth);
            let end = Fence::parse(text).filter(|end| end.could_end(fence));
            // A second opening shows that quoted text has put the fences out of step.
            if depth == lines[*first].depth && !end.as_ref().is_some_and(|end| end.has_info) {
                lines.push(Line {
                    text,
                    kind: Kind::Code,
                    depth,
                });
                if end.is_some() {
                    open = None;
                }
                continue;
            }
            tear(&mut lines[*first..]);
        }
        let (text, depth) = unquote(raw, usize::MAX);
        open = Fence::parse(text).map(|fence| (fence, lines.len()));
        let kind = if open.is_some() {
            Kind::Code
        } else if depth > 0 || text.starts_with("    ") || text.starts_with('\t') {
            Kind::Quoted
        } else {
            Kind::Own
        };
        lines.push(Line { text, kind, depth });
    }
    if let Some((_, first)) = open {
        tear(&mut lines[first..]);
    }
    lines
}

fn tear(lines: &mut [Line]) {
    for line in lines {
        line.kind = Kind::Torn;
    }
}

/// Lines as one text for patterns to search.
#[derive(Default)]
pub struct View {
    pub text: String,
    /// Where each line starts in the text, and its index.
    starts: Vec<(usize, usize)>,
}

impl View {
    /// A line that is not `readable` leaves a mark, so that its neighbours do not become the
    /// first or the last.
    pub fn new<'t>(lines: &[Line<'t>], readable: impl Fn(&Line<'t>) -> bool) -> Self {
        Self::of(
            lines
                .iter()
                .map(|line| {
                    if readable(line) {
                        line.text
                    } else {
                        "\u{fffc}"
                    }
                })
                .enumerate(),
            lines,
        )
    }

    /// Only the lines with these indices.
    pub fn only(lines: &[Line], indices: impl Iterator<Item = usize>) -> Self {
        Self::of(indices.map(|index| (index, lines[index].text)), lines)
    }

    fn of<'t>(shown: impl Iterator<Item = (usize, &'t str)>, lines: &[Line]) -> Self {
        let mut view = Self::default();
        for (index, text) in shown.filter(|(index, _)| !lines[*index].text.trim().is_empty()) {
            if !view.starts.is_empty() {
                view.text.push('\n');
            }
            view.starts.push((view.text.len(), index));
            view.text += text.trim();
        }
        view
    }

    /// The index of the line that holds `offset`, and how far into its trimmed text that is.
    pub fn locate(&self, offset: usize) -> (usize, usize) {
        let before = self.starts.partition_point(|(start, _)| *start <= offset);
        self.starts[..before]
            .last()
            .map_or((0, 0), |(start, index)| (*index, offset - start))
    }

    /// Where each line starts.
    pub fn offsets(&self) -> impl Iterator<Item = usize> {
        self.starts.iter().map(|(start, _)| *start)
    }
}
