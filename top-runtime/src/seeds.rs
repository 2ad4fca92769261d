//! k-means++ seeding, with most of its distances pruned.
//!
//! A point's distance from the seeds only falls. So a draw by stale distances, kept with the ratio of
//! its fresh square to its stale one, has exactly the k-means++ distribution. Only when such draws
//! have cost as much as a pass over the data does one ordinary search renew all distances, for all
//! the new seeds at once and with whatever landmarks suit the data.

use crate::{
    Category, Euclidean, Float, Kernel, Points, Result, Totals, closest,
    error::require,
    euclidean::distance,
    pick_landmark_def,
    search::check_coordinates,
    simd::{Real, dispatch},
};

/// What a draw costs beyond its distances, in distances.
const DRAW: usize = 16;

/// What a pass for `seeds` new seeds costs for each point, in the distances of a draw. It has the
/// help of vectors and landmarks. No plan may enter into this, since it steers the draws.
fn pass_cost(seeds: usize) -> usize {
    2 + (seeds / 16).min(12)
}

/// `k` rows of `data` chosen by k-means++: each with a chance in proportion to its weight times its
/// squared distance from those before. Once every row is a seed's equal, weights alone decide. The
/// same `seed` gives the same rows under every plan.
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
    let (dim, kernel, mut random) =
        (data.dim(), Kernel::new("kmeans_seeds"), fastrand::Rng::with_seed(seed));
    let heaviest = weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row] / heaviest);
    let mut urn = Urn(Vec::with_capacity(data.len()));
    urn.fill(data.len(), weight);
    let mut seeds = data.row(urn.draw(&mut random)).to_vec();

    // `stale` holds each point's distance from the seeds before `known`.
    let (mut stale, mut known) = (vec![F::INFINITY; data.len()], 0);
    while seeds.len() < k * dim {
        let new = Points::new(&seeds[known..], dim)?;
        let relation = kernel.search(closest(data, &new, &Euclidean, 1)?, |problem| {
            pick_landmark_def(Category::Fixed, problem)
        });
        stale
            .iter_mut()
            .zip(relation.pairs()?.distance())
            .for_each(|(stale, &new)| *stale = stale.lesser(new));
        known = seeds.len();
        let longest = stale.iter().copied().fold(F::TINY, F::greater).to_f64().recip();
        if !urn.fill(data.len(), |row| weight(row) * (stale[row].to_f64() * longest).powi(2)) {
            urn.fill(data.len(), weight);
            (known / dim..k).for_each(|_| seeds.extend_from_slice(data.row(urn.draw(&mut random))));
        }
        let mut spent = 0;
        dispatch!(simd => 'draws: while spent <= data.len() * pass_cost((seeds.len() - known) / dim) && seeds.len() < k * dim {
            let row = urn.draw(&mut random);
            let bar = stale[row].to_f64() * random.f64().sqrt();
            spent += DRAW;
            for seed in seeds[known..].chunks_exact(dim) {
                spent += 1;
                if distance(simd, data.row(row), seed).to_f64() <= bar {
                    continue 'draws;
                }
            }
            seeds.extend_from_slice(data.row(row));
        });
    }
    Ok(seeds)
}

/// The running total of the rows' masses.
struct Urn(Vec<f64>);

impl Urn {
    /// Returns whether any row has mass.
    fn fill(&mut self, rows: usize, mass: impl Fn(usize) -> f64) -> bool {
        let mut total = 0.0;
        self.0.clear();
        self.0.extend((0..rows).map(|row| {
            total += mass(row);
            total
        }));
        total > 0.0
    }

    fn draw(&self, random: &mut fastrand::Rng) -> usize {
        let total = self.0[self.0.len() - 1];
        let point = (random.f64() * total).min(total.next_down());
        self.0.partition_point(|&running| running <= point)
    }
}
