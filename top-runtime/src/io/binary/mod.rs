//! Formats that store numbers as bytes.

pub mod array;
pub mod columns;
pub mod element;
pub mod npy;
pub mod vecs;
