//! The plans that need nothing of a distance but its value for two rows.

use smallvec::SmallVec;

use crate::{
    Bytes, Category, Definition, Error, Float, Landmarks, Plan, Policy, Report, Result, Shape,
    Work,
    kernels::{
        pivots::{self, Pivots},
        slices::Slices,
    },
    search::{Ask, Batch, Best, Description, Sink, State, narrowing},
    threads::{in_runs, uneven_run},
    tile::task_bytes,
    tuning::SLICES_FROM,
};

/// Writes the distance from one row to each of some others. Targets keep their row numbers, and
/// the queries follow them.
pub type Distances<'a> = dyn Fn(u32, &[u32], &mut [f64]) + Sync + 'a;

/// The targets that are measured in one call.
const RUN: usize = 256;

pub struct Pairwise<'a> {
    pub of: Description,
    /// The relative amount by which rounding may break the triangle inequality.
    pub slack: f64,
    pub distances: &'a Distances<'a>,
}

/// A kernel that only this distance has.
pub struct Own {
    pub definition: Definition,
    pub landmarks: usize,
    pub memory: usize,
    /// Why `auto` takes it, or why not.
    pub verdict: Result<String, String>,
}

impl Own {
    /// Real items as landmarks, which serve any metric.
    pub fn pivots(shape: &Shape) -> Self {
        let landmarks = pivots::most(shape);
        let verdict = match pivots::repay(shape) {
            true => Ok("distances to a few real items bound all the others".into()),
            false => Err("so few pairs would not repay the distances to the pivots".into()),
        };
        Self {
            definition: Definition::Pivots,
            landmarks,
            memory: pivots::bytes(shape, landmarks),
            verdict,
        }
    }

    /// Bit slices of so many features.
    pub fn slices(shape: &Shape, columns: usize) -> Self {
        let verdict = match shape.goal::<f64>().far {
            true => Err("shared features bound a distance only from below".into()),
            false if shape.queries < SLICES_FROM || shape.targets < 4 * SLICES_FROM => {
                Err("so few pairs would not repay laying out the targets".into())
            }
            false => {
                Ok("sizes and shared features bound the distances to 512 targets at once".into())
            }
        };
        let memory = Slices::bytes(shape.targets, columns);
        Self { definition: Definition::Slices, landmarks: 1, memory, verdict }
    }
}

fn dense(category: Category, shape: &Shape, reason: &str) -> Plan {
    let (queries, k) = (shape.queries.max(1), shape.k().unwrap_or(0));
    Plan {
        memory: 4 * queries + task_bytes::<f64>(queries, shape.dim, k),
        ..Plan::new(category, Definition::Dense, reason)
    }
}

/// The plan of a distance that may be no metric.
pub fn unproven(category: Category, shape: &Shape, why: &str) -> Result<Plan> {
    if shape.keep.is_bound() {
        return Err(Error::Invalid(format!("bounds need a metric, but {why}")));
    }
    Report::record(|report| report.note(&format!("every distance is computed, because {why}")));
    Ok(dense(category, shape, why))
}

