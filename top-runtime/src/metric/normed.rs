//! [`Norms`] between two sets: their values in vector lanes, for the dense and hierarchy kernels.

use fearless_simd::prelude::*;

use super::{
    Norms, Pairwise,
    norms::{Outer, Term},
    pairwise::{self, Own},
    rough,
    sets::PointSets,
};
use crate::{
    Category, Definition, Plan, Result, Shape, Work,
    error::require,
    kernels::{Descent, Setting, dense_search},
    search::{Ask, Description, Job, Measure, Sink, State, check_coordinates},
    simd::{Lanes, Real, splat},
    tile::Gauge,
    tuning::{NORM_BOXES_FROM, NORM_BOXES_MAX_DIM},
};

pub struct Normed<'a, F: Real> {
    pub sets: PointSets<'a, F>,
    pub norms: Norms,
}

impl<F: Real> Normed<'_, F> {
    fn gauge(&self) -> NormGauge<'_> {
        let (terms, dim) = (self.norms.terms(), self.sets.dim());
        let is_rough = |term: &&Term| match term {
            Term::Norm { p, .. } => ![1.0, 2.0, f64::INFINITY].contains(p),
            Term::Of(_, outer) => matches!(outer, Outer::Pow(_) | Outer::Ln1p),
            _ => false,
        };
        let rough = terms.iter().copied().filter(is_rough).count();
        // No term of a metric enlarges a relative error, so theirs at most add up.
        let slack =
            (dim + 8 + 4 * terms.len()) as f64 * F::EPSILON + 4.0 * rough as f64 * rough::ERROR;
        NormGauge { norms: &self.norms, exact: rough == 0, slack }
    }
}

impl<F: Real> Measure<F> for Normed<'_, F> {
    fn describe(&self) -> Description {
        let name = if self.norms.is_metric() { "norms" } else { "powers" };
        Description { parameters: self.norms.bits(), ..self.sets.describe(name) }
    }

    fn check(&self) -> Result<()> {
        let ([queries, targets], dim) = (self.sets.both(), self.sets.dim());
        check_coordinates(queries)?;
        check_coordinates(targets)?;
        self.norms.check(dim)?;
        let most = F::from_f64(queries.magnitudes().union(targets.magnitudes()).most);
        let parts = self.norms.terms().into_iter().filter_map(|term| match term {
            Term::Of(inner, _) => Some(inner),
            _ => None,
        });
        let fits = |norms: &Norms| norms.between(&vec![most; dim], &vec![-most; dim]) < F::MAX;
        require!(
            parts.chain([&self.norms]).all(fits),
            "the metric's values could overflow {}; rescale the data or its weights",
            F::NAME
        );
        Ok(())
    }

    fn plan(&self, category: Category, shape: &Shape) -> Result<Plan> {
        if !self.norms.is_metric() {
            return pairwise::unproven(
                category,
                shape,
                "an exponent breaks the triangle inequality",
            );
        }
        let repays =
            shape.queries.min(shape.targets) >= NORM_BOXES_FROM && shape.dim <= NORM_BOXES_MAX_DIM;
        let boxes = Own {
            definition: Definition::Hierarchy,
            landmarks: shape.targets.div_ceil(8),
            memory: Setting::Descent.size(shape).1,
            verdict: match repays {
                true => Ok("the nearest point of a box bounds every norm".into()),
                false => {
                    Err("the sets are too small or too wide for boxes to repay their cost".into())
                }
            },
        };
        Ok(pairwise::plan(category, shape, Some(boxes)))
    }

    fn search(&self, ask: &Ask, state: &mut State, sink: &Sink<F>) -> Result<Work> {
        let ([queries, targets], gauge, shape) = (self.sets.both(), self.gauge(), &ask.shape);
        let job = Job {
            goal: ask.goal(),
            distinct: shape.distinct,
            counting: ask.counting,
            ..Job::labelling(queries, targets)
        };
        let in_lanes = self.norms.is_metric() && !shape.paired && !shape.keep.is_bound();
        match ask.plan.definition {
            Definition::Hierarchy => {
                Ok(state.get_or(Descent::<F>::default).search_by(gauge, &job, sink))
            }
            Definition::Dense if in_lanes => Ok(dense_search(gauge, &job, sink)),
            _ => {
                let distances = |from: u32, to: &[u32], out: &mut [f64]| {
                    for (out, &to) in out.iter_mut().zip(to) {
                        *out = self.norms.between(self.sets.row(from), self.sets.row(to)).to_f64();
                    }
                };
                Pairwise::new(self.describe(), gauge.slack, &distances).search(ask, state, sink)
            }
        }
    }

    fn select(&self, queries: &[u32], targets: &[u32]) -> Result<Box<dyn Measure<F> + '_>> {
        Ok(Box::new(Normed {
            sets: self.sets.select(queries, targets)?,
            norms: self.norms.clone(),
        }))
    }
}

#[derive(Clone, Copy)]
struct NormGauge<'a> {
    norms: &'a Norms,
    exact: bool,
    slack: f64,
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
