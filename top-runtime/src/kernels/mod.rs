//! The kernels. Each file opens with the inequality that it rests on.

mod balls;
mod bounds;
mod dense;
mod descent;
mod ghost;
mod labeller;
mod linkage;
mod paired;
pub mod pivots;
mod query_ghost;
mod setting;
pub mod slices;
mod tile_ghost;
mod twin_ghost;
mod twin_scan;
mod verlet;

pub use dense::{Dense, dense_search};
pub use descent::{Descent, descend};
pub use ghost::Marks;
pub use linkage::link;
pub use setting::Setting;
pub use twin_scan::TwinIndex;
pub use verlet::verlet_bytes;
