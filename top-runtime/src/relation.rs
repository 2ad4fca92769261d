//! The R of a problem: which pairs of queries and targets are wanted.

use std::sync::Arc;

use crate::{
    Error, Float, Kernel, PairBlock, Pairs, Plan, Points, Problem, Result, Shape, Space, Totals,
    error::require, kernel::Pick, plan::Category, search::Solver,
};

/// Which pairs a relation keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each is the function of the same name")]
pub enum Keep {
    Closest { k: usize, within: f64 },
    Farthest { k: usize },
    Within { r: f64 },
    Beyond { r: f64 },
    LowerBound,
    UpperBound,
}

/// A relation between two sets as they are now. Nothing is searched until it is read, so a count
/// or a sum never has to store the pairs.
#[derive(Clone, Debug)]
#[must_use = "a relation searches nothing until it is read"]
pub struct Relation<'a, F: Float> {
    pub(crate) queries: &'a Points<'a, F>,
    pub(crate) targets: &'a Points<'a, F>,
    pub(crate) space: Space,
    pub(crate) keep: Keep,
    pub(crate) kernel: Kernel,
    pub(crate) pick: Pick,
}

macro_rules! relations {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) => $keep:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, F: Float>(
            queries: &'a Points<'a, F>,
            targets: &'a Points<'a, F>,
            space: &Space,
            $($argument: $type),*
        ) -> Result<Relation<'a, F>> {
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

impl<'a, F: Float> Relation<'a, F> {
    /// The relation that `keep` names.
    pub fn new(
        queries: &'a Points<'a, F>,
        targets: &'a Points<'a, F>,
        space: &Space,
        keep: Keep,
    ) -> Result<Self> {
        if queries.dim() != targets.dim() && !queries.is_empty() && !targets.is_empty() {
            return Err(Error::Dimensions { queries: queries.dim(), targets: targets.dim() });
        }
        let (m, n) = (queries.len(), targets.len());
        Shape::check_rows(m.max(n))?;
        require!(
            queries.dim() <= MAX_DIM,
            "the points have {} coordinates, but the limit is {MAX_DIM}",
            queries.dim()
        );
        require!(
            m == n || !space.paired,
            "`paired` needs a target for each query, but there are {m} queries and {n} targets"
        );
        keep.check()?;
        let pick = |problem: &Problem| crate::pick_landmark_def(Category::Fixed, problem);
        Ok(Self {
            queries,
            targets,
            space: space.clone(),
            keep,
            kernel: Kernel::new(keep.name()),
            pick,
        })
    }

    /// The pairs. Reading them again while neither set has changed costs nothing.
    pub fn pairs(&self) -> Result<Arc<Pairs<F>>> {
        self.solve(|solver| solver.pairs(self))
    }

    /// The number of pairs.
    pub fn count(&self) -> Result<u64> {
        Ok(self.count_by_query()?.into_iter().map(u64::from).sum())
    }

    /// The number of pairs of each query.
    pub fn count_by_query(&self) -> Result<Vec<u32>> {
        self.solve(|solver| solver.counts(self))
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
        self.solve(|solver| solver.sums(self, width, &term))
    }

    /// For each target, the total of `values[query]` over its pairs, each times `weights[query]`.
    /// In a loop, only the queries that changed targets are visited.
    pub fn totals_by_target(&self, values: &Points<F>, weights: Option<&[f64]>) -> Result<Totals> {
        let (queries, rows) = (self.queries.len(), values.len());
        require!(rows == queries, "there are {queries} queries but {rows} rows of values");
        Totals::check_weights(weights, rows)?;
        self.solve(|solver| solver.totals(self, values, weights))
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
        self.solve(|solver| solver.plan(self))
    }

    fn solve<T>(&self, read: impl FnOnce(&mut dyn Solver<F>) -> T) -> T {
        self.kernel.with_solver(read)
    }
}

/// Above this, the rounding of an `f32` distance could exceed the slack that bounds allow for it.
const MAX_DIM: usize = 1 << 20;

impl Keep {
    pub(crate) fn check(self) -> Result<()> {
        if let Self::Closest { within: r, .. } | Self::Within { r } | Self::Beyond { r } = self {
            require!(r >= 0.0, "a radius must be 0 or more, but it is {r}");
        }
        Ok(())
    }

    fn name(self) -> &'static str {
        match self {
            Self::Closest { .. } => "closest",
            Self::Farthest { .. } => "farthest",
            Self::Within { .. } => "within",
            Self::Beyond { .. } => "beyond",
            Self::LowerBound => "lower_bound",
            Self::UpperBound => "upper_bound",
        }
    }
}
