//! A hierarchy regrouped for one query at a time: a node's boxes, and a leaf's targets, lie across the lanes.
//!
//! The bounds are those of the [descent](crate::kernels::Descent).

use fearless_simd::prelude::*;

use super::hierarchy::{EQUAL, Hierarchy, Node, Nodes};
use crate::{
    Points,
    buffer::Buffer,
    euclidean::{distance, lanes_are_exact},
    search::{Best, Goal},
    simd::{Lanes, MAX_LANES, Mask, Real, dispatch, load, ones, prefetch, splat, width},
    tile::lay_out,
    tuning::FANOUT_LEAF,
};

pub struct Fanout<F> {
    dim: usize,
    /// For each node and axis, its children's least coordinates and then their greatest.
    boxes: Vec<F>,
    /// For each node, a child in each lane that is in use.
    children: Vec<Child>,
    /// For each vector of targets, their coordinates axis by axis.
    axes: Buffer<F>,
    rows: Buffer<u32>,
}

#[derive(Clone, Copy)]
enum Child {
    Node {
        index: u32,
        lanes: u32,
    },
    Targets {
        start: u32,
        end: u32,
    },
    /// Targets that are all one point, in order of row.
    Equal {
        start: u32,
        end: u32,
    },
}

impl<F: Real> Fanout<F> {
    /// `set` must not be empty. Its rows are numbered from `first_row`.
    pub fn new(set: &Points<F>, first_row: u32) -> Self {
        let (tree, dim) = (Hierarchy::new(set), set.dim());
        let mut axes = Buffer::zeroed(set.len().next_multiple_of(width::<F>()) * dim);
        dispatch!(simd => lay_out(simd, tree.ordered().points.chunks(width::<F>() * dim), &mut axes, dim));
        let mut rows = Buffer::copied(tree.ordered().rows);
        rows.iter_mut().for_each(|row| *row += first_row);
        let mut fanout = Self { dim, boxes: Vec::new(), children: Vec::new(), axes, rows };
        let root = fanout.gather(&tree.nodes(), tree.nodes().root());
        fanout.children.push(root);
        fanout
    }

    /// Makes one node of the top of `node`, by cutting its largest part until the lanes are full.
    fn gather(&mut self, tree: &Nodes<F>, node: Node) -> Child {
        let (lanes, dim, Node { start, end, .. }) = (width::<F>(), self.dim, node);
        let is_cut = |node: &Node| node.cut != EQUAL && node.range().len() > FANOUT_LEAF;
        if !is_cut(&node) {
            return if node.cut == EQUAL {
                Child::Equal { start, end }
            } else {
                Child::Targets { start, end }
            };
        }
        // The top node takes what is left over, so that the many below it are full.
        let mut full = 3 * FANOUT_LEAF / 4;
        while full * lanes < node.range().len() {
            full *= lanes;
        }
        let is_cut = |part: &Node| {
            is_cut(part) && (part.range().len() > 3 * full / 4 || part.range() == node.range())
        };
        let mut parts: Vec<(Node, &[F])> = vec![(node, &[])];
        while parts.len() < lanes
            && let Some(largest) = (0..parts.len())
                .filter(|&at| is_cut(&parts[at].0))
                .max_by_key(|&at| parts[at].0.range().len())
        {
            let ([left, right], boxes) = tree.sides(parts[largest].0);
            parts.splice(largest..=largest, [(left, boxes), (right, &boxes[2 * dim..])]);
        }
        let index = self.children.len() / lanes;
        self.children.resize((index + 1) * lanes, Child::Targets { start, end: start });
        self.boxes.resize((index + 1) * 2 * dim * lanes, F::ZERO);
        for (lane, &(part, corners)) in parts.iter().enumerate() {
            for axis in 0..dim {
                let at = (index * dim + axis) * 2 * lanes + lane;
                (self.boxes[at], self.boxes[at + lanes]) = (corners[axis], corners[dim + axis]);
            }
            self.children[index * lanes + lane] = self.gather(tree, part);
        }
        Child::Node { index: index as u32, lanes: (1 << parts.len()) - 1 }
    }

    /// Offers `best` every target that can matter to `query`. `values` holds all rows, by number.
    pub fn search(&self, query: &[F], values: &[F], goal: &Goal<F>, best: &mut Best<F>) {
        let mut visit = Visit {
            tree: self,
            axes: &self.axes,
            rows: &self.rows,
            query,
            values,
            goal,
            best,
            limit: F::ZERO,
            factor: goal.limit_factor(self.dim + 2 * MAX_LANES),
        };
        visit.tighten();
        dispatch!(simd => visit.child(simd, self.children[self.children.len() - 1]));
    }
}

