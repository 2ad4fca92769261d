//! The targets that twins cannot rule out for one query, and their reference distances.

use fearless_simd::Simd;

use super::{Frame, Twin};
use crate::{
    Points,
    euclidean::distance,
    search::{Batch, Best, Goal, Job, Sink},
    simd::{NO_ROW, Real},
};

/// A target with bounds on its distance, both negated when far ones are wanted.
#[derive(Clone, Copy)]
struct Candidate {
    best: f32,
    worst: f32,
    row: u32,
}

/// Candidates wait while better ones may still turn up, since any `k` of them bound the rest.
/// Only those left at the end, or when too many pile up, get a reference distance.
pub struct Shortlist<'a, F: Real> {
    frame: &'a Frame<F>,
    targets: &'a Points<'a, F>,
    goal: Goal<F>,
    point: &'a [F],
    pub twin: Twin<'a>,
    own_row: u32,
    waiting: Vec<Candidate>,
    /// The length at which to thin `waiting`.
    room: usize,
    /// No candidate whose best exceeds this can be kept.
    bar: f32,
    kept: Best<F>,
    /// The pairs of a count, which are not kept.
    counted: Option<usize>,
    pub distances: u64,
}

impl<'a, F: Real> Shortlist<'a, F> {
    /// The most memory that one takes for `k` pairs.
    pub fn bytes(k: usize) -> usize {
        size_of::<Self>() + 4 * Self::patience(k) * size_of::<Candidate>() + Best::<F>::bytes(k)
    }

    /// More candidates than this do not wait.
    fn patience(k: usize) -> usize {
        8 * k + 64
    }

    pub fn new(job: &Job<'a, F>, frame: &'a Frame<F>, query: usize, twin: Twin<'a>) -> Self {
        let Job { queries, targets, goal, .. } = *job;
        let (kept, room) = (Best::new(goal), goal.k.map_or(Self::patience(0), |k| 2 * k + 8));
        let mut list = Self {
            frame,
            targets,
            goal,
            point: queries.row(query),
            twin,
            own_row: if job.distinct { query as u32 } else { NO_ROW },
            waiting: Vec::with_capacity(2 * room),
            room,
            bar: f32::INFINITY,
            kept,
            counted: (job.counting && goal.k.is_none()).then_some(0),
            distances: 0,
        };
        list.follow_kept();
        list
    }

    /// The greatest value of [`Panel::measure`](super::Panel::measure) that can matter for targets
    /// with residuals up to `residual`.
    #[inline(always)]
    pub fn limit(&self, residual: f32) -> i32 {
        let (reach, square) =
            (self.bar + (self.twin.residual + residual) * super::UP, f64::from(self.twin.square));
        if self.goal.far {
            let length = f64::from((-reach).max(0.0) * self.frame.down());
            (square - (length * length).floor()) as i32
        } else {
            let length = f64::from(reach * self.frame.up() * self.frame.up());
            (length * length - square + 1.0) as i32
        }
    }

    /// Takes a target that passed the limit with `measure`. Returns whether the limit has changed.
    #[inline(always)]
    pub fn offer<S: Simd>(&mut self, simd: S, row: u32, measure: i32, residual: f32) -> bool {
        let square =
            if self.goal.far { self.twin.square - measure } else { self.twin.square + measure };
        let (low, high) = self.frame.bounds(square, self.twin.residual + residual);
        let (best, worst) = if self.goal.far { (-high, -low) } else { (low, high) };
        if row == NO_ROW || row == self.own_row {
            return false;
        }
        if let Some(count) = &mut self.counted
            && if self.goal.far {
                low > self.frame.above(self.goal.radius)
            } else {
                high < self.frame.below(self.goal.radius)
            }
        {
            *count += 1;
            return false;
        }
        self.waiting.push(Candidate { best, worst, row });
        let full = self.waiting.len() >= self.room;
        if full {
            simd.vectorize(
                #[inline(always)]
                || self.thin(simd),
            );
        }
        full
    }

    #[inline(always)]
    fn thin<S: Simd>(&mut self, simd: S) {
        let Some(k) = self.goal.k else { return self.refine(simd) };
        self.put_best_first(k);
        let mut len = 0;
        for at in 0..self.waiting.len() {
            self.waiting[len] = self.waiting[at];
            len += usize::from(self.waiting[at].best <= self.bar);
        }
        self.waiting.truncate(len);
        if len > Self::patience(k) {
            self.refine(simd);
        }
        self.room = self.waiting.len().max(k) * 3 / 2 + 8;
    }

    /// Moves the `k` surest candidates to the front, and lowers the bar to the worst of them.
    fn put_best_first(&mut self, k: usize) {
        if k <= self.waiting.len() {
            // The bits of the bounds are in their order, or in reverse when they are negative.
            let order = |candidate: &Candidate| {
                let bits = candidate.worst.to_bits() as i32;
                bits ^ (bits >> 31 & i32::MAX)
            };
            self.bar = self.bar.min(self.waiting.select_nth_unstable_by_key(k - 1, order).1.worst);
        }
    }

    #[inline(always)]
    fn refine<S: Simd>(&mut self, simd: S) {
        let k = self.goal.k.unwrap_or(usize::MAX);
        for at in 0..self.waiting.len() {
            let Candidate { best, row, .. } = self.waiting[at];
            if best <= self.bar {
                let distance = distance(simd, self.point, self.targets.row(row as usize));
                self.distances += 1;
                match &mut self.counted {
                    Some(count) => *count += usize::from(self.goal.admits(distance)),
                    None => self.kept.offer(row, distance),
                }
            }
            if at + 1 == k {
                self.follow_kept();
            }
        }
        self.waiting.clear();
        self.follow_kept();
    }

    fn follow_kept(&mut self) {
        self.kept.select();
        let threshold = self.kept.threshold();
        self.bar = self.bar.min(if self.goal.far {
            -self.frame.below(threshold)
        } else {
            self.frame.above(threshold)
        });
    }

    /// Hands on the query's pairs.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, query: u32, batch: &mut Batch<F>, sink: &Sink<F>) {
        self.put_best_first(self.goal.k.unwrap_or(usize::MAX));
        self.refine(simd);
        match self.counted {
            Some(count) => batch.close(query, count, sink),
            None => batch.push(query, self.kept.sorted(), sink),
        }
    }
}
