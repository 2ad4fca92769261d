//! The built-in distances between points.

#![allow(non_upper_case_globals, reason = "a distance reads like a type")]

use super::{
    Norms, bits::Bits, euclid::Euclid, images::Map, mapped, normed::Normed, sets::PointSets,
};
use crate::{
    Cell, Distance, Error, Float, Points, Result, Space,
    error::require,
    search::Measure,
    simd::Real,
    stream::{Family, Norm},
};

/// Above this, the rounding of an `f32` distance could exceed the slack that bounds allow for it.
const MAX_DIM: usize = 1 << 20;

/// A distance between points that the runtime has kernels for.
#[derive(Clone, Debug, PartialEq)]
pub struct PointMetric {
    kind: Kind,
    cell: Option<Cell>,
}

/// Which distance a [`Space`] of points has.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the space of the same name")]
pub enum Kind {
    Euclidean,
    Manhattan,
    Chebyshev,
    Minkowski(f64),
    SquaredEuclidean,
    Cosine,
    Haversine,
    Hamming,
    Jaccard,
    Norms(Norms),
}

const fn space(kind: Kind) -> Space {
    Space::new(PointMetric { kind, cell: None })
}

/// The root of the sum of the squared differences.
pub const Euclidean: Space = space(Kind::Euclidean);
/// The sum of the absolute differences.
pub const Manhattan: Space = space(Kind::Manhattan);
/// The greatest absolute difference.
pub const Chebyshev: Space = space(Kind::Chebyshev);
/// The sum of the squared differences.
pub const SquaredEuclidean: Space = space(Kind::SquaredEuclidean);
/// One minus the cosine of the angle between two rows, from 0 to 2. A row of zeros is an error.
pub const Cosine: Space = space(Kind::Cosine);
/// Kilometers along the Earth's mean sphere, between rows of latitude and longitude in degrees.
pub const Haversine: Space = space(Kind::Haversine);
/// The number of bits that differ, between rows whose coordinates are bytes.
pub const Hamming: Space = space(Kind::Hamming);
/// The bits that differ, as a share of those set in either row. It is 0 between rows of zeros.
pub const Jaccard: Space = space(Kind::Jaccard);

/// The `p`-norm of the differences. Below 1 it is no metric, and every distance is computed.
pub fn minkowski(p: f64) -> Space {
    match p {
        1.0 => Manhattan,
        2.0 => Euclidean,
        f64::INFINITY => Chebyshev,
        p => space(Kind::Minkowski(p)),
    }
}

impl PointMetric {
    pub(crate) fn kind(&self) -> &Kind {
        &self.kind
    }
}

impl From<Norms> for Space {
    fn from(norms: Norms) -> Self {
        space(Kind::Norms(norms))
    }
}

impl Space {
    /// Its distance.
    #[doc(hidden)]
    pub fn kind(&self) -> &Kind {
        self.metric.kind()
    }

    /// Repeats Euclidean space with `cell`. Each image of a target is then a pair of its own, and
    /// [`distinct`](Self::distinct) leaves out only the unshifted one.
    #[must_use]
    pub fn periodic(&self, cell: &Cell) -> Self {
        let metric = PointMetric { kind: self.kind().clone(), cell: Some(cell.clone()) };
        Self { metric, rules: self.rules }
    }
}

impl<F: Float> Distance<Points<'_, F>, F> for PointMetric {
    fn measure<'a>(
        &'a self,
        queries: &'a Points<F>,
        targets: &'a Points<F>,
    ) -> Result<Box<dyn Measure<F> + 'a>> {
        (F::compiled().measure)(self, queries, targets)
    }

    fn points<'a>(&self, set: &'a Points<F>) -> Option<&'a Points<'a, F>> {
        Some(set)
    }

    fn family(&self) -> Family {
        match &self.kind {
            _ if self.cell.is_some() => Family::Metric,
            Kind::Euclidean => Family::Norm(Norm::L2),
            Kind::Manhattan => Family::Norm(Norm::L1),
            Kind::Norms(norms) if *norms == Norms::p(2.0) => Family::Norm(Norm::L2),
            Kind::Norms(norms) if *norms == Norms::p(1.0) => Family::Norm(Norm::L1),
            Kind::Norms(norms) => Family::metric_if(norms.is_metric()),
            Kind::Minkowski(p) => Family::metric_if(*p >= 1.0),
            Kind::Chebyshev | Kind::Jaccard => Family::Metric,
            Kind::SquaredEuclidean => Family::Squared,
            Kind::Cosine => Family::Cosine,
            Kind::Haversine => Family::Haversine,
            Kind::Hamming => Family::Hamming,
        }
    }

    fn built_in(&self) -> Option<&PointMetric> {
        Some(self)
    }
}

pub fn measure<'a, F: Real>(
    metric: &'a PointMetric,
    queries: &'a Points<'a, F>,
    targets: &'a Points<'a, F>,
) -> Result<Box<dyn Measure<F> + 'a>> {
    let sets = PointSets::new(queries, targets)?;
    let dim = sets.dim();
    require!(dim <= MAX_DIM, "the points have {dim} coordinates, but the limit is {MAX_DIM}");
    let normed = |sets, norms| Box::new(Normed { sets, norms });
    Ok(match &metric.kind {
        Kind::Euclidean => Box::new(Euclid::new(sets, metric.cell.as_ref())?),
        _ if metric.cell.is_some() => {
            return Err(Error::Invalid("only Euclidean space can be periodic".into()));
        }
        Kind::Manhattan => normed(sets, Norms::p(1.0)),
        Kind::Chebyshev => normed(sets, Norms::p(f64::INFINITY)),
        Kind::Minkowski(p) => normed(sets, Norms::p(*p)),
        Kind::Norms(norms) => normed(sets, norms.clone()),
        Kind::SquaredEuclidean => mapped::measure(sets, Map::Squared),
        Kind::Cosine => mapped::measure(sets, Map::Cosine),
        Kind::Haversine => mapped::measure(sets, Map::Haversine),
        Kind::Hamming => Box::new(Bits { sets, jaccard: false }),
        Kind::Jaccard => Box::new(Bits { sets, jaccard: true }),
    })
}
