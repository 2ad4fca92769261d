//! Graphs and nodes from NPY and other arrays of numbers.

use super::matrix::{Costs, is_matrix};
use crate::{
    graph::{Arcs, Nodes},
    io::{Selection, error::Fault, input::Input, read_input, text::number::integer},
};

fn id(value: f64, row: usize) -> Result<i64, Fault> {
    integer(value).ok_or_else(|| {
        Fault::new(format!("row {row}: {value} is no node id, since it is no integer"))
    })
}

/// The values, and the number in a row.
fn read(
    input: Input,
    selection: &Selection,
) -> Result<(crate::Points<'static, f64>, usize), Fault> {
    let selection = Selection { columns: selection.columns.clone(), ..Selection::default() };
    read_input(input, &selection).map(|table| (table.values.widen(), table.columns))
}

pub(super) fn nodes(input: Input, selection: &Selection) -> Result<Nodes, Fault> {
    let (values, width) = read(input, selection)?;
    if width > 1 {
        return Err(Fault::new(format!(
            "the array has {width} columns; choose that of the nodes with `--columns`"
        )));
    }
    let ids = values.as_slice().iter().enumerate().map(|(row, &value)| id(value, row));
    ids.collect::<Result<Vec<_>, _>>().map(Nodes::from)
}

pub(super) fn arcs(
    input: Input,
    selection: &Selection,
    notes: &mut Vec<String>,
) -> Result<Arcs, Fault> {
    let (values, width) = read(input, selection)?;
    let (rows, values) = (values.len(), values.as_slice());
    if selection.columns.is_empty()
        && rows == width
        && is_matrix(width, |row, column| values[row * width + column])?
    {
        let mut costs = Costs::new(Arcs::counted(0, width as u64).map_err(Fault::new)?);
        for (at, &cost) in values.iter().enumerate() {
            costs.push((at / width).into(), (at % width).into(), cost)?;
        }
        return Ok(costs.finish(notes));
    }
    if !(2..=3).contains(&width) {
        return Err(Fault::new(format!(
            "the array is {rows} by {width}, but a graph is a square matrix, or rows of from, to and a weight"
        )));
    }
    let mut arcs = Arcs::default();
    for (row, arc) in values.chunks(width).enumerate() {
        let (from, to, weight) =
            (id(arc[0], row)?, id(arc[1], row)?, arc.get(2).copied().unwrap_or(1.0));
        arcs.push(from.into(), to.into(), weight)
            .map_err(|cause| Fault::new(format!("row {row}: {cause}")))?;
    }
    Ok(arcs)
}
