//! What a relation is between.

use std::sync::Arc;

use crate::{Distance, Float, PointMetric, Points, Result, search::Measure};

/// The two sets of a [`Relation`](super::Relation), and their distance.
#[derive(Debug)]
pub struct Between<'a, S, M = PointMetric> {
    pub(crate) queries: &'a S,
    pub(crate) targets: &'a S,
    pub(crate) metric: M,
}

/// What a [`Relation`](super::Relation) is between.
pub trait Sets<F: Float>: Send + Sync {
    /// With `swapped`, from the targets to the queries.
    #[doc(hidden)]
    fn measure(&self, swapped: bool) -> Result<Box<dyn Measure<F> + '_>>;

    #[doc(hidden)]
    fn points(&self) -> Option<[&Points<'_, F>; 2]>;

    #[doc(hidden)]
    fn built_in(&self) -> Option<&PointMetric>;
}

impl<S, M: Clone> Clone for Between<'_, S, M> {
    fn clone(&self) -> Self {
        Self { metric: self.metric.clone(), ..*self }
    }
}

impl<F: Float, S: Sync, M: Distance<S, F>> Sets<F> for Between<'_, S, M> {
    fn measure(&self, swapped: bool) -> Result<Box<dyn Measure<F> + '_>> {
        match swapped {
            false => self.metric.measure(self.queries, self.targets),
            true => self.metric.measure(self.targets, self.queries),
        }
    }

    fn points(&self) -> Option<[&Points<'_, F>; 2]> {
        Some([self.metric.points(self.queries)?, self.metric.points(self.targets)?])
    }

    fn built_in(&self) -> Option<&PointMetric> {
        self.metric.built_in()
    }
}

impl<F: Float> Sets<F> for Arc<dyn Sets<F> + '_> {
    fn measure(&self, swapped: bool) -> Result<Box<dyn Measure<F> + '_>> {
        (**self).measure(swapped)
    }

    fn points(&self) -> Option<[&Points<'_, F>; 2]> {
        (**self).points()
    }

    fn built_in(&self) -> Option<&PointMetric> {
        (**self).built_in()
    }
}
