//! From a checked program to Rust. The code only calls the runtime, where all meaning lives.

mod doc;
mod expr;
mod formula;
mod names;
mod search;
mod statement;

use proc_macro2::{Delimiter, Group, Ident, TokenStream};
use quote::quote;

use crate::Error;
use crate::program::{Action, Element, Problem, ProblemId, Program, RelationId, Statement, Type};
use names::{Items, Locals};

/// The most parameters that clippy accepts.
const FEW_PARAMETERS: usize = 7;

/// A function and a struct of results for each of the spec's problems. `runtime` is the path of
/// the runtime crate, such as `::top_runtime`.
pub fn emit(program: &Program, runtime: &TokenStream) -> Result<String, Error> {
    let own = || (0..program.problems.len()).map(ProblemId).filter(|&id| !program[id].is_imported);
    program.require_support(own())?;
    let items = Items::of(program);
    let print = |(id, problem): (_, &Problem)| {
        let locals = Locals::of(problem, &items);
        let searched_in_loops = search::searched_in_loops(&problem.body);
        let emitter =
            Emitter { program, id, problem, runtime, items: &items, locals, searched_in_loops };
        [emitter.results_struct(), emitter.function()].map(pretty)
    };
    let printed: Result<Vec<_>, _> = program.reachable(own()).into_iter().flat_map(print).collect();
    Ok(printed?.join("\n"))
}

fn pretty(item: TokenStream) -> Result<String, Error> {
    let file =
        syn::parse2(item).map_err(|cause| Error::plain(format!("cannot emit Rust: {cause}")))?;
    Ok(prettyplease::unparse(&file))
}

/// Keeps an expression whole as an operand. Printing adds parentheses where they are needed.
fn operand(expr: TokenStream) -> TokenStream {
    let group = Group::new(Delimiter::None, expr);
    quote!(#group)
}

/// Prints one problem.
struct Emitter<'a> {
    program: &'a Program,
    id: ProblemId,
    problem: &'a Problem,
    runtime: &'a TokenStream,
    items: &'a Items,
    locals: Locals,
    /// Pairs that are stored in a loop may be read after it, so their variables lie outside.
    searched_in_loops: Vec<RelationId>,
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
        self.problem.results.iter().any(|(_, ty)| holds_floats(ty))
    }

    fn function(&self) -> TokenStream {
        let (runtime, visibility, names) = (self.runtime, self.visibility(), &self.items[self.id]);
        let (name, results) = (&names.function, &names.results_struct);
        let generics = self.has_float_results().then(|| quote!(<F>));
        let doc = doc::lines(self.program, self.problem);
        let parameters = self.problem.parameters.iter().map(|parameter| {
            let name = self.variable(parameter.var);
            let ty = self.borrowed_type(&self.problem.variables[parameter.var.0].ty);
            match parameter.default {
                Some(_) => quote!(#name: ::core::option::Option<#ty>),
                None => quote!(#name: #ty),
            }
        });
        let (allow, defaults, kernels) = (self.allowed_lints(), self.parameters(), self.kernels());
        let body = self.block(&self.problem.body);
        let body = quote!(#defaults #kernels #body);
        let imports = self.imports(&body);
        quote! {
            #(#[doc = #doc])*
            #allow
            #visibility fn #name<F: #runtime::Float>(
                #(#parameters),*
            ) -> #runtime::Result<#results #generics> {
                #imports
                #body
            }
        }
    }

    /// Lints about what the spec's author wrote are not for the Rust compiler to raise.
    fn allowed_lints(&self) -> Option<TokenStream> {
        let mut lints = Vec::new();
        if self.problem.parameters.len() > FEW_PARAMETERS {
            lints.push(quote!(clippy::too_many_arguments));
        }
        let mut assigns = false;
        Statement::visit(&self.problem.body, &mut |s| {
            assigns |= matches!(s.action, Action::Assign(_))
        });
        if assigns {
            lints.push(quote!(unused_assignments, clippy::assign_op_pattern));
        }
        let parameters =
            self.problem.parameters.iter().map(|p| &self.problem.variables[p.var.0].ty);
        if !self.has_float_results() && !parameters.into_iter().any(holds_floats) {
            lints.push(quote!(clippy::extra_unused_type_parameters));
        }
        (!lints.is_empty()).then(|| quote!(#[allow(#(#lints),*)]))
    }

    /// Imports what `body` uses. They lie inside the function, so they cannot clash with the user's.
    fn imports(&self, body: &TokenStream) -> Option<TokenStream> {
        fn mentions(tokens: TokenStream, name: &str) -> bool {
            tokens.into_iter().any(|token| match token {
                proc_macro2::TokenTree::Ident(ident) => ident == name,
                proc_macro2::TokenTree::Group(group) => mentions(group.stream(), name),
                _ => false,
            })
        }
        let used = |names: &[&str]| -> Vec<Ident> {
            let names = names.iter().filter(|name| mentions(body.clone(), name));
            names.map(|name| names::ident(name)).collect()
        };
        let runtime = self.runtime;
        let mut paths: Vec<_> = used(names::IMPORTS).iter().map(|name| quote!(#name)).collect();
        paths.extend(mentions(body.clone(), "top").then(|| quote!(self as top)));
        let types = used(names::ARRAY_IMPORTS);
        paths.extend((!types.is_empty()).then(|| quote!(array::{#(#types),*})));
        (!paths.is_empty()).then(|| quote!(use #runtime::{#(#paths),*};))
    }

    fn owned_type(&self, ty: &Type) -> TokenStream {
        let runtime = self.runtime;
        match ty {
            Type::Scalar(element) => scalar_type(*element),
            Type::Column(element, _) => {
                let element = column_type(*element);
                quote!(::std::vec::Vec<#element>)
            }
            Type::Points(_) => quote!(#runtime::Points<'static, F>),
            Type::Pairs(_) => quote!(::std::sync::Arc<#runtime::Pairs<F>>),
            Type::Table(_) => quote!(#runtime::array::Table),
            other => unreachable!("no supported problem returns {other}"),
        }
    }

    fn borrowed_type(&self, ty: &Type) -> TokenStream {
        let runtime = self.runtime;
        match ty {
            Type::Points(_) => quote!(&#runtime::Points<'_, F>),
            Type::Column(..) => quote!(&[F]),
            scalar => self.owned_type(scalar),
        }
    }
}

/// Whether its Rust type depends on the float type `F`.
fn holds_floats(ty: &Type) -> bool {
    matches!(ty, Type::Column(Element::Float, _) | Type::Points(_) | Type::Pairs(_))
}

fn scalar_type(element: Element) -> TokenStream {
    match element {
        Element::Bool => quote!(bool),
        Element::Float => quote!(f64),
        Element::Int | Element::RowOf(_) => quote!(i64),
    }
}

fn column_type(element: Element) -> TokenStream {
    if element == Element::Float { quote!(F) } else { scalar_type(element) }
}
