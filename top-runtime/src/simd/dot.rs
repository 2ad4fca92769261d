//! Exact dot products of 8-bit vectors, four coordinates to a lane.
//!
//! Byte multiplies want one side unsigned, so targets are stored with [`RANGE`] added, and each run
//! of a query starts from a bias that takes it off again. Without VNNI, a lane sums its two pairs of
//! coordinates in 16 bits each, which doubles the rate. Such sums may wrap on the way; they end
//! right because twins keep each half of a run within [`HALF_SQUARE`].

use fearless_simd::prelude::*;

/// The greatest size of a twin's coordinate. A pair of products then fits 16 bits.
pub const RANGE: i32 = 90;
/// The coordinates that are summed before widening.
pub const RUN: usize = 64;
/// The greatest squared norm of half a run: coordinates 0, 1, 4, 5, ... or 2, 3, 6, 7, ...
pub const HALF_SQUARE: i32 = i16::MAX as i32;

/// An instruction set's way to sum one run.
pub trait Dot: Simd {
    /// The starting value of a lane, for a query whose halves add up to `sums`.
    #[inline(always)]
    fn bias(self, _sums: [i32; 2]) -> u32 {
        0
    }

    /// Adds the products of each lane's four target bytes and the four bytes of `query`.
    #[inline(always)]
    fn accumulate(self, sums: Self::i32s, targets: Self::u32s, query: Self::u32s) -> Self::i32s {
        let targets = targets.bitcast::<Self::i8s>() - RANGE as i8;
        (sums.bitcast::<Self::i16s>() + targets.pairwise_dot_product(query.bitcast::<Self::i8s>()))
            .bitcast()
    }

    /// Minus twice the dot products of a finished run.
    #[inline(always)]
    fn finish_run(self, sums: Self::i32s) -> Self::i32s {
        sums.bitcast::<Self::i16s>().pairwise_dot_product(-2)
    }
}

#[cfg(not(target_arch = "x86_64"))]
impl<S: Simd> Dot for S {}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::{Avx2, Avx512, Sse2, i32x8, i32x16, kernel, prelude::*, u32x8, u32x16};

    use super::{Dot, RANGE};

    impl Dot for Sse2 {}

    impl Dot for Avx2 {
        #[inline(always)]
        fn bias(self, [low, high]: [i32; 2]) -> u32 {
            u32::from((-RANGE * low) as u16) | u32::from((-RANGE * high) as u16) << 16
        }

        #[inline(always)]
        fn accumulate(
            self,
            sums: i32x8<Self>,
            targets: u32x8<Self>,
            query: u32x8<Self>,
        ) -> i32x8<Self> {
            kernel!(
                #[inline(always)]
                fn add(simd: Avx2, sums: __m256i, targets: __m256i, query: __m256i) -> i32x8<Avx2> {
                    _mm256_add_epi16(sums, _mm256_maddubs_epi16(targets, query)).simd_into(simd)
                }
            );
            add(self, sums.into(), targets.into(), query.into())
        }
    }

    impl Dot for Avx512 {
        #[inline(always)]
        fn bias(self, [low, high]: [i32; 2]) -> u32 {
            (-RANGE * (low + high)) as u32
        }

        #[inline(always)]
        fn accumulate(
            self,
            sums: i32x16<Self>,
            targets: u32x16<Self>,
            query: u32x16<Self>,
        ) -> i32x16<Self> {
            kernel!(
                #[inline(always)]
                fn add(
                    simd: Avx512,
                    sums: __m512i,
                    targets: __m512i,
                    query: __m512i,
                ) -> i32x16<Avx512> {
                    _mm512_dpbusd_epi32(sums, targets, query).simd_into(simd)
                }
            );
            add(self, sums.into(), targets.into(), query.into())
        }

        #[inline(always)]
        fn finish_run(self, sums: i32x16<Self>) -> i32x16<Self> {
            -(sums + sums)
        }
    }
}
