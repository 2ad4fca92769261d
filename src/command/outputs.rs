//! Where results go. Files appear together, once all of them are written.

use std::path::{Path, PathBuf};
use std::slice;
use std::time::Instant;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use top_lang::Error;
use top_lang::program::Problem;
use top_runtime::io::{self, Format, Numbers, Output, Staged};
use top_runtime::{Float, Report};

use super::report::{self, Seconds};
use super::{Assignment, Result, assignment, print, summary, unknown};
use crate::eval::Value;

/// The name of standard output, where a file is expected.
const STANDARD_OUTPUT: &str = "-";

/// What a run has found.
pub struct Solution<'a, F: Float> {
    pub results: Vec<(&'a str, Value<F>)>,
    pub report: Report,
    pub seconds: Seconds,
}

#[derive(Debug, Args)]
pub struct Destinations {
    /// Write each returned array into DIR, instead of printing a summary
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The format of the files in DIR [default: csv]
    #[arg(long, requires = "out", value_parser = format_parser())]
    format: Option<Format>,
    /// Write one result to a .csv or .npy FILE, or to - as CSV
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment)]
    save: Vec<Assignment>,
    /// Write the scalar results, the times and each relation's work as JSON to FILE, or to -
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["csv", "npy"])
        .map(|name| if name == "csv" { Format::Csv } else { Format::Npy })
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
        files.sort_unstable();
        match files.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(Error::plain(format!("two outputs go to `{}`", pair[0].display()))),
            None => Ok(()),
        }
    }

    pub fn write<F: Float>(&self, solution: &Solution<F>) -> Result<()>
    where
        for<'a> &'a [F]: Into<Numbers<'a>>,
    {
        let start = Instant::now();
        let (mut files, mut printed) = (Staged::new(), None);
        for (name, value) in &solution.results {
            if let Some(folder) = self.out.as_ref().filter(|_| summary::scalar(value).is_none()) {
                let format = self.format.unwrap_or(Format::Csv);
                files.add_in(folder, name, format, &output(value)).map_err(Error::plain)?;
            }
            for Assignment { value: file, .. } in self.save.iter().filter(|save| save.name == *name)
            {
                match file.as_str() {
                    STANDARD_OUTPUT => printed = Some((name, value)),
                    file => files.add(file, name, &output(value)).map_err(Error::plain)?,
                }
            }
        }
        let json = report::json(solution, start.elapsed());
        let prints_report = self.report.as_deref() == Some(Path::new(STANDARD_OUTPUT));
        if let Some(path) = self.report.as_ref().filter(|_| !prints_report) {
            files.add_with(path, |out| out.write_all(json.as_bytes())).map_err(Error::plain)?;
        }
        files.commit().map_err(Error::plain)?;

        match printed {
            Some((name, value)) => {
                io::print(|out| output(value).write_csv(name, out)).map_err(Error::plain)
            }
            None if prints_report => print(&json),
            None if self.out.is_some() => print(&summary::scalars(solution)),
            None => print(&summary::all(solution)),
        }
    }
}

/// A result as a table. A scalar is a column of one row.
fn output<F: Float>(value: &Value<F>) -> Output<'_>
where
    for<'a> &'a [F]: Into<Numbers<'a>>,
{
    match value {
        Value::Bool(value) => Output::column(slice::from_ref(value)),
        Value::Int(value) => Output::column(slice::from_ref(value)),
        Value::Float(value) => Output::column(Numbers::F64(slice::from_ref(value))),
        Value::Bools(values) => Output::column(&values[..]),
        Value::Ints(values) => Output::column(&values[..]),
        Value::Targets(pairs) => Output::column(pairs.target()),
        Value::Floats(values) => Output::column(&values[..]),
        Value::Points(points) => Output::matrix(points.as_slice(), points.dim()),
        Value::Pairs(pairs) => Output::relation(pairs.offsets(), pairs.target(), pairs.distance()),
        Value::Transform(pose) => Output::matrix(Numbers::F64(pose.matrix()), pose.dim() + 1),
        Value::Cell(cell) => Output::matrix(Numbers::F64(cell.vectors()), cell.dim()),
        Value::Table(table) => {
            Output::records(table.columns().map(|(name, values)| (name, Numbers::F64(values))))
        }
        Value::Strings(strings) => Output::texts(strings.iter()),
        Value::Nodes(nodes) => Output::texts(nodes.iter().map(|node| node.to_string())),
        Value::Paths(paths) => Output::paths(
            paths.offsets(),
            Output::texts(paths.nodes().iter().map(|n| n.to_string())),
        ),
        Value::Graph(_) | Value::Stream(_) => unreachable!("a problem cannot return one"),
        Value::Results(_) => unreachable!("a problem cannot return the results of a call whole"),
    }
}
