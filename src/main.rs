//! The `topc` command.

fn main() {}
