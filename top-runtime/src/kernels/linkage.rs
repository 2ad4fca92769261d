//! The components of a set within a radius of itself, where the pairs are too many to visit.
//!
//! Two boxes farther apart than the radius share no pair, and two whose farthest corners are within
//! it are joined whole. Two nodes that are already in one component need no look at all.

use crate::{
    Keep, Points, Work,
    index::hierarchy::{EQUAL, Hierarchy, LEAF, Node, Nodes},
    plan::expected_pairs,
    search::{Forest, Goal, Job},
    simd::Real,
    tuning::LINKAGE_FROM_PAIRS,
};

/// Each row's lowest connected row, unless the pairs are few. Points nearer than `reach[0]` are
/// joined, those beyond `reach[1]` are not, and `joins` decides for two rows in between.
pub fn link<F: Real>(
    set: &Points<F>,
    reach: [f64; 2],
    joins: &(dyn Fn(u32, u32) -> bool + Sync),
) -> Option<(Vec<u32>, Work)> {
    let goal = Goal::new(Keep::Within { r: reach[1] }, set.len());
    let job = Job { goal, ..Job::labelling(set, set) };
    if set.len() <= LINKAGE_FROM_PAIRS
        || expected_pairs(&job) < (LINKAGE_FROM_PAIRS * set.len()) as f64
    {
        return None;
    }
    let tree = Hierarchy::new(set);
    let (nodes, forest) = (tree.nodes(), Forest::new(set.len()));
    let squares = [if reach[0] > 0.0 { reach[0].powi(2) } else { -1.0 }, reach[1].powi(2)];
    let linker = Linker { nodes, forest: &forest, squares, joins };
    let (_, work) = linker.connect(Part { node: nodes.root(), corners: &[] });
    Some((forest.roots(), work))
}

struct Linker<'a, F> {
    nodes: Nodes<'a, F>,
    forest: &'a Forest,
    squares: [f64; 2],
    joins: &'a (dyn Fn(u32, u32) -> bool + Sync),
}

/// A node with its box. The root has none.
#[derive(Clone, Copy)]
struct Part<'a, F> {
    node: Node,
    corners: &'a [F],
}

/// How a node's own points are connected.
enum Tree {
    Whole,
    Leaf,
    Cut(Box<[Tree; 2]>),
}

impl<'a, F: Real> Linker<'a, F> {
    fn sides(&self, part: Part<F>) -> Option<[Part<'a, F>; 2]> {
        let size = 2 * self.nodes.ordered.dim;
        let (nodes, boxes) =
            (![LEAF, EQUAL].contains(&part.node.cut)).then(|| self.nodes.sides(part.node))?;
        Some([0, 1].map(|side| Part { node: nodes[side], corners: &boxes[side * size..][..size] }))
    }

    fn rows(&self, part: Part<F>) -> &[u32] {
        &self.nodes.ordered.rows[part.node.range()]
    }

    fn join_all(&self, to: u32, part: Part<F>) {
        self.rows(part).iter().fold(to, |root, &row| self.forest.join(root, row));
    }

    /// Joins the pairs within a node.
    fn connect(&self, part: Part<F>) -> (Tree, Work) {
        let (first, mut work) = (self.rows(part)[0], Work::default());
        if part.node.cut == EQUAL
            || !part.corners.is_empty() && spans(part, part)[1] <= self.squares[0]
        {
            self.join_all(first, part);
            return (Tree::Whole, work);
        }
        let Some([left, right]) = self.sides(part) else {
            self.join_leaves(part, part, &mut work);
            let root = self.forest.root(first);
            let is_whole = self.rows(part).iter().all(|&row| self.forest.root(row) == root);
            return (if is_whole { Tree::Whole } else { Tree::Leaf }, work);
        };
        let ((a, a_work), (b, b_work)) = rayon::join(|| self.connect(left), || self.connect(right));
        self.bridge((left, &a), (right, &b), &mut work);
        let tree = match [a, b] {
            [Tree::Whole, Tree::Whole] if self.share_root(left, right) => Tree::Whole,
            sides => Tree::Cut(Box::new(sides)),
        };
        (tree, work + a_work + b_work)
    }

    fn share_root(&self, a: Part<F>, b: Part<F>) -> bool {
        self.forest.root(self.rows(a)[0]) == self.forest.root(self.rows(b)[0])
    }

    /// Joins the pairs between two nodes.
    fn bridge(&self, a: (Part<F>, &Tree), b: (Part<F>, &Tree), work: &mut Work) {
        let are_whole = matches!((a.1, b.1), (Tree::Whole, Tree::Whole));
        if are_whole && self.share_root(a.0, b.0) {
            return;
        }
        let [least, most] = spans(a.0, b.0);
        work.landmark_distances += 2;
        if least > self.squares[1] {
            return;
        }
        if are_whole && most <= self.squares[0] {
            self.forest.join(self.rows(a.0)[0], self.rows(b.0)[0]);
            return;
        }
        // A node in several components is cut first, since only whole ones can be passed over.
        let urge = |(part, tree): (Part<F>, &Tree)| {
            (self.sides(part).is_some(), matches!(tree, Tree::Cut(_)), part.node.range().len())
        };
        let (cut, other) = if urge(a) >= urge(b) { (a, b) } else { (b, a) };
        let Some(sides) = self.sides(cut.0) else { return self.join_leaves(a.0, b.0, work) };
        let nearer = usize::from(spans(sides[1], other.0)[0] < spans(sides[0], other.0)[0]);
        for side in [nearer, 1 - nearer] {
            let tree = if let Tree::Cut(trees) = cut.1 { &trees[side] } else { cut.1 };
            self.bridge((sides[side], tree), other, work);
        }
    }

    fn join_leaves(&self, a: Part<F>, b: Part<F>, work: &mut Work) {
        // Equal points are joined already, so the first stands for all.
        let distinct = |part: Part<F>| {
            &self.rows(part)[..if part.node.cut == EQUAL { 1 } else { part.node.range().len() }]
        };
        for &from in distinct(a) {
            let mut root = self.forest.root(from);
            for &to in distinct(b) {
                if self.forest.root(to) != root {
                    work.distances += 1;
                    if (self.joins)(from, to) {
                        root = self.forest.join(from, to);
                    }
                }
            }
        }
    }
}

/// The least and the greatest squared distance between the points of two boxes.
fn spans<F: Real>(a: Part<F>, b: Part<F>) -> [f64; 2] {
    let (dim, mut spans) = (a.corners.len() / 2, [0.0; 2]);
    for axis in 0..dim {
        let [a, b] =
            [a, b].map(|part| [part.corners[axis], part.corners[dim + axis]].map(F::to_f64));
        spans[0] += (a[0] - b[1]).max(b[0] - a[1]).max(0.0).powi(2);
        spans[1] += (a[1] - b[0]).max(b[1] - a[0]).powi(2);
    }
    spans
}
