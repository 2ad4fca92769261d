//! The paper's dense cost matrix, in which a negative entry is no arc.

use std::collections::HashSet;

use super::{
    edges::named_ends,
    sheet::{Sheet, check_width, id},
};
use crate::{
    graph::{Arcs, Graph, NodeId},
    io::{
        error::{Fault, quoted},
        text::{
            number::{Decimal, is_missing, is_number},
            rows::Row,
        },
    },
};

/// The arcs of a matrix's entries.
pub(super) struct Costs {
    pub arcs: Arcs,
    /// Off the diagonal. Other programs mean no arc by them.
    zeros: usize,
}

impl Costs {
    pub fn new(arcs: Arcs) -> Self {
        Self { arcs, zeros: 0 }
    }

    pub fn push(&mut self, from: NodeId, to: NodeId, cost: f64) -> Result<(), Fault> {
        self.zeros += usize::from(cost == 0.0 && from != to);
        if Graph::is_arc(cost) {
            self.arcs.push(from, to, cost).map_err(Fault::new)
        } else {
            Ok(())
        }
    }

    pub fn finish(self, notes: &mut Vec<String>) -> Arcs {
        if self.zeros > 0 {
            let zeros = self.zeros;
            notes.push(format!(
                "took the {zeros} zeros off the diagonal as arcs of weight 0; for no arc, write -1"
            ));
        }
        self.arcs
    }
}

/// Whether a square of numbers is a matrix. One of two or three rows could be an edge list too.
pub(super) fn is_matrix(side: usize, entry: impl Fn(usize, usize) -> f64) -> Result<bool, Fault> {
    if side > 3 {
        return Ok(true);
    }
    let entries = || (0..side).flat_map(|row| (0..side).map(move |column| (row, column)));
    let is_id = |value: f64| value >= 0.0 && value.fract() == 0.0;
    let may_be_edges = entries().all(|(row, column)| {
        is_id(entry(row, column)) || (column == 2 && entry(row, column) >= 0.0)
    });
    match (0..side).all(|at| entry(at, at) <= 0.0) {
        true if may_be_edges && side > 1 => Err(Fault::new(
            "this may be an edge list or a cost matrix; give an edge list the header `from,to,weight`, \
             or name its columns with `--columns`, and give a matrix the names of its nodes above and beside it",
        )),
        has_diagonal => Ok(has_diagonal),
    }
}

/// The graph, if the table is a square matrix. Its nodes may be named above it, or above and beside.
pub(super) fn read(sheet: &Sheet, notes: &mut Vec<String>) -> Result<Option<Arcs>, Fault> {
    let (first, below) = (&sheet.head[0], &sheet.head[1..]);
    // A few bad cells are reported as such, and do not make it another format.
    let are_costs = |rows: &[Row], from: usize| {
        let cells = || rows.iter().flat_map(|row| row.cells().skip(from));
        4 * cells().filter(|cell| !is_number(cell) && !is_missing(cell)).count() <= cells().count()
    };
    let columns: HashSet<&str> = first.cells().skip(1).collect();
    let rows: HashSet<&str> = below.iter().map(|row| row.cell(0)).collect();
    let may_be_named = named_ends(first.cells()).is_none() || columns.is_superset(&rows);
    let beside = may_be_named
        && first.width() >= 3
        && !is_number(first.cell(0))
        && rows.len() >= below.len().max(2)
        && 2 * rows.intersection(&columns).count() > rows.len()
        && are_costs(below, 1);
    let above = beside || (may_be_named && first.width() > 3 && !first.cells().any(is_number));
    if !beside && !are_costs(&sheet.head[usize::from(above)..], 0) {
        return Ok(None);
    }
    let (mut sheet, skipped) = (sheet.clone(), usize::from(beside));
    if above {
        sheet.take_header();
    }
    let width =
        if above { sheet.width() } else { sheet.head.iter().map(Row::width).fold(0, usize::max) };
    let (side, mut rows) = (width - skipped, sheet.head.len());
    if rows < side {
        rows = 0;
        sheet.each(|_| {
            rows += 1;
            Ok(())
        })?;
    }
    let entry = |row: usize, column: usize| {
        Decimal::Point.parse(sheet.head[row].cell(column)).unwrap_or(f64::NAN)
    };
    if beside && rows != side {
        return Err(Fault::new(format!("the matrix has {side} columns of costs, but {rows} rows")));
    } else if rows != side || !(above || is_matrix(side, entry)?) {
        return Ok(None);
    }

    let mut arcs =
        if above { Arcs::default() } else { Arcs::counted(0, side as u64).map_err(Fault::new)? };
    let name = |node: usize| if above { id(first, node + skipped) } else { Ok(node.into()) };
    let ids = (0..side)
        .map(name)
        .collect::<Result<Vec<_>, _>>()
        .map_err(|fault| fault.on_line(sheet.line(first)))?;
    for (id, node) in ids.iter().zip(0..) {
        if arcs.ids.admit(id.clone()) != Ok(node) {
            let cause = format!("two columns are named {}", quoted(&id.to_string()));
            return Err(Fault::new(cause).on_line(sheet.line(first)));
        }
    }
    let columns: Vec<usize> = (skipped..width).collect();
    let (decimal, mut costs, mut from) = (sheet.decimal(&columns)?, Costs::new(arcs), ids.iter());
    let mut done = vec![false; side];
    sheet.each(|row| {
        check_width(row, width)?;
        let from = from.next().ok_or_else(|| {
            Fault::new(format!("the matrix has {side} columns of costs, but more rows"))
        })?;
        let from = &if beside { id(row, 0)? } else { from.clone() };
        let name = quoted(&from.to_string());
        if costs
            .arcs
            .ids
            .find(from)
            .is_none_or(|node| std::mem::replace(&mut done[node as usize], true))
        {
            return Err(Fault::new(format!(
                "the row {name} comes twice, or no column has its name"
            )));
        } else if row.len() < width {
            return Err(Fault::new(format!("expected the {side} costs from node {name}")));
        }
        for (to, &column) in ids.iter().zip(&columns) {
            let cell = row.cell(column);
            if !is_missing(cell)
                && !["inf", "infinity"].iter().any(|none| cell.eq_ignore_ascii_case(none))
            {
                let pushed =
                    decimal.read(cell).and_then(|cost| costs.push(from.clone(), to.clone(), cost));
                pushed.map_err(|fault| fault.in_column(column))?;
            }
        }
        Ok(())
    })?;
    Ok(Some(costs.finish(notes)))
}
