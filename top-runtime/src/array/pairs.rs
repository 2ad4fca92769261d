//! Arrays over the pairs of a relation, stored or streamed.

use std::sync::Arc;

use super::block::{Block, Rows, by_width};
use super::element::Slice;
use super::source::gather;
use super::store::require_room;
use super::{Array, Element, Extent, Name, Shape};
use crate::{Error, Float, PairBlock, Pairs, Points, Relation, Result, Sets};
use crate::{cluster::Shard, error::require};

impl Array<'_> {
    /// Each pair's query row. Errors call the pairs `name`.
    pub fn queries<F: Float>(name: impl Into<Name>, pairs: &Arc<Pairs<F>>) -> Self {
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
    pub fn targets<F: Float>(name: impl Into<Name>, pairs: &Arc<Pairs<F>>) -> Self {
        let pairs = Arc::clone(pairs);
        Self::of_row_numbers(Shape::of_pairs(name, &pairs), move |block| {
            pick(pairs.target(), block)
        })
    }

    /// Each pair's distance.
    pub fn distances<F: Float>(name: impl Into<Name>, pairs: &Arc<Pairs<F>>) -> Self {
        Self::held(Shape::of_pairs(name, pairs), Arc::clone(pairs), |all| F::slice(all.distance()))
    }

    /// The [delta](Relation::deltas) of each of the `pairs` of `relation`.
    pub fn deltas<F: Float>(
        name: impl Into<Name>,
        pairs: &Pairs<F>,
        relation: Relation<F, impl Sets<F>>,
    ) -> Result<Self> {
        Ok(Self::owned(Shape::of_pair_points(name, pairs, &relation)?, relation.deltas()?))
    }

    /// The [shift](Relation::shifts) of each, with as many coordinates as a point.
    pub fn shifts<F: Float>(
        name: impl Into<Name>,
        pairs: &Pairs<F>,
        relation: Relation<F, impl Sets<F>>,
    ) -> Result<Self> {
        let shape = Shape::of_pair_points(name, pairs, &relation)?;
        let (shifts, width) = (relation.shift_buffer()?, shape.width());
        Ok(Self::new(shape, move |block, out| {
            match block.rows {
                Rows::Run { first, len } => {
                    by_width!(width, widen(shifts[first..][..len].iter(), out))
                }
                Rows::Picked(rows) => widen(rows.iter().map(|&pair| &shifts[pair]), out, width),
            }
            Ok(())
        }))
    }

    /// The delta of each pair of a periodic relation over `set` that passes through `reduce_pairs`.
    pub fn streamed_deltas<F: Float>(set: &Points<F>) -> Self {
        let dim = set.dim();
        Self::new(Shape::streamed(Some(dim)), move |block, out| {
            require!(!passing(block).delta.is_empty(), "only a periodic relation streams deltas");
            gather(Slice::F64(passing(block).delta), dim, block, out);
            Ok(())
        })
    }

    /// The query row of each pair that passes through `reduce_pairs`.
    pub fn streamed_queries() -> Self {
        let shape = Shape { names_own_rows: true, ..Shape::streamed(None) };
        Self::of_row_numbers(shape, |block| pick(passing(block).query, block))
    }

    /// The target row of each pair that passes through `reduce_pairs`.
    pub fn streamed_targets() -> Self {
        Self::of_row_numbers(Shape::streamed(None), |block| pick(passing(block).target, block))
    }

    /// The distance of each pair that passes through `reduce_pairs`.
    pub fn streamed_distances() -> Self {
        Self::new(Shape::streamed(None), |block, out| {
            gather(Slice::F64(passing(block).distance), 1, block, out);
            Ok(())
        })
    }
}

/// The query minus the target of each pair that passes through `reduce_pairs`, in open space.
pub fn gaps<'a>(queries: Array<'a>, targets: Array<'a>) -> Result<Array<'a>> {
    #[inline(always)]
    fn subtract<F: Float>(
        sets: [&[F]; 2],
        first: usize,
        pairs: &PairBlock,
        out: &mut [f64],
        dim: usize,
    ) {
        let ends = pairs.query.iter().zip(pairs.target);
        for (out, (&query, &target)) in out.chunks_exact_mut(dim).zip(ends) {
            let from = &sets[0][(query as usize - first) * dim..][..dim];
            let to = &sets[1][target as usize * dim..][..dim];
            (0..dim).for_each(|axis| out[axis] = from[axis].to_f64() - to[axis].to_f64());
        }
    }
    queries.shape.require_dim_of(&targets.shape)?;
    targets.shape.require_whole("picking rows")?;
    let (dim, first) = (queries.shape.width(), first_row(queries.shape.shard.as_deref()));
    Ok(Array::new(Shape::streamed(Some(dim)), move |block, out| {
        let pairs = passing(block);
        match queries.stored().zip(targets.stored()) {
            Some((Slice::F32(a), Slice::F32(b))) => {
                by_width!(dim, subtract([a, b], first, pairs, out))
            }
            Some((Slice::F64(a), Slice::F64(b))) => {
                by_width!(dim, subtract([a, b], first, pairs, out))
            }
            _ => return Err(Error::Invalid("`gaps` needs the two sets themselves".into())),
        }
        Ok(())
    }))
}

/// Open space may have more than three axes, along which nothing is shifted.
#[inline(always)]
fn widen<'a>(shifts: impl Iterator<Item = &'a [i32; 3]>, out: &mut [f64], width: usize) {
    for (out, shift) in out.chunks_exact_mut(width).zip(shifts) {
        (0..width).for_each(|axis| out[axis] = shift.get(axis).map_or(0.0, |&shift| shift.into()));
    }
}

fn pick(numbers: &[u32], block: Block) -> Vec<usize> {
    match block.rows {
        Rows::Run { first, len } => numbers[first..][..len].iter().map(|&n| n as usize).collect(),
        Rows::Picked(rows) => rows.iter().map(|&row| numbers[row] as usize).collect(),
    }
}

pub(super) fn first_row(shard: Option<&Shard>) -> usize {
    shard.map_or(0, |shard| shard.rows().start)
}

fn passing<'b>(block: Block<'b>) -> &'b PairBlock<'b> {
    block.pairs.expect("only `reduce_pairs` computes a streamed array")
}

impl Shape {
    fn of_pair_points<F: Float>(
        name: impl Into<Name>,
        pairs: &Pairs<F>,
        relation: &Relation<F, impl Sets<F>>,
    ) -> Result<Self> {
        let (name, own) = (name.into(), relation.pairs()?);
        require!(
            std::ptr::eq(pairs, &*own) || *pairs == *own,
            "`{name}` is not the pairs of this relation"
        );
        let dim = relation.dim()?;
        require_room::<f64>(pairs.len(), 2 * dim)?;
        Ok(Self { dim: Some(dim), ..Self::of_pairs(name, pairs) })
    }

    fn of_pairs<F: Float>(name: impl Into<Name>, pairs: &Pairs<F>) -> Self {
        Self::new(name, Extent::Rows(pairs.len()), None).in_shard(pairs.shard())
    }
}
