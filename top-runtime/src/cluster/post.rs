//! The job's end of the dataflow: it sends messages, waits for the others', and closes it.

use std::{
    collections::VecDeque,
    net::{Shutdown, TcpStream},
    sync::{
        Arc, Mutex,
        mpsc::{self, Receiver, Sender},
    },
    thread,
    time::Duration,
};

use timely::communication::WorkerGuards;

use super::{
    Message, Peers,
    connect::connect,
    dataflow::{self, Event, Order},
    shard::{Link, Travels},
    watch::Watch,
};
use crate::{Error, Result, lock::lock};

/// How long a process that fails stays, so that the others hear why.
const FAREWELL: Duration = Duration::from_millis(200);

pub struct Post {
    mail: Mutex<Mail>,
    pub watch: Arc<Watch>,
    travels: Travels,
}

struct Mail {
    /// Absent once the cluster has closed.
    orders: Option<Sender<Order>>,
    events: Receiver<Event>,
    /// From each process, which may be a step ahead.
    arrived: Vec<VecDeque<Vec<u8>>>,
    failure: Option<String>,
}

/// The threads and sockets behind a [`Post`], which shards may outlive.
pub struct Session {
    workers: WorkerGuards<()>,
    sockets: Vec<TcpStream>,
}

impl Post {
    pub fn open(peers: &Peers) -> Result<(Arc<Self>, Session)> {
        let sockets = connect(peers)?;
        let spares =
            sockets.iter().flatten().filter_map(|socket| socket.try_clone().ok()).collect();
        let arrived = vec![VecDeque::new(); sockets.len()];
        let (watch, (orders, taken), (given, events)) =
            (Arc::default(), mpsc::channel(), mpsc::channel());
        let workers =
            dataflow::start(peers, sockets, &watch, taken, given).map_err(Error::Cluster)?;
        let mail = Mutex::new(Mail { orders: Some(orders), events, arrived, failure: None });
        let post = Self { mail, watch, travels: Travels::default() };
        Ok((Arc::new(post), Session { workers, sockets: spares }))
    }

    /// Why another process has stopped, if an exchange has heard of it.
    pub fn failure(&self) -> Option<String> {
        lock(&self.mail).failure.clone()
    }

    /// Waits for the others to close too, but no longer than `patience`.
    pub fn close(&self, session: Session, patience: Duration) {
        let (done, closed) = mpsc::channel::<()>();
        lock(&self.mail).orders = None;
        self.watch.wake();
        thread::spawn(move || drop((session, done)));
        _ = closed.recv_timeout(patience);
    }

    /// Tells the others `why` the job has failed, and hangs up.
    pub fn abort(&self, session: Session, why: String) {
        let orders = lock(&self.mail).orders.take();
        orders.as_ref().inspect(|orders| _ = orders.send(Order::Fail(why)));
        self.watch.wake();
        thread::sleep(FAREWELL);
        session.sockets.iter().for_each(|socket| _ = socket.shutdown(Shutdown::Both));
        // timely's threads cannot end without their peers.
        std::mem::forget((session.workers, orders));
    }
}

impl Link for Post {
    fn exchange(&self, messages: Vec<Message>) -> Result<Vec<Message>> {
        let (mut mail, closed) = (lock(&self.mail), || "the cluster has closed".to_owned());
        let orders = mail.orders.as_ref().ok_or_else(|| Error::Cluster(closed()))?;
        for (to, message) in messages.into_iter().enumerate() {
            _ = orders.send(Order::Send(to, message.bytes));
        }
        self.watch.wake();
        while mail.failure.is_none() && mail.arrived.iter().any(VecDeque::is_empty) {
            match mail.events.recv().unwrap_or_else(|_| Event::Failed(closed())) {
                Event::Received(from, bytes) => mail.arrived[from].push_back(bytes),
                Event::Failed(why) => mail.failure = Some(why),
            }
        }
        if let Some(why) = &mail.failure {
            return Err(Error::Cluster(why.clone()));
        }
        Ok(mail.arrived.iter_mut().filter_map(VecDeque::pop_front).map(Message::from).collect())
    }

    fn travels(&self) -> &Travels {
        &self.travels
    }
}
