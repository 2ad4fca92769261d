//! The TOP macros.

use proc_macro::TokenStream;

/// Lets the searches of an ordinary function keep their landmarks and bounds between iterations.
///
/// The macro finds each call of `closest`, `closest_within`, `farthest`, `within`, `beyond`,
/// `lower_bound` and `upper_bound`, works out which of its sets the loops around it update, and
/// routes it through a kernel chosen for that category. The function's documentation lists what it
/// found. Without the attribute the function compiles and gives the same answer, only slower.
///
/// No expression is moved, dropped or repeated. Calls inside closures, `async` blocks and other
/// macros stay as they are, and a function with no other search is an error.
///
/// If `top-runtime` has another name in your crate, write `#[top_problem(crate = name)]`.
#[proc_macro_attribute]
pub fn top_problem(arguments: TokenStream, item: TokenStream) -> TokenStream {
    top_lang::top_problem(arguments.into(), item.into()).into()
}

/// Compiles a `.top` file in place: a function and a struct of results for each of its problems.
///
/// As with `include!`, the path is relative to the file that holds the call. The crate is rebuilt
/// when the spec changes. If `top-runtime` has another name in your crate, write
/// `include_top!("spec.top", crate = name)`.
#[proc_macro]
pub fn include_top(input: TokenStream) -> TokenStream {
    top_lang::include_top(input.into()).into()
}
