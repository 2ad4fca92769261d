//! Real items as landmarks, for a metric that can only be called. The aim is the fewest calls.
//!
//! For every pivot L, |d(q, L) − d(t, L)| ≤ d(q, t) ≤ d(q, L) + d(t, L). The targets' distances to
//! the pivots are points, whose hierarchy gives a query its targets in order of their bounds.

use std::{cmp::Reverse, collections::BinaryHeap};

use rayon::prelude::*;

use crate::{
    Keep, Points, Shape, Stamp, Work,
    index::hierarchy::{EQUAL, Hierarchy, LEAF, Node},
    metric::{Pairwise, each_query},
    search::{Ask, Best, Goal, Sink, State},
    simd::Real,
    tuning::{FIRST_PIVOTS, MOST_PIVOTS, PIVOT_TRIALS},
};

/// The pivots of the relations `lower_bound` and `upper_bound`, whatever the plan.
pub const FOR_BOUNDS: usize = 16;

/// Whether the first pivots cost well under the dense plan.
pub fn repay(shape: &Shape) -> bool {
    2 * FIRST_PIVOTS * (shape.queries + shape.targets) < shape.queries * shape.targets
}

/// The most pivots that a search may come to.
pub fn most(shape: &Shape) -> usize {
    let mut count = MOST_PIVOTS.min(shape.targets).max(1);
    while count > FIRST_PIVOTS && bytes(shape, count) > shape.budget / 2 {
        count /= 2;
    }
    count
}

pub fn bytes(shape: &Shape, pivots: usize) -> usize {
    let queue = 2 * size_of::<Entry>() * rayon::current_num_threads();
    Hierarchy::<f64>::bytes(shape.targets, pivots).1 + shape.targets * (16 * pivots + 16 + queue)
}

pub struct Pivots {
    /// The targets' stamp and the metric's parameters.
    of: (Stamp, Vec<u64>),
    rows: Vec<u32>,
    /// For each pivot, its distance to every target.
    columns: Vec<Vec<f64>>,
    table: Option<Hierarchy<f64>>,
}

/// The bits of a bound's score, then a target's row with two zeros, or a node.
type Entry = Reverse<(u64, u32, u32, u32)>;

impl Pivots {
    pub fn search(metric: &Pairwise, ask: &Ask, state: &mut State, sink: &Sink<f64>) -> Work {
        let (of, mut work) = ((metric.of.stamps[1], metric.of.parameters.clone()), Work::default());
        let kept = state.get_or(|| None::<Self>);
        kept.take_if(|kept| kept.of != of);
        let pivots = kept.get_or_insert_with(|| {
            let mut pivots = Self { of, rows: Vec::new(), columns: Vec::new(), table: None };
            match ask.shape.keep.is_bound() {
                true => pivots.grow(metric, FOR_BOUNDS, &mut work),
                false => pivots.grow_while_it_pays(metric, ask, &mut work),
            }
            pivots
        });
        work + each_query(ask, sink, &|query, best, work| match ask.shape.keep.is_bound() {
            true => pivots.bound(metric, &ask.shape, query, best, work),
            false => pivots.walk(metric, &ask.shape, query, best, work),
        })
    }

    /// Each new pivot is the target farthest from those before.
    fn grow(&mut self, metric: &Pairwise, count: usize, work: &mut Work) {
        let targets: Vec<u32> = (0..metric.of.sizes[1] as u32).collect();
        let nearest = |row: usize| {
            self.columns.iter().map(|column| column[row]).fold(f64::INFINITY, f64::min)
        };
        let mut gaps: Vec<_> = (0..targets.len()).map(nearest).collect();
        while self.rows.len() < count {
            let widest = gaps.iter().copied().fold(0.0, f64::max);
            let Some(pivot) = gaps.iter().position(|&gap| gap == widest && gap > 0.0) else {
                break;
            };
            let mut column = vec![0.0; targets.len()];
            let runs = column.par_chunks_mut(64).zip(targets.par_chunks(64));
            runs.for_each(|(out, rows)| (metric.distances)(pivot as u32, rows, out));
            gaps.iter_mut().zip(&column).for_each(|(gap, distance)| *gap = gap.min(*distance));
            work.landmark_distances += targets.len() as u64;
            self.rows.push(pivot as u32);
            self.columns.push(column);
        }
    }

