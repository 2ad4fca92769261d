//! The command line.

mod explain;
mod inputs;
mod outputs;
mod report;
mod run;
mod summary;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser};
use top_lang::program::Program;
use top_lang::{Error, Source, library, name_list, nearest_name};
use top_runtime::io::Staged;
use top_runtime::{Options, Policy};

type Result<T> = std::result::Result<T, Error>;

/// Compiles and runs distance problems: exact answers, with most distances skipped.
#[derive(Debug, Parser)]
#[command(name = "topc", version, after_help = built_in_specs())]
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
    Run(run::Run),
    /// Print a built-in spec to edit
    New {
        /// The built-in spec
        name: String,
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
    /// A parameter: a number, true or false, a CSV or NPY file, or - for standard input
    #[arg(value_name = "NAME=VALUE", value_parser = assignment)]
    arguments: Vec<Assignment>,
    /// Read only these columns of a parameter's file, by name or by position from 1
    #[arg(long, value_name = "NAME=a,b", value_parser = assignment)]
    columns: Vec<Assignment>,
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

impl Command {
    /// Does what the command line asks.
    pub fn execute(&self) -> Result<()> {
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

fn built_in_specs() -> String {
    format!("Built-in specs: {}", library::names().collect::<Vec<_>>().join(", "))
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
    _ = writeln!(io::stderr(), "note: {text}");
}

fn write_file(path: &Path, text: &str) -> Result<()> {
    let mut file = Staged::new();
    file.add_with(path, |out| out.write_all(text.as_bytes())).map_err(Error::plain)?;
    file.commit().map(drop).map_err(Error::plain)
}
