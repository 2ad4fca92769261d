//! The TOP compiler.

pub mod flow;
pub mod rust;
