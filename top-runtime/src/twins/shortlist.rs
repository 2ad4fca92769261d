//! The targets that twins cannot rule out for one query, and their reference distances.

use std::ops::Range;

use fearless_simd::Simd;

use super::{DOWN, Frame, Twin, UP};
use crate::{
    Points,
    euclidean::distance,
    search::{Batch, Best, Goal, Job, Sink},
    simd::{NO_ROW, Real, prefetch},
    tuning::PREFETCHED_BYTES,
};

/// Rounding errors point every way, so in any dimension they change a distance by about 0.4 steps.
const LIKELY_ERROR: f32 = 1.25;

/// Candidates wait, by their twin distances alone, while better ones may still turn up. Only those
/// left at the end, or when too many pile up, get a reference distance.
///
/// Targets come in random order, so the twin distances seen so far allow a cautious *guess* of the
/// `k`-th real distance among all of them. The reference distances then prove the guess, or the
/// query is searched again.
pub struct Shortlist<'a, F: Real> {
    frame: &'a Frame<F>,
    targets: &'a Points<'a, F>,
    goal: Goal<F>,
    point: &'a [F],
    pub twin: Twin<'a>,
    own_row: u32,
    /// Each a panel's measure above a row.
    waiting: Vec<i64>,
    /// The length at which to thin `waiting`.
    room: usize,
    /// The sum of the query's residual and the most of any target offered since `waiting` was empty.
    residuals: f32,
    /// The distance to beat, negated when far ones are wanted: as proven, and as guessed.
    proven: f32,
    guessed: f32,
    may_guess: bool,
    /// The share of the targets that will have been offered by the next thinning, at most.
    pub seen: f32,
    /// The greatest measure that can matter.
    pub limit: i32,
    kept: Best<F>,
    /// The pairs of a count, which are not kept.
    counted: Option<usize>,
    pub distances: u64,
}

impl<'a, F: Real> Shortlist<'a, F> {
    /// The most memory that one takes for `k` pairs.
    pub fn bytes(k: usize) -> usize {
        size_of::<Self>() + 4 * Self::patience(k) * size_of::<i64>() + Best::<F>::bytes(k)
    }

    /// More candidates than this do not wait.
    fn patience(k: usize) -> usize {
        6 * k + 128
    }

    pub fn new(job: &Job<'a, F>, frame: &'a Frame<F>, query: usize, twin: Twin<'a>) -> Self {
        let Job { queries, targets, goal, .. } = *job;
        let room = goal.k.map_or(Self::patience(0), |_| 32);
        let mut list = Self {
            frame,
            targets,
            goal,
            point: queries.row(query),
            twin,
            own_row: if job.distinct { query as u32 } else { NO_ROW },
            waiting: Vec::with_capacity(128),
            room,
            residuals: 0.0,
            proven: f32::INFINITY,
            guessed: f32::INFINITY,
            may_guess: true,
            seen: 0.0,
            limit: i32::MAX,
            kept: Best::new(goal),
            counted: (job.counting && goal.k.is_none()).then_some(0),
            distances: 0,
        };
        list.follow_kept();
        list
    }

    /// Prepares for targets with residuals up to `residual`. Those that are `clipped` err in earnest,
    /// so they wait apart from the others and lead to no guess.
    #[inline(always)]
    pub fn expect<S: Simd>(&mut self, simd: S, residual: f32, clipped: bool) {
        if clipped {
            self.refine(simd);
            self.may_guess = false;
        }
        self.residuals = (self.twin.residual + residual) * UP;
        self.renew_limit();
    }

    #[inline(always)]
    fn renew_limit(&mut self) {
        let (reach, square) =
            (self.proven.min(self.guessed) + self.residuals, f64::from(self.twin.square));
        self.limit = if self.goal.far {
            let length = f64::from((-reach).max(0.0) * self.frame.down * self.frame.down * DOWN);
            (square - (length * length).floor()) as i32
        } else {
            let length = f64::from(reach * self.frame.up * self.frame.up);
            (length * length - square + 1.0) as i32
        };
    }

    /// The squared twin distance that a candidate stands for.
    #[inline(always)]
    fn square(&self, candidate: i64) -> i32 {
        let measure = (candidate >> 32) as i32;
        if self.goal.far { self.twin.square - measure } else { self.twin.square + measure }
    }

    /// Takes a target whose measure is within the limit.
    #[inline(always)]
    pub fn offer<S: Simd>(&mut self, simd: S, row: u32, measure: i32) {
        if row != NO_ROW && row != self.own_row {
            self.waiting.push(i64::from(measure) << 32 | i64::from(row));
            if self.waiting.len() >= self.room {
                self.thin(simd);
            }
        }
    }