struct Visit<'a, F: Real> {
    tree: &'a Fanout<F>,
    axes: &'a [F],
    rows: &'a [u32],
    query: &'a [F],
    values: &'a [F],
    goal: &'a Goal<F>,
    best: &'a mut Best<F>,
    /// The greatest signed square that can still matter, even with a lane number in its lowest bits.
    limit: F,
    factor: F,
}

impl<F: Real> Visit<'_, F> {
    #[inline(always)]
    fn tighten(&mut self) {
        self.limit =
            (self.best.threshold() * self.best.threshold() * self.factor + F::TINY).lesser(F::MAX);
    }

    #[inline(always)]
    fn child<S: Simd>(&mut self, simd: S, child: Child) {
        match child {
            Child::Node { index, lanes } => self.node(simd, index as usize, lanes.into()),
            Child::Targets { start, end } => self.scan(simd, start as usize, end as usize),
            Child::Equal { start, end } => self.scan(
                simd,
                start as usize,
                (end as usize).min(self.goal.k.map_or(usize::MAX, |k| start as usize + k)),
            ),
        }
    }

    /// Visits the children in `lanes`, best bound first.
    fn node<S: Simd>(&mut self, simd: S, index: usize, lanes: u64) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (width, mut squares, none) =
                    (Lanes::<S, F>::LEN, splat(simd, F::ZERO), splat(simd, F::INFINITY));
                let children = &self.tree.children[index * width..][..width];
                prefetch(children);
                for (corners, &value) in self.tree.boxes[index * 2 * width * self.tree.dim..]
                    .chunks_exact(2 * width)
                    .zip(self.query)
                {
                    let (below, above) = (
                        load(simd, corners) - value,
                        splat(simd, value) - load(simd, &corners[width..]),
                    );
                    let step = if self.goal.far {
                        below.min(above)
                    } else {
                        below.max(above).max(F::ZERO)
                    };
                    squares = step.mul_add(step, squares);
                }
                // With its lane in its lowest bits, the least bound names its child.
                let (low_bits, numbers) = (
                    splat(simd, F::carrying(width as u32 - 1)),
                    Lanes::<S, F>::from_fn(simd, |lane| F::carrying(lane as u32)),
                );
                let keys = Lanes::<S, F>::from_bits(
                    squares.to_bits() & !low_bits.to_bits() | numbers.to_bits(),
                );
                let mut keys = Mask::<S, F>::from_bitmask(simd, lanes)
                    .select(if self.goal.far { -keys } else { keys }, none);
                while let least = keys.reduce_min()
                    && least <= self.limit
                {
                    keys = keys.simd_eq(least).select(none, keys);
                    self.child(simd, children[least.carried() as usize % width]);
                }
            },
        );
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, start: usize, end: usize) {
        let (width, dim, none) = (Lanes::<S, F>::LEN, self.tree.dim, splat(simd, F::INFINITY));
        for first in (start..end).step_by(FANOUT_LEAF) {
            let len = FANOUT_LEAF.min(end - first);
            prefetch(&self.rows[first..][..len]);
            // A short leaf repeats its last vector, so that all leaves take the same branches.
            let (mut squares, mut least, last) =
                ([F::ZERO; FANOUT_LEAF], none, (len - 1) / width * width);
            for (vector, squares) in squares.chunks_exact_mut(width).enumerate() {
                let mut sum = splat(simd, F::ZERO);
                for (axis, &value) in self.axes[(first + last.min(vector * width)) * dim..]
                    .chunks_exact(width)
                    .zip(self.query)
                {
                    let step = load(simd, axis) - value;
                    sum = step.mul_add(step, sum);
                }
                sum = if self.goal.far { -sum } else { sum };
                sum.store_slice(squares);
                least = least.min(sum);
            }
            if self.goal.k == Some(1) {
                self.limit = self
                    .limit
                    .lesser(least.reduce_min().mul_add(self.factor.greater(-self.factor), F::TINY));
            }
            let mut open = 0;
            for (vector, squares) in squares.chunks_exact(width).enumerate() {
                open |= load(simd, squares).simd_le(self.limit).to_bitmask() << (vector * width);
            }
            for at in ones(open & ((1 << len) - 1)) {
                let (row, square) = (self.rows[first + at], squares[at % FANOUT_LEAF]);
                let length = match !lanes_are_exact(simd, dim) {
                    true => distance(simd, self.query, &self.values[row as usize * dim..][..dim]),
                    false => if self.goal.far { -square } else { square }.sqrt(),
                };
                self.best.offer(row, length);
            }
            if self.goal.k != Some(1) {
                self.tighten();
            }
        }
    }
}
