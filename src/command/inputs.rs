//! Reads the files of a job.

use std::path::Path;

use top_lang::Error;
use top_lang::program::{Distance, Items, Problem, Program, Type};
use top_runtime::graph::{Graph, Nodes};
use top_runtime::io::graph::{read_graph, read_nodes};
use top_runtime::io::{self, Content, Picture, Selection, Table, Values};
use top_runtime::{Cell, Points, Strings, Transform};

use super::cluster::Member;
use super::requests::{Literal, Request, Source, number, requests};
use super::streams::{Feed, Waited};
use super::{Job, Result, notes_on};

/// What is given for each parameter, with its files parsed.
pub struct Inputs {
    pub(super) inputs: Vec<Option<Input>>,
    pub sets: Vec<Set>,
    /// The time that the problem spends waiting for the parsers of its streams.
    pub waited: Waited,
}

/// What the results need to know of one parameter's file.
#[derive(Default)]
pub struct Set {
    /// The parameter whose rows it has, if it has rows: itself, or the one whose column it is.
    pub host: Option<usize>,
    pub rows: usize,
    /// The heading of its ids, and one for each row of the file.
    pub ids: Option<(String, Vec<String>)>,
    /// If rows were skipped, the number in the file of each other row, and the rows of the file.
    pub kept: Option<(Vec<usize>, usize)>,
    pub axes: Option<Vec<String>>,
    pub picture: Option<Picture>,
}

pub enum Input {
    Literal(Literal),
    Column(Values),
    Points(Values),
    Strings(Strings),
    Nodes(Nodes),
    Graph(Graph),
    Stream(Box<Feed>),
    Transform(Transform),
    Cell(Cell),
}

/// Whether the points of `program` are latitudes and longitudes.
pub fn is_on_globe(program: &Program) -> bool {
    let is_haversine = |problem: &Problem| {
        let distance = problem.tuple.as_ref().map(|tuple| &tuple.distance.kind);
        matches!(distance, Some(Distance::Builtin(builtin)) if builtin.name == "haversine")
    };
    program.reachable([program.entry]).into_iter().any(|(_, problem)| is_haversine(problem))
}

impl Inputs {
    pub fn read(program: &Program, job: &Job, member: Option<&Member>) -> Result<Self> {
        let requests = requests(&program[program.entry], job)?;
        let content = if is_on_globe(program) { Content::Places } else { Content::Points };
        let points =
            Selection { content, skip_bad_rows: job.skip_bad_rows, ..Selection::default() };
        let mut inputs = Self {
            inputs: requests.iter().map(|_| None).collect(),
            sets: requests.iter().map(|_| Set::default()).collect(),
            waited: Waited::default(),
        };
        // Nodes need their graph, columns the rows that were skipped, and cells the number of axes.
        let mut order: Vec<_> = (0..requests.len()).collect();
        order.sort_by_key(|&at| !matches!(requests[at].variable.ty, Type::Points(_) | Type::Graph));
        for at in order {
            let share = member.and_then(|member| member.share(at)).unwrap_or_default();
            let points = Selection { share, ..points.clone() };
            inputs.inputs[at] = match requests[at].source {
                Source::Literal(literal) => Some(Input::Literal(literal)),
                Source::Text(text) => Some(inputs.parse(&requests, at, text, &points)?),
                Source::Default | Source::Column { .. } => continue,
            };
        }
        super::skips::check_in_step(program, &inputs.sets)?;
        Ok(inputs)
    }

    /// `points` is how files of points are read.
    fn parse(
        &mut self,
        all: &[Request],
        at: usize,
        text: &str,
        points: &Selection,
    ) -> Result<Input> {
        let Request { variable, columns, id, .. } = &all[at];
        let select =
            |content| Selection { content, columns: columns.clone(), ..Selection::default() };
        let points = Selection { columns: columns.clone(), ..points.clone() };
        let unfit = |cause| Error::plain(format!("{text}: {cause}"));
        let is_plain = id.is_none() && guests(all, at).next().is_none();
        Ok(match variable.ty {
            Type::Points(_) => Input::Points(self.table(all, at, text, points)?.values),
            Type::Stream => Input::Stream(Feed::open(text, &all[at], points, &self.waited)?.into()),
            Type::Graph => {
                let read = read_graph(text, &select(Content::Points), all[at].is_two_way);
                Input::Graph(noted(text, read)?)
            }
            Type::Items(Items::Nodes, _) if is_plain && is_list_of_nodes(text) => {
                Input::Nodes(text.split(',').map(str::trim).collect())
            }
            Type::Items(Items::Nodes, _) if is_plain => {
                let graph = self.inputs.iter().flatten().find_map(|input| match input {
                    Input::Graph(graph) => Some(graph),
                    _ => None,
                });
                Input::Nodes(noted(text, read_nodes(text, &select(Content::Points), graph))?)
            }
            Type::Items(..) => {
                let texts = self.table(all, at, text, select(Content::Text))?.texts.pop();
                items(&variable.ty, &texts.unwrap_or_default())
            }
            Type::Cell
                if let Some(sides) = text.split(',').map(number).collect::<Option<Vec<_>>>() =>
            {
                let cell = match sides[..] {
                    [side] => Cell::cube(side, self.dim().unwrap_or(3)),
                    _ => Cell::orthogonal(&sides),
                };
                Input::Cell(cell.map_err(|e| Error::plain(format!("`{}`: {e}", variable.name)))?)
            }
            Type::Cell => {
                let table = self.table(all, at, text, select(Content::Cell))?;
                Input::Cell(
                    Cell::triclinic(&table.values.into_f64(), table.columns).map_err(unfit)?,
                )
            }
            Type::Transform => {
                let table = self.table(all, at, text, select(Content::Points))?;
                // A list of 9 or 16 values may be in either order, so only a square is taken.
                let values =
                    if table.rows == table.columns { table.values.into_f64() } else { vec![] };
                Input::Transform(Transform::from_matrix(&values).map_err(unfit)?)
            }
            _ => match self.table(all, at, text, select(Content::Column))? {
                table if table.columns == 1 => Input::Column(table.values),
                Table { columns, .. } => {
                    let name = &variable.name;
                    return Err(Error::plain(format!(
                        "{text}: `{name}` is one column, but the file has {columns}; pick one with \
                         --columns {name}=COLUMN"
                    )));
                }
            },
        })
    }

