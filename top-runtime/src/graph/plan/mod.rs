//! The choice between the five plans of a graph.
//!
//! What a hierarchy and its labels cost shows only in building them, so planning prepares them.

mod auto;
mod bytes;
mod cost;

use std::sync::Arc;

use super::{
    adjacency::{BACKWARD, FORWARD},
    bounds,
    hierarchy::{Allowance, GaveUp, Hierarchy},
    landmarks::LANDMARKS,
    task::{Method, Task},
};
use crate::{Bytes, Category, Definition, Error, Options, Plan, Policy, Result, Shape, memory};

/// The edges that a contraction may look at, for each node and arc of the graph. Road maps take 15
/// to 150.
const MOST_WORK: u64 = 2000;
/// What a forced contraction may add, so that any small graph can have a hierarchy.
const FORCED_WORK: u64 = 1 << 30;

/// A search to plan for.
#[derive(Clone, Copy)]
pub(super) struct Demand<'a> {
    pub task: Task<'a>,
    pub policy: Policy,
    pub budget: usize,
    /// How often a search like it will run.
    pub repeats: f64,
    /// Whether `auto` may build what the graph does not have yet.
    pub prepares: bool,
    /// Labels give no paths.
    pub wants_paths: bool,
    /// Trips that come one by one share no search.
    pub one_by_one: bool,
}

impl<'a> Demand<'a> {
    fn new(task: Task<'a>, policy: Policy, budget: usize) -> Self {
        Self {
            task,
            policy,
            budget,
            repeats: 1.0,
            prepares: true,
            wants_paths: false,
            one_by_one: false,
        }
    }

    pub fn once(task: Task<'a>, shape: &Shape) -> Self {
        Self::new(task, shape.policy, shape.budget)
    }

    pub fn under_options(task: Task<'a>, budget: Option<usize>) -> Self {
        let options = Options::current();
        Self::new(
            task,
            options.policy,
            options.memory.or(budget).unwrap_or_else(memory::default_budget),
        )
    }

    fn size(&self) -> (usize, usize) {
        (self.task.graph.node_count(), self.task.graph.arc_count())
    }

    fn hierarchy(&self, work: u64, sweeps: f64) -> Result<Arc<Hierarchy>, GaveUp> {
        let plain = self.plain_bytes();
        let allowance = Allowance { work, sweeps, bytes: self.budget.saturating_sub(plain) };
        self.task.graph.hierarchy(allowance).map_err(|why| match why {
            GaveUp::Memory { needs } => GaveUp::Memory { needs: needs + plain },
            why => why,
        })
    }

    /// Fails with a number of bytes above the budget that they need.
    fn labels(&self, hierarchy: &Arc<Hierarchy>) -> Result<Method, usize> {
        let others = self.searching_bytes(&Method::Contraction(hierarchy.clone()));
        let labels = self.task.graph.labels(hierarchy, self.budget.saturating_sub(others));
        labels
            .map(|labels| Method::Labels(hierarchy.clone(), labels))
            .map_err(|needs| needs.saturating_add(others))
    }

    fn most_work(&self) -> u64 {
        MOST_WORK * (self.size().0 + self.size().1) as u64
    }

    /// The plan `bidirectional`, which starts from the targets alone where many queries share one.
    fn unprepared(&self) -> Method {
        let (task, backward) = (&self.task, Method::Sweeps(BACKWARD));
        let is_shared = || {
            8 * task.different(BACKWARD) <= task.ends[BACKWARD].len()
                && self.cost(&backward).0 < self.cost(&Method::Bidirectional).0
        };
        if !task.paired || (!self.one_by_one && is_shared()) {
            backward
        } else {
            Method::Bidirectional
        }
    }

    fn over_budget(&self, definition: Definition, needs: usize) -> Error {
        Error::OverBudget { plan: definition.name(), needs, budget: self.budget }
    }

    fn explain(&self, why: GaveUp) -> String {
        match why {
            GaveUp::Memory { needs } => self.too_large(needs),
            GaveUp::Work { spent, left, degree } => format!(
                "contraction was given up after {spent} steps, with {left} nodes left that have \
                 {degree:.0} neighbors each"
            ),
        }
    }

    fn too_large(&self, needs: usize) -> String {
        format!("it needs {} or more, over the budget of {}", Bytes(needs), Bytes(self.budget))
    }

