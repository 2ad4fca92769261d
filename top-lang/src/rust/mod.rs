//! `#[top_problem]`: the front end for ordinary Rust functions.
//!
//! The pass traces a function's searches, loops and changes, asks the shared [`flow`](crate::flow)
//! analysis how each relation's sets move, and wraps each search so that it runs through a kernel.
//! It sees neither types nor callees, so all it finds is a guess. The runtime checks every guess
//! against the sets' stamps, and a wrong one costs only speed.

mod place;
mod relation;
mod rewrite;
mod trace;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::Parser;
use syn::{Error, ItemFn, Path, Result, parse_quote};

use trace::{SEARCHES, Trace};

/// Expands `#[top_problem(arguments)] item`.
///
/// An error comes with the item unchanged, so that it causes no further errors and editors keep
/// working.
pub fn top_problem(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(arguments, item.clone())
        .unwrap_or_else(|error| TokenStream::from_iter([error.into_compile_error(), item]))
}

fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let runtime = runtime_path(arguments)?;
    let mut function: ItemFn = syn::parse2(item).map_err(|error| {
        Error::new(error.span(), format!("#[top_problem] needs a function with a body: {error}"))
    })?;
    if let Some(token) = function.sig.constness {
        return Err(Error::new(token.span, "a `const fn` cannot search; remove `const`"));
    }
    let trace = Trace::of(&function);
    if trace.searches.is_empty() {
        return Err(no_search(&function, &trace));
    }
    rewrite::rewrite(&mut function, &relation::relations(&trace), &runtime);
    Ok(function.into_token_stream())
}

/// From the arguments of a macro, which may be `crate = path`.
pub(crate) fn runtime_path(arguments: TokenStream) -> Result<Path> {
    let mut runtime = parse_quote!(::top_runtime);
    let parser = syn::meta::parser(|argument| {
        if !argument.path.is_ident("crate") {
            return Err(argument.error("unknown argument; the only one is `crate = path`"));
        }
        runtime = argument.value()?.call(Path::parse_mod_style)?;
        Ok(())
    });
    parser.parse2(arguments)?;
    Ok(runtime)
}

fn no_search(function: &ItemFn, trace: &Trace) -> Error {
    if let Some(span) = trace.deferred_search {
        let message = "#[top_problem] leaves searches in closures and `async` blocks as they are, \
                       and this function has no other; write a `for` loop, or remove the attribute";
        return Error::new(span, message);
    }
    let name = &function.sig.ident;
    let message = format!(
        "#[top_problem] found no search in `{name}`; outside closures and macros, call one of `{}`",
        SEARCHES.join("`, `")
    );
    Error::new(name.span(), message)
}

#[cfg(test)]
mod tests;
