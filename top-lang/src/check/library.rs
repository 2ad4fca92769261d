//! What the library functions ask of their arguments beyond a type, and the parts of a coreset.

use super::operator::shared_rows;
use super::{Checked, Checker};
use crate::Diagnostic;
use crate::builtins::Function;
use crate::program::{Action, Element, Expr, Items, Kind, Rows, Statement, Type, VarId};
use crate::source::Span;
use crate::syntax::ast::Name;

/// The members of a [`Type::Coreset`]. A spec sees the first as the coreset itself.
pub const CORESET: [(&str, Type); 3] =
    [("points", Type::POINTS), ("weight", Type::COLUMN), ("error", Type::FLOAT)];

fn part_of(coreset: Expr, position: usize) -> Expr {
    let span = coreset.span;
    Expr::new(Kind::Member(position), vec![coreset], CORESET[position].1.clone(), span)
}

/// One point or string stays one here, and is not taken as a list of one.
fn keep_single(argument: &mut Expr) {
    if argument.kind == Kind::Convert {
        *argument = argument.operands.remove(0);
    }
}

impl Checker {
    pub(super) fn library_call(
        &self,
        function: Function,
        mut ty: Type,
        mut arguments: Vec<Expr>,
        span: Span,
    ) -> Checked<Expr> {
        let first = &arguments[0];
        match function {
            Function::Moved if !first.variable().is_some_and(|v| self.scope.sets.contains(&v)) => {
                let message = "`moved` takes the name of the query set or the target set";
                return Err(Diagnostic::new(first.span, message));
            }
            Function::Moved if first.ty == Type::NODES => {
                return Err(Diagnostic::new(first.span, "expected points or strings, found nodes"));
            }
            Function::Dot => {
                arguments.iter_mut().for_each(keep_single);
                ty = ty.with_rows(shared_rows(&arguments)?);
            }
            Function::Lowercase | Function::Trim => {
                keep_single(&mut arguments[0]);
                ty = arguments[0].ty.clone();
            }
            Function::RigidFit => _ = shared_rows(&arguments)?,
            Function::Components => ty = self.components(first)?,
            Function::KmeansSeeds | Function::KmedianSeeds => {
                require_measurable(first)?;
                ty = first.ty.with_rows(Rows::Counted);
                if let (Some(coreset), None) = (self.coreset_of(first), arguments[3].given()) {
                    arguments[3] = part_of(coreset, 1);
                }
            }
            _ => {}
        }
        let call = Expr::new(Kind::Function(function), arguments, ty, span);
        Ok(if function == Function::Coreset { part_of(call, 0) } else { call })
    }

    fn components(&self, pairs: &Expr) -> Checked<Type> {
        let fault = |message| Diagnostic::new(pairs.span, message);
        match (&pairs.kind, &self.scope.tuple) {
            (Kind::Pairs(_), Some(tuple)) if tuple.query == tuple.target => {
                Ok(Type::Column(Element::RowOf(tuple.query), Rows::Counted))
            }
            (Kind::Pairs(_), Some(tuple)) => {
                let query = &self.scope.variables[tuple.query.0].name;
                Err(fault("`components` needs one set as both query and target")
                    .help(format!("write `target {query};`")))
            }
            _ => Err(fault("`components` takes the name of a relation of this problem")),
        }
    }

    /// The coreset that these are the points of, if there is one.
    pub(super) fn coreset_of(&self, points: &Expr) -> Option<Expr> {
        match (&points.kind, &points.operands[..]) {
            (Kind::Var(var), _) if !self.scope.variables[var.0].is_mutated => {
                Some(self.scope.read(*self.scope.coresets.get(var)?, points.span))
            }
            (Kind::Member(0), [coreset]) if coreset.ty == Type::Coreset => Some(coreset.clone()),
            _ => None,
        }
    }

    /// Declares a variable. If its value is a new coreset, a statement ahead of it keeps that whole.
    pub(super) fn define(&mut self, name: &Name, value: &mut Expr) -> VarId {
        let whole = self.coreset_of(value).map(|coreset| {
            coreset.variable().unwrap_or_else(|| {
                let hidden = Name { text: format!("{}_coreset", name.text), span: name.span };
                let (var, span) = (self.scope.add_variable(&hidden, Type::Coreset), value.span);
                *value = part_of(self.scope.read(var, span), 0);
                let values = vec![coreset];
                self.scope.ahead = Some(Statement { action: Action::Let(var), values, span });
                var
            })
        });
        let var = self.declare(name, value.ty.clone());
        self.scope.coresets.extend(whole.map(|whole| (var, whole)));
        var
    }
}

/// Fails unless some distance measures the rows of `values`.
pub fn require_measurable(values: &Expr) -> Checked<()> {
    match values.ty {
        Type::Points(_) | Type::Items(Items::Strings | Items::Nodes, _) => Ok(()),
        _ => {
            let message = format!("expected points, strings or nodes, found {}", values.ty);
            Err(Diagnostic::new(values.span, message))
        }
    }
}
