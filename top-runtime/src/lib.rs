//! The TOP runtime.
