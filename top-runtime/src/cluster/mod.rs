//! One job on several processes. Each runs the same code on its own shard of the large sets.
//!
//! A set that [`Cluster::shard`] has marked stands for the rows of all processes, in order of rank.
//! Searches, totals, seeds, rigid fits and coresets then involve all processes, so each must make
//! the same calls in the same order. What cannot be distributed is an error.

#[cfg(feature = "cluster")]
mod connect;
#[cfg(feature = "cluster")]
mod dataflow;
mod join;
mod message;
mod regions;
#[cfg(feature = "cluster")]
mod session;
mod shard;

pub(crate) use join::{Joined, join};
pub(crate) use message::Message;
#[cfg(feature = "cluster")]
pub use session::{Cluster, Peers, Traffic};
pub(crate) use shard::not_distributed;
pub use shard::{Shard, require_whole};
