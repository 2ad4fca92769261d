//! Picking and joining rows.

use super::{Array, Block, Extent, Shape, store::first_unfit};
use crate::{Error, Result};

/// The row of `array` for each row number in `rows`.
pub fn select<'a>(array: Array<'a>, rows: Array<'a>) -> Result<Array<'a>> {
    let count = array.shape.rows()?;
    let name =
        if rows.shape.extent == Extent::Repeated { &array.shape.name } else { &rows.shape.name };
    let shape =
        Shape::new(name, rows.shape.extent, array.shape.dim).in_shard(rows.shape.shard.as_ref());
    if !rows.shape.names_own_rows {
        array.shape.require_whole("picking rows")?;
    }
    let first = array.shape.shard.as_ref().map_or(0, |shard| shard.rows().start);
    Ok(Array::new(shape, move |block, out| {
        let missing = |row: f64| {
            let name = &array.shape.name;
            Error::Invalid(format!("there is no row {row} in `{name}`, which has {count} rows"))
        };
        let mut numbers = rows.source.row_numbers(block);
        if first > 0 {
            numbers.iter_mut().flatten().for_each(|row| *row = row.wrapping_sub(first));
        }
        let rows = match numbers {
            Some(rows) if first_unfit(&rows, |row| row < count).is_none() => rows,
            _ => {
                let rows = rows.load(block, 1)?;
                if let Some(row) = first_unfit(&rows, |row| (0.0..count as f64).contains(&row)) {
                    return Err(missing(row));
                }
                rows.into_iter().map(|row| row as usize).collect()
            }
        };
        array.source.fill(Block::picked(&rows), out)
    }))
}

/// The rows of `array` where `mask` holds.
pub fn filter<'a>(array: Array<'a>, mask: Array<'a>) -> Result<Array<'a>> {
    mask.shape.require_whole("a mask")?;
    array.shape.require_rows_of(&mask.shape)?;
    let mask = mask.into_column::<bool>()?;
    let rows: Vec<_> =
        (0..).zip(mask).filter_map(|(row, is_kept): (i64, _)| is_kept.then_some(row)).collect();
    let name = format!("{}[...]", array.shape.name);
    select(array, Array::column(&name, rows))
}

/// `array`, which must have a row for each row of `set`.
pub fn tie<'a>(array: Array<'a>, set: Array) -> Result<Array<'a>> {
    // A whole array is picked from by the row numbers of the whole set.
    let whole = set.shape.shard.as_ref().filter(|_| array.shape.shard.is_none());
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
    let parts: Vec<_> = parts.into_iter().collect();
    let mut starts = vec![0];
    for part in &parts {
        part.shape.require_whole("`concat`")?;
        parts[0].shape.require_dim_of(&part.shape)?;
        starts.push(starts[starts.len() - 1] + part.shape.rows()?);
    }
    let dim = parts.iter().find_map(|part| part.shape.dim);
    let shape = Shape::new("concat(...)", Extent::Rows(starts[parts.len()]), dim);
    let width = shape.width();
    Ok(Array::new(shape, move |block, mut out| {
        let part_of = |row: &usize| starts.partition_point(|start| start <= row) - 1;
        for run in block.row_numbers().chunk_by(|a, b| part_of(a) == part_of(b)) {
            let part = part_of(&run[0]);
            let rows: Vec<_> = run.iter().map(|row| row - starts[part]).collect();
            let (filled, rest) = out.split_at_mut(run.len() * width);
            filled.copy_from_slice(&parts[part].load(Block::picked(&rows), width)?);
            out = rest;
        }
        Ok(())
    }))
}
