//! Matrix Market files. The entry in row `i` and column `j` is an arc from node `i` to node `j`.

use super::matrix::Costs;
use crate::{
    graph::Arcs,
    io::{
        error::Fault,
        text::{market::Header, statements::check_count},
    },
};

pub(super) fn read(text: &str, notes: &mut Vec<String>) -> Result<Arcs, Fault> {
    let (header, lines) = Header::parse(text)?;
    let Header { is_dense, is_pattern, is_symmetric, rows: nodes, columns, entries } = header;
    if nodes != columns {
        let cause = format!("a graph's matrix is square, but this is {nodes} by {columns}");
        return Err(Fault::new(cause));
    }
    let (mut costs, mut found) = (Costs::new(Arcs::counted(1, nodes).map_err(Fault::new)?), 0);
    // A dense matrix goes down its columns, from the diagonal if it is symmetric.
    let rows =
        |column: u64| (if is_symmetric { column } else { 1 }..=nodes).map(move |row| (row, column));
    let mut places = (1..=nodes).flat_map(rows);
    for line in lines {
        found += 1;
        line.read(|line| {
            let (from, to) = match is_dense {
                true => places.next().ok_or_else(|| Fault::new("the matrix is full already"))?,
                false => (line.count("the row")?, line.count("the column")?),
            };
            let weight = if is_pattern { 1.0 } else { line.weight()? };
            let mut push = |from: u64, to: u64| match is_dense {
                true => costs.push(from.into(), to.into(), weight),
                false => costs.arcs.push(from.into(), to.into(), weight).map_err(Fault::new),
            };
            push(from, to)?;
            if is_symmetric && from != to { push(to, from) } else { Ok(()) }
        })?;
    }
    check_count(found, entries, "entries").map(|()| costs.finish(notes))
}
