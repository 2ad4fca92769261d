//! Decides what a plot shows, from the types and origins of the results.

use top_runtime::{Float, Pairs, Points};

use crate::command::inputs::is_on_globe;
use crate::command::outputs::Solution;
use crate::command::results::{Input, Returned};
use crate::eval::Value;

const MOST_PANELS: usize = 6;
/// More lines than this would hide the points.
const MOST_LINKS: usize = 6_000;

pub type Spot = (f64, f64);

pub struct Panel {
    pub title: String,
    pub axes: [String; 2],
    /// Whether both axes are lengths, and so have one scale.
    pub is_map: bool,
    pub layers: Vec<Layer>,
}

pub struct Layer {
    pub name: String,
    pub mark: Mark,
    pub spots: Vec<Spot>,
}

pub enum Mark {
    Dots,
    /// Dots with a color for each group. A negative group is none.
    Groups(Vec<i64>),
    /// Dots shaded by a value.
    Shades(Vec<f64>),
    Centers,
    /// A line for every two spots.
    Links,
    Curve,
}

/// At most `most` points of a set are drawn.
pub fn panels<F: Float>(solution: &Solution<F>, most: usize) -> Vec<Panel> {
    let mut panels = View::of(solution, most).map_or_else(Vec::new, |view| view.panels(solution));
    for Returned { name, value, .. } in &solution.results {
        match value {
            Value::Table(table) => {
                let rows = || (0..table.len()).map(|row| row as f64).collect();
                let mut columns = table.columns().peekable();
                let counts = |(_, x): &(_, &[f64])| {
                    table.columns().count() > 1 && x.is_sorted_by(|a, b| a < b)
                };
                let (axis, x): (_, Vec<_>) = columns
                    .next_if(counts)
                    .map_or_else(|| ("row", rows()), |(n, x)| (n, x.to_vec()));
                panels.extend(columns.map(|(column, y)| {
                    curve(format!("{name}.{column}"), [axis, column], &x, y, most)
                }));
            }
            Value::Pairs(pairs) if panels.is_empty() => {
                panels.push(ranked(name, "distance", pairs.distance(), most))
            }
            Value::Floats(values) if panels.is_empty() => {
                panels.push(ranked(name, name, values, most))
            }
            _ => {}
        }
    }
    panels.truncate(MOST_PANELS);
    panels
}

fn curve(title: String, axes: [&str; 2], x: &[f64], y: &[f64], most: usize) -> Panel {
    let rows = sample(x.len(), most).into_iter();
    let layer = Layer {
        name: String::new(),
        mark: Mark::Curve,
        spots: rows.map(|row| (x[row], y[row])).collect(),
    };
    Panel { title, axes: axes.map(str::to_owned), is_map: false, layers: vec![layer] }
}

fn ranked<F: Float>(name: &str, axis: &str, values: &[F], most: usize) -> Panel {
    let mut values = Vec::from_iter(values.iter().map(|value| value.to_f64()));
    values.sort_by(f64::total_cmp);
    let ranks = Vec::from_iter((0..values.len()).map(|rank| rank as f64));
    curve(format!("{name}, in rising order"), ["rank", axis], &ranks, &values, most)
}

/// A row from each of `most` equal runs. Its place in the run varies, so that a grid shows no stripes.
fn sample(rows: usize, most: usize) -> Vec<usize> {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let run = |at: usize| at * rows / most.min(rows);
    let pick =
        |at| run(at) + ((at as f64 * GOLDEN).fract() * (run(at + 1) - run(at)) as f64) as usize;
    (0..most.min(rows)).map(pick).collect()
}

fn points_of<F: Float>(value: &Value<F>) -> Option<&Points<'static, F>> {
    if let Value::Points(points) = value { Some(points) } else { None }
}

/// The two coordinates that are drawn. Points of one coordinate are drawn against their rows.
struct View {
    dim: usize,
    axes: [Option<usize>; 2],
    names: [String; 2],
    most: usize,
}

