//! The TOP macros.
