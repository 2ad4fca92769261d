//! A search under [`Where`], for any measure.

use std::{ops::Range, sync::OnceLock};

use rayon::prelude::*;

use super::{
    Ask, Batch, Description, Job, Measure, Sink, State, components,
    deepen::{deepen, round, search_among},
    search_once,
};
use crate::{
    Category, Error, Keep, PairBlock, Plan, Result, Shape, Where, Work,
    error::require,
    periodic::Lattice,
    simd::{NO_ROW, Real},
};

pub fn filtered<'a, F: Real>(
    inner: Box<dyn Measure<F> + 'a>,
    allowed: &'a Where<'a>,
) -> Box<dyn Measure<F> + 'a> {
    Box::new(Filter { inner, allowed })
}

struct Filter<'a, F> {
    inner: Box<dyn Measure<F> + 'a>,
    allowed: &'a Where<'a>,
}

impl<F: Real> Filter<'_, F> {
    fn class(&self, side: usize, row: u32) -> impl Iterator<Item = u32> {
        let of = move |classes: &[Option<std::sync::Arc<[u32]>>; 2]| {
            classes[side].as_ref().map_or(0, |classes| classes[row as usize])
        };
        self.allowed.classes.iter().map(of)
    }

    /// The allowed rows of each side, by class and then by row, and each class's part of both.
    fn parts(&self, sizes: [usize; 2]) -> ([Vec<u32>; 2], Vec<[Range<usize>; 2]>) {
        let rows = [0, 1].map(|side| {
            let is_allowed = |&row: &u32| self.class(side, row).all(|class| class != NO_ROW);
            let mut rows: Vec<_> = (0..sizes[side] as u32).filter(is_allowed).collect();
            rows.par_sort_by(|&a, &b| self.class(side, a).cmp(self.class(side, b)));
            rows
        });
        let (mut parts, mut start) = (Vec::new(), 0);
        for queries in rows[0].chunk_by(|&a, &b| self.class(0, a).eq(self.class(0, b))) {
            let order = |&target: &u32| self.class(1, target).cmp(self.class(0, queries[0]));
            let targets = rows[1].partition_point(|target| order(target).is_lt())
                ..rows[1].partition_point(|target| order(target).is_le());
            if !targets.is_empty() {
                parts.push([start..start + queries.len(), targets]);
            }
            start += queries.len();
        }
        (rows, parts)
    }

    /// Whether each pair of a batch is allowed. Only paired rows can be of different classes.
    fn passed(&self, batch: &Batch<F>, shape: &Shape) -> Result<Vec<bool>> {
        let owners =
            batch.queries.iter().flat_map(|&[row, n]| std::iter::repeat_n(row, n as usize));
        let (queries, targets) = (owners.collect::<Vec<_>>(), &batch.targets);
        let allows = |((&query, &target), &distance): ((&u32, &u32), &F)| {
            let is_own = query == target && (!shape.periodic || distance == F::ZERO);
            let matches = |(a, b)| a == b && a != NO_ROW;
            !(shape.distinct && is_own)
                && (!shape.paired || self.class(0, query).zip(self.class(1, target)).all(matches))
        };
        let mut passed: Vec<_> =
            queries.iter().zip(targets).zip(&batch.distances).map(allows).collect();
        for test in &self.allowed.tests {
            // A test sees only the pairs that are still allowed, so that one may guard the next.
            let left: Vec<_> = (0..passed.len()).filter(|&pair| passed[pair]).collect();
            for pairs in left.chunks(PairBlock::MAX) {
                let pick = |rows: &[u32]| pairs.iter().map(|&pair| rows[pair]).collect::<Vec<_>>();
                let verdicts = &mut [false; PairBlock::MAX][..pairs.len()];
                test(&pick(&queries), &pick(targets), verdicts)?;
                pairs.iter().zip(verdicts).for_each(|(&pair, verdict)| passed[pair] = *verdict);
            }
        }
        Ok(passed)
    }

    fn search_part(&self, ask: &Ask, rows: [&[u32]; 2], sink: &Sink<F>) -> Result<Work> {
        let (shape, is_tested) = (&ask.shape, !self.allowed.tests.is_empty());
        // A part's rows keep their identity only if both sides have the same.
        let mut like = Shape { distinct: shape.distinct && rows[0] == rows[1], ..*shape };
        if !is_tested && !shape.paired && like.distinct == shape.distinct {
            return search_among(&*self.inner, rows, &like, ask.counting, sink);
        }
        let (k, failure) = (shape.keep.k().unwrap_or(usize::MAX), OnceLock::new());
        let settle = |batch: &Batch<F>, asked: usize| {
            let passed = match self.passed(batch, shape) {
                Ok(passed) if failure.get().is_none() => passed,
                other => {
                    other.err().map(|error| failure.get_or_init(|| error));
                    return Vec::new();
                }
            };
            let (mut kept, mut open, mut start) = (Batch::default(), Vec::new(), 0);
            for (query, targets, distances) in batch.lists() {
                let pairs = targets.iter().zip(distances).zip(&passed[start..]);
                let pairs =
                    pairs.filter(|(_, passed)| **passed).map(|((&t, &d), _)| (t, d)).take(k);
                if targets.len() < asked || pairs.clone().count() == k {
                    kept.push(query as u32, pairs, sink);
                } else {
                    open.push(query as u32);
                }
                start += targets.len();
            }
            kept.flush(sink);
            open
        };
        let first =
            if is_tested { k.saturating_mul(2).saturating_add(2) } else { k.saturating_add(1) };
        like.keep = like.keep.with_k(first);
        let search = |sink: &Sink<F>| search_among(&*self.inner, rows, &like, false, sink);
        let (open, work) = round(first, rows[1].len(), &settle, search)?;
        let work = work + deepen(&*self.inner, open, rows[1], &like, &settle)?;
        failure.into_inner().map_or(Ok(work), Err::<_, Error>)
    }
}

