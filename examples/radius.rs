//! The Rust twin of `radius.top`. Run it with `cargo run --example radius`.

use std::sync::Arc;

use top_runtime::{Euclidean, Float, Pairs, Points, Result, top_problem, within};

/// Every target no farther than `r` from each query.
#[top_problem]
pub fn radius<F: Float>(queries: &Points<F>, targets: &Points<F>, r: f64) -> Result<Arc<Pairs<F>>> {
    within(queries, targets, &Euclidean, r)?.pairs()
}

fn main() -> Result<()> {
    let masts = Points::from(vec![[0.0, 0.0], [20.0, 20.0]]);
    let phones = Points::from(vec![[3.0, 4.0], [0.0, 1.0], [6.0, 8.0]]);
    let in_range = radius(&masts, &phones, 5.0)?;
    for mast in 0..masts.len() {
        println!("mast {mast} reaches phones {:?}", in_range.of(mast).0);
    }
    Ok(())
}
