//! Arithmetic, tests and `if`, and how they broadcast.

use super::Checked;
use super::expr::convert;
use crate::Diagnostic;
use crate::builtins::{Function, Gives};
use crate::program::{Element, Expr, Items, Kind, Math, Op, Rows, Type};
use crate::source::Span;

/// The rows of a value that combines `operands` row by row.
pub fn shared_rows<'a>(operands: impl IntoIterator<Item = &'a Expr>) -> Checked<Rows> {
    let with_rows = |operand: &'a Expr| Some((operand.ty.rows()?, operand.span));
    let mut arrays = operands.into_iter().filter_map(with_rows).filter(|(r, _)| *r != Rows::One);
    let Some((rows, first)) = arrays.next() else { return Ok(Rows::One) };
    let Some((other, second)) = arrays.find(|(other, _)| *other != rows) else { return Ok(rows) };
    let fault = Diagnostic::new(second, "these values have different rows");
    Err(match (rows, other) {
        (Rows::Pairs(_), Rows::Pairs(_)) => fault
            .related(first, "this belongs to other pairs")
            .help("pairs differ between relations, and after each `update` of their sets"),
        (Rows::Pairs(_), _) => fault.related(first, "this has a row for each pair").help(PICK),
        _ => fault.related(first, "this does not have a row for each pair").help(PICK),
    })
}

const PICK: &str = "pick a row for each pair, as in `data[near.query]`, or reduce with `by:`";

/// The type of value-by-value work on `operands`: scalars repeat, and columns repeat along rows.
fn broadcast(operands: &[Expr], element: Element) -> Checked<Type> {
    let rows = shared_rows(operands)?;
    match operands.iter().find(|operand| matches!(operand.ty, Type::Points(_))) {
        None => Ok(Type::Scalar(element).with_rows(rows)),
        Some(_) if element == Element::Float => Ok(Type::Points(rows)),
        Some(points) => Err(Diagnostic::new(points.span, "points hold floats only")
            .help("first make a column of them, such as `dot(a, a)`")),
    }
}

/// The type that holds the values of all `operands`, which must be numbers.
fn numbers(operands: &[Expr]) -> Checked<Element> {
    operands.iter().try_fold(Element::Int, |joined, operand| {
        operand.ty.element().and_then(|element| joined.join(element)).ok_or_else(|| {
            let fault =
                Diagnostic::new(operand.span, format!("expected numbers, found {}", operand.ty));
            match operand.ty {
                Type::Pairs(_) => fault.help("use one of its fields, such as `.distance`"),
                _ if operand.ty.element().is_some() => {
                    fault.help("write `if test { 1 } else { 0 }`")
                }
                _ => fault,
            }
        })
    })
}

/// A column read from a file holds floats, so a column of numbers holds where it is not 0.
pub fn require_condition(test: &Expr) -> Checked<()> {
    match test.ty {
        Type::BOOL | Type::Column(..) | Type::Unknown => Ok(()),
        _ => Err(Diagnostic::new(test.span, format!("expected a bool, found {}", test.ty))),
    }
}

pub fn apply(op: Op, mut operands: Vec<Expr>, span: Span) -> Checked<Expr> {
    if op == Op::Mul
        && let Some(cell) = operands.iter().position(|a| a.ty == Type::Cell)
    {
        let operands = vec![operands.remove(cell), convert(operands.remove(0), &Type::FLOAT)?];
        return Ok(Expr::new(Kind::Function(Function::Scale), operands, Type::Cell, span));
    }
    if matches!(op, Op::Eq | Op::Ne)
        && operands.iter().all(|operand| matches!(operand.ty, Type::Items(Items::Strings, _)))
    {
        return apply(op, super::items::as_codes(operands), span);
    }
    if let Some((function, ty)) = on_transforms(op, &operands) {
        return Ok(Expr::new(Kind::Function(function), operands, ty, span));
    }
    let is_bool = |operand: &Expr| operand.ty.element() == Some(Element::Bool);
    let element = match op {
        Op::And | Op::Or | Op::Not => {
            operands.iter().try_for_each(require_condition)?;
            Element::Bool
        }
        Op::Eq | Op::Ne if operands.iter().all(is_bool) => Element::Bool,
        _ if op.is_test() => numbers(&operands).map(|_| Element::Bool)?,
        Op::Div | Op::Pow => numbers(&operands).map(|_| Element::Float)?,
        _ => numbers(&operands)?,
    };
    let ty = broadcast(&operands, element)?;
    Ok(match (op, &operands[0].kind) {
        (Op::Neg, Kind::Literal(value)) => Expr::leaf(Kind::Literal(0.0 - value), ty, span),
        (Op::Neg, Kind::Op(Op::Neg)) => operands.remove(0).operands.remove(0),
        // Between scalars the right side runs only if it matters, so the left side can guard it.
        (Op::And | Op::Or, _) if ty.is_scalar() => {
            let decided = Expr::leaf(Kind::Literal(f64::from(op == Op::Or)), Type::BOOL, span);
            operands.insert(if op == Op::Or { 1 } else { 2 }, decided);
            Expr::new(Kind::If, operands, ty, span)
        }
        _ => Expr::new(Kind::Op(op), operands, ty, span),
    })
}

