//! The result of a reduction, and what becomes of its empty groups.

use super::block::{Block, positions};
use super::{Array, Extent, Reduction, Shape, Source, vectorized};
use crate::{Error, Report, Result, Totals};

/// The result of a reduction, in which an empty group may still lack a value.
#[must_use]
pub struct Reduced {
    shape: Shape,
    values: Values,
}

enum Values {
    /// That of all rows of a column, if it has one.
    Single(Option<f64>),
    /// A row for each group, and for each whether it lacks its value. The mask may be left out if
    /// none does.
    Groups { values: Vec<f64>, lacks: Vec<bool> },
    /// Not yet divided, so that one pass can also fill the empty groups.
    Means { sums: Vec<f64>, weights: Vec<f64> },
}

impl Reduced {
    /// `empty` lists the groups without a value.
    pub(super) fn new(shape: Shape, values: Vec<f64>, empty: Vec<usize>) -> Self {
        let mut lacks =
            vec![false; if empty.is_empty() { 0 } else { values.len() / shape.width() }];
        empty.into_iter().for_each(|group| lacks[group] = true);
        Self { shape, values: Values::Groups { values, lacks } }
    }

    /// The one value of the rows of `array`, if they have one.
    pub(super) fn single(value: Option<f64>, array: Array) -> Self {
        let shape = Shape::new(array.shape.name, Extent::Repeated, None);
        Self { shape, values: Values::Single(value) }
    }

    /// Each group's sums over its weight. A group of weight 0 has no value.
    pub(super) fn means(shape: Shape, sums: Vec<f64>, weights: Vec<f64>) -> Self {
        Self { shape, values: Values::Means { sums, weights } }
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

    #[inline]
    fn first_empty(&self) -> Option<usize> {
        match &self.values {
            Values::Single(value) => value.is_none().then_some(0),
            Values::Groups { lacks, .. } => lacks.iter().position(|&lacks| lacks),
            Values::Means { weights, .. } => weights.iter().position(|&weight| weight == 0.0),
        }
    }

    /// The result, or an error if it needs a value for an empty group.
    #[inline]
    pub fn finish<'a>(self) -> Result<Array<'a>> {
        match (self.first_empty(), self.values) {
            (None, Values::Single(Some(value))) => {
                Ok(Array { shape: self.shape, source: Source::Scalar(value) })
            }
            (None, Values::Groups { values, .. }) => Ok(Array::owned(self.shape, values)),
            (None, Values::Means { mut sums, weights }) => {
                divide(&mut sums, &weights, &vec![0.0; self.shape.width()]);
                Ok(Array::owned(self.shape, sums))
            }
            (group, _) => Err(self.shape.empty_group(group.unwrap_or(0))),
        }
    }

    /// The result, in which each empty group has its row of `fallback`.
    pub fn or<'a>(self, fallback: Array) -> Result<Array<'a>> {
        if self.first_empty().is_none() {
            return self.finish();
        }
        let (shape, width) = (&self.shape, self.shape.width());
        if fallback.shape.extent != Extent::Repeated {
            fallback.shape.require_rows_of(shape)?;
        }
        fallback.shape.require_dim_of(shape)?;
        let (mut values, lacks) = match self.values {
            Values::Single(_) => (vec![0.0], vec![true]),
            Values::Groups { values, lacks } => (values, lacks),
            Values::Means { mut sums, weights } if fallback.shape.extent == Extent::Repeated => {
                divide(&mut sums, &weights, &fallback.view(Block::run(0..1), width)?);
                return Ok(Array::owned(self.shape, sums));
            }
            Values::Means { mut sums, weights } => {
                divide(&mut sums, &weights, &vec![0.0; width]);
                (sums, weights.iter().map(|&weight| weight == 0.0).collect())
            }
        };
        let empty = positions(&lacks);
        let rows = fallback.view(Block::picked(&empty), width)?;
        for (group, row) in empty.iter().zip(rows.chunks_exact(width)) {
            values[group * width..][..width].copy_from_slice(row);
        }
        Ok(Array::owned(self.shape, values))
    }

    /// Like [`or`](Self::or), where `set` is about to be updated, and with a note in the report.
    pub fn or_keep<'a>(self, set: Array) -> Result<Array<'a>> {
        if self.first_empty().is_some() {
            let name = &set.shape.name;
            let note = format!("a row of `{name}` had an empty group, and stayed where it was");
            Report::record(|report| report.note(&note));
        }
        self.or(set)
    }
}

/// Divides each row of `sums` by its weight. A row of weight 0 becomes the `spare` one.
fn divide(sums: &mut [f64], weights: &[f64], spare: &[f64]) {
    #[inline(always)]
    fn mean(sum: f64, weight: f64, spare: f64) -> f64 {
        std::hint::select_unpredictable(weight == 0.0, spare, sum / weight)
    }
    /// Four short rows at a time fill whole vectors.
    #[inline(always)]
    fn short<const WIDTH: usize>(sums: &mut [f64], weights: &[f64], spare: &[f64]) -> usize {
        let spare: [f64; WIDTH] = std::array::from_fn(|axis| spare[axis]);
        let fours = sums.as_chunks_mut::<WIDTH>().0.as_chunks_mut::<4>().0;
        for (rows, &weights) in fours.iter_mut().zip(weights.as_chunks::<4>().0) {
            for (at, sum) in rows.as_flattened_mut().iter_mut().enumerate() {
                *sum = mean(*sum, weights[at / WIDTH], spare[at % WIDTH]);
            }
        }
        4 * fours.len()
    }
    vectorized(
        #[inline(always)]
        || {
            let done = match spare.len() {
                1 => short::<1>(sums, weights, spare),
                2 => short::<2>(sums, weights, spare),
                3 => short::<3>(sums, weights, spare),
                _ => 0,
            };
            for (row, &weight) in sums.chunks_exact_mut(spare.len()).zip(weights).skip(done) {
                row.iter_mut()
                    .zip(spare)
                    .for_each(|(sum, &spare)| *sum = mean(*sum, weight, spare));
            }
        },
    );
}

impl Shape {
    fn empty_group(&self, group: usize) -> Error {
        let fault = match self.extent {
            Extent::Repeated => format!("`{}` has no rows to reduce", self.name),
            _ => format!("group {group} of `{}` is empty", self.name),
        };
        Error::Invalid(format!("{fault}; give a value for that with `else:`"))
    }
}
