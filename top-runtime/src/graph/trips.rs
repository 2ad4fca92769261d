//! Paired searches: each origin with its own destination.

use rayon::prelude::*;

use super::{
    Graph,
    adjacency::{BACKWARD, FORWARD},
    bidirectional::{Unguided, meet},
    effort::Effort,
    task::{Method, Scratch, Task, starts_of},
};
use crate::{
    buffer::{Buffer, footprint},
    search::{Batch, Sink},
    threads::uneven_run,
};

/// An origin, a destination and a row.
pub(super) type Trip = [u32; 3];

/// The trips that one thread takes at a time, unless they share a search.
const RUN: usize = 2048;

/// The paths of some trips, end to end.
#[derive(Default)]
pub(super) struct Trails {
    pub nodes: Vec<u32>,
    /// Where each ends.
    pub ends: Vec<usize>,
}

impl Trails {
    /// Ends a path, and cuts out any cycle, which arcs of weight 0 let in.
    fn close(&mut self, places: &mut [u32]) {
        let start = self.ends.last().copied().unwrap_or(0);
        let (path, mut len) = (&mut self.nodes[start..], 0);
        for at in 0..path.len() {
            let (node, place) = (path[at], &mut places[path[at] as usize]);
            if path[..len].get(*place as usize) != Some(&node) {
                *place = len as u32;
            }
            path[*place as usize] = node;
            len = *place as usize + 1;
        }
        self.nodes.truncate(start + len);
        self.ends.push(start + len);
    }
}

impl Method {
    /// Writes the length of each trip, or infinity if it has no path within `limit`.
    pub(super) fn travel(
        &self,
        graph: &Graph,
        trips: &[Trip],
        limit: f64,
        scratch: &mut Scratch,
        lengths: &mut [f64],
        mut trails: Option<&mut Trails>,
    ) {
        let Scratch { frontiers, table, ranks, places, .. } = scratch;
        if let (Self::Labels(hierarchy, labels), None) = (self, &trails) {
            let rank = |node: u32| hierarchy.ranks[node as usize];
            ranks.clear();
            ranks.extend(trips.iter().map(|&[from, to, _]| [rank(from), rank(to)]));
            frontiers[FORWARD].effort.looked_up += labels.lengths(ranks, table, lengths);
            let beyond = lengths.iter_mut().filter(|length| **length > limit);
            return beyond.for_each(|length| *length = f64::INFINITY);
        }
        if trails.is_some() && places.len() < graph.node_count() {
            places.resize(graph.node_count(), 0);
        }
        let links = graph.links();
        for (at, (trip @ &[from, to, _], length)) in trips.iter().zip(lengths).enumerate() {
            let meeting = match self {
                &Self::Sweeps(side) => {
                    if at == 0 || trips[at - 1][side] != trip[side] {
                        let run = trips[at..].iter().take_while(|next| next[side] == trip[side]);
                        let wanted = run.map(|trip| trip[1 - side]);
                        frontiers[side].sweep_to(links[side], trip[side], wanted, limit);
                    }
                    frontiers[side].arrival(trip[1 - side], limit)
                }
                Self::Bidirectional => meet(links, frontiers, &Unguided, [from, to], limit),
                Self::Alt(landmarks) => landmarks.meet(links, frontiers, [from, to], limit),
                Self::Contraction(hierarchy) | Self::Labels(hierarchy, _) => {
                    hierarchy.meet(frontiers, [from, to], limit)
                }
            };
            *length = meeting.length;
            let Some(trails) = trails.as_deref_mut() else { continue };
            match self {
                _ if meeting.length == f64::INFINITY => {}
                Self::Sweeps(FORWARD) => frontiers[FORWARD].push_path(to, &mut trails.nodes),
                Self::Sweeps(_) => trails.nodes.extend(frontiers[BACKWARD].trail(from)),
                Self::Bidirectional | Self::Alt(_) => {
                    meeting.push_path(frontiers, &mut trails.nodes)
                }
                Self::Contraction(hierarchy) | Self::Labels(hierarchy, _) => {
                    hierarchy.push_path(meeting, frontiers, &mut trails.nodes);
                }
            }
            trails.close(places);
        }
    }
}

/// The memory that [`in_groups`] takes.
pub(super) fn bytes(trips: usize, nodes: usize) -> usize {
    footprint(trips * size_of::<Trip>()) + 8 * nodes.min(8 * trips)
}

/// The trips in order of their node on one `side`.
fn grouped(task: &Task, side: usize) -> Buffer<Trip> {
    let ([origins, destinations], nodes) = (task.ends, task.graph.node_count());
    let trips =
        origins.iter().zip(destinations).zip(0..).map(|((&from, &to), row)| [from, to, row]);
    let mut buffer = Buffer::zeroed_for_threads(origins.len());
    let sorted: &mut [Trip] = &mut buffer;
    if 8 * sorted.len() < nodes {
        sorted.iter_mut().zip(trips).for_each(|(place, trip)| *place = trip);
        sorted.sort_unstable_by_key(|trip| (trip[side], trip[2]));
    } else {
        let mut next = starts_of(nodes, task.ends[side].iter().copied());
        for trip in trips {
            sorted[next[trip[side] as usize]] = trip;
            next[trip[side] as usize] += 1;
        }
    }
    buffer
}

/// Runs `job` on all trips, a few at a time and in parallel. Those that can share work go together.
pub(super) fn in_groups<T: Send>(
    task: &Task,
    method: &Method,
    job: &(dyn Fn(&[Trip], &mut Scratch) -> T + Sync),
) -> Vec<T> {
    let run = |trips: &[Trip]| task.graph.scratch().with(|scratch| job(trips, scratch));
    match *method {
        Method::Sweeps(side) => {
            grouped(task, side).par_chunk_by(|a, b| a[side] == b[side]).map(run).collect()
        }
        _ => grouped(task, FORWARD)
            .par_chunks(uneven_run(task.ends[FORWARD].len(), RUN))
            .map(run)
            .collect(),
    }
}

pub(super) fn search(task: &Task, method: &Method, sink: &Sink<f64>) -> Effort {
    let efforts = in_groups(task, method, &|trips, scratch| {
        let mut lengths = vec![0.0; trips.len()];
        method.travel(task.graph, trips, task.limit(), scratch, &mut lengths, None);
        for (trips, lengths) in trips.chunks(RUN).zip(lengths.chunks(RUN)) {
            let mut batch = Batch::default();
            let (targets, distances) = batch.reserve(trips.len());
            let mut len = 0;
            for (trip, &length) in trips.iter().zip(lengths) {
                (targets[len], distances[len]) = (trip[2], length);
                len += usize::from((length < f64::INFINITY) & task.goal.admits(length));
            }
            batch.give_back(trips.len() - len);
            batch.queries = batch.targets.iter().map(|&row| [row, 1]).collect();
            batch.flush(sink);
        }
        scratch.take_effort()
    });
    efforts.into_iter().sum()
}
