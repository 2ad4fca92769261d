//! The processes that make up a cluster, and a job on them from its start to its end.

use std::{fmt, sync::Arc, time::Duration};

use super::{Cluster, post::Post};
use crate::{Error, Result, error::require};

/// The processes of a cluster, and which of them this is.
#[derive(Clone)]
pub struct Peers {
    pub(super) addresses: Vec<String>,
    pub(super) rank: usize,
    pub(super) patience: Duration,
    pub(super) job: u64,
    pub(super) on_failure: Option<Arc<Handler>>,
}

type Handler = dyn Fn(&str) + Send + Sync;

impl Peers {
    /// The process at `rank` among those at `addresses`, each of the form `host:port`.
    ///
    /// Nothing is authenticated or encrypted, so they must be on a trusted network.
    pub fn new(addresses: impl IntoIterator<Item: Into<String>>, rank: usize) -> Self {
        let addresses = addresses.into_iter().map(Into::into).collect();
        Self { addresses, rank, patience: Duration::from_secs(30), job: 0, on_failure: None }
    }

    /// How long to wait for a process that has not come, or is silent. The default is 30 s. A
    /// process that is only busy is never silent.
    #[must_use]
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// A number that stands for the job. A process with another is refused.
    #[must_use]
    #[doc(hidden)]
    pub fn job(self, job: u64) -> Self {
        Self { job, ..self }
    }

    /// Is called with the cause, on another thread, as soon as a peer fails. The job itself learns
    /// of it only at its next step that involves the others.
    #[must_use]
    #[doc(hidden)]
    pub fn on_failure(self, handler: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { on_failure: Some(Arc::new(handler)), ..self }
    }

    /// Connects to the others and runs `job`. It succeeds only if it does in every process.
    pub fn run<T, E: From<Error> + fmt::Display>(
        &self,
        job: impl FnOnce(&Cluster) -> Result<T, E>,
    ) -> Result<T, E> {
        self.check()?;
        let (post, session) = Post::open(self)?;
        let cluster = Cluster { post, rank: self.rank, size: self.addresses.len() };
        let outcome =
            job(&cluster).and_then(|result| Ok(cluster.wait_for_all().map(|()| result)?));
        let Err(error) = &outcome else {
            cluster.post.close(session, self.patience);
            return outcome;
        };
        let heard = cluster.post.failure();
        let own = || format!("{} failed: {error}", self.name(self.rank));
        cluster.post.abort(session, heard.clone().unwrap_or_else(own));
        heard.map_or(outcome, |why| Err(Error::Cluster(why).into()))
    }

    fn check(&self) -> Result<()> {
        let (rank, size) = (self.rank, self.addresses.len());
        require!(rank < size, "the rank is {rank}, but there are {size} addresses, counted from 0");
        require!(!self.patience.is_zero(), "the time to wait for a process must be above 0");
        Ok(())
    }

    pub(super) fn name(&self, rank: usize) -> String {
        format!("process {rank} ({})", self.addresses[rank])
    }
}

impl fmt::Debug for Peers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Peers")
            .field("addresses", &self.addresses)
            .field("rank", &self.rank)
            .finish_non_exhaustive()
    }
}
