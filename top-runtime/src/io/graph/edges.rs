//! Edge lists: a row for each arc.

use super::sheet::{Sheet, check_width, id, plain};
use crate::{
    graph::Arcs,
    io::{
        Selection,
        error::{Fault, listed, quoted},
        text::{number::is_numeric, rows::Row},
    },
};

/// What headers call an arc's two ends, once a `node` or `id` is taken off.
const ENDS: [&[&str]; 2] = [
    &["from", "source", "src", "origin", "start", "tail", "u"],
    &["to", "target", "dst", "dest", "destination", "end", "head", "v"],
];
const WEIGHTS: &[&str] =
    &["weight", "cost", "length", "distance", "time", "traveltime", "duration", "w"];

const NAME_THEM: &str = "name the columns of from, to and the weight with `--columns`";

/// The columns of an arc's two ends, if a header names them.
pub(super) fn named_ends<'a>(names: impl Iterator<Item = &'a str>) -> Option<[usize; 2]> {
    let bare = |name: &str| {
        plain(name)
            .trim_end_matches("id")
            .trim_end_matches("node")
            .trim_start_matches("node")
            .to_owned()
    };
    let names: Vec<String> = names.map(bare).collect();
    let [from, to] = ENDS.map(|known| names.iter().position(|name| known.contains(&&**name)));
    Some([from?, to?])
}

fn has_number(row: &Row) -> bool {
    row.cells().any(is_numeric)
}

fn find_header(sheet: &mut Sheet, selection: &Selection, notes: &mut Vec<String>) {
    // Past the first number, rows are arcs, even one from `source` to `target`.
    let is_titled = |row: &Row| row.filled() == 1 || !has_number(row);
    let known = sheet
        .head
        .iter()
        .take_while(|row| is_titled(row))
        .take(8)
        .position(|row| named_ends(row.cells()).is_some());
    if let Some(titles) = sheet.named_by(selection).or(known) {
        sheet.skip(titles, notes);
        return sheet.take_header();
    }
    let [first, below @ ..] = &sheet.head[..] else { return };
    let line = sheet.line(first);
    if !has_number(first) && first.width() == sheet.width() && below.first().is_some_and(has_number)
    {
        notes.push(format!("took line {line} as the header"));
        sheet.take_header();
    } else if !has_number(first) {
        notes.push(format!("took line {line} as an arc; a header would be `from,to`"));
    }
}

/// The columns of from, to and, if there is one, the weight.
fn choose(sheet: &Sheet, notes: &mut Vec<String>) -> Result<Vec<usize>, Fault> {
    let (names, width) = (&sheet.names, sheet.width());
    let own = sheet.first_column();
    let Some(ends) = named_ends(names.iter().map(String::as_str)) else {
        return match width - own {
            ..2 => Err(Fault::new(
                "expected a graph: DIMACS, Matrix Market, an edge list or a cost matrix",
            )),
            2 | 3 => Ok((own..width).collect()),
            _ => Err(Fault::new(format!(
                "the table has {width} columns, and is no square matrix; {NAME_THEM}"
            ))),
        };
    };
    let others: Vec<usize> = (own..width).filter(|column| !ends.contains(column)).collect();
    let titles = |columns: &[usize]| listed(columns.iter().map(|&column| quoted(&names[column])));
    let those = |test: &dyn Fn(usize) -> bool| {
        others.iter().copied().filter(|&column| test(column)).collect::<Vec<_>>()
    };
    let mut weights = those(&|column| WEIGHTS.contains(&&*plain(&names[column])));
    if weights.is_empty() {
        let is_key =
            |name: &str| name.ends_with("id") || ["key", "index", "oneway"].contains(&name);
        weights = those(&|column| {
            !is_key(&plain(&names[column]))
                && sheet.head.iter().any(|row| is_numeric(row.cell(column)))
        });
    }
    if weights.len() > 1 {
        return Err(Fault::new(format!(
            "the weight may be any of {}; {NAME_THEM}",
            titles(&weights)
        )));
    }
    let unused = those(&|column| !weights.contains(&column));
    if !unused.is_empty() {
        let weight = weights.first().map_or(String::new(), |&column| {
            format!("took {} as the weight, and ", quoted(&names[column]))
        });
        notes.push(format!("{weight}left out {}", titles(&unused)));
    }
    Ok(ends.into_iter().chain(weights).collect())
}

pub(super) fn read(
    mut sheet: Sheet,
    selection: &Selection,
    notes: &mut Vec<String>,
) -> Result<Arcs, Fault> {
    find_header(&mut sheet, selection, notes);
    let (mut columns, _) = selection.resolve(&sheet.names, sheet.width())?;
    if columns.is_empty() {
        columns = choose(&sheet, notes)?;
        notes.extend(
            (columns.len() == 2).then(|| "there are no weights, so each arc counts 1".into()),
        );
    }
    let (decimal, width, mut arcs) =
        (sheet.decimal(&columns[2..])?, sheet.width(), Arcs::default());
    sheet.each(|row| {
        check_width(row, width)?;
        let (from, to) = (id(row, columns[0])?, id(row, columns[1])?);
        let Some(&column) = columns.get(2) else {
            return arcs.push(from, to, 1.0).map_err(Fault::new);
        };
        let pushed = decimal
            .read(row.cell(column))
            .and_then(|weight| arcs.push(from, to, weight).map_err(Fault::new));
        pushed.map_err(|fault| fault.in_column(column))
    })?;
    Ok(arcs)
}
