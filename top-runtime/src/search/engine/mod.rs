//! The state behind a [`Kernel`](crate::Kernel).

mod solver;

use std::sync::Arc;

use super::{
    Ask, Batch, Question, Request, Run, Sink, State,
    growth::Growth,
    measure::{search, search_once},
};
use crate::{
    Definition, Error, Float, Options, Pairs, Plan, Policy, Problem, Report, Result, Shape, Work,
    progress::Task,
    simd::{self, Real},
    sums::Running,
};
pub use solver::Solver;

struct Planned {
    kind: String,
    shape: Shape,
    plan: Plan,
    state: State,
    /// The last question that was reported as a search.
    reported: Option<Question>,
    running: Option<Running>,
}

#[derive(Default)]
pub struct Engine<F: Real> {
    planned: Option<Planned>,
    answer: Option<(Question, Arc<Pairs<F>>)>,
    growth: Growth<F>,
}

impl<F: Real> Engine<F> {
    /// Checks the sets, and plans unless the present plan was made for a problem of this shape.
    fn prepare(&mut self, request: &Request<F>) -> Result<&mut Planned> {
        simd::instruction_set()?;
        request.measure.check()?;
        let (kind, shape) = (&request.question.of.name, request.question.shape::<F>());
        self.planned.take_if(|planned| planned.kind != *kind || !planned.shape.plans_like(&shape));
        let planned = match &mut self.planned {
            Some(planned) => planned,
            vacant => {
                let planner = |category| request.measure.plan(category, &shape);
                let plan = (request.pick)(&Problem { shape, planner: Some(&planner) })?;
                let (kind, state) = (kind.clone(), State::default());
                vacant.insert(Planned { kind, shape, plan, state, reported: None, running: None })
            }
        };
        planned.shape = shape;
        Ok(planned)
    }

    /// The stored answer to this very question. One to another question is dropped.
    fn known(&mut self, request: &Request<F>) -> Option<Arc<Pairs<F>>> {
        self.answer.take_if(|(question, _)| *question != request.question);
        self.answer.as_ref().map(|(_, pairs)| pairs.clone())
    }

    /// Gives `gather` the means to search, and the bytes of the budget that the plan leaves over.
    fn search<T>(
        &mut self,
        request: &Request<F>,
        gather: impl FnOnce(&mut Run<F>, usize) -> Result<T>,
    ) -> Result<T> {
        let planned = self.prepare(request)?;
        let (Planned { plan, shape, state, .. }, mut work) = (&mut *planned, Work::default());
        let mut run = |counting, sink: &Sink<F>| {
            let task = Task::of_search(shape.queries);
            let sink = |batch: &Batch<F>| {
                task.advance(batch.queries.len());
                sink(batch);
            };
            work += search(request.measure, &Ask { plan, shape: *shape, counting }, state, &sink)?;
            Ok(())
        };
        let result = gather(&mut run, shape.budget.saturating_sub(plan.memory))?;
        planned.report(request, work);
        Ok(result)
    }

    /// If searches are verified, gathers the dense plan's answer and fails at the first query that
    /// `differs` from it.
    fn verify<T>(
        &mut self,
        request: &Request<F>,
        gather: impl FnOnce(&mut Run<F>) -> Result<T>,
        differs: impl Fn(&T, usize) -> bool,
    ) -> Result<()> {
        if !Options::current().verify {
            return Ok(());
        }
        let Planned { plan, shape, .. } = self.prepare(request)?;
        let like =
            Shape { policy: Policy::Forced(Definition::Dense), budget: usize::MAX, ..*shape };
        let dense = gather(&mut |counting, sink| {
            search_once(request.measure, &like, like.keep, counting, sink).map(drop)
        })?;
        match (0..shape.queries).find(|&query| differs(&dense, query)) {
            Some(query) => Err(Error::Mismatch { plan: plan.definition.name(), query }),
            None => Ok(()),
        }
    }

    /// The pairs, if they are stored or must be: verifying compares whole results.
    fn stored(&mut self, request: &Request<F>) -> Result<Option<Arc<Pairs<F>>>> {
        if Options::current().verify {
            self.pairs(request).map(Some)
        } else {
            Ok(self.known(request))
        }
    }
}

impl Planned {
    fn report<F: Float>(&mut self, request: &Request<F>, work: Work) {
        let [queries, targets] = request.question.of.sizes.map(|rows| rows as u64);
        let partners = if self.shape.paired { 1 } else { targets };
        let is_new = self.reported.as_ref() != Some(&request.question);
        self.reported = Some(request.question.clone());
        let pairs = is_new.then_some(queries * partners);
        Report::record(|report| report.add_search(request.name, &self.plan, pairs, work));
    }
}
