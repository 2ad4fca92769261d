//! Graphs, and lists of their nodes.
//!
//! ```
//! use top_runtime::io::{Selection, graph::read_graph};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("roads.csv");
//! std::fs::write(&path, "from,to,minutes\nBremen,Hamburg,75\nHamburg,Kiel,68\n")?;
//! let (roads, _notes) = read_graph(&path, &Selection::default(), true)?;
//! assert_eq!((roads.node_count(), roads.arc_count()), (3, 4));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrays;
mod dimacs;
mod edges;
mod market;
mod matrix;
mod nodes;
mod sheet;

use std::path::Path;

use rustc_hash::FxHashMap;

use sheet::Sheet;

use super::{
    Error, Selection,
    error::{Fault, quoted},
    input::{Input, decode, label},
    kind::Kind,
    text::market::is_market,
};
use crate::graph::{Arcs, Graph, Nodes};

/// Reads a graph from DIMACS, Matrix Market, an edge list or a cost matrix. The content decides.
///
/// [`Selection::columns`] may name an edge list's columns: from, to and, if there is one, the
/// weight. With `two_way`, every arc also runs backward. The notes are for the user to see.
pub fn read_graph(
    path: impl AsRef<Path>,
    selection: &Selection,
    two_way: bool,
) -> Result<(Graph, Vec<String>), Error> {
    open(path.as_ref(), |input, notes| {
        let mut arcs = read_arcs(input, selection, notes)?;
        notes.extend(lookalikes(&arcs));
        if two_way {
            arcs.mirror().map_err(Fault::new)?;
        }
        Ok(arcs.into())
    })
}

/// Reads node ids: one on each line, a column of a table, or an array of integers.
///
/// [`Selection::columns`] may name the column. The `graph` only helps to tell a header from an id;
/// ids are looked up when they are searched for.
pub fn read_nodes(
    path: impl AsRef<Path>,
    selection: &Selection,
    graph: Option<&Graph>,
) -> Result<(Nodes, Vec<String>), Error> {
    open(path.as_ref(), |input, notes| {
        if selection.columns.len() > 1 {
            return Err(Fault::new("nodes come from one column, but several are named"));
        }
        match Kind::of(&input)? {
            Kind::Text | Kind::Xyz => {
                nodes::read(&decode(&input.bytes()?)?, selection, graph, notes)
            }
            _ => arrays::nodes(input, selection),
        }
    })
}

fn read_arcs(input: Input, selection: &Selection, notes: &mut Vec<String>) -> Result<Arcs, Fault> {
    if ![0, 2, 3].contains(&selection.columns.len()) {
        return Err(Fault::new(
            "name two or three columns: from, to and, if there is one, the weight",
        ));
    }
    if !is_market(input.head()) && !matches!(Kind::of(&input)?, Kind::Text | Kind::Xyz) {
        return arrays::arcs(input, selection, notes);
    }
    let bytes = input.bytes()?;
    let text = &*decode(&bytes)?;
    let is_market = is_market(text.as_bytes());
    if is_market || dimacs::is_dimacs(text) {
        if !selection.columns.is_empty() {
            return Err(Fault::new("this format has no columns to choose from"));
        }
        return if is_market { market::read(text, notes) } else { dimacs::read(text) };
    }
    let mut sheet = Sheet::of_table(text)?;
    sheet.skip_titles(notes);
    let matrix = if selection.columns.is_empty() { matrix::read(&sheet, notes)? } else { None };
    matrix.map_or_else(|| edges::read(sheet, selection, notes), Ok)
}

/// A name that is typed in two ways makes two nodes, which silently changes the paths.
fn lookalikes(arcs: &Arcs) -> Option<String> {
    let mut seen = FxHashMap::default();
    arcs.ids.names().find_map(|name| {
        let first = seen.insert(name.trim_end_matches('.').to_lowercase(), name)?;
        Some(format!("took {} and {} as different nodes", quoted(first), quoted(name)))
    })
}

fn open<T>(
    path: &Path,
    read: impl FnOnce(Input, &mut Vec<String>) -> Result<T, Fault>,
) -> Result<(T, Vec<String>), Error> {
    let mut notes = Vec::new();
    let value = Input::open(path).and_then(|input| read(input, &mut notes));
    value.map(|value| (value, notes)).map_err(|fault| fault.of(label(path)))
}
