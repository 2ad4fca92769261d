//! Connects every process to every other, under a deadline.

use std::{
    io::{self, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs},
    thread,
    time::{Duration, Instant},
};

use zerocopy::IntoBytes;

use super::Peers;
use crate::{Error, Result};

/// In the machine's own byte order, as all messages are, so that another order is refused too.
const MAGIC: u64 = u64::from_be_bytes(*b"TOP peer");
const RETRY: Duration = Duration::from_millis(5);
/// A stranger that connects and says nothing is dropped after this long.
const GREETING: Duration = Duration::from_secs(2);

/// A socket for each other process. It listens only on its own address, and calls only the others'.
pub fn connect(peers: &Peers) -> Result<Vec<Option<TcpStream>>> {
    let (start, own) = (Instant::now(), peers.rank);
    let unusable = |rank: usize, cause: io::Error| {
        Error::Cluster(format!("cannot use the address of {}: {cause}", peers.name(rank)))
    };
    let resolve = |rank: usize| {
        let first = peers.addresses[rank]
            .to_socket_addrs()
            .and_then(|mut all| all.next().ok_or(io::ErrorKind::NotFound.into()));
        first.map_err(|cause| unusable(rank, cause))
    };
    let addresses = (0..=own).map(resolve).collect::<Result<Vec<SocketAddr>>>()?;
    let listener = TcpListener::bind(addresses[own]).map_err(|cause| unusable(own, cause))?;
    listener.set_nonblocking(true).map_err(|cause| unusable(own, cause))?;

    let mut sockets: Vec<Option<TcpStream>> = peers.addresses.iter().map(|_| None).collect();
    while let Some(missing) =
        (0..sockets.len()).find(|&rank| rank != own && sockets[rank].is_none())
    {
        let Some(left) = peers.patience.checked_sub(start.elapsed()) else {
            let seconds = peers.patience.as_secs_f64();
            return Err(Error::Cluster(format!(
                "{} did not join within {seconds} s",
                peers.name(missing)
            )));
        };
        // Lower ranks are called in turn, and then the higher ones are awaited.
        let (socket, wait) = match missing < own {
            true => (TcpStream::connect_timeout(&addresses[missing], left.min(GREETING)), left),
            false => (listener.accept().map(|(socket, _)| socket), left.min(GREETING)),
        };
        match socket.and_then(|socket| Ok((greet(&socket, peers, wait)?, socket))) {
            Ok(([MAGIC, rank, size, job], socket)) => {
                let (rank, is_alike) =
                    (rank as usize, [size, job] == [sockets.len() as u64, peers.job]);
                let is_expected = if missing < own { rank == missing } else { rank > own };
                match sockets.get_mut(rank) {
                    Some(vacant @ None) if is_alike && is_expected => *vacant = Some(socket),
                    _ => {
                        return Err(Error::Cluster(format!(
                            "a process that says it has rank {rank} was started with another job, list of hosts or rank"
                        )));
                    }
                }
            }
            _ => thread::sleep(RETRY),
        }
    }
    Ok(sockets)
}

fn greet(mut socket: &TcpStream, peers: &Peers, wait: Duration) -> io::Result<[u64; 4]> {
    socket.set_nonblocking(false)?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(wait))?;
    socket.write_all(
        [MAGIC, peers.rank as u64, peers.addresses.len() as u64, peers.job].as_bytes(),
    )?;
    let mut greeting = [0u64; 4];
    socket.read_exact(greeting.as_mut_bytes())?;
    socket.set_read_timeout(Some(peers.patience))?;
    Ok(greeting)
}
