//! The Rust twin of `kmedian.top`. Run it with `cargo run --example kmedian`.

use top_runtime::stream::{Coreset, Stream, coreset, kmedian_seeds, medians};
use top_runtime::{Euclidean, Points, Result, closest, top_problem};

/// What k-median found.
pub struct Clusters {
    /// The median of each cluster.
    pub centers: Points<'static, f64>,
    /// The total distance from the summary to those centers.
    pub cost: f64,
    /// The most by which that differs from their cost on the whole stream.
    pub error: f64,
}

/// k-median in one pass over a stream. A center that loses all its points stays where it is.
#[top_problem]
pub fn kmedian(data: Stream<f64>, k: usize, eps: f64, seed: u64) -> Result<Clusters> {
    let Coreset { points, weights, error } = coreset(data, &Euclidean, k, eps, seed)?;
    let mut centers = kmedian_seeds(&points, &Euclidean, k, seed, Some(&weights))?;
    let dim = points.dim();
    for _ in 0..100 {
        let nearest = closest(&points, &centers, &Euclidean, 1)?.pairs()?;
        let mut next = medians(&points, &Euclidean, Some(nearest.target()), k, Some(&weights))?;
        for row in next.empty {
            next.values[row * dim..][..dim].copy_from_slice(centers.row(row));
        }
        if centers.update(Points::new(next.values, dim)?)? == 0.0 {
            break;
        }
    }
    let nearest = closest(&points, &centers, &Euclidean, 1)?.pairs()?;
    let cost =
        nearest.distance().iter().zip(&weights).map(|(distance, weight)| distance * weight).sum();
    Ok(Clusters { centers, cost, error })
}

fn main() -> Result<()> {
    // A million points along a spiral, of which only one batch exists at a time.
    let spiral = |step: u32| {
        let angle = f64::from(step) / 50_000.0;
        [angle * angle.cos(), angle * angle.sin()]
    };
    let batch = |first: u32| {
        Ok(Points::from((first..first + 10_000).map(spiral).collect::<Vec<_>>()).into())
    };
    let stream = Stream::new((0..1_000_000).step_by(10_000).map(batch));
    let Clusters { centers, cost, error } = kmedian(stream, 8, 0.1, 0)?;
    println!("{} centers, cost {cost:.0} ± {error:.0}", centers.len());
    Ok(())
}
