//! `topc run`

use std::time::Instant;

use clap::Args;
use top_lang::Error;
use top_lang::program::Program;
use top_runtime::io::Numbers;
use top_runtime::{Float, Options, Report};

use super::inputs::{Arguments, Inputs};
use super::outputs::{Destinations, Solution};
use super::report::Seconds;
use super::{Job, Result, note};
use crate::eval::{self, Value};

/// A job, and where its results go.
#[derive(Debug, Args)]
pub struct Run {
    #[command(flatten)]
    job: Job,
    /// Compare each search with the dense plan
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    destinations: Destinations,
}

impl Run {
    pub(super) fn execute(&self) -> Result<()> {
        let program = self.job.compile()?;
        self.destinations.check(&program[program.entry])?;
        // Reading and writing keep to the number of threads too.
        let options = Options { verify: self.verify, ..self.job.options() };
        options.run(|| self.read_and_solve(&program)).map_err(Error::plain)?.0
    }

    fn read_and_solve(&self, program: &Program) -> Result<()> {
        Options::warm_up();
        let start = Instant::now();
        let inputs = Inputs::read(&program[program.entry], &self.job)?;
        let (read, start) = (start.elapsed(), Instant::now());
        let seconds = || Seconds { read, solve: start.elapsed() };
        match inputs.into_arguments()? {
            Arguments::F32(arguments) => self.solve(program, &arguments, seconds),
            Arguments::F64(arguments) => self.solve(program, &arguments, seconds),
        }
    }

    fn solve<F: Float>(
        &self,
        program: &Program,
        arguments: &[Option<Value<F>>],
        seconds: impl Fn() -> Seconds,
    ) -> Result<()>
    where
        for<'a> &'a [F]: Into<Numbers<'a>>,
    {
        let values = eval::run(program, arguments)?;
        let seconds = seconds();
        let mut report = Report::default();
        Report::record(|so_far| report = std::mem::take(so_far));
        report.notes.iter().for_each(|text| note(text));
        let names = program[program.entry].results.iter().map(|(name, _)| name.as_str());
        self.destinations.write(&Solution { results: names.zip(values).collect(), report, seconds })
    }
}
