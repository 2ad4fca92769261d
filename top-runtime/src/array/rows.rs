//! Picking and joining rows.

use std::ops::Range;

use super::block::{Block, Rows, fill_blocks, first_unfit, positions};
use super::source::Source;
use super::{Array, Extent, Shape, vectorized};
use crate::{Error, Result};

/// What errors call the function `concat`, and its result.
pub(super) const CONCAT: &str = "`concat`";
pub(super) const CONCATENATED: &str = "concat(...)";

impl Array<'_> {
    /// The block's values as positions in the range `among`. A value outside it is `missing`.
    fn positions_in(
        &self,
        among: &Range<usize>,
        block: Block,
        missing: impl Fn(f64) -> Error,
    ) -> Result<Vec<usize>> {
        let (first, count) = (among.start, among.len());
        if let Source::RowNumbers(rows) = &self.source {
            let mut rows = rows(block);
            if first > 0 {
                rows.iter_mut().for_each(|row| *row = row.wrapping_sub(first));
            }
            let unfit = vectorized(
                #[inline(always)]
                || first_unfit(&rows, |row| row < count),
            );
            return unfit.map_or(Ok(rows), |row| Err(missing(row.wrapping_add(first) as f64)));
        }
        let rows = self.view(block, 1)?;
        match first_unfit(&rows, |row| (first as f64..among.end as f64).contains(&row)) {
            Some(row) => Err(missing(row)),
            None => Ok(rows.iter().map(|&row| row as usize - first).collect()),
        }
    }

    /// The same for all rows of a column, in a range of at most 2^32.
    pub(super) fn all_positions_in(
        &self,
        among: Range<usize>,
        missing: &(dyn Fn(f64) -> Error + Sync),
    ) -> Result<Vec<u32>> {
        let mut all = vec![0; self.shape.values::<u32>()?];
        fill_blocks(&mut all, 1, |rows, out| {
            let found = self.positions_in(&among, Block::run(rows), missing)?;
            out.iter_mut().zip(found).for_each(|(out, at)| *out = at as u32);
            Ok(())
        })?;
        Ok(all)
    }
}

/// The row of `array` for each row number in `rows`.
pub fn select<'a>(array: Array<'a>, rows: Array<'a>) -> Result<Array<'a>> {
    let count = array.shape.rows()?;
    let named = if rows.shape.extent == Extent::Repeated { &array } else { &rows };
    let shape = Shape::new(named.shape.name.clone(), rows.shape.extent, array.shape.dim)
        .in_shard(rows.shape.shard.as_deref());
    if !rows.shape.names_own_rows {
        array.shape.require_whole("picking rows")?;
    }
    if let (&Source::Lent(values), &Source::Scalar(row)) = (&array.source, &rows.source)
        && (0.0..count as f64).contains(&row)
    {
        let start = row as usize * shape.width();
        return Ok(Array { source: Source::Row(values.part(start..start + shape.width())), shape });
    }
    let first = array.shape.shard.as_deref().map_or(0, |shard| shard.rows().start);
    Ok(Array::new(shape, move |block, out| {
        let missing = |row: f64| {
            let name = &array.shape.name;
            Error::Invalid(format!("there is no row {row} in `{name}`, which has {count} rows"))
        };
        array.fill(Block::picked(&rows.positions_in(&(first..first + count), block, missing)?), out)
    }))
}

/// The rows of `array` where `mask` holds.
pub fn filter<'a>(mut array: Array<'a>, mask: Array<'a>) -> Result<Array<'a>> {
    mask.shape.require_whole("a mask")?;
    array.shape.require_rows_of(&mask.shape)?;
    array.shape.require_whole("picking rows")?;
    let (mask, name) = (mask.into_column::<bool>()?, [&array.shape.name, "[...]"].concat());
    if first_unfit(&mask, |is_kept| is_kept).is_none() {
        array.shape = Shape::new(name, Extent::Rows(mask.len()), array.shape.dim);
        return Ok(array);
    }
    let kept = positions(&mask);
    Ok(Array::new(
        Shape::new(name, Extent::Rows(kept.len()), array.shape.dim),
        move |block, out| match block.rows {
            Rows::Run { first, len } => array.fill(Block::picked(&kept[first..][..len]), out),
            Rows::Picked(rows) => {
                array.fill(Block::picked(&Vec::from_iter(rows.iter().map(|&row| kept[row]))), out)
            }
        },
    ))
}

/// `array`, which must have a row for each row of `set`.
pub fn tie<'a>(array: Array<'a>, set: Array) -> Result<Array<'a>> {
    // A whole array is picked from by the row numbers of the whole set.
    let whole = set.shape.shard.as_deref().filter(|_| array.shape.shard.is_none());
    let extent = whole.map_or(set.shape.extent, |shard| Extent::Rows(shard.total()));
    array.shape.require_rows_of(&Shape { extent, ..set.shape })?;
    Ok(array)
}

/// `column`, which on a cluster comes from this process's shard of `set`.
pub fn beside<'a>(mut column: Array<'a>, set: Array) -> Result<Array<'a>> {
    column.shape.shard = set.shape.shard;
    Ok(column)
}

/// The rows of all `parts`, one after another. A scalar or a single point is one row.
pub fn concat<'a>(parts: impl IntoIterator<Item = Array<'a>>) -> Result<Array<'a>> {
    concat_spans(parts.into_iter().map(|part| (0..0, part)).collect())
}

/// Each part comes with room for the rows that it takes in the result.
fn concat_spans(mut parts: Vec<(Range<usize>, Array)>) -> Result<Array> {
    let mut rows = 0;
    for (span, part) in &mut parts {
        part.shape.require_whole(CONCAT)?;
        *span = rows..rows + part.shape.rows()?;
        rows = span.end;
    }
    parts.iter().try_for_each(|(_, part)| parts[0].1.shape.require_dim_of(&part.shape))?;
    let dim = parts.iter().find_map(|(_, part)| part.shape.dim);
    let width = dim.unwrap_or(1);
    Ok(Array::new(Shape::new(CONCATENATED, Extent::Rows(rows), dim), move |block, mut out| {
        let mut append = |part: &Array, block: Block| {
            let room = out.split_off_mut(..block.len() * width).expect("each row is in one part");
            part.fill_at(block, width, room)
        };
        match block.rows {
            Rows::Run { first, len } => parts.iter().try_for_each(|(span, part)| {
                let [from, to] =
                    [first, first + len].map(|row| row.clamp(span.start, span.end) - span.start);
                if from < to { append(part, Block::run(from..to)) } else { Ok(()) }
            }),
            Rows::Picked(rows) => {
                let part_of = |row: usize| parts.partition_point(|(span, _)| span.end <= row);
                rows.chunk_by(|&a, &b| part_of(a) == part_of(b)).try_for_each(|run| {
                    let (span, part) = &parts[part_of(run[0])];
                    let own = Vec::from_iter(run.iter().map(|row| row - span.start));
                    append(part, Block::picked(&own))
                })
            }
        }
    }))
}
