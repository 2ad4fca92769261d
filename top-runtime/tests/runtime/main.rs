//! The runtime against naive loops, under every plan.

mod clustering;
mod corpus;
mod moves;
mod particles;
mod periodic;
mod planner;
mod prepared;
mod properties;
mod rigid;
mod sums;
mod support;

#[test]
fn every_instruction_set_passes_and_agrees() {
    support::rerun_under_lower_instruction_sets(&format!(
        "fingerprint {}",
        properties::fingerprint()
    ));
}
