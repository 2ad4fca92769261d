//! Declares the kernels and wraps the searches. The user's expressions stay as and where they are.

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ItemFn, Path, Stmt, parse_quote};

use super::relation::Relation;
use super::trace::{CallId, Search};

pub fn rewrite(function: &mut ItemFn, relations: &[Relation], runtime: &Path) {
    let mut prologue: Vec<Stmt> = vec![parse_quote!(use #runtime::route::PassThrough as _;)];
    let mut wrapper = Wrapper { runtime, routes: HashMap::new() };
    if function.attrs.iter().any(|attribute| attribute.path().is_ident("doc")) {
        function.attrs.push(parse_quote!(#[doc = ""]));
    }
    for (index, relation) in relations.iter().enumerate() {
        let name = name(relation.search, &relations[..index]);
        let category = relation.category;
        let doc =
            format!(" - `{name}` is in category {}: {}.", category.number(), category.meaning());
        function.attrs.push(parse_quote!(#[doc = #doc]));

        // A kernel that serves one search is a temporary, which frees its index at once. The others
        // start out empty, so the top of the function suits every loop and every scope.
        let mut kernel = quote!(#runtime::Kernel::new(#name));
        if relation.repeats {
            let variable = format_ident!("kernel_{}", index + 1, span = Span::mixed_site());
            prologue.push(parse_quote!(let #variable = #kernel;));
            kernel = quote!(#variable);
        }
        let category = format_ident!("{category:?}");
        let problem = format_ident!("problem", span = Span::mixed_site());
        let route = quote! {
            &#kernel,
            |#problem| #runtime::pick_landmark_def(#runtime::Category::#category, #problem)
        };
        wrapper.routes.extend(relation.calls.iter().map(|&call| (call, route.clone())));
    }
    wrapper.visit_block_mut(&mut function.block);
    function.block.stmts.splice(0..0, prologue);
}

/// Such as `closest(data, centers)`, with a number if an earlier relation looks the same.
fn name(search: &Search, earlier: &[Relation]) -> String {
    let plain =
        |search: &Search| format!("{}({}, {})", search.function, search.query, search.target);
    let name = plain(search);
    match earlier.iter().filter(|relation| plain(relation.search) == name).count() {
        0 => name,
        twins => format!("{name} #{}", twins + 1),
    }
}

struct Wrapper<'a> {
    runtime: &'a Path,
    /// For each search, the arguments of `Call::through`.
    routes: HashMap<CallId, TokenStream>,
}

impl VisitMut for Wrapper<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        // Inner calls go first, so that no call has moved by the time it is looked up.
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Call(call) = expr
            && let Some(route) = self.routes.remove(&std::ptr::from_ref(call))
        {
            let (runtime, attributes) = (self.runtime, std::mem::take(&mut call.attrs));
            *expr = Expr::Verbatim(quote! {
                #(#attributes)* #runtime::route::Call(#call).through(#route)
            });
        }
    }
}
