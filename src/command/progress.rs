//! The progress bar, which a terminal shows once a run has taken a while.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use top_runtime::Progress;

const PATIENCE: Duration = Duration::from_millis(700);
const TICK: Duration = Duration::from_millis(100);
/// The bar's length.
const STEPS: u64 = 1000;

struct State {
    bar: Option<ProgressBar>,
    phase: &'static str,
    streamed: u64,
}

/// There is one standard error, which notes share with the bar.
static STATE: Mutex<State> = Mutex::new(State { bar: None, phase: "", streamed: 0 });

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Says what the run is doing now.
pub fn phase(phase: &'static str) {
    state().phase = phase;
}

/// Says how many rows of a stream have passed.
pub fn streamed(rows: u64) {
    state().streamed = rows;
}

/// Prints a line on standard error, above the bar.
pub fn say(line: &str) {
    let print = || _ = writeln!(io::stderr(), "{line}");
    state().bar.as_ref().map_or_else(print, |bar| bar.suspend(print));
}

/// Shows the bar until it is dropped.
pub struct Watch(Option<(Sender<()>, JoinHandle<()>)>);

impl Watch {
    pub fn start() -> Self {
        if !io::stderr().is_terminal() {
            return Self(None);
        }
        Progress::watch();
        let (stop, stopped) = channel();
        let thread = thread::Builder::new().spawn(move || {
            let mut pause = PATIENCE;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                state().draw();
                pause = TICK;
            }
            state().bar.take().inspect(|bar| bar.finish_and_clear());
        });
        Self(thread.ok().map(|thread| (stop, thread)))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

impl State {
    fn draw(&mut self) {
        let Progress { round, rounds, done, queries, .. } = Progress::now();
        let searched = done.min(queries) as f64 / queries.max(1) as f64;
        let (share, message) = match self.streamed {
            _ if rounds > 0 => {
                let share = (round.saturating_sub(1) as f64 + searched) / rounds as f64;
                (Some(share), format!("round {round} of at most {rounds}"))
            }
            rows @ 1.. => (None, format!("{} rows", HumanCount(rows))),
            _ if queries > 0 => {
                (Some(searched), format!("{} of {} queries", HumanCount(done), HumanCount(queries)))
            }
            _ => (None, String::new()),
        };
        let template = match share {
            Some(_) => "{spinner} {prefix} {elapsed:>3} [{bar:30}] {wide_msg}",
            None => "{spinner} {prefix} {elapsed:>3} {wide_msg}",
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let bar = self.bar.get_or_insert_with(|| ProgressBar::new(STEPS).with_elapsed(PATIENCE));
        bar.set_style(style.progress_chars("=> "));
        bar.set_prefix(self.phase);
        bar.set_position((share.unwrap_or(0.0) * STEPS as f64) as u64);
        bar.set_message(message);
    }
}
