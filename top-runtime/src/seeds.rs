//! k-means++ seeding, with most of its distances pruned.
//!
//! A point's distance from the seeds only falls. So a draw by stale distances, kept with the ratio of
//! its fresh square to its stale one, has exactly the k-means++ distribution. Only when such draws
//! have cost as much as a pass over the data does one ordinary search renew all distances, for all
//! the new seeds at once and with whatever landmarks suit the data.

use crate::{
    Category, Euclidean, Float, Kernel, Points, Result, Totals, closest,
    cluster::Shard,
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
        k <= data.total_len(),
        "k is {k}, but there are only {} points to choose centers from",
        data.total_len()
    );
    let weights = weights.map(|all| data.shard().map_or(all, |shard| shard.part_of(all)));
    Totals::check_weights(weights, data.len())?;
    Points::new((F::compiled().seeds)(data, k, seed, weights)?, data.dim())
}

pub(crate) fn sample<F: Real>(
    data: &Points<F>,
    k: usize,
    seed: u64,
    weights: Option<&[f64]>,
) -> Result<Vec<F>> {
    check_coordinates(data)?;
    let (dim, kernel, shard) = (data.dim(), Kernel::new("kmeans_seeds"), data.shard());
    let most = |value: f64| shard.map_or(Ok(value), |shard| shard.most(value));
    let heaviest =
        most(weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max)))?;
    require!(heaviest > 0.0, "every weight is 0");
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row] / heaviest);
    let mut urn = Urn::new(data, seed);
    urn.fill(weight)?;
    let mut seeds = urn.draw()?;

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
        let longest = most(stale.iter().copied().fold(F::TINY, F::greater).to_f64())?.recip();
        if !urn.fill(|row| weight(row) * (stale[row].to_f64() * longest).powi(2))? {
            urn.fill(weight)?;
            while seeds.len() < k * dim {
                seeds.extend(urn.draw()?);
            }
        }
        let mut spent = 0;
        while seeds.len() < k * dim {
            let allowance = data.total_len() * pass_cost((seeds.len() - known) / dim);
            let trial = |row: usize, chance: f64| {
                let (bar, mut fresh) =
                    (stale[row].to_f64() * chance.sqrt(), seeds[known..].chunks_exact(dim));
                let nearer = dispatch!(simd => fresh.position(
                    #[inline(always)]
                    |seed| distance(simd, data.row(row), seed).to_f64() <= bar
                ));
                (DRAW + nearer.map_or((seeds.len() - known) / dim, |at| at + 1), nearer.is_none())
            };
            let Some(seed) = urn.draw_until(&mut spent, allowance, trial)? else { break };
            seeds.extend(seed);
        }
    }
    Ok(seeds)
}

/// Draws rows by their masses. On a cluster, it draws the very rows that one process would.
struct Urn<'a, F: Real> {
    data: &'a Points<'a, F>,
    random: fastrand::Rng,
    /// The running total of the masses: before this process's rows, and after each of them.
    running: Vec<f64>,
    total: f64,
}

impl<'a, F: Real> Urn<'a, F> {
    fn new(data: &'a Points<'a, F>, seed: u64) -> Self {
        Self { data, random: fastrand::Rng::with_seed(seed), running: Vec::new(), total: 0.0 }
    }

    /// Returns whether any row has mass.
    fn fill(&mut self, mass: impl Fn(usize) -> f64) -> Result<bool> {
        let (shard, mut total) = (self.data.shard(), 0.0);
        for turn in 0..shard.map_or(1, Shard::processes) {
            if shard.is_none_or(|shard| shard.rank == turn) {
                self.running.clear();
                self.running.push(total);
                self.running.extend((0..self.data.len()).map(|row| {
                    total += mass(row);
                    total
                }));
            }
            total = shard.map_or(Ok(total), |shard| shard.most(total))?;
        }
        self.total = total;
        Ok(total > 0.0)
    }

    /// The row that a number from 0 to 1 draws, if this process has it.
    fn row_at(&self, share: f64) -> Option<usize> {
        let point = (share * self.total).min(self.total.next_down());
        let after = self.running.partition_point(|&running| running <= point);
        (1..self.running.len()).contains(&after).then(|| after - 1)
    }

    /// The coordinates of a row that one of the processes names.
    fn fetch(&self, row: Option<usize>) -> Result<Vec<F>> {
        let own = row.map_or(&[][..], |row| self.data.row(row));
        self.data.shard().map_or(Ok(own.to_vec()), |shard| Ok(shard.gather(own)?.concat()))
    }

    fn draw(&mut self) -> Result<Vec<F>> {
        let share = self.random.f64();
        self.fetch(self.row_at(share))
    }

    /// Draws until a row passes, or more than `allowance` is `spent`. `trial` takes a row and a
    /// number from 0 to 1, and gives its cost and whether it passes.
    fn draw_until(
        &mut self,
        spent: &mut usize,
        allowance: usize,
        trial: impl Fn(usize, f64) -> (usize, bool),
    ) -> Result<Option<Vec<F>>> {
        // Processes try many draws ahead, each its own, and then all follow them in order.
        let (mut ahead, mut outcomes) =
            (if self.data.shard().is_some() { 64 } else { 1 }, Vec::new());
        while *spent <= allowance {
            let (mut random, mut passed) = (self.random.clone(), None);
            outcomes.clear();
            for at in 0..ahead {
                let (share, chance) = (random.f64(), random.f64());
                if let Some(row) = self.row_at(share).filter(|_| passed.is_none()) {
                    let (cost, passes) = trial(row, chance);
                    outcomes.push([at, cost as u32, passes.into()]);
                    passed = passes.then_some((at, row));
                }
            }
            if let Some(shard) = self.data.shard() {
                outcomes = shard.gather(&outcomes)?.concat();
                outcomes.sort_unstable();
                ahead = (2 * ahead).min(1 << 14);
            }
            for &[at, cost, passes] in &outcomes {
                if *spent > allowance {
                    break;
                }
                (_, _, *spent) = (self.random.f64(), self.random.f64(), *spent + cost as usize);
                if passes == 1 {
                    return self.fetch(passed.filter(|own| own.0 == at).map(|own| own.1)).map(Some);
                }
            }
        }
        Ok(None)
    }
}
