//! Arrays over the pairs of a relation, and the reductions that need no stored pairs.

use std::iter::repeat;
use std::sync::{Arc, OnceLock};

use super::source::gather_rows;
use super::store::require_room;
use super::{Array, Block, Extent, Reduced, Reduction, Rows, Shape, Source, map};
use crate::{
    Error, Float, PairBlock, Pairs, Points, Relation, Result, Sets, cluster::Shard, error::require,
};

/// The groups of a reduction over pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Per {
    /// One group of all pairs.
    Relation,
    /// A group for each query.
    Query,
    /// A group for each target.
    Target,
}

impl<'a> Array<'a> {
    /// Each pair's query row. Errors call the pairs `name`.
    pub fn queries<F: Float>(name: &str, pairs: &Arc<Pairs<F>>) -> Self {
        let pairs = Arc::clone(pairs);
        let (shape, start) = (Shape::of_pairs(name, &pairs), first_row(pairs.shard()));
        Self::of_row_numbers(Shape { names_own_rows: true, ..shape }, move |block| {
            let mut rows = match block.rows {
                Rows::Run { first, len } => pairs.queries_of(first..first + len),
                Rows::Picked(rows) => pick(pairs.query(), Block::picked(rows)),
            };
            rows.iter_mut().for_each(|row| *row += start);
            rows
        })
    }

    /// Each pair's target row.
    pub fn targets<F: Float>(name: &str, pairs: &Arc<Pairs<F>>) -> Self {
        let pairs = Arc::clone(pairs);
        Self::of_row_numbers(Shape::of_pairs(name, &pairs), move |block| {
            pick(pairs.target(), block)
        })
    }

    /// Each pair's distance.
    pub fn distances<F: Float>(name: &str, pairs: &Arc<Pairs<F>>) -> Self {
        let pairs = Arc::clone(pairs);
        Self::new(Shape::of_pairs(name, &pairs), move |block, out| {
            gather_rows(pairs.distance(), 1, block, out)
        })
    }

    /// The [delta](Relation::deltas) of each of the `pairs` of `relation`.
    pub fn deltas<F: Float>(
        name: &str,
        pairs: &Pairs<F>,
        relation: Relation<F, impl Sets<F>>,
    ) -> Result<Self> {
        Ok(Self::computed(Shape::of_pair_points(name, pairs, &relation)?, relation.deltas()?))
    }

    /// The [shift](Relation::shifts) of each, with as many coordinates as a point.
    pub fn shifts<F: Float>(
        name: &str,
        pairs: &Pairs<F>,
        relation: Relation<F, impl Sets<F>>,
    ) -> Result<Self> {
        let shape = Shape::of_pair_points(name, pairs, &relation)?;
        let (shifts, width) = (relation.shift_buffer()?, shape.width());
        Ok(Self::new(shape, move |block, out| {
            let shifts = &*shifts;
            for (out, &pair) in out.chunks_exact_mut(width).zip(&*block.row_numbers()) {
                out.iter_mut()
                    .zip(shifts[pair].into_iter().chain(repeat(0)))
                    .for_each(|(out, shift)| *out = shift.into());
            }
            Ok(())
        }))
    }

    /// The delta of each pair of a periodic relation over `set` that passes through [`reduce_pairs`].
    pub fn streamed_deltas<F: Float>(set: &Points<F>) -> Self {
        let dim = set.dim();
        Self::new(Shape::streamed(Some(dim)), move |block, out| {
            require!(!passing(block).delta.is_empty(), "only a periodic relation streams deltas");
            gather_rows(passing(block).delta, dim, block, out)
        })
    }

    /// The query row of each pair that passes through [`reduce_pairs`].
    pub fn streamed_queries() -> Self {
        let shape = Shape { names_own_rows: true, ..Shape::streamed(None) };
        Self::of_row_numbers(shape, |block| pick(passing(block).query, block))
    }

    /// The target row of each pair that passes through [`reduce_pairs`].
    pub fn streamed_targets() -> Self {
        Self::of_row_numbers(Shape::streamed(None), |block| pick(passing(block).target, block))
    }

    /// The distance of each pair that passes through [`reduce_pairs`].
    pub fn streamed_distances() -> Self {
        Self::new(Shape::streamed(None), |block, out| {
            gather_rows(passing(block).distance, 1, block, out)
        })
    }

    fn of_row_numbers(shape: Shape, rows: impl Fn(Block) -> Vec<usize> + Send + Sync + 'a) -> Self {
        Self { shape, source: Box::new(RowNumbers(rows)) }
    }
}

