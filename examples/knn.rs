//! The Rust twin of `knn.top`. Run it with `cargo run --example knn`.

use std::sync::Arc;

use top_runtime::{Euclidean, Float, Pairs, Points, Result, closest, top_problem};

/// The `k` targets closest to each query. With one query this is KNN, with many a KNN join.
#[top_problem]
pub fn knn<F: Float>(queries: &Points<F>, targets: &Points<F>, k: usize) -> Result<Arc<Pairs<F>>> {
    closest(queries, targets, &Euclidean, k)?.pairs()
}

fn main() -> Result<()> {
    let homes = Points::from(vec![[0.0, 0.0], [9.0, 8.0]]);
    let shops = Points::from(vec![[3.0, 4.0], [6.0, 8.0], [0.0, 1.0], [9.0, 9.0]]);
    let neighbors = knn(&homes, &shops, 2)?;
    for home in 0..homes.len() {
        let (rows, distances) = neighbors.of(home);
        println!("home {home}: shops {rows:?} at {distances:?}");
    }
    Ok(())
}
