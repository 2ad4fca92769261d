//! Tells which expressions name the same set, through shadowing, borrows and fields.

use std::fmt;

use quote::ToTokens;
use syn::{Expr, UnOp};

/// A variable, or a part of one such as `self.centers` or `levels[0]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// Tells apart the variables of one name. It is 0 for a name from outside the function.
    declaration: usize,
    /// The variable's name, then each field or index.
    path: Vec<String>,
}

impl Place {
    /// Whether `other` is this place or a part of it.
    pub fn contains(&self, other: &Self) -> bool {
        self.declaration == other.declaration && other.path.starts_with(&self.path)
    }

    fn part(mut self, part: String) -> Self {
        self.path.push(part);
        self
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path.concat())
    }
}

/// What a name stands for.
#[derive(Clone, Debug)]
pub struct Binding {
    pub place: Place,
    pub access: Access,
}

/// What a declaration shows about changes that the code does not spell out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Nothing suggests any.
    Shared,
    /// It is declared `mut`, so a method may change its fields.
    Mutable,
    /// It is a `&mut`, so any callee that gets it may change it too.
    Lent,
}

/// The names in scope, innermost last.
#[derive(Default)]
pub struct Scope {
    bindings: Vec<(String, Binding)>,
    declarations: usize,
}

impl Scope {
    /// A place unlike every other.
    pub fn fresh(&mut self, name: String) -> Place {
        self.declarations += 1;
        Place { declaration: self.declarations, path: vec![name] }
    }

    pub fn declare(&mut self, name: String, access: Access) {
        let place = self.fresh(name.clone());
        self.alias(name, Binding { place, access });
    }

    pub fn alias(&mut self, name: String, binding: Binding) {
        self.bindings.push((name, binding));
    }

    pub fn depth(&self) -> usize {
        self.bindings.len()
    }

    /// Forgets the names declared since [`depth`](Self::depth) returned `depth`.
    pub fn leave(&mut self, depth: usize) {
        self.bindings.truncate(depth);
    }

    /// The place that `expr` names or borrows, unless it computes a new value.
    pub fn resolve(&self, expr: &Expr) -> Option<Binding> {
        let part = |base, part| {
            self.resolve(base).map(|base| Binding { place: base.place.part(part), ..base })
        };
        let with = |expr, access| self.resolve(expr).map(|binding| Binding { access, ..binding });
        match expr {
            Expr::Path(path) => Some(self.lookup(text(path))),
            Expr::Field(field) => part(&field.base, format!(".{}", text(&field.member))),
            Expr::Index(index) => part(&index.expr, format!("[{}]", text(&index.index))),
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                with(&borrow.expr, Access::Lent)
            }
            Expr::Reference(borrow) => with(&borrow.expr, Access::Shared),
            Expr::MethodCall(call) if call.method == "view" => with(&call.receiver, Access::Shared),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.resolve(&unary.expr),
            Expr::Paren(inner) => self.resolve(&inner.expr),
            Expr::Group(inner) => self.resolve(&inner.expr),
            _ => None,
        }
    }

    fn lookup(&self, name: String) -> Binding {
        match self.bindings.iter().rfind(|(known, _)| *known == name) {
            Some((_, binding)) => binding.clone(),
            None => Binding {
                place: Place { declaration: 0, path: vec![name] },
                access: Access::Shared,
            },
        }
    }
}

/// The source of `syntax`, up to spacing.
pub fn text(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string()
}
