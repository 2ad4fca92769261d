//! The values of [`Norms`] in vector lanes, for the dense and hierarchy kernels.

use fearless_simd::prelude::*;

use super::{
    Norms,
    norms::{Outer, Term},
    rough,
};
use crate::{
    simd::{Lanes, Real, splat},
    tile::Gauge,
};

#[derive(Clone, Copy)]
pub struct NormGauge<'a> {
    norms: &'a Norms,
    exact: bool,
    pub slack: f64,
}

impl<'a> NormGauge<'a> {
    pub fn new<F: Real>(norms: &'a Norms, dim: usize) -> Self {
        let terms = norms.terms();
        let is_rough = |term: &&Term| match term {
            Term::Norm { p, .. } => ![1.0, 2.0, f64::INFINITY].contains(p),
            Term::Of(_, outer) => matches!(outer, Outer::Pow(_) | Outer::Ln1p),
            _ => false,
        };
        let rough = terms.iter().copied().filter(is_rough).count();
        // No term of a metric enlarges a relative error, so theirs at most add up.
        let slack =
            (dim + 8 + 4 * terms.len()) as f64 * F::EPSILON + 4.0 * rough as f64 * rough::ERROR;
        Self { norms, exact: rough == 0, slack }
    }
}

impl<F: Real> Gauge<F> for NormGauge<'_> {
    const SQUARED: bool = false;

    #[inline(always)]
    fn points<S: Simd, const N: usize>(
        self,
        simd: S,
        queries: &[Lanes<S, F>],
        points: &[F],
    ) -> [Lanes<S, F>; N] {
        let dim = queries.len();
        let rows = std::array::from_fn(|at| [&points[at * dim..][..dim]; 2]);
        evaluate::<S, F, N, false>(simd, self.norms, queries, &rows)
    }

    #[inline(always)]
    fn boxes<S: Simd, const N: usize>(
        self,
        simd: S,
        queries: &[Lanes<S, F>],
        boxes: &[F],
        far: bool,
    ) -> [Lanes<S, F>; N] {
        // The gap to the farthest corner is that to a box whose corners have traded places.
        let corner = |at: usize| &boxes[at * queries.len()..][..queries.len()];
        let rows: [_; 2] = std::array::from_fn(|at| {
            [far, !far].map(|high| corner(2 * at.min(N - 1) + usize::from(high)))
        });
        let both = evaluate::<S, F, 2, true>(simd, self.norms, queries, &rows);
        std::array::from_fn(|at| both[at])
    }

    #[inline(always)]
    fn reference<S: Simd>(self, _: S, a: &[F], b: &[F]) -> F {
        self.norms.between(a, b)
    }

    #[inline(always)]
    fn is_exact<S: Simd>(self, _: S, _: usize) -> bool {
        self.exact
    }

    fn slack(self, _: usize) -> f64 {
        self.slack
    }
}

/// The metric from each lane's query to `N` points, or to `N` boxes.
fn evaluate<S: Simd, F: Real, const N: usize, const BOXES: bool>(
    simd: S,
    norms: &Norms,
    queries: &[Lanes<S, F>],
    rows: &[[&[F]; 2]; N],
) -> [Lanes<S, F>; N] {
    simd.vectorize(
        #[inline(always)]
        || {
            let part = |norms| evaluate::<S, F, N, BOXES>(simd, norms, queries, rows);
            let mut values;
            match &*norms.0 {
                Term::Norm { p, weights } => {
                    values = norm::<S, F, N, BOXES>(simd, *p, weights.as_deref(), queries, rows)
                }
                Term::Plus(left, right) | Term::Max(left, right) => {
                    let adds = matches!(*norms.0, Term::Plus(..));
                    values = part(left);
                    for (value, other) in values.iter_mut().zip(part(right)) {
                        *value = if adds { *value + other } else { value.max(other) };
                    }
                }
                Term::Of(inner, outer) => {
                    values = part(inner);
                    for value in &mut values {
                        *value = match *outer {
                            Outer::Times(factor) => *value * F::from_f64(factor.abs()),
                            Outer::Min(cap) => value.min(F::from_f64(cap.abs())),
                            Outer::Sqrt => value.sqrt(),
                            Outer::Bounded => *value / (*value + F::from_f64(1.0)),
                            Outer::Pow(exponent) => roughly::<S, F>(*value, Some(exponent)),
                            Outer::Ln1p => roughly::<S, F>(*value, None),
                        };
                    }
                }
            }
            values
        },
    )
}

