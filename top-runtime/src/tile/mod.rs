//! A tile of queries, one to each vector lane: the base case of every kernel in floating point.
//!
//! A kernel [walks](Walk): it asks the tile whether a bound leaves any lane interested, and has it
//! scan the targets that do. The tile knows the relation and the metric; the walk knows neither.

mod gauge;
mod keeper;
mod network;
mod rows;
mod scan;
mod sketch;
mod task;

use fearless_simd::prelude::*;

use crate::{
    Work,
    euclidean::unrolled,
    search::{Batch, Goal, Job, Sink},
    simd::{Lanes, NO_ROW, Real, splat},
    tuning::INSERTED_MAX_K,
};
pub use gauge::{Gauge, Squares};
use keeper::Keeper;
use rows::transpose;
pub use rows::{Rows, lay_out};
use sketch::Sketch;
pub use task::{GATHERED, run, run_by, task_bytes, task_size};

/// Leads tiles to the targets that they may need.
pub trait Walk<F: Real, G: Gauge<F> = Squares> {
    /// Offers `tile`, which starts at `position` among the task's queries, each target at most once.
    fn walk<S: Simd>(&mut self, tile: &mut Tile<S, F, G>, position: usize);
}

pub struct Tile<'a, S: Simd, F: Real, G = Squares> {
    pub simd: S,
    pub gauge: G,
    /// The queries' coordinates, an axis to a vector.
    pub axes: Vec<Lanes<S, F>>,
    pub goal: Goal<F>,
    pub work: Work,
    job: &'a Job<'a, F>,
    queries: Rows<'a, F>,
    /// The row that each lane must leave out.
    own_rows: Lanes<S, F>,
    /// The greatest signed square that each lane may still need; see [`Goal::limit_factor`].
    limits: Lanes<S, F>,
    limit_factor: F,
    /// Has only the sign bit of a signed square.
    sign: Lanes<S, F>,
    keeper: Keeper<S, F>,
    /// While it is active, it gets the offers in place of the keeper.
    sketch: Sketch<S, F>,
    /// Each lane wants one target, any target, and its square gives the reference distance.
    wants_one: bool,
}

impl<'a, S: Simd, F: Real, G: Gauge<F>> Tile<'a, S, F, G> {
    #[inline(always)]
    fn new(simd: S, gauge: G, job: &'a Job<'a, F>) -> Self {
        let (zero, dim) = (splat(simd, F::ZERO), job.dim());
        let sketched =
            G::SQUARED && size_of::<F>() == 8 && !job.goal.far && gauge.is_exact(simd, dim);
        Self {
            simd,
            gauge,
            axes: vec![zero; dim],
            goal: job.goal,
            work: Work::default(),
            job,
            queries: Rows { points: &[], rows: &[], dim },
            own_rows: splat(simd, F::carrying(NO_ROW)),
            limits: zero,
            limit_factor: job.goal.factor_with(gauge.slack(dim)),
            sign: if job.goal.far { -zero } else { zero },
            keeper: Keeper::new(simd, job),
            sketch: Sketch::new(
                simd,
                job.goal.k.filter(|k| sketched && (2..=INSERTED_MAX_K).contains(k)),
            ),
            wants_one: job.goal.k == Some(1) && !job.distinct && gauge.is_exact(simd, dim),
        }
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        Lanes::<S, F>::LEN
    }