impl View {
    fn of<F: Float>(solution: &Solution<F>, most: usize) -> Option<Self> {
        let given = solution.inputs.iter().map(|input| (input.value, input.set.axes.as_deref()));
        let all = given.chain(solution.results.iter().map(|result| (&result.value, None)));
        let (points, names) =
            all.filter_map(|(value, names)| Some((points_of(value)?, names))).next()?;
        let (dim, rows) = (points.dim(), sample(points.len(), 1000));
        let spread = |axis: usize| {
            let values = || rows.iter().map(|&row| points.row(row)[axis].to_f64());
            let mean = values().sum::<f64>() / rows.len() as f64;
            values().map(|value| (value - mean).abs()).sum::<f64>()
        };
        let mut widest = Vec::from_iter((0..dim).map(|axis| (spread(axis), axis)));
        widest.sort_by(|a, b| b.0.total_cmp(&a.0));
        let axes = match widest[..] {
            [_, _] if is_on_globe(solution.program) => [Some(1), Some(0)],
            [(_, a), (_, b), ..] => [Some(a.min(b)), Some(a.max(b))],
            _ => [Some(0), None],
        };
        let name = |axis: Option<usize>| match (axis, names) {
            (Some(axis), Some(names)) => names[axis]
                .chars()
                .filter(|c| !c.is_control() && *c < '\u{fffe}')
                .take(40)
                .collect(),
            (Some(axis), None) => format!("x{}", axis + 1),
            (None, _) => "row".to_owned(),
        };
        Some(Self { dim, axes, names: axes.map(name), most })
    }

    fn spot<F: Float>(&self, points: &Points<F>, row: usize) -> Spot {
        self.axes.map(|axis| axis.map_or(row as f64, |axis| points.row(row)[axis].to_f64())).into()
    }

    fn points<'a, F: Float>(&self, value: &'a Value<F>) -> Option<&'a Points<'static, F>> {
        points_of(value).filter(|points| points.dim() == self.dim)
    }

    fn layer<F: Float>(
        &self,
        name: &str,
        points: &Points<F>,
        mark: impl FnOnce(&[usize]) -> Mark,
    ) -> Layer {
        let (rows, all) = (sample(points.len(), self.most), points.len());
        let name = if rows.len() < all {
            format!("{name} ({} of {all})", rows.len())
        } else {
            name.to_owned()
        };
        Layer {
            name,
            mark: mark(&rows),
            spots: rows.iter().map(|&row| self.spot(points, row)).collect(),
        }
    }

    fn panel(&self, title: &str, layers: Vec<Layer>) -> Panel {
        let title = match self.dim {
            ..=2 => title.to_owned(),
            dim => format!("{title} (the widest 2 of {dim} coordinates)"),
        };
        Panel { title, axes: self.names.clone(), is_map: self.dim > 1, layers }
    }

    fn panels<F: Float>(&self, solution: &Solution<F>) -> Vec<Panel> {
        let Solution { inputs, results, .. } = solution;
        let clouds: Vec<_> =
            inputs.iter().filter_map(|input| Some((input, self.points(input.value)?))).collect();
        for result in results {
            if let (Value::Transform(pose), &[(source, points), (model, fixed), ..]) =
                (&result.value, &clouds[..])
            {
                let both = |points: &Points<F>| {
                    vec![
                        self.layer(model.name, fixed, |_| Mark::Dots),
                        self.layer(source.name, points, |_| Mark::Dots),
                    ]
                };
                let after = pose
                    .apply(points)
                    .map(|points| self.panel(&format!("after {}", result.name), both(&points)));
                return [self.panel("before", both(points))].into_iter().chain(after).collect();
            }
        }

        let mut layers: Vec<_> =
            results.iter().filter_map(|result| self.links(result)).take(1).collect();
        let largest = clouds.iter().map(|(_, points)| points.len());
        let largest =
            largest.chain(results.iter().filter_map(|r| Some(self.points(&r.value)?.len()))).max();
        let is_few = |points: &Points<F>| points.len() <= 1000 && Some(points.len()) < largest;
        let mut centers = Vec::new();
        for &(input, points) in &clouds {
            let own = || {
                results
                    .iter()
                    .filter(|result| result.rows.is_some_and(|rows| rows.name == input.name))
            };
            let colored = own().find_map(|result| Some((result.name, coloring(&result.value)?)));
            layers.push(match colored {
                Some((by, mark)) => self.layer(&format!("{} by {by}", input.name), points, mark),
                None => self.layer(input.name, points, |_| Mark::Dots),
            });
        }
        for (result, points) in results.iter().filter_map(|r| Some((r, self.points(&r.value)?))) {
            // Directions, such as normals or velocities, do not lie among the points.
            let layer = self.layer(result.name, points, |_| {
                if is_few(points) { Mark::Centers } else { Mark::Dots }
            });
            match layer.mark {
                Mark::Centers => centers.push(layer),
                _ if !layers.iter().any(|given| matches!(given.mark, Mark::Groups(_)))
                    && overlaps(&layers, &layer) =>
                {
                    layers.push(layer);
                }
                _ => {}
            }
        }
        layers.append(&mut centers);
        vec![self.panel(&solution.program[solution.program.entry].name, layers)]
    }

    /// A line from each query to each of its targets.
    fn links<F: Float>(&self, result: &Returned<F>) -> Option<Layer> {
        let Value::Pairs(pairs) = &result.value else { return None };
        let [queries, targets] =
            [result.rows, result.values].map(|set: Option<Input<F>>| self.points(set?.value));
        let (queries, targets, pairs): (_, _, &Pairs<F>) = (queries?, targets?, pairs);
        let shown = sample(pairs.len(), MOST_LINKS);
        let ends = |&pair: &usize| {
            let query = pairs.offsets().partition_point(|&start| start <= pair) - 1;
            let target = Some(pairs.target()[pair] as usize).filter(|&row| row < targets.len())?;
            Some([self.spot(queries, query), self.spot(targets, target)])
        };
        let part = if shown.len() < pairs.len() {
            format!(" ({} of {})", shown.len(), pairs.len())
        } else {
            String::new()
        };
        Some(Layer {
            name: format!("{}{part}", result.name),
            mark: Mark::Links,
            spots: shown.iter().filter_map(ends).flatten().collect(),
        })
    }
}

