//! Blocks of rows: which are asked for, where their values wait, and how threads share them.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut, Range};

use rayon::prelude::*;

use crate::{PairBlock, Result};

/// The values in a block: few enough for a formula's steps to stay in the nearest cache.
pub(super) const BLOCK_VALUES: usize = 1024;
/// The blocks that make it worth waking another thread.
pub(super) const BLOCKS_PER_TASK: usize = 16;

/// The rows that are asked for.
#[derive(Clone, Copy)]
pub struct Block<'b> {
    pub rows: Rows<'b>,
    /// The pairs that the rows of a streamed array are positions in.
    pub pairs: Option<&'b PairBlock<'b>>,
    /// Or values that come with the block: squared distances in a radial sum, and the old values of
    /// points that are being overwritten.
    pub given: &'b [f64],
    /// Or the coordinates of one query and of its targets, in the formula of a metric.
    pub ends: [&'b [f64]; 2],
}

#[derive(Clone, Copy)]
pub enum Rows<'b> {
    /// Consecutive rows, which stored arrays copy whole.
    Run {
        first: usize,
        len: usize,
    },
    Picked(&'b [usize]),
}

impl<'b> Block<'b> {
    pub fn run(rows: Range<usize>) -> Self {
        let rows = Rows::Run { first: rows.start, len: rows.len() };
        Self { rows, pairs: None, given: &[], ends: [&[]; 2] }
    }

    pub fn picked(rows: &'b [usize]) -> Self {
        Self { rows: Rows::Picked(rows), ..Self::run(0..0) }
    }

    pub fn of_pairs(pairs: &'b PairBlock<'b>) -> Self {
        Self { pairs: Some(pairs), ..Self::run(0..pairs.query.len()) }
    }

    pub fn len(&self) -> usize {
        match self.rows {
            Rows::Run { len, .. } => len,
            Rows::Picked(rows) => rows.len(),
        }
    }

    pub fn row_numbers(&self) -> Cow<'b, [usize]> {
        match self.rows {
            Rows::Run { first, len } => (first..first + len).collect(),
            Rows::Picked(rows) => rows.into(),
        }
    }
}

thread_local! {
    static SPARE: RefCell<Vec<Vec<f64>>> = const { RefCell::new(Vec::new()) };
}

/// Room for a block's values, which holds anything at first. Allocating and clearing it would cost as
/// much as a short formula, so each thread reuses its own.
pub struct Scratch {
    room: Vec<f64>,
    len: usize,
}

impl Scratch {
    const MOST_KEPT: usize = 8 * BLOCK_VALUES;

    pub(super) fn new(len: usize) -> Self {
        let mut room = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        if room.len() < len {
            room.resize(len, 0.0);
        }
        Self { room, len }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.room.len() <= Self::MOST_KEPT {
            SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.room)));
        }
    }
}

impl Deref for Scratch {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.room[..self.len]
    }
}

impl DerefMut for Scratch {
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.room[..self.len]
    }
}

/// The values of a block.
pub enum View<'a> {
    /// Where they are stored.
    Lent(&'a [f64]),
    /// Where they were computed.
    Computed(Scratch),
}

impl Deref for View<'_> {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        match self {
            Self::Lent(values) => values,
            Self::Computed(values) => values,
        }
    }
}

/// What `read` makes of each `run` of the `rows`. A thread takes at least `per_task` runs. The error
/// is that of the first run that has one, whatever the number of threads.
pub(super) fn map_runs<T: Send>(
    rows: usize,
    run: usize,
    per_task: usize,
    read: impl Fn(Range<usize>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (runs, read) = (0..rows.div_ceil(run), |at| read(at * run..rows.min((at + 1) * run)));
    if runs.len() < 2 * per_task {
        return runs.map(read).collect();
    }
    runs.into_par_iter().with_min_len(per_task).map(read).collect::<Vec<_>>().into_iter().collect()
}

/// Has `fill` write each block of the rows of `out`. The error is likewise the first.
pub(super) fn fill_blocks<T: Send>(
    out: &mut [T],
    width: usize,
    fill: impl Fn(Range<usize>, &mut [T]) -> Result<()> + Sync,
) -> Result<()> {
    if (1..=BLOCK_VALUES).contains(&out.len()) {
        return fill(0..out.len() / width, out);
    }
    let run = BLOCK_VALUES.div_ceil(width);
    let fill = |(at, out): (usize, &mut [T])| fill(at * run..at * run + out.len() / width, out);
    if out.len() < 2 * BLOCKS_PER_TASK * BLOCK_VALUES {
        return out.chunks_mut(run * width).enumerate().try_for_each(fill);
    }
    let blocks = out.par_chunks_mut(run * width).enumerate().with_min_len(BLOCKS_PER_TASK);
    blocks.map(fill).find_first(Result::is_err).unwrap_or(Ok(()))
}

/// The first value that does not fit. The usual case, none, takes a loop with no branch.
#[inline(always)]
pub(super) fn first_unfit<T: Copy>(values: &[T], fits: impl Fn(T) -> bool) -> Option<T> {
    let all_fit = values.iter().fold(true, |all, &value| all & fits(value));
    if all_fit { None } else { values.iter().copied().find(|&value| !fits(value)) }
}

#[inline(always)]
pub(super) fn first_nan<T: Copy + PartialOrd>(values: &[T]) -> Option<T> {
    first_unfit(values, |value| !is_nan(value))
}

#[inline(always)]
#[expect(clippy::eq_op, reason = "only NaN differs from itself")]
pub(super) fn is_nan<T: PartialEq>(value: T) -> bool {
    value != value
}

/// The positions at which a mask holds, found with no branch on it.
pub(super) fn positions(mask: &[bool]) -> Vec<usize> {
    let count = mask.iter().filter(|&&holds| holds).count();
    let (mut positions, mut next) = (vec![0; count + 1], 0);
    for (at, &holds) in mask.iter().enumerate() {
        positions[next] = at;
        next += usize::from(holds);
    }
    positions.truncate(count);
    positions
}

/// Calls `$function(.., width)` with `width` a constant where it is small, so that its loops unroll.
macro_rules! by_width {
    ($width:expr, $function:ident($($argument:expr),*)) => {
        match $width {
            1 => $function($($argument,)* 1),
            width => $crate::euclidean::unrolled!(width, $function($($argument),*)),
        }
    };
}
pub(super) use by_width;