/// A power of each lane, or with no exponent `ln_1p`.
#[inline(never)]
fn roughly<S: Simd, F: Real>(mut lanes: Lanes<S, F>, exponent: Option<f64>) -> Lanes<S, F> {
    lanes.token().vectorize(
        #[inline(always)]
        || {
            let values = lanes.as_mut_slice().iter_mut();
            match exponent {
                Some(p) => {
                    for value in values {
                        *value = F::from_f64(rough::pow(value.to_f64(), p));
                    }
                }
                None => {
                    for value in values {
                        *value = F::from_f64(rough::ln_1p(value.to_f64()));
                    }
                }
            }
        },
    );
    lanes
}

#[inline(always)]
fn norm<S: Simd, F: Real, const N: usize, const BOXES: bool>(
    simd: S,
    p: f64,
    weights: Option<&[f64]>,
    queries: &[Lanes<S, F>],
    rows: &[[&[F]; 2]; N],
) -> [Lanes<S, F>; N] {
    let (zero, dim) = (splat(simd, F::ZERO), queries.len());
    let mut rows = *rows;
    rows.iter_mut().for_each(|row| *row = [&row[0][..dim], &row[1][..dim]]);
    macro_rules! fold {
        (|$sum:ident, $gap:ident, $weight:pat_param, $at:pat_param| $step:expr) => {{
            let mut sums = [zero; N];
            for axis in 0..dim {
                let $weight = F::from_f64(weights.map_or(1.0, |weights| weights[axis]));
                for at in 0..N {
                    let ([low, high], query, $sum, $at) = (rows[at], queries[axis], sums[at], at);
                    let $gap = match BOXES {
                        true => (splat(simd, low[axis]) - query).max(query - high[axis]).max(zero),
                        false => (query - low[axis]).abs(),
                    };
                    sums[at] = $step;
                }
            }
            sums
        }};
    }
    match (p, weights) {
        (1.0, None) => fold!(|sum, gap, _, _| sum + gap),
        (1.0, _) => fold!(|sum, gap, weight, _| sum + gap * weight),
        (f64::INFINITY, None) => fold!(|most, gap, _, _| most.max(gap)),
        (f64::INFINITY, _) => fold!(|most, gap, weight, _| most.max(gap * weight)),
        (2.0, _) => {
            let mut sums = fold!(|sum, gap, weight, _| sum + gap * gap * weight);
            sums.iter_mut().for_each(
                #[inline(always)]
                |sum| *sum = sum.sqrt(),
            );
            sums
        }
        _ => {
            // Relative to the greatest gap, no power overflows.
            let units =
                fold!(|most, gap, weight, _| if weight > F::ZERO { most.max(gap) } else { most });
            let mut sums = fold!(|sum, gap, weight, at| {
                let share = gap.min(units[at]) / units[at].max(F::TINY);
                let mut power = share;
                match p.fract() == 0.0 && p <= 16.0 {
                    true => (1..p as u32).for_each(
                        #[inline(always)]
                        |_| power *= share,
                    ),
                    false => power = roughly::<S, F>(share, Some(p)),
                }
                sum + power * weight
            });
            for (sum, unit) in sums.iter_mut().zip(units) {
                *sum = roughly::<S, F>(*sum, Some(1.0 / p)) * unit.max(F::TINY);
            }
            sums
        }
    }
}
