//! A distance with its constraints: the D and C of a problem.

use crate::{Float, PointMetric, Points, Result, search::Measure, stream::Family};

/// A distance and the constraints on its pairs.
#[derive(Clone, Debug, PartialEq)]
pub struct Space<M = PointMetric> {
    pub(crate) metric: M,
    pub(crate) rules: Rules,
}

/// The constraints that every distance has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rules {
    pub memory: Option<usize>,
    pub distinct: bool,
    pub paired: bool,
}

/// A distance between rows of the set `S`, reported as `F`. To give a distance of your own,
/// implement [`Metric`](crate::Metric).
pub trait Distance<S, F: Float>: Clone + Send + Sync {
    /// Called for every read of a relation, so it computes nothing.
    #[doc(hidden)]
    fn measure<'a>(&'a self, queries: &'a S, targets: &'a S) -> Result<Box<dyn Measure<F> + 'a>>;

    /// The set, if its rows have coordinates.
    #[doc(hidden)]
    fn points<'a>(&self, _set: &'a S) -> Option<&'a Points<'a, F>> {
        None
    }

    /// What medians and coresets may rely on.
    #[doc(hidden)]
    fn family(&self) -> Family {
        Family::Unknown
    }

    /// Itself, if other processes can measure with it.
    #[doc(hidden)]
    fn built_in(&self) -> Option<&PointMetric> {
        None
    }
}

impl<M> Space<M> {
    pub(crate) const fn new(metric: M) -> Self {
        Self { metric, rules: Rules { memory: None, distinct: false, paired: false } }
    }

    /// Limits a relation's working memory, beyond its inputs and results. The default is a quarter
    /// of the machine's.
    #[must_use]
    pub const fn memory(mut self, bytes: usize) -> Self {
        self.rules.memory = Some(bytes);
        self
    }

    /// Leaves out the pair of query `i` and target `i`: a point is not its own neighbor.
    #[must_use]
    pub const fn distinct(mut self) -> Self {
        self.rules.distinct = true;
        self
    }

    /// Allows only the pairs of query `i` and target `i`.
    #[must_use]
    pub const fn paired(mut self) -> Self {
        self.rules.paired = true;
        self
    }
}
