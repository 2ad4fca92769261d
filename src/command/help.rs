//! Help that is built from a spec.

use std::ffi::OsString;
use std::fmt::Write;

use clap::{CommandFactory, Parser};
use top_lang::program::{Parameter, Problem, Program};

use super::requests::usage;
use super::{Command, Result, print};

pub const EXAMPLES: &str = "\
Examples:
  topc run kmeans data=points.csv k=8 --plot clusters.png
  topc run knn queries=a.npy targets=b.npy k=5 --out results --format npy
  topc run knn_graph data=shops.csv --distance haversine --id data=name --save neighbors=-
  topc run icp source=scan.ply model=room.pcd --skip-bad-rows
  topc run kmeans --help
  topc new kmeans > mine.top && topc run mine.top data=points.csv";

/// Prints the help of the spec, if `arguments` are `run SPEC --help`. Returns whether they are.
pub fn print_for_spec(arguments: &[OsString]) -> Result<bool> {
    let rest: Vec<_> = arguments.iter().filter(|word| *word != "--help" && *word != "-h").collect();
    let parsed = (rest.len() < arguments.len()).then(|| Command::try_parse_from(rest));
    let Some(Ok(Command::Run(run))) = parsed else { return Ok(false) };
    let program = run.job.compile()?;
    let (problem, spec) = (&program[program.entry], run.job.spec.spec.display());
    let required = problem.parameters.iter().filter(|parameter| parameter.default.is_none());
    let required: Vec<_> = required.map(|p| usage(&problem[p.var])).collect();

    let mut text = problem.doc.iter().fold(String::new(), |text, line| text + line.trim() + "\n");
    _ = writeln!(text, "\nUsage: topc run {spec} {} [NAME=VALUE]... [OPTIONS]", required.join(" "));
    let parameters = problem.parameters.iter().map(|p| parameter(&program, problem, p));
    text += &section("Parameters", parameters.collect());
    let results = problem.results.iter().map(|(name, ty)| (name.clone(), ty.to_string()));
    text += &section("Results", results.collect());
    let command = Command::command().find_subcommand("run").cloned().unwrap_or_default();
    _ = write!(text, "\nOptions:\n{}", command.help_template("{options}").render_help());
    print(text.trim_start()).map(|()| true)
}

fn parameter(program: &Program, problem: &Problem, parameter: &Parameter) -> (String, String) {
    let variable = &problem[parameter.var];
    let mut about = parameter.doc.iter().map(|line| line.trim()).collect::<Vec<_>>().join(" ");
    if about.is_empty() {
        about = variable.ty.to_string();
    }
    if let Some(default) = &parameter.default {
        _ = write!(about, " [default: {}]", program.sources.excerpt(default.span));
    }
    (usage(variable), about)
}

fn section(title: &str, rows: Vec<(String, String)>) -> String {
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let line = |text, (name, about)| format!("{text}  {name:width$}  {about}\n");
    rows.into_iter().fold(format!("\n{title}:\n"), line)
}
