//! A cluster from its start to its end.

use std::{
    collections::VecDeque,
    fmt,
    net::Shutdown,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::{self, Receiver, Sender},
    },
    thread,
    time::Duration,
};

use super::{
    Message, Shard,
    connect::connect,
    dataflow::{self, Event, Order, Watch},
    shard::Link,
};
use crate::{Error, Float, Points, Result, Shape, error::require, stream::Stream};

/// How long a process that fails stays, so that the others hear why.
const FAREWELL: Duration = Duration::from_millis(200);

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

/// What one process has sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// All bytes, timely's own included.
    pub bytes_sent: u64,
    /// Its queries that were searched among sharded targets.
    pub queries: u64,
    /// The processes that those reached, itself included.
    pub visits: u64,
}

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
    pub fn job(self, job: u64) -> Self {
        Self { job, ..self }
    }

    /// Is called with the cause, on another thread, as soon as a peer fails. The job itself learns
    /// of it only at its next step that involves the others.
    #[must_use]
    pub fn on_failure(self, handler: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { on_failure: Some(Arc::new(handler)), ..self }
    }

    /// Connects to the others and runs `job`. It succeeds only if it does in every process.
    pub fn run<T, E: From<Error> + fmt::Display>(
        &self,
        job: impl FnOnce(&Cluster) -> Result<T, E>,
    ) -> Result<T, E> {
        let (cluster, close) = self.open()?;
        let outcome =
            job(&cluster).and_then(|result| Ok(cluster.wait_for_all().map(|()| result)?));
        let heard = cluster.link.post().failure.clone().filter(|_| outcome.is_err());
        close(outcome.as_ref().err().map(E::to_string));
        heard.map_or(outcome, |why| Err(Error::Cluster(why).into()))
    }

    /// The cluster, and the way to leave it with or without a failure.
    fn open(&self) -> Result<(Cluster, impl FnOnce(Option<String>))> {
        let size = self.addresses.len();
        require!(
            self.rank < size,
            "the rank is {}, but there are {size} addresses, counted from 0",
            self.rank
        );
        require!(!self.patience.is_zero(), "the time to wait for a process must be above 0");
        let sockets = connect(self)?;
        let spares: Vec<_> =
            sockets.iter().flatten().filter_map(|socket| socket.try_clone().ok()).collect();
        let (watch, (orders, taken), (given, events)) =
            (Arc::default(), mpsc::channel(), mpsc::channel());
        let workers =
            dataflow::start(self, sockets, &watch, taken, given).map_err(Error::Cluster)?;
        let post = Post {
            orders: Some(orders),
            events,
            arrived: vec![VecDeque::new(); size],
            failure: None,
        };
        let link = Arc::new(Timely { post: Mutex::new(post), watch, travels: Default::default() });
        let cluster = Cluster { link: Arc::clone(&link), rank: self.rank, size };
        let close = move |failure: Option<String>| {
            let (orders, heard) = {
                let mut post = link.post();
                (post.orders.take(), post.failure.take())
            };
            let Some(failure) = failure else {
                let (done, closed) = mpsc::channel::<()>();
                drop(orders);
                link.watch.wake();
                thread::spawn(move || drop((workers, done)));
                _ = closed.recv_timeout(self.patience);
                return;
            };
            let why =
                heard.unwrap_or_else(|| format!("{} failed: {failure}", self.name(self.rank)));
            orders.as_ref().inspect(|orders| _ = orders.send(Order::Fail(why)));
            link.watch.wake();
            thread::sleep(FAREWELL);
            spares.iter().for_each(|socket| _ = socket.shutdown(Shutdown::Both));
            // timely's threads cannot end without their peers.
            std::mem::forget((workers, orders));
        };
        Ok((cluster, close))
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

/// The connected processes. [`Peers::run`] gives one.
pub struct Cluster {
    link: Arc<Timely>,
    rank: usize,
    size: usize,
}

impl Cluster {
    /// The number of this process, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of processes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Marks `part` as this process's rows of a set, which follow those of the lower ranks.
    pub fn shard<'a, F: Float>(&self, part: Points<'a, F>) -> Result<Points<'a, F>> {
        let shapes = self.everyone().gather(&[part.len(), part.dim(), size_of::<F>()])?;
        require!(
            shapes.iter().all(|shape| shape.len() == 3 && shape[1..] == shapes[self.rank][1..]),
            "the shards of a set differ in their number of coordinates, or in their float type"
        );
        let ends = shapes
            .iter()
            .scan(0, |end, shape| Some(std::mem::replace(end, *end + shape[0]) + shape[0]));
        let shard = Shard { starts: std::iter::once(0).chain(ends).collect(), ..self.everyone() };
        Shape::check_rows(shard.total())?;
        Ok(part.in_shard(Some(shard)))
    }

    /// Marks `part` as this process's part of a stream, whose coreset is then that of all parts.
    pub fn shard_stream<'a, F: Float>(&self, part: Stream<'a, F>) -> Stream<'a, F> {
        part.in_shard(self.everyone())
    }

    /// Every process's `values`, in order of rank, for reductions of your own.
    pub fn gather(&self, values: &[f64]) -> Result<Vec<Vec<f64>>> {
        self.everyone().gather(values)
    }

    /// Returns once every process has come this far.
    pub fn wait_for_all(&self) -> Result<()> {
        self.gather(&[]).map(drop)
    }

    /// What this process has sent so far.
    pub fn traffic(&self) -> Traffic {
        let [queries, visits] = self.link.travels.each_ref().map(|count| count.load(Relaxed));
        Traffic { bytes_sent: self.link.watch.bytes_sent.load(Relaxed), queries, visits }
    }

    fn everyone(&self) -> Shard {
        Shard { link: self.link.clone(), rank: self.rank, starts: vec![0; self.size + 1].into() }
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "process {} of {}", self.rank, self.size)
    }
}

struct Timely {
    post: Mutex<Post>,
    watch: Arc<Watch>,
    travels: [AtomicU64; 2],
}

struct Post {
    /// Absent once the cluster has closed.
    orders: Option<Sender<Order>>,
    events: Receiver<Event>,
    /// From each process, which may be a step ahead.
    arrived: Vec<VecDeque<Vec<u8>>>,
    failure: Option<String>,
}

impl Timely {
    fn post(&self) -> MutexGuard<'_, Post> {
        self.post.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Link for Timely {
    fn exchange(&self, messages: Vec<Message>) -> Result<Vec<Message>> {
        let (mut post, closed) = (self.post(), || "the cluster has closed".to_owned());
        let orders = post.orders.as_ref().ok_or_else(|| Error::Cluster(closed()))?;
        for (to, message) in messages.into_iter().enumerate() {
            _ = orders.send(Order::Send(to, message.bytes));
        }
        self.watch.wake();
        while post.failure.is_none() && post.arrived.iter().any(VecDeque::is_empty) {
            match post.events.recv().unwrap_or_else(|_| Event::Failed(closed())) {
                Event::Received(from, bytes) => post.arrived[from].push_back(bytes),
                Event::Failed(why) => post.failure = Some(why),
            }
        }
        match &post.failure {
            Some(why) => Err(Error::Cluster(why.clone())),
            None => Ok(post
                .arrived
                .iter_mut()
                .filter_map(VecDeque::pop_front)
                .map(Message::from)
                .collect()),
        }
    }

    fn travels(&self) -> &[AtomicU64; 2] {
        &self.travels
    }
}
