//! Reduces a function to its searches, its changes of variables, and the loops around them.
//!
//! A category depends only on what a loop may do, so the arms of a branch are traced one after
//! another, and `?`, `break` and `return` hide nothing that follows them.

use proc_macro2::Span;
use syn::visit::{self, Visit};
use syn::{Expr, ExprCall, FnArg, Ident, ItemFn, Pat, ReceiverKind, Type};

use super::place::{Access, Binding, Place, Scope, text};

/// The runtime's relation functions. Each takes the queries and the targets first.
pub const SEARCHES: [&str; 7] =
    ["closest", "closest_within", "farthest", "within", "beyond", "lower_bound", "upper_bound"];

/// The methods that change a set.
const MUTATORS: [&str; 3] = ["update", "as_mut_slice", "clone_from"];

#[derive(Default)]
pub struct Trace {
    pub steps: Vec<Step>,
    /// Each call of a relation function, in order of evaluation.
    pub searches: Vec<(CallId, Search)>,
    /// The first search that was left alone, since it runs at a time the trace cannot tell.
    pub deferred_search: Option<Span>,
    scope: Scope,
}

pub enum Step {
    /// A place may change.
    Change(Place),
    /// A method of a place may change its fields.
    ChangeParts(Place),
    /// The search of this index runs.
    Search(usize),
    Loop(Vec<Step>),
}

/// A call's address in the syntax tree, by which the rewrite finds it again.
pub type CallId = *const ExprCall;

/// What a call asks for. Calls that are equal in this read one relation.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Search {
    pub function: String,
    pub query: Place,
    pub target: Place,
    /// The other arguments. Two values of `k` in one loop would evict each other's bounds.
    arguments: Vec<String>,
}

impl Trace {
    pub fn of(function: &ItemFn) -> Self {
        let mut trace = Self::default();
        function.sig.inputs.iter().for_each(|input| trace.visit_fn_arg(input));
        trace.visit_block(&function.block);
        trace
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let depth = self.scope.depth();
        visit(self);
        self.scope.leave(depth);
    }

    fn looped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.steps);
        self.scoped(visit);
        let body = std::mem::replace(&mut self.steps, outer);
        self.steps.push(Step::Loop(body));
    }

    fn deferred(&mut self, body: impl FnOnce(&mut FirstSearch)) {
        body(&mut FirstSearch(&mut self.deferred_search));
    }

    fn change(&mut self, expr: &Expr) {
        match expr {
            Expr::Tuple(tuple) => tuple.elems.iter().for_each(|part| self.change(part)),
            Expr::Array(array) => array.elems.iter().for_each(|part| self.change(part)),
            _ => self.steps.extend(self.scope.resolve(expr).map(|to| Step::Change(to.place))),
        }
    }

    /// A `&mut` that is passed on is borrowed again, with no `&mut` in the text.
    fn pass<'a>(&mut self, arguments: impl IntoIterator<Item = &'a Expr>) {
        let passed = arguments.into_iter().filter_map(|argument| self.scope.resolve(argument));
        let lent = passed.filter(|binding| binding.access == Access::Lent);
        self.steps.extend(lent.map(|binding| Step::Change(binding.place)));
    }

    fn set(&mut self, argument: &Expr) -> Place {
        match self.scope.resolve(argument) {
            Some(binding) => binding.place,
            None => self.scope.fresh("_".to_owned()),
        }
    }

    fn call(&mut self, call: &ExprCall) {
        let Some(function) = search_function(call) else {
            return self.pass(&call.args);
        };
        let search = Search {
            function: function.to_string(),
            query: self.set(&call.args[0]),
            target: self.set(&call.args[1]),
            arguments: call.args.iter().skip(2).map(text).collect(),
        };
        self.steps.push(Step::Search(self.searches.len()));
        self.searches.push((call, search));
    }

    fn method_call(&mut self, call: &syn::ExprMethodCall) {
        self.pass(&call.args);
        if MUTATORS.iter().any(|mutator| call.method == mutator) {
            self.change(&call.receiver);
        } else if let Some(Binding { place, access: Access::Mutable | Access::Lent }) =
            self.scope.resolve(&call.receiver)
        {
            self.steps.push(Step::ChangeParts(place));
        }
    }
}

