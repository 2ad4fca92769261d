//! One search, as kernels see it.

use super::Sink;
use crate::{
    Keep, Points, Work,
    euclidean::slack,
    periodic::Lattice,
    simd::{NO_ROW, Rank, Real},
    sums::Labels,
};

/// A way to answer searches, with whatever it keeps between them.
pub trait Searcher<F: Real>: Send {
    /// Hands every query's pairs to `sink`.
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work;

    /// Each query's closest target, from a searcher that keeps them anyway. Asked only of jobs that
    /// [label](Job::labels) their queries.
    fn labels(&mut self, _job: &Job<F>) -> Option<(Labels<'_>, Work)> {
        None
    }

    /// A row of sums for each query, from a searcher that can make them without listing each pair.
    fn radial(&mut self, _job: &Job<F>, _radial: &Radial) -> Option<(Vec<f64>, Work)> {
        None
    }
}

/// Terms that are a function of the distance alone, or that times the pair's delta.
pub struct Radial<'a> {
    /// From squared distances to as many values.
    pub factor: &'a (dyn Fn(&[f64], &mut [f64]) + Sync),
    pub times_delta: bool,
}

impl Radial<'_> {
    pub fn width(&self, dim: usize) -> usize {
        if self.times_delta { dim } else { 1 }
    }
}

/// Two sets that are not empty, and the pairs wanted of them.
#[derive(Clone, Copy)]
pub struct Job<'a, F: Real> {
    pub queries: &'a Points<'a, F>,
    pub targets: &'a Points<'a, F>,
    pub goal: Goal<F>,
    pub distinct: bool,
    /// Only the number of each query's pairs is wanted.
    pub counting: bool,
    pub lattice: Option<&'a Lattice>,
}

impl<'a, F: Real> Job<'a, F> {
    /// The search for each query's closest target.
    pub fn labelling(queries: &'a Points<'a, F>, targets: &'a Points<'a, F>) -> Self {
        let goal = Goal::new(Keep::Closest { k: 1, within: f64::INFINITY }, targets.len());
        Self { queries, targets, goal, distinct: false, counting: false, lattice: None }
    }

    pub fn dim(&self) -> usize {
        self.targets.dim()
    }

    /// Whether every query gets exactly its closest target.
    pub fn labels(&self) -> bool {
        self.goal == Self::labelling(self.queries, self.targets).goal
            && !self.distinct
            && self.lattice.is_none()
    }

    pub fn largest_coordinate(&self) -> f64 {
        self.queries.magnitudes().union(self.targets.magnitudes()).most
    }

    pub fn is_self_join(&self) -> bool {
        self.queries.stamp() == self.targets.stamp()
    }
}

/// All relations in one form: keep the near or the far, up to `k` of them, on one side of a radius.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal<F> {
    pub far: bool,
    /// At most the number of targets. Without it, all that [qualify](Self::admits) are kept.
    pub k: Option<usize>,
    pub radius: F,
}

impl<F: Real> Goal<F> {
    #[inline]
    pub fn new(keep: Keep, targets: usize) -> Self {
        let (far, k, radius) = match keep {
            Keep::Closest { k, within } => (false, Some(k), within),
            Keep::Farthest { k } => (true, Some(k), 0.0),
            Keep::Within { r } => (false, None, r),
            Keep::Beyond { r } => (true, None, r),
            Keep::LowerBound | Keep::UpperBound => (false, None, f64::INFINITY),
        };
        Self { far, k: k.map(|k| k.min(targets)), radius: F::at_most(radius.abs()) }
    }

    /// Whether a distance is on the right side of the radius.
    #[inline(always)]
    pub fn admits(&self, distance: F) -> bool {
        if self.far { self.k.is_some() || distance > self.radius } else { distance <= self.radius }
    }

    /// Turns a distance into a score, of which less is better, and back.
    #[inline(always)]
    pub fn score(&self, distance: F) -> F {
        if self.far { distance.mirrored() } else { distance }
    }

    /// A rank that every admitted pair beats.
    pub fn worst(&self) -> F::Rank {
        Rank::new(self.score(self.radius), NO_ROW)
    }

    /// Kernels filter on squares, negated when far ones are wanted. A pair as good as distance `d`
    /// has a signed square of at most `d * d * factor + F::TINY`, however it was rounded.
    pub fn limit_factor(&self, dim: usize) -> F {
        self.factor_with(slack::<F>(dim))
    }

    /// The same for another metric's `slack`.
    pub fn factor_with(&self, slack: f64) -> F {
        F::from_f64(slack + if self.far { -1.0 } else { 1.0 })
    }
}
