//! Searches under a distance that is the user's code, whose values are checked as they come.

use std::sync::{Arc, OnceLock};

use super::{Pairwise, counterexample, pairwise, sets::SIDES};
use crate::{
    Category, Error, Float, Plan, Result, Shape, Stamp, Work,
    search::{Ask, Description, Measure, Sink, State},
};

/// On whose word a distance is a metric.
#[derive(Clone)]
pub enum Trust<'a> {
    Vouched,
    /// With its name, and a way to show a row.
    Assumed(&'a str, Arc<dyn Fn(u32) -> String + Send + Sync + 'a>),
    Unproven(&'a str),
}

/// User code between two sets.
pub struct Called<'a> {
    pub of: Description,
    pub slack: f64,
    pub trust: Trust<'a>,
    pub distances: Box<Fallible<'a>>,
}

/// [`Distances`](pairwise::Distances) that can fail.
pub type Fallible<'a> = dyn Fn(u32, &[u32], &mut [f64]) -> Result<()> + Sync + 'a;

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
