//! The TOP compiler.

pub mod flow;
