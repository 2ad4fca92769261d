//! How a problem runs on a cluster: which parameters and results are shards, or why it cannot.

use crate::builtins::Function;
use crate::program::{
    Action, Constraint, Distance, Expr, Field, Kind, Problem, Reduce, Reduction, Route, Rows,
    Search, Side, Statement, Tuple, Type, VarId,
};
use crate::{Diagnostic, Span};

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

/// Where the rows of a value are.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Every process has all of them.
    Whole,
    Shard,
    /// A shard whose values number the process's own queries.
    OwnRows,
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

    fn whole(&self, expr: &Expr, why: &'static str) -> Result<(), Refusal> {
        if self.place(expr)? == Place::Whole { Ok(()) } else { Err((expr.span, why)) }
    }

    /// The place of what combines operands row by row.
    fn zipped<'e>(&self, operands: impl IntoIterator<Item = &'e Expr>) -> Result<Place, Refusal> {
        let (mut is_shard, mut whole) = (false, None);
        for operand in operands {
            match self.place(operand)? {
                Place::Whole if operand.ty.rows().is_some_and(|rows| rows != Rows::One) => {
                    whole = Some(operand.span)
                }
                Place::Whole => {}
                _ => is_shard = true,
            }
        }
        match (is_shard, whole) {
            (true, Some(span)) => {
                Err((span, "these rows are whole, but meet a shard; pick them with `.query`"))
            }
            (true, None) => Ok(Place::Shard),
            (false, _) => Ok(Place::Whole),
        }
    }

    fn place(&self, expr: &Expr) -> Result<Place, Refusal> {
        const ELSEWHERE: &str = "this needs rows that other processes have";
        let of_queries =
            if self.is_sharded(self.tuple.query) { Place::Shard } else { Place::Whole };
        let field = |field: Field, pairs: Place| match (pairs, field) {
            (Place::Whole, _) => Ok(Place::Whole),
            (_, Field::Row(Side::Query)) => Ok(Place::OwnRows),
            (_, Field::Row(Side::Target) | Field::Distance | Field::Square) => Ok(Place::Shard),
            _ => Err((expr.span, ELSEWHERE)),
        };
        match (&expr.kind, &expr.operands[..]) {
            (Kind::Var(var), _) => Ok(self.places[var.0]),
            (Kind::Pairs(_), _) => Ok(of_queries),
            (Kind::Streamed(name), _) => field(*name, of_queries),
            (Kind::Field(name), [pairs]) => field(*name, self.place(pairs)?),
            (Kind::Components(_), _) if of_queries == Place::Shard => Err((expr.span, ELSEWHERE)),
            (
                Kind::Op(_)
                | Kind::Formula(_)
                | Kind::Convert
                | Kind::If
                | Kind::Function(Function::Dot),
                operands,
            ) => self.zipped(operands),
            (Kind::Function(Function::Select), [array, rows]) => {
                match (self.place(array)?, self.place(rows)?) {
                    (Place::Whole, Place::Whole) => Ok(Place::Whole),
                    (Place::Whole, _) | (_, Place::OwnRows) if expr.ty.element().is_some() => {
                        Ok(Place::Shard)
                    }
                    _ => Err((expr.span, ELSEWHERE)),
                }
            }
            (Kind::Function(Function::Tie | Function::Beside), [array, set]) => {
                self.place(set).and(self.place(array))
            }
            (Kind::Function(Function::Len), [set]) if matches!(set.ty, Type::Points(_)) => {
                self.place(set).and(Ok(Place::Whole))
            }
            (Kind::Function(Function::Apply), [_, points]) => self.place(points),
            (Kind::Function(Function::RigidFit), operands) => {
                self.zipped(operands).map(|_| Place::Whole)
            }
            (
                Kind::Function(
                    Function::Moved
                    | Function::Identity
                    | Function::KmeansSeeds
                    | Function::Coreset,
                ),
                operands,
            ) => operands
                .iter()
                .try_for_each(|operand| self.place(operand).map(drop))
                .map(|()| Place::Whole),
            (Kind::Reduce(reduce), _) => self.reduced(*reduce, expr),
            (Kind::Call(_), operands) => {
                let why = "a shard cannot be passed to another problem";
                operands
                    .iter()
                    .try_for_each(|operand| self.whole(operand, why))
                    .map(|()| Place::Whole)
            }
            (_, operands) => operands
                .iter()
                .try_for_each(|operand| self.whole(operand, ELSEWHERE))
                .map(|()| Place::Whole),
        }
    }

    fn reduced(
        &self,
        Reduce { reduction, route, .. }: Reduce,
        expr: &Expr,
    ) -> Result<Place, Refusal> {
        let [values, weights, by, groups, fallback] = expr.parts();
        let is_total = matches!(reduction, Reduction::Sum | Reduction::Mean | Reduction::Count);
        let is_local = !matches!(reduction, Reduction::Argmin | Reduction::Argmax)
            && expr.measured().is_none();
        let are_queries_sharded = self.is_sharded(self.tuple.query);
        let place = match route {
            Route::Rows => match (self.zipped([values, weights, by])?, self.place(by)?) {
                (_, Place::OwnRows) if is_local => Place::Shard,
                (rows, _) if rows == Place::Whole || is_total => {
                    self.whole(groups, "the groups would be rows that other processes have")?;
                    Place::Whole
                }
                _ => {
                    return Err((
                        expr.span,
                        "only `sum`, `mean` and `count` combine rows of several processes",
                    ));
                }
            },
            Route::Incremental(_) if !self.is_sharded(self.tuple.target) => {
                if (self.place(values)? == Place::Whole) == are_queries_sharded {
                    return Err((values.span, "these rows are whole, but the queries are a shard"));
                }
                self.place(weights).map(|_| Place::Whole)?
            }
            Route::Streamed(_, side @ (None | Some(Side::Query)))
            | Route::Radial(_, side @ (None | Some(Side::Query))) => {
                self.zipped([values, weights])?;
                if side.is_some() && are_queries_sharded { Place::Shard } else { Place::Whole }
            }
            _ if are_queries_sharded => {
                return Err((
                    expr.span,
                    "this sum needs pairs or points that other processes have",
                ));
            }
            _ => Place::Whole,
        };
        let is_one_row = fallback.ty.rows().is_none_or(|rows| rows == Rows::One);
        if !is_one_row && (self.place(fallback)? == Place::Whole) != (place == Place::Whole) {
            return Err((fallback.span, "only one of the groups and their `else:` is a shard"));
        }
        Ok(place)
    }
}
