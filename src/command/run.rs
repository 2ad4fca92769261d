//! `topc run`

use std::time::Instant;

use clap::Args;
use top_lang::Error;
use top_lang::program::Program;
use top_runtime::io::Numbers;
use top_runtime::{Float, Options, Report};

use super::arguments::Arguments;
use super::cluster::{Member, Processes};
use super::inputs::Inputs;
use super::outputs::{Destinations, Solution};
use super::progress::{self, Watch};
use super::report::Seconds;
use super::results::{Input, Returned};
use super::{Job, Result, note};
use crate::eval::{self, Value};

/// A job, and where its results go.
#[derive(Debug, Args)]
pub struct Run {
    #[command(flatten)]
    pub(super) job: Job,
    /// Compare each search with the dense plan
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    destinations: Destinations,
    #[command(flatten)]
    processes: Processes,
}

impl Run {
    pub(super) fn execute(&self) -> Result<()> {
        let program = self.job.compile()?;
        self.destinations.check(&program[program.entry])?;
        // Reading and writing keep to the number of threads too.
        let options = Options { verify: self.verify, ..self.job.options() };
        let run = |member: Option<&Member>| {
            options.run(|| self.read_and_solve(&program, member)).map_err(Error::plain)?.0
        };
        let Some(shards) = self.processes.shards(&program, &self.job)? else { return run(None) };
        self.destinations.check_shards(&program[program.entry], &shards)?;
        self.processes.run(&self.job, shards, |member| run(Some(member)))
    }

    fn read_and_solve(&self, program: &Program, member: Option<&Member>) -> Result<()> {
        Options::warm_up();
        let watch = Watch::start();
        progress::phase("reading");
        let start = Instant::now();
        let mut inputs = Inputs::read(program, &self.job, member)?;
        let (read, start) = (start.elapsed(), Instant::now());
        progress::phase("solving");
        let arguments = inputs.arguments(member)?;
        let seconds = || {
            let waited = inputs.waited.total();
            Seconds { read: read + waited, solve: start.elapsed().saturating_sub(waited) }
        };
        match arguments {
            Arguments::F32(arguments) => {
                self.solve(program, &inputs, &arguments, seconds, watch, member)
            }
            Arguments::F64(arguments) => {
                self.solve(program, &inputs, &arguments, seconds, watch, member)
            }
        }
    }

    fn solve<F: Float>(
        &self,
        program: &Program,
        inputs: &Inputs,
        arguments: &[Option<Value<F>>],
        seconds: impl Fn() -> Seconds,
        watch: Watch,
        member: Option<&Member>,
    ) -> Result<()>
    where
        for<'a> &'a [F]: Into<Numbers<'a>>,
    {
        let values = eval::run(program, arguments)?;
        let seconds = seconds();
        let mut report = Report::default();
        Report::record(|so_far| report = std::mem::take(so_far));
        report.notes.iter().for_each(|text| note(text));
        progress::phase("writing");
        let given = Input::all(program, &inputs.sets, arguments);
        let results = Returned::all(program, &given, values);
        let has_skipped = inputs.sets.iter().any(|set| set.kept.is_some());
        for Returned { name, .. } in results.iter().filter(|r| has_skipped && r.may_be_rows()) {
            note(&format!("if `{name}` holds row numbers, they do not count the skipped rows"));
        }
        let solution = Solution {
            program,
            inputs: given.into_iter().flatten().collect(),
            results,
            report,
            seconds,
            traffic: member.map(Member::traffic).transpose()?,
        };
        self.destinations.write(&solution, watch, member)
    }
}
