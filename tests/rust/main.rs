//! The Rust front end: `#[top_problem]` against plain functions and against `.top` files.

mod guesses;
mod moving;
mod syntax;
mod twins;

use top_runtime::{Definition, Options, Points, Policy, Report, Result};

const DENSE: Policy = Policy::Forced(Definition::Dense);

/// Clumps of points on a coarse grid, so that there is much to prune and many a tie.
fn clumps(rows: usize, seed: u64) -> Points<'static, f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut point = |_| [(); 3].map(|()| f32::from(40 * random.u8(..3) + random.u8(..16)));
    Points::from((0..rows).map(&mut point).collect::<Vec<_>>())
}

fn run<T: Send>(policy: Policy, job: impl FnOnce() -> Result<T> + Send) -> Result<(T, Report)> {
    let (result, report) = Options { policy, ..Options::default() }.run(job)?;
    Ok((result?, report))
}

#[test]
fn kmeans_expands_readably() {
    let example = syn::parse_file(include_str!("../../examples/kmeans.rs")).unwrap();
    let is_ours = |attribute: &mut syn::Attribute| attribute.path().is_ident("top_problem");
    let function = example.items.into_iter().find_map(|item| {
        let syn::Item::Fn(mut function) = item else { return None };
        let found = function.attrs.extract_if(.., is_ours).count() == 1;
        found.then_some(function)
    });
    let expanded = top_lang::top_problem(quote::quote!(), quote::quote!(#function));
    insta::assert_snapshot!(prettyplease::unparse(&syn::parse2(expanded).unwrap()));
}
