//! The R of a problem: which pairs of queries and targets are wanted.

use std::sync::Arc;

use crate::{
    Error, Float, Kernel, PairBlock, Pairs, Plan, Points, Problem, Result, Shape, Space, Totals,
    error::require,
    kernel::Pick,
    periodic::Lattice,
    plan::Category,
    search::{Radial, Solver},
    vector::{minus, padded},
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
    pub(crate) lattice: Option<Lattice>,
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
        let dim = if targets.is_empty() { queries.dim() } else { targets.dim() };
        let lattice = space.cell.as_ref().map(|cell| cell.lattice(dim)).transpose()?;
        if let Some(lattice) = &lattice {
            lattice.check(keep, n, queries.magnitudes().union(targets.magnitudes()).most)?;
        }
        let pick = |problem: &Problem| crate::pick_landmark_def(Category::Fixed, problem);
        Ok(Self {
            queries,
            targets,
            space: space.clone(),
            lattice,
            keep,
            kernel: Kernel::new(keep.name()),
            pick,
        })
    }

    /// The pairs. Reading them again while neither set has changed costs nothing.
    pub fn pairs(&self) -> Result<Arc<Pairs<F>>> {
        self.solve(|solver| solver.pairs(self))
    }

    /// For each of the [`pairs`](Self::pairs), how many times each lattice vector is added to its
    /// target to give the image that was measured. In open space all are 0.
    pub fn shifts(&self) -> Result<Vec<[i32; 3]>> {
        self.solve(|solver| solver.shifts(self))
    }

    /// For each of the [`pairs`](Self::pairs), its query minus the image of its target, row after row.
    pub fn deltas(&self) -> Result<Vec<f64>> {
        let (pairs, dim) = (self.pairs()?, self.queries.dim());
        let mut deltas = Vec::with_capacity(pairs.len() * dim);
        for (&query, &target) in pairs.query().iter().zip(pairs.target()) {
            deltas.extend((0..dim).map(|axis| self.gap(query, target, axis)));
        }
        if let Some(lattice) = &self.lattice {
            for (delta, shift) in deltas.chunks_exact_mut(dim).zip(self.shifts()?) {
                delta.copy_from_slice(&minus(padded(delta), lattice.offset(shift))[..dim]);
            }
        }
        Ok(deltas)
    }

    fn gap(&self, query: u32, target: u32, axis: usize) -> f64 {
        self.queries.row(query as usize)[axis].to_f64()
            - self.targets.row(target as usize)[axis].to_f64()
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

    /// For each query, the sum over its pairs of `term` of their squared distance, such as an energy.
    ///
    /// Under a Verlet list a set against itself takes no square root, and computes each term once for
    /// both ends. The pairs are the same under every plan, but the sums may then differ by rounding,
    /// and `term` may also be given squares beyond the radius, whose values are dropped.
    pub fn sum_radial(&self, term: impl Fn(f64) -> f64 + Sync) -> Result<Vec<f64>> {
        self.radial(&Radial { factor: &by_block(term), times_delta: false })
    }

    /// Like [`sum_radial`](Self::sum_radial), but each term is the pair's delta times `factor` of its
    /// squared distance, such as a central force.
    pub fn sum_deltas(&self, factor: impl Fn(f64) -> f64 + Sync) -> Result<Points<'static, F>> {
        let sums = self.radial(&Radial { factor: &by_block(factor), times_delta: true })?;
        Points::new(sums.into_iter().map(F::from_f64).collect::<Vec<_>>(), self.queries.dim())
    }

    pub(crate) fn radial(&self, radial: &Radial) -> Result<Vec<f64>> {
        if let Some(sums) = self.solve(|solver| solver.radial(self, radial))? {
            return Ok(sums);
        }
        let dim = self.queries.dim();
        self.sum_by_query(radial.width(dim), |pairs, terms| {
            let (len, mut factors) = (pairs.query.len(), [0.0; PairBlock::MAX]);
            let squares: Vec<_> =
                pairs.distance.iter().map(|distance| distance * distance).collect();
            (radial.factor)(&squares, &mut factors[..len]);
            for (axis, terms) in terms.chunks_exact_mut(len).enumerate() {
                for (pair, term) in terms.iter_mut().enumerate() {
                    *term = factors[pair]
                        * match (radial.times_delta, &self.lattice) {
                            (false, _) => 1.0,
                            (true, Some(_)) => pairs.delta[pair * dim + axis],
                            (true, None) => self.gap(pairs.query[pair], pairs.target[pair], axis),
                        };
                }
            }
        })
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

fn by_block(function: impl Fn(f64) -> f64 + Sync) -> impl Fn(&[f64], &mut [f64]) + Sync {
    move |squares, values| {
        crate::array::vectorized(
            #[inline(always)]
            || {
                values
                    .iter_mut()
                    .zip(squares)
                    .for_each(|(value, &square)| *value = function(square))
            },
        );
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
