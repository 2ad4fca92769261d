//! The family of metrics that the compiler can prove: norms of the differences, and what keeps the
//! triangle inequality when applied to them.
//!
//! Each grows with every absolute difference, so its value at the nearest point of a box bounds its
//! value at any other.

use std::sync::Arc;

use crate::{Float, Result, error::require, simd::Real};

/// A metric that is built from norms of `abs(a - b)`. `Space::from` gives its space.
///
/// A negative weight, factor or cap is an error at the search. An exponent that would break the
/// triangle inequality makes the search compute every distance.
///
/// ```
/// use top_runtime::{Norms, Points, Space, closest};
///
/// let blend = Space::from(Norms::p(1.0).plus(Norms::p(f64::INFINITY).times(2.0)));
/// let (from, to) = (Points::from(vec![[0.0, 0.0]]), Points::from(vec![[3.0, 4.0]]));
/// assert_eq!(closest(&from, &to, &blend, 1)?.pairs()?.distance(), [15.0]);
/// # Ok::<(), top_runtime::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Norms(pub(super) Arc<Term>);

#[derive(Debug, PartialEq)]
pub(super) enum Term {
    Norm { p: f64, weights: Option<Vec<f64>> },
    Plus(Norms, Norms),
    Max(Norms, Norms),
    Of(Norms, Outer),
}

/// An increasing function of a distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outer {
    Times(f64),
    Min(f64),
    Sqrt,
    Pow(f64),
    Bounded,
    Ln1p,
}

impl Norms {
    /// `sum(abs(a - b) ^ p) ^ (1 / p)`, or for an infinite `p` the greatest difference.
    pub fn p(p: f64) -> Self {
        Self(Arc::new(Term::Norm { p, weights: None }))
    }

    /// The same with a factor on each term of the sum or maximum.
    pub fn weighted(p: f64, weights: impl Into<Vec<f64>>) -> Self {
        Self(Arc::new(Term::Norm { p, weights: Some(weights.into()) }))
    }

    /// `d + other`
    pub fn plus(self, other: Self) -> Self {
        Self(Arc::new(Term::Plus(self, other)))
    }

    /// `max(d, other)`
    pub fn max(self, other: Self) -> Self {
        Self(Arc::new(Term::Max(self, other)))
    }

    /// `factor * d`
    pub fn times(self, factor: f64) -> Self {
        self.then(Outer::Times(factor))
    }

    /// `min(d, cap)`
    pub fn min(self, cap: f64) -> Self {
        self.then(Outer::Min(cap))
    }

    /// `sqrt(d)`
    pub fn sqrt(self) -> Self {
        self.then(Outer::Sqrt)
    }

    /// `d ^ exponent`
    pub fn pow(self, exponent: f64) -> Self {
        self.then(Outer::Pow(exponent))
    }

    /// `d / (1 + d)`
    pub fn bounded(self) -> Self {
        self.then(Outer::Bounded)
    }

    /// `ln(1 + d)`
    pub fn ln_1p(self) -> Self {
        self.then(Outer::Ln1p)
    }

    fn then(self, outer: Outer) -> Self {
        Self(Arc::new(Term::Of(self, outer)))
    }

    /// Every term, each after its parts.
    pub(super) fn terms(&self) -> Vec<&Term> {
        let mut terms = match &*self.0 {
            Term::Norm { .. } => Vec::new(),
            Term::Plus(a, b) | Term::Max(a, b) => [a.terms(), b.terms()].concat(),
            Term::Of(inner, _) => inner.terms(),
        };
        terms.push(&self.0);
        terms
    }

    pub(super) fn check(&self, dim: usize) -> Result<()> {
        for term in self.terms() {
            if let Term::Norm { p, .. } | Term::Of(_, Outer::Pow(p)) = term {
                require!(*p > 0.0, "an exponent of a metric must be above 0, but it is {p}");
            }
            let factors = match term {
                Term::Norm { weights: Some(weights), .. } => {
                    let len = weights.len();
                    require!(len == dim, "the metric has {len} weights for {dim} coordinates");
                    weights
                }
                Term::Of(_, Outer::Times(value) | Outer::Min(value)) => std::slice::from_ref(value),
                _ => &[],
            };
            for factor in factors {
                require!(
                    *factor >= 0.0,
                    "a weight or cap of a metric must be 0 or more, but it is {factor}"
                );
            }
        }
        Ok(())
    }

