//! Adding and comparing in 512 counters at once.

use fearless_simd::{prelude::*, u32x16};

/// The words of a vector, which has a bit for each target of a block.
pub const WORDS: usize = 16;
/// The features that one tree of adders takes.
pub const GROUP: usize = 8;
/// Enough binary digits for any count of features.
const DIGITS: usize = 24;

/// A count for each target of a block, as a vector for each binary digit.
pub struct Counts<S: Simd> {
    digits: [u32x16<S>; DIGITS],
    len: usize,
}

impl<S: Simd> Counts<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { digits: [u32x16::splat(simd, 0); DIGITS], len: 0 }
    }

    /// Counts the `features` that each target has, by carry-save addition.
    #[inline(always)]
    pub fn add_up(&mut self, bits: &[[u32; WORDS]], features: &[u32]) {
        #[inline(always)]
        fn carry<S: Simd>(sum: &mut u32x16<S>, a: u32x16<S>, b: u32x16<S>) -> u32x16<S> {
            let odd = a ^ b;
            let carry = a & b | odd & *sum;
            *sum ^= odd;
            carry
        }
        let simd = self.digits[0].simd;
        let zero = u32x16::splat(simd, 0);
        let (mut ones, mut twos, mut fours) = (zero, zero, zero);
        self.len = features.len().max(GROUP).ilog2() as usize + 1;
        self.digits[3..self.len].fill(zero);
        for group in features.as_chunks::<GROUP>().0 {
            macro_rules! pair {
                ($at:expr) => {
                    carry(
                        &mut ones,
                        u32x16::from_slice(simd, &bits[group[$at] as usize]),
                        u32x16::from_slice(simd, &bits[group[$at + 1] as usize]),
                    )
                };
            }
            let (a, b) = (pair!(0), pair!(2));
            let first = carry(&mut twos, a, b);
            let (a, b) = (pair!(4), pair!(6));
            let second = carry(&mut twos, a, b);
            let mut rest = carry(&mut fours, first, second);
            for digit in &mut self.digits[3..self.len] {
                (*digit, rest) = (*digit ^ rest, *digit & rest);
            }
        }
        self.digits[..3].copy_from_slice(&[ones, twos, fours]);
    }

    /// The targets whose count is at least `level`.
    #[inline(always)]
    pub fn at_least(&self, level: usize) -> u32x16<S> {
        let simd = self.digits[0].simd;
        let mut enough = u32x16::splat(
            simd,
            if level >> self.len == 0 { !0 } else { return u32x16::splat(simd, 0) },
        );
        for (place, &digit) in self.digits[..self.len].iter().enumerate() {
            enough = if level >> place & 1 == 1 { enough & digit } else { enough | digit };
        }
        enough
    }

    /// The highest level that at least so many targets reach.
    #[inline(always)]
    pub fn level_with(&self, targets: usize) -> usize {
        let mut level = 0;
        for place in (0..self.len).rev() {
            let reached = self.at_least(level | 1 << place);
            let count: u32 = reached.as_slice().iter().map(|word| word.count_ones()).sum();
            level |= usize::from(count as usize >= targets) << place;
        }
        level
    }
}
