//! The least or greatest value of a column, with no copy of it.

use super::block::{BLOCK_VALUES, BLOCKS_PER_TASK, Block, first_nan, is_nan, map_runs};
use super::element::{Slice, typed};
use super::{Array, Element, vectorized};
use crate::Result;

/// The comparisons that run side by side, so that the loop is vectorized.
const LANES: usize = 16;
/// Stored values take so little time that a thread needs more of them.
const STORED_RUN: usize = 8 * BLOCK_VALUES;

/// The first row with the least or else the greatest value, and that value. NaN is an error.
pub(super) fn first_extreme(column: &Array, wants_least: bool) -> Result<Option<(usize, f64)>> {
    let (rows, stored) = (column.shape.rows()?, column.stored());
    let of_run = |run: std::ops::Range<usize>| {
        let found = match stored {
            Some(all) => typed!(Slice, all, |all| find(&all[run.clone()], wants_least)),
            None => find(&column.view(Block::run(run.clone()), 1)?, wants_least),
        };
        let (at, value) = found.ok_or_else(|| column.shape.unfit(f64::NAN, f64::RANGE))?;
        Ok((run.start + at, value))
    };
    let run = if stored.is_some() { STORED_RUN } else { BLOCK_VALUES };
    if (1..=run).contains(&rows) {
        return of_run(0..rows).map(Some);
    }
    let runs = map_runs(rows, run, BLOCKS_PER_TASK, of_run)?.into_iter();
    Ok(runs.reduce(|best, next| if beats(next.1, best.1, wants_least) { next } else { best }))
}

#[inline(always)]
pub(super) fn beats<T: PartialOrd>(value: T, best: T, wants_least: bool) -> bool {
    if wants_least { value < best } else { value > best }
}

/// The position and the value of the first extreme of some values, unless one is NaN.
fn find<T: Element>(values: &[T], wants_least: bool) -> Option<(usize, f64)> {
    #[inline(always)]
    fn position<T: Element>(values: &[T], wants_least: bool) -> Option<usize> {
        let better = |best: T, value: T| if beats(value, best, wants_least) { value } else { best };
        let (chunks, rest) = values.as_chunks::<LANES>();
        let (mut lanes, mut nans) = ([values[0]; LANES], [values[0]; LANES]);
        for chunk in chunks {
            for lane in 0..LANES {
                lanes[lane] = better(lanes[lane], chunk[lane]);
                nans[lane] = if is_nan(chunk[lane]) { chunk[lane] } else { nans[lane] };
            }
        }
        if first_nan(&nans).or(first_nan(rest)).is_some() {
            return None;
        }
        let best = lanes.iter().chain(rest).copied().fold(values[0], better);
        let lacks_it = |chunk: &&[T; LANES]| chunk.iter().fold(true, |all, &x| all & (x != best));
        let start = LANES * chunks.iter().take_while(lacks_it).count();
        Some(start + values[start..].iter().position(|&value| value == best)?)
    }
    let at = vectorized(
        #[inline(always)]
        || if wants_least { position(values, true) } else { position(values, false) },
    )?;
    Some((at, values[at].to_number()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::array::map;

    #[test]
    fn the_first_of_equal_extremes_is_found_at_any_length() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in [1, 15, 16, 17, 1025, 40_000, 300_000] {
            let values: Vec<_> = (0..len).map(|_| random.i32(0..=len / 3) as f32).collect();
            let stored = || Array::column("values", &values);
            for (wants_least, pick) in [(true, f32::min as fn(_, _) -> _), (false, f32::max)] {
                let best = values.iter().copied().reduce(pick).unwrap();
                let row = values.iter().position(|&value| value == best).unwrap();
                for column in [stored(), map([stored()], |[value]| value).unwrap()] {
                    assert_eq!(first_extreme(&column, wants_least), Ok(Some((row, best.into()))));
                }
            }
        }
    }

    #[test]
    fn no_rows_have_none_and_nan_is_an_error() {
        let greatest = |values: &[f64]| first_extreme(&Array::column("values", values), false);
        assert_eq!(greatest(&[]), Ok(None));
        for at in [0, 5, 20, 39] {
            let mut values = [1.0; 40];
            values[at] = f64::NAN;
            assert!(greatest(&values).is_err(), "{at}");
        }
    }
}
