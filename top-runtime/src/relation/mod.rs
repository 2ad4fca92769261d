//! The R of a problem: which pairs of queries and targets are wanted.

mod geometry;
mod keep;
mod sharded;

use std::{fmt, marker::PhantomData, sync::Arc};

pub use keep::Keep;

use crate::{
    Distance, Float, Kernel, PairBlock, Pairs, Plan, PointMetric, Points, Problem, Result, Set,
    Shape, Space, Totals,
    error::require,
    kernel::Pick,
    plan::Category,
    search::{Measure, Question, Request, Solver},
    space::Rules,
};

/// A relation between two sets as they are now. Nothing is searched until it is read, so a count
/// or a sum never has to store the pairs.
#[derive(Clone)]
#[must_use = "a relation searches nothing until it is read"]
pub struct Relation<'a, F: Float, B = Between<'a, Points<'a, F>>> {
    pub(crate) sets: B,
    pub(crate) rules: Rules,
    pub(crate) keep: Keep,
    pub(crate) kernel: Kernel,
    pub(crate) pick: Pick,
    /// Of the queries and of the targets.
    pub(crate) sizes: [usize; 2],
    float: PhantomData<&'a F>,
}

/// A relation whose type does not depend on its sets and distance.
pub type AnyRelation<'a, F> = Relation<'a, F, Arc<dyn Sets<F> + 'a>>;

/// The two sets of a [`Relation`], and their distance.
#[derive(Debug)]
pub struct Between<'a, S, M = PointMetric> {
    pub(crate) queries: &'a S,
    pub(crate) targets: &'a S,
    pub(crate) metric: M,
}

/// What a [`Relation`] is between.
pub trait Sets<F: Float>: Send + Sync {
    /// With `swapped`, from the targets to the queries.
    #[doc(hidden)]
    fn measure(&self, swapped: bool) -> Result<Box<dyn Measure<F> + '_>>;

    #[doc(hidden)]
    fn points(&self) -> Option<[&Points<'_, F>; 2]>;

    #[doc(hidden)]
    fn built_in(&self) -> Option<&PointMetric>;
}

impl<S, M: Clone> Clone for Between<'_, S, M> {
    fn clone(&self) -> Self {
        Self { metric: self.metric.clone(), ..*self }
    }
}

impl<F: Float, S: Sync, M: Distance<S, F>> Sets<F> for Between<'_, S, M> {
    fn measure(&self, swapped: bool) -> Result<Box<dyn Measure<F> + '_>> {
        match swapped {
            false => self.metric.measure(self.queries, self.targets),
            true => self.metric.measure(self.targets, self.queries),
        }
    }

    fn points(&self) -> Option<[&Points<'_, F>; 2]> {
        Some([self.metric.points(self.queries)?, self.metric.points(self.targets)?])
    }

    fn built_in(&self) -> Option<&PointMetric> {
        self.metric.built_in()
    }
}

impl<F: Float> Sets<F> for Arc<dyn Sets<F> + '_> {
    fn measure(&self, swapped: bool) -> Result<Box<dyn Measure<F> + '_>> {
        (**self).measure(swapped)
    }

    fn points(&self) -> Option<[&Points<'_, F>; 2]> {
        (**self).points()
    }

    fn built_in(&self) -> Option<&PointMetric> {
        (**self).built_in()
    }
}

macro_rules! relations {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) => $keep:expr;)*) => {$(
        $(#[$doc])*
        #[allow(clippy::type_complexity)]
        pub fn $name<'a, Q: Set<'a>, T: Set<'a, Rows = Q::Rows>, M: Distance<Q::Rows, Q::Float>>(
            queries: &'a Q,
            targets: &'a T,
            space: &Space<M>,
            $($argument: $type),*
        ) -> Result<Relation<'a, Q::Float, Between<'a, Q::Rows, M>>> {
            Relation::new(queries, targets, space, $keep)
        }
    )*};
}

