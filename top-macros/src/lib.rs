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
    top_lang::rust::top_problem(arguments.into(), item.into()).into()
}
