//! Tells whether a table has decimal points or decimal commas.

use super::{
    number::Decimal,
    rows::{Row, Rows},
};
use crate::io::error::{Fault, quoted};

/// The decimal mark of some columns, from the first cell that only one mark can explain.
pub(in crate::io) fn find_mark(
    text: &str,
    delimiter: u8,
    columns: &[usize],
) -> Result<Option<Decimal>, Fault> {
    let (usual, usual_mark) =
        if delimiter == b';' { (Decimal::Comma, ',') } else { (Decimal::Point, '.') };
    let (mut rows, mut row, mut verdict) = (Rows::new(text, delimiter), Row::default(), Ok(None));
    let last = columns.iter().copied().fold(0, usize::max);
    while rows.advance(&mut row) {
        // A short row is refused anyway, and would cost as much as a full one.
        if row.len() <= last {
            continue;
        }
        let cells = columns.iter().map(|&column| (column, row.cell(column)));
        for (column, cell) in cells.filter(|(_, cell)| cell.contains(['.', ','])) {
            match (Decimal::Point.parse(cell), Decimal::Comma.parse(cell)) {
                (Some(_), None) => return Ok(Some(Decimal::Point)),
                (None, Some(_)) => return Ok(Some(Decimal::Comma)),
                (Some(_), Some(_)) if verdict.is_ok() && cell.contains(usual_mark) => {
                    verdict = Ok(Some(usual));
                }
                (Some(_), Some(_)) if verdict.is_ok() => {
                    let cause = format!(
                        "{} may have decimals or grouped thousands; save the file with \
                         commas between fields, decimal points and no grouping",
                        quoted(cell)
                    );
                    verdict = Err(Fault::new(cause).on_line(row.line(text)).in_column(column));
                }
                _ => {}
            }
        }
    }
    verdict
}
