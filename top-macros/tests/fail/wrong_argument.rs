use top_runtime::top_problem;

#[top_problem(iterative)]
pub fn unknown() {}

#[top_problem(crate = "top")]
pub fn quoted() {}

fn main() {}
