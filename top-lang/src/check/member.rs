//! Parts of a value: `a[rows]`, `a[mask]` and `a.name`.

use super::library::CORESET;
use super::operator::{self, shared_rows};
use super::scope::Scope;
use super::{Checked, Checker};
use crate::builtins::Function;
use crate::program::{Element, Expr, Field, Items, Kind, Op, Rows, Side, Type};
use crate::source::Span;
use crate::syntax::ast::Name;
use crate::{Diagnostic, name_list};

pub fn index(scope: &Scope, array: Expr, index: Expr, span: Span) -> Checked<Expr> {
    if matches!(array.ty, Type::Pairs(_)) || array.ty.rows().is_none_or(|rows| rows == Rows::One) {
        return Err(Diagnostic::new(array.span, format!("{} has no rows to pick", array.ty)));
    }
    if matches!(array.ty, Type::Items(..)) {
        let rows = self::index(scope, array.row_numbers(), index, span)?;
        let ty = array.ty.with_rows(rows.ty.rows().unwrap_or(Rows::One));
        return Ok(Expr::new(Kind::Function(Function::Take), vec![array, rows], ty, span));
    }
    let (function, rows) = match index.ty {
        Type::Column(Element::Bool, _) => {
            shared_rows([&array, &index])?;
            (Function::Filter, Rows::Counted)
        }
        Type::Column(element, rows) if element.is_int() => (Function::Select, rows),
        Type::Scalar(element) if element.is_int() => (Function::Select, Rows::One),
        _ => {
            let message = format!("expected row numbers or a column of bools, found {}", index.ty);
            return Err(
                Diagnostic::new(index.span, message).help("`int(...)` makes ints of floats")
            );
        }
    };
    let ty = array.ty.with_rows(rows);
    Ok(Expr::new(Kind::Function(function), vec![tie(scope, array, &index)?, index], ty, span))
}

/// An array that is indexed by `relation.query` must have a row for each query.
fn tie(scope: &Scope, array: Expr, index: &Expr) -> Checked<Expr> {
    let (Some((_, Field::Row(side))), Some(tuple)) = (index.as_field(), &scope.tuple) else {
        return Ok(array);
    };
    let set = scope.read(tuple.set(side), index.span);
    shared_rows([&array, &set])?;
    Ok(array.tied_to(&set))
}

impl Checker {
    pub(super) fn member(&self, base: Expr, name: &Name, span: Span) -> Checked<Expr> {
        let base = self.coreset_of(&base).unwrap_or(base);
        let members: Vec<(&str, Type)> = match &base.ty {
            Type::Pairs(rows) => return self.field(&base, *rows, name, span),
            Type::Table(columns) => columns.iter().map(|name| (&**name, Type::COLUMN)).collect(),
            Type::Results(id) => {
                self.problems[id.0].results.iter().map(|(name, ty)| (&**name, ty.clone())).collect()
            }
            Type::Coreset => CORESET.into(),
            _ => Vec::new(),
        };
        let Some(position) = members.iter().position(|(known, _)| *known == name.text) else {
            return Err(no_member(&base, name, members.iter().map(|(name, _)| *name).collect()));
        };
        let ty = members[position].1.clone();
        Ok(Expr::new(Kind::Member(position), vec![base], ty, span))
    }

    fn field(&self, pairs: &Expr, rows: Rows, name: &Name, span: Span) -> Checked<Expr> {
        // Only a live relation is known to belong to the sets as they are now.
        let tuple = self.scope.tuple.as_ref().filter(|_| matches!(pairs.kind, Kind::Pairs(_)));
        let field = |field, ty| Expr::new(Kind::Field(field), vec![pairs.clone()], ty, span);
        let row = |side| {
            let element = tuple.map_or(Element::Int, |tuple| Element::RowOf(tuple.set(side)));
            field(Field::Row(side), Type::Column(element, rows))
        };
        let sets = tuple.map(|tuple| &self.scope.variables[tuple.query.0].ty);
        let is_periodic = tuple.is_some_and(|tuple| tuple.cell().is_some());
        match (&*name.text, tuple) {
            ("query", _) => Ok(row(Side::Query)),
            ("target", _) => Ok(row(Side::Target)),
            ("distance", _) => Ok(field(Field::Distance, Type::Column(Element::Float, rows))),
            ("path", _) if sets == Some(&Type::NODES) => {
                Ok(field(Field::Path, Type::Items(Items::Paths, rows)))
            }
            ("delta", _) if is_periodic => Ok(field(Field::Delta, Type::Points(rows))),
            ("shift", _) if is_periodic => Ok(field(Field::Shift, Type::Points(rows))),
            ("delta", Some(tuple)) if sets == Some(&Type::POINTS) => {
                let end = |side| {
                    index(&self.scope, self.scope.read(tuple.set(side), span), row(side), span)
                };
                operator::apply(Op::Sub, vec![end(Side::Query)?, end(Side::Target)?], span)
            }
            _ => {
                let mut known = vec!["query", "target", "distance"];
                known.extend((sets == Some(&Type::POINTS)).then_some("delta"));
                known.extend(is_periodic.then_some("shift"));
                known.extend((sets == Some(&Type::NODES)).then_some("path"));
                Err(no_member(pairs, name, known))
            }
        }
    }
}

fn no_member(base: &Expr, name: &Name, known: Vec<&str>) -> Diagnostic {
    let fault = Diagnostic::new(name.span, format!("there is no `.{}` in {}", name.text, base.ty));
    if known.is_empty() {
        return fault;
    }
    fault.help(format!("it has {}", name_list(known.clone()))).suggest(&name.text, known)
}
