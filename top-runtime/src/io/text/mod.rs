//! Reads delimited text as people and spreadsheets save it.
//!
//! The first rows decide the layout. Every row must then fit it, or be reported.

mod columns;
mod layout;
mod number;
mod rows;

use super::error::{Fault, quoted};
use super::{Selection, Table, Values};
use layout::Layout;
use rows::Row;

pub(super) fn read(bytes: &[u8], selection: &Selection) -> Result<Table, Fault> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err(Fault::new("this is neither NPY nor text; save the table as CSV in UTF-8"));
    }
    let mut notes = Vec::new();
    // The parser would skip a second byte-order mark without counting its bytes.
    let layout = Layout::find(text.trim_start_matches('\u{feff}'), &mut notes)?;
    let (mut columns, id) = selection.resolve(&layout.names, layout.width())?;
    if columns.is_empty() {
        columns = columns::coordinates(&layout, id, &mut notes)?;
    }
    let (values, ids) = read_rows(&layout, &columns, id)?;
    if selection.columns.is_empty() && id.is_none() {
        columns::check_not_counting(&layout, &columns, &values, &mut notes)?;
    }
    Ok(Table {
        rows: values.len() / columns.len(),
        columns: columns.len(),
        values: Values::F64(values),
        names: columns.iter().map(|&column| layout.names.get(column).cloned()).collect(),
        ids: id.map(|_| ids),
        notes,
    })
}

fn read_rows(
    layout: &Layout,
    columns: &[usize],
    id: Option<usize>,
) -> Result<(Vec<f64>, Vec<String>), Fault> {
    let decimal = layout.decimal(columns)?;
    let (mut values, mut ids) = (Vec::new(), Vec::new());
    let (mut rows, mut row, mut last) = (layout.rows(), Row::default(), Row::default());
    while rows.advance(&mut row) {
        let start = values.len();
        let read = check_shape(layout, &row).and_then(|()| {
            columns.iter().try_for_each(|&column| {
                values.push(decimal.read(row.cell(column)).map_err(|e| e.in_column(column))?);
                Ok(())
            })
        });
        let read = read.and_then(|()| id.map(|column| read_id(&row, column)).transpose());
        match read {
            Ok(id) => {
                ids.extend(id);
                std::mem::swap(&mut row, &mut last);
            }
            Err(_) if is_aside(layout, &row) => values.truncate(start),
            Err(fault) => return Err(fault.on_line(row.line(layout.text))),
        }
    }
    check_no_total(&last).map_err(|fault| fault.on_line(last.line(layout.text)))?;
    Ok((values, ids))
}

fn read_id(row: &Row, column: usize) -> Result<String, Fault> {
    let id = row.cell(column);
    if id.contains(char::REPLACEMENT_CHARACTER) {
        let cause = format!("the id {} is not UTF-8; save the table as CSV in UTF-8", quoted(id));
        return Err(Fault::new(cause).in_column(column));
    }
    Ok(id.to_owned())
}

fn check_shape(layout: &Layout, row: &Row) -> Result<(), Fault> {
    if row.swallows_rows(layout.delimiter) {
        return Err(Fault::new("a quote left open on an earlier line runs on to here"));
    }
    let (found, width) = (row.len(), layout.width());
    if found < width || (found > width && row.width() > width) {
        let cause = format!("the table has {width} columns, but this row has {found}");
        return Err(Fault::new(cause).in_column(found.min(width)));
    }
    Ok(())
}

/// A comment, or the header again, as where files were joined.
fn is_aside(layout: &Layout, row: &Row) -> bool {
    row.is_comment() || row.cells().take(row.width()).eq(&layout.names)
}

fn check_no_total(last: &Row) -> Result<(), Fault> {
    const TOTALS: [&str; 5] = ["total", "totals", "grand total", "sum", "average"];
    let is_total = |cell: &&str| TOTALS.contains(&&*cell.trim_end_matches(':').to_lowercase());
    match last.cells().find(is_total) {
        Some(cell) => Err(Fault::new(format!(
            "the last row is marked {}, so it seems to be no point; remove or rename it",
            quoted(cell)
        ))),
        None => Ok(()),
    }
}
