//! The timely dataflow that carries each message to the process it is for.
//!
//! Each process sends heartbeats, so that silence means a failure.

use std::{
    net::TcpStream,
    sync::{
        Arc, Mutex,
        atomic::Ordering::SeqCst,
        mpsc::{Receiver, Sender, TryRecvError},
    },
    thread,
    time::Instant,
};

use timely::{
    WorkerConfig,
    communication::{
        AllocatorBuilder, Hooks, WorkerGuards,
        allocator::{ProcessBuilder, zero_copy::initialize::initialize_networking_from_sockets},
    },
    dataflow::{
        InputHandle,
        channels::pact::Exchange,
        operators::{Input, Operator},
    },
    worker::Worker,
};

use super::{
    Peers,
    watch::{Watch, Watched},
};

/// A process sends this many heartbeats in the time that the others wait for it.
const BEATS: u32 = 10;

const DATA: u8 = 0;
const HEARTBEAT: u8 = 1;
const FAILURE: u8 = 2;

/// Its destination, its sender, its kind and its bytes.
type Parcel = (u64, u64, u8, Vec<u8>);

/// What the job asks of the dataflow. Dropping the sender closes it.
pub enum Order {
    Send(usize, Vec<u8>),
    /// Tells all the others why this process stops.
    Fail(String),
}

/// What the dataflow tells the job.
pub enum Event {
    Received(usize, Vec<u8>),
    Failed(String),
}

/// Starts one worker. Dropping the result waits until all processes have closed their dataflows.
pub fn start(
    peers: &Peers,
    sockets: Vec<Option<TcpStream>>,
    watch: &Arc<Watch>,
    orders: Receiver<Order>,
    events: Sender<Event>,
) -> Result<WorkerGuards<()>, String> {
    let watched = |(peer, socket): (usize, Option<_>)| {
        Some(Watched { socket: socket?, peer, watch: Arc::clone(watch) })
    };
    let (sockets, hooks) =
        (sockets.into_iter().enumerate().map(watched).collect(), Hooks::default());
    let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), hooks.spill.clone());
    let (builders, network) =
        initialize_networking_from_sockets(local, sockets, peers.rank, 1, hooks)
            .map_err(|error| error.to_string())?;
    let builders = builders.into_iter().map(AllocatorBuilder::Tcp).collect();
    let (peers, watch, orders) = (peers.clone(), Arc::clone(watch), Mutex::new(orders));
    timely::execute::execute_from(
        builders,
        Box::new(network),
        WorkerConfig::default(),
        move |worker| {
            work(worker, &peers, &watch, &orders.lock().expect("there is one worker"), &events);
        },
    )
}

fn work(
    worker: &mut Worker,
    peers: &Peers,
    watch: &Watch,
    orders: &Receiver<Order>,
    events: &Sender<Event>,
) {
    watch.worker.get_or_init(thread::current);
    let (mut input, deliveries, handler) =
        (InputHandle::new(), events.clone(), peers.on_failure.clone());
    let fail = move |why: String| {
        handler.as_ref().inspect(|handler| handler(&why));
        Event::Failed(why)
    };
    let relayed = fail.clone();
    worker.dataflow::<u64, _, _>(|scope| {
        let parcels = scope.input_from(&mut input).container::<Vec<Parcel>>();
        parcels.sink(Exchange::new(|parcel: &Parcel| parcel.0), "deliver", move |(arrivals, _)| {
            arrivals.for_each(|_, parcels: &mut Vec<Parcel>| {
                for (_, from, kind, bytes) in parcels.drain(..) {
                    match kind {
                        DATA => _ = deliveries.send(Event::Received(from as usize, bytes)),
                        FAILURE => {
                            _ = deliveries.send(relayed(String::from_utf8_lossy(&bytes).into()))
                        }
                        _ => {}
                    }
                }
            });
        });
    });
    let (own, beat) = (peers.rank as u64, peers.patience / BEATS);
    let to_others = |kind: u8, bytes: Vec<u8>| {
        (0..peers.addresses.len() as u64)
            .filter(|&to| to != own)
            .map(move |to| (to, own, kind, bytes.clone()))
    };
    let (mut last_beat, mut has_reported) = (Instant::now(), false);
    loop {
        // All that came before a socket broke is delivered first, since it may say why.
        let broken = watch.broken.get().filter(|_| !has_reported);
        let mut parcels = Vec::new();
        match orders.try_recv() {
            Ok(Order::Send(to, bytes)) => parcels.push((to as u64, own, DATA, bytes)),
            Ok(Order::Fail(why)) => parcels.extend(to_others(FAILURE, why.into_bytes())),
            Err(TryRecvError::Empty) if last_beat.elapsed() >= beat => {
                last_beat = Instant::now();
                parcels.extend(to_others(HEARTBEAT, Vec::new()));
            }
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => return watch.closing.store(true, SeqCst),
        }
        if parcels.is_empty() && broken.is_none() {
            worker.step_or_park(Some(beat));
            continue;
        }
        // An exchange holds parcels back until their epoch ends.
        parcels.into_iter().for_each(|parcel| input.send(parcel));
        input.advance_to(input.time() + 1);
        worker.step();
        if let Some(&(peer, is_silent)) = broken {
            let why = match is_silent {
                true => format!(
                    "{} has been silent for {} s",
                    peers.name(peer),
                    peers.patience.as_secs_f64()
                ),
                false => format!("{} has gone", peers.name(peer)),
            };
            has_reported = true;
            to_others(FAILURE, why.clone().into_bytes()).for_each(|parcel| input.send(parcel));
            input.advance_to(input.time() + 1);
            _ = events.send(fail(why));
        }
    }
}
