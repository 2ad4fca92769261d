//! The reductions over the pairs of a relation that need no stored pairs.

use std::sync::OnceLock;

use super::block::{Block, first_unfit};
use super::kept::{Kept, widened};
use super::pairs::first_row;
use super::{Array, Extent, Reduced, Reduction, Shape, map};
use crate::{Error, Float, PairBlock, Points, Relation, Result, Sets};
use crate::{cluster::Shard, error::require};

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
    let shape = Shape::per(&relation, Per::Target, Some(values.dim()))?;
    Reduced::of_totals(reduction, shape, &relation.totals_by_target(values, weights.as_deref())?)
}

/// `relation`, for the first of several reductions. If its pairs are few, its kernel now has them,
/// and one search serves all.
pub fn shared<F: Float, B: Sets<F>>(relation: Relation<F, B>) -> Result<Relation<F, B>> {
    relation.few_pairs(true)?;
    Ok(relation)
}

/// The sum, mean or count of streamed `values` over the pairs of `relation`, which are not stored.
pub fn reduce_pairs<F: Float>(
    reduction: Reduction,
    values: Array,
    weights: Option<Array>,
    relation: Relation<F, impl Sets<F>>,
    per: Per,
) -> Result<Reduced> {
    let dim = values.shape.dim.filter(|_| reduction != Reduction::Count);
    let shape = Shape::per(&relation, per, dim)?;
    let kept = relation.few_pairs(false)?;
    if (reduction, weights.is_none(), kept.is_none()) == (Reduction::Count, true, true) {
        return Ok(Reduced::new(shape, counts(&relation, per)?, Vec::new()));
    }
    let sums_of = |terms: &[&Array]| {
        let sums = match &kept {
            Some(pairs) => {
                let (pairs, side) = (Kept::new(pairs), usize::from(per == Per::Target));
                terms.iter().map(|term| pairs.sums(term, side, relation.sizes[side])).collect()
            }
            None => searched_sums(&relation, per, terms),
        }?;
        let total = |(sums, term): (Vec<f64>, &&Array)| match per {
            Per::Relation => relation.total(&sums, term.shape.width()),
            _ => Ok(sums),
        };
        sums.into_iter().zip(terms).map(total).collect()
    };
    from_sums(reduction, shape, values, weights, &sums_of)
}

/// For each of some terms, a row of sums for each group.
type Sums = Result<Vec<Vec<f64>>>;

fn from_sums(
    reduction: Reduction,
    shape: Shape,
    values: Array,
    weights: Option<Array>,
    sums_of: &dyn Fn(&[&Array]) -> Sums,
) -> Result<Reduced> {
    let is_streamed = |term: &Array| !matches!(term.shape.extent, Extent::Rows(_));
    require!(
        weights.iter().chain([&values]).all(is_streamed),
        "`reduce_pairs` needs values over streamed pairs"
    );
    let (weights, one) = (weights.map(checked), Array::scalar(1.0));
    let values = match &weights {
        Some(weights) => weighted(values, weights.borrowed())?,
        None => values,
    };
    let weights = weights.as_ref().unwrap_or(&one);
    let mut sums = match reduction {
        Reduction::Count => sums_of(&[weights]),
        Reduction::Sum => sums_of(&[&values]),
        Reduction::Mean => sums_of(&[&values, weights]),
        other => Err(Error::Invalid(format!("{other:?} needs stored pairs"))),
    }?;
    Ok(match (sums.swap_remove(0), sums.pop()) {
        (sums, Some(weights)) => Reduced::means(shape, sums, weights),
        (sums, None) => Reduced::new(shape, sums, Vec::new()),
    })
}

