//! Vectors: the choice of instruction set, and what differs between `f32` and `f64`.
//!
//! Kernels are written once over [`Simd`] and [`Real`]. A function that touches vectors must be
//! `#[inline(always)]` all the way up to a [`dispatch!`] or a `vectorize`, or it is compiled
//! without the instruction set; so must a closure.

pub mod dot;
mod rank;

use std::sync::{
    LazyLock,
    atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
};

use fearless_simd::{Level, f32x16, f64x8, prelude::*};

use crate::{Error, Float, Result};
pub use rank::{Rank, RankLanes};

/// The most lanes of any vector.
pub const MAX_LANES: usize = 16;

/// Marks a row number that is no row.
pub const NO_ROW: u32 = u32::MAX;

static LEVEL: LazyLock<Result<Level>> = LazyLock::new(|| {
    let best = Level::new();
    match std::env::var("TOP_SIMD").unwrap_or_default().as_str() {
        "baseline" => Ok(Level::baseline()),
        #[cfg(target_arch = "x86_64")]
        "avx2" => Ok(best.as_avx2().map_or(best, Level::Avx2)),
        #[cfg(not(target_arch = "x86_64"))]
        "avx2" => Ok(best),
        "" | "avx512" | "neon" => Ok(best),
        other => Err(Error::Invalid(format!(
            "TOP_SIMD is `{other}`; use avx512, avx2, neon or baseline"
        ))),
    }
});

/// The best instruction set that this processor has and `TOP_SIMD` allows.
#[inline]
pub fn level() -> Level {
    LEVEL.as_ref().map_or(Level::baseline(), |&level| level)
}

/// The name of the instruction set in use, or what is wrong with the `TOP_SIMD` variable that caps it.
pub fn instruction_set() -> Result<&'static str> {
    Ok(match LEVEL.clone()? {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "avx512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "avx2",
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => "neon",
        _ => "baseline",
    })
}

