//! ALT: lower bounds from the lengths to and from a few landmarks.
//!
//! For any landmark `L`, `d(s, t) >= d(L, t) - d(L, s)` and `d(s, t) >= d(s, L) - d(t, L)`.
//!
//! Lengths are measured on weights that are scaled and rounded down to integers, so that one vector
//! holds many and nothing is lost to rounding. All that the bounds need is that no arc is shorter
//! than the difference between its ends. A rise in weight keeps that true, and
//! [`Landmarks::repair`] restores it after a fall.

use rayon::prelude::*;

use super::{
    adjacency::{BACKWARD, FORWARD, Links, NO_NODE},
    bidirectional::{Guide, meet},
    frontier::{Frontier, Meeting},
    pool::Pool,
    queue::Queue,
};
use crate::{
    buffer::{Buffer, footprint},
    simd::dispatch,
};

pub(super) const LANDMARKS: usize = 16;
/// Landmarks are chosen this many at a time, so that their searches can run side by side.
const WAVE: usize = 2;
/// Longer lengths are stored as this one, which weakens bounds but keeps them true.
const LONGEST: i32 = (1 << 30) - 1;
/// Further from every stored length than any two are from each other.
const UNREACHABLE: i32 = i32::MAX;

/// The lengths from each landmark to a node, then those from the node to each, negated.
type Row = [i32; 2 * LANDMARKS];

#[derive(Clone)]
pub(super) struct Landmarks {
    pub nodes: Vec<u32>,
    rows: Buffer<Row>,
    /// The units in a length of 1: a power of two.
    scale: f64,
}

/// The greatest of all landmarks' bounds on the way between two nodes, in units.
#[inline(always)]
fn gap(from: &Row, to: &Row) -> i32 {
    let mut gap = 0;
    for lane in 0..2 * LANDMARKS {
        gap = gap.max(to[lane] - from[lane]);
    }
    gap
}

#[inline(always)]
fn length_of(units: i32, unit: f64) -> f64 {
    if units > LONGEST { f64::INFINITY } else { f64::from(units) * unit }
}

/// Keeps infinity, the weight of a closed arc.
#[inline]
fn in_units(weight: f64, scale: f64) -> f64 {
    if weight == f64::INFINITY { weight } else { f64::from(((weight * scale) as i32).min(LONGEST)) }
}

fn stored(units: f64) -> i32 {
    if units == f64::INFINITY { UNREACHABLE } else { (units as i32).min(LONGEST) }
}

/// The shortest paths from one root.
struct Tree {
    /// Each node with its parent and length, parents first.
    order: Vec<(u32, u32, f64)>,
}

impl Tree {
    /// Roots are tried until one reaches a good part of the graph.
    fn grow(links: Links, random: &mut fastrand::Rng, frontier: &mut Frontier) -> Self {
        let mut best = Vec::new();
        for _ in 0..16 {
            let mut order = Vec::new();
            frontier.sweep(
                links,
                random.u32(..links.nodes() as u32),
                |weight| weight,
                |own, node, length| {
                    order.push((node, own.parent(node), length));
                    true
                },
            );
            if order.len() > best.len() {
                best = order;
            }
            if 4 * best.len() >= links.nodes() {
                break;
            }
        }
        Self { order: best }
    }
}

impl Landmarks {
    /// The searches of the whole graph that [`Self::new`] makes.
    pub const SWEEPS: usize = 3 * LANDMARKS;

    /// With what choosing them takes.
    pub fn bytes(nodes: usize, arcs: usize, threads: usize) -> usize {
        let searches = threads.min(3 * WAVE) * Frontier::bytes(nodes, arcs);
        footprint(nodes * size_of::<Row>()) + searches + nodes * (WAVE * (8 + 3 * 32) + 16)
    }

