//! What a sheet needs to know of its cells.

use super::super::{
    error::{Fault, quoted},
    text::{
        number::Decimal,
        rows::{Row, Rows},
    },
};

pub(super) fn commonest(lengths: impl Iterator<Item = usize>) -> Option<usize> {
    let lengths: Vec<usize> = lengths.collect();
    lengths
        .iter()
        .rev()
        .copied()
        .max_by_key(|len| lengths.iter().filter(|other| *other == len).count())
}

pub(super) fn names(header: &Row) -> Vec<String> {
    header.cells().take(header.width()).map(str::to_owned).collect()
}

pub(super) fn skipped_lines(lines: usize) -> Option<String> {
    (lines > 0).then(|| format!("skipped the text above the table, in lines: {lines}"))
}

pub(super) fn check_utf8(text: &str) -> Result<&str, Fault> {
    let fault = || Fault::new(format!("{} is not UTF-8; save the file in UTF-8", quoted(text)));
    Some(text).filter(|text| !text.contains(char::REPLACEMENT_CHARACTER)).ok_or_else(fault)
}

/// The mark of the first cell that only one mark explains, or else the delimiter's usual one.
pub(super) fn decimal(
    text: &str,
    delimiter: u8,
    columns: &[usize],
) -> Result<Option<Decimal>, Fault> {
    let mark = |cell: &str| match [Decimal::Point, Decimal::Comma]
        .map(|mark| mark.parse(cell).is_some())
    {
        [true, false] => Some(Decimal::Point),
        [false, true] => Some(Decimal::Comma),
        _ => None,
    };
    let found = Rows::new(text, delimiter)
        .find_map(|row| columns.iter().find_map(|&at| mark(row.cell(at))));
    Ok(found.or((delimiter == b';').then_some(Decimal::Comma)))
}
