//! The state behind a [`Kernel`](crate::Kernel).

use std::sync::Arc;

use super::{
    Goal, Job, Radial, Run, Searcher,
    gather::{self, Term},
    range::{self, Underflow},
};
use crate::{
    Error, Float, Keep, Options, Pairs, Plan, Points, Problem, Relation, Report, Result, Space,
    Stamp, Totals, Work,
    kernels::Setting,
    memory,
    pairs::Layout,
    periodic::{Images, Shift, UNSHIFTED},
    plan::{Shape, expected_pairs},
    simd::{self, Real},
    sums::{Running, Terms},
};

/// The reads of a relation, without the bounds that only this crate can name.
pub trait Solver<F: Float>: Send {
    fn plan(&mut self, relation: &Relation<F>) -> Result<Plan>;
    fn pairs(&mut self, relation: &Relation<F>) -> Result<Arc<Pairs<F>>>;
    fn counts(&mut self, relation: &Relation<F>) -> Result<Vec<u32>>;
    fn sums(&mut self, relation: &Relation<F>, width: usize, term: &Term) -> Result<Vec<f64>>;
    /// None if the plan has no way to them that is faster than [`sums`](Self::sums).
    fn radial(&mut self, relation: &Relation<F>, radial: &Radial) -> Result<Option<Vec<f64>>>;
    fn shifts(&mut self, relation: &Relation<F>) -> Result<Vec<Shift>>;
    fn totals(
        &mut self,
        relation: &Relation<F>,
        values: &Points<F>,
        weights: Option<&[f64]>,
    ) -> Result<Totals>;
}

/// Everything that an answer depends on.
#[derive(PartialEq)]
struct Question(Stamp, Stamp, Space, Keep);

impl Question {
    fn of<F: Float>(relation: &Relation<F>) -> Self {
        Self(
            relation.queries.stamp(),
            relation.targets.stamp(),
            relation.space.clone(),
            relation.keep,
        )
    }
}

struct Planned<F: Real> {
    shape: Shape,
    plan: Plan,
    searcher: Box<dyn Searcher<F>>,
    /// The last question that was reported as a search.
    reported: Option<Question>,
}

#[derive(Default)]
pub struct Engine<F: Real> {
    planned: Option<Planned<F>>,
    answer: Option<(Question, Arc<Pairs<F>>)>,
    running: Option<Running>,
}

impl<F: Real> Engine<F> {
    /// Checks the sets, and plans unless the present plan was made for a problem of this shape.
    fn prepare(&mut self, relation: &Relation<F>) -> Result<&mut Planned<F>> {
        simd::instruction_set()?;
        range::check_coordinates(relation.queries)?;
        range::check_coordinates(relation.targets)?;
        let (job, options) = (job(relation), Options::current());
        let budget =
            options.memory.or(relation.space.memory).unwrap_or_else(memory::default_budget);
        let shape = Shape {
            paired: relation.space.paired,
            budget,
            policy: options.policy,
            ..Shape::of(&job, relation.keep)
        };
        if self.planned.take_if(|planned| !planned.shape.plans_like(&shape)).is_some() {
            self.running = None;
        }
        Ok(match &mut self.planned {
            Some(planned) => planned,
            vacant => {
                let plan = (relation.pick)(&Problem { shape, sample: Some(&job) })?;
                let searcher = plan.setting.start();
                vacant.insert(Planned { shape, plan, searcher, reported: None })
            }
        })
    }

    /// The stored answer to this very question. One to another question is dropped.
    fn known(&mut self, relation: &Relation<F>) -> Option<Arc<Pairs<F>>> {
        self.answer.take_if(|(question, _)| *question != Question::of(relation));
        self.answer.as_ref().map(|(_, pairs)| pairs.clone())
    }

    /// Gives `gather` the means to search, and the bytes of the budget that the plan leaves over.
    fn search<T>(
        &mut self,
        relation: &Relation<F>,
        gather: impl FnOnce(&mut Run<F>, usize) -> Result<T>,
    ) -> Result<T> {
        let (planned, job) = (self.prepare(relation)?, job(relation));
        let (spare, mut work) =
            (planned.shape.budget.saturating_sub(planned.plan.memory), Work::default());
        let result = run(&mut *planned.searcher, job, &mut work, |run| gather(run, spare))?;
        planned.report(relation, work);
        Ok(result)
    }

    /// The pairs, if they are stored or must be: verifying compares whole results.
    fn stored(&mut self, relation: &Relation<F>) -> Result<Option<Arc<Pairs<F>>>> {
        if Options::current().verify {
            self.pairs(relation).map(Some)
        } else {
            Ok(self.known(relation))
        }
    }
}