relations! {
    /// Each query's `k` closest targets, or all of them if there are fewer.
    closest(k: usize) => Keep::Closest { k, within: f64::INFINITY };
    /// Each query's `k` closest targets among those at most `r` away.
    closest_within(k: usize, r: f64) => Keep::Closest { k, within: r };
    /// Each query's `k` farthest targets, or all of them if there are fewer.
    farthest(k: usize) => Keep::Farthest { k };
    /// The pairs whose reported distance is at most `r`.
    within(r: f64) => Keep::Within { r };
    /// The pairs whose reported distance is more than `r`.
    beyond(r: f64) => Keep::Beyond { r };
    /// Every pair, with a lower bound on its distance from landmarks alone.
    lower_bound() => Keep::LowerBound;
    /// Every pair, with an upper bound on its distance from landmarks alone.
    upper_bound() => Keep::UpperBound;
}

impl<'a, F: Float, S: Sync, M: Distance<S, F>> Relation<'a, F, Between<'a, S, M>> {
    /// The relation that `keep` names.
    pub fn new(
        queries: &'a impl Set<'a, Rows = S>,
        targets: &'a impl Set<'a, Rows = S>,
        space: &Space<M>,
        keep: Keep,
    ) -> Result<Self> {
        let (queries, targets) = (queries.set(), targets.set());
        let sizes @ [m, n] = space.metric.measure(queries, targets)?.describe().sizes;
        Shape::check_rows(m.max(n))?;
        require!(
            m == n || !space.rules.paired,
            "`paired` needs a target for each query, but there are {m} queries and {n} targets"
        );
        keep.check()?;
        Ok(Self {
            sets: Between { queries, targets, metric: space.metric.clone() },
            rules: space.rules,
            keep,
            kernel: Kernel::new(keep.name()),
            pick: |problem: &Problem| crate::pick_landmark_def(Category::Fixed, problem),
            sizes,
            float: PhantomData,
        })
    }
}

impl<'a, F: Float, B: Sets<F>> Relation<'a, F, B> {
    /// The same relation, in a type that can hold any other.
    pub fn erased(self) -> AnyRelation<'a, F>
    where
        B: 'a,
    {
        let Self { sets, rules, keep, kernel, pick, sizes, float } = self;
        Relation { sets: Arc::new(sets), rules, keep, kernel, pick, sizes, float }
    }

    /// The pairs. Reading them again while neither set has changed costs nothing.
    pub fn pairs(&self) -> Result<Arc<Pairs<F>>> {
        match self.joined(false)? {
            Some(joined) => Ok(Arc::new(joined.pairs)),
            None => self.solve(|solver, request| solver.pairs(request)),
        }
    }

    /// The pairs, if the kernel has them and they are few; with `may_search` it may look for them.
    /// Periodic pairs lack their deltas, and sharded ones their rows, so neither count.
    pub(crate) fn few_pairs(&self, may_search: bool) -> Result<Option<Arc<Pairs<F>>>> {
        if self.sets.points().iter().flatten().any(|set| set.shard().is_some()) {
            return Ok(None);
        }
        self.read(|solver, request| match request.question.of.periodic {
            true => Ok(None),
            false => solver.few_pairs(request, may_search),
        })
    }

    /// The number of pairs. On a cluster, that of all processes.
    pub fn count(&self) -> Result<u64> {
        let own = self.count_by_query()?.into_iter().map(u64::from).sum();
        self.shard().map_or(Ok(own), |shard| Ok(shard.gather(&[own])?.concat().iter().sum()))
    }

    /// The number of pairs of each query.
    pub fn count_by_query(&self) -> Result<Vec<u32>> {
        match self.joined(true)? {
            Some(joined) => Ok(joined.counts),
            None => self.solve(|solver, request| solver.counts(request)),
        }
    }

    /// For each row of a set against itself, the lowest row that a chain of pairs connects it to,
    /// whichever way they point. The pairs are not stored.
    pub fn components(&self) -> Result<Vec<u32>> {
        self.require_whole("`components` needs all pairs")?;
        let [m, n] = self.sizes;
        require!(m == n, "`components` needs one set, but there are {m} queries and {n} targets");
        self.solve(|solver, request| solver.components(request))
    }

