//! Decides what each column of a file is for, where the user has not said.

use super::{
    error::{Fault, listed, quoted},
    selection::{Content, Selection, find},
};

/// In a table of this many rows, a first row or column that counts up by one is hardly data.
pub(super) const COUNTING_ROWS: usize = 8;

const LATITUDES: &[&str] = &["lat", "latitude"];
const LONGITUDES: &[&str] = &["lon", "long", "lng", "longitude"];

/// Names, in lower case, of columns that identify or classify a row instead of placing it.
const ID_NAMES: &[&str] = &[
    "#",
    "__index_level_0__",
    "class",
    "cluster",
    "idx",
    "index",
    "key",
    "label",
    "no",
    "nr",
    "objectid",
    "row",
    "rowid",
    "uid",
    "unnamed: 0",
    "zip",
];

/// The columns of a file.
#[derive(Default)]
pub(super) struct Schema {
    /// Empty without a header.
    pub names: Vec<String>,
    /// For each column, whether it holds numbers.
    pub numeric: Vec<bool>,
    /// The coordinates, if the format says which they are.
    pub coordinates: Option<Vec<usize>>,
}

/// A [`Selection`], as indices of columns.
pub(super) struct Picks {
    pub coordinates: Vec<usize>,
    pub id: Option<usize>,
    pub numbers: Vec<usize>,
    pub texts: Vec<usize>,
    /// Whether nothing but their holding numbers speaks for the coordinates.
    is_guess: bool,
}

impl Schema {
    /// Nameless columns, all of them coordinates.
    pub fn unnamed(width: usize) -> Self {
        let coordinates = Some((0..width).collect());
        Self { names: Vec::new(), numeric: vec![true; width], coordinates }
    }

    /// Numeric columns, of which `x`, `y` and perhaps `z` place a point.
    pub fn spatial(names: Vec<String>) -> Self {
        let axis = |axis: &str| names.iter().position(|name| name.eq_ignore_ascii_case(axis));
        let axes: Vec<_> = ["x", "y", "z"].into_iter().map_while(axis).collect();
        let coordinates = Some(if axes.len() < 2 { Vec::new() } else { axes });
        Self { numeric: vec![true; names.len()], names, coordinates }
    }

    /// The columns of a field that has `count` values: `name`, or `name1`, `name2` and so on.
    pub fn names_for(name: &str, count: usize) -> impl Iterator<Item = String> {
        (1..=count).map(move |at| if count == 1 { name.to_owned() } else { format!("{name}{at}") })
    }

    fn width(&self) -> usize {
        self.numeric.len()
    }

    pub fn pick(&self, selection: &Selection, notes: &mut Vec<String>) -> Result<Picks, Fault> {
        let (coordinates, id) = selection.resolve(&self.names, self.width())?;
        let all = |wanted: &[String]| -> Result<Vec<_>, _> {
            wanted.iter().map(|name| find(name, &self.names, self.width())).collect()
        };
        let (numbers, texts) = (all(&selection.numbers)?, all(&selection.texts)?);
        let mut picks = Picks { coordinates, id, numbers, texts, is_guess: false };
        let is_free = |column: &usize| {
            !picks.id.iter().chain(&picks.numbers).chain(&picks.texts).any(|taken| taken == column)
        };
        let free: Vec<_> = (0..self.width()).filter(is_free).collect();
        if selection.content == Content::Text {
            let column = self.text_column(&std::mem::take(&mut picks.coordinates), &free)?;
            picks.texts.push(column);
            return Ok(picks);
        }
        let is_chosen = !picks.coordinates.is_empty();
        let candidates = if is_chosen { &picks.coordinates } else { &free };
        let place = self.place(candidates).filter(|_| selection.content == Content::Places);
        match (place, &self.coordinates) {
            (Some(place), _) if !is_chosen || picks.coordinates.len() == 2 => {
                if *candidates != place {
                    let [lat, lon] = place.map(|column| self.title(column));
                    notes.push(format!("took {lat} as the latitude and {lon} as the longitude"));
                }
                picks.coordinates = place.to_vec();
            }
            _ if is_chosen => {}
            (_, Some(axes)) if axes.is_empty() => {
                let names = self.titles(&free);
                let cause = format!(
                    "found no coordinates `x` and `y`; pick some of {names} with `--columns`"
                );
                return Err(Fault::new(cause));
            }
            (_, Some(axes)) => picks.coordinates = axes.iter().copied().filter(is_free).collect(),
            (_, None) => {
                picks.coordinates = self.guess(&free, notes)?;
                picks.is_guess = id.is_none();
            }
        }
        if picks.coordinates.is_empty() {
            return Err(Fault::new("no column is left for the coordinates"));
        }
        Ok(picks)
    }

