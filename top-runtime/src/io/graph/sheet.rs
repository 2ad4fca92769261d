//! Delimited text whose cells may all be names, so that numbers cannot be relied on to find its layout.

use crate::{
    graph::NodeId,
    io::{
        Selection,
        error::{Fault, quoted},
        input::check_utf8,
        text::{
            layout::{commonest, names, skipped_lines},
            mark::find_mark,
            number::{Decimal, integer, is_number},
            rows::{self, NO_DELIMITER, Row, Rows},
        },
    },
};

/// The rows that decide the layout.
const SAMPLE: usize = 64;

#[derive(Clone)]
pub(super) struct Sheet<'a> {
    /// All of the file.
    whole: &'a str,
    /// Where the rows that are left start in it.
    start: usize,
    delimiter: u8,
    /// The first rows that are left.
    pub head: Vec<Row>,
    /// Empty without a header.
    pub names: Vec<String>,
}

fn is_remark(row: &Row) -> bool {
    let first = row.cell(0);
    row.is_comment()
        || first == "%"
        || first.starts_with("% ")
        || (first.starts_with(['#', '%']) && row.width() == 1 && first.contains(' '))
}

/// Letters and digits alone, in lower case.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A cell as an id. Tables of floats write the node 7 as `7.0` or `7.000000000000000000e+00`.
pub(super) fn id(row: &Row, column: usize) -> Result<NodeId, Fault> {
    let text = check_utf8(row.text(column)).map_err(|fault| fault.in_column(column))?;
    if text.is_empty() {
        return Err(Fault::new("the node's id is empty").in_column(column));
    }
    let id = NodeId::from(text);
    let NodeId::Name(_) = id else { return Ok(id) };
    let mantissa = text.split_once(['e', 'E']).filter(|(_, exponent)| exponent.starts_with('+'));
    let is_float = mantissa.is_some() || text.trim_end_matches('0').ends_with('.');
    let Some(number) = text.parse().ok().filter(|_| is_float).and_then(integer) else {
        return Ok(if text.contains('\u{a0}') { text.replace('\u{a0}', " ").into() } else { id });
    };
    // Spreadsheets round integers of twelve digits or more.
    let digits = number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1;
    if digits >= 12 && mantissa.is_some_and(|(mantissa, _)| mantissa.len() <= digits) {
        let cause = format!("the id {} has lost digits; save the column as text", quoted(text));
        return Err(Fault::new(cause).in_column(column));
    }
    Ok(number.into())
}

impl<'a> Sheet<'a> {
    fn new(whole: &'a str, delimiter: u8) -> Self {
        let head = Rows::new(whole, delimiter).filter(|row| !is_remark(row)).take(SAMPLE).collect();
        Self { whole, start: 0, delimiter, head, names: Vec::new() }
    }

    /// A table, if any delimiter makes it one.
    pub fn of_table(text: &'a str) -> Result<Self, Fault> {
        // Remarks may be long, and would hide the rows from the choice of a delimiter.
        let remarks = text
            .split_inclusive('\n')
            .take_while(|line| line.starts_with("# ") || line.starts_with('%'));
        let likeliest = rows::sample(&text[remarks.map(str::len).sum()..]).0;
        let sheets = [likeliest, b',', b'\t', b';', b'|', b' ']
            .into_iter()
            .map(|delimiter| Self::new(text, delimiter));
        let sheet =
            { sheets }.find(|sheet| sheet.width() > 1).unwrap_or_else(|| Self::new(text, b','));
        if sheet.head.is_empty() { Err(Fault::new("the file is empty")) } else { Ok(sheet) }
    }

    /// A table or a list. Spaces separate only numbers, since names have them too.
    pub fn of_list(text: &'a str, is_table: bool) -> Result<Self, Fault> {
        let sheet = Self::of_table(text)?;
        let has_names = sheet.head.iter().any(|row| !row.cells().all(is_number));
        Ok(if sheet.delimiter == b' ' && has_names && !is_table {
            Self::new(text, NO_DELIMITER)
        } else {
            sheet
        })
    }

    /// The number of columns: the header's, or that of most rows.
    pub fn width(&self) -> usize {
        match self.names.len() {
            0 => commonest(self.head.iter().rev().map(Row::width)).unwrap_or(0),
            named => named,
        }
    }

    /// Leaves out the first `rows`, which are titles.
    pub fn skip(&mut self, rows: usize, notes: &mut Vec<String>) {
        notes.extend(skipped_lines(rows));
        self.drop_rows(rows);
    }

    /// Leaves out the words above a table that fill only one cell.
    pub fn skip_titles(&mut self, notes: &mut Vec<String>) {
        let titles =
            self.head.iter().take_while(|row| row.filled() == 1 && !row.cells().any(is_number));
        self.skip(titles.count().min(self.head.len() - 1), notes);
    }

    /// Takes the first row as the names of the columns.
    pub fn take_header(&mut self) {
        self.names = names(&self.head[0]);
        self.drop_rows(1);
    }

    fn drop_rows(&mut self, rows: usize) {
        if let Some(last) = self.head.drain(..rows).next_back() {
            self.start = last.end(self.whole);
        }
    }

    /// The first row that has all the columns that `selection` asks for by name.
    pub fn named_by(&self, selection: &Selection) -> Option<usize> {
        selection.names().next()?;
        self.head.iter().position(|row| selection.names().all(|name| row.has(name)))
    }

    /// The first column with data. A table's own index has no name.
    pub fn first_column(&self) -> usize {
        usize::from(self.names.first().is_some_and(String::is_empty))
    }

    pub fn line(&self, row: &Row) -> u64 {
        row.line(self.whole)
    }

    pub fn decimal(&self, columns: &[usize]) -> Result<Decimal, Fault> {
        if columns.is_empty() || (self.delimiter == b',' && !self.whole.contains('"')) {
            return Ok(Decimal::Point);
        }
        Ok(find_mark(self.whole, self.delimiter, columns)?.unwrap_or(Decimal::Point))
    }

    /// Visits the rows that are left, but for remarks and repeats of the header.
    pub fn each(&self, mut visit: impl FnMut(&Row) -> Result<(), Fault>) -> Result<(), Fault> {
        let (mut rows, mut row) = (Rows::new(self.whole, self.delimiter), Row::default());
        while rows.advance(&mut row) {
            if row.end(self.whole) <= self.start || is_remark(&row) || row.repeats(&self.names) {
                continue;
            }
            let visited = row.check_quotes(self.delimiter).and_then(|()| visit(&row));
            visited.map_err(|fault| fault.on_line(self.line(&row)))?;
        }
        Ok(())
    }
}

/// A row with more cells than its table has shifted them, as a comma in a name does.
pub(super) fn check_width(row: &Row, width: usize) -> Result<(), Fault> {
    match row.width() {
        found if found > width => {
            Err(Fault::new(format!("the table has {width} columns, but this row has {found}")))
        }
        _ => Ok(()),
    }
}
