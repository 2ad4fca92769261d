//! Lists of nodes in text.

use super::sheet::{Sheet, check_width, id, plain};
use crate::{
    graph::{Graph, Nodes},
    io::{
        Selection,
        error::Fault,
        text::{number::is_number, rows::Row},
    },
};

/// What headers call a column of nodes, the surest first.
const NAMES: [&[&str]; 2] = [
    &["node", "vertex", "origin", "destination", "source", "target", "from", "to", "start", "end"],
    &["", "name"],
];

/// How sure it is that a name is that of a column of nodes; 0 is the surest.
fn sureness(name: &str) -> Option<usize> {
    let plain = plain(name);
    let bare = plain.trim_end_matches('s').trim_end_matches("id");
    NAMES
        .iter()
        .position(|names| !plain.is_empty() && (names.contains(&bare) || bare.ends_with("node")))
}

fn find_header(
    sheet: &mut Sheet,
    selection: &Selection,
    graph: Option<&Graph>,
    notes: &mut Vec<String>,
) {
    if let Some(titles) = sheet.named_by(selection) {
        sheet.skip(titles, notes);
        return sheet.take_header();
    }
    let is_node = |row: &Row, column| {
        graph.is_some_and(|graph| id(row, column).is_ok_and(|id| graph.contains(id)))
    };
    let may_be_data = |row: &Row| {
        (0..row.width()).any(|column| is_number(row.cell(column)) || is_node(row, column))
    };
    let above = sheet.head.iter().take_while(|row| !may_be_data(row)).take(8);
    if let Some(titles) = { above }.position(|row| row.cells().any(|name| sureness(name).is_some()))
    {
        sheet.skip(titles, notes);
        return sheet.take_header();
    }
    // A word above numbers is no node. Above words, it may be a misspelled one.
    if let [first, second, ..] = &sheet.head[..]
        && !may_be_data(first)
        && second.cells().any(is_number)
    {
        notes.push(format!("took line {} as the header", sheet.line(first)));
        sheet.take_header();
    }
}

fn choose(sheet: &Sheet, notes: &mut Vec<String>) -> Result<usize, Fault> {
    let (own, width) = (sheet.first_column(), sheet.width());
    let ranks: Vec<_> = sheet.names.iter().map(|name| sureness(name)).collect();
    let surest = ranks.iter().flatten().min();
    let named: Vec<usize> =
        (0..ranks.len()).filter(|&at| surest.is_some() && ranks[at].as_ref() == surest).collect();
    match named[..] {
        _ if width == own + 1 => Ok(own),
        [column] => {
            notes.push(format!("took the nodes from column {}", column + 1));
            Ok(column)
        }
        _ => Err(Fault::new(format!(
            "the table has {width} columns; choose that of the nodes with `--columns`"
        ))),
    }
}

pub(super) fn read(
    text: &str,
    selection: &Selection,
    graph: Option<&Graph>,
    notes: &mut Vec<String>,
) -> Result<Nodes, Fault> {
    let mut sheet = Sheet::of_list(text, !selection.columns.is_empty())?;
    find_header(&mut sheet, selection, graph, notes);
    let (width, mut ids) = (sheet.width(), Vec::new());
    let columns = match selection.resolve(&sheet.names, width)?.0[..] {
        [column] => column..column + 1,
        // A file of one line is a list that runs across.
        _ if sheet.names.is_empty() && sheet.head.len() == 1 => 0..width,
        _ => choose(&sheet, notes).map(|column| column..column + 1)?,
    };
    sheet.each(|row| {
        check_width(row, width)?;
        columns.clone().try_for_each(|column| id(row, column).map(|id| ids.push(id)))
    })?;
    Ok(ids.into_iter().collect())
}
