//! The bins that sites fall into, and their order.

use rayon::prelude::*;

use crate::vector::{Vector, minus};

/// The bins along a pencil in one width of it.
pub const FINE: u32 = 8;

/// A site's bin on each axis, from the slowest, and then its place in order of row and shift.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(u128);

impl Key {
    pub fn new([layer, pencil, bin]: [u32; 3], order: u32) -> Self {
        Self(
            [layer, pencil, bin, order]
                .into_iter()
                .fold(0, |key, part| key << 32 | u128::from(part)),
        )
    }

    pub fn bins(self) -> [u32; 3] {
        [96, 64, 32].map(|bits| (self.0 >> bits) as u32)
    }

    pub fn order(self) -> u32 {
        self.0 as u32
    }

    /// The layer and the pencil in it, as one number.
    pub fn pencil(self) -> u64 {
        (self.0 >> 64) as u64
    }
}

/// Sorts keys that are in order already within each bin. Where sites fill the box around them, as in
/// a liquid, counting the sites of each bin is several times as fast as comparing them.
pub fn sort(keys: &mut [Key]) {
    let (mut low, mut high) = ([u32::MAX; 3], [0; 3]);
    for bins in keys.iter().map(|key| key.bins()) {
        (low, high) =
            ([0, 1, 2].map(|at| low[at].min(bins[at])), [0, 1, 2].map(|at| high[at].max(bins[at])));
    }
    let sides = [0, 1, 2].map(|at| high[at].saturating_sub(low[at]) as usize + 1);
    let count = sides.into_iter().fold(1, usize::saturating_mul);
    if count > 4 * keys.len() {
        return keys.par_sort_unstable();
    }
    let bin =
        |key: &Key| (0..3).fold(0, |bin, at| bin * sides[at] + (key.bins()[at] - low[at]) as usize);
    let mut starts = vec![0u32; count];
    keys.iter().for_each(|key| starts[bin(key)] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for key in &*Vec::from(&*keys) {
        let start = &mut starts[bin(key)];
        keys[*start as usize] = *key;
        *start += 1;
    }
}

/// Bins such that points within reach differ by at most one pencil on each side, and by at most
/// [`FINE`] bins along it.
pub struct Grid {
    origin: Vector,
    pub width: f64,
    /// The axis of the layers, of the pencils in a layer, and of the bins in a pencil.
    axes: [usize; 3],
}

impl Grid {
    /// Outliers share the outermost bins, so a sample of the `len` positions places the rest well.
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
    pub fn bins(&self, position: Vector) -> [u32; 3] {
        let (position, scale) = (minus(position, self.origin), 1.0 / self.width);
        let bin = |at: usize, per_width: u32| {
            let bin =
                position[self.axes[at]] * scale * f64::from(per_width) + f64::from(1u32 << 31);
            (bin as u32).clamp(FINE, u32::MAX - FINE)
        };
        [bin(0, 1), bin(1, 1), bin(2, FINE)]
    }
}
