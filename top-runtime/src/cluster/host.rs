//! Answers the queries that come to the targets of this process's region.

use std::ops::Range;

use super::Message;
use crate::{
    Definition, Plan, PointMetric, Points, Problem, Result, Shape, Work, metric,
    search::{self, Ask, Request, State},
    simd::Real,
};

pub struct Host<'a, F: Real> {
    pub request: &'a Request<'a, F>,
    pub metric: &'a PointMetric,
    pub held: Points<'static, F>,
    /// The row of each of them in the whole set.
    pub rows: Vec<u32>,
    pub like: Shape,
    pub counting: bool,
    pub kept: Option<(Plan, State)>,
    pub work: Work,
}

impl<F: Real> Host<'_, F> {
    /// A reply to each process: the counts, targets and distances of its queries.
    pub fn answer(&mut self, mut asked: Vec<Message>) -> Result<Vec<Message>> {
        let parts = asked.iter_mut().map(Message::take).collect::<Result<Vec<Vec<F>>>>()?;
        let guests = Points::new(parts.concat(), self.held.dim())?;
        let measure = metric::measure(self.metric, &guests, &self.held)?;
        let shape = self.like.over(&measure.describe());
        // Only these kernels keep the targets' landmarks for queries of any number.
        let keeps = |plan: &Plan| {
            matches!(
                plan.definition,
                Definition::Hierarchy | Definition::Twins | Definition::Slices
            )
        };
        if !guests.is_empty() && !self.kept.as_ref().is_some_and(|(plan, _)| keeps(plan)) {
            let planner = |category| measure.plan(category, &shape);
            self.kept = Some((
                (self.request.pick)(&Problem { shape, planner: Some(&planner) })?,
                State::default(),
            ));
        }
        let mut run = |counting, sink: &search::Sink<F>| {
            let Some((plan, state)) = &mut self.kept else { return Ok(()) };
            self.work += search::search(&*measure, &Ask { plan, shape, counting }, state, sink)?;
            Ok(())
        };
        let mut end = 0;
        let ranges = parts.iter().map(|part| part.len() / guests.dim()).map(|len| {
            end += len;
            end - len..end
        });
        if self.counting {
            let counts = search::counts(guests.len(), &mut run)?;
            return Ok(ranges
                .map(|range| {
                    Message::default().with(&counts[range]).with::<u32>(&[]).with::<F>(&[])
                })
                .collect());
        }
        let pairs = search::ragged(guests.len(), usize::MAX, &mut run)?;
        let reply = |range: Range<usize>| {
            let counts: Vec<_> =
                range.clone().map(|guest| pairs.range(guest).len() as u32).collect();
            let range = pairs.offsets()[range.start]..pairs.offsets()[range.end];
            let rows: Vec<_> =
                pairs.target()[range.clone()].iter().map(|&at| self.rows[at as usize]).collect();
            Message::default().with(&counts).with(&rows).with(&pairs.distance()[range])
        };
        Ok(ranges.map(reply).collect())
    }
}
