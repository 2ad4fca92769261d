//! Finds the table in a text: its delimiter, header, first row and numeric columns.

use std::collections::BTreeMap;

use super::{
    number::{is_missing, is_number, is_numeric},
    rows::{self, Row, Rows},
};
use crate::io::{error::Fault, schema::COUNTING_ROWS};

pub(super) struct Layout<'a> {
    pub text: &'a str,
    pub delimiter: u8,
    /// The number of rows above the data.
    pub preamble: usize,
    /// Empty without a header.
    pub names: Vec<String>,
    /// For each column, whether it holds numbers.
    pub numeric: Vec<bool>,
}

impl<'a> Layout<'a> {
    pub fn find(text: &'a str, notes: &mut Vec<String>) -> Result<Self, Fault> {
        let (delimiter, sample) = rows::sample(text);
        let with_numbers: Vec<&Row> = sample.iter().filter(|r| r.cells().any(is_numeric)).collect();
        let Some(len) = commonest(with_numbers.iter().map(|row| row.len())) else {
            return Self::without_numbers(text, delimiter, &sample);
        };
        let usual = with_numbers.iter().filter(|row| row.len() == len);
        let width = usual.map(|row| row.width()).fold(1, usize::max);
        let numeric = (0..width).map(|column| holds_numbers(&with_numbers, column)).collect();
        let mut layout = Self { text, delimiter, preamble: 0, names: Vec::new(), numeric };

        layout.preamble = layout.first_data_row(&sample);
        if layout.is_numbered_header(&sample[layout.preamble..]) {
            let line = sample[layout.preamble].line(text);
            notes.push(format!("took line {line}, which numbers the columns, as the header"));
            layout.preamble += 1;
        }
        let (above, data) = sample.split_at(layout.preamble);
        let header = layout.header(above, data)?;
        if let Some(header) = header {
            layout.names = names(header);
            let width = width.max(header.width());
            layout.names.resize(width, String::new());
            layout.numeric.resize(width, false);
        }
        notes.extend(skipped_lines(above.len() - usize::from(header.is_some())));
        Ok(layout)
    }

    /// A header alone is a table of no rows.
    fn without_numbers(text: &'a str, delimiter: u8, sample: &[Row]) -> Result<Self, Fault> {
        match sample {
            [] => Err(Fault::new("the file is empty")),
            [header] if header.width() > 1 => {
                let names = names(header);
                Ok(Self { text, delimiter, preamble: 1, numeric: vec![true; names.len()], names })
            }
            _ => Err(Fault::new("found no numbers, so no coordinates")),
        }
    }

    pub fn width(&self) -> usize {
        self.numeric.len()
    }

