//! The shortest-path format of the 9th DIMACS challenge: `p sp NODES ARCS`, then `a FROM TO WEIGHT`.

use crate::{
    graph::Arcs,
    io::{
        error::{Fault, quoted},
        text::statements::{Line, check_count, lines},
    },
};

fn statements(text: &str) -> impl Iterator<Item = Line<'_>> {
    lines(text).filter(|line| !line.whole.starts_with(['c', '#']))
}

/// An edge list may have a node `p` too, but no such line.
pub(super) fn is_dimacs(text: &str) -> bool {
    statements(text).next().is_some_and(|line| {
        let words: Vec<&str> = line.whole.split_whitespace().take(5).collect();
        matches!(words[..], ["p", _, _, _] | ["p", "sp", _, _, _])
    })
}

pub(super) fn read(text: &str) -> Result<Arcs, Fault> {
    let mut statements = statements(text);
    let problem = statements.next().expect("the format was told by this line");
    let (mut arcs, stated) = problem.read(|line| {
        line.word("`p`")?;
        let kind = line.word("the kind of problem")?;
        if kind != "sp" {
            let cause =
                format!("the problem is {}, but only `sp`, shortest paths, is read", quoted(kind));
            return Err(Fault::new(cause));
        }
        let arcs = Arcs::counted(1, line.count("the number of nodes")?).map_err(Fault::new)?;
        Ok((arcs, line.count("the number of arcs")?))
    })?;
    for statement in statements {
        statement.read(|line| {
            if line.word("`a`")? != "a" {
                return Err(Fault::new(format!(
                    "expected `a FROM TO WEIGHT`, but found {}",
                    quoted(line.whole)
                )));
            }
            let (from, to) = (line.count("the arc's tail")?, line.count("the arc's head")?);
            arcs.push(from.into(), to.into(), line.weight()?).map_err(Fault::new)
        })?;
    }
    check_count(arcs.len() as u64, stated, "arcs").map(|()| arcs)
}
