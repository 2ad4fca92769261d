//! Arrangements of one set that give kernels their landmarks.

pub mod clusters;
pub mod fanout;
pub mod ghosts;
pub mod hierarchy;