    /// The rows below the header.
    pub fn rows(&self) -> Rows<'a> {
        let mut rows = Rows::new(self.text, self.delimiter);
        rows.by_ref().take(self.preamble).for_each(drop);
        rows
    }

    /// Where the rows below the header start.
    pub fn start(&self) -> usize {
        let above = Rows::new(self.text, self.delimiter).take(self.preamble);
        above.last().map_or(0, |row| row.end(self.text))
    }

    fn numeric_cells<'r>(&self, row: &'r Row) -> impl Iterator<Item = &'r str> {
        row.cells().zip(&self.numeric).filter(|(_, numeric)| **numeric).map(|(cell, _)| cell)
    }

    /// Damaged rows just above the first sound one count as data, so that they are reported.
    fn first_data_row(&self, sample: &[Row]) -> usize {
        let is_sound =
            |row: &Row| row.len() >= self.width() && self.numeric_cells(row).all(is_numeric);
        let is_damaged = |row: &Row| {
            let is_value = |cell: &str| is_number(cell) || (is_missing(cell) && !cell.is_empty());
            self.numeric_cells(row).any(is_value) && !row.is_comment()
        };
        let first = sample.iter().position(is_sound);
        let first = first.or_else(|| sample.iter().position(is_damaged)).unwrap_or(0);
        sample[..first].iter().rposition(|row| !is_damaged(row)).map_or(0, |above| above + 1)
    }

    /// Columns may be named by years, or `0,1,2` as pandas does. Such a row could be data too, so
    /// something must set it apart from the rows below.
    fn is_numbered_header(&self, rows: &[Row]) -> bool {
        let [first, below @ ..] = rows else { return false };
        let Some(numbers) = counting(first) else { return false };
        let stands_out = below.first().is_some_and(|next| counting(next).is_none());
        if numbers[0] != 0 {
            return stands_out && (1900..2100).contains(&numbers[0]);
        }
        let is_fraction = |cell: &str| cell.contains(['.', ',', 'e']);
        let above_fractions =
            below.len() > 1 && below.iter().all(|row| self.numeric_cells(row).all(is_fraction));
        let names_index = self.numeric[0] && !is_number(first.cell(0));
        let is_no_chance = stands_out && numbers.len() >= 3 && below.len() >= COUNTING_ROWS;
        above_fractions || names_index || is_no_chance
    }

    /// The fullest row above the data; the others are titles, comments or units.
    fn header<'r>(&self, above: &'r [Row], data: &[Row]) -> Result<Option<&'r Row>, Fault> {
        let width = self.width();
        let fits = |row: &&Row| row.len() >= width && row.filled() > 1;
        let rank = |row: &&Row| (!row.is_comment(), row.filled().min(width), row.width() == width);
        // With one column a title cannot be told from a name, so the nearest row wins.
        let header = match width {
            1 => above.last(),
            _ => above.iter().rev().filter(fits).max_by_key(rank),
        };
        let Some(last) = above.last().filter(|last| header.is_none() && !last.is_comment()) else {
            return Ok(header.filter(|row| !row.is_comment() || row.width() == width));
        };
        let is_digits = |cell: &str| cell.bytes().all(|byte| byte.is_ascii_digit());
        let may_be_fraction = |row: &Row| !row.cell(0).contains('.') && is_digits(row.cell(1));
        let cause = if last.filled() > 1 {
            format!("the header has {} names, but the rows have {width} fields", last.width())
        } else if (self.delimiter, width, last.len()) == (b',', 2, 1)
            && data.iter().all(may_be_fraction)
        {
            "one name stands above two fields; name both, or write decimal commas as points".into()
        } else {
            return Ok(None);
        };
        Err(Fault::new(cause).on_line(last.line(self.text)))
    }
}

/// The numbers of a row without gaps, if there are several and they count up by one.
fn counting(row: &Row) -> Option<Vec<u16>> {
    let numbers = row.cells().filter(|cell| is_number(cell)).map(|cell| cell.parse().ok());
    let numbers: Vec<u16> = numbers.collect::<Option<_>>()?;
    let counts = numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
    let has_gap = row.cells().take(row.width()).skip(1).any(is_missing);
    (counts && numbers.len() > 1 && !has_gap).then_some(numbers)
}

/// Of equally common lengths, the first seen.
pub(in crate::io) fn commonest(lengths: impl Iterator<Item = usize>) -> Option<usize> {
    let mut tally = BTreeMap::new();
    for (seen, len) in lengths.enumerate() {
        tally.entry(len).or_insert((0, usize::MAX - seen)).0 += 1;
    }
    tally.into_iter().max_by_key(|&(_, votes)| votes).map(|(len, _)| len)
}

/// Leans towards numbers, since a bad cell is then reported instead of its column left out.
fn holds_numbers(rows: &[&Row], column: usize) -> bool {
    let cells = rows.iter().map(|row| row.cell(column)).filter(|cell| !is_missing(cell));
    let (numbers, texts): (Vec<_>, Vec<_>) = cells.partition(|cell| is_numeric(cell));
    !numbers.is_empty() && 3 * numbers.len() >= texts.len()
}

pub(in crate::io) fn names(header: &Row) -> Vec<String> {
    // `numpy.savetxt` writes its header as a comment.
    let name = |cell: &str| cell.trim_start_matches("# ").to_owned();
    header.cells().take(header.width()).map(name).collect()
}

pub(in crate::io) fn skipped_lines(lines: usize) -> Option<String> {
    match lines {
        0 => None,
        1 => Some("skipped a line of text above the table".to_owned()),
        _ => Some(format!("skipped {lines} lines of text above the table")),
    }
}