impl Visit<'_> for Trace {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Loop(_) | Expr::While(_) => self.looped(|this| visit::visit_expr(this, expr)),
            Expr::ForLoop(each) => {
                self.visit_expr(&each.expr);
                self.looped(|this| {
                    this.visit_pat(&each.pat);
                    this.visit_block(&each.body);
                });
            }
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr(&branch.cond);
                    this.visit_block(&branch.then_branch);
                });
                branch.else_branch.iter().for_each(|(_, other)| self.visit_expr(other));
            }
            Expr::Let(test) => {
                self.visit_expr(&test.expr);
                self.visit_pat(&test.pat);
            }
            Expr::Closure(closure) => self.deferred(|first| first.visit_expr(&closure.body)),
            Expr::Async(future) => self.deferred(|first| first.visit_block(&future.block)),
            // No local, and so no kernel, is visible to a constant.
            Expr::Const(_) => {}
            Expr::Repeat(array) => self.visit_expr(&array.expr),
            _ => visit::visit_expr(self, expr),
        }
        match expr {
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Assign(assignment) => self.change(&assignment.left),
            Expr::Reference(borrow) if borrow.mutability.is_some() => self.change(&borrow.expr),
            _ => {}
        }
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.scoped(|this| visit::visit_block(this, block));
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.scoped(|this| visit::visit_arm(this, arm));
    }

    fn visit_local(&mut self, local: &syn::Local) {
        local.init.iter().for_each(|init| self.visit_local_init(init));
        let source = local.init.as_ref().and_then(|init| self.scope.resolve(&init.expr));
        match (variable(&local.pat), source) {
            // A name that cannot be assigned stays another name for its source.
            (Some(name), Some(source)) if name.mutability.is_none() => {
                self.scope.alias(name.ident.to_string(), source);
            }
            _ => self.visit_pat(&local.pat),
        }
    }

    fn visit_fn_arg(&mut self, input: &FnArg) {
        let receiver = match input {
            FnArg::Typed(typed) => return self.visit_pat_type(typed),
            FnArg::Receiver(receiver) => receiver,
        };
        let access = match &receiver.kind {
            ReceiverKind::Reference(_, _, Some(_)) => Access::Lent,
            _ => declared_access(receiver.mutability),
        };
        self.scope.declare("self".to_owned(), access);
    }

    fn visit_pat_type(&mut self, typed: &syn::PatType) {
        match (variable(&typed.pat), &*typed.ty) {
            (Some(name), Type::Reference(borrow)) if borrow.mutability.is_some() => {
                self.scope.declare(name.ident.to_string(), Access::Lent);
            }
            _ => self.visit_pat(&typed.pat),
        }
    }

    fn visit_pat_ident(&mut self, name: &syn::PatIdent) {
        self.scope.declare(name.ident.to_string(), declared_access(name.mutability));
        visit::visit_pat_ident(self, name);
    }

    // Expressions in these are constants or belong to other functions.
    fn visit_item(&mut self, _: &syn::Item) {}
    fn visit_type(&mut self, _: &Type) {}
    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}
}

fn declared_access(mutability: Option<syn::Token![mut]>) -> Access {
    if mutability.is_some() { Access::Mutable } else { Access::Shared }
}

/// The one variable that `pattern` declares, if it is no more than that and a type.
fn variable(pattern: &Pat) -> Option<&syn::PatIdent> {
    match pattern {
        Pat::Ident(name) if name.subpat.is_none() => Some(name),
        Pat::Type(typed) => variable(&typed.pat),
        _ => None,
    }
}

/// The name of the relation function that `call` seems to call, under whatever module path.
fn search_function(call: &ExprCall) -> Option<&Ident> {
    let mut function = &*call.func;
    while let Expr::Group(inner) = function {
        function = &inner.expr;
    }
    let Expr::Path(function) = function else { return None };
    let name = &function.path.segments.last()?.ident;
    (call.args.len() >= 2 && SEARCHES.iter().any(|search| name == search)).then_some(name)
}

struct FirstSearch<'a>(&'a mut Option<Span>);

impl Visit<'_> for FirstSearch<'_> {
    fn visit_expr_call(&mut self, call: &ExprCall) {
        *self.0 = self.0.or(search_function(call).map(Ident::span));
        visit::visit_expr_call(self, call);
    }
}
