//! A hierarchy regrouped for one query at a time: a node's boxes, and a leaf's targets, lie across the lanes.
//!
//! The bounds are those of the [descent](crate::kernels::Descent).

use fearless_simd::prelude::*;

use super::hierarchy::{EQUAL, Hierarchy, Node, Nodes};
use crate::{
    Points,
    euclidean::{NARROW, distance},
    search::{Best, Goal},
    simd::{Lanes, Real, dispatch, load, ones, splat, width},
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
    axes: Vec<F>,
    rows: Vec<u32>,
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
        let mut axes = vec![F::ZERO; set.len().next_multiple_of(width::<F>()) * dim];
        dispatch!(simd => lay_out(simd, tree.ordered().points.chunks(width::<F>() * dim), &mut axes, dim));
        let rows = tree.ordered().rows.iter().map(|row| first_row + row).collect();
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
            query,
            values,
            goal,
            best,
            limit: F::ZERO,
            factor: goal.limit_factor(self.dim),
        };
        visit.tighten();
        dispatch!(simd => visit.child(simd, self.children[self.children.len() - 1]));
    }
}

struct Visit<'a, F: Real> {
    tree: &'a Fanout<F>,
    query: &'a [F],
    values: &'a [F],
    goal: &'a Goal<F>,
    best: &'a mut Best<F>,
    /// The greatest signed square that can still matter.
    limit: F,
    factor: F,
}

impl<F: Real> Visit<'_, F> {
    #[inline(always)]
    fn tighten(&mut self) {
        self.limit = self.best.threshold() * self.best.threshold() * self.factor + F::TINY;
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

    /// Visits the children that are `left`, best bound first.
    fn node<S: Simd>(&mut self, simd: S, index: usize, mut left: u64) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (width, mut squares) = (Lanes::<S, F>::LEN, splat(simd, F::ZERO));
                for (corners, &value) in self.tree.boxes[index * 2 * width * self.tree.dim..]
                    .chunks_exact(2 * width)
                    .zip(self.query)
                {
                    let (below, above) =
                        (load(simd, corners) - value, -load(simd, &corners[width..]) + value);
                    let step = if self.goal.far {
                        below.min(above)
                    } else {
                        below.max(above).max(F::ZERO)
                    };
                    squares = step.mul_add(step, squares);
                }
                squares = if self.goal.far { -squares } else { squares };
                loop {
                    left &= squares.simd_le(self.limit).to_bitmask();
                    if left == 0 {
                        return;
                    }
                    let lane = least(squares, left);
                    left ^= 1 << lane;
                    self.child(simd, self.tree.children[index * width + lane]);
                }
            },
        );
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, start: usize, end: usize) {
        let (width, dim) = (Lanes::<S, F>::LEN, self.tree.dim);
        for first in (start..end).step_by(width) {
            let mut squares = splat(simd, F::ZERO);
            for (axis, &value) in self.tree.axes[first * dim..].chunks_exact(width).zip(self.query)
            {
                let step = load(simd, axis) - value;
                squares = step.mul_add_precise(step, squares);
            }
            let signed = if self.goal.far { -squares } else { squares };
            let mut open =
                signed.simd_le(self.limit).to_bitmask() & ((1 << width.min(end - first)) - 1);
            if open == 0 {
                continue;
            }
            let lengths = squares.sqrt();
            if self.goal.k == Some(1) {
                let lane = least(signed, open);
                self.offer(simd, first + lane, lengths[lane]);
                open &= signed.simd_le(self.limit).to_bitmask() & !(1 << lane);
            }
            for lane in ones(open) {
                self.offer(simd, first + lane, lengths[lane]);
            }
        }
    }

    #[inline(always)]
    fn offer<S: Simd>(&mut self, simd: S, place: usize, length: F) {
        let (row, dim) = (self.tree.rows[place], self.tree.dim);
        self.best.offer(
            row,
            if dim > NARROW {
                distance(simd, self.query, &self.values[row as usize * dim..][..dim])
            } else {
                length
            },
        );
        self.tighten();
    }
}

/// The lane with the least value among `lanes`.
#[inline(always)]
fn least<S: Simd, V: SimdFloat<S, Element: Real>>(values: V, lanes: u64) -> usize {
    let simd = values.token();
    let values = V::Mask::from_bitmask(simd, lanes).select(values, V::splat(simd, Real::INFINITY));
    values.simd_eq(values.reduce_min()).to_bitmask().trailing_zeros() as usize
}
