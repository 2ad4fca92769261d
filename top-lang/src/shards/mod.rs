//! How a problem runs on a cluster: which parameters and results are shards, or why it cannot.

mod place;

use crate::program::{
    Action, Constraint, Distance, Problem, Rows, Search, Statement, Tuple, Type, VarId,
};
use crate::{Diagnostic, Span};
use place::Place;

/// What each process has only its own rows of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shards {
    /// For each parameter.
    pub parameters: Vec<bool>,
    /// For each result.
    pub results: Vec<bool>,
    /// The variables that hold a shard of a column.
    pub(crate) columns: Vec<VarId>,
}

/// The place in the spec, and the reason.
type Refusal = (Span, &'static str);

impl Problem {
    /// The queries are sharded, and the targets too if nothing moves or needs them whole.
    pub fn shards(&self) -> Result<Shards, Box<Diagnostic>> {
        let refusal = |(span, why): Refusal| {
            Diagnostic::new(span, format!("this cannot run on a cluster: {why}"))
        };
        self.share_out().map_err(|fault| Box::new(refusal(fault)))
    }

    pub(crate) fn share_out(&self) -> Result<Shards, Refusal> {
        let Some(tuple) = &self.tuple else {
            let last = self.body.last().expect("a problem ends with `return`");
            return Err((last.span, "the problem has no query set of its own to share out"));
        };
        let (queries, targets) = (self.sources_of(tuple.query), self.sources_of(tuple.target));
        let is_fixed =
            [tuple.query, tuple.target].iter().all(|set| !self.variables[set.0].is_mutated);
        let both = self.follow(tuple, &[&queries[..], &targets].concat()).ok().filter(|_| is_fixed);
        both.map_or_else(|| self.follow(tuple, &queries), Ok)
    }

    /// The required parameters whose rows become those of a set.
    fn sources_of(&self, set: VarId) -> Vec<VarId> {
        let mut named = vec![set];
        for statement in self.body.iter().rev() {
            if matches!(statement.action, Action::Let(var) if named.contains(&var)) {
                statement.values[0].visit(&mut |expr| named.extend(expr.variable()));
            }
        }
        let required = self.parameters.iter().filter(|parameter| parameter.default.is_none());
        let is_large =
            |var: &VarId| matches!(self.variables[var.0].ty, Type::Points(_) | Type::Stream);
        required
            .map(|parameter| parameter.var)
            .filter(|var| named.contains(var) && is_large(var))
            .collect()
    }

    fn follow(&self, tuple: &Tuple, sharded: &[VarId]) -> Result<Shards, Refusal> {
        if sharded.is_empty() {
            return Err((
                self.variables[tuple.query.0].span,
                "only points and streams that are parameters can be shared out",
            ));
        }
        let mut flow =
            Flow { tuple, places: vec![Place::Whole; self.variables.len()], results: Vec::new() };
        for parameter in &self.parameters {
            if sharded.contains(&parameter.var) {
                flow.places[parameter.var.0] = Place::Shard;
            } else if let Some(default) = parameter.computed_default() {
                flow.whole(default, "a default must be the same in every process")?;
            } else if let Some(column) =
                parameter.default.iter().flat_map(|default| &default.operands).next()
            {
                flow.whole(
                    column,
                    "a column of a sharded file must be given as a file of its own",
                )?;
            }
        }
        flow.block(&self.body)?;
        flow.check_tuple()?;
        let parameters = self.parameters.iter().map(|parameter| sharded.contains(&parameter.var));
        let is_column = |var: &VarId| {
            flow.is_sharded(*var) && matches!(self.variables[var.0].ty, Type::Column(..))
        };
        let columns = (0..self.variables.len()).map(VarId).filter(is_column).collect();
        Ok(Shards { parameters: parameters.collect(), results: flow.results, columns })
    }
}

struct Flow<'a> {
    tuple: &'a Tuple,
    places: Vec<Place>,
    results: Vec<bool>,
}

impl Flow<'_> {
    fn is_sharded(&self, set: VarId) -> bool {
        self.places[set.0] != Place::Whole
    }

    fn check_tuple(&self) -> Result<(), Refusal> {
        let Tuple { query, target, distance, constraints, relations, .. } = self.tuple;
        let (queries, targets) = (self.is_sharded(*query), self.is_sharded(*target));
        let arguments = relations.iter().flat_map(|relation| &relation.arguments);
        for argument in arguments.chain(&distance.arguments) {
            self.whole(argument, "an argument must be the same in every process")?;
        }
        if targets && (!queries || matches!(distance.kind, Distance::Formula { .. })) {
            return Err((distance.span, "sharded targets need a built-in or proven distance"));
        }
        for relation in relations.iter().filter(|_| targets) {
            if matches!(relation.search, Search::LowerBound | Search::UpperBound) {
                return Err((relation.span, "bounds come from landmarks among all the targets"));
            }
        }
        for constraint in constraints.iter().filter(|_| queries) {
            match constraint.kind {
                Constraint::Memory(_) => {}
                Constraint::Distinct if targets => {}
                Constraint::Periodic if !targets => {}
                _ => {
                    return Err((
                        constraint.span,
                        "this constraint needs rows that other processes have",
                    ));
                }
            }
        }
        Ok(())
    }

    fn block(&mut self, block: &[Statement]) -> Result<(), Refusal> {
        for Statement { action, values, span } in block {
            match action {
                Action::Let(var) | Action::Assign(var) | Action::Update(var) => {
                    let place = if self.place(&values[0])? == Place::Whole {
                        Place::Whole
                    } else {
                        Place::Shard
                    };
                    let is_set = [self.tuple.query, self.tuple.target].contains(var);
                    if is_set && place == Place::Shard && values[0].ty.rows() != Some(Rows::Counted)
                    {
                        return Err((*span, "a sharded set must keep the rows of its parameter"));
                    }
                    if !matches!(action, Action::Let(_)) && place != self.places[var.0] {
                        return Err((
                            *span,
                            "a variable cannot change between a shard and a whole",
                        ));
                    }
                    if matches!(action, Action::Update(set) if *set == self.tuple.target && place != Place::Whole)
                    {
                        return Err((
                            *span,
                            "the targets move, and they are as large as the queries",
                        ));
                    }
                    self.places[var.0] = place;
                }
                Action::Return => {
                    let is_shard = |value| Ok(self.place(value)? != Place::Whole);
                    self.results = values.iter().map(is_shard).collect::<Result<_, _>>()?;
                }
                _ => values.iter().try_for_each(|value| {
                    self.whole(value, "this must be the same in every process")
                })?,
            }
            if let Action::Repeat(body) = action {
                self.block(body)?;
            }
        }
        Ok(())
    }
}
