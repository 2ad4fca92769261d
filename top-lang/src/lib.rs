//! The TOP compiler.
