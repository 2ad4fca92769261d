//! Single queries to a prepared set on one thread, beside kiddo in 2 and 3 dimensions.
//!
//! Usage: `prepared [FILE...]`, with a CSV or NPY file of points for each further row. Every tenth
//! point, up to 20,000, is a query and the others are targets.

use std::{error::Error, num::NonZero};

use kiddo::{ImmutableKdTree, SquaredEuclidean};
use top_bench::{best_of, sample};
use top_runtime::{Points, Prepared, io};

macro_rules! kiddo_seconds {
    ($dim:literal, $queries:expr, $targets:expr, $k:expr) => {{
        let tree = ImmutableKdTree::<f32, $dim>::new_from_slice($targets.as_chunks().0)?;
        let (queries, k) = ($queries.as_chunks::<$dim>().0, NonZero::new($k).ok_or("k is 0")?);
        let one =
            |query| tree.query(query).nearest_one::<SquaredEuclidean<f32>>().execute().distance;
        let many =
            |query| tree.query(query).nearest_n::<SquaredEuclidean<f32>>(k).execute()[0].distance;
        best_of(5, || {
            if $k == 1 {
                queries.iter().map(one).sum::<f32>()
            } else {
                queries.iter().map(many).sum()
            }
        })
    }};
}

fn race(name: &str, points: &Points<f32>) -> Result<(), Box<dyn Error>> {
    let (dim, mut queries, mut targets) = (points.dim(), Vec::new(), Vec::new());
    let mut rows: Vec<_> = points.rows().collect();
    fastrand::Rng::with_seed(0).shuffle(&mut rows);
    let count = (rows.len() / 10).min(if dim <= 3 { 20_000 } else { 500 });
    rows[..count].iter().for_each(|row| queries.extend_from_slice(row));
    rows[count..].iter().for_each(|row| targets.extend_from_slice(row));
    let prepared = Prepared::new(Points::new(&targets[..], dim)?)?;
    for k in [1, 10] {
        let nearest = |query| match k {
            1 => prepared.nearest(query).map(|found| found.map_or(0.0, |found| found.distance)),
            _ => prepared.closest(query, k).map(|found| found[0].distance),
        };
        let ours = best_of(5, || queries.chunks(dim).map(nearest).sum::<Result<f32, _>>());
        print!(
            "{name:24} {:>8} x {dim:<3} k={k:<2} {:9.0} ns a query",
            rows.len() - count,
            1e9 * ours / count as f64
        );
        let peer = match dim {
            2 => Some(kiddo_seconds!(2, queries, targets, k)),
            3 => Some(kiddo_seconds!(3, queries, targets, k)),
            _ => None,
        };
        println!(
            "{}",
            peer.map_or(String::new(), |peer| format!(
                ", kiddo {:.0} ns: {:.2}x",
                1e9 * peer / count as f64,
                peer / ours
            ))
        );
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let random = &mut fastrand::Rng::with_seed(0);
    for (dim, len) in [(2, 10_000), (2, 1_000_000), (3, 10_000), (3, 1_000_000)] {
        race("noise", &sample(len, dim, None, random))?;
        race("blobs", &sample(len, dim, Some(300), random))?;
    }
    for path in std::env::args().skip(1) {
        let table = io::read(&path, &io::Selection::default())?;
        let values: Vec<f32> =
            table.values.into_f64().into_iter().map(|value| value as f32).collect();
        race(path.rsplit('/').next().unwrap_or(&path), &Points::new(values, table.columns)?)?;
    }
    Ok(())
}
