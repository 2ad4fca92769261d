//! k-means++ seeding.

use crate::{
    Float, Points, Result, Totals,
    error::require,
    euclidean::distance,
    search::check_coordinates,
    simd::{Real, dispatch},
};

/// `k` rows of `data` chosen by k-means++: each with a chance in proportion to its weight times its
/// squared distance from those before. The same `seed` gives the same rows under every plan.
pub fn kmeans_seeds<F: Float>(
    data: &Points<F>,
    k: usize,
    seed: u64,
    weights: Option<&[f64]>,
) -> Result<Points<'static, F>> {
    require!(k > 0, "k must be at least 1");
    require!(
        k <= data.len(),
        "k is {k}, but there are only {} points to choose centers from",
        data.len()
    );
    Totals::check_weights(weights, data.len())?;
    require!(
        weights.is_none_or(|weights| weights.iter().any(|&weight| weight > 0.0)),
        "every weight is 0"
    );
    Points::new((F::compiled().seeds)(data, k, seed, weights)?, data.dim())
}

pub(crate) fn sample<F: Real>(
    data: &Points<F>,
    k: usize,
    seed: u64,
    weights: Option<&[f64]>,
) -> Result<Vec<F>> {
    check_coordinates(data)?;
    let (mut random, mut seeds) = (fastrand::Rng::with_seed(seed), Vec::new());
    let mut squares = vec![1.0; data.len()];
    for round in 0..k {
        let mass = |row: usize| squares[row] * weights.map_or(1.0, |weights| weights[row]);
        let mut left = random.f64() * (0..data.len()).map(mass).sum::<f64>();
        let row = (0..data.len())
            .find(|&row| {
                left -= mass(row);
                left < 0.0
            })
            .unwrap_or(0);
        seeds.extend_from_slice(data.row(row));
        dispatch!(simd => for (square, point) in squares.iter_mut().zip(data.rows()) {
            let new = distance(simd, point, data.row(row)).to_f64().powi(2);
            *square = if round == 0 { new } else { new.min(*square) };
        });
    }
    Ok(seeds)
}