/// Chooses between the dense plan, pivots and a metric's `own` kernel.
pub fn plan(category: Category, shape: &Shape, own: Option<Own>) -> Plan {
    if let Some(reason) = shape.leaves_no_choice() {
        let table =
            if shape.keep.is_bound() { pivots::bytes(shape, pivots::FOR_BOUNDS) } else { 0 };
        let plan = dense(category, shape, reason);
        return Plan { memory: plan.memory + table, ..plan };
    }
    let plain = dense(category, shape, "no landmarks would repay their cost");
    let with = |own: &Own, reason: &str| Plan {
        landmarks: Landmarks { target: own.landmarks, ..Landmarks::default() },
        memory: plain.memory + own.memory,
        ..Plan::new(category, own.definition, reason)
    };
    let own = own.unwrap_or_else(|| Own::pivots(shape));
    let mut plan = match (shape.policy, &own.verdict) {
        (Policy::Forced(Definition::Dense), _) => return dense(category, shape, "it was forced"),
        (Policy::Forced(Definition::Pivots), _) => {
            return with(&Own::pivots(shape), "it was forced");
        }
        (Policy::Forced(forced), _)
            if forced == own.definition
                && !(forced == Definition::Slices && shape.goal::<f64>().far) =>
        {
            return with(&own, "it was forced");
        }
        (Policy::Paper, _) => {
            return with(&Own::pivots(shape), "the paper's landmarks, as real items");
        }
        (_, Err(why)) => Plan { rivals: vec![(own.definition, why.clone())], ..plain.clone() },
        _ if plain.memory + own.memory > shape.budget => {
            let (needs, budget) = (Bytes(plain.memory + own.memory), Bytes(shape.budget));
            let why = format!("it needs {needs}, over the budget of {budget}");
            Plan {
                rivals: vec![(own.definition, why)],
                reason: "no other plan fits".into(),
                ..plain.clone()
            }
        }
        (_, Ok(why)) => Plan {
            rivals: vec![(Definition::Dense, "it tries every pair".into())],
            ..with(&own, why)
        },
    };
    if let Policy::Forced(forced) = shape.policy {
        plan.reason = format!("{forced} was forced, but does not serve this distance");
    }
    plan
}

impl<'a> Pairwise<'a> {
    pub fn new(of: Description, slack: f64, distances: &'a Distances<'a>) -> Self {
        Self { of, slack, distances }
    }

    /// Runs the dense plan, pivots or bounds. The distances must be values of `F`.
    pub fn search<F: Float>(&self, ask: &Ask, state: &mut State, sink: &Sink<F>) -> Result<Work> {
        Ok(self.search_wide(ask, state, &narrowing(sink)))
    }

    fn search_wide(&self, ask: &Ask, state: &mut State, sink: &Sink<f64>) -> Work {
        if ask.shape.keep.is_bound() || ask.plan.definition == Definition::Pivots {
            return Pivots::search(self, ask, state, sink);
        }
        let shape = &ask.shape;
        each_query(ask, sink, &|query, best, work| {
            let all = shape.partners(query);
            let mut rows = [0; RUN];
            for start in all.clone().step_by(RUN) {
                let run = start..all.end.min(start + RUN as u32);
                rows.iter_mut().zip(run.clone()).for_each(|(to, row)| *to = row);
                self.offer(shape, query, &rows[..run.len()], best, work);
            }
        })
    }

    /// A query's number for [`Distances`].
    pub fn query(&self, row: u32) -> u32 {
        self.of.sizes[1] as u32 + row
    }

    /// Measures some targets for a query.
    pub fn offer(
        &self,
        shape: &Shape,
        query: u32,
        targets: &[u32],
        best: &mut Best<f64>,
        work: &mut Work,
    ) {
        work.distances += targets.len() as u64;
        let mut distances = SmallVec::<[f64; 32]>::from_elem(0.0, targets.len());
        (self.distances)(self.query(query), targets, &mut distances);
        for (&target, &distance) in targets.iter().zip(&*distances) {
            if shape.allows(query, target) {
                best.offer(target, distance);
            }
        }
    }
}

/// Offers one query its targets.
pub type OneQuery<'a> = dyn Fn(u32, &mut Best<f64>, &mut Work) + Sync + 'a;

/// Searches for the queries one by one, on all threads.
pub fn each_query(ask: &Ask, sink: &Sink<f64>, search: &OneQuery) -> Work {
    let queries = ask.shape.queries;
    in_runs(queries, uneven_run(queries, 1024), &|run| {
        let (mut best, mut work) = (Best::new(ask.goal()), Work::default());
        Batch::filling(sink, |batch| {
            for query in run.start as u32..run.end as u32 {
                best.clear();
                search(query, &mut best, &mut work);
                batch.push(query, best.sorted(), sink);
            }
        });
        work
    })
}