    /// Goldberg and Werneck's *avoid*: each landmark is a leaf of a random tree of shortest paths,
    /// at the end of the branch that the landmarks so far bound worst.
    pub fn new(links: [Links; 2]) -> Self {
        let (nodes, pool) = (links[FORWARD].nodes(), Pool::<Frontier>::default());
        let trees = |wave: usize| -> Vec<Tree> {
            let seeds = (wave * WAVE..LANDMARKS.min((wave + 1) * WAVE)).into_par_iter();
            let random = |seed: usize| fastrand::Rng::with_seed(seed as u64);
            seeds
                .map(|seed| pool.with(|own| Tree::grow(links[FORWARD], &mut random(seed), own)))
                .collect()
        };
        let mut grown = trees(0);
        let reach = grown.iter().flat_map(|tree| tree.order.last()).map(|leaf| leaf.2);
        let reach = reach.fold(0.0, f64::max);
        let exponent = if reach > 0.0 { 27.0 - reach.log2().ceil() } else { 0.0 };
        let scale = 2f64.powi(exponent.clamp(-1000.0, 1000.0) as i32);
        let mut landmarks = Self { nodes: Vec::new(), rows: Buffer::zeroed(nodes), scale };
        for wave in 0..LANDMARKS / WAVE {
            for tree in &grown {
                let leaf = landmarks.worst_leaf(tree);
                landmarks.nodes.push(leaf);
            }
            let measure = |job: usize| {
                let (landmark, side) = (wave * WAVE + job / 2, job % 2);
                let mut column = vec![UNREACHABLE; nodes];
                let settle = |_: &Frontier, node: u32, units| {
                    column[node as usize] = stored(units);
                    true
                };
                let (source, weigh) = (landmarks.nodes[landmark], |weight| in_units(weight, scale));
                pool.with(|own| own.sweep(links[side], source, weigh, settle));
                (side * LANDMARKS + landmark, if side == FORWARD { 1 } else { -1 }, column)
            };
            let columns: Vec<_>;
            (columns, grown) = rayon::join(
                || (0..2 * WAVE).into_par_iter().map(measure).collect(),
                || trees(wave + 1),
            );
            landmarks.rows.par_iter_mut().enumerate().with_min_len(4096).for_each(|(node, row)| {
                columns.iter().for_each(|(lane, sign, column)| row[*lane] = sign * column[node]);
            });
        }
        landmarks
    }

    fn worst_leaf(&self, tree: &Tree) -> u32 {
        let (rows, root) = (&*self.rows, tree.order[0].0);
        // A branch with a landmark is served already, and negative infinity spreads to its root.
        let mut sizes = vec![0.0; rows.len()];
        self.nodes.iter().for_each(|&node| sizes[node as usize] = f64::NEG_INFINITY);
        let (mut heaviest, mut top) = (vec![NO_NODE; rows.len()], (0.0, root));
        for &(node, parent, length) in tree.order.iter().rev() {
            let bound =
                length_of(gap(&rows[root as usize], &rows[node as usize]), 1.0 / self.scale);
            let size = sizes[node as usize] + (length - bound);
            sizes[node as usize] = size;
            if size > top.0 {
                top = (size, node);
            }
            if parent != NO_NODE {
                sizes[parent as usize] += size;
                let child = &mut heaviest[parent as usize];
                if *child == NO_NODE || size > sizes[*child as usize] {
                    *child = node;
                }
            }
        }
        let child = |&node: &u32| Some(heaviest[node as usize]).filter(|&child| child != NO_NODE);
        std::iter::successors(Some(top.1), child).last().unwrap_or(root)
    }

    /// Lowers the stored lengths that an arc from `tail` to `head` of this weight undercuts.
    pub fn repair(&mut self, links: [Links; 2], [tail, head]: [u32; 2], weight: f64) {
        let (rows, scale, mut queue) = (&mut *self.rows, self.scale, Queue::default());
        let sides = [FORWARD, BACKWARD].into_iter().flat_map(|side| [side; LANDMARKS]);
        for (lane, side) in sides.enumerate() {
            let (sign, near, far) =
                if side == FORWARD { (1, tail, head) } else { (-1, head, tail) };
            let mut offer = |from: u32, to: u32, weight: f64, queue: &mut Queue| {
                let known = sign * rows[from as usize][lane];
                let units = stored(length_of(known, 1.0) + in_units(weight, scale));
                if units < sign * rows[to as usize][lane] {
                    rows[to as usize][lane] = sign * units;
                    queue.push(units.into(), to.into());
                }
            };
            offer(near, far, weight, &mut queue);
            while let Some((_, node)) = queue.pop() {
                for (next, weight) in links[side].of(node as u32) {
                    offer(node as u32, next, weight, &mut queue);
                }
            }
        }
    }

    /// A shortest path between `ends`, if one is no longer than `limit`.
    pub fn meet(
        &self,
        links: [Links; 2],
        frontiers: &mut [Frontier; 2],
        ends: [u32; 2],
        limit: f64,
    ) -> Meeting {
        let rows = &*self.rows;
        let [origin, destination] = ends.map(|end| rows[end as usize]);
        let trip = Trip { rows, origin, destination, unit: 1.0 / self.scale };
        dispatch!(_simd => meet(links, frontiers, &trip, ends, limit))
    }
}

struct Trip<'a> {
    rows: &'a [Row],
    origin: Row,
    destination: Row,
    unit: f64,
}

impl Guide for Trip<'_> {
    #[inline(always)]
    fn bounds(&self, node: u32) -> [f64; 2] {
        let row = &self.rows[node as usize];
        [
            length_of(gap(row, &self.destination), self.unit),
            length_of(gap(&self.origin, row), self.unit),
        ]
    }
}
