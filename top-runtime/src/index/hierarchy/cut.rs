//! One cut of a hierarchy: choosing an axis and moving each point to its side, a vector at a time.
//!
//! Any cut is valid, since boxes are measured afterwards. A good one only makes them small.

use fearless_simd::prelude::*;

use crate::simd::Real;

/// The processor's own vectors, which compress in one step.
type Native<S, F> = <F as SimdFloatElement>::Native<S>;

#[inline(always)]
fn load<S: Simd, F: Real>(simd: S, values: &[F]) -> Native<S, F> {
    SimdBase::from_slice(simd, &values[..Native::<S, F>::LEN])
}

/// The vectors of a column that are looked at to choose an axis.
const SAMPLE: usize = 32;
/// No side gets less than this share, which bounds the depth.
const LEAST_SHARE: usize = 16;

/// The variance, to a common scale, and the mean of a sample of `column`.
#[inline(always)]
pub fn spread<S: Simd, F: Real>(simd: S, column: &[F]) -> (F, F) {
    let (width, origin) = (Native::<S, F>::LEN, column[0]);
    let step = (column.len() / width / SAMPLE).max(1) * width;
    let (mut sum, mut squares, mut at) =
        (Native::<S, F>::splat(simd, F::ZERO), Native::<S, F>::splat(simd, F::ZERO), 0);
    let mut count = F::ZERO;
    while at < column.len() {
        let offsets = load(simd, &column[at..]) - origin;
        sum += offsets;
        squares = offsets.mul_add(offsets, squares);
        count += F::from(width as u8);
        at += step;
    }
    let sum = sum.reduce_sum();
    let mean = sum / count;
    (squares.reduce_sum() - sum * mean, origin + mean)
}

/// The least and the greatest value.
#[inline(always)]
pub fn extent<S: Simd, F: Real>(simd: S, column: &[F]) -> (F, F) {
    let (mut low, mut high) = (load(simd, column), load(simd, column));
    for values in column.chunks_exact(Native::<S, F>::LEN).skip(1) {
        (low, high) = (low.min(load(simd, values)), high.max(load(simd, values)));
    }
    (low.reduce_min(), high.reduce_max())
}

/// Marks the least `keys`, a bit for each in `marks`, and returns how many: a multiple of `unit`
/// near the number below `pivot`. Of equal keys, the first are marked.
#[inline(always)]
pub fn mark_least<S: Simd, F: Real>(
    simd: S,
    keys: &[F],
    pivot: F,
    unit: usize,
    marks: &mut [u32],
    scratch: &mut [F],
) -> usize {
    let len = keys.len();
    let (mut cut, (at_most, mut next)) = (pivot, step::<S, F, false>(simd, keys, pivot));
    let least = (len / LEAST_SHARE).max(1).next_multiple_of(unit);
    let wanted = ((at_most + unit / 2) & !(unit - 1)).clamp(least, len - least);
    if wanted.abs_diff(at_most) > 2 * unit {
        scratch[..len].copy_from_slice(keys);
        cut = *scratch[..len]
            .select_nth_unstable_by(wanted, |a, b| a.to_f64().total_cmp(&b.to_f64()))
            .1;
    } else if at_most < wanted {
        let mut reached = at_most;
        while reached < wanted {
            cut = next;
            (reached, next) = step::<S, F, false>(simd, keys, cut);
        }
    } else if at_most > wanted {
        while let (reached, next) = step::<S, F, true>(simd, keys, cut)
            && reached < len - wanted
        {
            cut = next;
        }
    }

    let (width, mut missing) = (Native::<S, F>::LEN, wanted);
    for (mark, keys) in marks.iter_mut().zip(keys.chunks_exact(width)) {
        *mark = load(simd, keys).simd_lt(cut).to_bitmask() as u32;
        missing -= mark.count_ones() as usize;
    }
    for (mark, keys) in marks.iter_mut().zip(keys.chunks_exact(width)) {
        if missing == 0 {
            break;
        }
        let mut ties = load(simd, keys).simd_eq(cut).to_bitmask() as u32;
        while ties.count_ones() as usize > missing {
            ties ^= 1 << ties.ilog2();
        }
        *mark |= ties;
        missing -= ties.count_ones() as usize;
    }
    wanted
}

/// How many keys are at most `cut`, and the least of the others. `DOWN` mirrors both.
#[inline(always)]
fn step<S: Simd, F: Real, const DOWN: bool>(simd: S, keys: &[F], cut: F) -> (usize, F) {
    let none = Native::<S, F>::splat(simd, if DOWN { -F::INFINITY } else { F::INFINITY });
    let (mut reached, mut next) = (0, none);
    for keys in keys.chunks_exact(Native::<S, F>::LEN) {
        let keys = load(simd, keys);
        let behind = if DOWN { keys.simd_ge(cut) } else { keys.simd_le(cut) };
        reached += behind.to_bitmask().count_ones() as usize;
        next = if DOWN {
            next.max(behind.select(none, keys))
        } else {
            next.min(behind.select(none, keys))
        };
    }
    (reached, if DOWN { next.reduce_max() } else { next.reduce_min() })
}

/// Moves the marked values of each column to its front. Both sides keep their order. `scratch` is as
/// long as all the columns.
#[inline(always)]
pub fn partition<S: Simd, F: Real, const N: usize>(
    simd: S,
    mut columns: [&mut [F]; N],
    marks: &[u32],
    scratch: &mut [F],
) {
    let (width, len) = (Native::<S, F>::LEN, columns[0].len());
    let (mut front, scratch) = (0, &mut scratch[..N * len]);
    for (at, &mark) in marks[..len / width].iter().enumerate() {
        let (marked, back) = (
            <Native<S, F> as SimdBase<S>>::Mask::from_bitmask(simd, mark.into()),
            at * width - front,
        );
        for (index, column) in columns.iter_mut().enumerate() {
            let values = load(simd, &column[..len][at * width..]);
            values.compress(marked).store_slice(&mut column[..len][front..][..width]);
            values.compress(!marked).store_slice(&mut scratch[index * len + back..][..width]);
        }
        front += mark.count_ones() as usize;
    }
    for (column, scratch) in columns.into_iter().zip(scratch.chunks_exact(len)) {
        for (to, from) in column[front..].chunks_exact_mut(width).zip(scratch.chunks_exact(width)) {
            load(simd, from).store_slice(to);
        }
    }
}
