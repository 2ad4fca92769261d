use top_runtime::{Euclidean, Points, Result, top_problem, within};

#[top_problem]
pub fn counts(data: &Points<f64>, radii: &[f64]) -> Result<Vec<u64>> {
    radii.iter().map(|&r| within(data, data, &Euclidean, r)?.count()).collect()
}

fn main() {}