    fn dim(&self) -> Option<usize> {
        self.inputs.iter().flatten().find_map(|input| match input {
            Input::Points(Values::F32(points)) => Some(points.dim()),
            Input::Points(Values::F64(points)) => Some(points.dim()),
            _ => None,
        })
    }

    /// Reads the file of the parameter `at`, and with it the parameters that are columns of it.
    fn table(
        &mut self,
        all: &[Request],
        at: usize,
        path: &str,
        mut selection: Selection,
    ) -> Result<Table> {
        let Request { variable, id, columns, .. } = &all[at];
        let (numbers, texts): (Vec<_>, Vec<_>) = guests(all, at)
            .partition(|&(guest, _)| matches!(all[guest].variable.ty, Type::Column(..)));
        let names =
            |guests: &[(usize, &str)]| guests.iter().map(|&(_, name)| name.to_owned()).collect();
        (selection.numbers, selection.texts) = (names(&numbers), names(&texts));
        selection.id = id.map(str::to_owned);
        let mut table = io::read(path, &selection).map_err(Error::plain)?;

        match variable.ty {
            // Later files follow the order of the first that has a header.
            Type::Points(_) if columns.is_empty() && selection.content == Content::Points => {
                self.sets
                    .iter()
                    .find_map(|set| set.axes.as_ref())
                    .inspect(|axes| table.align_with(axes));
            }
            Type::Column(..) | Type::Items(..) => self.skip_like_points(&mut table),
            _ => {}
        }
        notes_on(path, &table.notes);
        for (&(guest, _), values) in numbers.iter().zip(std::mem::take(&mut table.numbers)) {
            self.inputs[guest] = Some(Input::Column(narrowest(values)?));
            self.sets[guest].host = Some(at);
        }
        for (&(guest, _), texts) in texts.iter().zip(&table.texts) {
            self.inputs[guest] = Some(items(&all[guest].variable.ty, texts));
            self.sets[guest].host = Some(at);
        }
        let heading = id.filter(|id| id.parse::<usize>().is_err()).unwrap_or("id").to_owned();
        let file_rows = table.rows + table.skipped.len();
        self.sets[at] = Set {
            host: Some(at),
            rows: table.rows,
            ids: table.ids.take().map(|ids| (heading, ids)),
            kept: (!table.skipped.is_empty()).then(|| (table.row_numbers(), file_rows)),
            axes: table.names.take().filter(|_| matches!(variable.ty, Type::Points(_))),
            picture: table.picture.take(),
        };
        Ok(table)
    }

    /// A column that is as long as just one file of points goes with it, and loses the same rows.
    fn skip_like_points(&self, table: &mut Table) {
        let points =
            self.inputs.iter().zip(&self.sets).filter(|(i, _)| matches!(i, Some(Input::Points(_))));
        let file_rows = |set: &Set| set.kept.as_ref().map_or(set.rows, |(_, rows)| *rows);
        let alike: Vec<_> =
            points.map(|(_, set)| set).filter(|set| file_rows(set) == table.rows).collect();
        if let [Set { kept: Some((kept, _)), .. }] = alike[..] {
            table.skip((0..table.rows).filter(|row| kept.binary_search(row).is_err()).collect());
            table.notes.push("skipped the same rows as in the file of points".to_owned());
        }
    }
}

/// The parameters that are columns of the file of the parameter `at`, with those columns.
fn guests<'a>(all: &[Request<'a>], at: usize) -> impl Iterator<Item = (usize, &'a str)> {
    all.iter().enumerate().filter_map(move |(guest, request)| match request.source {
        Source::Column { host, name } if host == at => Some((guest, name)),
        _ => None,
    })
}

fn noted<T>(path: &str, read: std::result::Result<(T, Vec<String>), io::Error>) -> Result<T> {
    let (value, notes) = read.map_err(Error::plain)?;
    notes_on(path, &notes);
    Ok(value)
}

fn is_list_of_nodes(text: &str) -> bool {
    text != "-" && !text.contains(['.', '/', '\\']) && !Path::new(text).is_file()
}

fn items(ty: &Type, texts: &[String]) -> Input {
    match ty {
        Type::Items(Items::Nodes, _) => Input::Nodes(texts.iter().map(String::as_str).collect()),
        _ => Input::Strings(texts.iter().collect()),
    }
}

/// A column that f32 holds exactly leaves the float type to its file's coordinates.
fn narrowest(values: Vec<f64>) -> Result<Values> {
    let column = match values.iter().all(|&value| f64::from(value as f32) == value) {
        true => Points::new(Vec::from_iter(values.iter().map(|&x| x as f32)), 1).map(Values::F32),
        false => Points::new(values, 1).map(Values::F64),
    };
    column.map_err(Error::plain)
}
