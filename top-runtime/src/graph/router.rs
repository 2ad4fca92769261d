//! A graph that is prepared for one trip at a time.

use std::fmt;

use super::{
    Graph, NodeId, Nodes,
    plan::{self, Demand},
    task::{Method, Task},
    trips::Trails,
};
use crate::{Definition, Plan, Policy, Result, error::require};

/// The random trips that stand for those to come.
const SAMPLE: usize = 64;

/// Answers single trips, from any number of threads at once.
///
/// ```
/// use top_runtime::graph::{Graph, Router};
///
/// let roads = Graph::from_arcs([("s", "t", 10), ("s", "a", 6), ("a", "t", 6)])?;
/// let mut router = Router::new(roads, 1_000_000)?;
/// assert_eq!(router.length("s", "t")?, Some(10.0));
/// router.change(|roads| roads.close("s", "t"))?;
/// assert_eq!(router.length("s", "t")?, Some(12.0));
/// # Ok::<(), top_runtime::Error>(())
/// ```
pub struct Router {
    graph: Graph,
    method: Method,
    plan: Plan,
    budget: usize,
}

impl Router {
    /// Prepares `graph` for about so many `trips`, under the current [`Options`](crate::Options).
    pub fn new(graph: Graph, trips: usize) -> Result<Self> {
        let (method, plan, budget) = prepare(&graph, trips, |demand| demand)?;
        Ok(Self { graph, method, plan, budget })
    }

    /// The length of the shortest path, if there is a path.
    ///
    /// # Errors
    ///
    /// If the graph lacks one of the nodes.
    pub fn length(&self, from: impl Into<NodeId>, to: impl Into<NodeId>) -> Result<Option<f64>> {
        self.travel(&from.into(), &to.into(), None)
    }

    /// A shortest path with its length, if there is a path.
    pub fn path(
        &self,
        from: impl Into<NodeId>,
        to: impl Into<NodeId>,
    ) -> Result<Option<(Nodes, f64)>> {
        let mut trails = Trails::default();
        let length = self.travel(&from.into(), &to.into(), Some(&mut trails))?;
        let nodes = || trails.nodes.iter().map(|&node| self.graph.ids().id(node)).collect();
        Ok(length.map(|length| (nodes(), length)))
    }

    fn travel(
        &self,
        from: &NodeId,
        to: &NodeId,
        trails: Option<&mut Trails>,
    ) -> Result<Option<f64>> {
        let (trip, mut length) = ([self.graph.number(from)?, self.graph.number(to)?, 0], [0.0]);
        self.graph.scratch().with(|scratch| {
            self.method.travel(&self.graph, &[trip], f64::INFINITY, scratch, &mut length, trails);
            scratch.take_effort();
        });
        Ok(Some(length[0]).filter(|length| length.is_finite()))
    }

    /// Lets `change` raise, lower, close and reopen arcs. That voids a hierarchy and its labels, so
    /// a router that had them goes on with ALT, which follows changes, until it is
    /// [prepared](Self::prepare) again.
    pub fn change<T>(&mut self, change: impl FnOnce(&mut Graph) -> T) -> T {
        // The landmarks are repaired in place only if the graph alone holds them.
        let (stamp, before) = (self.graph.stamp(), self.method.definition());
        self.method = Method::Bidirectional;
        let result = change(&mut self.graph);
        let next = match before {
            Definition::Contraction | Definition::Labels if self.graph.stamp() != stamp => {
                Definition::Alt
            }
            same => same,
        };
        let force = |definition, budget| {
            let policy = Policy::Forced(definition);
            prepare(&self.graph, 1, |demand| Demand { policy, budget, ..demand })
        };
        let plain = |_| force(Definition::Bidirectional, usize::MAX);
        if let Ok((method, plan, _)) = force(next, self.budget).or_else(plain) {
            self.method = method;
            if plan.definition != before {
                self.plan = Plan { reason: "the weights have changed".into(), ..plan };
            }
        }
        result
    }

    /// Plans anew for about so many `trips` before the next change.
    pub fn prepare(&mut self, trips: usize) -> Result<()> {
        (self.method, self.plan, self.budget) = prepare(&self.graph, trips, |demand| demand)?;
        Ok(())
    }

    /// The graph as it is now.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// How trips are answered, and why.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }
}

/// The method, its plan and the budget.
fn prepare(
    graph: &Graph,
    trips: usize,
    adjust: impl FnOnce(Demand) -> Demand,
) -> Result<(Method, Plan, usize)> {
    require!(graph.node_count() > 0, "the graph has no nodes");
    let mut random = fastrand::Rng::with_seed(0);
    let ends: [[u32; SAMPLE]; 2] =
        std::array::from_fn(|_| std::array::from_fn(|_| random.u32(..graph.node_count() as u32)));
    let demand = Demand::under_options(Task::trips(graph, [&ends[0], &ends[1]]), None);
    let demand =
        adjust(Demand { repeats: trips as f64 / SAMPLE as f64, one_by_one: true, ..demand });
    plan::choose(&demand).map(|(method, plan)| (method, plan, demand.budget))
}

impl fmt::Debug for Router {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Router")
            .field("graph", &self.graph)
            .field("plan", &self.plan.definition)
            .finish()
    }
}
