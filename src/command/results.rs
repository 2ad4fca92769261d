//! The results of a run, in the row numbers and ids of the user's files.

use std::slice;
use std::sync::Arc;

use top_lang::program::{Program, Type};
use top_runtime::Float;
use top_runtime::graph::Nodes;
use top_runtime::io::{Numbers, Output};

use super::inputs::Set;
use super::origin::{Origin, trace};
use crate::eval::Value;

/// One returned value.
pub struct Returned<'a, F: Float> {
    pub name: &'a str,
    pub value: Value<F>,
    /// The input that it has a row for each row of. For a relation, that of the queries.
    pub rows: Option<Input<'a, F>>,
    /// The input whose rows it numbers. For a relation, that of the targets.
    pub values: Option<Input<'a, F>>,
    /// A relation's offsets and targets, if rows of its sets were skipped.
    renumbered: (Option<Vec<usize>>, Option<Vec<u32>>),
}

#[derive(Clone, Copy)]
pub struct Input<'a, F: Float> {
    #[cfg_attr(not(feature = "plot"), expect(dead_code, reason = "only plots name their inputs"))]
    pub name: &'a str,
    pub set: &'a Set,
    pub value: &'a Value<F>,
}

impl<'a, F: Float> Input<'a, F> {
    /// The arguments that were read from files with rows.
    pub fn all(
        program: &'a Program,
        sets: &'a [Set],
        arguments: &'a [Option<Value<F>>],
    ) -> Vec<Option<Self>> {
        let names = program[program.entry].inputs().map(|input| &*input.name);
        let input = |((name, set), value): ((_, &'a Set), &'a Option<_>)| {
            Some(Self { name, set, value: value.as_ref().filter(|_| set.host.is_some())? })
        };
        names.zip(sets).zip(arguments).map(input).collect()
    }

    fn ids(&self) -> Option<&'a [String]> {
        self.set.ids.as_ref().map(|(_, ids)| &ids[..])
    }

    fn kept(&self) -> Option<&'a [usize]> {
        self.set.kept.as_ref().map(|(kept, _)| &kept[..])
    }

    /// The number in the file of a row that was read.
    pub fn row_number(&self, row: usize) -> usize {
        self.kept().and_then(|kept| kept.get(row).copied()).unwrap_or(row)
    }

    /// What a person knows a row that was read by.
    pub fn label(&self, row: usize) -> String {
        let text = match (self.ids(), self.value) {
            (Some(ids), _) => ids.get(self.row_number(row)).map(String::as_str),
            (None, Value::Strings(strings)) => strings.get(row),
            _ => None,
        };
        text.map_or_else(|| self.row_number(row).to_string(), |text| format!("{text:?}"))
    }
}