    /// For each query, the sums of `width` terms over its pairs, as a row of the result.
    ///
    /// `term(block, out)` writes term `c` of the block's pair `i` to `out[c * block.query.len() + i]`.
    /// Terms are added in the order of [`Pairs`], so the sums do not depend on the plan.
    pub fn sum_by_query(
        &self,
        width: usize,
        term: impl Fn(&PairBlock, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        match self.joined(false)? {
            Some(joined) => {
                self.read(|solver, request| solver.sums(request, Some(joined.pairs), width, &term))
            }
            None => self.solve(|solver, request| solver.sums(request, None, width, &term)),
        }
    }

    /// [`count_by_query`](Self::count_by_query) with the sets in each other's places.
    pub(crate) fn count_by_target(&self) -> Result<Vec<u32>> {
        self.solve_swapped(|solver, request, given| match given {
            Some(pairs) => {
                Ok((0..pairs.queries()).map(|at| pairs.range(at).len() as u32).collect())
            }
            None => solver.counts(request),
        })
    }

    /// [`sum_by_query`](Self::sum_by_query) with the sets in each other's places.
    pub(crate) fn sum_swapped(
        &self,
        width: usize,
        term: impl Fn(&PairBlock, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        self.solve_swapped(|solver, request, given| solver.sums(request, given, width, &term))
    }

    /// For each target, the total of `values[query]` over its pairs, each times `weights[query]`.
    /// In a loop, only the queries that changed targets are visited.
    pub fn totals_by_target(&self, values: &Points<F>, weights: Option<&[f64]>) -> Result<Totals> {
        let (queries, rows) = (self.sizes[0], values.len());
        require!(rows == queries, "there are {queries} queries but {rows} rows of values");
        let weights = weights.map(|all| self.shard().map_or(all, |shard| shard.part_of(all)));
        Totals::check_weights(weights, rows)?;
        self.solve(|solver, request| solver.totals(request, values, weights))?.across(self.shard())
    }

    /// For each target, the mean of `values[query]` over its pairs, or its row of `empty` if it has none.
    pub fn mean_by_target(
        &self,
        values: &Points<F>,
        empty: &Points<F>,
    ) -> Result<Points<'static, F>> {
        Points::new(
            self.totals_by_target(values, None)?.means(Some(empty.as_slice()))?,
            values.dim(),
        )
    }

    /// The plan that a search would follow, and why.
    pub fn plan(&self) -> Result<Plan> {
        self.read(|solver, request| solver.plan(request))
    }

    fn request<'s>(&'s self, measure: &'s dyn Measure<F>) -> Request<'s, F> {
        let question = Question { of: measure.describe(), rules: self.rules, keep: self.keep };
        Request {
            measure,
            question,
            name: self.kernel.name(),
            pick: self.pick,
            shard: self.shard(),
        }
    }

    /// [`read`](Self::read), for what searches among the targets of this process alone.
    fn solve<T>(
        &self,
        read: impl FnOnce(&mut dyn Solver<F>, &Request<F>) -> Result<T>,
    ) -> Result<T> {
        self.require_local()?;
        self.read(read)
    }

    fn read<T>(
        &self,
        read: impl FnOnce(&mut dyn Solver<F>, &Request<F>) -> Result<T>,
    ) -> Result<T> {
        let measure = self.sets.measure(false)?;
        self.kernel.with_solver(|solver| read(solver, &self.request(&*measure)))
    }

    /// Unless trading places gives the same pairs, `read` is also given them, turned around.
    fn solve_swapped<T>(
        &self,
        read: impl FnOnce(&mut dyn Solver<F>, &Request<F>, Option<Pairs<F>>) -> Result<T>,
    ) -> Result<T> {
        self.require_whole("a sum by target needs all pairs")?;
        let measure = self.sets.measure(true)?;
        let request = self.request(&*measure);
        let is_same = request.question.of.symmetric
            && matches!(self.keep, Keep::Within { .. } | Keep::Beyond { .. });
        let given = if is_same { None } else { Some(self.pairs()?.transposed(self.sizes[1])) };
        self.kernel.swapped().with_solver(|solver| read(solver, &request, given))
    }
}

impl<F: Float, B> fmt::Debug for Relation<'_, F, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Relation");
        fields.field("keep", &self.keep).field("sizes", &self.sizes).finish_non_exhaustive()
    }
}