    #[inline(always)]
    fn thin<S: Simd>(&mut self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            || {
                let Some(k) = self.goal.k.filter(|_| self.may_guess) else {
                    return self.refine(simd);
                };
                // Hardly ever have this many of the best `k` come by so soon.
                let expected = k as f32 * self.seen;
                let rank =
                    ((expected + 3.2 * (expected * (1.0 - self.seen)).sqrt()) as usize + 3).min(k);
                if rank > self.waiting.len() {
                    return self.room = rank + 16;
                }
                let length = (self.square(reached_by(rank, &self.waiting)) as f32).sqrt();
                let error = LIKELY_ERROR
                    + if self.twin.residual > self.frame.ordinary() {
                        self.twin.residual
                    } else {
                        0.0
                    };
                self.guessed = self.guessed.min(
                    if self.goal.far { -length * self.frame.down } else { length * self.frame.up }
                        + error,
                );
                self.renew_limit();
                self.drop_beyond_limit(0);
                if self.waiting.len() > Self::patience(k) {
                    self.refine(simd);
                }
                self.room = self.waiting.len() * 3 / 2 + 16;
            },
        );
    }

    #[inline(always)]
    fn drop_beyond_limit(&mut self, from: usize) {
        let (mut end, limit, waiting) = (from, i64::from(self.limit), &mut self.waiting[..]);
        for at in from..waiting.len() {
            let candidate = waiting[at];
            waiting[end] = candidate;
            end += usize::from(candidate >> 32 <= limit);
        }
        self.waiting.truncate(end);
    }

    /// Gives the waiting candidates their reference distances, the most likely first.
    #[inline(always)]
    fn refine<S: Simd>(&mut self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            || {
                let k = self.goal.k.unwrap_or(usize::MAX);
                if k < self.waiting.len() {
                    self.waiting.select_nth_unstable(k - 1);
                }
                let first = k.min(self.waiting.len());
                self.decide_all(simd, 0..first);
                self.follow_kept();
                self.drop_beyond_limit(first);
                self.decide_all(simd, first..self.waiting.len());
                self.waiting.clear();
                self.follow_kept();
            },
        );
    }

    #[inline(always)]
    fn decide_all<S: Simd>(&mut self, simd: S, candidates: Range<usize>) {
        let lead = 1 + PREFETCHED_BYTES / size_of_val(self.point);
        for at in candidates.start..candidates.end + lead {
            if at < candidates.end {
                prefetch(self.targets.row(self.waiting[at] as u32 as usize));
            }
            if at >= candidates.start + lead {
                self.decide(simd, self.waiting[at - lead]);
            }
        }
    }

    #[inline(always)]
    fn decide<S: Simd>(&mut self, simd: S, candidate: i64) {
        let (row, square) = (candidate as u32, self.square(candidate));
        if let Some(count) = &mut self.counted {
            let ((low, high), radius) =
                (self.frame.bounds(square, self.residuals), self.goal.radius);
            if if self.goal.far {
                low > self.frame.above(radius)
            } else {
                high < self.frame.below(radius)
            } {
                return *count += 1;
            }
        }
        let distance = distance(simd, self.point, self.targets.row(row as usize));
        self.distances += 1;
        match &mut self.counted {
            Some(count) => *count += usize::from(self.goal.admits(distance)),
            None => self.kept.offer(row, distance),
        }
    }

    fn follow_kept(&mut self) {
        self.kept.select();
        let threshold = self.kept.threshold();
        self.proven = self.proven.min(if self.goal.far {
            -self.frame.below(threshold)
        } else {
            self.frame.above(threshold)
        });
        self.renew_limit();
    }

    /// Hands on the query's pairs. If its guess was too bold, it returns false instead, and wants
    /// all the targets once more.
    #[inline(always)]
    pub fn finish<S: Simd>(
        &mut self,
        simd: S,
        query: u32,
        batch: &mut Batch<F>,
        sink: &Sink<F>,
    ) -> bool {
        self.refine(simd);
        if self.guessed < self.proven {
            (self.guessed, self.may_guess) = (f32::INFINITY, false);
            self.kept.clear();
            return false;
        }
        match self.counted {
            Some(count) => batch.close(&[query], count, sink),
            None => batch.push(query, self.kept.sorted(), sink),
        }
        true
    }
}

/// A value that `count` candidates are at or below, and hardly more. Halving the range has no
/// branch to mispredict, unlike a selection.
#[inline(always)]
fn reached_by(count: usize, candidates: &[i64]) -> i64 {
    let (mut low, mut high) = (i32::MAX, i32::MIN);
    for &candidate in candidates {
        (low, high) = (low.min((candidate >> 32) as i32), high.max((candidate >> 32) as i32));
    }
    let ceiling = |measure: i32| i64::from(measure) << 32 | i64::from(u32::MAX);
    for _ in 0..7 {
        let (middle, mut reached) = (low.midpoint(high), 0);
        for &candidate in candidates {
            reached += usize::from(candidate <= ceiling(middle));
        }
        (low, high) =
            std::hint::select_unpredictable(reached >= count, (low, middle), (middle, high));
    }
    ceiling(high)
}
