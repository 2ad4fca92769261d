//! The Rust twin of `farthest_point_sampling.top`. Run it with
//! `cargo run --example farthest_point_sampling`.

use top_runtime::{Euclidean, Float, Points, Result, closest, top_problem};

/// `k` rows that spread over the data: row 0, and then each the farthest from all before it.
#[top_problem]
pub fn farthest_point_sampling<F: Float>(data: &Points<F>, k: usize) -> Result<Vec<usize>> {
    let (mut rows, mut sample) = (vec![0], Points::new(data.row(0).to_vec(), data.dim())?);
    while rows.len() < k {
        let nearest = closest(data, &sample, &Euclidean, 1)?.pairs()?;
        let (mut row, mut widest) = (0, nearest.distance()[0]);
        for (at, &gap) in nearest.distance().iter().enumerate() {
            if gap > widest {
                (row, widest) = (at, gap);
            }
        }
        rows.push(row);
        sample.update(Points::new([sample.as_slice(), data.row(row)].concat(), data.dim())?)?;
    }
    Ok(rows)
}

fn main() -> Result<()> {
    let grid = (0..100u8).map(|at| [f32::from(at % 10), f32::from(at / 10)]);
    let data = Points::from(grid.collect::<Vec<_>>());
    for row in farthest_point_sampling(&data, 5)? {
        println!("row {row} at {:?}", data.row(row));
    }
    Ok(())
}
