//! Grouped sums and means that do not depend on the order of their terms.

mod folds;
mod rounding;
mod running;

use std::sync::Arc;

use crate::{Error, Float, Report, Result, cluster::Shard, error::require, magnitudes::Magnitudes};
use folds::Folds;
pub(crate) use folds::folds_bytes;
pub(crate) use running::{Labels, RUNNING_BYTES, Running};

/// Rows to add up.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a, F> {
    pub values: &'a [F],
    pub dim: usize,
    pub magnitudes: Magnitudes,
    pub weights: Option<&'a [f64]>,
}

/// The total and the weight of each group of rows.
///
/// Each total is the exact sum of its terms, rounded once, so it is the same for any order, plan or
/// number of threads. A weighted term is the `f64` product of value and weight.
#[derive(Clone, Debug)]
pub struct Totals(Arc<Folds>);

impl Totals {
    /// Adds each row of `dim` `values` to its entry of `groups`, all below `count`. Without
    /// `groups`, every row is in group 0.
    #[doc(hidden)]
    pub fn of<F: Float>(
        values: &[F],
        dim: usize,
        groups: Option<&[u32]>,
        count: usize,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        require!(
            dim > 0 && values.len().is_multiple_of(dim),
            "{} values do not make whole rows of {dim}",
            values.len()
        );
        let rows = values.len() / dim;
        Self::check_weights(weights, rows)?;
        let labelled = groups.map_or(rows, <[u32]>::len);
        require!(labelled == rows, "there are {rows} rows but {labelled} group numbers");
        let last = groups.map_or(Some(0), |groups| groups.iter().copied().max());
        require!(
            last.is_none_or(|last| (last as usize) < count),
            "group {} is not among the {count} groups",
            last.unwrap_or(0)
        );
        let magnitudes = (F::compiled().magnitudes)(values);
        Ok((F::compiled().totals)(Terms { values, dim, magnitudes, weights }, groups, count))
    }

    pub(crate) fn of_terms<F: crate::simd::Real>(
        terms: Terms<F>,
        groups: Option<&[u32]>,
        count: usize,
    ) -> Self {
        let rows = terms.values.len() / terms.dim;
        match groups {
            Some(groups) => Self::of_members(terms, count, rows, |row| (row, groups[row])),
            None => Self::of_members(terms, count, rows, |row| (row, 0)),
        }
    }

    /// `member(i)`, for each `i` below `members`, gives a row and a group to add it to.
    pub(crate) fn of_members<F: crate::simd::Real>(
        terms: Terms<F>,
        count: usize,
        members: usize,
        member: impl Fn(usize) -> (usize, u32) + Sync,
    ) -> Self {
        let mut folds = Folds::new(terms, count, members);
        folds.apply(terms, members, |at| {
            let (row, group) = member(at);
            folds::Entry { row: row as u32, group, leaves: false }
        });
        Self(Arc::new(folds))
    }

    /// The totals over the rows of all processes: the very ones that a single process would have.
    pub(crate) fn across(self, shard: Option<&Shard>) -> Result<Self> {
        let Some(shard) = shard else { return Ok(self) };
        let (groups, width) = (self.0.groups(), self.0.dim() + 1);
        let parts = shard.gather(self.0.cells())?;
        let group_of_each = |cells: &Vec<f64>| {
            let rows = cells.len() / width;
            (0..rows).map(move |row| (row * groups / rows) as u32)
        };
        let members: Vec<_> = parts.iter().flat_map(group_of_each).collect();
        let merged = Self::of(&parts.concat(), width, Some(&members), groups, None)?;
        Ok(Self(Arc::new(merged.0.weighed_by_last_column())))
    }

    pub(crate) fn check_weights(weights: Option<&[f64]>, rows: usize) -> Result<()> {
        let Some(weights) = weights else { return Ok(()) };
        require!(weights.len() == rows, "there are {rows} rows but {} weights", weights.len());
        let bad = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight));
        bad.map_or(Ok(()), |row| {
            Err(Error::Invalid(format!(
                "weights must be finite and 0 or more, but row {row} has {}",
                weights[row]
            )))
        })
    }

    /// The sums, a row for each group.
    pub fn sums(&self) -> Vec<f64> {
        let dim = self.0.dim();
        (0..self.0.groups() * dim).map(|at| self.0.sum(at / dim, at % dim).0).collect()
    }

    /// Each group's total weight, or its number of rows if there are no weights.
    pub fn weights(&self) -> Vec<f64> {
        (0..self.0.groups()).map(|group| self.0.weight(group)).collect()
    }

    /// The means, a row for each group, and the groups of weight 0, whose rows mean nothing.
    pub(crate) fn means_and_empty_groups(&self) -> (Vec<f64>, Vec<usize>) {
        let mut means = vec![0.0; self.0.groups() * self.0.dim()];
        let rows = means.chunks_exact_mut(self.0.dim()).enumerate();
        let empty = rows.filter_map(|(group, row)| (!self.0.mean(group, row)).then_some(group));
        let empty = empty.collect();
        (means, empty)
    }

    /// The means, a row for each group. A group of weight 0 takes its row of `empty`, with a note
    /// in the report, and is an error without.
    pub fn means<G: Float>(&self, empty: Option<&[G]>) -> Result<Vec<G>> {
        let (groups, dim) = (self.0.groups(), self.0.dim());
        let given = empty.map_or(groups * dim, <[G]>::len);
        require!(
            given == groups * dim,
            "there are {groups} groups of {dim} values, but {given} values for empty ones"
        );
        if let Some(group) = (0..groups).find(|&group| self.0.weight(group) == 0.0) {
            empty.ok_or(Error::EmptyGroup { group })?;
            Report::record(|report| {
                report.note(
                    "a group was empty, so it has its previous or default value instead of a mean",
                )
            });
        }
        let mut means = empty.map_or_else(|| vec![G::default(); groups * dim], <[G]>::to_vec);
        self.write_means(&mut means);
        Ok(means)
    }

    /// Overwrites the rows of the groups that have any weight.
    pub(crate) fn write_means<G: Float>(&self, means: &mut [G]) {
        let mut row = vec![0.0; self.0.dim()];
        for (group, means) in means.chunks_exact_mut(row.len()).enumerate() {
            if self.0.mean(group, &mut row) {
                means.iter_mut().zip(&row).for_each(|(mean, &wide)| *mean = G::from_f64(wide));
            }
        }
    }
}
