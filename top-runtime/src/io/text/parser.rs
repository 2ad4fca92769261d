//! Parses one block of rows under a known layout. Every row must fit it, or be reported.

use memchr::{memchr, memchr2, memrchr2};

use super::{
    mark::find_mark,
    number::{Decimal, flag},
    plain::Plain,
    rows::{Row, Rows, line_breaks},
};
use crate::io::{
    Content, Selection,
    error::{Fault, quoted},
    input::check_utf8,
    schema::{Picks, Schema},
};

pub(super) struct Parser {
    pub schema: Schema,
    pub picks: Picks,
    pub delimiter: u8,
    plain: Option<Plain>,
    content: Content,
    skips: bool,
}

/// What a block holds. Its rows and lines count from the start of the block.
#[derive(Default)]
pub(super) struct Part {
    pub rows: usize,
    pub lines: u64,
    pub values: Vec<f64>,
    pub numbers: Vec<Vec<f64>>,
    pub texts: Vec<Vec<String>>,
    pub ids: Vec<String>,
    pub skipped: Vec<usize>,
    pub first_skipped: Option<Fault>,
    /// The decimal mark that its numbers rest on, if they rest on one.
    pub mark: Option<Decimal>,
    /// What is wrong with its last row, should that be the last of the file.
    pub as_last: Option<Fault>,
    pub fault: Option<Fault>,
}

impl Parser {
    pub fn new(schema: Schema, picks: Picks, delimiter: u8, selection: &Selection) -> Self {
        let plain = Plain::new(delimiter, schema.numeric.len(), &picks);
        let (content, skips) = (selection.content, selection.skip_bad_rows);
        Self { schema, picks, delimiter, plain, content, skips }
    }

    /// Replaces `part` with the rows of `block`. `mark` is what earlier blocks have settled on.
    pub fn parse(&self, block: &[u8], mark: Option<Decimal>, part: &mut Part) {
        self.clear(part);
        part.fault = self.fill(block, mark, part).err();
        part.lines = line_breaks(block);
    }

    fn clear(&self, part: &mut Part) {
        let mut values = std::mem::take(&mut part.values);
        values.clear();
        let numbers = vec![Vec::new(); self.picks.numbers.len()];
        let texts = vec![Vec::new(); self.picks.texts.len()];
        *part = Part { values, numbers, texts, ..Part::default() };
    }

    fn fill(&self, block: &[u8], mark: Option<Decimal>, part: &mut Part) -> Result<(), Fault> {
        let mark = if mark.is_none() { self.decimal(block)? } else { mark };
        let decimal = mark.unwrap_or(Decimal::Point);
        let plain = self.plain.as_ref().filter(|_| decimal == Decimal::Point);
        match plain.and_then(|plain| plain.parse(block, &mut part.values, &mut part.numbers)) {
            Some(rows) => {
                let filled = block.trim_ascii_end();
                let start = memrchr2(b'\n', b'\r', filled).map_or(0, |at| at + 1);
                let last = String::from_utf8_lossy(&filled[start..]);
                let as_last = Rows::new(&last, self.delimiter).next().and_then(|row| total(&row));
                part.as_last = as_last.map(|fault| fault.on_line(line_breaks(filled) + 1));
                (part.rows, part.mark) = (rows, mark);
                Ok(())
            }
            None => {
                self.clear(part);
                part.mark = mark;
                self.read_rows(&String::from_utf8_lossy(block), decimal, part)
            }
        }
    }

    fn read_rows(&self, text: &str, decimal: Decimal, part: &mut Part) -> Result<(), Fault> {
        let mut rows = Rows::new(text, self.delimiter);
        let (mut row, mut last, mut cells) = (Row::default(), Row::default(), Vec::new());
        while rows.advance(&mut row) {
            row.check_quotes(self.delimiter).map_err(|fault| fault.on_line(row.line(text)))?;
            // A header of text would pass for a row, so it is looked for first.
            if self.content == Content::Text && row.repeats(&self.schema.names) && row.width() > 1 {
                continue;
            }
            let read = self.read_numbers(&row, decimal, &mut cells);
            if read.is_err() && (row.is_comment() || row.repeats(&self.schema.names)) {
                continue;
            }
            let on_line = |fault: Fault| fault.on_line(row.line(text));
            part.ids
                .extend(self.picks.id.map(|id| read_text(&row, id)).transpose().map_err(on_line)?);
            match read {
                Ok(()) => {
                    let (values, numbers) = cells.split_at(self.picks.coordinates.len());
                    part.values.extend(values);
                    part.numbers.iter_mut().zip(numbers).for_each(|(column, &x)| column.push(x));
                    for (texts, &column) in part.texts.iter_mut().zip(&self.picks.texts) {
                        texts.push(read_text(&row, column).map_err(on_line)?);
                    }
                    part.rows += 1;
                    std::mem::swap(&mut row, &mut last);
                }
                Err(fault) if self.skips => {
                    part.first_skipped.get_or_insert_with(|| on_line(fault));
                    part.skipped.push(part.rows + part.skipped.len());
                }
                Err(fault) => {
                    let is_points = matches!(self.content, Content::Points | Content::Places);
                    let fault = if is_points { fault.skippable() } else { fault };
                    return Err(on_line(
                        total(&row).filter(|_| !rows.advance(&mut last)).unwrap_or(fault),
                    ));
                }
            }
        }
        let as_last = total(&last).filter(|_| self.content != Content::Text);
        part.as_last = as_last.map(|fault| fault.on_line(last.line(text)));
        Ok(())
    }

    /// The coordinates of `row`, then its further numbers.
    fn read_numbers(&self, row: &Row, decimal: Decimal, cells: &mut Vec<f64>) -> Result<(), Fault> {
        let (found, width) = (row.len(), self.schema.numeric.len());
        if found < width || (found > width && row.width() > width) {
            let cause = format!("the table has {width} columns, but this row has {found}");
            return Err(Fault::new(cause).in_column(found.min(width)));
        }
        cells.clear();
        for &column in self.picks.coordinates.iter().chain(&self.picks.numbers) {
            let may_be_flag =
                self.content == Content::Column || cells.len() >= self.picks.coordinates.len();
            let cell = row.cell(column);
            let value =
                may_be_flag.then(|| flag(cell)).flatten().map_or_else(|| decimal.read(cell), Ok);
            cells.push(value.map_err(|fault| fault.in_column(column))?);
        }
        Ok(())
    }

    /// The decimal mark of a block.
    pub fn decimal(&self, block: &[u8]) -> Result<Option<Decimal>, Fault> {
        if self.delimiter == b',' && memchr(b'"', block).is_none() {
            return Ok(memchr(b'.', block).map(|_| Decimal::Point));
        }
        if memchr2(b'.', b',', block).is_none() {
            return Ok(None);
        }
        let columns = [&self.picks.coordinates[..], &self.picks.numbers].concat();
        find_mark(&String::from_utf8_lossy(block), self.delimiter, &columns)
    }
}

fn read_text(row: &Row, column: usize) -> Result<String, Fault> {
    check_utf8(row.text(column)).map(str::to_owned).map_err(|fault| fault.in_column(column))
}

fn total(last: &Row) -> Option<Fault> {
    const TOTALS: [&str; 5] = ["total", "totals", "grand total", "sum", "average"];
    let is_total = |cell: &&str| TOTALS.contains(&&*cell.trim_end_matches(':').to_lowercase());
    let cell = quoted(last.cells().find(is_total)?);
    Some(Fault::new(format!(
        "the last row is marked {cell}, so it seems to be no point; remove or rename it"
    )))
}
