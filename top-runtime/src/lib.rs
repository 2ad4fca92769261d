//! The TOP runtime.

#[cfg(feature = "io")]
pub mod io;
