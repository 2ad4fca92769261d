//! The flow analysis that both front ends share.
//!
//! A front end reduces a program to [`Node`]s: its control flow, what it changes, and where it
//! reads a relation. From those alone, [`analyze`] tells how the relation's sets move. `S` is the
//! front end's span type, which is only handed back.

use std::collections::HashMap;

/// A variable. The front end resolves shadowing, so two variables never share a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VarId(pub usize);

/// A loop, numbered by the front end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopId(pub usize);

/// A relation, numbered by the front end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RelationId(pub usize);

/// One step of a program. A slice of nodes runs in sequence.
#[derive(Clone, Debug)]
pub enum Node<S> {
    /// The points of a set move.
    Update(VarId, S),
    /// A variable takes a new value. This outdates relations, but never makes one iterative.
    Assign(VarId),
    /// A relation is read.
    Read(RelationId, S),
    /// A body that runs any number of times, zero included.
    Loop(LoopId, S, Vec<Node<S>>),
    /// Exactly one arm runs. An `if` without `else` has an empty arm.
    Branch(Vec<Vec<Node<S>>>),
    /// Control leaves early. A conditional exit is one arm of a branch.
    Exit(Exit),
}

/// Where an early exit leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Past the end of an enclosing loop.
    Break(LoopId),
    /// To the next round of an enclosing loop.
    Continue(LoopId),
    /// Out of the program.
    Return,
}

/// What a relation depends on.
#[derive(Clone, Debug)]
pub struct Relation {
    /// The number that its reads carry.
    pub id: RelationId,
    /// The query set Q.
    pub query: VarId,
    /// The target set T, which may be Q.
    pub target: VarId,
    /// The variables named in its distance, constraints and arguments.
    pub inputs: Vec<VarId>,
}

impl Relation {
    /// Whether a change of `var` leaves it stale.
    pub fn depends_on(&self, var: VarId) -> bool {
        var == self.query || var == self.target || self.inputs.contains(&var)
    }
}

/// Which sets a loop updates while it reads a relation: the paper's five categories. The runtime's
/// `Category` has the same names, so emitted code prints them as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// Neither set.
    Fixed = 1,
    /// The targets.
    TargetMoves,
    /// The queries.
    QueryMoves,
    /// Two different sets.
    BothMove,
    /// One set that is both queries and targets.
    SelfMoves,
}

impl Category {
    /// The paper's number, from 1 to 5.
    pub fn number(self) -> u8 {
        self as u8
    }

    /// What the category means, as a clause.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Fixed => "not iterative",
            Self::TargetMoves => "iterative, the targets move",
            Self::QueryMoves => "iterative, the queries move",
            Self::BothMove => "iterative, queries and targets move",
            Self::SelfMoves => "iterative, one set moves against itself",
        }
    }
}

/// What the analysis found out about one relation.
#[derive(Clone, Debug)]
pub struct Facts<S> {
    /// How its sets move.
    pub category: Category,
    /// The outermost loops that read it, in order. Bounds outlive an iteration only if the
    /// kernel's state is declared ahead of the first of them.
    pub loops: Vec<LoopFacts<S>>,
    /// Every read of it, in the order of the program's text.
    pub reads: Vec<Read<S>>,
}

/// The facts of a relation that nothing reads.
impl<S> Default for Facts<S> {
    fn default() -> Self {
        Self { category: Category::Fixed, loops: Vec::new(), reads: Vec::new() }
    }
}

/// An outermost loop that reads a relation.
#[derive(Clone, Debug)]
pub struct LoopFacts<S> {
    /// The loop.
    pub id: LoopId,
    /// Where it is.
    pub at: S,
    /// Its first read of the relation.
    pub read: S,
    /// Its updates of the relation's sets. These decide the category.
    pub updates: Vec<(VarId, S)>,
}

/// One read of a relation.
#[derive(Clone, Debug)]
pub struct Read<S> {
    /// Where it is.
    pub at: S,
    /// Whether some path reaches it with no read since the start or since a change.
    pub may_be_stale: bool,
}

/// Analyzes one relation of a program, in time linear in the program's size.
pub fn analyze<S: Clone>(program: &[Node<S>], relation: &Relation) -> Facts<S> {
    let mut loops = Vec::new();
    find_loops(program, relation, &mut loops);
    let moves = |set| loops.iter().flat_map(|found| &found.updates).any(|(var, _)| *var == set);
    let category = match (moves(relation.query), moves(relation.target)) {
        (false, false) => Category::Fixed,
        (false, true) => Category::TargetMoves,
        (true, false) => Category::QueryMoves,
        (true, true) if relation.query == relation.target => Category::SelfMoves,
        (true, true) => Category::BothMove,
    };
    Facts { category, loops, reads: Graph::of(program, relation).reads() }
}

