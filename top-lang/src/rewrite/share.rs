//! Marks the fused reductions that another one follows while the relation stays the same. The runtime
//! then keeps the pairs if they are few, and searches once for all of them.

use crate::flow;
use crate::program::{Action, Expr, Kind, Problem, Reduce, RelationId, Route, Statement};

pub fn share_searches(problem: &mut Problem) {
    // A space that is built anew for each search never has the same pairs twice.
    let Some(tuple) = problem.tuple.as_ref().filter(|tuple| tuple.is_steady(&problem.variables))
    else {
        return;
    };
    // Periodic pairs are kept without their deltas.
    for id in (0..tuple.relations.len()).filter(|_| tuple.cell().is_none()) {
        share_in(&mut problem.body, &tuple.dependencies(RelationId(id)));
    }
}

fn share_in(block: &mut [Statement], relation: &flow::Relation) {
    let is_read =
        |reduce: &Reduce| matches!(reduce.route, Route::Streamed(id, _) if id == relation.id);
    let mut later_reads = 0;
    for Statement { action, values, .. } in block.iter_mut().rev() {
        match action {
            Action::Repeat(body) => {
                share_in(body, relation);
                later_reads = 0;
            }
            Action::Assign(var) | Action::Update(var) | Action::Record(var)
                if relation.depends_on(*var) =>
            {
                later_reads = 0;
            }
            _ => {}
        }
        values.iter_mut().rev().for_each(|value| mark_backward(value, is_read, &mut later_reads));
    }
}

/// Visits `expr` and its parts against the order in which they run.
fn mark_backward(
    expr: &mut Expr,
    is_read: impl Fn(&Reduce) -> bool + Copy,
    later_reads: &mut usize,
) {
    if let Kind::Reduce(reduce) = &mut expr.kind
        && is_read(reduce)
    {
        reduce.shares = *later_reads > 0;
        *later_reads += 1;
    }
    expr.operands.iter_mut().rev().for_each(|part| mark_backward(part, is_read, later_reads));
}
