//! The Rust twin of `knn_graph.top`. Run it with `cargo run --example knn_graph`.

use std::sync::Arc;

use top_runtime::{Euclidean, Float, Pairs, Points, Result, closest, top_problem};

/// Each point's `k` closest other points.
#[top_problem]
pub fn knn_graph<F: Float>(data: &Points<F>, k: usize) -> Result<Arc<Pairs<F>>> {
    closest(data, data, &Euclidean.distinct(), k)?.pairs()
}

fn main() -> Result<()> {
    let data = Points::from(vec![[0.0], [1.0], [3.0], [7.0], [7.0]]);
    let graph = knn_graph(&data, 1)?;
    for (from, to) in graph.query().iter().zip(graph.target()) {
        println!("{from} -> {to}");
    }
    Ok(())
}
