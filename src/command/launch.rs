//! Starts all the processes of a cluster on this machine.

use std::io::{self, Read, Seek};
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use top_lang::Error;

use super::{Result, progress};

/// After one process has failed, the others are ended if they take longer than this.
const LINGER: Duration = Duration::from_secs(3);

/// Runs this very command once for each rank, and passes on each of their messages once.
pub fn on_loopback(count: usize) -> Result<()> {
    let ended = run_all(count)
        .map_err(|error| Error::plain(format!("cannot run {count} processes: {error}")))?;
    let mut said = Vec::new();
    let before_error = |text: &'_ str| text.find("error: ").unwrap_or(text.len());
    for line in ended.iter().flat_map(|(_, text)| text[..before_error(text)].lines()) {
        if !said.contains(&line) {
            progress::say(line);
            said.push(line);
        }
    }
    let Some(failed) = ended.iter().position(|(succeeded, _)| !succeeded) else { return Ok(()) };
    // The others quote the process that failed first, so its message is the shortest.
    let errors =
        ended.iter().filter_map(|(_, text)| text[before_error(text)..].strip_prefix("error: "));
    Err(match errors.min_by_key(|error| error.len()) {
        Some(error) => Error::plain(error.trim_end()),
        None => Error::plain(format!("process {failed} ended with no result")),
    })
}

/// Whether each process succeeded, and what it wrote to standard error.
fn run_all(count: usize) -> io::Result<Vec<(bool, String)>> {
    let free = (0..count)
        .map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))
        .collect::<io::Result<Vec<_>>>()?;
    let addresses = free
        .iter()
        .map(|port| Ok(port.local_addr()?.to_string()))
        .collect::<io::Result<Vec<_>>>()?;
    drop(free);
    let (mut children, threads) =
        (Vec::new(), thread::available_parallelism()?.get().div_ceil(count));
    for rank in 0..count {
        let (log, mut command) = (tempfile::tempfile()?, Command::new(env::current_exe()?));
        command
            .args(["run", "--among", &addresses.join(","), "--rank", &rank.to_string()])
            .args(env::args_os().skip(2));
        command
            .env("RAYON_NUM_THREADS", threads.to_string())
            .stdin(Stdio::null())
            .stderr(log.try_clone()?);
        children.push((command.spawn()?, log));
    }
    let mut failed_at = None;
    loop {
        let statuses = children
            .iter_mut()
            .map(|(child, _)| child.try_wait())
            .collect::<io::Result<Vec<_>>>()?;
        let has_failure = statuses.iter().flatten().any(|status| !status.success());
        if statuses.iter().all(Option::is_some)
            || has_failure && failed_at.get_or_insert_with(Instant::now).elapsed() > LINGER
        {
            break;
        }
        thread::sleep(Duration::from_millis(5));
    }
    let end = |(mut child, mut log): (std::process::Child, std::fs::File)| {
        let mut text = String::new();
        child.kill()?;
        log.rewind()?;
        log.read_to_string(&mut text)?;
        Ok((child.wait()?.success(), text))
    };
    children.into_iter().map(end).collect()
}
