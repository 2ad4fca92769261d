//! What is known of a distance beyond its values.

use crate::{Float, Points};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Norm(Norm),
    Squared,
    Cosine,
    Haversine,
    Hamming,
    /// Any other that is symmetric and keeps the triangle inequality.
    Metric,
    Unknown,
}

impl Family {
    pub fn metric_if(is_metric: bool) -> Self {
        if is_metric { Self::Metric } else { Self::Unknown }
    }

    pub fn norm(self) -> Option<Norm> {
        if let Self::Norm(norm) = self { Some(norm) } else { None }
    }

    /// Whether finite `points` plainly have distances. If not, it takes a search to tell.
    pub fn accepts<F: Float>(self, points: &Points<F>) -> bool {
        let is_place = |row: &[F]| row[0].to_f64().abs() <= 90.0 && row[1].to_f64().abs() <= 360.0;
        match self {
            Self::Haversine => points.dim() == 2 && points.rows().all(is_place),
            _ => self.norm().is_some(),
        }
    }

    pub fn is_metric(self) -> bool {
        !matches!(self, Self::Squared | Self::Cosine | Self::Unknown)
    }
}

/// The two distances that have grids, and whose lengths are computed here directly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Norm {
    L1,
    L2,
}

impl Norm {
    /// What one coordinate of a step adds to its length, before [`finish`](Self::finish).
    #[inline(always)]
    pub fn term(self, step: f64) -> f64 {
        match self {
            Self::L1 => step.abs(),
            Self::L2 => step * step,
        }
    }

    #[inline(always)]
    pub fn finish(self, sum: f64) -> f64 {
        match self {
            Self::L1 => sum,
            Self::L2 => sum.sqrt(),
        }
    }

    /// The length of `step`. If its square underflows, its L1 length serves, which is no less.
    #[inline(always)]
    pub fn at_least<const D: usize>(self, step: &[f64; D]) -> f64 {
        let (mut sum, mut square) = (0.0, 0.0);
        for part in step {
            sum += part.abs();
            square += part * part;
        }
        if self == Self::L2 && square > 1e-290 { square.sqrt() } else { sum }
    }
}
