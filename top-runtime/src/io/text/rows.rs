//! Splits text into rows of cells.

use csv::{ReaderBuilder, StringRecord};
use memchr::memchr_iter;

use super::number::is_number;
use crate::io::error::Fault;

/// How many rows decide a file's delimiter, header and column types.
pub(super) const SAMPLE_ROWS: usize = 200;
/// Occurs in no text, so a row is one cell.
pub(in crate::io) const NO_DELIMITER: u8 = 0;

/// A line, or several if a quoted cell spans them.
#[derive(Clone, Debug, Default)]
pub(in crate::io) struct Row {
    record: StringRecord,
    /// Where the row ends in the text.
    end: usize,
}

impl Row {
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(clean)
    }

    /// Empty past the end of the row.
    pub fn cell(&self, index: usize) -> &str {
        self.record.get(index).map_or("", clean)
    }

    /// A cell that is kept as text, with any quote that belongs to it, as in `12"`.
    pub fn text(&self, index: usize) -> &str {
        let cell = self.record.get(index).unwrap_or_default();
        let bare = cell.trim_matches(is_padding);
        let is_padded = cell.starts_with(is_padding);
        let unquoted = bare.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        unquoted.filter(|_| is_padded).unwrap_or(bare)
    }

    /// Where the next row may start in `text`.
    pub fn end(&self, text: &str) -> usize {
        self.end
            + usize::from(text[..self.end].ends_with('\r') && text[self.end..].starts_with('\n'))
    }

    pub fn len(&self) -> usize {
        self.record.len()
    }

    /// The length without trailing empty cells, with which spreadsheets pad rows.
    pub fn width(&self) -> usize {
        (0..self.len()).rfind(|&index| !self.cell(index).is_empty()).map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    /// A bare `#` is not enough: it also starts ids, colors and spreadsheets' error values.
    pub fn is_comment(&self) -> bool {
        self.cell(0).starts_with("# ") || (self.cell(0) == "#" && self.width() == 1)
    }

    /// Makes a run of spaces one delimiter, except after a comment's mark.
    fn squeeze(&mut self) {
        let mut words = self.cells().filter(|cell| !cell.is_empty()).peekable();
        let mut record = StringRecord::new();
        if words.next_if_eq(&"#").is_some() {
            record.push_field(&format!("# {}", words.next().unwrap_or_default()));
        }
        record.extend(words);
        self.record = record;
    }

    /// The line on which the row ends, from 1. It is counted only for messages, since the `csv`
    /// crate's own count misses blank lines and bare carriage returns.
    pub fn line(&self, text: &str) -> u64 {
        line_breaks(text[..self.end].trim_end_matches(['\r', '\n']).as_bytes()) + 1
    }

    /// Whether a cell is `name`, in any case.
    pub fn has(&self, name: &str) -> bool {
        self.cells().any(|cell| cell.to_lowercase() == name.to_lowercase())
    }

    /// Whether it is the header again, as where files were joined.
    pub fn repeats(&self, names: &[String]) -> bool {
        !names.is_empty() && self.cells().take(self.width()).eq(names)
    }

    /// Refuses a quoted cell that holds what looks like further rows, as after a stray quote.
    pub fn check_quotes(&self, delimiter: u8) -> Result<(), Fault> {
        let is_row = |line: &str| {
            let cells = || line.split(char::from(delimiter)).map(clean);
            cells().count() >= self.len() && cells().any(is_number)
        };
        let swallows = |cell: &str| cell.lines().skip(1).any(is_row);
        match self.record.as_slice().contains('\n') && self.record.iter().any(swallows) {
            true => Err(Fault::new("a quote left open on an earlier line runs on to here")),
            false => Ok(()),
        }
    }
}

/// How many lines end in `bytes`, with LF, CRLF or CR.
pub(in crate::io) fn line_breaks(bytes: &[u8]) -> u64 {
    let bare_returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', bytes).count() + bare_returns.count()) as u64
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || "\u{feff}\u{200b}\u{1a}".contains(c)
}

/// Strips padding, and the quotes that the parser leaves when padding precedes them.
fn clean(cell: &str) -> &str {
    let is_plain = |byte: Option<&u8>| byte.is_some_and(|&b| b.is_ascii_graphic() && b != b'"');
    if is_plain(cell.as_bytes().first()) && is_plain(cell.as_bytes().last()) {
        return cell;
    }
    cell.trim_matches(|c: char| is_padding(c) || c == '"')
}

/// The rows of a text, without blank ones.
pub(in crate::io) struct Rows<'a> {
    reader: csv::Reader<&'a [u8]>,
    delimiter: u8,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(text.as_bytes()), delimiter }
    }

    /// Reads the next row into `row`, reusing its memory. Returns false at the end.
    pub fn advance(&mut self, row: &mut Row) -> bool {
        // Text in memory, split at ASCII bytes into rows of any length, leaves nothing to fail.
        while self.reader.read_record(&mut row.record).unwrap_or(false) {
            if self.delimiter == b' ' {
                row.squeeze();
            }
            if row.width() > 0 {
                row.end = self.reader.position().byte() as usize;
                return true;
            }
        }
        false
    }
}

impl Iterator for Rows<'_> {
    type Item = Row;

    fn next(&mut self) -> Option<Row> {
        let mut row = Row::default();
        self.advance(&mut row).then_some(row)
    }
}

/// The first rows, split by the delimiter that explains the most text as numbers.
pub(in crate::io) fn sample(text: &str) -> (u8, Vec<Row>) {
    let split = |delimiter| (delimiter, Rows::new(text, delimiter).take(SAMPLE_ROWS).collect());
    let score = |(delimiter, rows): &(u8, Vec<Row>)| {
        // Spaces are common in names, so `Route 66,100,200` must not pass for a word and a number.
        let is_doubtful = |row: &Row| {
            *delimiter == b' ' && row.record.as_slice().contains(',') && !row.cells().all(is_number)
        };
        let split_rows = rows.iter().filter(|row| row.len() > 1 && !is_doubtful(row));
        split_rows.flat_map(Row::cells).filter(|cell| is_number(cell)).map(str::len).sum::<usize>()
    };
    let comma = split(b',');
    let mut best = (score(&comma), comma);
    for delimiter in [b'\t', b';', b'|', b' '] {
        if text.as_bytes().contains(&delimiter) {
            let rival = split(delimiter);
            let score = score(&rival);
            if score > best.0 {
                best = (score, rival);
            }
        }
    }
    best.1
}
