//! Targets that only gain rows, as in farthest-point sampling. A query's closest is then its last
//! one or a new one, so only the new rows are searched.

use super::{Question, Request, gather, search_once};
use crate::{Pairs, Policy, Result, Work, pairs::Layout, simd::Real};

/// The targets' coordinates at the last search. They are kept only while the set grows.
#[derive(Default)]
pub struct Growth<F>(Vec<F>);

impl<F: Real> Growth<F> {
    /// The answer to `request`, if it follows from the `last` one.
    pub fn extend(
        &mut self,
        request: &Request<F>,
        last: Option<(&Question, &Pairs<F>)>,
    ) -> Result<Option<(Pairs<F>, Work)>> {
        let (now, shape, before) =
            (&request.question, request.question.shape::<F>(), std::mem::take(&mut self.0));
        let is_plain = now.of.name == "euclidean"
            && shape.labels()
            && !shape.paired
            && shape.policy == Policy::Auto;
        let (Some((then, last)), Some(job)) =
            (last, request.measure.job(&shape).filter(|_| is_plain))
        else {
            return Ok(None);
        };
        let known = then.of.sizes[1];
        let is_alike = (&then.of.name, then.of.stamps[0], then.of.periodic, then.rules, then.keep)
            == (&now.of.name, now.of.stamps[0], false, now.rules, now.keep);
        if !is_alike
            || known >= shape.targets
            || size_of_val(job.targets.as_slice()) > shape.budget / 16
        {
            return Ok(None);
        }
        self.0 = job.targets.as_slice().to_vec();
        if before.is_empty() || before.len() != known * shape.dim || !self.0.starts_with(&before) {
            return Ok(None);
        }
        request.measure.check()?;
        let [all, new] = [0..shape.queries, known..shape.targets]
            .map(|rows| Vec::from_iter(rows.map(|row| row as u32)));
        let (measure, mut work) = (request.measure.select(&all, &new)?, Work::default());
        let (targets, distances) = (last.target(), last.distance());
        let pairs =
            gather::laid_out(Layout::Even { queries: shape.queries, each: 1 }, &mut |_, sink| {
                work = search_once(&*measure, &shape, shape.keep, false, &|batch| {
                    let mut merged = batch.clone();
                    let pairs = merged.targets.iter_mut().zip(&mut merged.distances);
                    for ((target, distance), &[query, _]) in pairs.zip(&batch.queries) {
                        // A tie goes to the lower row, which is the old one.
                        let old = (targets[query as usize], distances[query as usize]);
                        (*target, *distance) = if *distance < old.1 {
                            (*target + known as u32, *distance)
                        } else {
                            old
                        };
                    }
                    sink(&merged);
                })?;
                Ok(())
            })?;
        Ok(Some((pairs, work)))
    }
}
