//! Distances that grow with the Euclidean distance between mapped points, and so use its kernels.
//!
//! Rounding may order near ties differently in the two. So the kernels find one target more than is
//! wanted, the reference distance ranks them, and the extra one shows that none was missed.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    Pairwise,
    euclid::Euclid,
    pairwise,
    sets::{PointSets, SIDES},
    sphere::{self, EARTH},
};
use crate::{
    Category, Definition, Error, Keep, Plan, Points, Policy, Result, Shape, Stamp, Work,
    error::require,
    euclidean::{slack, square},
    kernels,
    search::{
        Ask, Batch, Best, Description, Measure, Sink, State, check_coordinates,
        deepen::{deepen, round},
    },
    simd::{Real, dispatch, prefetch},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Map {
    /// The points stay as they are.
    Squared,
    /// Rows become unit vectors, whose squared distance is twice the cosine distance.
    Cosine,
    /// Places become unit vectors in `f64`.
    Haversine,
}

pub fn measure<'a, F: Real>(sets: PointSets<'a, F>, map: Map) -> Box<dyn Measure<F> + 'a> {
    match map {
        Map::Haversine => Box::new(Mapped::<F, f64> { sets, map, images: Default::default() }),
        _ => Box::new(Mapped::<F, F> { sets, map, images: Default::default() }),
    }
}

/// A mapped set, with the stamp of the one that it was made from.
type Image<G> = (Stamp, Arc<Points<'static, G>>);

struct Mapped<'a, F: Real, G: Real> {
    sets: PointSets<'a, F>,
    map: Map,
    images: [OnceLock<Image<G>>; 2],
}

#[derive(Default)]
struct Kept<G: Real> {
    images: Vec<Image<G>>,
    inner: State,
}

impl Map {
    fn image<F: Real, G: Real>(self, set: &Points<F>, side: &str) -> Result<Points<'static, G>> {
        let (dim, width) = (set.dim(), if self == Self::Haversine { 3 } else { set.dim() });
        let (mut values, rows) = (vec![G::ZERO; set.len() * width], (1 << 13) / dim + 1);
        let parts = set.as_slice().par_chunks(rows * dim).zip(values.par_chunks_mut(rows * width));
        let faults = parts.enumerate().filter_map(|(part, (from, to))| {
            Some(part * rows + dispatch!(_simd => self.fill(from, to, dim))?)
        });
        match (faults.min(), self) {
            (None, _) => Points::new(values, width),
            (Some(row), Self::Cosine) => Err(Error::Invalid(format!(
                "{side} {row} is all zeros, so it has no cosine distance"
            ))),
            (Some(row), _) => Err(Error::Invalid(format!(
                "{side} {row} has latitude {} and longitude {}, but they must lie within 90 and 720 \
                 degrees of 0; are the columns swapped? Latitude comes first",
                set.row(row)[0],
                set.row(row)[1]
            ))),
        }
    }

    /// Maps some rows, and returns the first that has no image.
    #[inline(always)]
    fn fill<F: Real, G: Real>(self, from: &[F], to: &mut [G], dim: usize) -> Option<usize> {
        // Squared differences of smaller coordinates could underflow.
        let least = 4.0 * G::TINY.sqrt().to_f64() / G::EPSILON;
        let flushed = |value: f64| G::from_f64(if value.abs() < least { 0.0 } else { value });
        match self {
            Self::Squared => {
                to.iter_mut().zip(from).for_each(|(to, from)| *to = G::from_f64(from.to_f64()))
            }
            Self::Haversine => {
                let places = from.as_chunks::<2>().0;
                for (to, place) in to.as_chunks_mut::<3>().0.iter_mut().zip(places) {
                    let [x, y, z] = sphere::unit(place[0].to_f64(), place[1].to_f64());
                    *to = [flushed(x), flushed(y), flushed(z)];
                }
                return places.iter().position(|place| {
                    place[0].to_f64().abs() > 90.0 || place[1].to_f64().abs() > 720.0
                });
            }
            Self::Cosine => {
                for (row, (from, to)) in
                    from.chunks_exact(dim).zip(to.chunks_exact_mut(dim)).enumerate()
                {
                    let Some([first, second]) = unit_factors(from) else { return Some(row) };
                    for (to, from) in to.iter_mut().zip(from) {
                        *to = flushed(from.to_f64() * first * second);
                    }
                }
            }
        }
        None
    }

    /// The Euclidean distance between the images of rows that are `distance` apart.
    fn chord(self, distance: f64) -> f64 {
        match self {
            Self::Squared => distance.sqrt(),
            Self::Cosine => (2.0 * distance).sqrt(),
            Self::Haversine if distance < 100.0 => {
                let angle = distance / EARTH;
                angle * (1.0 - angle * angle / 24.0 * (1.0 - angle * angle / 80.0))
            }
            Self::Haversine if distance == f64::INFINITY => distance,
            Self::Haversine => {
                2.0 * (distance / (2.0 * EARTH)).min(std::f64::consts::FRAC_PI_2).sin()
            }
        }
    }

    /// The inverse of [`chord`](Self::chord).
    fn distance(self, chord: f64) -> f64 {
        match self {
            Self::Squared => chord * chord,
            Self::Cosine => chord * chord / 2.0,
            Self::Haversine => 2.0 * EARTH * (chord / 2.0).min(1.0).asin(),
        }
    }
}

