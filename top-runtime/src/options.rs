//! Settings that reach every search inside a call, without passing through its arguments.

use std::cell::RefCell;

use crate::{Error, Policy, Report, Result, memory};

/// How searches run. None of this changes an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    /// How plans are chosen.
    pub policy: Policy,
    /// Replaces every relation's memory budget.
    pub memory: Option<usize>,
    /// Runs on a pool of this many threads, instead of the current rayon pool.
    pub threads: Option<usize>,
    /// Compares each search with the dense plan.
    pub verify: bool,
}

thread_local! {
    static SCOPE: RefCell<Option<(Options, Report)>> = const { RefCell::new(None) };
}

impl Options {
    /// Runs `job` under these options, and reports on the searches that it makes from its own thread.
    pub fn run<T: Send>(&self, job: impl FnOnce() -> T + Send) -> Result<(T, Report)> {
        struct Restore(Option<(Options, Report)>);
        impl Drop for Restore {
            fn drop(&mut self) {
                SCOPE.set(self.0.take());
            }
        }
        let scoped = || {
            let _outer = Restore(SCOPE.replace(Some((*self, Report::default()))));
            let result = job();
            (result, SCOPE.take().map(|(_, report)| report).unwrap_or_default())
        };
        let Some(threads) = self.threads else {
            return Ok(rayon::scope(|_| scoped()));
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        Ok(pool
            .map_err(|error| Error::Invalid(format!("cannot start {threads} threads: {error}")))?
            .install(scoped))
    }

    /// Starts the thread pool and looks at the machine, which the first search would otherwise do.
    #[doc(hidden)]
    pub fn warm_up() {
        rayon::broadcast(|_| ());
        memory::default_budget();
    }

    pub(crate) fn current() -> Self {
        SCOPE.with_borrow(|scope| scope.as_ref().map(|&(options, _)| options).unwrap_or_default())
    }
}

impl Report {
    /// Writes to the report of the enclosing [`Options::run`], if there is one.
    #[doc(hidden)]
    pub fn record(write: impl FnOnce(&mut Report)) {
        SCOPE.with_borrow_mut(|scope| scope.as_mut().map(|(_, report)| write(report)));
    }
}
