//! Reductions over rows.

use super::element::Slice;
use super::extreme::first_extreme;
use super::{Array, Extent, Name, Reduced, Shape, order, size, store::require_room, total::total};
use crate::{
    Error, Result, Totals, cluster::not_distributed, error::require, rigid::group_normals,
};

/// What a reduction computes for each group. Rows of weight 0 take no part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// The sum, exact and then rounded once.
    Sum,
    /// The mean.
    Mean,
    /// The number of rows, or their total weight.
    Count,
    /// The least value of each coordinate.
    Min,
    /// The greatest value of each coordinate.
    Max,
    /// The first row with the least value of a column.
    Argmin,
    /// The first row with the greatest value of a column.
    Argmax,
    /// The middle value of a column, or the mean of the two in the middle.
    Median,
    /// The value of a column with the most weight, and the least of those that tie.
    Mode,
    /// The unit normal of the plane that best fits some points, or zero if they fix none.
    Normal,
}

impl Reduction {
    pub(super) fn wants_least(self) -> bool {
        matches!(self, Self::Min | Self::Argmin)
    }

    /// The result, given the first row that has the least or greatest value.
    pub(super) fn of_extreme(self, (row, value): (usize, f64)) -> f64 {
        if matches!(self, Self::Argmin | Self::Argmax) { row as f64 } else { value }
    }
}

/// Which rows are reduced together.
pub enum Groups<'a> {
    /// All of them, into a single row.
    All,
    /// Those with the same number, into as many rows as the second field says.
    By(Array<'a>, i64),
}

/// Reduces the rows of `values`.
pub fn reduce(
    reduction: Reduction,
    values: Array,
    weights: Option<Array>,
    groups: Groups,
) -> Result<Reduced> {
    use Reduction::*;

    let is_plain =
        weights.is_none() && matches!(groups, Groups::All) && values.shape.shard.is_none();
    if is_plain && reduction == Count {
        return Ok(Reduced::single(Some(values.shape.rows()? as f64), values));
    } else if is_plain && values.shape.dim.is_none() {
        if reduction == Sum {
            return Ok(Reduced::single(Some(total(&values)?), values));
        } else if let Min | Max | Argmin | Argmax = reduction {
            let best = first_extreme(&values, reduction.wants_least())?;
            return Ok(Reduced::single(best.map(|best| reduction.of_extreme(best)), values));
        }
    }
    let dim = values.shape.dim.filter(|_| reduction != Count);
    let Grouping { rows, shape, by, count, weights } = Grouping::of(&values, dim, weights, groups)?;
    let (by, weights, values) = (by.as_deref(), weights.as_deref(), values.stretched(&rows));
    // On a cluster, groups that are not this process's own have rows in every process.
    let across = rows.shard.as_deref().filter(|_| shape.shard.is_none());
    match reduction {
        Count | Sum | Mean => {
            let terms =
                if reduction == Count { Array::scalar(0.0).stretched(&rows) } else { values };
            Reduced::of_totals(
                reduction,
                shape,
                &totals(terms, by, count, weights)?.across(across)?,
            )
        }
        _ if across.is_some() => {
            Err(not_distributed(&format!("{reduction:?} needs all rows of `{}`", rows.name)))
        }
        Normal => {
            let (points, width) = (values.into_column()?, shape.width());
            let rows = points.chunks_exact(width).enumerate().map(|(row, point)| {
                (by.map_or(0, |by| by[row] as usize), point, weights.map_or(1.0, |all| all[row]))
            });
            let (normals, empty) = group_normals(rows, width, count)?;
            Ok(Reduced::new(shape, normals, empty))
        }
        _ => {
            let rows =
                order::Rows { values: &values.into_column()?, width: shape.width(), by, weights };
            let (values, empty) = rows.reduce(reduction, count);
            Ok(Reduced::new(shape, values, empty))
        }
    }
}

/// The group and the weight of each row of a reduction.
pub(super) struct Grouping {
    /// The shape of what is reduced, and that of the result.
    pub rows: Shape,
    pub shape: Shape,
    pub by: Option<Vec<u32>>,
    pub count: usize,
    pub weights: Option<Vec<f64>>,
}

impl Grouping {
    /// `dim` is that of the result.
    pub fn of(
        values: &Array,
        dim: Option<usize>,
        weights: Option<Array>,
        groups: Groups,
    ) -> Result<Self> {
        let (by, count) = match groups {
            Groups::All => (None, 1),
            Groups::By(by, count) => (Some(by), size("the number of groups", count)?),
        };
        let rows = Shape::shared_by(
            [values].into_iter().chain(&weights).chain(&by).map(|all| &all.shape),
        )?;
        let own =
            by.iter().filter(|by| by.shape.names_own_rows).find_map(|by| by.shape.shard.clone());
        let groups = own.as_ref().map_or(0..count, |shard| shard.rows());
        let count = groups.len();
        let shape = Shape::of_groups(values.shape.name.clone(), by.as_ref().map(|_| count), dim)?
            .in_shard(own.as_deref());
        let by = by.map(|by| group_numbers(by.stretched(&rows), groups)).transpose()?;
        let weights =
            weights.map(|weights| weights.stretched(&rows).into_column::<f64>()).transpose()?;
        Totals::check_weights(weights.as_deref(), rows.rows()?)?;
        Ok(Self { rows, shape, by, count, weights })
    }
}

fn group_numbers(by: Array, groups: std::ops::Range<usize>) -> Result<Vec<u32>> {
    let (name, count) = (&by.shape.name, groups.len());
    by.all_positions_in(groups, &|group| {
        Error::Invalid(format!("`{name}` names group {group}, but there are {count} groups"))
    })
}

fn totals(
    values: Array,
    by: Option<&[u32]>,
    count: usize,
    weights: Option<&[f64]>,
) -> Result<Totals> {
    let width = values.shape.width();
    let Some(weights) = weights else {
        return match values.stored().filter(|_| values.shape.dim.is_some()) {
            Some(Slice::F32(points)) => Totals::of(points, width, by, count, None),
            Some(Slice::F64(points)) => Totals::of(points, width, by, count, None),
            _ => Totals::of(&values.into_column::<f64>()?, width, by, count, None),
        };
    };
    // A row of weight 0 may hold anything, infinity included.
    let counted = super::map([values, Array::column("weights", weights)], |[value, weight]| {
        if weight == 0.0 { 0.0 } else { value }
    });
    Totals::of(&counted?.into_column::<f64>()?, width, by, count, Some(weights))
}

impl Shape {
    /// The shape of a reduction into `groups` rows, or else into one.
    pub(super) fn of_groups(name: Name, groups: Option<usize>, dim: Option<usize>) -> Result<Self> {
        // An exact sum keeps a few numbers for each value and for the weight.
        require_room::<[f64; 4]>(groups.unwrap_or(1), dim.unwrap_or(1) + 1)?;
        require!(
            groups.is_none_or(|groups| u32::try_from(groups).is_ok()),
            "there are at most 2^32 groups"
        );
        Ok(Self::new(name, groups.map_or(Extent::Repeated, Extent::Rows), dim))
    }
}
