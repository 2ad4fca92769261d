//! The order of results, by score and then by row, in a form that compares in one step.
//!
//! A score is a float that is not negative, so its bits are in its order.

use fearless_simd::{f64x8, i64x8, prelude::*};

use super::{Lanes, Mask, NO_ROW, Real};

/// A score and a row.
pub trait Rank<F>: Copy + Ord + Send + Sync {
    fn new(score: F, row: u32) -> Self;
    fn score(self) -> F;
    fn row(self) -> u32;
}

macro_rules! impl_rank {
    ($($rank:ident: $float:ident),*) => {$(
        impl Rank<$float> for $rank {
            #[inline(always)]
            fn new(score: $float, row: u32) -> Self {
                Self::from(score.to_bits()) << (Self::BITS / 2) | Self::from(row)
            }

            #[inline(always)]
            fn score(self) -> $float {
                $float::from_bits((self >> (Self::BITS / 2)) as _)
            }

            #[inline(always)]
            fn row(self) -> u32 {
                self as u32
            }
        }
    )*};
}
impl_rank!(u64: f32, u128: f64);

/// A score and a row in each lane.
pub trait RankLanes<S: Simd, F: Real>: Copy {
    /// `rows` are [carried](Real::carrying). The `barred` lanes get the last rank of all.
    fn new(scores: Lanes<S, F>, rows: Lanes<S, F>, barred: Mask<S, F>) -> Self;
    fn scores(self) -> Lanes<S, F>;
    fn get(&self, lane: usize) -> (F, u32);
    /// Puts this rank in its place among `slots`, which are in order in each lane. The last drops out.
    fn insert(self, slots: &mut [Self]);
    /// The better and the worse of two ranks, in each lane.
    fn ordered(self, other: Self) -> [Self; 2];
}

/// An `f32` score above its row is a finite `f64` in the same order, so `min` and `max` sort both.
#[derive(Clone, Copy)]
pub struct Packed<S: Simd>([S::f64s; 2]);

impl<S: Simd> RankLanes<S, f32> for Packed<S> {
    #[inline(always)]
    fn new(scores: S::f32s, rows: S::f32s, barred: S::mask32s) -> Self {
        let simd = scores.token();
        let rows = barred.to_vector().bitcast::<S::u32s>() | rows.to_bits();
        let (low, high) =
            rows.interleave(barred.select(S::f32s::splat(simd, f32::INFINITY), scores).to_bits());
        Self([low.bitcast(), high.bitcast()])
    }

    #[inline(always)]
    fn scores(self) -> S::f32s {
        self.0[0].bitcast::<S::f32s>().unzip_high(self.0[1].bitcast::<S::f32s>())
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> (f32, u32) {
        let rank = self.0[lane / S::f64s::LEN % 2].as_slice()[lane % S::f64s::LEN].to_bits();
        (rank.score(), Rank::<f32>::row(rank))
    }

    #[inline(always)]
    fn insert(self, slots: &mut [Self]) {
        let [mut low, mut high] = self.0;
        for slot in slots {
            let [a, b] = slot.0;
            slot.0 = [a.min(low), b.min(high)];
            (low, high) = (a.max(low), b.max(high));
        }
    }

    #[inline(always)]
    fn ordered(self, other: Self) -> [Self; 2] {
        let ([a, b], [c, d]) = (self.0, other.0);
        [Self([a.min(c), b.min(d)]), Self([a.max(c), b.max(d)])]
    }
}

/// `f64` scores beside their rows.
#[derive(Clone, Copy)]
pub struct Split<S: Simd>(f64x8<S>, i64x8<S>);

impl<S: Simd> Split<S> {
    /// All ones in the lanes where this rank is the better.
    #[inline(always)]
    fn beats(self, other: Self) -> i64x8<S> {
        // A lower row takes one off the score's bits, which settles a tie and nothing else.
        let bits = self.0.bitcast::<i64x8<S>>() + self.1.simd_lt(other.1).to_vector();
        bits.simd_lt(other.0.bitcast::<i64x8<S>>()).to_vector()
    }
}

impl<S: Simd> RankLanes<S, f64> for Split<S> {
    #[inline(always)]
    fn new(scores: f64x8<S>, rows: f64x8<S>, barred: Mask<S, f64>) -> Self {
        let rows = barred.to_vector() & i64::from(NO_ROW) | rows.bitcast::<i64x8<S>>();
        Self(barred.select(f64x8::splat(scores.simd, f64::INFINITY), scores), rows)
    }

    #[inline(always)]
    fn scores(self) -> f64x8<S> {
        self.0
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> (f64, u32) {
        (self.0[lane], self.1[lane] as u32)
    }

    #[inline(always)]
    fn insert(self, slots: &mut [Self]) {
        let (mut carried, mut pushed) = (self.0, i64x8::splat(self.0.simd, 0));
        for slot in slots {
            let Self(scores, rows) = *slot;
            // `swap` turns a beaten slot's row into the new one, and the next slot's back into this one's.
            let swap = (rows ^ self.1) & self.beats(*slot);
            *slot = Self(scores.min(carried), rows ^ swap ^ pushed);
            (carried, pushed) = (scores.max(self.0), swap);
        }
    }

    #[inline(always)]
    fn ordered(self, other: Self) -> [Self; 2] {
        let swap = (self.1 ^ other.1) & other.beats(self);
        [Self(self.0.min(other.0), self.1 ^ swap), Self(self.0.max(other.0), other.1 ^ swap)]
    }
}