fn on_transforms(op: Op, operands: &[Expr]) -> Option<(Function, Type)> {
    let [left, right] = operands else { return None };
    match (op, &left.ty, &right.ty) {
        (Op::Mul, Type::Transform, Type::Transform) => Some((Function::Compose, Type::Transform)),
        (Op::Mul, Type::Transform, Type::Points(_)) => Some((Function::Apply, right.ty.clone())),
        _ => None,
    }
}

pub fn math(math: Math, gives: Gives, operands: Vec<Expr>, span: Span) -> Checked<Expr> {
    let given = numbers(&operands)?;
    let element = match gives {
        Gives::Float => Element::Float,
        Gives::Int => Element::Int,
        Gives::Same => given,
    };
    let ty = broadcast(&operands, element)?;
    Ok(Expr::new(Kind::Op(Op::Math(math)), operands, ty, span))
}

/// `if`: one arm as a whole when the test is a scalar, and otherwise row by row.
pub fn choose(parts: Vec<Expr>, span: Span) -> Checked<Expr> {
    let [test, then, otherwise] = parts.try_into().expect("an `if` has three parts");
    require_condition(&test)?;
    if test.ty.is_scalar()
        && let Some(ty) = common_type(&then.ty, &otherwise.ty)
    {
        let (then, otherwise) = (convert(then, &ty)?, convert(otherwise, &ty)?);
        let rows = shared_rows([&then, &otherwise])?;
        return Ok(Expr::new(Kind::If, vec![test, then, otherwise], ty.with_rows(rows), span));
    }
    let elements = then.ty.element().zip(otherwise.ty.element());
    let Some(element) = elements.and_then(|(a, b)| a.join(b)) else {
        let message = format!("this arm is {}, but the other is {}", otherwise.ty, then.ty);
        return Err(Diagnostic::new(otherwise.span, message).related(then.span, "the other arm"));
    };
    let operands = vec![test, then, otherwise];
    let ty = broadcast(&operands, element)?;
    Ok(Expr::new(Kind::Op(Op::Select), operands, ty, span))
}

/// The type that takes both without broadcasting either.
fn common_type(a: &Type, b: &Type) -> Option<Type> {
    let wider = [(a, b), (b, a)].into_iter().find(|(a, b)| a.accepts(b))?.0;
    if (a.rows() == Some(Rows::One)) != (b.rows() == Some(Rows::One)) {
        return None;
    }
    match a.element().zip(b.element()) {
        Some((a, b)) => Some(wider.with_element(a.join(b)?)),
        None => Some(wider.clone()),
    }
}

pub fn concat(parts: Vec<Expr>, span: Span) -> Checked<Expr> {
    let Some(first) = parts.first() else {
        return Err(Diagnostic::new(span, "`concat` needs something to join"));
    };
    let mut ty = first.ty.with_rows(Rows::Counted);
    for part in &parts {
        let joined = common_type(&ty, &part.ty.with_rows(Rows::Counted));
        ty = joined
            .filter(|ty| ty.element().is_some() || matches!(ty, Type::Items(..)))
            .ok_or_else(|| {
                Diagnostic::new(part.span, format!("`concat` cannot join {} to {ty}", part.ty))
            })?;
    }
    Ok(Expr::new(Kind::Function(Function::Concat), parts, ty, span))
}
