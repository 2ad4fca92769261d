//! The formula of an unproven `metric`, over a block of pairs at a time.
//!
//! As it is written, a column has a row for each coordinate of one pair. Here it gets a row for each
//! coordinate of each pair, and a scalar that depends on the points gets one for each pair.

use super::Checked;
use crate::Diagnostic;
use crate::builtins::Function;
use crate::program::{Element, Expr, Kind, Op, Reduction, Rows, Type};

/// The spaces of relations are numbered from 1.
const BLOCK: Rows = Rows::Pairs(0);

/// A column with the value of `formula` for each pair.
pub fn by_block(formula: Expr) -> Checked<Expr> {
    let ty = Type::Column(formula.ty.element().unwrap_or(Element::Float), BLOCK);
    let (is_per_pair, span) = (formula.ty.is_scalar(), formula.span);
    let fault = |message| {
        Diagnostic::new(span, message).help(
            "it has arithmetic, `if`, `a[i]`, and `sum`, `mean`, `count`, `min` and `max` over them",
        )
    };
    match formula.ty {
        Type::Unknown => return Ok(formula),
        Type::Scalar(_) if !formula.is_streamed() => return Ok(formula.stored()),
        Type::Column(..) if !formula.is_streamed() => {
            return Ok(formula.inside(Function::PerCoordinate, ty));
        }
        Type::Scalar(_) | Type::Column(..) => {}
        ref other => return Err(fault(format!("a metric cannot mix coordinates with {other}"))),
    }
    let operand = |operand: Expr| {
        let needs_spread = !is_per_pair && operand.ty.is_scalar() && operand.is_streamed();
        let operand = by_block(operand)?;
        let ty = operand.ty.clone();
        Ok(if needs_spread { operand.inside(Function::Spread, ty) } else { operand })
    };
    let mut operands = formula.operands;
    let is_given = |position: usize| operands[position].given().is_some();
    let kind = match formula.kind {
        kind @ (Kind::Coordinates(_) | Kind::Op(_) | Kind::Convert) => kind,
        Kind::If => Kind::Op(Op::Select),
        Kind::Function(Function::Select) if is_per_pair && !operands[1].is_streamed() => {
            Kind::Function(Function::Coordinate)
        }
        Kind::Reduce(reduce) if !(2..5).any(is_given) => {
            use Reduction::*;
            let is_weighted = is_given(1);
            operands.truncate(1 + usize::from(is_weighted));
            match (reduce.reduction, is_weighted) {
                (Sum, true) => {
                    operands = vec![Expr::new(Kind::Op(Op::Mul), operands, Type::COLUMN, span)];
                }
                (Sum | Mean | Count | Min | Max, false) => {}
                _ => return Err(fault("a metric cannot reduce its coordinates like this".into())),
            }
            Kind::Function(Function::Across(reduce.reduction))
        }
        _ => return Err(fault("a metric cannot do this with its coordinates".into())),
    };
    Ok(Expr::new(kind, operands.into_iter().map(operand).collect::<Checked<_>>()?, ty, span))
}
