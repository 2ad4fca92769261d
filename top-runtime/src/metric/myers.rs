//! Edit distances by Myers's bit-parallel method: a column of the table is two words of differences.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not};

use fearless_simd::{prelude::*, u64x8};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::simd::dispatch;

const LANES: usize = 8;
/// The characters of each text whose matches are looked up at one time.
const RUN: usize = 32;

/// Where each character stands in up to 64 characters of one string.
struct Places {
    ascii: [u64; 128],
    others: FxHashMap<char, u64>,
    len: usize,
}

impl Places {
    fn new(characters: impl Iterator<Item = char>) -> Self {
        let mut places = Self { ascii: [0; 128], others: FxHashMap::default(), len: 0 };
        for character in characters.take(64) {
            let ascii = places.ascii.get_mut(character as usize);
            *ascii.unwrap_or_else(|| places.others.entry(character).or_default()) |=
                1 << places.len;
            places.len += 1;
        }
        places
    }

    #[inline(always)]
    fn of(&self, character: char) -> u64 {
        let ascii = self.ascii.get(character as usize);
        ascii.or_else(|| self.others.get(&character)).copied().unwrap_or(0)
    }

    /// How much a column grows from its top to its bottom.
    #[inline(always)]
    fn growth(&self, [rises, falls]: [u64; 2]) -> i64 {
        let used = u64::MAX.checked_shr(64 - self.len as u32).unwrap_or(0);
        i64::from((rises & used).count_ones()) - i64::from((falls & used).count_ones())
    }
}

/// From the rises and falls down one column to those of the next. `entering` are the rise and fall
/// along the row above, and those along each row are returned too.
#[inline(always)]
fn step<W>(
    [rises, falls]: [W; 2],
    matches: W,
    entering: [W; 2],
    add: impl Fn(W, W) -> W,
) -> [[W; 2]; 2]
where
    W: Copy + Add + BitAnd<Output = W> + BitOr<Output = W> + BitXor<Output = W> + Not<Output = W>,
{
    let (down, matches) = (matches | falls, matches | entering[1]);
    let across = add(matches & rises, rises) ^ rises | matches;
    let along = [falls | !(across | rises), rises & across];
    let (rising, falling) =
        (add(along[0], along[0]) | entering[0], add(along[1], along[1]) | entering[1]);
    [[falling | !(down | rising), rising & down], along]
}

/// Writes the distance from `pattern` to each text.
pub fn distances<'a>(pattern: &str, text: impl Fn(usize) -> &'a str, out: &mut [f64]) {
    let mut characters = pattern.chars();
    let first = Places::new(&mut characters);
    if characters.as_str().is_empty() && out.len() > 2 {
        for (chunk, out) in out.chunks_mut(LANES).enumerate() {
            let texts =
                std::array::from_fn(
                    |lane| if lane < out.len() { text(chunk * LANES + lane) } else { "" },
                );
            dispatch!(simd => in_lanes(simd, &first, texts, out));
        }
        return;
    }
    let mut rest = Vec::new();
    while !characters.as_str().is_empty() {
        rest.push(Places::new(&mut characters));
    }
    let words: SmallVec<[_; 4]> = [&first].into_iter().chain(&rest).collect();
    for (at, out) in out.iter_mut().enumerate() {
        let (mut columns, mut len) = (SmallVec::<[_; 4]>::from_elem([u64::MAX, 0], words.len()), 0);
        for character in text(at).chars() {
            let mut entering = [1, 0];
            for (column, places) in columns.iter_mut().zip(&words) {
                let [next, along] =
                    step(*column, places.of(character), entering, u64::wrapping_add);
                (*column, entering) = (next, along.map(|word| word >> 63));
            }
            len += 1;
        }
        *out = (len
            + words.iter().zip(columns).map(|(places, column)| places.growth(column)).sum::<i64>())
            as f64;
    }
}

#[inline(always)]
fn in_lanes<S: Simd>(simd: S, places: &Places, texts: [&str; LANES], out: &mut [f64]) {
    let (one, zero) = (u64x8::splat(simd, 1), u64x8::splat(simd, 0));
    let (mut column, mut lens, mut texts) = ([!zero, zero], zero, texts.map(str::chars));
    let mut matches = [[0; LANES]; RUN];
    loop {
        let mut counts = [0; LANES];
        for (lane, text) in texts.iter_mut().enumerate() {
            for (matches, character) in matches.iter_mut().zip(text) {
                matches[lane] = places.of(character);
                counts[lane] += 1;
            }
        }
        let (longest, counts) =
            (counts.into_iter().max().unwrap_or(0), u64x8::from_slice(simd, &counts));
        for at in 0..longest {
            let matches = u64x8::from_slice(simd, &matches[at as usize]);
            let [next, _] = step(
                column,
                matches,
                [one, zero],
                #[inline(always)]
                |a, b| a + b,
            );
            let goes_on = counts.simd_gt(at);
            column = [goes_on.select(next[0], column[0]), goes_on.select(next[1], column[1])];
        }
        lens += counts;
        if longest < RUN as u64 {
            break;
        }
    }
    for (lane, out) in out.iter_mut().enumerate() {
        *out = (lens[lane] as i64 + places.growth([column[0][lane], column[1][lane]])) as f64;
    }
}
