//! The grid that twins lie on.

use crate::{
    Points,
    euclidean::Outward,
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
    outward: Outward<f64>,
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
        let step = steps[steps.len() - 1]
            .min(crate::tuning::knob("Q", 200) as f64 / 100.0 * steps[steps.len() * 9 / 10]);
        let scale =
            if step > 0.0 { step.recip().min(F::TINY.sqrt().to_f64().recip()) } else { 1.0 };
        let outward = Outward {
            tiny: F::TINY.sqrt().to_f64(),
            ..Outward::by(crate::euclidean::slack::<F>(dim))
        };
        Self { origin, scale: F::from_f64(scale), outward }
    }

    /// In grid steps, at least the true length of anything whose reference distance is at most `distance`.
    #[inline(always)]
    pub fn above(&self, distance: F) -> f32 {
        (self.outward.above(distance.to_f64()) * self.scale.to_f64()) as f32 * super::UP
            + f32::MIN_POSITIVE
    }

    /// Likewise, at most.
    #[inline(always)]
    pub fn below(&self, distance: F) -> f32 {
        ((self.outward.below(distance.to_f64()) * self.scale.to_f64()) as f32).min(f32::MAX)
            * super::DOWN
            - f32::MIN_POSITIVE
    }

    /// Bounds in grid steps on the reference distance of a pair, from its squared twin distance and
    /// the sum of its residuals.
    #[inline(always)]
    pub fn bounds(&self, square: i32, residuals: f32) -> (f32, f32) {
        let length = (square as f32).sqrt();
        (length * self.down() - residuals, length * self.up() + residuals)
    }

    /// Residuals carry this factor already.
    #[inline(always)]
    pub fn up(&self) -> f32 {
        self.outward.up as f32 * super::UP
    }

    #[inline(always)]
    pub fn down(&self) -> f32 {
        self.outward.down as f32 * super::DOWN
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

    /// What underflow can hide, in grid steps.
    pub fn tiny(&self) -> f32 {
        self.above(F::ZERO)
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
