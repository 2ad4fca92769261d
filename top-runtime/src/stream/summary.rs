//! The summary of a stream so far, and the coreset that it gives.

use std::marker::PhantomData;

use super::{
    Batch, Stream,
    block::{Block, Rows, add_up, narrowed, widened},
    cells::Grid,
    forest::Forest,
    reduce::Reducer,
    sites::{Among, CLOSEST, Geometry, PointDistance, search},
    solve::{MAX_K, Solution, solve},
};
use crate::{
    Bytes, Error, Float, MIB, PointMetric, Points, Report, Result, Space, error::require,
    search::largest_coordinate,
};

/// The memory of a summary whose space sets none.
const MEMORY: usize = 128 * MIB;
/// The values of `f32` that are widened at once.
const PART: usize = 1 << 14;

/// Weighted points that stand for a stream.
#[derive(Clone, Debug, PartialEq)]
pub struct Coreset<F: Float> {
    /// The points.
    pub points: Points<'static, F>,
    /// The weight that each stands for.
    pub weights: Vec<f64>,
    /// The total of weight times distance by which the stream's points were moved to become these.
    /// The cost of any centers on the stream is within this of their cost here.
    pub error: f64,
}

impl<F: Float> Coreset<F> {
    /// `k` centers of low cost: [`kmedian_seeds`](super::kmedian_seeds), then
    /// [`medians`](super::medians) until none moves.
    pub fn solve(
        &self,
        space: &Space<impl PointDistance<F>>,
        k: usize,
        seed: u64,
    ) -> Result<Solution<F>> {
        solve(self, space, k, seed)
    }
}

/// Resumes from a saved summary.
impl<F: Float> From<Coreset<F>> for Stream<'_, F> {
    fn from(saved: Coreset<F>) -> Self {
        Self::weighted(saved.points, saved.weights).with_error(saved.error)
    }
}

/// Takes in points without end, in memory that grows with the logarithm of their number.
///
/// ```
/// use top_runtime::{Euclidean, Points, stream::Summary};
///
/// let mut summary = Summary::new(&Euclidean, 2, 0.1, 0)?;
/// summary.push(&Points::from(vec![[0.0, 0.0]; 1000]), None)?;
/// summary.push(&Points::from(vec![[3.0, 4.0]]), Some(&[2.5]))?;
/// assert_eq!(summary.coreset()?.weights, [1000.0, 2.5]);
/// assert_eq!(summary.solve()?.cost, 0.0);
/// # Ok::<(), top_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Summary<F: Float, M = PointMetric> {
    space: Space<M>,
    state: State,
    float: PhantomData<F>,
}

/// The part that does not depend on the types of points and distance, and so is compiled once.
#[derive(Clone, Debug)]
struct State {
    k: usize,
    eps: f64,
    seed: u64,
    memory: usize,
    /// Whether the stream is of `f32`.
    narrow: bool,
    /// Absent before the first point.
    forest: Option<Forest>,
    /// The rows pushed so far.
    seen: usize,
    /// The error of the saved summaries that were fed in.
    inherited: f64,
}

impl<F: Float, M: PointDistance<F>> Summary<F, M> {
    /// An empty summary for `k` centers, that aims for an error of at most `eps` times their cost.
    pub fn new(space: &Space<M>, k: usize, eps: f64, seed: u64) -> Result<Self> {
        require!((1..=MAX_K).contains(&k), "k must be from 1 to {MAX_K}, but it is {k}");
        require!(
            (0.0..f64::INFINITY).contains(&eps),
            "eps must be finite and 0 or more, but it is {eps}"
        );
        let (memory, narrow) = (space.rules.memory.unwrap_or(MEMORY), size_of::<F>() == 4);
        let state = State { k, eps, seed, memory, narrow, forest: None, seen: 0, inherited: 0.0 };
        Ok(Self { space: space.clone(), state, float: PhantomData })
    }

    /// Adds points, each of weight 1 unless `weights` says otherwise. A batch with a bad coordinate
    /// or weight is refused whole; the error counts rows from the start of the stream.
    pub fn push(&mut self, points: &Points<F>, weights: Option<&[f64]>) -> Result<()> {
        let (dim, seen) = (points.dim(), self.state.seen);
        if let Some((row, column, value)) = points.first_above(f64::MAX) {
            return Err(Error::NotFinite { row: seen + row, column, value });
        }
        let limit = largest_coordinate::<f64>(dim);
        if let Some((row, column, value)) = points.first_above(limit) {
            return Err(Error::TooLarge {
                row: seen + row,
                column,
                value,
                float: F::NAME,
                dim,
                limit,
            });
        }
        self.state.check_weights(weights, points.len())?;
        // Only `f32` is copied, and then a part at a time.
        let (geometry, step) = (Among::new(&self.space.metric), PART.div_ceil(dim));
        let step = if self.state.narrow { step } else { points.len().max(1) };
        if !points.is_empty() && !self.state.reducer(&geometry, dim)?.family.accepts(points) {
            let first = Points::new(points.row(0), dim)?;
            let check = search(&*self.space.metric.measure(points, &first)?, CLOSEST);
            check.map_err(|error| match seen {
                0 => error,
                _ => Error::Invalid(format!("counting from row {seen} of the stream, {error}")),
            })?;
        }
        for (part, values) in points.as_slice().chunks(step * dim).enumerate() {
            let weights = weights.map(|weights| &weights[part * step..][..values.len() / dim]);
            self.state.push(&geometry, Rows { values: &widened(values), weights, dim })?;
        }
        Ok(())
    }

