use top_runtime::top_problem;

#[top_problem]
fn double(x: f64) -> f64 {
    2.0 * x
}

// The function survives the error, so this call adds none.
fn main() {
    double(1.0);
}
