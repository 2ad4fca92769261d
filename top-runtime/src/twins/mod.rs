//! 8-bit twins: each point rounded to a grid, as its own landmark.
//!
//! For twins q′ and t′, |d(q, t) − d(q′, t′)| ≤ d(q, q′) + d(t, t′). Twin distances are exact
//! integers and cost a fraction of real ones. The *residuals* d(x, x′) are measured, so a poor grid
//! or a clipped outlier costs speed and never an answer. Lengths here are in grid steps.

mod frame;
mod panels;
mod rows;
mod shortlist;

pub use frame::Frame;
pub use panels::{MAX_PANEL, Panels, QUERIES, panel_width};
pub use rows::{Twin, TwinRows};
pub use shortlist::Shortlist;

/// Above this, a squared twin distance could overflow.
pub const MAX_DIM: usize = 1 << 15;

/// Covers the rounding of a bound that is made of a few `f32` operations.
pub const UP: f32 = 1.0 + 8.0 * f32::EPSILON;
/// Likewise, downward.
pub const DOWN: f32 = 1.0 - 8.0 * f32::EPSILON;