    /// Adds all of a stream, or a saved [`Coreset`] with its error.
    pub fn extend<'a>(&mut self, stream: impl Into<Stream<'a, F>>) -> Result<()> {
        let stream = stream.into();
        let error = stream.error;
        require!(
            (0.0..f64::INFINITY).contains(&error),
            "an error must be finite and 0 or more, but it is {error}"
        );
        self.state.inherited = add_up(self.state.inherited, error);
        for batch in stream {
            let Batch { points, weights } = batch?;
            self.push(&points, weights.as_deref())?;
        }
        Ok(())
    }

    /// Adds all that `other` has seen, which must be under the same distance.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.state.merge(&Among::new(&self.space.metric), &other.state)
    }

    /// The coreset of all points so far. Asking changes nothing. If its error is over `eps` times
    /// the cost, the [`Report`] has a note of what was reached.
    pub fn coreset(&self) -> Result<Coreset<F>> {
        let block = self.state.finish(&Among::new(&self.space.metric))?;
        let values = narrowed(&block.values).into_owned();
        let (weights, error) = (block.weights.to_vec(), block.error);
        Ok(Coreset { points: Points::new(values, block.dim)?, weights, error })
    }

    /// Centers for all points so far. While there are fewer than `k` points, centers repeat.
    pub fn solve(&self) -> Result<Solution<F>> {
        self.coreset()?.solve(&self.space, self.state.k, self.state.seed)
    }
}

impl State {
    fn reducer<'a>(&self, geometry: &'a dyn Geometry, dim: usize) -> Result<Reducer<'a>> {
        let known = self.forest.as_ref().map_or(dim, |forest| forest.dim);
        require!(
            known == dim,
            "the stream has {known} coordinates, but from row {} on it has {dim}",
            self.seen
        );
        let family = geometry.sites(Rows { values: &[], weights: None, dim })?.family();
        require!(
            family.is_metric(),
            "a coreset's error rests on the triangle inequality, which this distance is not known to keep"
        );
        let Self { k, eps, seed, narrow, .. } = *self;
        Ok(Reducer { geometry, grid: Grid::new(family, dim, narrow), family, k, eps, seed })
    }

    fn forest(&mut self, dim: usize) -> &mut Forest {
        self.forest.get_or_insert_with(|| Forest::new(dim, self.k, self.memory))
    }

    fn check_weights(&self, weights: Option<&[f64]>, rows: usize) -> Result<()> {
        let Some(weights) = weights else { return Ok(()) };
        require!(weights.len() == rows, "there are {rows} rows but {} weights", weights.len());
        // Within these, no total of weights times distances can overflow.
        match weights.iter().position(|weight| !(0.0..=1e100).contains(weight)) {
            Some(row) => Err(Error::Invalid(format!(
                "a stream's weights must be from 0 to 1e100, but row {} has {:?}",
                self.seen + row,
                weights[row]
            ))),
            None => Ok(()),
        }
    }

    fn push(&mut self, geometry: &dyn Geometry, rows: Rows) -> Result<()> {
        let (reducer, forest) = (&self.reducer(geometry, rows.dim)?, self.forest(rows.dim));
        match rows.weights {
            None => forest.push(reducer, rows)?,
            Some(weights) => {
                let mut start = 0;
                for run in weights.split(|&weight| weight == 0.0) {
                    forest.push(reducer, rows.part(start, run.len()))?;
                    start += run.len() + 1;
                }
            }
        }
        self.seen += rows.len();
        Ok(())
    }

    fn merge(&mut self, geometry: &dyn Geometry, other: &Self) -> Result<()> {
        if let Some(theirs) = &other.forest {
            let reducer = self.reducer(geometry, theirs.dim)?;
            self.forest(theirs.dim).merge(&reducer, theirs)?;
        }
        self.seen += other.seen;
        self.inherited = add_up(self.inherited, other.inherited);
        Ok(())
    }

    fn finish(&self, geometry: &dyn Geometry) -> Result<Block> {
        let Some(forest) = &self.forest else { return Ok(Block::zeroed(0, 1)) };
        let reducer = self.reducer(geometry, forest.dim)?;
        let all = forest.union(&reducer)?.after(self.inherited);
        if all.len() == 0 {
            return Ok(all);
        }
        let (block, cost) = reducer.root(all)?;
        if block.error > self.eps * cost {
            let note = format!(
                "the summary's error is about {:.3} times the cost, not eps = {}: it could not do \
                 better in {} dimensions with {} of memory",
                block.error / cost,
                self.eps,
                block.dim,
                Bytes(self.memory)
            );
            Report::record(|report| report.note(&note));
        }
        Ok(block)
    }
}