impl<'a, F: Float> Returned<'a, F> {
    pub fn all(
        program: &'a Program,
        inputs: &[Option<Input<'a, F>>],
        values: Vec<Value<F>>,
    ) -> Vec<Self> {
        let problem = &program[program.entry];
        let origin = |(parameter, input): (&top_lang::program::Parameter, &Option<Input<F>>)| {
            // A column has the rows of the set that it is combined with, which holds the ids.
            let is_column = matches!(problem[parameter.var].ty, Type::Column(..));
            let host = input.as_ref()?.set.host;
            let is_own = host.is_some_and(|host| problem.parameters[host].var == parameter.var);
            Some(Origin::of_rows(host.filter(|_| !(is_column && is_own))))
        };
        let origins =
            trace(program, problem, problem.parameters.iter().zip(inputs).map(origin).collect());
        let input = |at: Option<usize>| inputs[at?];
        let returned = |(((name, _), value), origin): ((&'a (String, _), _), Origin)| {
            let rows =
                input(origin.rows).filter(|input| Value::rows(&value) == Some(input.set.rows));
            Self { name, value, rows, values: input(origin.values), renumbered: (None, None) }
                .renumber()
        };
        problem.results.iter().zip(values).zip(origins).map(returned).collect()
    }

    /// Makes row numbers count the rows that were skipped.
    fn renumber(mut self) -> Self {
        if let (Value::Pairs(pairs), Some((kept, rows))) =
            (&self.value, self.rows.and_then(|i| i.set.kept.as_ref()))
        {
            let mut query = 0;
            let offset = |row| {
                query += kept[query..].iter().take_while(|&&kept| kept < row).count();
                pairs.offsets()[query]
            };
            self.renumbered.0 = Some((0..=*rows).map(offset).collect());
        }
        let Some(input) = self.values.filter(|input| input.kept().is_some()) else { return self };
        let number =
            |row: i64| usize::try_from(row).map_or(row, |row| input.row_number(row) as i64);
        match &self.value {
            Value::Int(row) => self.value = Value::Int(number(*row)),
            Value::Ints(rows) => {
                self.value = Value::Ints(Arc::new(rows.iter().map(|&r| number(r)).collect()))
            }
            Value::Targets(pairs) | Value::Pairs(pairs) => {
                self.renumbered.1 =
                    Some(pairs.target().iter().map(|&row| number(row.into()) as u32).collect());
            }
            _ => {}
        }
        self
    }

    /// Whether it holds ints that may be row numbers, of no set that is known.
    pub fn may_be_rows(&self) -> bool {
        matches!(self.value, Value::Ints(_)) && self.rows.is_none() && self.values.is_none()
    }

    /// The targets of a relation, numbered as in their file.
    pub fn targets<'s>(&'s self, read: &'s [u32]) -> &'s [u32] {
        self.renumbered.1.as_deref().unwrap_or(read)
    }

    /// The result as a table. A scalar is a column of one row.
    pub fn output(&self) -> Output<'_>
    where
        for<'s> &'s [F]: Into<Numbers<'s>>,
    {
        let mut output = match &self.value {
            Value::Bool(value) => Output::column(slice::from_ref(value)),
            Value::Int(value) => Output::column(slice::from_ref(value)),
            Value::Float(value) => Output::column(Numbers::F64(slice::from_ref(value))),
            Value::Bools(values) => Output::column(&values[..]),
            Value::Ints(values) => Output::column(&values[..]),
            Value::Targets(pairs) => Output::column(self.targets(pairs.target())),
            Value::Floats(values) => Output::column(&values[..]),
            Value::Points(points) => Output::matrix(points.as_slice(), points.dim()),
            Value::Strings(strings) => Output::texts(strings.iter()),
            Value::Nodes(all) => nodes(all),
            Value::Paths(paths) => Output::paths(paths.offsets(), nodes(paths.nodes())),
            Value::Pairs(pairs) => {
                let offsets = self.renumbered.0.as_deref().unwrap_or(pairs.offsets());
                Output::relation(offsets, self.targets(pairs.target()), pairs.distance())
                    .starting_at(pairs.shard().map_or(0, |shard| shard.rows().start))
            }
            Value::Transform(pose) => Output::matrix(Numbers::F64(pose.matrix()), pose.dim() + 1),
            Value::Cell(cell) => Output::matrix(Numbers::F64(cell.vectors()), cell.dim()),
            Value::Table(table) => {
                Output::records(table.columns().map(|(name, values)| (name, Numbers::F64(values))))
            }
            _ => {
                unreachable!("a problem cannot return a graph, a stream or a call's results whole")
            }
        };
        if let Some(kept) = self.rows.and_then(|i| i.kept()).filter(|_| self.renumbered.0.is_none())
        {
            output = output.with_rows(kept);
        }
        if let Some((heading, ids)) = self.rows.and_then(|input| input.set.ids.as_ref()) {
            output = output.with_row_ids(heading, ids);
        }
        if let Some(picture) = self.rows.and_then(|input| input.set.picture.as_ref()) {
            output = output.with_picture(picture);
        }
        match self.values.and_then(|input| input.ids()) {
            Some(ids) => output.with_value_ids(ids),
            None => output,
        }
    }
}

fn nodes(nodes: &Nodes) -> Output<'_> {
    let names = || Output::texts(nodes.iter().map(|node| node.to_string()));
    nodes.numbers().map_or_else(names, Output::column)
}
