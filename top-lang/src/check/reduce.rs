//! Reductions over rows.

use super::library::require_measurable;
use super::operator::shared_rows;
use super::{Checked, Checker};
use crate::Diagnostic;
use crate::builtins::Function;
use crate::program::{Element, Expr, Field, Items, Kind, Reduce, Reduction, Route, Rows, Type};
use crate::source::Span;

impl Checker {
    pub(super) fn reduce(
        &self,
        mut reduction: Reduction,
        arguments: Vec<Expr>,
        span: Span,
    ) -> Checked<Expr> {
        let [mut values, by, weights, fallback, groups] =
            arguments.try_into().expect("every reduction has five parameters");
        if reduction == Reduction::Count {
            let is_plain = [&by, &weights, &fallback, &groups].iter().all(|a| a.given().is_none());
            match values.ty {
                Type::Column(Element::Bool, _) => reduction = Reduction::Sum,
                Type::Pairs(rows) => {
                    let (ty, span) = (Type::Column(Element::Float, rows), values.span);
                    values = Expr::new(Kind::Field(Field::Distance), vec![values], ty, span);
                }
                Type::Table(_) | Type::Items(..) if is_plain => return Ok(len(values, span)),
                Type::Items(..) => values = values.row_numbers(),
                Type::Points(_) if is_plain && values.variable().is_some() => {
                    return Ok(len(values, span));
                }
                _ => {}
            }
        }
        if reduction == Reduction::Median && matches!(values.ty, Type::Items(..)) {
            reduction = Reduction::Medoid;
        }
        let row = row_type(reduction, &values, &weights)?;
        if shared_rows([&values, &weights, &by])? == Rows::One && values.ty.is_scalar() {
            let message = format!("{} has no rows to reduce", values.ty);
            return Err(Diagnostic::new(values.span, message));
        }
        let groups = self.groups(&by, groups)?;
        let rows = if by.given().is_some() { Rows::Counted } else { Rows::One };
        let ty = with_fallback(reduction, row.with_rows(rows), &fallback)?;
        let kind =
            Kind::Reduce(Reduce { reduction, route: Route::Rows, keeps: false, shares: false });
        Ok(Expr::new(kind, vec![values, weights, by, groups, fallback], ty, span))
    }

    /// The number of groups, which is that of the rows of the set that `by` numbers.
    fn groups(&self, by: &Expr, groups: Expr) -> Checked<Expr> {
        match (&by.ty, groups.given()) {
            (Type::Unknown, None) => Ok(groups),
            (Type::Unknown, Some(_)) => Err(Diagnostic::new(groups.span, "`groups:` needs `by:`")),
            (Type::Column(Element::RowOf(set), _), None) => {
                Ok(len(self.scope.read(*set, by.span), by.span))
            }
            (Type::Column(Element::RowOf(_), _), Some(_)) if by.as_field().is_some() => Err(
                Diagnostic::new(groups.span, "`groups:` is not needed: the set gives the groups"),
            ),
            (Type::Column(element, _), Some(_)) if element.is_int() => Ok(groups),
            (Type::Column(Element::Int, _), None) => Err(Diagnostic::new(
                by.span,
                "these ints are not known to number the rows of a set",
            )
            .help("say how many groups there are, as in `groups: k`")),
            (other, _) => {
                Err(Diagnostic::new(by.span, format!("expected row numbers, found {other}"))
                    .help("group by a column of ints, such as `near.query`"))
            }
        }
    }
}

fn len(rows: Expr, span: Span) -> Expr {
    Expr::new(Kind::Function(Function::Len), vec![rows], Type::INT, span)
}

/// The type of the result for one group.
fn row_type(reduction: Reduction, values: &Expr, weights: &Expr) -> Checked<Type> {
    use Reduction::*;
    let is_weighted = weights.given().is_some();
    if is_weighted && !matches!(weights.ty, Type::Column(..)) {
        return Err(Diagnostic::new(
            weights.span,
            format!("expected a column, found {}", weights.ty),
        ));
    }
    if reduction == Medoid {
        return require_measurable(values).map(|()| values.ty.clone());
    }
    let needs_column = matches!(reduction, Argmin | Argmax | Mode);
    let element =
        values.ty.element().filter(|_| !needs_column || matches!(values.ty, Type::Column(..)));
    let Some(element) = element else {
        let wanted = if needs_column { "a column" } else { "a column or points" };
        let fault = Diagnostic::new(values.span, format!("expected {wanted}, found {}", values.ty));
        return Err(match values.ty {
            Type::Items(Items::Strings | Items::Nodes, _) => {
                fault.help("these have no arithmetic; `median` gives the one closest to the rest")
            }
            _ => fault,
        });
    };
    let total = if is_weighted { Element::Float } else { Element::Int };
    Ok(match reduction {
        Count => Type::Scalar(total),
        Argmin | Argmax => Type::INT,
        Sum if element != Element::Float => Type::Scalar(total),
        Sum | Mean | Median => values.ty.with_element(Element::Float),
        Normal if !matches!(values.ty, Type::Points(_)) => {
            let message = format!("expected points, found {}", values.ty);
            return Err(Diagnostic::new(values.span, message));
        }
        Min | Max | Medoid | Mode | Normal => values.ty.clone(),
    })
}

/// The type of the result once `else:` has filled its empty groups.
fn with_fallback(reduction: Reduction, ty: Type, fallback: &Expr) -> Checked<Type> {
    if fallback.given().is_none() {
        return Ok(ty);
    }
    if matches!(reduction, Reduction::Sum | Reduction::Count) {
        return Err(Diagnostic::new(
            fallback.span,
            "`else:` is not needed: an empty group gives 0",
        ));
    }
    let rows_fit = [None, Some(Rows::One), ty.rows()].contains(&fallback.ty.rows());
    let is_alike = ty.with_rows(Rows::One) == fallback.ty.with_rows(Rows::One);
    let width_fits = matches!(ty, Type::Points(_)) || !matches!(fallback.ty, Type::Points(_));
    match ty.element().zip(fallback.ty.element()).and_then(|(own, other)| own.join(other)) {
        _ if reduction == Reduction::Medoid && rows_fit && is_alike => Ok(ty),
        Some(element) if reduction != Reduction::Medoid && rows_fit && width_fits => {
            Ok(ty.with_element(element))
        }
        _ => {
            let message = format!("the result is {ty}, which {} cannot fill", fallback.ty);
            Err(Diagnostic::new(fallback.span, message))
        }
    }
}
