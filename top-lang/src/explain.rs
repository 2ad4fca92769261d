//! The analysis of a problem, in words.

use crate::flow::Category;
use crate::program::{
    Action, Constraint, Distance, Kind, Problem, Program, RelationId, Route, Side, Statement, VarId,
};

impl Program {
    /// The problem's tuple, and for each relation its category with the lines that decide it.
    pub fn explain(&self, problem: &Problem) -> Vec<String> {
        let Some(tuple) = &problem.tuple else {
            return vec!["no tuple of its own".to_owned()];
        };
        let name = |set: VarId| &problem[set].name;
        let mut lines = vec![
            format!("query      {}", name(tuple.query)),
            format!("target     {}", name(tuple.target)),
            format!("distance   {}", self.sources.excerpt(tuple.distance.span)),
        ];
        lines.extend(proof(&tuple.distance.kind).map(|line| format!("  {line}")));
        for written in tuple.constraints.chunk_by(|a, b| a.span == b.span) {
            lines.push(self.sources.excerpt(written[0].span));
            lines.extend(
                written.iter().filter_map(|c| part(c.kind)).map(|line| format!("  {line}")),
            );
        }
        for (id, relation) in tuple.relations.iter().enumerate() {
            lines.push(format!(
                "relation   {} = {}",
                relation.name,
                self.sources.excerpt(relation.span)
            ));
            let facts = self.why_category(problem, RelationId(id)).into_iter();
            let reads = self.how_read(problem, RelationId(id));
            lines.extend(facts.chain(reads).map(|line| format!("  {line}")));
        }
        lines
    }

    fn why_category(&self, problem: &Problem, id: RelationId) -> Vec<String> {
        let facts = &problem.relations()[id.0].facts;
        let line = |span| self.sources.line(span);
        let category = facts.category;
        let mut lines = vec![format!("category {}: {}", category.number(), category.meaning())];
        if category == Category::Fixed {
            lines.push("no loop both reads it and updates one of its sets".to_owned());
        }
        for found in &facts.loops {
            let first_of_other_set =
                found.updates.iter().find(|(set, _)| *set != found.updates[0].0);
            for (set, update) in found.updates.first().into_iter().chain(first_of_other_set) {
                lines.push(format!(
                    "the loop at line {} reads it at line {} and updates {} at line {}",
                    line(found.at),
                    line(found.read),
                    problem[*set].name,
                    line(*update),
                ));
            }
        }
        lines
    }

    fn how_read(&self, problem: &Problem, id: RelationId) -> Vec<String> {
        let mut lines = Vec::new();
        let mut say = |span, what| lines.push(format!("line {}: {what}", self.sources.line(span)));
        Statement::visit(&problem.body, &mut |statement| {
            if matches!(statement.action, Action::Search(searched) if searched == id) {
                say(statement.span, "searched, and its pairs are stored");
            }
            for value in &statement.values {
                value.visit(&mut |expr| {
                    if expr.kind == Kind::Components(id) {
                        say(expr.span, "joined into groups inside the search; no pairs are stored");
                    }
                    let Kind::Reduce(reduce) = expr.kind else { return };
                    let (read, how) = match reduce.route {
                        Route::Rows => return,
                        Route::Streamed(read, _) if reduce.shares => {
                            (read, "reduced inside the search, which serves the next too if its pairs are few")
                        }
                        Route::Streamed(read, _) => (read, "reduced inside the search; no pairs are stored"),
                        Route::Radial(read, _) | Route::Deltas(read) => {
                            (read, "summed inside the search, once for both ends of a pair")
                        }
                        Route::Incremental(read) => (read, "totals by target, corrected for the queries that switch"),
                    };
                    if read == id {
                        say(expr.span, how);
                    }
                });
            }
        });
        lines.dedup();
        lines
    }
}

fn proof(distance: &Distance) -> Option<&'static str> {
    Some(match distance {
        Distance::Builtin(_) => return None,
        Distance::Proven => "proven a metric",
        Distance::Formula { assumed: true, .. } => "assumed a metric, unless the data disproves it",
        Distance::Formula { .. } => "not proven a metric, so every pair is measured",
    })
}

fn part(constraint: Constraint) -> Option<&'static str> {
    Some(match constraint {
        Constraint::Mask(Side::Query) => "a mask leaves queries out of the search",
        Constraint::Mask(Side::Target) => "a mask leaves targets out of the search",
        Constraint::Equal => "an equality splits the search into groups",
        Constraint::Where => "a test runs on each pair that might be kept",
        _ => return None,
    })
}