impl<F: Real> Planned<F> {
    fn report(&mut self, relation: &Relation<F>, work: Work) {
        let partners = if relation.space.paired { 1 } else { relation.targets.len() as u64 };
        let question = Some(Question::of(relation));
        let pairs = (self.reported != question).then_some(relation.queries.len() as u64 * partners);
        self.reported = question;
        Report::record(|report| report.add_search(relation.kernel.name(), &self.plan, pairs, work));
    }
}

fn job<'a, F: Real>(relation: &'a Relation<F>) -> Job<'a, F> {
    let Relation { queries, targets, keep, .. } = *relation;
    let lattice = relation.lattice.as_ref();
    Job {
        queries,
        targets,
        goal: Goal::new(keep, if lattice.is_some() { usize::MAX } else { targets.len() }),
        distinct: relation.space.distinct,
        counting: false,
        lattice,
    }
}

fn run<F: Real, T>(
    searcher: &mut dyn Searcher<F>,
    job: Job<F>,
    work: &mut Work,
    gather: impl FnOnce(&mut Run<F>) -> Result<T>,
) -> Result<T> {
    if job.queries.is_empty() || job.targets.is_empty() || job.goal.k == Some(0) {
        return gather(&mut |_, _| ());
    }
    let underflow = Underflow::watch(job.queries, job.targets);
    underflow.verdict()?;
    let result = gather(&mut |counting, sink| {
        *work += searcher.search(&Job { counting, ..job }, &|batch| {
            underflow.inspect(batch);
            sink(batch);
        });
    })?;
    underflow.verdict().map(|()| result)
}

/// The number of pairs that every query is sure to have.
fn pairs_each<F: Real>(relation: &Relation<F>) -> Option<usize> {
    let (queries, targets, space) =
        (relation.queries.len(), relation.targets.len(), &relation.space);
    let k = match relation.keep {
        Keep::Closest { k, within: f64::INFINITY } | Keep::Farthest { k } => k,
        Keep::LowerBound | Keep::UpperBound => usize::MAX,
        _ => return None,
    };
    if relation.lattice.is_some() {
        return Some(if targets == 0 { 0 } else { k });
    }
    let allowed = if space.paired { 1 } else { targets };
    let least = k.min(allowed.saturating_sub(space.distinct.into()));
    (queries <= targets || least == k.min(allowed)).then_some(least)
}

fn gather_pairs<F: Real>(
    relation: &Relation<F>,
    run: &mut Run<F>,
    spare: usize,
) -> Result<Pairs<F>> {
    let (job, queries, spare) =
        (job(relation), relation.queries.len(), spare.min(memory::result_limit() / 2));
    if let Some(each) = pairs_each(relation) {
        return gather::laid_out(Layout::Even { queries, each }, run);
    }
    if job.goal.k == Some(1) {
        return Ok(super::single::at_most_one(queries, run));
    }
    // Counting first takes groups whole, so a result that cannot be held is refused early.
    let overflows = |pairs: f64| pairs * (4 + size_of::<F>()) as f64 > spare as f64;
    let possible = queries as f64 * job.targets.len() as f64;
    // In a periodic space it is also cheaper than holding the pairs twice.
    let counts_first = || {
        job.lattice.is_some()
            || !relation.space.paired && overflows(possible) && overflows(expected_pairs(&job))
    };
    if job.goal.k.is_none() && counts_first() {
        return gather::laid_out(Layout::of_counts(&gather::counts(queries, run)), run);
    }
    gather::ragged(queries, spare, run)
}

impl<F: Real> Solver<F> for Engine<F> {
    fn plan(&mut self, relation: &Relation<F>) -> Result<Plan> {
        Ok(self.prepare(relation)?.plan.clone())
    }

    fn pairs(&mut self, relation: &Relation<F>) -> Result<Arc<Pairs<F>>> {
        if let Some(pairs) = self.known(relation) {
            return Ok(pairs);
        }
        let pairs =
            Arc::new(self.search(relation, |run, spare| gather_pairs(relation, run, spare))?);
        if Options::current().verify {
            let Planned { plan, shape, .. } = self.prepare(relation)?;
            let mut dense = Setting::reference(shape).start();
            let dense = run(&mut *dense, job(relation), &mut Work::default(), |run| {
                gather_pairs(relation, run, usize::MAX)
            })?;
            if let Some(query) =
                (0..dense.queries()).find(|&query| dense.of(query) != pairs.of(query))
            {
                return Err(Error::Mismatch { plan: plan.definition.name(), query });
            }
        }
        self.answer = Some((Question::of(relation), pairs.clone()));
        Ok(pairs)
    }

