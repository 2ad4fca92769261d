//! Strings are compared as numbers, so that all that applies to columns applies to them.

use crate::builtins::Function;
use crate::program::{Element, Expr, Kind, Rows, Type};

/// Ints that are equal just where the two operands' strings are. Rows are picked from the ints
/// rather than from the strings, so each string is looked up once, however many pairs it is in.
pub fn as_codes(operands: Vec<Expr>) -> Vec<Expr> {
    let sides: Vec<_> = operands.into_iter().map(unpicked).collect();
    let is_single = |strings: &&Expr| strings.ty.rows() == Some(Rows::One);
    let dictionary =
        sides.iter().map(|side| &side.0).find(is_single).unwrap_or(&sides[1].0).clone();
    let codes = |(strings, rows): (Expr, Option<Expr>)| {
        let (own, span) = (strings.ty.rows().filter(|&rows| rows != Rows::One), strings.span);
        let first = || own.is_none().then(|| Expr::leaf(Kind::Literal(0.0), Type::INT, span));
        let ty = Type::Column(Element::Int, own.unwrap_or(Rows::Counted));
        let operands = vec![strings, dictionary.clone()];
        pick(Expr::new(Kind::Function(Function::Codes), operands, ty, span), rows.or_else(first))
    };
    sides.into_iter().map(codes).collect()
}

/// The strings that `expr` picks from, and which rows it picks, unless it takes them all.
fn unpicked(mut expr: Expr) -> (Expr, Option<Expr>) {
    match expr.kind {
        Kind::Function(Function::Take) => (expr.operands.remove(0), expr.operands.pop()),
        Kind::Function(function @ (Function::Lowercase | Function::Trim)) => {
            let (strings, rows) = unpicked(expr.operands.remove(0));
            let ty = strings.ty.clone();
            (strings.inside(function, ty), rows)
        }
        _ => (expr, None),
    }
}

fn pick(column: Expr, rows: Option<Expr>) -> Expr {
    let Some(rows) = rows else { return column };
    let (ty, span) = (Type::INT.with_rows(rows.ty.rows().unwrap_or(Rows::One)), rows.span);
    Expr::new(Kind::Function(Function::Select), vec![column, rows], ty, span)
}
