//! The bins that sites fall into, and their order.

use std::ops::Range;

use rayon::prelude::*;

use crate::vector::{Vector, minus};

/// The bins along a pencil in one width of it.
pub const FINE: u32 = 8;

/// A bin's number on each axis, from the slowest: its layer, its pencil and its place along that.
pub type Bin = [u32; 3];

/// Where each bin starts among sorted sites.
pub enum Starts {
    /// For every bin of a box, and then the end. It serves sites that fill the box, as a liquid does.
    Counted { low: Bin, sides: [usize; 3], starts: Vec<u32> },
    /// Each site's [`key`], so that empty space costs nothing.
    Sorted(Vec<u128>),
}

fn key([layer, pencil, bin]: Bin, number: u32) -> u128 {
    [layer, pencil, bin, number].into_iter().fold(0, |key, part| key << 32 | u128::from(part))
}

impl Starts {
    /// Writes the `numbers` to `sorted` in order of their bins, and within a bin in their own.
    pub fn sort(numbers: Range<u32>, bin: impl Fn(u32) -> Bin, sorted: &mut [u32]) -> Self {
        let (mut low, mut high) = ([u32::MAX; 3], [0; 3]);
        for bin in numbers.clone().map(&bin) {
            (0..3)
                .for_each(|at| (low[at], high[at]) = (low[at].min(bin[at]), high[at].max(bin[at])));
        }
        let sides = [0, 1, 2].map(|at| high[at].saturating_sub(low[at]) as usize + 1);
        let count = sides.into_iter().fold(1, usize::saturating_mul);
        if count > 4 * numbers.len() {
            let mut keys: Vec<_> = numbers.map(|number| key(bin(number), number)).collect();
            keys.par_sort_unstable();
            sorted.iter_mut().zip(&keys).for_each(|(number, &key)| *number = key as u32);
            return Self::Sorted(keys);
        }
        let place = |number: u32| {
            let bin = bin(number);
            (0..3).fold(0, |place, at| place * sides[at] + (bin[at] - low[at]) as usize)
        };
        let mut starts = vec![0u32; count + 1];
        numbers.clone().for_each(|number| starts[place(number)] += 1);
        (0..count).for_each(|at| starts[at + 1] += starts[at]);
        for number in numbers.rev() {
            let start = &mut starts[place(number)];
            *start -= 1;
            sorted[*start as usize] = number;
        }
        Self::Counted { low, sides, starts }
    }

    /// The number of sites in the bins before `bin`, which is likely to be a little above `hint`.
    #[inline(always)]
    pub fn of(&self, bin: Bin, hint: usize) -> usize {
        const NEAR: usize = 32;
        match self {
            Self::Counted { low, sides, starts } => {
                // Once an axis is outside the box, the later ones do not matter.
                let (mut place, mut is_inside) = (0, true);
                for at in 0..3 {
                    let step = (bin[at].saturating_sub(low[at]) as usize).min(sides[at]);
                    place = place * sides[at] + if is_inside { step } else { 0 };
                    is_inside &= bin[at] >= low[at] && step < sides[at];
                }
                starts[place] as usize
            }
            Self::Sorted(keys) => {
                let bound = key(bin, 0);
                match keys.get(hint.wrapping_sub(1)..hint + NEAR) {
                    Some(near) if near[0] < bound && near[NEAR] >= bound => {
                        hint + near[1..=NEAR].partition_point(|&key| key < bound)
                    }
                    _ => keys.partition_point(|&key| key < bound),
                }
            }
        }
    }
}

/// Bins such that points within reach differ by at most one pencil on each side, and by at most
/// [`FINE`] bins along it.
#[derive(Clone, Copy)]
pub struct Grid {
    origin: Vector,
    /// Of a pencil. It is more than the reach.
    pub width: f64,
    /// The axis of the layers, of the pencils in a layer, and of the bins in a pencil.
    axes: [usize; 3],
}

impl Grid {
    /// Outliers share the outermost bins, so a sample of `len` positions places the rest well.
    pub fn new(dim: usize, reach: f64, len: usize, position: impl Fn(usize) -> Vector) -> Self {
        let sample: [Vector; 15] = std::array::from_fn(|at| position(at * len / 15));
        let sorted = [0, 1, 2].map(|axis| {
            let mut values = sample.map(|position| position[axis]);
            values.sort_by(f64::total_cmp);
            values
        });
        let spread = sorted.iter().map(|values| values[11] - values[3]).fold(0.0, f64::max);
        Self {
            origin: sorted.map(|values| values[7]),
            // The margin exceeds the rounding of a bin's number.
            width: 1.0001 * reach.max(spread * 1e-7),
            axes: [dim - 1, if dim == 3 { 1 } else { 2 }, 0],
        }
    }

    #[inline(always)]
    pub fn bin(&self, position: Vector) -> Bin {
        let (position, scale) = (minus(position, self.origin), 1.0 / self.width);
        let bin = |at: usize, per_width: u32| {
            let bin =
                position[self.axes[at]] * scale * f64::from(per_width) + f64::from(1u32 << 31);
            (bin as u32).clamp(FINE, u32::MAX - FINE)
        };
        [bin(0, 1), bin(1, 1), bin(2, FINE)]
    }
}
