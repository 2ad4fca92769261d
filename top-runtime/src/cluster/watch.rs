//! Sockets that report their own failure.
//!
//! timely panics on a broken socket, and waits for ever on a silent one. These note either, and
//! then hold its thread.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpStream},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    thread,
};

use timely::communication::allocator::zero_copy::stream::Stream;

/// What the sockets have seen.
#[derive(Default)]
pub struct Watch {
    pub bytes_sent: AtomicU64,
    /// From now on, a peer may close its end.
    pub closing: AtomicBool,
    /// The first peer whose socket broke, and whether it was by silence.
    pub broken: OnceLock<(usize, bool)>,
    pub worker: OnceLock<thread::Thread>,
}

impl Watch {
    pub fn wake(&self) {
        self.worker.get().inspect(|worker| worker.unpark());
    }
}

pub struct Watched {
    pub socket: TcpStream,
    pub peer: usize,
    pub watch: Arc<Watch>,
}

impl Watched {
    fn guard<T>(&self, outcome: io::Result<T>) -> io::Result<T> {
        use io::ErrorKind::{TimedOut, WouldBlock};
        let Err(error) = &outcome else { return outcome };
        self.watch
            .broken
            .get_or_init(|| (self.peer, matches!(error.kind(), TimedOut | WouldBlock)));
        self.watch.wake();
        loop {
            thread::park();
        }
    }
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            return match self.socket.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok(0) if !self.watch.closing.load(SeqCst) => {
                    self.guard(Err(io::ErrorKind::UnexpectedEof.into()))
                }
                outcome => self.guard(outcome),
            };
        }
    }
}

impl Write for Watched {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.watch.bytes_sent.fetch_add(bytes.len() as u64, SeqCst);
        let outcome = self.socket.write_all(bytes);
        self.guard(outcome).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Watched {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self {
            socket: self.socket.try_clone()?,
            peer: self.peer,
            watch: Arc::clone(&self.watch),
        })
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.socket.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.guard(self.socket.shutdown(how))
    }
}
