//! `topc run` as one process of a cluster.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;
use std::{fmt, thread};

use clap::builder::RangedU64ValueParser;
use clap::{ArgGroup, Args};
use serde_json::{Value as Json, json};
use top_lang::program::Program;
use top_lang::{Error, Shards, Source};
use top_runtime::cluster::{Cluster, Peers};
use top_runtime::io::{Share, Staged};

use super::{Assignment, Job, Result, launch, progress, requests::number};

const MOST_PROCESSES: u64 = 1024;
/// How long a process that is still computing may take to notice a failure by itself.
const GRACE: Duration = Duration::from_secs(1);

/// Where the processes of a run are.
#[derive(Debug, Args)]
#[command(next_help_heading = "Cluster", group(ArgGroup::new("peers").args(["hosts", "among"])))]
pub struct Processes {
    /// Run on N processes of this machine
    #[arg(long, value_name = "N", conflicts_with = "hosts")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_PROCESSES))]
    processes: Option<usize>,
    /// Run as one of the processes that FILE lists, a HOST:PORT on each line
    #[arg(long, value_name = "FILE", requires = "rank")]
    hosts: Option<PathBuf>,
    /// The addresses that `--processes` has chosen.
    #[arg(long, hide = true, value_delimiter = ',', requires = "rank")]
    among: Vec<String>,
    /// The line of this process in the hosts file, from 0
    #[arg(long, value_name = "I", requires = "peers")]
    rank: Option<usize>,
    /// Give up on a process that has not come, or is silent, after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    patience: u64,
}

/// This process's part in a run.
pub struct Member<'a> {
    pub cluster: &'a Cluster,
    pub shards: Shards,
}

/// An error of the command, as the other processes are told it.
struct Failure(Error);

impl From<top_runtime::Error> for Failure {
    fn from(error: top_runtime::Error) -> Self {
        Self(Error::plain(error))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.to_string().trim_start_matches("error: "))
    }
}

impl Processes {
    /// What is sharded, unless the run has just one process.
    pub fn shards(&self, program: &Program, job: &Job) -> Result<Option<Shards>> {
        if self.processes.is_none() && self.rank.is_none() {
            return Ok(None);
        }
        let problem = &program[program.entry];
        let shards = problem.shards().map_err(|fault| program.sources.render(&[*fault]))?;
        let is_sharded = |given: &&Assignment| {
            problem
                .inputs()
                .zip(&shards.parameters)
                .any(|(input, &is)| is && input.name == given.name)
        };
        let unfit = [
            (job.arguments.iter().any(|given| given.value == "-"), "standard input"),
            (job.skip_bad_rows, "--skip-bad-rows"),
            (job.id.iter().any(|given| is_sharded(&given)), "--id of a sharded file"),
            (
                job.weights.iter().any(|given| Path::new(&given.value).is_file()),
                "--weights in a file of their own",
            ),
            (!job.error.is_empty(), "--error"),
        ];
        unfit
            .iter()
            .find(|(is_used, _)| *is_used)
            .map_or(Ok(Some(shards.clone())), |(_, what)| Err(refusal(what)))
    }

    /// Runs `part` as a member of the cluster, or starts the processes that will.
    pub fn run(
        &self,
        job: &Job,
        shards: Shards,
        part: impl FnOnce(&Member) -> Result<()>,
    ) -> Result<()> {
        let Some(rank) = self.rank else { return launch::on_loopback(self.processes.unwrap_or(1)) };
        let addresses = self.hosts.as_deref().map_or_else(|| Ok(self.among.clone()), read_hosts)?;
        let ending = Once::new();
        let end_soon = move |why: &str| {
            let message = Error::plain(why).to_string();
            let end = move || {
                thread::sleep(GRACE);
                progress::say(&message);
                Staged::abandon_and_exit(1)
            };
            ending.call_once(|| drop(thread::spawn(end)));
        };
        let peers = Peers::new(addresses, rank).patience(Duration::from_secs(self.patience));
        let peers = peers.job(fingerprint(job)?).on_failure(end_soon);
        peers
            .run(|cluster| part(&Member { cluster, shards }).map_err(Failure))
            .map_err(|failure| failure.0)
    }
}

pub fn refusal(what: &str) -> Error {
    Error::plain(format!("a run on a cluster cannot use {what}"))
}

/// Paths may differ between machines, so they are left out.
fn fingerprint(job: &Job) -> Result<u64> {
    let is_literal =
        |given: &&Assignment| number(&given.value).is_some() || given.value.parse::<bool>().is_ok();
    let mut literals: Vec<_> =
        job.arguments.iter().filter(is_literal).map(|given| (&given.name, &given.value)).collect();
    literals.sort_unstable();
    let (mut hasher, spec) = (DefaultHasher::new(), job.spec.source()?);
    (env!("CARGO_PKG_VERSION"), Vec::from_iter(spec.text.lines()), &job.distance, literals)
        .hash(&mut hasher);
    Ok(hasher.finish())
}

fn read_hosts(path: &Path) -> Result<Vec<String>> {
    let mut addresses = Vec::<String>::new();
    for (line, text) in (1..).zip(Source::read(path)?.text.lines()) {
        let address = text.split('#').next().unwrap_or_default().trim();
        let port = address
            .rsplit_once(':')
            .filter(|(host, _)| !host.is_empty())
            .map(|(_, port)| port.parse::<u16>());
        let cause = match port {
            _ if address.is_empty() => continue,
            _ if addresses.iter().any(|known| known == address) => {
                "this address is listed twice".into()
            }
            _ if addresses.len() as u64 == MOST_PROCESSES => {
                format!("a cluster has at most {MOST_PROCESSES} processes")
            }
            Some(Ok(1..)) if !address.contains(char::is_whitespace) => {
                addresses.push(address.into());
                continue;
            }
            _ => format!("expected HOST:PORT, but found `{}`", address.escape_debug()),
        };
        return Err(Error::plain(format!("{}, line {line}: {cause}", path.display())));
    }
    Ok(addresses)
}

impl Member<'_> {
    /// The rows that this process reads of a parameter's file.
    pub fn share(&self, parameter: usize) -> Option<Share> {
        self.shards.parameters[parameter]
            .then(|| Share::new(self.cluster.rank(), self.cluster.size()))
    }

    /// `near.csv` becomes `near.part-0-of-2.csv`.
    pub fn part_of(&self, path: &Path) -> PathBuf {
        let (rank, size) = (self.cluster.rank(), self.cluster.size());
        let (digits, extension) =
            ((size - 1).to_string().len(), path.extension().unwrap_or_default());
        path.with_extension(format!("part-{rank:0digits$}-of-{size}.{}", extension.display()))
    }

    /// What all processes have sent, for the report.
    pub fn traffic(&self) -> Result<Json> {
        let own = self.cluster.traffic();
        let all = self
            .cluster
            .gather(&[own.bytes_sent, own.queries, own.visits].map(|count| count as f64))
            .map_err(Error::plain)?;
        let [bytes, queries, visits] =
            [0, 1, 2].map(|at| all.iter().filter_map(|counts| counts.get(at)).sum::<f64>());
        let reached = (queries > 0.0).then(|| visits / queries);
        Ok(
            json!({ "processes": all.len(), "bytes_sent": bytes as u64, "processes_per_query": reached }),
        )
    }
}
