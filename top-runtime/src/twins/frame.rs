//! The grid that twins lie on.

use super::{DOWN, UP};
use crate::{
    Points,
    euclidean::slack,
    simd::{
        Real,
        dot::{HALF_SQUARE, RANGE, RUN},
    },
};

/// The rows whose median is the origin.
const CENTER_SAMPLE: usize = 31;
/// The rows of each set that the scale is fitted to.
const SCALE_SAMPLE: usize = 128;

/// An origin and one scale for all axes, so that distances keep their proportions.
#[derive(Clone)]
pub struct Frame<F> {
    pub origin: Vec<F>,
    /// Grid steps to a unit of the data.
    pub scale: F,
    /// Round a length outward, by enough for the rounding of the reference distance and of a few
    /// `f32` operations. Residuals carry `up` already.
    pub up: f32,
    pub down: f32,
    /// What underflow can hide, in grid steps.
    pub tiny: f32,
}

impl<F: Real> Frame<F> {
    /// A grid as fine as possible that still holds all but the outliers of `sets`, which are not empty.
    pub fn new(sets: &[&Points<F>]) -> Self {
        let (dim, mut random) = (sets[0].dim(), fastrand::Rng::with_seed(0));
        let mut sample = Vec::new();
        for turn in 0..SCALE_SAMPLE {
            sample.extend(
                sets.iter()
                    .filter(|set| turn < set.len())
                    .map(|set| set.row(random.usize(..set.len()))),
            );
        }
        let median = |axis: usize| {
            let mut values: Vec<f64> =
                sample.iter().take(CENTER_SAMPLE).map(|row| row[axis].to_f64()).collect();
            let middle = values.len() / 2;
            F::from_f64(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
        };
        let origin: Vec<F> = (0..dim).map(median).collect();
        let mut steps: Vec<f64> = sample.iter().map(|row| finest_step(row, &origin)).collect();
        steps.sort_unstable_by(f64::total_cmp);
        let step = steps[steps.len() - 1].min(2.0 * steps[steps.len() * 9 / 10]);
        let scale =
            if step > 0.0 { step.recip().min(F::TINY.sqrt().to_f64().recip()) } else { 1.0 };
        let (scale, slack) = (F::from_f64(scale), slack::<F>(dim) as f32);
        let tiny = (2.0 * (F::TINY.sqrt() * scale).to_f64()) as f32 + 1e-6;
        Self { origin, scale, up: (1.0 + slack) * UP, down: (1.0 - slack) * DOWN, tiny }
    }

    /// In grid steps, at least the true length of anything whose reference distance is at most `distance`.
    #[inline(always)]
    pub fn above(&self, distance: F) -> f32 {
        (distance * self.scale).to_f64() as f32 * self.up + self.tiny
    }

    /// Likewise, at most.
    #[inline(always)]
    pub fn below(&self, distance: F) -> f32 {
        ((distance * self.scale).to_f64() as f32).lesser(f32::MAX) * self.down - self.tiny
    }

    /// Bounds in grid steps on the reference distance of a pair, from its squared twin distance and
    /// the sum of its residuals.
    #[inline(always)]
    pub fn bounds(&self, square: i32, residuals: f32) -> (f32, f32) {
        let length = (square as f32).sqrt();
        (length * self.down - residuals, length * self.up + residuals)
    }

    /// A residual above this is not from rounding alone.
    #[inline(always)]
    pub fn ordinary(&self) -> f32 {
        (self.origin.len() as f32 / 12.0).sqrt() + 0.6
    }

    /// In units of the data, the usual sum of two residuals. Rounding errors are uniform in a step.
    pub fn blur(&self) -> f64 {
        2.0 * (self.origin.len() as f64 / 12.0).sqrt() / self.scale.to_f64()
    }
}

/// The finest grid step at which `row` has a twin that is not clipped.
fn finest_step<F: Real>(row: &[F], origin: &[F]) -> f64 {
    let (mut longest, mut square) = (F::ZERO, F::ZERO);
    for (run, origin) in row.chunks(RUN).zip(origin.chunks(RUN)) {
        let mut quarters = [F::ZERO; 4];
        for (four, origin) in run.chunks(4).zip(origin.chunks(4)) {
            for ((sum, &value), &origin) in quarters.iter_mut().zip(four).zip(origin) {
                let offset = (value - origin) * (value - origin);
                (longest, *sum) = (longest.greater(offset), *sum + offset);
            }
        }
        square = square.greater(quarters[0] + quarters[1]).greater(quarters[2] + quarters[3]);
    }
    (longest.to_f64() / f64::from(RANGE * RANGE))
        .max(square.to_f64() / f64::from(HALF_SQUARE))
        .sqrt()
}
