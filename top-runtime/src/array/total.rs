//! The exact sum of a column, with no copy of it.
//!
//! `(value + cut) - cut` rounds a value to the last place of `cut`. If `cut` is well above the sum
//! of a block's sizes, those leading parts add up without error, and the rest of each value is
//! exact too. A few cuts thus turn a block into a few numbers with the same sum.

use super::block::{BLOCK_VALUES, BLOCKS_PER_TASK, Block, map_runs};
use super::{Array, Element};
use crate::{Result, Totals};

/// The sums that run side by side, so that the loop is vectorized.
const LANES: usize = 8;

pub(super) fn total(column: &Array) -> Result<f64> {
    let parts_of = |rows| Ok(condense(column.view(Block::run(rows), 1)?.to_vec()));
    let parts = map_runs(column.shape.rows()?, BLOCK_VALUES, BLOCKS_PER_TASK, parts_of)?.concat();
    if parts.iter().any(|part| part.is_nan()) {
        return Err(column.shape.unfit(f64::NAN, f64::RANGE));
    }
    Ok(Totals::of(&parts, 1, None, 1, None)?.sums()[0])
}

/// Numbers with the same exact sum as `values`: far fewer, unless some are too large to cut.
fn condense(mut values: Vec<f64>) -> Vec<f64> {
    values.resize(values.len().next_multiple_of(LANES), 0.0);
    let mut parts = Vec::new();
    loop {
        let cut = 4.0 * sum_of(&mut values, |value| value.abs());
        if cut == 0.0 {
            return parts;
        } else if !(2.0 * cut).is_finite() {
            return values;
        }
        parts.push(sum_of(&mut values, |value| {
            let leading = (*value + cut) - cut;
            *value -= leading;
            leading
        }));
    }
}

fn sum_of(values: &mut [f64], term: impl Fn(&mut f64) -> f64) -> f64 {
    let mut sums = [0.0; LANES];
    for values in values.as_chunks_mut::<LANES>().0 {
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += term(value));
    }
    sums.iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equals_the_exact_total_over_wide_ranges_of_sizes() {
        let mut random = fastrand::Rng::with_seed(1);
        for exponents in [0..1, -60..60, -1074..-1000, -1000..900] {
            let mut value =
                |_| (random.f64() - 0.5) * f64::from(random.i32(exponents.clone())).exp2();
            let values: Vec<_> = (0..1_500).map(&mut value).collect();
            let cancelled = values[1..].iter().rev().map(|value| -value);
            for values in [values.clone(), values.iter().copied().chain(cancelled).collect()] {
                let exact = Totals::of(&values, 1, None, 1, None).unwrap().sums()[0];
                assert_eq!(total(&Array::column("values", &values)), Ok(exact), "{exponents:?}");
            }
        }
    }

    #[test]
    fn infinity_is_kept_and_nan_is_an_error() {
        let total = |values: &[f64]| total(&Array::column("values", values));
        assert_eq!((total(&[]), total(&[1.0, f64::INFINITY])), (Ok(0.0), Ok(f64::INFINITY)));
        assert!(total(&[1.0, f64::NAN]).is_err());
    }
}
