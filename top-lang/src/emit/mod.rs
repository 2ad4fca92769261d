//! From a checked program to Rust. The code only calls the runtime, where all meaning lives.

mod doc;
mod expr;
mod formula;
mod library;
mod lints;
mod names;
mod reduce;
mod search;
mod space;
mod statement;

use std::collections::HashSet;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use syn::visit_mut::{self, VisitMut};

use crate::Error;
use crate::program::{self, Element, Problem, ProblemId, Program, RelationId, Type};
use names::{Items, Locals};

/// A function and a struct of results for each of the spec's problems. `runtime` is the path of
/// the runtime crate, such as `::top_runtime`.
pub fn emit(program: &Program, runtime: &TokenStream) -> Result<String, Error> {
    let own = || (0..program.problems.len()).map(ProblemId).filter(|&id| !program[id].is_imported);
    let items = Items::of(program);
    let print = |(id, problem): (_, &Problem)| {
        let locals = Locals::of(problem, &items);
        let is_outer = |id| search::pairs_outlive_their_block(&problem.body, RelationId(id));
        let outer_pairs = (0..problem.relations().len()).map(is_outer).collect();
        let emitter = Emitter { program, id, problem, runtime, items: &items, locals, outer_pairs };
        [emitter.results_struct(), emitter.function()].map(pretty)
    };
    let printed: Result<Vec<_>, _> = program.reachable(own()).into_iter().flat_map(print).collect();
    Ok(printed?.join("\n"))
}

fn pretty(item: TokenStream) -> Result<String, Error> {
    /// Printing puts back the parentheses that precedence needs.
    struct StripParentheses;
    impl VisitMut for StripParentheses {
        fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
            visit_mut::visit_expr_mut(self, expr);
            if let syn::Expr::Paren(inner) = expr {
                *expr = std::mem::replace(&mut *inner.expr, syn::Expr::PLACEHOLDER);
            }
        }
    }
    let mut file =
        syn::parse2(item).map_err(|cause| Error::plain(format!("cannot emit Rust: {cause}")))?;
    StripParentheses.visit_file_mut(&mut file);
    Ok(prettyplease::unparse(&file))
}