/// Two factors that make a unit vector of a row, unless it is all zeros. One alone could overflow.
#[inline(always)]
fn unit_factors<F: Real>(row: &[F]) -> Option<[f64; 2]> {
    for first in [1.0, 1e-200, 1e200] {
        let (chunks, rest) = row.as_chunks::<16>();
        let mut sums = [0.0; 16];
        for values in chunks {
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum += (value.to_f64() * first).powi(2);
            }
        }
        let sum =
            rest.iter().map(|value| (value.to_f64() * first).powi(2)).chain(sums).sum::<f64>();
        if (1e-280..f64::INFINITY).contains(&sum) {
            return Some([first, 1.0 / sum.sqrt()]);
        }
    }
    None
}

impl<F: Real, G: Real> Mapped<'_, F, G> {
    /// The mapped sets. Those in `kept` are not made again.
    fn images(&self, kept: &[Image<G>]) -> Result<PointSets<'_, G>> {
        for (side, set) in self.sets.both().into_iter().enumerate() {
            let mut known = self.images.iter().filter_map(OnceLock::get).chain(kept);
            let image = match known.find(|(stamp, _)| *stamp == set.stamp()) {
                Some((_, image)) => Arc::clone(image),
                None => Arc::new(self.map.image(set, SIDES[side])?),
            };
            self.images[side].get_or_init(|| (set.stamp(), image));
        }
        let [queries, targets] =
            self.images.each_ref().map(|image| &*image.get().expect("it was just made").1);
        PointSets::new(queries, targets)
    }

    #[inline(always)]
    fn reference<S: fearless_simd::Simd>(&self, simd: S, a: &[G], b: &[G]) -> F {
        let wide = |row: &[G]| [row[0].to_f64(), row[1].to_f64(), row[2].to_f64()];
        F::from_f64(match self.map {
            Map::Squared => square(simd, a, b).to_f64(),
            Map::Cosine => (square(simd, a, b).to_f64() / 2.0).min(2.0),
            Map::Haversine => sphere::arc(wide(a), wide(b)),
        })
    }

    /// Exceeds the relative error of a chord, however it was rounded.
    fn slack(&self) -> f64 {
        slack::<G>(self.sets.dim() + 8) + 2.0 * F::EPSILON
    }

    /// The least and the most that the kernels can measure for a pair at a reference distance.
    fn reach(&self, distance: f64) -> [f64; 2] {
        let (chord, slack, tiny) =
            (self.map.chord(distance), self.slack(), 4.0 * F::TINY.sqrt().to_f64());
        [(chord * (1.0 - slack) - tiny).max(0.0), chord * (1.0 + slack) + tiny]
    }

    /// The Euclidean search whose pairs include those of `shape`, with one to spare.
    fn widened(&self, shape: &Shape, images: &dyn Measure<G>) -> Shape {
        let keep = match shape.keep {
            Keep::Closest { k, within } => {
                Keep::Closest { k: k.saturating_add(1), within: self.reach(within)[1] }
            }
            Keep::Farthest { k } => Keep::Farthest { k: k.saturating_add(1) },
            Keep::Within { r } => Keep::Within { r: self.reach(r)[1] },
            Keep::Beyond { r } => Keep::Beyond { r: self.reach(r)[0] },
            bound => bound,
        };
        let budget = shape.budget.saturating_sub(self.image_bytes(shape));
        Shape { keep, budget, float_bytes: size_of::<G>(), ..*shape }.over(&images.describe())
    }

    fn image_bytes(&self, shape: &Shape) -> usize {
        let rows = shape.targets + if shape.self_join { 0 } else { shape.queries };
        rows * shape.dim.max(3) * size_of::<G>()
    }

    /// Ranks a batch by the reference distance. Returns the queries that may have missed a target.
    fn settle(
        &self,
        images: &PointSets<G>,
        shape: &Shape,
        batch: &Batch<G>,
        asked: usize,
        sink: &Sink<F>,
    ) -> Vec<u32> {
        let (goal, [queries, targets]) = (shape.goal::<F>(), images.both());
        let (mut kept, mut best, mut open) = (Batch::default(), Best::new(goal), Vec::new());
        let mut coming = batch.targets.iter().skip(8);
        dispatch!(simd => for (query, rows, chords) in batch.lists() {
            best.clear();
            for &row in rows {
                coming.next().inspect(|&&row| prefetch(targets.row(row as usize)));
                if !(shape.distinct && row as usize == query) {
                    best.offer(row, self.reference(simd, queries.row(query), targets.row(row as usize)));
                }
            }
            best.select();
            let is_settled = rows.len() < asked || {
                let ([least, most], last) = (self.reach(best.threshold().to_f64()), chords[asked - 1].to_f64());
                if goal.far { last < least } else { last > most }
            };
            match is_settled {
                true => kept.push(query as u32, best.sorted(), sink),
                false => open.push(query as u32),
            }
        });
        kept.flush(sink);
        open
    }

    /// Counts at both ends of the radius's reach, and lists the pairs only where those differ.
    fn count(
        &self,
        inner: &Euclid<G>,
        ask: &Ask,
        state: &mut State,
        r: f64,
        sink: &Sink<F>,
    ) -> Result<(Vec<u32>, Work)> {
        let (mut work, is_far) = (Work::default(), ask.goal::<G>().far);
        let counts = self.reach(r).map(|r| {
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

    fn bounds(&self, upper: bool, batch: &Batch<G>) -> Batch<F> {
        let by = 1.0 + if upper { 2.0 } else { -2.0 } * self.slack();
        let bound = |chord: &G| F::from_f64(self.map.distance(chord.to_f64() * by) * by);
        Batch {
            queries: batch.queries.clone(),
            targets: batch.targets.clone(),
            distances: batch.distances.iter().map(bound).collect(),
        }
    }
}

/// The rows of a set, but for those that follow `copies` equal ones, and so can win no tie.
fn first_copies<G: Real>(set: &Points<G>, copies: usize) -> Vec<u32> {
    let mut seen = FxHashMap::<&[u8], usize>::default();
    let is_early = |&row: &u32| {
        let count = seen.entry(zerocopy::IntoBytes::as_bytes(set.row(row as usize))).or_default();
        *count += 1;
        *count <= copies
    };
    (0..set.len() as u32).filter(is_early).collect()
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
        let inner = Euclid::new(self.images(&[])?, None)?;
        let plan = match is_pair_by_pair(shape) {
            true => pairwise::plan(category, shape, None),
            false => inner.plan(category, &self.widened(shape, &inner))?,
        };
        Ok(Plan { memory: plan.memory + self.image_bytes(shape), ..plan })
    }

    fn search(&self, ask: &Ask, state: &mut State, sink: &Sink<F>) -> Result<Work> {
        let (kept, shape) = (state.get_or(Kept::<G>::default), &ask.shape);
        let images = self.images(&kept.images)?;
        kept.images = self.images.iter().filter_map(OnceLock::get).cloned().collect();
        if is_pair_by_pair(shape) {
            let distances = |from: u32, to: &[u32], out: &mut [f64]| {
                dispatch!(simd => for (out, &to) in out.iter_mut().zip(to) {
                    *out = self.reference(simd, images.row(from), images.row(to)).to_f64();
                });
            };
            return Pairwise::new(self.describe(), 0.0, &distances).search(
                ask,
                &mut kept.inner,
                sink,
            );
        }
        let inner = Euclid::new(self.images(&[])?, None)?;
        let wide = Ask { plan: ask.plan, shape: self.widened(shape, &inner), counting: false };
        if shape.keep.is_bound() {
            let upper = shape.keep == Keep::UpperBound;
            return inner.search(&wide, &mut kept.inner, &|batch| sink(&self.bounds(upper, batch)));
        }
        let settle = |batch: &Batch<G>, asked| self.settle(&images, shape, batch, asked, sink);
        let (open, work) = match shape.keep {
            Keep::Within { r } | Keep::Beyond { r } if ask.counting => {
                self.count(&inner, &wide, &mut kept.inner, r, sink)?
            }
            _ => {
                let k = wide.shape.keep.k().unwrap_or(usize::MAX);
                round(k, shape.targets, &settle, |sink| inner.search(&wide, &mut kept.inner, sink))?
            }
        };
        if open.is_empty() {
            return Ok(work);
        }
        let targets = first_copies(images.both()[1], wide.shape.keep.k().unwrap_or(usize::MAX));
        Ok(work + deepen(&inner, open, &targets, &wide.shape, &settle)?)
    }

    fn select(&self, queries: &[u32], targets: &[u32]) -> Result<Box<dyn Measure<F> + '_>> {
        Ok(measure(self.sets.select(queries, targets)?, self.map))
    }

    fn components(&self, r: f64) -> Option<(Vec<u32>, Work)> {
        let images = self.images(&[]).ok()?;
        let joins = |a: u32, b: u32| {
            dispatch!(simd => self.reference(simd, images.row(a), images.row(b))).to_f64() <= r
        };
        kernels::link(images.both()[0], self.reach(r), &joins)
    }
}
