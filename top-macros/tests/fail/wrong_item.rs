use top_runtime::top_problem;

#[top_problem]
pub struct Model;

pub trait Fit {
    #[top_problem]
    fn fit(&self);
}

#[top_problem]
pub const fn at_compile_time() {}

fn main() {}
