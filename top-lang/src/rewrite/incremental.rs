//! Hands `sum` or `mean` of `x[rel.query]` by `rel.target` to the relation's kernel. It keeps the
//! totals from one search to the next, and corrects them only for the queries that switch targets.

use crate::builtins::Function;
use crate::program::{Expr, Field, Kind, Problem, Reduction, RelationId, Route, Rows, Side, Type};

pub fn use_running_totals(problem: &mut Problem) {
    problem.rewrite(&mut |expr| {
        if let Some(rewritten) = running_totals(expr) {
            *expr = rewritten;
        }
    });
}

fn running_totals(expr: &Expr) -> Option<Expr> {
    let Kind::Reduce(reduce) = expr.kind else { return None };
    let [values, weights, by, _, _] = expr.parts();
    let (relation, Field::Row(Side::Target)) = by.as_field()? else { return None };
    if !matches!(reduce.reduction, Reduction::Sum | Reduction::Mean)
        || !matches!(values.ty, Type::Points(_))
    {
        return None;
    }
    let weights =
        if weights.given().is_some() { per_query(weights, by, relation)? } else { weights };
    let terms = [per_query(values, by, relation)?.clone(), weights.clone()];
    Some(reduce.rerouted(expr, Route::Incremental(relation), terms))
}

/// The array with a row for each query that `per_pair` takes its rows from.
fn per_query<'a>(per_pair: &'a Expr, by: &Expr, relation: RelationId) -> Option<&'a Expr> {
    match (&per_pair.kind, &per_pair.operands[..]) {
        (Kind::Function(Function::Select), [array, rows])
            if rows.as_field() == Some((relation, Field::Row(Side::Query))) =>
        {
            // The runtime compares the lengths itself, and a variable keeps its stamp only as it is.
            let is_tied = array.kind == Kind::Function(Function::Tie);
            Some(if is_tied && matches!(array.ty, Type::Points(_)) {
                &array.operands[0]
            } else {
                array
            })
        }
        // The pairs of `closest(1)` are the queries.
        (Kind::Var(_), _) if [by, per_pair].iter().all(|e| e.ty.rows() == Some(Rows::Counted)) => {
            Some(per_pair)
        }
        _ => None,
    }
}
