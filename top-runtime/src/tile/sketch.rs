//! A cheaper stand-in for the insertion network, for `f64`.
//!
//! An `f64` rank needs a root and two vectors. But a square has digits to spare: with its place in a
//! log of offers in the lowest ones, `min` and `max` alone sort it. That order is the true one unless
//! two squares are nearly equal, and then the log goes through the network after all.

use fearless_simd::prelude::*;

use crate::simd::{Lanes, MAX_LANES, Mask, RankLanes, Real, splat};

/// The most offers to one tile.
const LOG: usize = 1 << 9;
/// After a near tie, this many tiles go straight to the network, since ties come in crowds.
const REST: u32 = 3;

pub struct Sketch<S: Simd, F: Real> {
    /// Each lane's least keys: one more than it wants, which shows a near tie for the last place.
    keys: Vec<Lanes<S, F>>,
    /// Each offer's squares and row.
    squares: Vec<Lanes<S, F>>,
    rows: Vec<u32>,
    resting: u32,
    pub active: bool,
}

impl<S: Simd, F: Real> Sketch<S, F> {
    /// Keys within this factor may be in either order.
    const BLUR: f64 = 1.0 + 4.0 * LOG as f64 * F::EPSILON;

    /// With no `k`, it is never active.
    #[inline(always)]
    pub fn new(simd: S, k: Option<usize>) -> Self {
        let keys = vec![splat(simd, F::MAX); k.map_or(0, |k| k + 1)];
        Self { keys, squares: Vec::new(), rows: Vec::new(), resting: 0, active: false }
    }

    #[inline(always)]
    pub fn clear(&mut self, simd: S) {
        self.active = !self.keys.is_empty() && self.resting == 0;
        self.resting = self.resting.saturating_sub(1);
        self.keys.fill(splat(simd, F::MAX));
        self.squares.clear();
        self.rows.clear();
    }

    /// Whether `offers` more would fit.
    #[inline(always)]
    pub fn has_room(&self, offers: usize) -> bool {
        self.rows.len() + offers <= LOG
    }

    #[inline(always)]
    pub fn offer(&mut self, row: u32, squares: Lanes<S, F>, own: Mask<S, F>) {
        let (simd, place) = (squares.token(), self.rows.len());
        let (low_bits, number) =
            (splat(simd, F::carrying(LOG as u32 - 1)), splat(simd, F::carrying(place as u32)));
        let key =
            Lanes::<S, F>::from_bits(squares.to_bits() & !low_bits.to_bits() | number.to_bits());
        let mut key = own.select(splat(simd, F::MAX), key);
        for kept in &mut self.keys {
            (*kept, key) = (kept.min(key), kept.max(key));
        }
        self.squares.push(squares);
        self.rows.push(row);
    }

    /// At least the square of any target that can still be kept.
    #[inline(always)]
    pub fn limits(&self) -> Lanes<S, F> {
        self.keys[self.keys.len() - 2] * F::from_f64(Self::BLUR * Self::BLUR) + F::TINY
    }

    /// Fills a network's `slots`, if every lane's order is clear and well inside `radius`.
    #[inline(always)]
    pub fn settle(&mut self, simd: S, radius: F, slots: &mut [F::Ranks<S>]) -> bool {
        let blur = F::from_f64(Self::BLUR);
        let mut unclear = (self.keys[slots.len() - 1] * blur + F::TINY).simd_ge(radius * radius);
        for pair in self.keys.windows(2) {
            unclear |= pair[1].simd_le(pair[0] * blur + F::TINY);
        }
        if unclear.any_true() {
            self.resting = REST;
            return false;
        }
        for (slot, keys) in slots.iter_mut().zip(&self.keys) {
            let place = |lane: usize| keys[lane].carried() as usize % LOG;
            let squares = Lanes::<S, F>::from_fn(
                simd,
                #[inline(always)]
                |lane| self.squares[place(lane)][lane],
            );
            let rows = Lanes::<S, F>::from_fn(
                simd,
                #[inline(always)]
                |lane| F::carrying(self.rows[place(lane)]),
            );
            *slot = RankLanes::new(squares.sqrt(), rows, SimdMask::splat(simd, false));
        }
        true
    }

    /// The offers so far.
    #[inline(always)]
    pub fn log(&self) -> impl Iterator<Item = (u32, Lanes<S, F>)> {
        self.rows.iter().copied().zip(self.squares.iter().copied())
    }
}

/// The most memory that a sketch takes.
pub const SKETCH_BYTES: usize = (LOG + 64) * (MAX_LANES * 4 + 4) * 2;