/// A column of row numbers, which picks rows without passing through floats.
struct RowNumbers<R>(R);

impl<R: Fn(Block) -> Vec<usize> + Send + Sync> Source for RowNumbers<R> {
    fn fill(&self, block: Block, out: &mut [f64]) -> Result<()> {
        out.iter_mut().zip(self.0(block)).for_each(|(out, row)| *out = f64::from(row as u32));
        Ok(())
    }

    fn row_numbers(&self, block: Block) -> Option<Vec<usize>> {
        Some(self.0(block))
    }
}

fn pick(numbers: &[u32], block: Block) -> Vec<usize> {
    match block.rows {
        Rows::Run { first, len } => numbers[first..][..len].iter().map(|&n| n as usize).collect(),
        Rows::Picked(rows) => rows.iter().map(|&row| numbers[row] as usize).collect(),
    }
}

fn first_row(shard: Option<&Shard>) -> usize {
    shard.map_or(0, |shard| shard.rows().start)
}

fn passing<'b>(block: Block<'b>) -> &'b PairBlock<'b> {
    block.pairs.expect("only `reduce_pairs` computes a streamed array")
}

impl Shape {
    pub(super) fn streamed(dim: Option<usize>) -> Self {
        Self::new("the pairs", Extent::Streamed, dim)
    }

    fn of_pair_points<F: Float>(
        name: &str,
        pairs: &Pairs<F>,
        relation: &Relation<F, impl Sets<F>>,
    ) -> Result<Self> {
        let own = relation.pairs()?;
        require!(
            std::ptr::eq(pairs, &*own) || *pairs == *own,
            "`{name}` is not the pairs of this relation"
        );
        let dim = relation.dim()?;
        require_room::<f64>(pairs.len(), 2 * dim)?;
        Ok(Self { dim: Some(dim), ..Self::of_pairs(name, pairs) })
    }

    fn of_pairs<F: Float>(name: &str, pairs: &Pairs<F>) -> Self {
        Self::new(name, Extent::Rows(pairs.len()), None).in_shard(pairs.shard())
    }
}

/// The sum or mean of `values[query]` over the pairs of each target. While `values` and `weights`
/// stay the same, the relation's kernel visits only the queries that changed targets.
pub fn reduce_by_target<F: Float>(
    reduction: Reduction,
    values: &Points<F>,
    weights: Option<Array>,
    relation: Relation<F, impl Sets<F>>,
) -> Result<Reduced> {
    let is_whole = weights.as_ref().is_some_and(|weights| weights.shape.shard.is_none());
    let rows = relation.shard().filter(|_| is_whole).map_or(relation.sizes[0], Shard::total);
    let queries = Shape::new("the query set", Extent::Rows(rows), None);
    weights.iter().try_for_each(|weights| weights.shape.require_rows_of(&queries))?;
    let weights = weights.map(Array::into_column::<f64>).transpose()?;
    let shape =
        Shape::of_groups(relation.kernel.name(), Some(relation.sizes[1]), Some(values.dim()))?;
    Reduced::of_totals(reduction, shape, &relation.totals_by_target(values, weights.as_deref())?)
}

/// The sum, mean or count of streamed `values` over the pairs of `relation`, which are not stored.
pub fn reduce_pairs<F: Float>(
    reduction: Reduction,
    values: Array,
    weights: Option<Array>,
    relation: Relation<F, impl Sets<F>>,
    per: Per,
) -> Result<Reduced> {
    let sums = PairSums { relation, per };
    let groups =
        (per != Per::Relation).then(|| sums.relation.sizes[usize::from(per == Per::Target)]);
    let dim = values.shape.dim.filter(|_| reduction != Reduction::Count);
    let shard = sums.relation.shard().filter(|_| per == Per::Query);
    let shape = Shape::of_groups(sums.relation.kernel.name(), groups, dim)?.in_shard(shard);
    let width = shape.width();
    let (values, empty) = match (reduction, weights) {
        (Reduction::Count, None) => (sums.counts()?, Vec::new()),
        (Reduction::Count, Some(weights)) => (sums.of(&[checked(weights)])?, Vec::new()),
        (Reduction::Sum, None) => (sums.of(&[values])?, Vec::new()),
        (Reduction::Sum, Some(weights)) => {
            (sums.of(&[weighted(values, checked(weights))?])?, Vec::new())
        }
        (Reduction::Mean, weights) => {
            let weights = Arc::new(weights.map_or_else(|| Array::scalar(1.0), checked));
            let terms = [weighted(values, shared(&weights))?, shared(&weights)];
            means(&sums.of(&terms)?, width)
        }
        (other, _) => return Err(Error::Invalid(format!("{other:?} needs stored pairs"))),
    };
    Ok(Reduced::new(shape, values, empty))
}

