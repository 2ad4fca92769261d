//! What went wrong with a file, and where.

use std::{fmt, io, path::PathBuf};

/// A file that could not be read or written. It prints as `FILE, line 7, column 2: cause`.
#[derive(Debug)]
pub struct Error {
    /// The file, or `standard input` or `standard output`.
    pub path: PathBuf,
    /// The line of a text file, counted from 1.
    pub line: Option<u64>,
    /// The field within that line, counted from 1.
    pub column: Option<usize>,
    /// The cause and, where there is one, the fix.
    pub cause: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        if let Some(column) = self.column {
            write!(f, ", column {column}")?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl std::error::Error for Error {}

/// An error that does not know its file yet.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    line: Option<u64>,
    column: Option<usize>,
    cause: String,
}

impl Fault {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { line: None, column: None, cause: cause.into() }
    }

    pub fn on_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    /// For a fault found in a part of a text, which has `lines` above it.
    pub fn below(self, lines: u64) -> Self {
        Self { line: self.line.map(|line| line + lines), ..self }
    }

    /// For a fault of one row, which need not end the run.
    pub fn skippable(self) -> Self {
        Self { cause: format!("{} (`--skip-bad-rows` leaves such rows out)", self.cause), ..self }
    }

    /// `index` counts from 0.
    pub fn in_column(self, index: usize) -> Self {
        Self { column: Some(index + 1), ..self }
    }

    pub fn of(self, path: impl Into<PathBuf>) -> Error {
        Error { path: path.into(), line: self.line, column: self.column, cause: self.cause }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.clone().of("").to_string().trim_start_matches([',', ':', ' ']))
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string())
    }
}

/// A file's own text, made short and printable for a message.
pub(super) fn quoted(text: &str) -> String {
    const SHOWN: usize = 40;
    let printable = |c: char| if c.is_control() { ' ' } else { c };
    let shown: String = text.chars().take(SHOWN).map(printable).collect();
    let more = if text.chars().nth(SHOWN).is_some() { "..." } else { "" };
    format!("`{shown}{more}`")
}

/// The first few of `items`, for a message.
pub(super) fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 12;
    let hidden = items.len().saturating_sub(SHOWN);
    let shown = items.take(SHOWN).collect::<Vec<_>>().join(", ");
    if hidden == 0 { shown } else { format!("{shown} and {hidden} more") }
}
