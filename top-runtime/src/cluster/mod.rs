//! One job on several processes. Each runs the same code on its own shard of the large sets.
//!
//! A set that [`Cluster::shard`] has marked stands for the rows of all processes, in order of rank.
//! Searches, totals, seeds, rigid fits and coresets then involve all processes, so each must make
//! the same calls in the same order. What cannot be distributed is an error.

#[cfg(feature = "cluster")]
mod connect;
#[cfg(feature = "cluster")]
mod dataflow;
mod host;
mod join;
mod message;
#[cfg(feature = "cluster")]
mod peers;
#[cfg(feature = "cluster")]
mod post;
mod regions;
#[cfg(feature = "cluster")]
mod session;
mod shard;
mod trip;
#[cfg(feature = "cluster")]
mod watch;

pub(crate) use join::{Joined, join};
pub(crate) use message::Message;
#[cfg(feature = "cluster")]
pub use peers::Peers;
#[cfg(feature = "cluster")]
pub use session::Cluster;
#[cfg(feature = "cluster")]
#[doc(hidden)]
pub use session::Traffic;
pub(crate) use shard::not_distributed;
#[doc(hidden)]
pub use shard::{Shard, require_whole};
