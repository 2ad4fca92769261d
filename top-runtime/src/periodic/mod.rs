//! Space that repeats.
//!
//! The image of target t under the shift S, a whole number for each lattice vector, lies at
//! t + S·H. The reference delta of a pair is (q − t) − S·H, from the coordinates as they are given,
//! in `f64`. So it is exactly opposite for the opposite pair, and no wrapping enters into it.

mod cell;
mod dense;
mod images;
mod lattice;
mod rounds;

pub use cell::Cell;
pub use dense::{EveryImage, scan_every_image};
pub use images::Images;
pub use lattice::{Lattice, Shift, UNSHIFTED};
pub use rounds::{Round, in_rounds};