/// An inner loop that reads and updates makes the loops around it do so too, so the outermost
/// loops decide.
fn find_loops<S: Clone>(nodes: &[Node<S>], relation: &Relation, found: &mut Vec<LoopFacts<S>>) {
    for node in nodes {
        match node {
            Node::Branch(arms) => arms.iter().for_each(|arm| find_loops(arm, relation, found)),
            Node::Loop(id, at, body) => {
                let (mut read, mut updates) = (None, Vec::new());
                for_each_leaf(body, &mut |leaf| match leaf {
                    Node::Read(id, at) if *id == relation.id => _ = read.get_or_insert(at),
                    Node::Update(set, at) if [relation.query, relation.target].contains(set) => {
                        updates.push((*set, at.clone()));
                    }
                    _ => {}
                });
                if let Some(read) = read.cloned() {
                    found.push(LoopFacts { id: *id, at: at.clone(), read, updates });
                }
            }
            _ => {}
        }
    }
}

fn for_each_leaf<'a, S>(nodes: &'a [Node<S>], visit: &mut impl FnMut(&'a Node<S>)) {
    for node in nodes {
        match node {
            Node::Loop(_, _, body) => for_each_leaf(body, visit),
            Node::Branch(arms) => arms.iter().for_each(|arm| for_each_leaf(arm, visit)),
            leaf => visit(leaf),
        }
    }
}

/// The program as points and edges, with no edge through a read: a read is stale exactly when it
/// can be reached from the start or from a change.
struct Graph<'a, S> {
    relation: &'a Relation,
    successors: Vec<Vec<usize>>,
    /// The points right after the start and after each change.
    outdated: Vec<usize>,
    /// The point right before each read.
    reads: Vec<(usize, &'a S)>,
    /// Each loop's head, which leads both into its body and past its end, and that end.
    loops: HashMap<LoopId, (usize, usize)>,
}

impl<'a, S: Clone> Graph<'a, S> {
    fn of(program: &'a [Node<S>], relation: &'a Relation) -> Self {
        let (successors, outdated) = (vec![Vec::new()], vec![0]);
        let mut graph = Self { relation, successors, outdated, reads: vec![], loops: [].into() };
        graph.sequence(program, 0);
        graph
    }

    fn point(&mut self, predecessors: &[usize]) -> usize {
        let point = self.successors.len();
        self.successors.push(Vec::new());
        predecessors.iter().for_each(|&from| self.successors[from].push(point));
        point
    }

    /// Adds `nodes` after the point `entry`, and returns the point that follows them.
    fn sequence(&mut self, nodes: &'a [Node<S>], entry: usize) -> usize {
        nodes.iter().fold(entry, |here, node| self.node(node, here))
    }

    fn node(&mut self, node: &'a Node<S>, here: usize) -> usize {
        match node {
            Node::Update(var, _) | Node::Assign(var) if self.relation.depends_on(*var) => {
                let next = self.point(&[]);
                self.outdated.push(next);
                next
            }
            Node::Read(read, at) if *read == self.relation.id => {
                self.reads.push((here, at));
                self.point(&[])
            }
            Node::Update(..) | Node::Assign(_) | Node::Read(..) => here,
            Node::Loop(id, _, body) => {
                let head = self.point(&[here]);
                let end = self.point(&[head]);
                self.loops.insert(*id, (head, end));
                let last = self.sequence(body, head);
                self.successors[last].push(head);
                end
            }
            Node::Branch(arms) => {
                let ends: Vec<_> = arms.iter().map(|arm| self.sequence(arm, here)).collect();
                self.point(&ends)
            }
            Node::Exit(exit) => {
                let destination = match exit {
                    Exit::Break(id) => self.loops.get(id).map(|&(_, end)| end),
                    Exit::Continue(id) => self.loops.get(id).map(|&(head, _)| head),
                    Exit::Return => None,
                };
                self.successors[here].extend(destination);
                self.point(&[])
            }
        }
    }

    fn reads(mut self) -> Vec<Read<S>> {
        let mut stale = vec![false; self.successors.len()];
        while let Some(point) = self.outdated.pop() {
            if !std::mem::replace(&mut stale[point], true) {
                self.outdated.extend(&self.successors[point]);
            }
        }
        let read = |&(point, at): &(usize, &S)| Read { at: at.clone(), may_be_stale: stale[point] };
        self.reads.iter().map(read).collect()
    }
}

#[cfg(test)]
mod tests;
