//! The command line.

mod arguments;
mod cluster;
mod explain;
mod help;
mod inputs;
mod launch;
mod origin;
mod outputs;
#[cfg(feature = "plot")]
mod plot;
mod progress;
mod report;
mod requests;
mod results;
mod run;
mod skips;
mod streams;
mod summary;

use std::path::{Path, PathBuf};

use clap::builder::RangedU64ValueParser;
use clap::{Args, CommandFactory, Parser};
use clap_complete::Shell;
use top_lang::program::Program;
use top_lang::{Error, Source, library, name_list, nearest_name};
use top_runtime::io::Staged;
use top_runtime::{Options, Policy};

type Result<T> = std::result::Result<T, Error>;

/// Compiles and runs distance problems: exact answers, with most distances skipped.
#[derive(Debug, Parser)]
#[command(name = "topc", version, after_help = after_help())]
pub enum Command {
    /// Report the errors in a spec
    Check(Spec),
    /// Print a spec as Rust
    Compile {
        /// The spec.
        #[command(flatten)]
        spec: Spec,
        /// Write to FILE instead of standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Show a spec's tuple and category; given inputs, its plans too
    Explain(Job),
    /// Run a spec, with no Rust toolchain
    #[command(after_help = after_help())]
    Run(Box<run::Run>),
    /// Print a built-in spec to edit
    New {
        /// The built-in spec
        name: String,
    },
    /// Print the completions for a shell
    Completions {
        /// The shell
        shell: Shell,
    },
}

/// A spec to compile.
#[derive(Debug, Args)]
pub struct Spec {
    /// A .top file, or the name of a built-in spec
    spec: PathBuf,
}

/// A spec with its inputs, and how to search.
#[derive(Debug, Args)]
pub struct Job {
    #[command(flatten)]
    spec: Spec,
    /// A parameter: a number, true or false, a file, or - for standard input
    #[arg(value_name = "NAME=VALUE", value_parser = assignment)]
    arguments: Vec<Assignment>,
    /// Read only these columns of a parameter's file, by name or by position from 1
    #[arg(long, value_name = "NAME=a,b", value_parser = assignment)]
    columns: Vec<Assignment>,
    /// Name the rows of a parameter's file by this column, in the results too
    #[arg(long, value_name = "NAME=COLUMN", value_parser = assignment)]
    id: Vec<Assignment>,
    /// Leave out points that have a bad cell, such as NaN, and keep the row numbers of the rest
    #[arg(long)]
    skip_bad_rows: bool,
    /// Let each edge of a graph run both ways
    #[arg(long, value_name = "NAME", value_parser = switch)]
    two_way: Vec<Assignment>,
    /// Weigh the rows of a stream by one of its columns, or by a file of one column
    #[arg(long, value_name = "NAME=COLUMN|FILE", value_parser = assignment)]
    weights: Vec<Assignment>,
    /// The error that a stream already has, if it is a saved summary
    #[arg(long, value_name = "NAME=NUMBER", value_parser = assignment)]
    error: Vec<Assignment>,
    /// Use this distance instead of the spec's
    #[arg(long, value_name = "NAME")]
    distance: Option<String>,
    /// How to choose plans: auto, paper, dense, or the name of a landmark definition
    #[arg(long, default_value = "auto")]
    plan: Policy,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    threads: Option<usize>,
    /// The working memory of each relation, such as 512MiB, instead of the spec's
    #[arg(long, value_name = "SIZE", value_parser = top_lang::parse_size)]
    memory: Option<u64>,
}

/// `NAME=VALUE`
#[derive(Clone, Debug)]
struct Assignment {
    name: String,
    value: String,
}

fn assignment(text: &str) -> std::result::Result<Assignment, &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() && !value.is_empty() => {
            Ok(Assignment { name: name.to_owned(), value: value.to_owned() })
        }
        _ => Err("expected NAME=VALUE, with no spaces around the `=`"),
    }
}

fn switch(name: &str) -> std::result::Result<Assignment, &'static str> {
    Ok(Assignment { name: name.to_owned(), value: String::new() })
}

impl Command {
    /// Does what the command line of this process asks.
    pub fn main() -> Result<()> {
        let arguments: Vec<_> = std::env::args_os().collect();
        if help::print_for_spec(&arguments)? {
            Ok(())
        } else {
            Self::parse_from(arguments).execute()
        }
    }

    fn execute(&self) -> Result<()> {
        match self {
            Self::Check(spec) => top_lang::compile(spec.source()?, None).map(drop),
            Self::Compile { spec, output } => {
                let code = top_lang::to_rust(spec.source()?, "::top_runtime")?;
                output.as_ref().map_or_else(|| print(&code), |path| write_file(path, &code))
            }
            Self::Explain(job) => print(&explain::explain(job)?),
            Self::Run(run) => run.execute(),
            Self::New { name } => {
                let spec = library::find(name)
                    .ok_or_else(|| unknown("built-in spec", name, library::names()))?;
                print(&spec.text)
            }
            Self::Completions { shell } => {
                // Only the completions limit a name to the built-in specs.
                let specs = |name: clap::Arg| name.value_parser(Vec::from_iter(library::names()));
                let mut command =
                    Self::command().mut_subcommand("new", |new| new.mut_arg("name", specs));
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut command, "topc", &mut script);
                print(&String::from_utf8_lossy(&script))
            }
        }
    }
}

impl Spec {
    /// A file comes before a built-in spec of the same name, but a folder does not.
    fn source(&self) -> Result<Source> {
        let name = self.spec.to_string_lossy();
        let is_file = self.spec.exists() && !self.spec.is_dir();
        if is_file || name.contains(['.', '/', '\\']) {
            return Source::read(&self.spec);
        }
        library::find(&name)
            .ok_or_else(|| unknown("file or built-in spec", &name, library::names()))
    }
}

impl Job {
    fn compile(&self) -> Result<Program> {
        let distance = self.distance.clone().map(|text| Source { name: "--distance".into(), text });
        top_lang::compile(self.spec.source()?, distance)
    }

    fn options(&self) -> Options {
        let memory = self.memory.map(|bytes| usize::try_from(bytes).unwrap_or(usize::MAX));
        Options { policy: self.plan, memory, threads: self.threads, verify: false }
    }
}

fn after_help() -> String {
    format!(
        "{}\n\nBuilt-in specs: {}",
        help::EXAMPLES,
        library::names().collect::<Vec<_>>().join(", ")
    )
}

fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let known: Vec<_> = known.into_iter().collect();
    let help = match nearest_name(name, known.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None => format!("there are {}", name_list(known)),
    };
    Error::plain(format!("no {what} is called `{}`; {help}", name.escape_debug()))
}

fn print(text: &str) -> Result<()> {
    top_runtime::io::print(|out| out.write_all(text.as_bytes())).map_err(Error::plain)
}

fn note(text: &str) {
    progress::say(&format!("note: {text}"));
}

fn notes_on(path: &str, notes: &[String]) {
    notes.iter().for_each(|text| note(&format!("{path}: {text}")));
}

/// From now on, Ctrl-C removes the files that are not complete. Signals that the process was told
/// to ignore, as by `nohup`, stay as they are.
fn clean_up_if_interrupted() {
    const INTERRUPTED: i32 = 130;
    _ = ctrlc::try_set_handler(|| Staged::abandon_and_exit(INTERRUPTED));
}

fn write_file(path: &Path, text: &str) -> Result<()> {
    clean_up_if_interrupted();
    let mut file = Staged::new();
    file.add_with(path, |out| out.write_all(text.as_bytes())).map_err(Error::plain)?;
    file.commit().map(drop).map_err(Error::plain)
}
