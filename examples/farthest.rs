//! The Rust twin of `farthest.top`. Run it with `cargo run --example farthest`.

use std::sync::Arc;

use top_runtime::{Euclidean, Float, Pairs, Points, Result, top_problem};

/// The `k` targets farthest from each query.
#[top_problem]
pub fn farthest<F: Float>(
    queries: &Points<F>,
    targets: &Points<F>,
    k: usize,
) -> Result<Arc<Pairs<F>>> {
    top_runtime::farthest(queries, targets, &Euclidean, k)?.pairs()
}

fn main() -> Result<()> {
    let shape = Points::from(vec![[0.0, 0.0], [3.0, 1.0], [6.0, 8.0], [2.0, 5.0]]);
    let opposite = farthest(&shape, &shape, 1)?;
    let diameter = opposite.distance().iter().copied().fold(0.0, f64::max);
    println!("opposite corners {:?}, diameter {diameter}", opposite.target());
    Ok(())
}
