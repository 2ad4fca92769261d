//! The macros' errors, as rustc shows them.

#[test]
fn errors_point_at_their_cause() {
    trybuild::TestCases::new().compile_fail("tests/fail/*.rs");
}
