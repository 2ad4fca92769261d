//! Expressions: the entry points, names and conversions.

use super::scope::Binding;
use super::{Checked, Checker, member, operator};
use crate::program::{Element, Expr, Kind, Rows, Type};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, Name};
use crate::{Diagnostic, limits, syntax};

impl Checker {
    /// Checks a whole expression of a statement.
    pub(super) fn root(&mut self, expr: &ast::Expr) -> Expr {
        self.scope.nodes = 0;
        self.expr(expr)
    }

    pub(super) fn root_as(&mut self, expr: &ast::Expr, ty: &Type) -> Expr {
        let converted = convert(self.root(expr), ty);
        self.recover(converted, expr.span)
    }

    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Expr {
        if self.has_given_up() {
            return Expr::unknown(expr.span);
        }
        self.scope.depth += 1;
        let checked = self.spend(1, 0, expr.span).and_then(|()| self.try_expr(expr));
        self.scope.depth -= 1;
        self.recover(checked, expr.span)
    }

    /// Accounts for `nodes` more operations that reach `depth` further down.
    fn spend(&mut self, nodes: usize, depth: usize, span: Span) -> Checked<()> {
        self.scope.nodes += nodes;
        let fault = if self.scope.depth + depth > limits::DEPTH {
            syntax::too_deep(span)
        } else if self.scope.nodes > limits::STATEMENT_NODES {
            too_large("an expression", limits::STATEMENT_NODES, span)
        } else if self.fuel <= nodes {
            too_large("a spec", limits::SPEC_NODES, span)
        } else {
            self.fuel -= nodes;
            return Ok(());
        };
        // The check ends here, since each further part would break the same limit.
        self.report(fault.clone());
        self.fuel = 0;
        Err(fault)
    }

    fn try_expr(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        let span = expr.span;
        let literal = |value, ty| Ok(Expr::leaf(Kind::Literal(value), ty, span));
        match &expr.kind {
            ExprKind::Bool(value) => literal(f64::from(*value), Type::BOOL),
            ExprKind::Int(value) => literal(*value as f64, Type::INT),
            ExprKind::Float(value) => literal(*value, Type::FLOAT),
            ExprKind::Text(text) => {
                Ok(Expr::leaf(Kind::Text(text.clone()), Type::STRINGS.with_rows(Rows::One), span))
            }
            ExprKind::Name(name) => self.name(name),
            ExprKind::Call(call) => self.call(call),
            ExprKind::Op(op, operands) => {
                self.apply(operands, span, |_, operands| operator::apply(*op, operands, span))
            }
            ExprKind::If(parts) => {
                self.apply(&**parts, span, |_, parts| operator::choose(parts, span))
            }
            ExprKind::Index(parts) => self.apply(&**parts, span, |checker, parts| {
                let [array, index] = parts.try_into().expect("an index has two parts");
                member::index(&checker.scope, array, index, span)
            }),
            ExprKind::Member(base, name) => match self.expr(base) {
                base if base.is_unknown() => Ok(base),
                base => self.member(base, name, span),
            },
        }
    }

    /// Checks the operands, then `rule` unless one of them is wrong.
    fn apply(
        &mut self,
        operands: &[ast::Expr],
        span: Span,
        rule: impl FnOnce(&Self, Vec<Expr>) -> Checked<Expr>,
    ) -> Checked<Expr> {
        let operands: Vec<_> = operands.iter().map(|operand| self.expr(operand)).collect();
        if operands.iter().any(Expr::is_unknown) {
            return Ok(Expr::unknown(span));
        }
        if !operands.iter().any(|operand| matches!(operand.ty, Type::Items(..))) {
            return rule(self, operands);
        }
        // Picking and comparing items names them more than once, which nesting would multiply.
        let written: usize = operands.iter().map(Expr::size).sum();
        let checked = rule(self, operands)?;
        self.spend(checked.size().saturating_sub(written), 0, span)?;
        Ok(checked)
    }

    fn name(&mut self, name: &Name) -> Checked<Expr> {
        Ok(match self.resolve(name)?.clone() {
            Binding::Variable(var) => self.scope.read(var, name.span),
            Binding::Relation(id) => {
                Expr::leaf(Kind::Pairs(id), Type::Pairs(self.scope.views[id.0].1), name.span)
            }
            Binding::Value(value) => {
                self.spend(value.size(), value.depth() - 1, name.span)?;
                value
            }
        })
    }
}

fn too_large(what: &str, limit: usize, span: Span) -> Diagnostic {
    let message = format!("{what} has at most {limit} operations, with its helpers expanded");
    Diagnostic::new(span, message)
}

/// `value` as a variable or parameter of type `ty` holds it.
pub(super) fn convert(value: Expr, ty: &Type) -> Checked<Expr> {
    if !ty.accepts(&value.ty) {
        return Err(Diagnostic::new(value.span, format!("expected {ty}, found {}", value.ty)));
    }
    let widens =
        ty.element() == Some(Element::Float) && value.ty.element().is_some_and(Element::is_int);
    let converted = match value.ty {
        Type::Points(_) if *ty == Type::Stream => Type::Stream,
        Type::Points(Rows::One) | Type::Items(_, Rows::One)
            if ty.rows().is_some_and(|rows| rows != Rows::One) =>
        {
            value.ty.with_rows(Rows::Counted)
        }
        _ if widens => value.ty.with_element(Element::Float),
        _ => return Ok(value),
    };
    let span = value.span;
    Ok(match value.kind {
        Kind::Literal(_) => Expr { ty: converted, ..value },
        _ => Expr::new(Kind::Convert, vec![value], converted, span),
    })
}
