//! Seeded trials on a small part of the data, which tell policy `auto` what each kernel would skip.

use crate::{
    Points,
    euclidean::distance,
    kernels::{Descent, descend},
    search::{Goal, Job},
    simd::{MAX_LANES, Real, dispatch},
    tile::Squares,
    tuning::{LEAST_TRIAL_K, SAMPLED_QUERIES, SAMPLED_TILES},
    twins::Frame,
};

/// What a descent computes for each query.
#[derive(Clone, Copy)]
pub struct Visits {
    pub targets: f64,
    pub boxes: f64,
}

pub trait Sample {
    /// A descent among `targets` of the targets, with the same share of the queries.
    fn descent(&self, targets: usize) -> Visits;

    /// How many targets a query's twin cannot tell from those that it wants, judged by `targets` of them.
    fn twin_doubts(&self, targets: usize) -> f64;

    /// The [`expected_pairs`].
    fn pairs(&self) -> f64;
}

/// The `k` that reaches about as far among a `share` of the targets as `k` does among all.
pub fn trial_k(k: usize, share: f64) -> usize {
    ((k as f64 * share) as usize).max(LEAST_TRIAL_K).min(k)
}

/// One row from each of `count` equal stretches of `set`.
fn subset<F: Real>(set: &Points<F>, count: usize, seed: u64) -> Points<'static, F> {
    let (len, mut random) = (set.len(), fastrand::Rng::with_seed(seed));
    let count = count.min(len);
    let rows: Vec<u32> = (0..count)
        .map(|at| random.usize(at * len / count..(at + 1) * len / count) as u32)
        .collect();
    Points::new(set.gather(&rows), set.dim()).expect("these are whole rows")
}

/// Roughly how many pairs lie on the wanted side of a job's radius.
pub fn expected_pairs<F: Real>(job: &Job<F>) -> f64 {
    let (queries, targets) =
        (subset(job.queries, 4 * SAMPLED_QUERIES, 5), subset(job.targets, 512, 6));
    let mut admitted = 0;
    dispatch!(simd => for query in queries.rows() {
        for target in targets.rows() {
            admitted += usize::from(job.goal.admits(distance(simd, query, target)));
        }
    });
    admitted as f64
        * (job.queries.len() as f64 / queries.len() as f64)
        * (job.targets.len() as f64 / targets.len() as f64)
}

impl<F: Real> Sample for Job<'_, F> {
    fn pairs(&self) -> f64 {
        expected_pairs(self)
    }

    fn descent(&self, targets: usize) -> Visits {
        let targets = subset(self.targets, targets, 1);
        let share = (self.queries.len() * targets.len() / self.targets.len())
            .clamp(SAMPLED_TILES * MAX_LANES / 2, targets.len().max(256));
        let queries =
            if self.is_self_join() { targets.view() } else { subset(self.queries, share, 2) };
        let goal = Goal {
            k: self.goal.k.map(|k| {
                trial_k(k, targets.len() as f64 / self.targets.len() as f64).min(targets.len())
            }),
            ..self.goal
        };
        let job = Job {
            queries: &queries,
            targets: &targets,
            goal,
            distinct: self.distinct && self.is_self_join(),
            counting: false,
            lattice: None,
        };
        let mut descent = Descent::default();
        let (queries, nodes) = descent.prepare(&job);
        let (tiles, mut searched) = (queries.len().div_ceil(MAX_LANES), 0);
        let work = (0..tiles).step_by(tiles.div_ceil(SAMPLED_TILES)).map(|tile| {
            let tile = queries.slice(tile * MAX_LANES..queries.len().min((tile + 1) * MAX_LANES));
            searched += tile.len();
            descend(Squares, &job, tile, None, nodes, &|_| ())
        });
        let work: crate::Work = work.sum();
        Visits {
            targets: work.distances as f64 / searched as f64,
            boxes: work.landmark_distances as f64 / searched as f64,
        }
    }

    fn twin_doubts(&self, targets: usize) -> f64 {
        let (queries, targets) =
            (subset(self.queries, SAMPLED_QUERIES, 3), subset(self.targets, targets, 4));
        let (blur, stands_for) = (
            Frame::new(&[self.targets, self.queries]).blur(),
            self.targets.len() as f64 / targets.len() as f64,
        );
        let doubts = queries.rows().map(|query| {
            let mut scores = Vec::with_capacity(targets.len());
            dispatch!(simd => for target in targets.rows() {
                let distance = distance(simd, query, target).to_f64();
                scores.push(if self.goal.far { -distance } else { distance });
            });
            let around = |scores: &[f64], from: f64, to: f64| {
                scores.iter().filter(|&score| (from..=to).contains(score)).count() as f64
            };
            let Some(k) = self.goal.k.map(|k| k as f64) else {
                let edge = self.goal.radius.to_f64() * if self.goal.far { -1.0 } else { 1.0 };
                return around(&scores, f64::MIN, edge + blur) * stands_for;
            };
            // Near the edge of the result, the blur multiplies the count as it does in the sample.
            let rank = ((k / stands_for) as usize + 1).min(scores.len() - 1);
            let edge = *scores.select_nth_unstable_by(rank, f64::total_cmp).1;
            let blurred = around(&scores, f64::MIN, edge + blur) / (rank + 1) as f64;
            let lost = if self.goal.far {
                0.0
            } else {
                around(&scores, f64::MIN_POSITIVE, blur) * stands_for
            };
            (k * blurred * blurred).max(lost).min(blurred * (rank + 1) as f64 * stands_for)
        });
        doubts.sum::<f64>() / queries.len() as f64
    }
}
