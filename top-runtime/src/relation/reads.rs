//! Reading a relation: its pairs, counts and sums.

use std::sync::Arc;

use super::{Keep, Relation, Sets};
use crate::{
    Float, PairBlock, Pairs, Plan, Points, Result, Totals,
    error::require,
    search::{Measure, Question, Request, Solver},
};

impl<F: Float, B: Sets<F>> Relation<'_, F, B> {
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

    pub(super) fn request<'s>(&'s self, measure: &'s dyn Measure<F>) -> Request<'s, F> {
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
    pub(super) fn solve<T>(
        &self,
        read: impl FnOnce(&mut dyn Solver<F>, &Request<F>) -> Result<T>,
    ) -> Result<T> {
        self.require_local()?;
        self.read(read)
    }

    pub(super) fn read<T>(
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
