//! The runtime against naive loops, under every plan.

mod clustering;
mod corpus;
mod particles;
mod periodic;
mod planner;
mod prepared;
mod properties;
mod rigid;
mod sums;
mod support;

use std::process::Command;

/// Runs this whole suite again under each lower instruction set, and compares their bytes.
#[test]
fn every_instruction_set_passes_and_agrees() {
    let fingerprint = format!("fingerprint {}", properties::fingerprint());
    if let Ok(expected) = std::env::var("TOP_TEST_FINGERPRINT") {
        return assert_eq!(fingerprint, expected);
    }
    let lower: &[&str] = match top_runtime::instruction_set().unwrap() {
        "avx512" => &["avx2", "baseline"],
        "avx2" => &["baseline"],
        _ => &[],
    };
    for level in lower {
        let mut suite = Command::new(std::env::current_exe().unwrap());
        let output = suite
            .env("TOP_SIMD", level)
            .env("TOP_TEST_FINGERPRINT", &fingerprint)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "under {level}:\n{}",
            String::from_utf8_lossy(&output.stdout)
        );
    }
}
