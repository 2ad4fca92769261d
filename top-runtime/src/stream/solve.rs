//! The solver: seeds by swap search, then medians until nothing moves.

use fastrand::Rng;

use super::{
    Coreset,
    block::{Rows, widened},
    medians,
    seeds::{Effort, choose},
    sites::{Among, Geometry, PointDistance, SetSites, Sites},
};
use crate::{
    Category, Distance, Float, Kernel, Points, Result, Set, Space, Totals, closest,
    cluster::require_whole, error::require, pick_landmark_def,
};

/// The most rounds of assigning points and moving centers.
const MAX_ROUNDS: usize = 100;
/// The most centers. Past the number of points they only repeat.
const MAX_K: usize = 1 << 24;

/// Centers for a stream. They are approximate; only the bound on their cost is exact.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution<F: Float> {
    /// The centers.
    pub centers: Points<'static, F>,
    /// Their cost on the coreset.
    pub cost: f64,
    /// Their cost on the whole stream is within this of `cost`.
    pub error: f64,
}

/// `k` rows of `data` whose total of weight times distance is low, by weighted seeding and swap
/// search. If fewer than `k` rows differ and have weight, they repeat.
pub fn kmedian_seeds<F: Float>(
    data: &Points<F>,
    space: &Space<impl PointDistance<F>>,
    k: usize,
    seed: u64,
    weights: Option<&[f64]>,
) -> Result<Points<'static, F>> {
    require_whole(&[data], "k-median needs the whole of its data, or a coreset")?;
    data.check_finite()?;
    let (values, geometry) = (widened(data.as_slice()), Among::new(&space.metric));
    let sites = geometry.sites(Rows { values: &values, weights, dim: data.dim() })?;
    Points::new(data.gather(&seed_rows(&*sites, k, seed, weights)?), data.dim())
}

/// [`kmedian_seeds`] for any set, as row numbers.
pub fn kmedoid_seeds<'a, S: Set<'a>, M: Distance<S::Rows, S::Float>>(
    set: &'a S,
    space: &Space<M>,
    k: usize,
    seed: u64,
    weights: Option<&[f64]>,
) -> Result<Vec<u32>> {
    seed_rows(&SetSites::new(set.set(), &space.metric)?, k, seed, weights)
}

pub fn check_k(k: usize) -> Result<()> {
    require!((1..=MAX_K).contains(&k), "k must be from 1 to {MAX_K}, but it is {k}");
    Ok(())
}

fn seed_rows(sites: &dyn Sites, k: usize, seed: u64, weights: Option<&[f64]>) -> Result<Vec<u32>> {
    check_k(k)?;
    require!(sites.len() > 0, "there are no points to choose centers from");
    Totals::check_weights(weights, sites.len())?;
    require!(weights.is_none_or(|all| all.iter().any(|&weight| weight > 0.0)), "every weight is 0");
    sites.check()?;
    let mut rows = choose(sites, weights, k, Effort::Full, &mut Rng::with_seed(seed))?;
    rows.sort_unstable();
    Ok(rows.into_iter().cycle().take(k).collect())
}

pub fn solve<F: Float>(
    summary: &Coreset<F>,
    space: &Space<impl PointDistance<F>>,
    k: usize,
    seed: u64,
) -> Result<Solution<F>> {
    let (points, weights) = (&summary.points, Some(&summary.weights[..]));
    let mut centers = kmedian_seeds(points, space, k, seed, weights)?;
    let (kernel, space) = (Kernel::new("nearest"), &Space::new(space.metric.clone()));
    let assign = |centers: &Points<F>| {
        let pick = |problem: &crate::Problem| pick_landmark_def(Category::TargetMoves, problem);
        kernel.search(closest(points, centers, space, 1)?, pick).pairs()
    };
    let mut pairs = assign(&centers)?;
    for _ in 0..MAX_ROUNDS {
        let found = medians(points, space, Some(pairs.target()), k, weights)?;
        if centers.update(found.or_keep(&centers)?)? == 0.0 {
            break;
        }
        pairs = assign(&centers)?;
    }
    let costs = summary.weights.iter().zip(pairs.distance()).map(|(w, far)| w * far.to_f64());
    Ok(Solution { centers, cost: costs.sum(), error: summary.error })
}