    /// The queries in the lanes, spare lanes aside.
    #[inline(always)]
    pub fn queries(&self) -> Rows<'a, F> {
        self.queries
    }

    #[inline(always)]
    fn load(&mut self, queries: Rows<'a, F>) {
        self.queries = queries;
        unrolled!(queries.dim, transpose::<S, F>(queries.points, &mut self.axes));
        if self.job.distinct {
            for lane in 0..self.width() {
                self.own_rows[lane] = F::carrying(queries.rows[lane.min(queries.len() - 1)]);
            }
        }
        self.keeper.clear(&self.goal, queries.len());
        self.sketch.clear(self.simd);
        self.tighten();
    }

    /// About the distance in each lane that a pair must match to be kept.
    #[inline(always)]
    pub fn thresholds(&self) -> Lanes<S, F> {
        Self::root(self.limits)
    }

    /// From signed squares to distances.
    #[inline(always)]
    fn root(squares: Lanes<S, F>) -> Lanes<S, F> {
        if G::SQUARED { squares.abs().sqrt() } else { squares.abs() }
    }

    #[inline(always)]
    fn square<T: Copy + std::ops::Mul<Output = T>>(distance: T) -> T {
        if G::SQUARED { distance * distance } else { distance }
    }

    /// The size makes this false at compile time for `f32`.
    #[inline(always)]
    fn sketching(&self) -> bool {
        G::SQUARED && size_of::<F>() == 8 && self.sketch.active
    }

    #[inline(always)]
    fn tighten(&mut self) {
        let thresholds = self.keeper.thresholds(self.simd, &self.goal);
        self.limits = Self::square(thresholds) * self.limit_factor + F::TINY;
    }

    /// Negates squares if far ones are wanted, so that less is always better.
    #[inline(always)]
    pub fn signed(&self, squares: Lanes<S, F>) -> Lanes<S, F> {
        SimdFloat::from_bits(squares.to_bits() ^ self.sign.to_bits())
    }

    /// Whether any lane may need a target whose signed square is at least `best`.
    #[inline(always)]
    pub fn wants(&self, best: Lanes<S, F>) -> bool {
        best.simd_le(self.limits).any_true()
    }

    /// The same for a bound on the distance: from below, or from above if far ones are wanted.
    #[inline(always)]
    pub fn wants_distance(&self, bound: Lanes<S, F>) -> bool {
        let bound = bound.max(F::ZERO);
        self.wants(self.signed(Self::square(bound)))
    }

    /// Whether the tile only counts, so that [`take_whole`](Self::take_whole) is worth trying.
    #[inline(always)]
    pub fn counts(&self) -> bool {
        matches!(self.keeper, Keeper::Counts(_))
    }

    /// Counts a group of `size` targets, whose signed squares lie between `best` and `worst`,
    /// without scanning it, if each lane takes all of it or none.
    #[inline(always)]
    pub fn take_whole(&mut self, best: Lanes<S, F>, worst: Lanes<S, F>, size: usize) -> bool {
        let square = Self::square(self.goal.radius);
        let factor = self.limit_factor - F::from_f64(2.0 * self.gauge.slack(self.axes.len()));
        let (all, some) = (worst.simd_le(square * factor - F::TINY), best.simd_le(self.limits));
        let settled = (some & !all).all_false();
        if settled {
            self.keeper.count(all.to_bitmask(), size as u32);
        }
        settled
    }

    /// The same for bounds on the distance, if the tile counts.
    #[inline(always)]
    pub fn take_whole_between(
        &mut self,
        least: Lanes<S, F>,
        most: Lanes<S, F>,
        size: usize,
    ) -> bool {
        let (least, most) = (Self::square(least.max(F::ZERO)), Self::square(most));
        self.counts()
            && if self.goal.far {
                self.take_whole(-most, -least, size)
            } else {
                self.take_whole(least, most, size)
            }
    }

    #[inline(always)]
    fn emit(&mut self, batch: &mut Batch<F>, sink: &Sink<F>) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                if self.sketching()
                    && let Keeper::Network(network) = &mut self.keeper
                    && !self.sketch.settle(self.simd, self.goal.radius, &mut network.slots)
                {
                    self.give_up_sketch();
                }
                if let (Keeper::Counts(counts), true) = (&mut self.keeper, self.job.distinct) {
                    for (lane, &row) in self
                        .queries
                        .rows
                        .iter()
                        .enumerate()
                        .filter(|(_, row)| (**row as usize) < self.job.targets.len())
                    {
                        let own = self.gauge.reference(
                            self.simd,
                            self.queries.point(lane),
                            self.job.targets.row(row as usize),
                        );
                        counts[lane] -= u32::from(self.goal.admits(own));
                    }
                }
                self.keeper.emit(&self.goal, self.queries.rows, batch, sink);
            },
        );
    }
}
