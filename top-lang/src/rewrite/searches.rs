//! Runs the flow analysis: to classify each relation, and to search only where it may be stale.

use std::mem;

use crate::flow::{self, Exit, LoopId, Node};
use crate::program::{Action, Kind, Problem, RelationId, Statement};
use crate::source::Span;

/// Finds each relation's category.
pub fn classify(problem: &mut Problem) {
    let Some(tuple) = &mut problem.tuple else { return };
    let graph = flow_of(&problem.body, &mut 0);
    for id in 0..tuple.relations.len() {
        tuple.relations[id].facts = flow::analyze(&graph, &tuple.dependencies(RelationId(id)));
    }
}

/// Puts a search ahead of each statement that may read stale pairs. By now the reductions that
/// need no stored pairs have stopped reading them.
pub fn place(problem: &mut Problem) {
    let Some(tuple) = &problem.tuple else { return };
    let graph = flow_of(&problem.body, &mut 0);
    let reads = |id| flow::analyze(&graph, &tuple.dependencies(RelationId(id))).reads.into_iter();
    let mut reads: Vec<_> = (0..tuple.relations.len()).map(reads).collect();
    insert_searches(&mut problem.body, &mut reads);
}

/// `reads` has each relation's remaining reads, in the order in which the statements make them.
fn insert_searches(block: &mut Vec<Statement>, reads: &mut [std::vec::IntoIter<flow::Read<Span>>]) {
    for mut statement in mem::take(block) {
        for (id, span) in relations_read(&statement) {
            if reads[id.0].next().is_some_and(|read| read.may_be_stale) {
                block.push(Statement { action: Action::Search(id), values: Vec::new(), span });
            }
        }
        if let Action::Repeat(body) = &mut statement.action {
            insert_searches(body, reads);
        }
        block.push(statement);
    }
}

fn relations_read(statement: &Statement) -> Vec<(RelationId, Span)> {
    let mut reads = Vec::new();
    for value in &statement.values {
        value.visit(&mut |part| {
            if let Kind::Pairs(id) = part.kind {
                reads.push((id, part.span));
            }
        });
    }
    reads
}

/// `loops` counts the loops met so far, and is the number of the one that `block` is the body of.
fn flow_of(block: &[Statement], loops: &mut usize) -> Vec<Node<Span>> {
    let enclosing = LoopId(*loops);
    let mut nodes = Vec::new();
    for statement in block {
        nodes.extend(relations_read(statement).into_iter().map(|(id, span)| Node::Read(id, span)));
        nodes.push(match &statement.action {
            Action::Let(var) | Action::Assign(var) | Action::Record(var) => Node::Assign(*var),
            Action::Update(set) => Node::Update(*set, statement.span),
            Action::Until => Node::Branch(vec![vec![Node::Exit(Exit::Break(enclosing))], vec![]]),
            Action::Return => Node::Exit(Exit::Return),
            Action::Search(id) => Node::Read(*id, statement.span),
            Action::Repeat(body) => {
                *loops += 1;
                Node::Loop(LoopId(*loops), statement.span, flow_of(body, loops))
            }
        });
    }
    nodes
}
