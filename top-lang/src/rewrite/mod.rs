//! The passes over a checked problem. They run once, ahead of both the emitter and the evaluator.

mod beside;
mod conditions;
mod formulas;
mod fuse;
mod gaps;
mod incremental;
mod radial;
mod searches;
mod share;

use crate::program::Problem;

/// Classifies a problem's relations, and makes it ready to run.
pub fn rewrite(problem: &mut Problem) {
    conditions::split(problem);
    searches::classify(problem);
    fuse::fuse_reductions(problem);
    gaps::subtract_in_one_pass(problem);
    radial::use_half_the_pairs(problem);
    incremental::use_running_totals(problem);
    share::share_searches(problem);
    searches::place(problem);
    formulas::gather(problem);
    beside::mark_sharded_columns(problem);
}
