//! `topc explain`

use top_lang::Error;
use top_lang::program::Program;
use top_runtime::Plan;

use super::arguments::Arguments;
use super::inputs::Inputs;
use super::{Job, Result};
use crate::eval;

/// The analysis of the entry problem and of those that it calls, and its plans if there are inputs.
pub fn explain(job: &Job) -> Result<String> {
    let program = job.compile()?;
    let mut sections = Vec::new();
    for (_, problem) in program.reachable([program.entry]).into_iter().rev() {
        sections.push(section(
            &format!("problem {}", problem.name),
            &program.explain(problem).join("\n"),
        ));
    }
    if !job.arguments.is_empty() {
        let (plans, _) = job.options().run(|| plans(&program, job)).map_err(Error::plain)?;
        for (relation, plan) in program[program.entry].relations().iter().zip(plans?) {
            sections.push(section(&format!("relation {}", relation.name), &plan.to_string()));
        }
    }
    Ok(sections.join("\n"))
}

fn plans(program: &Program, job: &Job) -> Result<Vec<Plan>> {
    match Inputs::read(program, job, None)?.arguments(None)? {
        Arguments::F32(arguments) => eval::plans(program, &arguments),
        Arguments::F64(arguments) => eval::plans(program, &arguments),
    }
}

fn section(title: &str, body: &str) -> String {
    body.lines().fold(format!("{title}\n"), |text, line| text + "  " + line + "\n")
}
