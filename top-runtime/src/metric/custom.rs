//! Distances that the user gives as code.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use super::{
    Pairwise, counterexample, pairwise,
    sets::{PointSets, SIDES},
};
use crate::{
    Category, Distance, Error, Float, Items, Plan, Points, Result, Shape, Space, Stamp, Work,
    search::{Ask, Description, Measure, Sink, State},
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

/// On whose word a distance is a metric.
#[derive(Clone)]
enum Trust<'a> {
    Vouched,
    /// With its name, and a way to show a row.
    Assumed(&'a str, Arc<dyn Fn(u32) -> String + Send + Sync + 'a>),
    Unproven(&'a str),
}

/// User code between two sets.
struct Called<'a> {
    of: Description,
    slack: f64,
    trust: Trust<'a>,
    distances: Box<Fallible<'a>>,
}

/// [`Distances`](pairwise::Distances) that can fail.
type Fallible<'a> = dyn Fn(u32, &[u32], &mut [f64]) -> Result<()> + Sync + 'a;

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

impl Called<'_> {
    fn name_row(&self, row: u32) -> String {
        match (row as usize).checked_sub(self.of.sizes[1]) {
            Some(query) => format!("{} {query}", SIDES[0]),
            None => format!("{} {row}", SIDES[1]),
        }
    }

    fn look_for_counterexample(&self) -> Result<()> {
        let ([queries, targets], Trust::Assumed(name, show)) = (self.of.sizes, &self.trust) else {
            return Ok(());
        };
        let sets = [0..targets, targets..targets + queries];
        let sets = &sets[..if self.of.stamps[0] == self.of.stamps[1] { 1 } else { 2 }];
        let failure = OnceLock::new();
        let found = counterexample::search(sets, self.slack, &|from, to, out| {
            (self.distances)(from, to, out).unwrap_or_else(|error| _ = failure.set(error));
        });
        let Some(found) = failure.into_inner().map_or(Ok(found), Err)? else { return Ok(()) };
        let [a, b, c] =
            found.rows.map(|row| format!("{} {}", self.name_row(row as u32), show(row as u32)));
        Err(Error::Invalid(format!(
            "`{name}` is no metric: {found}, where a is {a}, b is {b} and c is {c}"
        )))
    }

    fn search_wide(
        &self,
        ask: &Ask,
        state: &mut State,
        round: fn(f64) -> f64,
        sink: &Sink<f64>,
    ) -> Result<Work> {
        let failure = OnceLock::new();
        let distances = |from: u32, to: &[u32], out: &mut [f64]| {
            (self.distances)(from, to, out).unwrap_or_else(|error| _ = failure.set(error));
            for (out, &to) in out.iter_mut().zip(to) {
                *out = round(*out) + 0.0;
                if !(0.0..f64::INFINITY).contains(out) {
                    failure.get_or_init(|| self.unfit([from, to], *out));
                    *out = 0.0;
                }
            }
        };
        let work =
            Pairwise::new(self.of.clone(), self.slack, &distances).search(ask, state, sink)?;
        let Some(error) = failure.into_inner() else { return Ok(work) };
        *state = State::default();
        Err(error)
    }

    fn unfit(&self, rows: [u32; 2], distance: f64) -> Error {
        let [from, to] = rows.map(|row| self.name_row(row));
        Error::Invalid(format!(
            "the distance from {from} to {to} is {distance}, but a distance must be finite, and 0 or more"
        ))
    }
}

impl<F: Float> Measure<F> for Called<'_> {
    fn describe(&self) -> Description {
        self.of.clone()
    }

    fn check(&self) -> Result<()> {
        self.look_for_counterexample()
    }

    fn plan(&self, category: Category, shape: &Shape) -> Result<Plan> {
        match self.trust {
            Trust::Unproven(name) => pairwise::unproven(
                category,
                shape,
                &format!("`{name}` is not proven to be a metric"),
            ),
            _ => Ok(pairwise::plan(category, shape, None)),
        }
    }

    fn search(&self, ask: &Ask, state: &mut State, sink: &Sink<F>) -> Result<Work> {
        self.search_wide(
            ask,
            state,
            |distance| F::from_f64(distance).to_f64(),
            &crate::search::narrowing(sink),
        )
    }

    fn select(&self, queries: &[u32], targets: &[u32]) -> Result<Box<dyn Measure<F> + '_>> {
        let first_query = self.of.sizes[1] as u32;
        let rows: Vec<_> =
            targets.iter().copied().chain(queries.iter().map(|row| first_query + row)).collect();
        let distances = Box::new(move |from: u32, to: &[u32], out: &mut [f64]| {
            let to: smallvec::SmallVec<[u32; 64]> =
                to.iter().map(|&to| rows[to as usize]).collect();
            (self.distances)(rows[from as usize], &to, out)
        });
        let (sizes, stamps) = ([queries.len(), targets.len()], [Stamp::fresh(), Stamp::fresh()]);
        let of = Description { sizes, stamps, ..self.of.clone() };
        Ok(Box::new(Called { of, slack: self.slack, trust: self.trust.clone(), distances }))
    }
}