impl<F: Real> Measure<F> for Filter<'_, F> {
    fn describe(&self) -> Description {
        let mut inner = self.inner.describe();
        inner.parameters.extend(self.allowed.stamp.map(|stamp| stamp.bits()));
        Description { name: inner.name + " where", total: false, symmetric: false, ..inner }
    }

    fn check(&self) -> Result<()> {
        self.allowed.check(self.inner.describe().sizes)?;
        self.inner.check()
    }

    fn plan(&self, category: Category, shape: &Shape) -> Result<Plan> {
        require!(
            !shape.periodic || shape.keep.k().is_none() || self.allowed.tests.is_empty(),
            "in a periodic space, `closest` takes only masks and equalities in `where`"
        );
        let mut plan = self.inner.plan(Category::Fixed, &self.within_budget(shape))?;
        plan.reason += "; each part that `where` allows is planned anew";
        Ok(Plan { category, memory: plan.memory + copies(shape), ..plan })
    }

    fn search(&self, ask: &Ask, _: &mut State, sink: &Sink<F>) -> Result<Work> {
        let ask = &Ask { shape: self.within_budget(&ask.shape), ..*ask };
        if ask.shape.paired {
            let rows: Vec<_> = (0..ask.shape.queries as u32).collect();
            return self.search_part(ask, [&rows, &rows], sink);
        }
        let ([queries, targets], parts) = self.parts([ask.shape.queries, ask.shape.targets]);
        let search =
            |[q, t]: [Range<usize>; 2]| self.search_part(ask, [&queries[q], &targets[t]], sink);
        let (large, small): (Vec<_>, Vec<_>) =
            parts.into_iter().partition(|[q, t]| q.len() + t.len() >= SHARED_PART);
        let small: Vec<_> = small.into_par_iter().map(search).collect();
        small.into_iter().chain(large.into_iter().map(search)).sum()
    }

    fn select(&self, _: &[u32], _: &[u32]) -> Result<Box<dyn Measure<F> + '_>> {
        Err(Error::Invalid("a space takes one `filter`; put all conditions in one `Where`".into()))
    }

    fn job(&self, shape: &Shape) -> Option<Job<'_, F>> {
        self.inner.job(shape)
    }

    fn routes(&self) -> Option<&crate::graph::Routes<'_>> {
        self.inner.routes()
    }

    /// Masks and equalities that are the same on both sides split the set into parts of its own.
    fn components(&self, r: f64) -> Option<(Vec<u32>, Work)> {
        let sizes = self.inner.describe().sizes;
        let ([queries, targets], parts) = self.parts(sizes);
        let is_split = self.allowed.tests.is_empty()
            && parts.iter().all(|[q, t]| queries[q.clone()] == targets[t.clone()]);
        let (mut groups, mut work) = ((0..sizes[0] as u32).collect::<Vec<_>>(), Work::default());
        for [part, _] in is_split.then_some(parts)? {
            let rows = &queries[part];
            let measure = self.inner.select(rows, rows).ok()?;
            let by_pairs = || {
                let (keep, mut work) = (Keep::Within { r }, Work::default());
                let roots = components::of_pairs(rows.len(), &mut |counting, sink| {
                    search_once(&*measure, &Shape::new::<F>(keep), keep, counting, sink)
                        .map(|more| work += more)
                });
                Some((roots.ok()?, work))
            };
            let (roots, more) = measure.components(r).or_else(by_pairs)?;
            rows.iter()
                .zip(roots)
                .for_each(|(&row, root)| groups[row as usize] = rows[root as usize]);
            work += more;
        }
        Some((groups, work))
    }

    fn lattice(&self) -> Option<&Lattice> {
        self.inner.lattice()
    }
}

/// Parts of this many rows take turns, with all threads on each.
const SHARED_PART: usize = 4096;

impl<F> Filter<'_, F> {
    fn within_budget(&self, shape: &Shape) -> Shape {
        Shape { budget: shape.budget.saturating_sub(copies(shape)), ..*shape }
    }
}

/// The memory of the parts' rows.
fn copies(shape: &Shape) -> usize {
    (shape.queries + shape.targets) * (shape.dim * shape.float_bytes + 12)
}