    /// Doubles the pivots while trial queries show that it saves more calls than it costs.
    fn grow_while_it_pays(&mut self, metric: &Pairwise, ask: &Ask, work: &mut Work) {
        let (shape, most) = (&ask.shape, ask.plan.landmarks.target);
        let (queries, targets) = (shape.queries as f64, shape.targets as f64);
        let (mut count, mut before) = (FIRST_PIVOTS.min(most), f64::INFINITY);
        loop {
            self.grow(metric, count, work);
            let values = (0..shape.targets)
                .flat_map(|row| self.columns.iter().map(move |column| column[row]));
            let table = Points::new(values.collect::<Vec<_>>(), self.rows.len());
            self.table = Some(Hierarchy::new(&table.expect("there is a pivot")));
            let price = count as f64 * (queries + targets);
            if self.rows.len() < count || count >= most || shape.queries < 8 * PIVOT_TRIALS {
                break;
            }
            let trial = |at: usize| {
                let (query, mut work) = (at * shape.queries / PIVOT_TRIALS, Work::default());
                self.walk(metric, shape, query as u32, &mut Best::new(ask.goal()), &mut work);
                work
            };
            let trials: Work = (0..PIVOT_TRIALS).into_par_iter().map(trial).sum();
            work.landmark_distances += trials.distances + trials.landmark_distances;
            let calls = trials.distances as f64 / PIVOT_TRIALS as f64 * queries;
            // Twice the pivots save at best half the calls, and no more than the last doubling did.
            if (calls / 2.0).min(before - calls) < price {
                break;
            }
            (count, before) = (most.min(2 * count), calls);
        }
        self.columns = Vec::new();
    }

    fn lengths(&self, metric: &Pairwise, query: u32, work: &mut Work) -> Vec<f64> {
        let mut lengths = vec![0.0; self.rows.len()];
        (metric.distances)(metric.query(query), &self.rows, &mut lengths);
        work.landmark_distances += lengths.len() as u64;
        lengths
    }

    fn bound(
        &self,
        metric: &Pairwise,
        shape: &Shape,
        query: u32,
        best: &mut Best<f64>,
        work: &mut Work,
    ) {
        let (lengths, mut point) = (self.lengths(metric, query, work), Vec::new());
        for target in shape.partners(query).filter(|&target| shape.allows(query, target)) {
            point.clear();
            point.extend(self.columns.iter().map(|column| column[target as usize]));
            let far = shape.keep == Keep::UpperBound;
            best.offer(target, bound(&lengths, &point, &point, far, metric.slack));
        }
    }

    fn walk(
        &self,
        metric: &Pairwise,
        shape: &Shape,
        query: u32,
        best: &mut Best<f64>,
        work: &mut Work,
    ) {
        let (lengths, goal) = (self.lengths(metric, query, work), shape.goal::<f64>());
        let (nodes, dim) = (self.table.as_ref().expect("it was built").nodes(), lengths.len());
        let bound = |low: &[f64], high: &[f64]| bound(&lengths, low, high, goal.far, metric.slack);
        for (&pivot, &length) in self.rows.iter().zip(&lengths) {
            if shape.allows(query, pivot) {
                best.offer(pivot, length);
            }
        }
        let mut measure = |row: u32, best: &mut Best<f64>| {
            if shape.allows(query, row) && !self.rows.contains(&row) {
                metric.offer(shape, query, &[row], best, work);
            }
        };
        let entry = |goal: &Goal<f64>, bound: f64, Node { start, end, cut }| -> Entry {
            Reverse((goal.score(bound).to_bits(), start, end, cut))
        };
        let mut queue = BinaryHeap::from([entry(
            &goal,
            if goal.far { f64::INFINITY } else { 0.0 },
            nodes.root(),
        )]);
        while let Some(Reverse((score, start, end, cut))) = queue.pop() {
            let (least, node) = (goal.score(f64::from_bits(score)), Node { start, end, cut });
            match cut {
                _ if !best.wants(0, least) => break,
                _ if end == 0 && best.wants(start, least) => measure(start, best),
                _ if end == 0 => {}
                EQUAL => {
                    let least = bound(
                        nodes.ordered.point(start as usize),
                        nodes.ordered.point(start as usize),
                    );
                    for &row in &nodes.ordered.rows[node.range()] {
                        if !best.wants(row, least) {
                            break;
                        }
                        measure(row, best);
                    }
                }
                LEAF => {
                    for at in node.range() {
                        let (row, point) = (nodes.ordered.rows[at], nodes.ordered.point(at));
                        let least = bound(point, point);
                        if best.wants(row, least) {
                            queue.push(entry(&goal, least, Node { start: row, end: 0, cut: 0 }));
                        }
                    }
                }
                _ => {
                    let (sides, boxes) = nodes.sides(node);
                    for (side, corners) in sides.into_iter().zip(boxes.chunks_exact(2 * dim)) {
                        queue.push(entry(&goal, bound(&corners[..dim], &corners[dim..]), side));
                    }
                }
            }
        }
    }
}

/// A bound from below, or with `far` from above, on the distance to any target whose distances to
/// the pivots lie between `low` and `high`.
#[inline]
fn bound(lengths: &[f64], low: &[f64], high: &[f64], far: bool, slack: f64) -> f64 {
    let (down, up) = (1.0 - 2.0 * slack, 1.0 + 2.0 * slack);
    let sides = lengths.iter().zip(low).zip(high);
    if far {
        return sides
            .fold(f64::MAX, |least, ((length, _), high)| least.lesser((length + high) * up));
    }
    sides.fold(0.0, |most, ((length, low), high)| {
        most.greater((low * down - length * up).greater(length * down - high * up))
    })
}
