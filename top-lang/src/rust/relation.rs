//! Groups a function's searches into relations, and has the flow analysis classify each.

use super::trace::{CallId, Search, Step, Trace};
use crate::flow::{self, Category, LoopId, Node, RelationId, VarId};

/// The calls that ask for the same pairs, and so share a kernel.
pub struct Relation<'a> {
    pub search: &'a Search,
    pub calls: Vec<CallId>,
    pub category: Category,
    /// Whether it may be searched more than once.
    pub repeats: bool,
}

/// The relations of a function, in order of their first search.
pub fn relations(trace: &Trace) -> Vec<Relation<'_>> {
    let mut relations: Vec<Relation> = Vec::new();
    for (call, search) in &trace.searches {
        match relations.iter_mut().find(|known| known.search == search) {
            Some(known) => known.calls.push(*call),
            None => relations.push(classify(trace, search, *call)),
        }
    }
    relations
}

fn classify<'a>(trace: &Trace, search: &'a Search, first_call: CallId) -> Relation<'a> {
    let relation = flow::Relation {
        id: RelationId(0),
        query: VarId(0),
        target: VarId(usize::from(search.query != search.target)),
        inputs: Vec::new(),
    };
    let program = Lowering { trace, search, relation: &relation, loops: 0 }.nodes(&trace.steps);
    let facts = flow::analyze(&program, &relation);
    let repeats = !facts.loops.is_empty() || facts.reads.len() > 1;
    Relation { search, calls: vec![first_call], category: facts.category, repeats }
}

/// Turns a trace into the flow graph of one relation, where a change of a place is an update of
/// each set within that place.
struct Lowering<'a> {
    trace: &'a Trace,
    search: &'a Search,
    relation: &'a flow::Relation,
    loops: usize,
}

impl Lowering<'_> {
    fn nodes(&mut self, steps: &[Step]) -> Vec<Node<()>> {
        steps.iter().flat_map(|step| self.step(step)).collect()
    }

    fn step(&mut self, step: &Step) -> Vec<Node<()>> {
        let Self { search, relation, .. } = *self;
        let updates = |is_changed: &dyn Fn(_) -> bool| {
            let sets = [(&search.query, relation.query), (&search.target, relation.target)];
            let changed = sets.into_iter().filter(|&(set, _)| is_changed(set));
            changed.map(|(_, var)| Node::Update(var, ())).collect()
        };
        match step {
            Step::Change(place) => updates(&|set| place.contains(set)),
            Step::ChangeParts(place) => updates(&|set| place.contains(set) && place != set),
            Step::Search(index) if self.trace.searches[*index].1 == *search => {
                vec![Node::Read(relation.id, ())]
            }
            Step::Search(_) => Vec::new(),
            Step::Loop(body) => {
                self.loops += 1;
                vec![Node::Loop(LoopId(self.loops), (), self.nodes(body))]
            }
        }
    }
}
