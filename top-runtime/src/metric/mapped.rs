//! Distances that grow with the Euclidean distance between mapped points, and so use its kernels.
//!
//! Rounding may order near ties differently in the two. So the kernels find one target more than is
//! wanted, the reference distance ranks them, and the extra one shows that none was missed.

use std::sync::OnceLock;

use super::{
    Pairwise,
    euclid::Euclid,
    images::{Images, Map},
    pairwise,
    sets::PointSets,
};
use crate::{
    Category, Definition, Keep, Plan, Policy, Result, Shape, Work,
    buffer::footprint,
    error::require,
    kernels,
    search::{
        Ask, Batch, Best, Description, Measure, Sink, State, check_coordinates,
        deepen::{Settle, deepen, deeper, first_copies, renumbering, round},
    },
    simd::{Real, dispatch},
};

pub fn measure<'a, F: Real>(sets: PointSets<'a, F>, map: Map) -> Box<dyn Measure<F> + 'a> {
    match map {
        Map::Haversine => Box::new(Mapped::<F, f32> { sets, map, images: OnceLock::new() }),
        _ => Box::new(Mapped::<F, F> { sets, map, images: OnceLock::new() }),
    }
}

struct Mapped<'a, F: Real, G: Real> {
    sets: PointSets<'a, F>,
    map: Map,
    images: OnceLock<Images<G>>,
}

#[derive(Default)]
struct Kept<G: Real> {
    images: Option<Images<G>>,
    inner: State,
}

