//! Distances that the user gives as code.

use std::{fmt, sync::Arc};

use super::{
    called::{Called, Trust},
    sets::PointSets,
};
use crate::{
    Distance, Float, Items, Points, Result, Space, Stamp,
    search::{Description, Measure},
    stream::Family,
};

/// A distance between items of your own type. By implementing it you vouch that it is pure, 0 from
/// an item to itself, symmetric, and obeys the triangle inequality;
/// [`find_counterexample`](crate::find_counterexample) helps to check.
///
/// It is only ever called on your own items, and as seldom as can be.
///
/// ```
/// use top_runtime::{Items, Metric, Space, closest};
///
/// struct AroundTheClock;
///
/// impl Metric<u8> for AroundTheClock {
///     fn distance(&self, a: &u8, b: &u8) -> f64 {
///         a.abs_diff(*b).min(24 - a.abs_diff(*b)).into()
///     }
/// }
///
/// let (now, trains) = (Items::from(vec![23]), Items::from(vec![12, 20, 1]));
/// assert_eq!(closest(&now, &trains, &Space::of(AroundTheClock), 1)?.pairs()?.target(), [2]);
/// # Ok::<(), top_runtime::Error>(())
/// ```
pub trait Metric<T: ?Sized>: Send + Sync {
    /// The most relative error that rounding puts in a distance. The default allows for `f32`.
    const ROUNDING: f64 = 1e-5;

    /// A finite number, 0 or more.
    fn distance(&self, a: &T, b: &T) -> f64;
}

/// The distance of a [`Space::of`].
#[derive(Debug)]
pub struct Custom<M> {
    metric: Arc<M>,
    stamp: Stamp,
}

impl<M> Clone for Custom<M> {
    fn clone(&self) -> Self {
        Self { metric: Arc::clone(&self.metric), stamp: self.stamp }
    }
}

impl<M> Space<Custom<M>> {
    /// The space of a [`Metric`] over [`Items`], or of a [`Formula`] or a `Metric<[F]>` over points.
    pub fn of(metric: M) -> Self {
        Self::new(Custom { metric: Arc::new(metric), stamp: Stamp::fresh() })
    }
}

/// A distance between points that is not known to be a metric, so that every pair is computed.
#[derive(Clone)]
pub struct Formula<C> {
    name: String,
    function: C,
    assumed: bool,
}

impl<C: Fn(&[f64], &[f64], &mut [f64]) -> Result<()> + Send + Sync> Formula<C> {
    /// `function(a, rows, out)` writes the distance from the point `a` to each of `rows`.
    pub fn new(name: &str, function: C) -> Self {
        Self { name: name.into(), function, assumed: false }
    }

    /// Takes it for a metric, unless a sample of the rows shows that it is none.
    #[must_use]
    pub fn assumed(self) -> Self {
        Self { assumed: true, ..self }
    }
}

impl<C> fmt::Debug for Formula<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Formula").field(&self.name).finish()
    }
}

impl<M> Custom<M> {
    fn called<'a, F: Float>(
        &self,
        of: Description,
        slack: f64,
        trust: Trust<'a>,
        distances: impl Fn(u32, &[u32], &mut [f64]) -> Result<()> + Sync + 'a,
    ) -> Box<dyn Measure<F> + 'a> {
        let name = if matches!(trust, Trust::Unproven(_)) { "unproven" } else { "custom" };
        let of = Description {
            name: name.into(),
            parameters: vec![self.stamp.bits()],
            symmetric: false,
            ..of
        };
        Box::new(Called {
            of,
            slack: slack + f64::from(f32::EPSILON),
            trust,
            distances: Box::new(distances),
        })
    }
}

impl<T: Sync + Send, F: Float, M: Metric<T>> Distance<Items<T>, F> for Custom<M> {
    fn family(&self) -> Family {
        Family::Metric
    }

    fn measure<'a>(
        &'a self,
        queries: &'a Items<T>,
        targets: &'a Items<T>,
    ) -> Result<Box<dyn Measure<F> + 'a>> {
        let sets = [queries, targets];
        let of = Description::new("", sets.map(Items::len), sets.map(Items::stamp));
        let item = |row: u32| {
            targets
                .as_slice()
                .get(row as usize)
                .unwrap_or_else(|| &queries[row as usize - targets.len()])
        };
        Ok(self.called(of, M::ROUNDING, Trust::Vouched, move |from, to, out| {
            out.iter_mut()
                .zip(to)
                .for_each(|(out, &to)| *out = self.metric.distance(item(from), item(to)));
            Ok(())
        }))
    }
}

impl<F: Float, M: Metric<[F]>> Distance<Points<'_, F>, F> for Custom<M> {
    fn family(&self) -> Family {
        Family::Metric
    }

    fn measure<'a>(
        &'a self,
        queries: &'a Points<F>,
        targets: &'a Points<F>,
    ) -> Result<Box<dyn Measure<F> + 'a>> {
        let sets = PointSets::new(queries, targets)?;
        Ok(self.called(sets.describe(""), M::ROUNDING, Trust::Vouched, move |from, to, out| {
            out.iter_mut()
                .zip(to)
                .for_each(|(out, &to)| *out = self.metric.distance(sets.row(from), sets.row(to)));
            Ok(())
        }))
    }

    fn points<'a>(&self, set: &'a Points<F>) -> Option<&'a Points<'a, F>> {
        Some(set)
    }
}

/// The rounding that an assumed formula is allowed.
const ASSUMED_ROUNDING: f64 = 1e-6;

impl<F: Float, C: Fn(&[f64], &[f64], &mut [f64]) -> Result<()> + Send + Sync>
    Distance<Points<'_, F>, F> for Custom<Formula<C>>
{
    fn family(&self) -> Family {
        Family::metric_if(self.metric.assumed)
    }

    fn measure<'a>(
        &'a self,
        queries: &'a Points<F>,
        targets: &'a Points<F>,
    ) -> Result<Box<dyn Measure<F> + 'a>> {
        queries.check_finite()?;
        targets.check_finite()?;
        let (sets, formula) = (Arc::new(PointSets::new(queries, targets)?), &*self.metric);
        let shown = Arc::clone(&sets);
        let trust = match formula.assumed {
            true => Trust::Assumed(&formula.name, Arc::new(move |row| show(shown.row(row)))),
            false => Trust::Unproven(&formula.name),
        };
        Ok(self.called(sets.describe(""), ASSUMED_ROUNDING, trust, move |from, to, out| {
            let mut values = Vec::with_capacity((1 + to.len()) * sets.dim());
            for &row in [from].iter().chain(to) {
                values.extend(sets.row(row).iter().map(|value| value.to_f64()));
            }
            let (point, rows) = values.split_at(sets.dim());
            (formula.function)(point, rows, out)
        }))
    }

    fn points<'a>(&self, set: &'a Points<F>) -> Option<&'a Points<'a, F>> {
        Some(set)
    }
}

fn show<F: Float>(point: &[F]) -> String {
    const SHOWN: usize = 8;
    let values: Vec<_> = point.iter().take(SHOWN).map(F::to_string).collect();
    format!("({}{})", values.join(", "), if point.len() > SHOWN { ", ..." } else { "" })
}
