//! The reads of a relation: each gathers its own kind of result.

use std::sync::Arc;

use super::{Engine, Planned};
use crate::{
    Float, Keep, MIB, Options, Pairs, Plan, Points, Policy, Result, Totals,
    buffer::Buffer,
    periodic::{Images, Shift},
    plan::expected_pairs,
    search::{
        Ask, Radial, Request, Run, components,
        gather::{self, Term},
    },
    simd::Real,
    sums::{Running, Terms},
    tuning::{FEW_PAIRS, FEW_PAIRS_PER_ROW},
};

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
            _ => self.search(request, |run, spare| gather::pairs(request, run, spare))?,
        };
        let pairs = Arc::new(pairs.in_shard(request.shard.cloned()));
        let tolerance = request.question.of.tolerance;
        self.verify(
            request,
            |run| gather::pairs(request, run, usize::MAX),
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
        let Planned { shape, plan, .. } = self.prepare(request)?;
        let is_likely = were_few
            || queries.saturating_mul(targets) <= most
            || request.measure.job(shape).is_some_and(|job| expected_pairs(&job) <= most as f64);
        // The pairs wait in a spool, and are then laid out with their queries.
        let (bytes, pages) = (most * (8 + size_of::<F>()), rayon::current_num_threads() * 4 * MIB);
        if !is_likely || 2 * bytes > shape.budget.saturating_sub(plan.memory) {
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