impl<F: Real, G: Real> Mapped<'_, F, G> {
    fn images(&self, kept: Option<&Images<G>>) -> Result<&Images<G>> {
        if let Some(images) = self.images.get() {
            return Ok(images);
        }
        let images = Images::new(self.map, &self.sets, kept)?;
        Ok(self.images.get_or_init(|| images))
    }

    /// The Euclidean search whose pairs include those of `shape`, with one to spare.
    fn widened(&self, shape: &Shape, images: &Images<G>, inner: &Euclid<G>) -> Shape {
        let keep = match shape.keep {
            Keep::Closest { k, within } => {
                Keep::Closest { k: k.saturating_add(1), within: images.reach(within)[1] }
            }
            Keep::Farthest { k } => Keep::Farthest { k: k.saturating_add(1) },
            Keep::Within { r } => Keep::Within { r: images.reach(r)[1] },
            // Different places may have one image, so below the blur every pair is a candidate.
            Keep::Beyond { r } => match images.reach(r)[0] {
                0.0 => Keep::Within { r: f64::INFINITY },
                r => Keep::Beyond { r },
            },
            bound => bound,
        };
        let budget = shape.budget.saturating_sub(self.image_bytes(shape));
        Shape { keep, budget, float_bytes: size_of::<G>(), ..*shape }.over(&inner.describe())
    }

    fn image_bytes(&self, shape: &Shape) -> usize {
        let row =
            if self.map == Map::Haversine { [12, 24] } else { [shape.dim * size_of::<G>(), 0] };
        let sets = [shape.targets, if shape.self_join { 0 } else { shape.queries }];
        sets.iter().flat_map(|rows| row.map(|bytes| footprint(rows * bytes))).sum()
    }

    /// Ranks a batch by the reference distance. Returns the queries that may have missed a target.
    fn settle(
        images: &Images<G>,
        shape: &Shape,
        batch: &Batch<G>,
        asked: usize,
        sink: &Sink<F>,
    ) -> Vec<u32> {
        const AHEAD: usize = 16;
        let goal = shape.goal::<F>();
        let (mut kept, mut best, mut open) = (Batch::default(), Best::new(goal), Vec::new());
        // All distances come first, so that their long chains of operations overlap.
        let mut distances = Vec::with_capacity(batch.targets.len());
        dispatch!(simd => for (at, (query, rows, _)) in batch.lists().enumerate() {
            batch.queries.get(at + AHEAD / 4).inspect(|&&[row, _]| images.prefetch(0, row));
            for &row in rows {
                batch.targets.get(distances.len() + AHEAD).inspect(|&&row| images.prefetch(1, row));
                distances.push(F::from_f64(images.between(simd, query, row as usize)));
            }
        });
        let mut rest = &distances[..];
        for (query, rows, chords) in batch.lists() {
            let distances;
            (distances, rest) = rest.split_at(rows.len());
            let pairs = rows.iter().copied().zip(distances.iter().copied());
            let is_settled = |threshold: F| {
                let [least, most] = images.reach(threshold.to_f64());
                let last = chords.get(asked - 1).map(|chord| chord.to_f64());
                last.is_none_or(|last| if goal.far { last < least } else { last > most })
            };
            // Nearly always the kernels' order is the true one.
            if let Some(k) = goal.k.filter(|&k| k <= rows.len() && !goal.far)
                && distances.is_sorted_by(|a, b| a < b)
                && !(shape.distinct && rows.contains(&(query as u32)))
                && goal.admits(distances[k - 1])
                && is_settled(distances[k - 1])
            {
                kept.push(query as u32, pairs.take(k), sink);
                continue;
            }
            best.clear();
            let others = pairs.filter(|&(row, _)| shape.allows(query as u32, row));
            others.for_each(|(row, distance)| best.offer(row, distance));
            best.select();
            match is_settled(best.threshold()) {
                true => kept.push(query as u32, best.sorted(), sink),
                false => open.push(query as u32),
            }
        }
        kept.flush(sink);
        open
    }

    /// Counts at both ends of the radius's reach, and lists the pairs only where those differ.
    fn count(
        images: &Images<G>,
        inner: &Euclid<G>,
        ask: &Ask,
        state: &mut State,
        r: f64,
        sink: &Sink<F>,
    ) -> Result<(Vec<u32>, Work)> {
        let (mut work, is_far) = (Work::default(), ask.goal::<G>().far);
        let counts = images.reach(r).map(|r| {
            let shape = Shape {
                keep: if is_far { Keep::Beyond { r } } else { Keep::Within { r } },
                ..ask.shape
            };
            crate::search::counts(shape.queries, &mut |counting, sink| {
                work += inner.search(&Ask { shape, counting, ..*ask }, state, sink)?;
                Ok(())
            })
        });
        let [low, high] = counts;
        let (low, high, mut batch) = (low?, high?, Batch::default());
        let (sure, open): (Vec<_>, _) =
            (0..low.len() as u32).partition(|&query| low[query as usize] == high[query as usize]);
        sure.into_iter()
            .for_each(|query| batch.close(&[query], low[query as usize] as usize, sink));
        batch.flush(sink);
        Ok((open, work))
    }

    /// Finishes the queries that the first search left open.
    fn reopen(
        &self,
        inner: &Euclid<G>,
        wide: &Ask,
        state: &mut State,
        mut open: Vec<u32>,
        settle: &Settle<G>,
    ) -> Result<Work> {
        let (mut like, mut work, plan) = (wide.shape, Work::default(), wide.plan);
        // These kernels keep the targets' landmarks for any queries, which spares building them again.
        let keeps_targets = matches!(plan.definition, Definition::Hierarchy | Definition::Twins);
        if !open.is_empty() && keeps_targets && plan.category != Category::TargetMoves {
            let all: Vec<_> = (0..like.targets as u32).collect();
            let few = inner.select(&open, &all)?;
            like = deeper(&like, like.targets);
            let ask = Ask { shape: like.over(&few.describe()), ..*wide };
            let search =
                |sink: &Sink<G>| few.search(&ask, state, &renumbering([&open, &all], sink));
            (open, work) = round(like.keep.k().unwrap_or(usize::MAX), all.len(), settle, search)?;
        }
        if open.is_empty() {
            return Ok(work);
        }
        let targets = first_copies(self.sets.both()[1], wide.shape.keep.k().unwrap_or(usize::MAX));
        Ok(work + deepen(inner, open, &targets, &like, settle)?)
    }
}