type Coloring<'a> = Box<dyn Fn(&[usize]) -> Mark + 'a>;

/// How a result with a value for each point colors some of those points.
fn coloring<F: Float>(value: &Value<F>) -> Option<Coloring<'_>> {
    fn each<'a, T: Copy, U: 'a>(
        values: &'a [T],
        convert: fn(T) -> U,
        mark: fn(Vec<U>) -> Mark,
    ) -> Coloring<'a> {
        Box::new(move |rows| mark(rows.iter().map(|&row| convert(values[row])).collect()))
    }
    Some(match value {
        Value::Targets(pairs) => each(pairs.target(), i64::from, Mark::Groups),
        Value::Ints(values) => each(values, i64::from, Mark::Groups),
        Value::Bools(values) => each(values, |holds| i64::from(holds) - 1, Mark::Groups),
        Value::Floats(values) => each(values, F::to_f64, Mark::Shades),
        _ => return None,
    })
}

/// The least and the greatest finite value of each axis.
pub fn bounds<'a>(spots: impl IntoIterator<Item = &'a Spot>) -> [[f64; 2]; 2] {
    let finite = spots.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite());
    let widen = |[least, most]: [f64; 2], value: f64| [least.min(value), most.max(value)];
    finite.fold([[f64::INFINITY, f64::NEG_INFINITY]; 2], |[xs, ys], &(x, y)| {
        [widen(xs, x), widen(ys, y)]
    })
}

/// Whether `layer` lies about where the `others` do.
fn overlaps(others: &[Layer], layer: &Layer) -> bool {
    let (all, own) = (bounds(others.iter().flat_map(|layer| &layer.spots)), bounds(&layer.spots));
    let is_near = |([low, high], [least, most]): ([f64; 2], [f64; 2])| {
        let margin = (high - low) / 4.0;
        least >= low - margin && most <= high + margin
    };
    others.is_empty() || all.into_iter().zip(own).all(is_near)
}
