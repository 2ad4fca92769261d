//! Word lists, and the layout of tables that may hold no numbers to go by.

use super::{
    layout::{Layout, commonest, names, skipped_lines},
    lines::split,
    number::{flag, is_number},
    rows::{NO_DELIMITER, Row, Rows, SAMPLE_ROWS},
};
use crate::io::{
    Selection, Table, Values,
    error::{Fault, quoted},
    input::{Input, check_utf8, decode},
};

/// What the first of a single column's cells says, in lower case, if it is a header.
const HEADINGS: &[&str] = &[
    "address", "city", "company", "label", "name", "query", "string", "term", "text", "title",
    "value", "word",
];

/// Whether the file is a text a line, rather than a table.
pub(super) fn is_list(input: &Input, selection: &Selection) -> bool {
    let has_one_column = selection.columns.is_empty() && selection.wanted().all(|name| name == "1");
    has_one_column && selection.numbers.is_empty() && !["csv", "tsv"].contains(&&*input.extension)
}

/// Each line as it stands. Only the empty lines at the end are dropped.
pub(super) fn read_list(input: Input, selection: &Selection) -> Result<Table, Fault> {
    let bytes = input.bytes()?;
    let text = decode(&bytes)?;
    let text = text.trim_end_matches(['\n', '\r', '\u{1a}']);
    let lines = split(text).zip(1..);
    let word = |(word, line)| check_utf8(word).map(str::to_owned).map_err(|e| e.on_line(line));
    let words = lines.map(word).collect::<Result<Vec<_>, _>>()?;

    let mut table = Table { rows: words.len(), ..Table::of(Values::of(Vec::<f32>::new(), 1)) };
    let mut remark = |what: &str, applies: fn(&String) -> bool| {
        let line = words.iter().position(applies).map(|row| row + 1);
        table.notes.extend(line.map(|line| format!("kept {what}, first on line {line}")));
    };
    remark("empty lines as empty texts", String::is_empty);
    remark("spaces around a text as part of it", |word| word.trim().len() < word.len());
    table.ids = selection.id.as_ref().map(|_| words.clone());
    table.texts = vec![words; selection.texts.len() + 1];
    Ok(table)
}

/// The layout under which most rows are as long as the first of the table.
pub(super) fn layout<'a>(
    text: &'a str,
    selection: &Selection,
    notes: &mut Vec<String>,
) -> Result<Layout<'a>, Fault> {
    let is_named = |row: &Row| selection.names().any(|name| row.has(name));
    let candidates = [NO_DELIMITER, b'|', b'\t', b';', b','].into_iter().filter_map(|delimiter| {
        let rows: Vec<_> = Rows::new(text, delimiter).take(SAMPLE_ROWS).collect();
        let len = commonest(rows.iter().map(Row::len))?;
        let width = commonest(rows.iter().filter(|row| row.len() == len).map(Row::width))?;
        let is_full =
            |row: &Row| row.len() >= len && row.filled() >= width.min(2) && !row.is_comment();
        let named = rows.iter().position(is_named);
        let first = named.or_else(|| rows.iter().position(is_full)).unwrap_or(0);
        let fitting = rows[first..].iter().filter(|row| row.len() == rows[first].len()).count();
        let splits = rows[first].len() > 1 && 2 * fitting > rows.len() - first;
        let is_one_column = delimiter == NO_DELIMITER;
        let score = (named.is_some(), splits, is_one_column, fitting, rows[first].len());
        Some((score, delimiter, rows, first))
    });
    let best = candidates.max_by_key(|(score, ..)| *score);
    let (_, delimiter, rows, first) = best.ok_or_else(|| Fault::new("the file is empty"))?;

    let (top, below) = (&rows[first], &rows[first + 1..]);
    let width = below
        .iter()
        .filter(|row| row.len() == top.len())
        .map(Row::width)
        .fold(top.width(), usize::max);
    let is_value = |cell: &str| is_number(cell) || flag(cell).is_some();
    let holds_values =
        |column| !below.is_empty() && below.iter().all(|row| is_value(row.cell(column)));
    let numeric: Vec<_> = (0..width).map(holds_values).collect();
    let is_heading = |cell: &str| {
        let cell = cell.to_lowercase();
        HEADINGS.iter().any(|word| cell.trim_end_matches('s').ends_with(word.trim_end_matches('s')))
    };
    let tops_values = (0..width).any(|column| numeric[column] && !is_value(top.cell(column)));
    let is_sure = is_named(top) || tops_values;
    let has_header =
        is_sure || (!top.cells().any(is_value) && (width > 1 || is_heading(top.cell(0))));
    if !is_sure && !top.cells().any(is_value) {
        let what = if has_header { "the header" } else { "data, not as a header" };
        notes.push(format!("took line {} ({}) as {what}", top.line(text), quoted(top.cell(0))));
    }
    notes.extend(skipped_lines(first));
    let mut names = if has_header { names(top) } else { Vec::new() };
    names.resize(if has_header { width } else { 0 }, String::new());
    Ok(Layout { text, delimiter, preamble: first + usize::from(has_header), names, numeric })
}