fn is_pair_by_pair(shape: &Shape) -> bool {
    !shape.keep.is_bound() && (shape.paired || shape.policy == Policy::Forced(Definition::Dense))
}

impl<F: Real, G: Real> Measure<F> for Mapped<'_, F, G> {
    fn describe(&self) -> Description {
        self.sets.describe(["squared_euclidean", "cosine", "haversine"][self.map as usize])
    }

    fn check(&self) -> Result<()> {
        let dim = self.sets.dim();
        require!(
            self.map != Map::Haversine || dim == 2,
            "haversine needs latitude and longitude, but the points have {dim} coordinates"
        );
        self.sets.both().into_iter().try_for_each(|set| match self.map {
            Map::Squared => check_coordinates(set),
            _ => set.check_finite(),
        })
    }

    fn plan(&self, category: Category, shape: &Shape) -> Result<Plan> {
        let images = self.images(None)?;
        let inner = Euclid::new(images.sets()?, None)?;
        let plan = match is_pair_by_pair(shape) {
            true => pairwise::plan(category, shape, None),
            false => inner.plan(category, &self.widened(shape, images, &inner))?,
        };
        Ok(Plan { memory: plan.memory + self.image_bytes(shape), ..plan })
    }

    fn search(&self, ask: &Ask, state: &mut State, sink: &Sink<F>) -> Result<Work> {
        let (kept, shape) = (state.get_or(Kept::<G>::default), &ask.shape);
        let images = self.images(kept.images.as_ref())?;
        kept.images = Some(images.clone());
        if is_pair_by_pair(shape) {
            let distances = |from: u32, to: &[u32], out: &mut [f64]| {
                let query = from as usize - shape.targets;
                dispatch!(simd => for (out, &to) in out.iter_mut().zip(to) {
                    *out = F::from_f64(images.between(simd, query, to as usize)).to_f64();
                });
            };
            return Pairwise::new(self.describe(), 0.0, &distances).search(
                ask,
                &mut kept.inner,
                sink,
            );
        }
        let inner = Euclid::new(images.sets()?, None)?;
        let wide =
            Ask { plan: ask.plan, shape: self.widened(shape, images, &inner), counting: false };
        if shape.keep.is_bound() {
            let bound = |chord: &G| {
                F::from_f64(images.bound(chord.to_f64(), shape.keep == Keep::UpperBound))
            };
            return inner.search(&wide, &mut kept.inner, &|batch| {
                let (queries, targets) = (batch.queries.clone(), batch.targets.clone());
                sink(&Batch {
                    queries,
                    targets,
                    distances: batch.distances.iter().map(bound).collect(),
                });
            });
        }
        let settle = |batch: &Batch<G>, asked| Self::settle(images, shape, batch, asked, sink);
        let (open, work) = match shape.keep {
            Keep::Within { r } | Keep::Beyond { r } if ask.counting && images.reach(r)[0] > 0.0 => {
                Self::count(images, &inner, &wide, &mut kept.inner, r, sink)?
            }
            _ => {
                let k = wide.shape.keep.k().unwrap_or(usize::MAX);
                round(k, shape.targets, &settle, |sink| inner.search(&wide, &mut kept.inner, sink))?
            }
        };
        Ok(work + self.reopen(&inner, &wide, &mut kept.inner, open, &settle)?)
    }

    fn select(&self, queries: &[u32], targets: &[u32]) -> Result<Box<dyn Measure<F> + '_>> {
        Ok(measure(self.sets.select(queries, targets)?, self.map))
    }

    fn components(&self, r: f64) -> Option<(Vec<u32>, Work)> {
        let images = self.images(None).ok()?;
        let between =
            |a: u32, b: u32| dispatch!(simd => images.between(simd, a as usize, b as usize));
        // Equal images are joined unseen, which needs a radius above the blur.
        let reach =
            Some(images.reach(r)).filter(|reach| reach[0] > 0.0 || self.map != Map::Haversine)?;
        kernels::link(images.sets().ok()?.both()[0], reach, &|a, b| {
            F::from_f64(between(a, b)).to_f64() <= r
        })
    }
}