impl Shape {
    /// The shape of a reduction over the pairs of `relation`.
    pub(super) fn per<F: Float>(
        relation: &Relation<F, impl Sets<F>>,
        per: Per,
        dim: Option<usize>,
    ) -> Result<Self> {
        let groups =
            (per != Per::Relation).then(|| relation.sizes[usize::from(per == Per::Target)]);
        let shape = Self::of_groups(relation.kernel.name().to_owned().into(), groups, dim)?;
        Ok(shape.in_shard(relation.shard().filter(|_| per == Per::Query)))
    }
}

fn checked(weights: Array) -> Array {
    Array::new(weights.shape.clone(), move |block, out| {
        weights.fill(block, out)?;
        let unfit = first_unfit(out, |weight| (0.0..f64::INFINITY).contains(&weight));
        unfit.map_or(Ok(()), |weight| {
            Err(weights.shape.unfit(weight, "a weight: finite, and 0 or more"))
        })
    })
}

/// A row of weight 0 may hold anything, infinity included.
fn weighted<'a>(values: Array<'a>, weights: Array<'a>) -> Result<Array<'a>> {
    map([values, weights], |[value, weight]| if weight == 0.0 { 0.0 } else { value * weight })
}

fn counts<F: Float>(relation: &Relation<F, impl Sets<F>>, per: Per) -> Result<Vec<f64>> {
    Ok(match per {
        Per::Relation => vec![relation.count()? as f64],
        Per::Target => widened(&relation.count_by_target()?),
        Per::Query => widened(&relation.count_by_query()?),
    })
}

/// By target, or else by query.
fn searched_sums<F: Float>(
    relation: &Relation<F, impl Sets<F>>,
    per: Per,
    terms: &[&Array],
) -> Sums {
    let width = terms.iter().map(|term| term.shape.width()).sum();
    let (first, failure) = (first_row(relation.shard()) as u32, OnceLock::new());
    let term = |pairs: &PairBlock, out: &mut [f64]| {
        if let Err(error) = fill_by_coordinate(terms, *pairs, first, per, out) {
            failure.get_or_init(|| error);
        }
    };
    let sums = match per {
        Per::Target => relation.sum_swapped(width, term)?,
        _ => relation.sum_by_query(width, term)?,
    };
    failure.into_inner().map_or_else(|| Ok(apart(sums, width, terms)), Err)
}

/// From rows that have the sums of all `terms` side by side.
fn apart(sums: Vec<f64>, width: usize, terms: &[&Array]) -> Vec<Vec<f64>> {
    if terms.len() == 1 {
        return vec![sums];
    }
    let mut end = 0;
    let own = |term: &&Array| {
        let columns = end..end + term.shape.width();
        let mut own = Vec::with_capacity(sums.len() / width * columns.len());
        sums.chunks_exact(width).for_each(|row| own.extend(row[columns.clone()].iter().copied()));
        end = columns.end;
        own
    };
    terms.iter().map(own).collect()
}

/// Writes all the pairs' values of one coordinate, then those of the next. The queries count from
/// `first`, and in a sum by target the search has the sets in each other's places.
fn fill_by_coordinate(
    terms: &[&Array],
    pairs: PairBlock,
    first: u32,
    per: Per,
    out: &mut [f64],
) -> Result<()> {
    let (opposite, renumbered): (Vec<_>, Vec<_>);
    let mut pairs = pairs;
    if first > 0 {
        renumbered = pairs.query.iter().map(|row| row + first).collect();
        pairs.query = &renumbered;
    }
    if per == Per::Target {
        std::mem::swap(&mut pairs.query, &mut pairs.target);
        opposite = pairs.delta.iter().map(|delta| 0.0 - delta).collect();
        pairs.delta = &opposite;
    }
    let mut coordinates = out.chunks_exact_mut(pairs.query.len().max(1));
    for term in terms {
        let width = term.shape.width();
        let values = term.view(Block::of_pairs(&pairs), width)?;
        for (coordinate, out) in (0..width).zip(&mut coordinates) {
            let rows = values.chunks_exact(width);
            out.iter_mut().zip(rows).for_each(|(out, row)| *out = row[coordinate]);
        }
    }
    Ok(())
}