    /// The only latitude and the only longitude among `columns`.
    fn place(&self, columns: &[usize]) -> Option<[usize; 2]> {
        let only = |words: &[&str]| {
            let is_named = |column: &&usize| {
                let name = self.names.get(**column).map_or(String::new(), |n| n.to_lowercase());
                let mut parts = name.split(|c: char| !c.is_alphabetic());
                parts.any(|part| words.contains(&part) || part.ends_with(words[words.len() - 1]))
            };
            let mut named = columns.iter().filter(is_named);
            named.next().copied().filter(|_| named.next().is_none())
        };
        Some([only(LATITUDES)?, only(LONGITUDES)?]).filter(|[lat, lon]| lat != lon)
    }

    fn text_column(&self, chosen: &[usize], free: &[usize]) -> Result<usize, Fault> {
        let is_text = |column: &usize| !self.numeric[*column] && !self.is_id(*column);
        let texts: Vec<_> = free.iter().copied().filter(is_text).collect();
        match (chosen, &texts[..], free) {
            (&[column], ..) | ([], &[column], _) | ([], _, &[column]) => Ok(column),
            ([], ..) if self.width() == 1 => Ok(0),
            _ => Err(Fault::new(format!(
                "the texts are one column; pick one of {} with `--columns`",
                self.titles(&Vec::from_iter(0..self.width()))
            ))),
        }
    }

    fn is_id(&self, column: usize) -> bool {
        self.names.get(column).is_some_and(|name| is_id_name(name) || (column, &**name) == (0, ""))
    }

    /// Every numeric column of the `free` ones, but those named like ids or labels.
    fn guess(&self, free: &[usize], notes: &mut Vec<String>) -> Result<Vec<usize>, Fault> {
        let (numeric, text): (Vec<_>, Vec<_>) = free.iter().partition(|&&c| self.numeric[c]);
        let (mut ids, mut kept): (Vec<_>, Vec<_>) = numeric.iter().partition(|&&c| self.is_id(c));
        // A file of labels alone is read for those labels.
        if self.width() == 1 {
            kept.append(&mut ids);
        }
        let left_out = [(text, "not numeric"), (ids, "named like an id or a label")]
            .into_iter()
            .filter(|(columns, _)| !columns.is_empty())
            .map(|(columns, why)| {
                let plural = if columns.len() > 1 { "s" } else { "" };
                format!("left out column{plural} {} ({why})", self.titles(&columns))
            });
        if kept.is_empty() {
            let why: String = left_out.map(|note| format!("; {note}")).collect();
            return Err(Fault::new(format!("found no coordinates{why}")));
        }
        notes.extend(left_out);
        Ok(kept)
    }

    /// Refuses to guess whether a `first` coordinate that counts the rows is one.
    pub fn check_not_counting(
        &self,
        picks: &Picks,
        first: impl ExactSizeIterator<Item = f64>,
        notes: &mut Vec<String>,
    ) -> Result<(), Fault> {
        let (rows, mut first) = (first.len(), first.peekable());
        let (&[column, _, ..], Some(&start)) = (&picks.coordinates[..], first.peek()) else {
            return Ok(());
        };
        let is_axis = self.names.get(column).is_some_and(|name| is_axis(name));
        let is_open = picks.is_guess && rows >= 3 && !is_axis && start.fract() == 0.0;
        if !is_open || !first.enumerate().all(|(row, value)| value == start + row as f64) {
            return Ok(());
        }
        let column = self.title(column);
        if rows < COUNTING_ROWS {
            notes
                .push(format!("took column {column} as a coordinate, though it counts like an id"));
            return Ok(());
        }
        Err(Fault::new(format!(
            "column {column} counts up by one, like an id; name it with `--id`, or list the \
             coordinates with `--columns`"
        )))
    }

    /// The names of `columns`, if the file has a header.
    pub fn names_of(&self, columns: &[usize]) -> Option<Vec<String>> {
        columns.iter().map(|&column| self.names.get(column).cloned()).collect()
    }

    pub fn title(&self, column: usize) -> String {
        match self.names.get(column) {
            Some(name) if !name.is_empty() => quoted(name),
            _ => (column + 1).to_string(),
        }
    }

    fn titles(&self, columns: &[usize]) -> String {
        listed(columns.iter().map(|&column| self.title(column)))
    }
}

fn is_id_name(name: &str) -> bool {
    let lower = name.trim_end_matches('.').to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphanumeric());
    let camel_case = name.strip_suffix("Id").or(name.strip_suffix("ID"));
    ID_NAMES.contains(&&*lower)
        || words.any(|word| word == "id")
        || camel_case.is_some_and(|stem| stem.ends_with(char::is_lowercase))
}

/// Such as `x` or `x1`.
fn is_axis(name: &str) -> bool {
    name.strip_prefix(['x', 'y', 'z', 'X', 'Y', 'Z'])
        .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
}