/// Runs `$body` compiled for the instruction set in use, with its token as `$simd`.
///
/// SSE4.2 has no fused multiply-add and gains nothing on SSE2, so it gets no copy of the kernels.
/// `--cfg avx2_only` leaves one copy, for quick builds while working on them.
macro_rules! dispatch {
    ($simd:ident => $body:expr) => {{
        #[cfg(avx2_only)]
        {
            let $simd = $crate::simd::level().as_avx2().expect("this build needs AVX2");
            fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
        }
        #[cfg(all(target_arch = "x86_64", not(avx2_only)))]
        {
            use fearless_simd::{Level, Simd};
            match $crate::simd::level() {
                Level::Avx512($simd) => Simd::vectorize($simd, #[inline(always)] || $body),
                Level::Avx2($simd) => Simd::vectorize($simd, #[inline(always)] || $body),
                level => {
                    let $simd = level.as_sse2().expect("every x86-64 has SSE2");
                    Simd::vectorize($simd, #[inline(always)] || $body)
                }
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        fearless_simd::dispatch!($crate::simd::level(), $simd => $body)
    }};
}
pub(crate) use dispatch;

/// The vector of `F` that kernels compute with: a query to each lane.
pub type Lanes<S, F> = <F as Real>::Lanes<S>;
/// A yes or no for each lane.
pub type Mask<S, F> = <Lanes<S, F> as SimdBase<S>>::Mask;

/// What kernels need of a float type.
pub trait Real: Float + SimdFloatElement {
    /// `f64` always has eight lanes: at four, walking a hierarchy would cost twice as much a query.
    type Lanes<S: Simd>: SimdFloat<S, Element = Self>;
    /// A vector of the same length on every instruction set.
    type Fixed<S: Simd>: SimdFloat<S, Element = Self>;
    /// A distance and a row, ordered as results are.
    type Rank: Rank<Self>;
    /// A rank in each lane.
    type Ranks<S: Simd>: RankLanes<S, Self>;
    /// A cell that any thread may write.
    type Atomic: zerocopy::FromBytes + zerocopy::IntoBytes + Sync;

    const ZERO: Self;
    const INFINITY: Self;
    const MAX: Self;
    const EPSILON: f64;
    /// The least normal number. It exceeds all that underflow can take from a squared distance.
    const TINY: Self;
    /// The binary digits of the mantissa.
    const PRECISION: i32;

    fn sqrt(self) -> Self;
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn next_down(self) -> Self;
    fn store(self, cell: &Self::Atomic);
    /// Reverses the order of the numbers from 0 to infinity, exactly; twice is no change.
    fn mirrored(self) -> Self;
    /// A float with the bits of a row number, so that rows can travel in float vectors.
    fn carrying(row: u32) -> Self;
    /// The low 32 bits.
    fn carried(self) -> u32;

    /// The greatest value that is at most `value`.
    fn at_most(value: f64) -> Self {
        let nearest = Self::from_f64(value);
        if nearest.to_f64() > value { nearest.next_down() } else { nearest }
    }

    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        if other > self { other } else { self }
    }
}

macro_rules! impl_real {
    ($float:ident, $lanes:ty, $fixed:ty, $rank:ty, $ranks:ty, $atomic:ty) => {
        impl Real for $float {
            type Lanes<S: Simd> = $lanes;
            type Fixed<S: Simd> = $fixed;
            type Rank = $rank;
            type Ranks<S: Simd> = $ranks;
            type Atomic = $atomic;

            const ZERO: Self = 0.0;
            const INFINITY: Self = $float::INFINITY;
            const MAX: Self = $float::MAX;
            const EPSILON: f64 = $float::EPSILON as f64;
            const TINY: Self = $float::MIN_POSITIVE;
            const PRECISION: i32 = $float::MANTISSA_DIGITS as i32;

            #[inline(always)]
            fn sqrt(self) -> Self {
                self.sqrt()
            }

            #[inline(always)]
            fn mul_add(self, factor: Self, term: Self) -> Self {
                self.mul_add(factor, term)
            }

            fn next_down(self) -> Self {
                self.next_down()
            }

            #[inline(always)]
            fn store(self, cell: &Self::Atomic) {
                cell.store(self.to_bits(), Relaxed);
            }

            #[inline(always)]
            fn mirrored(self) -> Self {
                Self::from_bits($float::INFINITY.to_bits() - self.to_bits())
            }

            #[inline(always)]
            fn carrying(row: u32) -> Self {
                Self::from_bits(row.into())
            }

            #[inline(always)]
            fn carried(self) -> u32 {
                self.to_bits() as u32
            }
        }
    };
}
impl_real!(f32, S::f32s, f32x16<S>, u64, rank::Packed<S>, AtomicU32);
impl_real!(f64, f64x8<S>, f64x8<S>, u128, rank::Split<S>, AtomicU64);

/// Whether a vector's `mul_add` rounds once.
#[inline(always)]
pub fn is_fused<S: Simd>(simd: S) -> bool {
    #[cfg(target_arch = "x86_64")]
    return simd.level().as_avx2().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    return cfg!(target_arch = "aarch64") && !simd.level().is_fallback();
}

/// The number of lanes of [`Lanes`] on the instruction set in use.
pub fn width<F: Real>() -> usize {
    fn of<S: Simd, F: Real>(_: S) -> usize {
        Lanes::<S, F>::LEN
    }
    dispatch!(simd => of::<_, F>(simd))
}

#[inline(always)]
pub fn splat<S: Simd, F: Real>(simd: S, value: F) -> Lanes<S, F> {
    SimdBase::splat(simd, value)
}

/// The first values of a slice.
#[inline(always)]
pub fn load<S: Simd, F: Real>(simd: S, values: &[F]) -> Lanes<S, F> {
    SimdBase::from_slice(simd, &values[..Lanes::<S, F>::LEN])
}

/// Starts loading `values` into the cache.
#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = Level::baseline().as_sse2() {
        fearless_simd::kernel!(
            #[inline(always)]
            fn line(_simd: Sse2, at: *const i8) {
                std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(at);
            }
        );
        let bytes = values.as_ptr_range();
        let (mut at, end) =
            (bytes.start.cast::<i8>().map_addr(|address| address & !63), bytes.end.cast());
        while at < end {
            line(sse2, at);
            at = at.wrapping_add(64);
        }
    }
    let _unused_elsewhere = values;
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let at = (bits != 0).then_some(bits.trailing_zeros() as usize);
            bits &= bits.wrapping_sub(1);
            at
        },
    )
}
