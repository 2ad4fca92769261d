//! Every distance but the Euclidean, and `where` and `components`, against naive loops.

mod filters;
mod items;
mod oracle;
mod pitfalls;
mod points;
mod strings;
#[allow(dead_code, reason = "another suite uses the rest")]
#[path = "../runtime/support.rs"]
mod support;

#[test]
fn every_instruction_set_passes() {
    support::rerun_under_lower_instruction_sets("");
}
