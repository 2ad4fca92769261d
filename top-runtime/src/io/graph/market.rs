//! Matrix Market files. The entry in row `i` and column `j` is an arc from node `i` to node `j`.

use super::{
    super::error::{Fault, quoted},
    lines::{check_count, lines},
    matrix::Costs,
};
use crate::graph::Arcs;

const BANNER: &[u8] = b"%%MatrixMarket";

pub(super) fn is_market(head: &[u8]) -> bool {
    head.trim_ascii_start()
        .get(..BANNER.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(BANNER))
}

pub(super) fn read(text: &str, notes: &mut Vec<String>) -> Result<Arcs, Fault> {
    let mut lines = lines(text);
    let banner = lines.next().expect("the format was told by this line");
    let [is_dense, is_pattern, is_symmetric] = banner.read(|line| {
        line.word("the banner")?;
        let mut choice = |what: &str, known: &[&str]| {
            let word = line.word(what)?;
            known.iter().position(|known| known.eq_ignore_ascii_case(word)).ok_or_else(|| {
                Fault::new(format!(
                    "{what} is {}, but a graph's is {}",
                    quoted(word),
                    known.join(" or ")
                ))
            })
        };
        choice("the object", &["matrix"])?;
        Ok([
            choice("the format", &["coordinate", "array"])? == 1,
            choice("the field", &["pattern", "real", "double", "integer"])? == 0,
            choice("the symmetry", &["general", "symmetric"])? == 1,
        ])
    })?;
    let mut lines = lines.filter(|line| !line.whole.starts_with('%'));
    let sizes = lines.next().ok_or_else(|| Fault::new("the file ends before the matrix's size"))?;
    let (arcs, stated) = sizes.read(|line| {
        let (rows, columns) =
            (line.count("the number of rows")?, line.count("the number of columns")?);
        if rows != columns {
            return Err(Fault::new(format!(
                "a graph's matrix is square, but this is {rows} by {columns}"
            )));
        }
        let arcs = Arcs::counted(1, rows).map_err(Fault::new)?;
        let all = if is_symmetric { rows * (rows + 1) / 2 } else { rows * rows };
        Ok((arcs, if is_dense { all } else { line.count("the number of entries")? }))
    })?;

    let (nodes, mut costs, mut found) = (arcs.ids.len() as u64, Costs::new(arcs), 0);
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
    check_count(found, stated, "entries").map(|()| costs.finish(notes))
}