fn shared<'a>(array: &Arc<Array<'a>>) -> Array<'a> {
    let array = Arc::clone(array);
    Array::new(array.shape.clone(), move |block, out| array.source.fill(block, out))
}

fn checked(weights: Array) -> Array {
    Array::new(weights.shape.clone(), move |block, out| {
        weights.source.fill(block, out)?;
        let unfit = out.iter().find(|weight| !(0.0..f64::INFINITY).contains(weight));
        unfit.map_or(Ok(()), |&weight| {
            Err(weights.shape.unfit(weight, "a weight: finite, and 0 or more"))
        })
    })
}

fn weighted<'a>(values: Array<'a>, weights: Array<'a>) -> Result<Array<'a>> {
    map([values, weights], |[value, weight]| if weight == 0.0 { 0.0 } else { value * weight })
}

/// From rows of `width` sums and then a weight: the means, and the groups of weight 0.
fn means(totals: &[f64], width: usize) -> (Vec<f64>, Vec<usize>) {
    let rows = || totals.chunks_exact(width + 1);
    let means = rows().flat_map(|row| row[..width].iter().map(move |sum| sum / row[width]));
    let empty = rows().enumerate().filter(|(_, row)| row[width] == 0.0);
    (means.collect(), empty.map(|(group, _)| group).collect())
}

/// Sums over the pairs of a relation, in groups.
struct PairSums<'a, F: Float, B> {
    relation: Relation<'a, F, B>,
    per: Per,
}

impl<F: Float, B: Sets<F>> PairSums<'_, F, B> {
    fn counts(&self) -> Result<Vec<f64>> {
        Ok(match self.per {
            Per::Relation => vec![self.relation.count()? as f64],
            Per::Target => self.relation.count_by_target()?.into_iter().map(f64::from).collect(),
            Per::Query => self.relation.count_by_query()?.into_iter().map(f64::from).collect(),
        })
    }

    /// For each group, the sums of the `terms` side by side.
    fn of(&self, terms: &[Array]) -> Result<Vec<f64>> {
        let is_streamed = |term: &Array| !matches!(term.shape.extent, Extent::Rows(_));
        require!(terms.iter().all(is_streamed), "`reduce_pairs` needs values over streamed pairs");
        let width = terms.iter().map(|term| term.shape.width()).sum();
        let failure = OnceLock::new();
        let term = |passed: &PairBlock, out: &mut [f64]| {
            let mut pairs = *passed;
            let (opposite, renumbered): (Vec<_>, Vec<_>);
            if let first @ 1.. = first_row(self.relation.shard()) {
                renumbered = pairs.query.iter().map(|row| row + first as u32).collect();
                pairs.query = &renumbered;
            }
            if self.per == Per::Target {
                std::mem::swap(&mut pairs.query, &mut pairs.target);
                opposite = pairs.delta.iter().map(|delta| 0.0 - delta).collect();
                pairs.delta = &opposite;
            }
            let block = Block { pairs: Some(&pairs), ..Block::run(0, pairs.query.len()) };
            if let Err(error) = fill_by_coordinate(terms, block, out) {
                failure.get_or_init(|| error);
            }
        };
        let sums = match self.per {
            Per::Target => self.relation.sum_swapped(width, term)?,
            _ => self.relation.sum_by_query(width, term)?,
        };
        match (failure.into_inner(), self.per) {
            (Some(error), _) => Err(error),
            (None, Per::Relation) => self.relation.total(&sums, width),
            (None, _) => Ok(sums),
        }
    }
}

/// Writes all of the block's values of one coordinate, then those of the next.
fn fill_by_coordinate(terms: &[Array], block: Block, out: &mut [f64]) -> Result<()> {
    let mut coordinates = out.chunks_exact_mut(block.len().max(1));
    for term in terms {
        let width = term.shape.width();
        let values = term.load(block, width)?;
        for (coordinate, out) in (0..width).zip(&mut coordinates) {
            out.iter_mut()
                .zip(values.chunks_exact(width))
                .for_each(|(out, row)| *out = row[coordinate]);
        }
    }
    Ok(())
}
