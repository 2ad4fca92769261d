//! The distance `path_length`, as the engine sees it.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::{
    Graph, Nodes,
    adjacency::{BACKWARD, FORWARD, NO_NODE},
    bounds,
    buckets::{self, Hubs},
    lists,
    plan::{self, Demand},
    task::{Method, Task},
    trips,
};
use crate::{
    Category, Definition, Distance, Error, Float, Keep, Plan, Policy, Result, Shape, Space, Work,
    buffer::Buffer,
    error::require,
    search::{Ask, Description, Measure, Sink, State, narrowing},
};

/// A search in a loop is taken to run this often.
const ITERATIONS: f64 = 16.0;

/// The length of the shortest path from one node of a graph to another.
#[derive(Clone, Copy, Debug)]
pub struct PathLength<'g>(&'g Graph);

/// The space of a graph's [`Nodes`]. A pair with no path is in no relation.
pub fn path_length(graph: &Graph) -> Space<PathLength<'_>> {
    Space::new(PathLength(graph))
}

impl<F: Float> Distance<Nodes, F> for PathLength<'_> {
    fn measure<'a>(
        &'a self,
        queries: &'a Nodes,
        targets: &'a Nodes,
    ) -> Result<Box<dyn Measure<F> + 'a>> {
        require!(size_of::<F>() == size_of::<f64>(), "the lengths of paths are f64");
        let sets = [queries.clone(), targets.clone()];
        Ok(Box::new(Routes { graph: self.0, sets, ends: OnceLock::new(), is_part: false }))
    }
}

/// Two lists of nodes in a graph.
pub struct Routes<'a> {
    pub(super) graph: &'a Graph,
    sets: [Nodes; 2],
    ends: OnceLock<[Buffer<u32>; 2]>,
    /// Parts of a search run at once, so their plans would depend on timing if they prepared anything.
    is_part: bool,
}

impl Routes<'_> {
    /// The graph's numbers for the queries and for the targets.
    pub(super) fn ends(&self) -> Result<[&[u32]; 2]> {
        if self.ends.get().is_none() {
            // Not inside the cell, where waiting for rayon could wait for the cell.
            let ends = [self.look_up(FORWARD)?, self.look_up(BACKWARD)?];
            self.ends.get_or_init(|| ends);
        }
        Ok(self.ends.get().expect("it was just set").each_ref().map(|ends| &**ends))
    }

    fn look_up(&self, side: usize) -> Result<Buffer<u32>> {
        const CHUNK: usize = 1 << 14;
        let (set, ids) = (&self.sets[side], self.graph.ids());
        let mut nodes = Buffer::zeroed_for_threads(set.len());
        let unknown = nodes.par_chunks_mut(CHUNK).enumerate().find_map_first(|(chunk, nodes)| {
            for (node, row) in nodes.iter_mut().zip(chunk * CHUNK..) {
                *node = ids.find(&set.get(row)).unwrap_or(NO_NODE);
            }
            nodes.iter().position(|&node| node == NO_NODE).map(|at| chunk * CHUNK + at)
        });
        let role = ["query", "target"][side];
        match unknown {
            Some(row) => Err(Error::Invalid(format!("{role} {row}: {}", ids.lacks(&set.get(row))))),
            None => Ok(nodes),
        }
    }

    fn task(&self, shape: &Shape) -> Result<Task<'_>> {
        let Shape { distinct, paired, .. } = *shape;
        Ok(Task { graph: self.graph, ends: self.ends()?, goal: shape.goal(), distinct, paired })
    }

    fn choose(&self, category: Category, shape: &Shape) -> Result<Plan> {
        if shape.has_no_pairs() || (shape.paired && shape.distinct) {
            return Ok(Plan::new(category, Definition::Dense, "there are no pairs"));
        }
        let repeats = if category == Category::Fixed { 1.0 } else { ITERATIONS };
        let demand =
            Demand { repeats, prepares: !self.is_part, ..Demand::once(self.task(shape)?, shape) };
        let plan = if shape.keep.is_bound() {
            plan::for_bounds(&demand)
        } else {
            plan::choose(&demand)?.1
        };
        Ok(Plan { category, ..plan })
    }

    fn answer(&self, ask: &Ask, sink: &Sink<f64>) -> Result<Work> {
        let (task, keep) = (&self.task(&ask.shape)?, ask.shape.keep);
        if task.paired && task.distinct {
            return Ok(Work::default());
        }
        if keep.is_bound() {
            return Ok(bounds::search(task, keep == Keep::UpperBound, sink).into());
        }
        let effort = match &plan::method_of(task, ask.plan.definition) {
            method if task.paired => trips::search(task, method, sink),
            Method::Contraction(hierarchy) => buckets::search(task, Hubs(hierarchy, None), sink),
            Method::Labels(hierarchy, labels) => {
                buckets::search(task, Hubs(hierarchy, Some(labels)), sink)
            }
            Method::Sweeps(BACKWARD) => lists::backward(task, sink),
            _ => lists::forward(task, sink),
        };
        // The searches that verify another must not change what it chooses next.
        if !self.is_part && ask.shape.policy == Policy::Auto {
            self.graph.prepared().spend(effort.cost());
        }
        Ok(effort.into())
    }
}

impl<F: Float> Measure<F> for Routes<'_> {
    fn describe(&self) -> Description {
        // A plan rests on what is prepared for these very weights, so they are part of its kind.
        let name = format!("path_length {:?}", self.graph.stamp());
        let (sizes, stamps) =
            (self.sets.each_ref().map(Nodes::len), self.sets.each_ref().map(Nodes::stamp));
        let plain = Description::new(&name, sizes, stamps);
        Description { total: false, symmetric: false, tolerance: self.graph.tolerance(), ..plain }
    }

    fn check(&self) -> Result<()> {
        self.ends().map(drop)
    }

    fn plan(&self, category: Category, shape: &Shape) -> Result<Plan> {
        self.choose(category, shape)
    }

    fn search(&self, ask: &Ask, _: &mut State, sink: &Sink<F>) -> Result<Work> {
        self.answer(ask, &narrowing(sink))
    }

    fn select(&self, queries: &[u32], targets: &[u32]) -> Result<Box<dyn Measure<F> + '_>> {
        let sets = [self.sets[FORWARD].select(queries), self.sets[BACKWARD].select(targets)];
        Ok(Box::new(Routes { graph: self.graph, sets, ends: OnceLock::new(), is_part: true }))
    }

    fn routes(&self) -> Option<&Routes<'_>> {
        Some(self)
    }
}