/// Keeps an expression whole as an operand.
fn operand(expr: TokenStream) -> TokenStream {
    quote!((#expr))
}

/// Prints one problem.
struct Emitter<'a> {
    program: &'a Program,
    id: ProblemId,
    problem: &'a Problem,
    runtime: &'a TokenStream,
    items: &'a Items,
    locals: Locals,
    /// For each relation, whether the variable of its pairs lies outside all loops.
    outer_pairs: Vec<bool>,
}

impl Emitter<'_> {
    /// A built-in problem serves only its callers, so it is private.
    fn visibility(&self) -> TokenStream {
        if self.problem.is_imported { quote!(#[allow(dead_code)]) } else { quote!(pub) }
    }

    fn results_struct(&self) -> TokenStream {
        let (runtime, visibility, names) = (self.runtime, self.visibility(), &self.items[self.id]);
        let about = format!(" What [`{}`]({}()) returns.", self.problem.name, names.function);
        let fields = self.problem.results.iter().zip(&names.results).map(|((name, ty), field)| {
            let (about, ty) = (format!(" `{name}`: {ty}."), self.owned_type(ty));
            quote!(#[doc = #about] pub #field: #ty)
        });
        let (name, generics) = (&names.results_struct, self.has_float_results());
        let generics = generics.then(|| quote!(<F: #runtime::Float>));
        quote! {
            #[doc = #about]
            #[derive(Clone, Debug, PartialEq)]
            #visibility struct #name #generics { #(#fields),* }
        }
    }

    fn has_float_results(&self) -> bool {
        !self.problem.needs_f64() && self.problem.results.iter().any(|(_, ty)| holds_floats(ty))
    }

    /// The float type that the problem computes in.
    fn float(&self) -> TokenStream {
        if self.problem.needs_f64() { quote!(f64) } else { quote!(F) }
    }

    fn column_type(&self, element: Element) -> TokenStream {
        if element == Element::Float { self.float() } else { scalar_type(element) }
    }

    /// A problem that cannot run on a cluster refuses shards before it starts.
    fn cluster_guard(&self) -> Option<TokenStream> {
        let (_, why) = self.problem.share_out().err()?;
        let required =
            self.problem.parameters.iter().filter(|parameter| parameter.default.is_none());
        let points =
            required.filter(|parameter| matches!(self.problem[parameter.var].ty, Type::Points(_)));
        let sets: Vec<_> = points.map(|parameter| self.variable(parameter.var)).collect();
        (!sets.is_empty()).then(|| quote!(top::cluster::require_whole(&[#(#sets),*], #why)?;))
    }

    fn function(&self) -> TokenStream {
        let (runtime, visibility, names) = (self.runtime, self.visibility(), &self.items[self.id]);
        let (name, results) = (&names.function, &names.results_struct);
        let generics = self.has_float_results().then(|| quote!(<F>));
        let doc = doc::lines(self.program, self.problem);
        let parameters = self.problem.parameters.iter().map(|parameter| {
            let name = self.variable(parameter.var);
            let ty = self.borrowed_type(&self.problem[parameter.var].ty);
            match parameter.computed_default() {
                Some(_) => quote!(#name: ::core::option::Option<#ty>),
                None => quote!(#name: #ty),
            }
        });
        let (allow, defaults, kernels) =
            (lints::allowed(self.problem), self.parameters(), self.kernels());
        let (head, rest) = self.problem.body.split_at(self.statements_ahead_of_space());
        let (head, rest) = (self.block(head), self.block(rest));
        let guard = self.cluster_guard();
        let body = quote!(#guard #defaults #head #kernels #rest);
        let float = (!self.problem.needs_f64()).then(|| quote!(<F: #runtime::Float>));
        let imports = self.imports(&body);
        quote! {
            #(#[doc = #doc])*
            #allow
            #visibility fn #name #float(
                #(#parameters),*
            ) -> #runtime::Result<#results #generics> {
                #imports
                #body
            }
        }
    }

    /// Imports what `body` uses. They lie inside the function, so they cannot clash with the user's.
    fn imports(&self, body: &TokenStream) -> Option<TokenStream> {
        let mut roots = HashSet::new();
        find_path_roots(body.clone(), &mut roots);
        let used = |names: &[&str]| -> Vec<_> {
            let used =
                names.iter().map(|name| names::ident(name)).filter(|name| roots.contains(name));
            used.map(|name| quote!(#name)).collect()
        };
        let mut paths: Vec<_> = used(&["top"]).iter().map(|top| quote!(self as #top)).collect();
        paths.extend(used(names::IMPORTS));
        let (runtime, types) = (self.runtime, used(names::ARRAY_IMPORTS));
        paths.extend((!types.is_empty()).then(|| quote!(array::{#(#types),*})));
        (!paths.is_empty()).then(|| quote!(use #runtime::{#(#paths),*};))
    }

    fn owned_type(&self, ty: &Type) -> TokenStream {
        let (runtime, float) = (self.runtime, self.float());
        match ty {
            Type::Scalar(element) => scalar_type(*element),
            Type::Column(element, _) => {
                let element = self.column_type(*element);
                quote!(::std::vec::Vec<#element>)
            }
            Type::Points(_) => quote!(#runtime::Points<'static, #float>),
            Type::Pairs(_) => quote!(::std::sync::Arc<#runtime::Pairs<#float>>),
            Type::Table(_) => quote!(#runtime::array::Table),
            Type::Transform => quote!(#runtime::Transform),
            Type::Cell => quote!(#runtime::Cell),
            Type::Items(program::Items::Strings, _) => quote!(#runtime::Strings),
            Type::Items(program::Items::Nodes, _) => quote!(#runtime::graph::Nodes),
            Type::Items(program::Items::Paths, _) => quote!(#runtime::graph::Paths),
            Type::Graph => quote!(#runtime::graph::Graph),
            other => unreachable!("no problem takes or returns {other}"),
        }
    }

    fn borrowed_type(&self, ty: &Type) -> TokenStream {
        let (runtime, float) = (self.runtime, self.float());
        match ty {
            Type::Points(_) => quote!(&#runtime::Points<'_, #float>),
            Type::Column(..) => quote!(&[#float]),
            Type::Stream => quote!(#runtime::stream::Stream<'_, #float>),
            Type::Scalar(element) => scalar_type(*element),
            other => {
                let owned = self.owned_type(other);
                quote!(&#owned)
            }
        }
    }
}

/// The names in `tokens`, apart from those of fields and methods.
fn find_path_roots(tokens: TokenStream, roots: &mut HashSet<Ident>) {
    let mut is_member = false;
    for token in tokens {
        let is_dot = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '.');
        match token {
            TokenTree::Ident(name) if !is_member => _ = roots.insert(name),
            TokenTree::Group(group) => find_path_roots(group.stream(), roots),
            _ => {}
        }
        is_member = is_dot;
    }
}

/// Whether its Rust type depends on the float type `F`.
fn holds_floats(ty: &Type) -> bool {
    matches!(ty, Type::Column(Element::Float, _) | Type::Points(_) | Type::Pairs(_) | Type::Stream)
}

fn scalar_type(element: Element) -> TokenStream {
    match element {
        Element::Bool => quote!(bool),
        Element::Float => quote!(f64),
        Element::Int | Element::RowOf(_) => quote!(i64),
    }
}
