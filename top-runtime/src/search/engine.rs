//! The state behind a [`Kernel`](crate::Kernel).

use std::sync::Arc;

use super::{
    Ask, Question, Radial, Request, Run, State, components,
    gather::{self, Term},
    growth::Growth,
    measure::{search, search_once},
};
use crate::{
    Definition, Error, Float, Keep, MIB, Options, Pairs, Plan, Points, Policy, Problem, Report,
    Result, Totals, Work,
    buffer::Buffer,
    memory,
    pairs::Layout,
    periodic::{Images, Shift},
    plan::{Shape, expected_pairs},
    progress::Task,
    simd::{self, Real},
    sums::{Running, Terms},
};

/// Pairs are few up to this many for each row of the two sets, and in any case up to the second number.
const FEW_PAIRS_PER_ROW: usize = 8;
const FEW_PAIRS: usize = 1 << 16;

/// The reads of a relation, without the bounds that only this crate can name.
pub trait Solver<F: Float>: Send {
    fn plan(&mut self, request: &Request<F>) -> Result<Plan>;
    fn pairs(&mut self, request: &Request<F>) -> Result<Arc<Pairs<F>>>;
    /// The pairs, if they are known and take little more memory than the sets. With `may_search`,
    /// also if a search is likely to find so few, and does.
    fn few_pairs(
        &mut self,
        request: &Request<F>,
        may_search: bool,
    ) -> Result<Option<Arc<Pairs<F>>>>;
    fn counts(&mut self, request: &Request<F>) -> Result<Vec<u32>>;
    /// Over the `given` pairs of the request's sets, or else over its own.
    fn sums(
        &mut self,
        request: &Request<F>,
        given: Option<Pairs<F>>,
        width: usize,
        term: &Term,
    ) -> Result<Vec<f64>>;
    /// None if the plan has no way to them that is faster than [`sums`](Self::sums).
    fn radial(&mut self, request: &Request<F>, radial: &Radial) -> Result<Option<Vec<f64>>>;
    fn shifts(&mut self, request: &Request<F>) -> Result<Buffer<Shift>>;
    fn components(&mut self, request: &Request<F>) -> Result<Vec<u32>>;
    fn totals(
        &mut self,
        request: &Request<F>,
        values: &Points<F>,
        weights: Option<&[f64]>,
    ) -> Result<Totals>;
}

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
        let mut run = |counting, sink: &super::Sink<F>| {
            let task = Task::of_search(shape.queries);
            let sink = |batch: &super::Batch<F>| {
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

fn gather_pairs<F: Real>(request: &Request<F>, run: &mut Run<F>, spare: usize) -> Result<Pairs<F>> {
    let (shape, spare) = (request.question.shape::<F>(), spare.min(memory::result_limit() / 2));
    let (queries, k) = (shape.queries, shape.goal::<F>().k);
    if let Some(each) = request.question.pairs_each() {
        return gather::laid_out(Layout::Even { queries, each }, run);
    }
    if k == Some(1) {
        return super::single::at_most_one(queries, run);
    }
    // Counting first takes groups whole, so a result that cannot be held is refused early.
    let overflows = |pairs: f64| pairs * (4 + size_of::<F>()) as f64 > spare as f64;
    // In a periodic space it is also cheaper than holding the pairs twice.
    let counts_first = || {
        shape.periodic
            || !shape.paired
                && overflows(queries as f64 * shape.targets as f64)
                && request.measure.job(&shape).is_some_and(|job| overflows(expected_pairs(&job)))
    };
    if k.is_none() && counts_first() {
        return gather::laid_out(Layout::of_counts(&gather::counts(queries, run)?), run);
    }
    gather::ragged(queries, spare, run)
}

/// Whether two lists of a query differ. With a tolerance, near ties may fall either way.
fn lists_differ<F: Float>(a: (&[u32], &[F]), b: (&[u32], &[F]), tolerance: f64) -> bool {
    let apart = |(a, b): (&F, &F)| (*a - *b).to_f64().abs() > tolerance * a.to_f64();
    if tolerance == 0.0 { a != b } else { a.1.len() != b.1.len() || a.1.iter().zip(b.1).any(apart) }
}

impl<F: Real> Solver<F> for Engine<F> {
    fn plan(&mut self, request: &Request<F>) -> Result<Plan> {
        Ok(self.prepare(request)?.plan.clone())
    }

    fn pairs(&mut self, request: &Request<F>) -> Result<Arc<Pairs<F>>> {
        let last = self.answer.take_if(|(question, _)| *question != request.question);
        if let Some(pairs) = self.known(request) {
            return Ok(pairs);
        }
        let pairs = match (self.growth.extend(request, last)?, &mut self.planned) {
            (Some((pairs, work)), Some(planned)) => {
                planned.report(request, work);
                pairs
            }
            _ => self.search(request, |run, spare| gather_pairs(request, run, spare))?,
        };
        let pairs = Arc::new(pairs.in_shard(request.shard.cloned()));
        let tolerance = request.question.of.tolerance;
        self.verify(
            request,
            |run| gather_pairs(request, run, usize::MAX),
            |dense, query| lists_differ(dense.of(query), pairs.of(query), tolerance),
        )?;
        self.answer = Some((request.question.clone(), pairs.clone()));
        Ok(pairs)
    }

    fn few_pairs(
        &mut self,
        request: &Request<F>,
        may_search: bool,
    ) -> Result<Option<Arc<Pairs<F>>>> {
        let [queries, targets] = request.question.of.sizes;
        let most = FEW_PAIRS.max(FEW_PAIRS_PER_ROW * (queries + targets));
        let were_few = self.answer.as_ref().is_some_and(|(_, pairs)| pairs.len() <= most);
        let known = if may_search { self.stored(request)? } else { self.known(request) };
        if known.is_some() || !may_search {
            return Ok(known.filter(|pairs| pairs.len() <= most));
        }
        let shape = self.prepare(request)?.shape;
        let is_likely = were_few
            || queries.saturating_mul(targets) <= most
            || request.measure.job(&shape).is_some_and(|job| expected_pairs(&job) <= most as f64);
        // The pairs wait in a spool, and are then laid out with their queries.
        let (bytes, pages) = (most * (8 + size_of::<F>()), rayon::current_num_threads() * 4 * MIB);
        if !is_likely || 2 * bytes > shape.budget.saturating_sub(self.prepare(request)?.plan.memory)
        {
            return Ok(None);
        }
        let pairs = self.search(request, |run, spare| {
            gather::ragged_up_to(most, queries, (bytes + pages).min(spare - bytes), run)
        })?;
        self.answer = pairs.map(|pairs| (request.question.clone(), Arc::new(pairs)));
        Ok(self.known(request))
    }

    fn counts(&mut self, request: &Request<F>) -> Result<Vec<u32>> {
        let queries = request.question.of.sizes[0];
        let gather = |run: &mut Run<F>| match request.question.pairs_each() {
            Some(each) => Ok(vec![each as u32; queries]),
            None => gather::counts(queries, run),
        };
        let counts = self.search(request, |run, _| gather(run))?;
        self.verify(request, gather, |dense, query| dense[query] != counts[query])?;
        Ok(counts)
    }

    fn sums(
        &mut self,
        request: &Request<F>,
        given: Option<Pairs<F>>,
        width: usize,
        term: &Term,
    ) -> Result<Vec<f64>> {
        let shape = request.question.shape::<F>();
        let images = request.measure.job(&shape).and_then(|job| Images::of(&job));
        let sums = |run: &mut Run<F>| gather::sums(&shape, images.as_ref(), width, term, run);
        match given.map_or_else(|| self.stored(request), |pairs| Ok(Some(Arc::new(pairs))))? {
            Some(pairs) => sums(&mut gather::replay(&pairs)),
            None => self.search(request, |run, _| sums(run)),
        }
    }

    fn radial(&mut self, request: &Request<F>, radial: &Radial) -> Result<Option<Vec<f64>>> {
        let planned = self.prepare(request)?;
        let ask = Ask { plan: &planned.plan, shape: planned.shape, counting: false };
        let Some((sums, work)) = request.measure.radial(&ask, &mut planned.state, radial) else {
            return Ok(None);
        };
        let count = Radial { factor: &|_, terms| terms.fill(1.0), times_delta: false };
        let counted = || request.measure.radial(&ask, &mut planned.state, &count);
        let (counts, _) = Options::current().verify.then(counted).flatten().unwrap_or_default();
        planned.report(request, work);
        self.verify(
            request,
            |run| gather::counts(counts.len(), run),
            |dense, query| f64::from(dense[query]) != counts[query],
        )?;
        Ok(Some(sums))
    }

    fn shifts(&mut self, request: &Request<F>) -> Result<Buffer<Shift>> {
        let pairs = self.pairs(request)?;
        let job = request.measure.job(&request.question.shape::<F>());
        let Some(images) = job.and_then(|job| Images::of(&job)) else {
            return Ok(Buffer::zeroed(pairs.len()));
        };
        Ok(images.shifts(&pairs))
    }

    fn components(&mut self, request: &Request<F>) -> Result<Vec<u32>> {
        let planned = self.prepare(request)?;
        let shape = planned.shape;
        let gather = |run: &mut Run<F>| components::of_pairs(shape.queries, run);
        let may_skip = shape.self_join && !shape.paired && shape.policy == Policy::Auto;
        let groups = match shape.keep {
            Keep::Within { r }
                if may_skip && let Some((groups, work)) = request.measure.components(r) =>
            {
                planned.report(request, work);
                groups
            }
            _ => match self.known(request) {
                Some(pairs) => gather(&mut gather::replay(&pairs))?,
                None => self.search(request, |run, _| gather(run))?,
            },
        };
        self.verify(request, gather, |dense, row| dense[row] != groups[row])?;
        Ok(groups)
    }

    fn totals(
        &mut self,
        request: &Request<F>,
        values: &Points<F>,
        weights: Option<&[f64]>,
    ) -> Result<Totals> {
        let terms = Terms {
            values: values.as_slice(),
            dim: values.dim(),
            magnitudes: values.magnitudes(),
            weights,
        };
        let (groups, stamp) = (request.question.of.sizes[1], values.stamp());
        if self.stored(request)?.is_none() {
            let planned = self.prepare(request)?;
            let ask = Ask { plan: &planned.plan, shape: planned.shape, counting: false };
            if let Some((labels, work)) = request.measure.labels(&ask, &mut planned.state) {
                let totals = Running::totals(&mut planned.running, terms, stamp, labels, groups);
                planned.report(request, work);
                return Ok(totals);
            }
        }
        let pairs = self.pairs(request)?;
        if let (Some(1), Some(planned)) = (pairs.per_query(), &mut self.planned) {
            return Ok(Running::totals(&mut planned.running, terms, stamp, pairs.target(), groups));
        }
        let (queries, targets) = (pairs.query(), pairs.target());
        Ok(Totals::of_members(terms, groups, pairs.len(), |pair| {
            (queries[pair] as usize, targets[pair])
        }))
    }
}