    fn plan(&self, method: Method, reason: &str) -> Result<(Method, Plan)> {
        let (nodes, memory) = (self.size().0, self.bytes(&method));
        if memory > self.budget {
            return Err(self.over_budget(method.definition(), memory));
        }
        let (landmarks, bounds) = match &method {
            Method::Sweeps(_) | Method::Bidirectional => (0, 0),
            Method::Alt(_) => (LANDMARKS, 2 * LANDMARKS * nodes),
            Method::Contraction(hierarchy) => (0, 2 * hierarchy.edge_count()),
            Method::Labels(_, labels) => (nodes, labels.entries),
        };
        let mut plan =
            Plan { memory, bounds, ..Plan::new(Category::Fixed, method.definition(), reason) };
        plan.landmarks.target = landmarks;
        Ok((method, plan))
    }

    fn force(&self, definition: Definition, reason: &str) -> Result<(Method, Plan)> {
        let method = match definition {
            Definition::Dense => Method::Sweeps(FORWARD),
            Definition::Bidirectional => self.unprepared(),
            Definition::Alt if !self.task.paired => {
                return self.force(Definition::Dense, "alt serves only paired trips, and bounds");
            }
            Definition::Alt if self.landmark_bytes() > self.budget => {
                return Err(self.over_budget(definition, self.landmark_bytes()));
            }
            Definition::Alt => Method::Alt(self.task.graph.landmarks(false)),
            Definition::Contraction | Definition::Labels => match self
                .hierarchy(self.most_work() + FORCED_WORK, f64::INFINITY)
            {
                Ok(hierarchy) if definition == Definition::Contraction || self.wants_paths => {
                    Method::Contraction(hierarchy)
                }
                Ok(hierarchy) => {
                    self.labels(&hierarchy).map_err(|needs| self.over_budget(definition, needs))?
                }
                Err(GaveUp::Memory { needs }) => return Err(self.over_budget(definition, needs)),
                Err(why) => return self.instead(definition, &self.explain(why)),
            },
            _ => return self.instead(definition, "does not serve this distance"),
        };
        self.plan(method, reason)
    }

    fn instead(&self, forced: Definition, why: &str) -> Result<(Method, Plan)> {
        let (method, plan) = auto::choose(self)?;
        Ok((method, Plan { reason: format!("{forced} was forced, but {why}"), ..plan }))
    }
}

/// The method for a search, prepared, and its plan.
pub(super) fn choose(demand: &Demand) -> Result<(Method, Plan)> {
    if demand.plain_bytes() > demand.budget {
        return Err(demand.over_budget(Definition::Dense, demand.plain_bytes()));
    }
    match demand.policy {
        Policy::Auto => auto::choose(demand),
        Policy::Paper if demand.landmark_bytes() > demand.budget => {
            demand.force(Definition::Dense, "the paper's landmarks do not fit the budget")
        }
        Policy::Paper => {
            demand.force(Definition::Alt, "the paper guides each trip's search by landmarks")
        }
        Policy::Forced(definition) => demand.force(definition, "it was forced"),
    }
}

/// Bounds come from the same landmarks under every policy.
pub(super) fn for_bounds(demand: &Demand) -> Plan {
    let (nodes, rows) = (demand.size().0, demand.task.ends.iter().map(|ends| ends.len()).sum());
    let mut plan =
        Plan::new(Category::Fixed, Definition::Alt, "each pair has its bound from fixed landmarks");
    (plan.landmarks.target, plan.bounds) = (LANDMARKS, 2 * LANDMARKS * nodes.min(rows));
    Plan { memory: demand.landmark_bytes() + bounds::bytes(rows, nodes), ..plan }
}

/// The method of a plan that was chosen before. What it needs is still in the graph, unless the
/// graph was told to forget it; then there is a search from both ends.
pub(super) fn method_of(task: &Task, definition: Definition) -> Method {
    let prepared = task.graph.prepared().clone();
    let hierarchy = prepared.hierarchy.or(prepared.partial.filter(|_| task.paired));
    match (definition, hierarchy, prepared.labels) {
        (Definition::Dense, ..) => Method::Sweeps(FORWARD),
        (Definition::Alt, ..) => Method::Alt(task.graph.landmarks(false)),
        (Definition::Contraction, Some(hierarchy), _) => Method::Contraction(hierarchy),
        (Definition::Labels, Some(hierarchy), Some(labels)) => Method::Labels(hierarchy, labels),
        (Definition::Bidirectional, ..) => {
            Demand::new(*task, Policy::Auto, usize::MAX).unprepared()
        }
        _ => Method::Bidirectional,
    }
}
