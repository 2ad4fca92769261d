//! Fuses a sum, mean or count over `within` or `beyond` into the search, which then stores no pairs,
//! and likewise the components and paths of any relation.

use crate::builtins::Function;
use crate::program::{Expr, Field, Kind, Problem, Reduction, RelationId, Route, Rows, Search};

pub fn fuse_reductions(problem: &mut Problem) {
    let is_unbounded = |search| matches!(search, Search::Within | Search::Beyond);
    let relations = problem.relations().iter().enumerate();
    let unbounded: Vec<_> =
        relations.filter(|(_, r)| is_unbounded(r.search)).map(|(id, _)| RelationId(id)).collect();
    problem.rewrite(&mut |expr| {
        if let Some(fused) = unbounded.iter().find_map(|&relation| fuse(expr, relation)) {
            *expr = fused;
        } else if expr.kind == Kind::Function(Function::Components)
            && let Kind::Pairs(relation) = expr.operands[0].kind
        {
            (expr.kind, expr.operands) = (Kind::Components(relation), Vec::new());
        } else if let Some((relation, Field::Path)) = expr.as_field() {
            (expr.kind, expr.operands) = (Kind::Paths(relation), Vec::new());
        }
    });
}

fn fuse(expr: &Expr, relation: RelationId) -> Option<Expr> {
    let Kind::Reduce(reduce) = expr.kind else { return None };
    if !matches!(reduce.reduction, Reduction::Sum | Reduction::Mean | Reduction::Count) {
        return None;
    }
    let [values, weights, by, _, _] = expr.parts();
    let [values, weights, by] = mask_as_weights([values, weights, by]);
    let side = match (by.given(), by.as_field()) {
        (None, _) if has_rows(values) || has_rows(weights) => None,
        (_, Some((id, Field::Row(side)))) if id == relation => Some(side),
        _ => return None,
    };
    let terms = [streamed(values, relation)?, streamed(weights, relation)?];
    Some(reduce.rerouted(expr, Route::Streamed(relation, side), terms))
}

/// Rows of weight 0 are left out, so `sum(x[mask])` is `sum(x, weights: mask)`.
fn mask_as_weights([values, weights, by]: [&Expr; 3]) -> [&Expr; 3] {
    fn filtered(expr: &Expr) -> Option<&[Expr; 2]> {
        (expr.kind == Kind::Function(Function::Filter)).then(|| expr.parts())
    }
    match (filtered(values), weights.given(), by.given()) {
        (Some([values, mask]), None, None) => [values, mask, by],
        _ => [values, weights, by],
    }
}

fn has_rows(expr: &Expr) -> bool {
    expr.ty.rows().is_some_and(|rows| rows != Rows::One)
}

/// `expr` over the pairs that pass by, if each of its rows depends on one pair alone.
fn streamed(expr: &Expr, relation: RelationId) -> Option<Expr> {
    if !has_rows(expr) {
        return Some(expr.clone());
    }
    if let Some((id, field)) = expr.as_field() {
        return (id == relation && field != Field::Shift)
            .then(|| Expr::leaf(Kind::Streamed(field), expr.ty.clone(), expr.span));
    }
    let operands = match (&expr.kind, &expr.operands[..]) {
        (Kind::Function(Function::Select), [array, rows]) => {
            vec![array.clone(), streamed(rows, relation)?]
        }
        (kind, operands) if kind.is_row_by_row() => {
            operands.iter().map(|operand| streamed(operand, relation)).collect::<Option<_>>()?
        }
        _ => return None,
    };
    Some(Expr::new(expr.kind.clone(), operands, expr.ty.clone(), expr.span))
}