    /// Whether its exponents keep the triangle inequality.
    pub(super) fn is_metric(&self) -> bool {
        self.terms().iter().all(|term| match term {
            Term::Norm { p, .. } => *p >= 1.0,
            Term::Of(_, Outer::Pow(exponent)) => *exponent <= 1.0,
            _ => true,
        })
    }

    /// Bits that tell it from any other.
    pub(super) fn bits(&self) -> Vec<u64> {
        let of = |term: &&Term| match term {
            Term::Norm { p, weights } => {
                let weights = weights.as_deref().unwrap_or_default();
                [&[0.0, *p, weights.len() as f64], weights].concat()
            }
            Term::Plus(..) => vec![1.0],
            Term::Max(..) => vec![2.0],
            Term::Of(_, Outer::Times(factor)) => vec![3.0, *factor],
            Term::Of(_, Outer::Min(cap)) => vec![4.0, *cap],
            Term::Of(_, Outer::Pow(exponent)) => vec![5.0, *exponent],
            Term::Of(_, Outer::Sqrt) => vec![6.0],
            Term::Of(_, Outer::Bounded) => vec![7.0],
            Term::Of(_, Outer::Ln1p) => vec![8.0],
        };
        self.terms().iter().flat_map(of).map(f64::to_bits).collect()
    }

    /// The reference distance. Each term rounds to `F`, and sums go in coordinate order.
    pub(super) fn between<F: Real>(&self, a: &[F], b: &[F]) -> F {
        match &*self.0 {
            Term::Norm { p, weights } => norm(*p, weights.as_deref(), a, b),
            Term::Plus(left, right) => left.between(a, b) + right.between(a, b),
            Term::Max(left, right) => left.between(a, b).greater(right.between(a, b)),
            Term::Of(inner, outer) => {
                let distance = inner.between(a, b);
                match *outer {
                    Outer::Times(factor) => distance * F::from_f64(factor.abs()),
                    Outer::Min(cap) => distance.lesser(F::from_f64(cap.abs())),
                    Outer::Sqrt => distance.sqrt(),
                    Outer::Pow(exponent) => F::from_f64(distance.to_f64().powf(exponent)),
                    Outer::Bounded => distance / (distance + F::from_f64(1.0)),
                    Outer::Ln1p => F::from_f64(distance.to_f64().ln_1p()),
                }
            }
        }
    }
}

fn norm<F: Real>(p: f64, weights: Option<&[f64]>, a: &[F], b: &[F]) -> F {
    let weight = |axis: usize| F::from_f64(weights.map_or(1.0, |weights| weights[axis]));
    let gaps = a.iter().zip(b).map(|(&a, &b)| F::from_f64(Float::to_f64(a - b).abs())).enumerate();
    match p {
        1.0 => gaps.fold(F::ZERO, |sum, (axis, gap)| sum + gap * weight(axis)),
        2.0 => gaps.fold(F::ZERO, |sum, (axis, gap)| sum + gap * gap * weight(axis)).sqrt(),
        f64::INFINITY => gaps.fold(F::ZERO, |most, (axis, gap)| most.greater(gap * weight(axis))),
        _ => {
            let root = |unit: f64| {
                let term = |(axis, gap): (usize, F)| match weight(axis).to_f64() {
                    0.0 => 0.0,
                    weight => weight * (gap.to_f64() / unit).powf(p),
                };
                Some(gaps.clone().map(term).sum::<f64>())
                    .filter(|sum| sum.is_normal())
                    .map(|sum| unit * sum.powf(1.0 / p))
            };
            // Powers that leave the range of a float are taken relative to the greatest.
            let counted = gaps.clone().filter(|&(axis, _)| weight(axis) > F::ZERO);
            let greatest = || counted.map(|(_, gap)| gap.to_f64()).fold(0.0, f64::max);
            F::from_f64(root(1.0).or_else(|| root(greatest())).unwrap_or(0.0))
        }
    }
}
