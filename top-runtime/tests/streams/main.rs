//! Coresets and their certificate, the solver, and medians, against naive loops.

mod certificate;
mod medians;
mod solver;
mod summaries;

use fastrand::Rng;
use top_runtime::Points;

type Between = fn(&[f64], &[f64]) -> f64;

fn euclidean(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}

fn manhattan(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum()
}

fn chebyshev(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

fn haversine(a: &[f64], b: &[f64]) -> f64 {
    let half = |axis: usize| ((a[axis] - b[axis]).to_radians() / 2.0).sin().powi(2);
    let sine = half(0) + a[0].to_radians().cos() * b[0].to_radians().cos() * half(1);
    2.0 * 6371.0088 * sine.sqrt().asin()
}

/// The total of weight times distance to the closest center.
fn cost(data: &Points<f64>, weights: Option<&[f64]>, centers: &Points<f64>, by: Between) -> f64 {
    let term = |(row, point)| {
        let nearest = centers.rows().map(|center| by(point, center)).fold(f64::MAX, f64::min);
        nearest * weights.map_or(1.0, |weights: &[f64]| weights[row])
    };
    data.rows().enumerate().map(term).sum()
}

/// `len` points in blobs of unequal widths, in random order, within 80 of the origin on each axis.
fn blobs(len: usize, dim: usize, count: usize, random: &mut Rng) -> Points<'static, f64> {
    let middles: Vec<_> = (0..count * dim).map(|_| 140.0 * random.f64() - 70.0).collect();
    let mut values = Vec::new();
    for _ in 0..len {
        let blob = random.usize(..count);
        let middle = middles[blob * dim..][..dim].iter();
        values
            .extend(middle.map(|x| x + (1 + blob % 3 * 4) as f64 * (random.f64() - random.f64())));
    }
    Points::new(values, dim).unwrap()
}

fn part<'a>(data: &'a Points<f64>, rows: std::ops::Range<usize>) -> Points<'a, f64> {
    Points::new(&data.as_slice()[rows.start * data.dim()..rows.end * data.dim()], data.dim())
        .unwrap()
}
