use super::*;

const Q: VarId = VarId(0);
const T: VarId = VarId(1);
const K: VarId = VarId(2);
const READ: Node<()> = Node::Read(RelationId(0), ());

fn update(set: VarId) -> Node<()> {
    Node::Update(set, ())
}

fn repeat(id: usize, body: Vec<Node<()>>) -> Node<()> {
    Node::Loop(LoopId(id), (), body)
}

fn facts(program: &[Node<()>], target: VarId) -> Facts<()> {
    analyze(program, &Relation { id: RelationId(0), query: Q, target, inputs: vec![K] })
}

fn stale(program: &[Node<()>]) -> Vec<bool> {
    facts(program, T).reads.iter().map(|read| read.may_be_stale).collect()
}

#[test]
fn the_sets_that_a_reading_loop_updates_give_the_category() {
    let category = |body, target| facts(&[repeat(0, body)], target).category;
    assert_eq!(category(vec![READ, Node::Assign(K)], T), Category::Fixed);
    assert_eq!(category(vec![READ, update(T)], T), Category::TargetMoves);
    assert_eq!(category(vec![update(Q), READ], T), Category::QueryMoves);
    assert_eq!(category(vec![update(Q), READ, update(T)], T), Category::BothMove);
    assert_eq!(category(vec![READ, update(Q)], Q), Category::SelfMoves);
}

#[test]
fn updates_outside_the_reading_loop_do_not_count() {
    let program = [update(Q), repeat(0, vec![update(T)]), repeat(1, vec![READ])];
    assert_eq!(facts(&program, T).category, Category::Fixed);
}

#[test]
fn state_belongs_ahead_of_the_outermost_reading_loop() {
    let found = facts(&[repeat(0, vec![repeat(1, vec![READ]), update(T)])], T);
    assert_eq!(found.category, Category::TargetMoves);
    assert_eq!(found.loops.iter().map(|found| found.id).collect::<Vec<_>>(), [LoopId(0)]);
}

#[test]
fn a_read_is_stale_at_first_and_after_a_change() {
    assert_eq!(stale(&[READ, READ, Node::Assign(K), READ]), [true, false, true]);
    assert_eq!(stale(&[READ, Node::Assign(VarId(9)), READ]), [true, false]);
}

#[test]
fn staleness_follows_back_edges_and_exits() {
    assert_eq!(stale(&[READ, repeat(0, vec![READ, update(T)])]), [true, true]);
    assert_eq!(stale(&[READ, repeat(0, vec![update(T), READ]), READ]), [true, true, false]);
    let leave = |exit| Node::Branch(vec![vec![Node::Exit(exit)], vec![]]);
    let after = |exit| stale(&[READ, repeat(0, vec![update(T), leave(exit), READ]), READ])[2];
    assert!(after(Exit::Break(LoopId(0))) && after(Exit::Continue(LoopId(0))));
    assert!(!after(Exit::Return));
}
