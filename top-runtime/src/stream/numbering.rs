//! Numbers grid cells in order of appearance, by linear probing.

use crate::buffer::Buffer;

/// Points whose cells are found before any is looked up, so that the look-ups overlap.
pub const RUN: usize = 256;

pub struct Numbering<const D: usize> {
    /// One more than a cell's number, or 0. A quarter at most are taken, so most probes are one.
    slots: Buffer<u32>,
    keys: Vec<[u64; D]>,
    /// The first row of each cell.
    pub firsts: Vec<u32>,
}

impl<const D: usize> Numbering<D> {
    pub fn new() -> Self {
        Self { slots: Buffer::default(), keys: Vec::new(), firsts: Vec::new() }
    }

    /// The bits of a cell's middle differ only at the top, so products are folded onto themselves.
    #[inline(always)]
    fn hash(key: &[u64; D]) -> usize {
        key.iter().fold(0x243f_6a88_85a3_08d3, |hash, part| {
            let product = u128::from(hash ^ part.rotate_left(32)) * 0x9e37_79b9_7f4a_7c15;
            product as u64 ^ (product >> 64) as u64
        }) as usize
    }

    /// The slot that holds `key`, or else the free one where it belongs.
    #[inline(always)]
    fn find(slots: &[u32], keys: &[[u64; D]], key: &[u64; D], hash: usize) -> usize {
        let mask = slots.len() - 1;
        let mut at = hash & mask;
        while slots[at] != 0 && !(0..D).all(|axis| keys[slots[at] as usize - 1][axis] == key[axis])
        {
            at = (at + 1) & mask;
        }
        at
    }

    /// Writes the `cells` of up to [`RUN`] rows, from row `start` on.
    pub fn number(&mut self, middles: &[[f64; D]], start: usize, cells: &mut [u32]) {
        let needed = 4 * (self.keys.len() + middles.len());
        if needed > self.slots.len() {
            self.slots = Buffer::zeroed((2 * needed).next_power_of_two());
            let slots = &mut *self.slots;
            for (cell, key) in self.keys.iter().enumerate() {
                slots[Self::find(slots, &self.keys, key, Self::hash(key))] = cell as u32 + 1;
            }
        }
        let (slots, mut hashes) = (&mut *self.slots, [0; RUN]);
        for ((middle, hash), cell) in middles.iter().zip(&mut hashes).zip(cells.iter_mut()) {
            *hash = Self::hash(&middle.map(f64::to_bits));
            *cell = slots[*hash & (slots.len() - 1)].wrapping_sub(1);
        }
        // Nearly all points find their cell in the first slot; listing the rest takes no branch.
        let (mut missed, mut count) = ([0u16; RUN], 0);
        for (row, (middle, &cell)) in middles.iter().zip(cells.iter()).enumerate() {
            let found = self.keys.get(cell as usize).is_some_and(|key| {
                (0..D).fold(0, |differs, axis| differs | (key[axis] ^ middle[axis].to_bits())) == 0
            });
            missed[count] = row as u16;
            count += usize::from(!found);
        }
        for row in missed[..count].iter().map(|&row| usize::from(row)) {
            let key = middles[row].map(f64::to_bits);
            let slot = &mut slots[Self::find(slots, &self.keys, &key, hashes[row])];
            if *slot == 0 {
                self.keys.push(key);
                self.firsts.push((start + row) as u32);
                *slot = self.keys.len() as u32;
            }
            cells[row] = *slot - 1;
        }
    }
}