    fn counts(&mut self, relation: &Relation<F>) -> Result<Vec<u32>> {
        let queries = relation.queries.len();
        let counts = self.search(relation, |run, _| match pairs_each(relation) {
            Some(each) => Ok(vec![each as u32; queries]),
            None => Ok(gather::counts(queries, run)),
        })?;
        if Options::current().verify && pairs_each(relation).is_none() {
            let Planned { plan, shape, .. } = self.prepare(relation)?;
            let mut dense = Setting::reference(shape).start();
            let dense = run(&mut *dense, job(relation), &mut Work::default(), |run| {
                Ok(gather::counts(queries, run))
            })?;
            if let Some(query) = (0..queries).find(|&query| dense[query] != counts[query]) {
                return Err(Error::Mismatch { plan: plan.definition.name(), query });
            }
        }
        Ok(counts)
    }

    fn sums(&mut self, relation: &Relation<F>, width: usize, term: &Term) -> Result<Vec<f64>> {
        let job = &job(relation);
        match self.stored(relation)? {
            Some(pairs) => {
                Ok(gather::sums(job, width, term, &mut |_, sink| gather::replay(&pairs, sink)))
            }
            None => self.search(relation, |run, _| Ok(gather::sums(job, width, term, run))),
        }
    }

    fn radial(&mut self, relation: &Relation<F>, radial: &Radial) -> Result<Option<Vec<f64>>> {
        let (planned, job) = (self.prepare(relation)?, job(relation));
        // These sums report no distances, so nothing would show points too close to tell apart.
        if job.queries.is_empty() || range::may_underflow(job.queries) {
            return Ok(None);
        }
        let Some((sums, work)) = planned.searcher.radial(&job, radial) else { return Ok(None) };
        planned.report(relation, work);
        if Options::current().verify {
            let count = Radial { factor: &|_, terms| terms.fill(1.0), times_delta: false };
            let (counts, _) = planned.searcher.radial(&job, &count).unwrap_or_default();
            let (plan, pairs) = (planned.plan.definition.name(), self.pairs(relation)?);
            let differs = |&query: &usize| counts[query] != pairs.range(query).len() as f64;
            if let Some(query) = (0..pairs.queries()).find(differs) {
                return Err(Error::Mismatch { plan, query });
            }
        }
        Ok(Some(sums))
    }

    fn shifts(&mut self, relation: &Relation<F>) -> Result<Vec<Shift>> {
        let pairs = self.pairs(relation)?;
        let Some(images) = Images::of(&job(relation)) else {
            return Ok(vec![UNSHIFTED; pairs.len()]);
        };
        let mut shifts = Vec::with_capacity(pairs.len());
        for query in 0..pairs.queries() {
            let (targets, distances) = pairs.of(query);
            images.recover(query, targets, distances, &mut shifts);
        }
        Ok(shifts)
    }

    fn totals(
        &mut self,
        relation: &Relation<F>,
        values: &Points<F>,
        weights: Option<&[f64]>,
    ) -> Result<Totals> {
        let terms = Terms {
            values: values.as_slice(),
            dim: values.dim(),
            magnitudes: values.magnitudes(),
            weights,
        };
        let (job, groups) = (job(relation), relation.targets.len());
        let stored = self.stored(relation)?;
        // Labels come without distances, so nothing would show targets too close to tell apart.
        if stored.is_none()
            && job.labels()
            && !job.queries.is_empty()
            && !range::may_underflow(job.targets)
        {
            self.prepare(relation)?;
            let planned = self.planned.as_mut().expect("it was just prepared");
            if let Some((labels, work)) = planned.searcher.labels(&job) {
                let totals =
                    Running::totals(&mut self.running, terms, values.stamp(), labels, groups);
                planned.report(relation, work);
                return Ok(totals);
            }
        }
        let pairs = self.pairs(relation)?;
        if pairs.per_query() == Some(1) {
            return Ok(Running::totals(
                &mut self.running,
                terms,
                values.stamp(),
                pairs.target(),
                groups,
            ));
        }
        let (queries, targets) = (pairs.query(), pairs.target());
        Ok(Totals::of_members(terms, groups, pairs.len(), |pair| {
            (queries[pair] as usize, targets[pair])
        }))
    }
}
