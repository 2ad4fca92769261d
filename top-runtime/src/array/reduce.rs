//! Reductions over rows, and what becomes of empty groups.

use super::{Array, Block, Extent, Shape, order, size, store::require_room, total::total};
use crate::{
    Error, Report, Result, Totals, cluster::not_distributed, error::require, rigid::group_normals,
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

/// Which rows are reduced together.
pub enum Groups<'a> {
    /// All of them, into a single row.
    All,
    /// Those with the same number, into as many rows as the second field says.
    By(Array<'a>, i64),
}

/// The result of a reduction, in which an empty group may still lack a value.
#[must_use]
pub struct Reduced {
    shape: Shape,
    values: Vec<f64>,
    /// The groups without a value.
    empty: Vec<usize>,
}

/// Reduces the rows of `values`.
pub fn reduce(
    reduction: Reduction,
    values: Array,
    weights: Option<Array>,
    groups: Groups,
) -> Result<Reduced> {
    let dim = values.shape.dim.filter(|_| reduction != Reduction::Count);
    let Grouping { rows, shape, by, count, weights } = Grouping::of(&values, dim, weights, groups)?;
    let (by, weights, values) = (by.as_deref(), weights.as_deref(), values.stretched(&rows));

    // On a cluster, groups that are not this process's own have rows in every process.
    if let Some(shard) = rows.shard.as_ref().filter(|_| shape.shard.is_none()) {
        let terms = match reduction {
            Reduction::Count => Array::scalar(0.0).stretched(&rows),
            Reduction::Sum | Reduction::Mean => values,
            _ => {
                return Err(not_distributed(&format!(
                    "{reduction:?} needs all rows of `{}`",
                    rows.name
                )));
            }
        };
        return Reduced::of_totals(
            reduction,
            shape,
            &totals(terms, by, count, weights)?.across(Some(shard))?,
        );
    }
    match (reduction, by, weights) {
        (Reduction::Count, None, None) => {
            Ok(Reduced::new(shape, vec![rows.rows()? as f64], Vec::new()))
        }
        (Reduction::Sum, None, None) if dim.is_none() => {
            Ok(Reduced::new(shape, vec![total(&values)?], Vec::new()))
        }
        (Reduction::Count, ..) => Reduced::of_totals(
            reduction,
            shape,
            &totals(Array::scalar(0.0).stretched(&rows), by, count, weights)?,
        ),
        (Reduction::Sum | Reduction::Mean, ..) => {
            Reduced::of_totals(reduction, shape, &totals(values, by, count, weights)?)
        }
        (Reduction::Normal, ..) => {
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
        let rows = Shape::shared([values].into_iter().chain(&weights).chain(&by))?;
        let own =
            by.iter().filter(|by| by.shape.names_own_rows).find_map(|by| by.shape.shard.clone());
        let groups = own.as_ref().map_or(0..count, |shard| shard.rows());
        let count = groups.len();
        let shape = Shape::of_groups(&values.shape.name, by.as_ref().map(|_| count), dim)?
            .in_shard(own.as_ref());
        let by =
            by.map(|by| group_numbers(by.stretched(&rows), groups.start, count)).transpose()?;
        let weights =
            weights.map(|weights| weights.stretched(&rows).into_column::<f64>()).transpose()?;
        Totals::check_weights(weights.as_deref(), rows.rows()?)?;
        Ok(Self { rows, shape, by, count, weights })
    }
}

fn group_numbers(by: Array, first: usize, count: usize) -> Result<Vec<u32>> {
    by.store(
        |group| {
            Some(group - first as f64)
                .filter(|at| (0.0..count as f64).contains(at))
                .map(|at| at as u32)
        },
        |group| {
            Error::Invalid(format!(
                "`{}` names group {group}, but there are {count} groups",
                by.shape.name
            ))
        },
    )
}

fn totals(
    values: Array,
    by: Option<&[u32]>,
    count: usize,
    weights: Option<&[f64]>,
) -> Result<Totals> {
    let width = values.shape.width();
    let Some(weights) = weights else {
        let stored = values.source.totals(by, count);
        return stored
            .unwrap_or_else(|| Totals::of(&values.into_column::<f64>()?, width, by, count, None));
    };
    // A row of weight 0 may hold anything, infinity included.
    let counted = super::map([values, Array::column("weights", weights)], |[value, weight]| {
        if weight == 0.0 { 0.0 } else { value }
    });
    Totals::of(&counted?.into_column::<f64>()?, width, by, count, Some(weights))
}

impl Shape {
    /// The shape of a reduction into `groups` rows, or else into one.
    pub(super) fn of_groups(name: &str, groups: Option<usize>, dim: Option<usize>) -> Result<Self> {
        // An exact sum keeps a few numbers for each value and for the weight.
        require_room::<[f64; 4]>(groups.unwrap_or(1), dim.unwrap_or(1) + 1)?;
        require!(
            groups.is_none_or(|groups| u32::try_from(groups).is_ok()),
            "there are at most 2^32 groups"
        );
        Ok(Self::new(name, groups.map_or(Extent::Repeated, Extent::Rows), dim))
    }
}

impl Reduced {
    pub(super) fn new(shape: Shape, values: Vec<f64>, empty: Vec<usize>) -> Self {
        Self { shape, values, empty }
    }

    pub(super) fn of_totals(reduction: Reduction, shape: Shape, totals: &Totals) -> Result<Self> {
        Ok(match reduction {
            Reduction::Count => Self::new(shape, totals.weights(), Vec::new()),
            Reduction::Sum => Self::new(shape, totals.sums(), Vec::new()),
            Reduction::Mean => {
                let (means, empty) = totals.means_and_empty_groups();
                Self::new(shape, means, empty)
            }
            other => {
                return Err(Error::Invalid(format!("{other:?} cannot be computed from totals")));
            }
        })
    }

    /// The result, or an error if it needs a value for an empty group.
    pub fn finish<'a>(self) -> Result<Array<'a>> {
        let name = &self.shape.name;
        match (self.empty.first(), self.shape.extent) {
            (None, _) => Ok(Array::computed(self.shape, self.values)),
            (Some(_), Extent::Repeated) => Err(Error::Invalid(format!(
                "`{name}` has no rows to reduce; give a value for that with `else:`"
            ))),
            (Some(group), _) => Err(Error::Invalid(format!(
                "group {group} of `{name}` is empty; give a value for that with `else:`"
            ))),
        }
    }

    /// The result, in which each empty group has its row of `fallback`.
    pub fn or<'a>(mut self, fallback: Array) -> Result<Array<'a>> {
        if !self.empty.is_empty() {
            if fallback.shape.extent != Extent::Repeated {
                fallback.shape.require_rows_of(&self.shape)?;
            }
            fallback.shape.require_dim_of(&self.shape)?;
            let width = self.shape.width();
            let rows = fallback.load(Block::picked(&self.empty), width)?;
            for (group, row) in self.empty.drain(..).zip(rows.chunks_exact(width)) {
                self.values[group * width..][..width].copy_from_slice(row);
            }
        }
        self.finish()
    }

    /// Like [`or`](Self::or), where `set` is about to be updated, and with a note in the report.
    pub fn or_keep<'a>(self, set: Array) -> Result<Array<'a>> {
        if !self.empty.is_empty() {
            let note = format!(
                "a row of `{}` had an empty group, and stayed where it was",
                set.shape.name
            );
            Report::record(|report| report.note(&note));
        }
        self.or(set)
    }
}
