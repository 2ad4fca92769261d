//! The Levenshtein distance.
//!
//! An edit adds, removes or changes one character, so two strings are at least as far apart as the
//! longer has characters that the other lacks. A feature is the n-th occurrence of a character.

use std::borrow::Cow;

use super::{
    Pairwise, myers,
    pairwise::{self, Own},
};
use crate::{
    Category, Definition, Distance, Float, Plan, Result, Shape, Space, Stamp, Strings, Work,
    kernels::slices::{Features, Slices},
    search::{Ask, Description, Measure, Sink, State, narrowing},
    stream::Family,
};

/// The distance of [`Levenshtein`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EditDistance;

/// The fewest insertions, deletions and substitutions of Unicode scalar values that turn one string
/// into the other.
#[allow(non_upper_case_globals, reason = "a distance reads like a type")]
pub const Levenshtein: Space<EditDistance> = Space::new(EditDistance);

/// Characters with the same low bits count as one, which only loosens a bound.
const CLASSES: usize = 128;
const MOST_COLUMNS: usize = 1024;
/// The targets that decide which features get a column.
const SAMPLE: usize = 2048;
/// A feature gets a column if one in this many of them has it.
const RAREST: usize = 400;

pub fn edits_between(a: &str, b: &str) -> f64 {
    let mut edits = [0.0];
    myers::distances(a, |_| b, &mut edits);
    edits[0]
}

impl<F: Float> Distance<Strings, F> for EditDistance {
    fn family(&self) -> Family {
        Family::Metric
    }

    fn measure<'a>(
        &'a self,
        queries: &'a Strings,
        targets: &'a Strings,
    ) -> Result<Box<dyn Measure<F> + 'a>> {
        Ok(Box::new(Edits([queries, targets].map(Cow::Borrowed))))
    }
}

/// The queries and the targets.
struct Edits<'a>([Cow<'a, Strings>; 2]);

/// For each class of characters, its first column and how many occurrences have one.
type Columns = [(u16, u16); CLASSES];

#[derive(Default)]
struct Kept {
    slices: Option<(Stamp, Columns, Slices)>,
    pairwise: State,
}

impl Edits<'_> {
    #[inline]
    fn row(&self, row: u32) -> &str {
        self.0[1].get(row as usize).unwrap_or_else(|| &self.0[0][row as usize - self.0[1].len()])
    }

    fn description(&self) -> Description {
        let sets = self.0.each_ref();
        Description::new("levenshtein", sets.map(|set| set.len()), sets.map(|set| set.stamp()))
    }

    /// A column for each class, and then for each further occurrence that is not rare.
    fn columns(&self) -> Columns {
        let targets = &self.0[1];
        let (count, mut holders) = (targets.len().min(SAMPLE), vec![Vec::<usize>::new(); CLASSES]);
        for at in 0..count {
            let mut seen = [0; CLASSES];
            for class in targets[at * targets.len() / count].chars().map(class) {
                if holders[class].len() == seen[class] {
                    holders[class].push(0);
                }
                holders[class][seen[class]] += 1;
                seen[class] += 1;
            }
        }
        let wanted =
            |holders: &Vec<usize>| holders.iter().filter(|&&n| n * RAREST >= count).count().max(1);
        let wanted: Vec<_> = holders.iter().map(wanted).collect();
        let total = |cap: usize| wanted.iter().map(|&wanted| wanted.min(cap)).sum::<usize>();
        let cap =
            (1..MOST_COLUMNS).take_while(|&cap| total(cap) <= MOST_COLUMNS).last().unwrap_or(1);
        let mut end = 0;
        std::array::from_fn(|class| {
            let count = wanted[class].min(cap) as u16;
            end += count;
            (end - count, count)
        })
    }

    fn search_wide(&self, ask: &Ask, state: &mut State, sink: &Sink<f64>) -> Result<Work> {
        let distances = |from: u32, to: &[u32], out: &mut [f64]| {
            myers::distances(self.row(from), |at| self.row(to[at]), out)
        };
        let (metric, kept) =
            (Pairwise::new(self.description(), 0.0, &distances), state.get_or(Kept::default));
        if ask.plan.definition != Definition::Slices {
            return metric.search(ask, &mut kept.pairwise, sink);
        }
        let stamp = self.0[1].stamp();
        kept.slices.take_if(|(kept, ..)| *kept != stamp);
        let (_, columns, slices) = kept.slices.get_or_insert_with(|| {
            let columns = self.columns();
            (
                stamp,
                columns,
                Slices::new(&Counted { edits: self, columns: &columns }, ask.shape.targets),
            )
        });
        Ok(slices.search(&Counted { edits: self, columns }, &metric, ask, sink))
    }
}

fn class(character: char) -> usize {
    character as usize % CLASSES
}

struct Counted<'a> {
    edits: &'a Edits<'a>,
    columns: &'a Columns,
}

impl Features for Counted<'_> {
    fn columns(&self) -> usize {
        let (first, count) = self.columns[CLASSES - 1];
        (first + count).into()
    }

    fn size(&self, row: u32) -> usize {
        let text = self.edits.row(row);
        if text.is_ascii() { text.len() } else { text.chars().count() }
    }

    fn list(&self, row: u32, features: &mut Vec<u32>) {
        let mut seen = [0u16; CLASSES];
        for class in self.edits.row(row).chars().map(class) {
            let (first, count) = self.columns[class];
            if seen[class] < count {
                features.push((first + seen[class]).into());
                seen[class] += 1;
            }
        }
    }

    fn bound(&self, [a, b]: [usize; 2], shared: usize) -> f64 {
        (a.max(b) - shared) as f64
    }

    fn is_loose(&self) -> bool {
        true
    }
}

impl<F: Float> Measure<F> for Edits<'_> {
    fn describe(&self) -> Description {
        self.description()
    }

    fn plan(&self, category: Category, shape: &Shape) -> Result<Plan> {
        let (first, count) = self.columns()[CLASSES - 1];
        Ok(pairwise::plan(category, shape, Some(Own::slices(shape, (first + count).into()))))
    }

    fn search(&self, ask: &Ask, state: &mut State, sink: &Sink<F>) -> Result<Work> {
        self.search_wide(ask, state, &narrowing(sink))
    }

    fn select(&self, queries: &[u32], targets: &[u32]) -> Result<Box<dyn Measure<F> + '_>> {
        let pick = |set: &Strings, rows: &[u32]| {
            Cow::Owned(rows.iter().map(|&row| &set[row as usize]).collect())
        };
        Ok(Box::new(Edits([pick(&self.0[0], queries), pick(&self.0[1], targets)])))
    }
}
