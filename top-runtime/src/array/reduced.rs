//! The result of a reduction, and what becomes of its empty groups.

use super::block::{Block, by_width};
use super::{Array, Extent, Reduction, Shape};
use crate::{Error, Report, Result, Totals};

/// The result of a reduction, in which an empty group may still lack a value.
#[must_use]
pub struct Reduced {
    shape: Shape,
    values: Vec<f64>,
    /// The groups without a value.
    empty: Vec<usize>,
}

impl Reduced {
    pub(super) fn new(shape: Shape, values: Vec<f64>, empty: Vec<usize>) -> Self {
        Self { shape, values, empty }
    }

    /// The one value of the rows of `array`, if they have one.
    pub(super) fn single(value: Option<f64>, array: Array) -> Self {
        let shape = Shape::new(array.shape.name, Extent::Repeated, None);
        Self::new(shape, vec![value.unwrap_or(0.0)], Vec::from_iter(value.is_none().then_some(0)))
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
            (None, _) => Ok(Array::owned(self.shape, self.values)),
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
            let (width, empty) = (self.shape.width(), std::mem::take(&mut self.empty));
            let values = &mut self.values;
            if fallback.shape.extent == Extent::Repeated {
                let row = fallback.view(Block::run(0..1), width)?;
                by_width!(width, place(&row, 0, &empty, values));
            } else {
                let rows = fallback.view(Block::picked(&empty), width)?;
                by_width!(width, place(&rows, width, &empty, values));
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

/// Copies `rows`, which start `stride` values apart, to those of the `groups`.
#[inline(always)]
fn place(rows: &[f64], stride: usize, groups: &[usize], values: &mut [f64], width: usize) {
    for (at, group) in groups.iter().enumerate() {
        values[group * width..][..width].copy_from_slice(&rows[at * stride..][..width]);
    }
}
