//! Where results go. Files appear together, once all of them are written.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use top_lang::program::{Problem, Program};
use top_lang::{Error, Shards};
use top_runtime::io::{self, Format, Numbers, Staged};
use top_runtime::{Float, Report};

use super::cluster::{Member, refusal};
use super::progress::Watch;
use super::report::{self, Seconds};
use super::results::{Input, Returned};
use super::{Assignment, Result, assignment, note, print, summary, unknown};

/// The name of standard output, where a file is expected.
const STANDARD_OUTPUT: &str = "-";

/// What a run has found.
#[cfg_attr(not(feature = "plot"), expect(dead_code, reason = "only plots show the inputs"))]
pub struct Solution<'a, F: Float> {
    pub program: &'a Program,
    pub inputs: Vec<Input<'a, F>>,
    pub results: Vec<Returned<'a, F>>,
    pub report: Report,
    pub seconds: Seconds,
    /// What the processes of a cluster sent.
    pub traffic: Option<serde_json::Value>,
}

#[derive(Debug, Args)]
pub struct Destinations {
    /// Write each returned array into DIR, instead of printing a summary
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The format of the files in DIR [default: csv]
    #[arg(long, requires = "out", value_parser = format_parser())]
    format: Option<Format>,
    /// Write one result to FILE (.csv, .npy, .parquet, .ply or .png), or to - as CSV
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment)]
    save: Vec<Assignment>,
    /// Write the scalar results, the times and each relation's work as JSON to FILE, or to -
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Draw the results into FILE (.svg or .png)
    #[cfg(feature = "plot")]
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    let format = |name: &str| Format::of(&Path::new("any").with_extension(name));
    let built = ["csv", "npy", "parquet"].into_iter().filter(|name| format(name).is_some());
    PossibleValuesParser::new(built).map(move |name| format(&name).unwrap_or(Format::Csv))
}

impl Destinations {
    /// Finds the mistakes that need not wait for the results.
    pub fn check(&self, problem: &Problem) -> Result<()> {
        let names = || problem.results.iter().map(|(name, _)| name.as_str());
        for Assignment { name, value: file } in &self.save {
            if !names().any(|known| known == name) {
                return Err(unknown("result", name, names()));
            }
            if file != STANDARD_OUTPUT && Format::of(Path::new(file)).is_none() {
                return Err(Error::plain(format!("{file}: {}", Format::expected())));
            }
        }
        let mut files: Vec<_> = self
            .save
            .iter()
            .map(|save| Path::new(&save.value))
            .chain(self.report.as_deref())
            .collect();
        #[cfg(feature = "plot")]
        if let Some(path) = &self.plot {
            super::plot::check(path)?;
            files.push(path);
        }
        files.sort_unstable();
        match files.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(Error::plain(format!("two outputs go to `{}`", pair[0].display()))),
            None => Ok(()),
        }
    }

    /// A result that lies in several processes can only go to a file for each.
    pub fn check_shards(&self, problem: &Problem, shards: &Shards) -> Result<()> {
        #[cfg(feature = "plot")]
        if self.plot.is_some() {
            return Err(refusal("--plot"));
        }
        let is_printed = |name: &str| {
            self.save.iter().any(|save| save.name == name && save.value == STANDARD_OUTPUT)
        };
        match problem
            .results
            .iter()
            .zip(&shards.results)
            .find(|((name, _), is)| **is && is_printed(name))
        {
            Some(((name, _), _)) => {
                Err(refusal(&format!("standard output for `{name}`, which is sharded")))
            }
            None => Ok(()),
        }
    }

    /// On a cluster, the first process writes and prints all that is not sharded.
    /// `watch` ends before anything is printed.
    pub fn write<F: Float>(
        &self,
        solution: &Solution<F>,
        watch: Watch,
        member: Option<&Member>,
    ) -> Result<()>
    where
        for<'a> &'a [F]: Into<Numbers<'a>>,
    {
        let start = Instant::now();
        super::clean_up_if_interrupted();
        let (mut files, mut printed) = (Staged::new(), None);
        let is_first = member.is_none_or(|member| member.cluster.rank() == 0);
        for (at, result @ Returned { name, value, .. }) in solution.results.iter().enumerate() {
            let shard = member.filter(|member| member.shards.results[at]);
            if shard.is_none() && !is_first {
                continue;
            }
            let mut add = |path: &Path| {
                let path = shard.map_or(path.to_owned(), |member| member.part_of(path));
                files.add(path, name, &result.output()).map_err(Error::plain)
            };
            if let Some(folder) = self.out.as_ref().filter(|_| summary::scalar(value).is_none()) {
                let unfit = |cause| Error::plain(format!("{}: {cause}", folder.display()));
                std::fs::create_dir_all(folder).map_err(unfit)?;
                add(&folder
                    .join(name)
                    .with_extension(self.format.unwrap_or(Format::Csv).extension()))?;
            }
            for Assignment { value: file, .. } in self.save.iter().filter(|save| save.name == *name)
            {
                match file.as_str() {
                    STANDARD_OUTPUT => printed = Some(result),
                    file => add(Path::new(file))?,
                }
            }
        }
        #[cfg(feature = "plot")]
        self.plot.iter().try_for_each(|path| super::plot::stage(path, solution, &mut files))?;
        let json = report::json(solution, start.elapsed());
        let prints_report = self.report.as_deref() == Some(Path::new(STANDARD_OUTPUT));
        if let Some(path) = self.report.as_ref().filter(|_| is_first && !prints_report) {
            files.add_with(path, |out| out.write_all(json.as_bytes())).map_err(Error::plain)?;
        }
        member.map_or(Ok(()), |member| member.cluster.wait_for_all()).map_err(Error::plain)?;
        files.commit().map_err(Error::plain)?;
        drop(watch);

        match printed {
            _ if !is_first => Ok(()),
            Some(result) => {
                io::print(|out| result.output().write_csv(result.name, out)).map_err(Error::plain)
            }
            None if prints_report => print(&json),
            None if self.out.is_some() => print(&summary::scalars(solution)),
            None => {
                if member.is_some_and(|member| member.shards.results.contains(&true)) {
                    note(
                        "sharded results show only the first process's rows; --out writes them all",
                    );
                }
                print(&summary::all(solution))
            }
        }
    }
}
