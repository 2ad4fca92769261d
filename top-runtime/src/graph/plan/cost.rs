//! What plans would cost, from counted work on a seeded sample. Units are those of [`Effort::cost`].

use rayon::prelude::*;

use super::Demand;
use crate::graph::{
    adjacency::{BACKWARD, FORWARD},
    buckets::{self, Hubs},
    effort::Effort,
    hierarchy::Hierarchy,
    lists::{self, Stops},
    task::{Method, Scratch, Task},
};

/// Of contracting a road map, for each node and arc.
pub const CONTRACTION: f64 = 400.0;
/// Of making one entry of a label.
pub const LABEL_ENTRY: f64 = 30.0;

/// The rows of a sample are tried this many at a time.
const STEP: usize = 4;
const MOST_STEPS: usize = 8;

/// The mean cost of some rows of one side, and the vertices that each settles. It tries more rows
/// as long as that is cheap next to `stake`.
fn sample(
    task: &Task,
    side: usize,
    stake: f64,
    job: &(dyn Fn(usize, &mut Scratch) + Sync),
) -> (f64, f64) {
    let (mut random, mut effort, mut tried) = (fastrand::Rng::with_seed(0), Effort::default(), 0);
    let most = (STEP * MOST_STEPS).min(task.ends[side].len() / 2);
    while tried == 0 || (tried < most && 32.0 * effort.cost() < stake) {
        let rows: [usize; STEP] = std::array::from_fn(|_| random.usize(..task.ends[side].len()));
        let one = |&row: &usize| {
            task.graph.scratch().with(|scratch| {
                job(row, scratch);
                scratch.take_effort()
            })
        };
        (effort, tried) = (effort + rows.par_iter().map(one).sum(), tried + STEP);
    }
    (effort.cost() / tried as f64, effort.settled as f64 / tried as f64)
}

/// The mean number of hubs that a climb from one side finds within `limit`, and its cost.
fn climbs(task: &Task, hierarchy: &Hierarchy, side: usize, limit: f64) -> (f64, f64) {
    let (cost, settled) = sample(task, side, f64::INFINITY, &|row, scratch| {
        let frontier = &mut scratch.frontiers[side];
        Hubs(hierarchy, None).of(task.ends[side][row], side, limit, frontier, &mut |_, _| limit);
    });
    (settled, cost)
}

pub fn bucket_bytes(task: &Task, hierarchy: &Hierarchy) -> usize {
    let hubs = climbs(task, hierarchy, BACKWARD, task.limit()).0 * task.ends[BACKWARD].len() as f64;
    buckets::bytes(hubs as usize, task.graph.node_count())
}

/// The mean entries of a label: about half of what a climb settles is on no shortest path.
pub fn label_size(task: &Task, hierarchy: &Hierarchy) -> f64 {
    let hubs = [FORWARD, BACKWARD].map(|side| climbs(task, hierarchy, side, f64::INFINITY).0);
    1.0 + (hubs[0] + hubs[1]) / 4.0
}

impl Demand<'_> {
    pub(super) fn sweep_cost(&self) -> f64 {
        Effort::of_sweep(self.task.graph.links()[FORWARD]).cost()
    }

    /// Of all searches by a method that is prepared, and the vertices that one row settles.
    pub(super) fn cost(&self, method: &Method) -> (f64, f64) {
        let (task, [queries, targets]) = (&self.task, self.task.ends.map(|ends| ends.len() as f64));
        let stake = self.sweep_cost() * (queries * self.repeats / 32.0).min(16.0);
        let (cost, settled) = match method {
            &Method::Sweeps(side) if task.paired => {
                (task.different(side) as f64 * self.sweep_cost(), 0.0)
            }
            _ if task.paired => {
                let (each, settled) = sample(task, FORWARD, stake, &|row, scratch| {
                    let trip = [task.ends[FORWARD][row], task.ends[BACKWARD][row], 0];
                    method.travel(task.graph, &[trip], task.limit(), scratch, &mut [0.0], None);
                });
                (each * queries, settled)
            }
            Method::Contraction(hierarchy) | Method::Labels(hierarchy, _) => {
                let [(hubs, up), (entries, down)] =
                    [FORWARD, BACKWARD].map(|side| climbs(task, hierarchy, side, task.limit()));
                // Labels spare the climbs, but not sorting the buckets or reading them.
                let share = if matches!(method, Method::Labels(..)) { 0.05 } else { 1.0 };
                let listed = if task.limit().is_finite() { 1.0 } else { task.nearest() as f64 };
                (
                    queries * (share * up + hubs * listed)
                        + targets * (share * down + 40.0 * entries),
                    hubs,
                )
            }
            Method::Sweeps(BACKWARD) if lists::floods(task) => {
                // One thread does it all, and its queue holds every arc.
                (3.0 * task.nearest() as f64 * self.sweep_cost(), 0.0)
            }
            _ => {
                let is_backward = matches!(method, Method::Sweeps(BACKWARD));
                let (side, nearest) =
                    if is_backward { (BACKWARD, usize::MAX) } else { (FORWARD, task.nearest()) };
                let stops = Stops::new(task, 1 - side);
                let (each, settled) = sample(task, side, stake, &|row, scratch| {
                    stops.sweep(task, side, task.ends[side][row], nearest, scratch);
                });
                (each * task.ends[side].len() as f64, settled)
            }
        };
        (cost * self.repeats, settled)
    }
}
