//! What names mean at one point of a problem.

use std::collections::{HashMap, HashSet};

use super::{Checked, Checker};
use crate::Diagnostic;
use crate::flow;
use crate::program::{Expr, Kind, RelationId, Rows, Statement, Tuple, Type, VarId, Variable};
use crate::source::Span;
use crate::syntax::ast::Name;

#[derive(Clone)]
pub enum Binding {
    Variable(VarId),
    Relation(RelationId),
    /// A helper's argument, which takes the place of the name.
    Value(Expr),
}

/// The names in view.
#[derive(Default)]
pub struct Names {
    bindings: HashMap<String, Binding>,
    /// What each declaration hid, so that the end of its block can restore it.
    hidden: Vec<(String, Option<Binding>)>,
}

impl Names {
    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.bindings.get(name)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.bindings.keys().map(String::as_str)
    }

    /// Binds a name until the end of the block.
    pub fn bind(&mut self, name: &str, binding: Binding) {
        self.hidden.push((name.to_owned(), self.bindings.insert(name.to_owned(), binding)));
    }

    /// Binds a name until the end of the problem.
    pub fn bind_for_good(&mut self, name: &str, binding: Binding) {
        self.bindings.insert(name.to_owned(), binding);
    }
}

/// The state of the check of one problem.
#[derive(Default)]
pub struct Scope {
    pub names: Names,
    pub variables: Vec<Variable>,
    pub sets: HashSet<VarId>,
    /// For each variable that holds the points of a coreset, the one that holds all of it.
    pub coresets: HashMap<VarId, VarId>,
    /// A statement that must run ahead of the current one.
    pub ahead: Option<Statement>,
    pub tables: Vec<VarId>,
    pub tuple: Option<Tuple>,
    /// What each relation depends on, and the rows that its pairs have now.
    pub views: Vec<(flow::Relation, Rows)>,
    pub results: Option<Vec<(String, Type)>>,
    pub loops: usize,
    /// The longest chain of problems that this one calls.
    pub call_depth: usize,
    /// How deep the check is inside an expression.
    pub depth: usize,
    /// The operations in the current statement.
    pub nodes: usize,
}

impl Scope {
    pub fn read(&self, var: VarId, span: Span) -> Expr {
        Expr::leaf(Kind::Var(var), self.variables[var.0].ty.clone(), span)
    }

    pub fn add_variable(&mut self, name: &Name, ty: Type) -> VarId {
        let (name, span) = (name.text.clone(), name.span);
        self.variables.push(Variable { name, ty, span, is_mutated: false });
        VarId(self.variables.len() - 1)
    }
}

impl Checker {
    pub(super) fn declare(&mut self, name: &Name, ty: Type) -> VarId {
        let var = self.scope.add_variable(name, ty);
        self.bind(name, Binding::Variable(var));
        var
    }

    /// A variable may be shadowed. A set or a relation may not: its name means one thing.
    pub(super) fn bind(&mut self, name: &Name, binding: Binding) {
        let taken = match self.scope.names.get(&name.text) {
            Some(Binding::Relation(_)) => Some("a relation"),
            Some(Binding::Variable(var)) if self.scope.sets.contains(var) => Some("a set"),
            _ => None,
        };
        if let Some(taken) = taken {
            let message = format!("`{}` is already the name of {taken}", name.text);
            self.report(Diagnostic::new(name.span, message).help("choose another name"));
        }
        self.scope.names.bind(&name.text, binding);
    }

    pub(super) fn resolve(&self, name: &Name) -> Checked<&Binding> {
        self.scope.names.get(&name.text).ok_or_else(|| {
            Diagnostic::new(name.span, format!("unknown name `{}`", name.text))
                .suggest(&name.text, self.scope.names.all())
        })
    }

    /// Runs `check`, then forgets the names that it bound.
    pub(super) fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.names.hidden.len();
        let checked = check(self);
        let Names { bindings, hidden } = &mut self.scope.names;
        for (name, binding) in hidden.drain(outer..).rev() {
            match binding {
                Some(binding) => bindings.insert(name, binding),
                None => bindings.remove(&name),
            };
        }
        checked
    }

    pub(super) fn new_pair_space(&mut self) -> Rows {
        self.spaces += 1;
        Rows::Pairs(self.spaces)
    }

    /// Gives a new space to the pairs of each relation that a change of `var` leaves stale.
    pub(super) fn outdate(&mut self, var: VarId) {
        for index in 0..self.scope.views.len() {
            let (relation, rows) = &self.scope.views[index];
            if relation.depends_on(var) && *rows != Rows::Counted {
                self.scope.views[index].1 = self.new_pair_space();
            }
        }
    }
}
