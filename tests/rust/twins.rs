//! Each example in Rust gives what its `.top` form gives.
