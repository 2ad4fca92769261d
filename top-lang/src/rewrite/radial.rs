//! Finds the fused sums over particles whose terms are a function of the distance, or that times the
//! delta. The runtime computes those once for both ends of a pair, from the squared distance.

use crate::builtins::Function;
use crate::flow::Category;
use crate::program::{Expr, Field, Kind, Math, Op, Problem, Reduction, Route, Search, Side, Type};

pub fn use_half_the_pairs(problem: &mut Problem) {
    let Some(tuple) = problem.tuple.as_ref().filter(|tuple| tuple.query == tuple.target) else {
        return;
    };
    // A `where` may hold for a pair but not for its reverse.
    if !tuple.distance.kind.is_euclidean() || tuple.conditions().next().is_some() {
        return;
    }
    let is_periodic = tuple.cell().is_some();
    let are_particles: Vec<_> = (tuple.relations.iter())
        .map(|r| {
            r.search == Search::Within && (is_periodic || r.facts.category == Category::SelfMoves)
        })
        .collect();
    problem.rewrite(&mut |expr| {
        if let (Kind::Reduce(reduce), [values, weights, ..]) = (&mut expr.kind, &mut *expr.operands)
            && let (Reduction::Sum, Route::Streamed(id, side)) = (reduce.reduction, reduce.route)
            && are_particles[id.0]
            && weights.given().is_none()
        {
            if is_radial(values) {
                (reduce.route, *values) = (Route::Radial(id, side), over_squares(values));
            } else if let (Some(Side::Query), Some(factor)) = (side, factor(values, is_periodic)) {
                (reduce.route, *values) = (Route::Deltas(id), over_squares(&factor));
            }
        }
    });
}

/// Whether it is a column that depends on the distance alone. It will also be computed beyond
/// the radius, so nothing in it may fail.
fn is_radial(expr: &Expr) -> bool {
    match expr.kind {
        _ if expr.ty.is_scalar() => true,
        Kind::Streamed(field) => field == Field::Distance,
        Kind::Op(_) | Kind::If | Kind::Convert => {
            !expr.may_overflow() && expr.operands.iter().all(is_radial)
        }
        _ => false,
    }
}

/// The radial column that `expr` is the delta times, if it is such a product.
fn factor(expr: &Expr, is_periodic: bool) -> Option<Expr> {
    if is_delta(expr, is_periodic) {
        return Some(Expr::float(1.0, expr.span));
    }
    let factor = |operand| factor(operand, is_periodic);
    let (op, operands) = match (&expr.kind, &expr.operands[..]) {
        (Kind::Op(Op::Neg), [inner]) if is_delta(inner, is_periodic) => {
            return Some(Expr::float(-1.0, expr.span));
        }
        (Kind::Op(Op::Neg), [inner]) => (Op::Neg, vec![factor(inner)?]),
        (Kind::Op(Op::Div), [a, b]) if is_radial(b) => (Op::Div, vec![factor(a)?, b.clone()]),
        (Kind::Op(Op::Mul), [a, b]) => {
            let (radial, rest) = if is_radial(a) { (a, b) } else { (b, a) };
            match factor(rest).filter(|_| is_radial(radial))? {
                Expr { kind: Kind::Literal(1.0), .. } => return Some(radial.clone()),
                Expr { kind: Kind::Literal(-1.0), .. } => (Op::Neg, vec![radial.clone()]),
                rest => (Op::Mul, vec![rest, radial.clone()]),
            }
        }
        _ => return None,
    };
    Some(arithmetic(op, operands))
}

/// In a periodic space the gap between two rows is no delta, which leads to an image.
fn is_delta(expr: &Expr, is_periodic: bool) -> bool {
    expr.kind
        == if is_periodic { Kind::Streamed(Field::Delta) } else { Kind::Function(Function::Gaps) }
}

/// A radial `expr` in terms of the squared distance. Only what is no even power takes its root.
fn over_squares(expr: &Expr) -> Expr {
    match (&expr.kind, &expr.operands[..]) {
        _ if expr.ty.is_scalar() => expr.clone(),
        (Kind::Streamed(_), _) => arithmetic(Op::Math(Math::SQRT), Vec::from_iter(squared(expr))),
        (Kind::Op(Op::Mul), [a, b]) if let Some(square) = squared(a).filter(|_| a == b) => square,
        (Kind::Op(Op::Pow), [base, Expr { kind: Kind::Literal(power), .. }])
            if let Some(square) = squared(base).filter(|_| power % 2.0 == 0.0) =>
        {
            match power {
                2.0 => square,
                _ => arithmetic(Op::Pow, vec![square, Expr::float(power / 2.0, expr.span)]),
            }
        }
        (_, operands) => {
            Expr { operands: operands.iter().map(over_squares).collect(), ..expr.clone() }
        }
    }
}

/// The square of `expr`, if it is a product or ratio of distances and scalars.
fn squared(expr: &Expr) -> Option<Expr> {
    match expr.kind {
        _ if expr.ty.is_scalar() => {
            Some(arithmetic(Op::Pow, vec![expr.clone(), Expr::float(2.0, expr.span)]))
        }
        Kind::Streamed(_) => Some(Expr { kind: Kind::Streamed(Field::Square), ..expr.clone() }),
        Kind::Op(op @ (Op::Mul | Op::Div)) => {
            Some(arithmetic(op, expr.operands.iter().map(squared).collect::<Option<_>>()?))
        }
        _ => None,
    }
}

fn arithmetic(op: Op, operands: Vec<Expr>) -> Expr {
    Expr::operation(op, operands, Type::FLOAT)
}
