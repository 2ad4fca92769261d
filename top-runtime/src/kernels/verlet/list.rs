//! A tile's lists: for each of its queries, the sites whose ghosts are within reach of its own.

use fearless_simd::{i32x8, prelude::*, u32x8};

use super::{
    candidates::{Candidates, Frame, Group, ROUNDING},
    sites::{GROUP, Sites, TILE},
};
use crate::simd::dispatch;

/// Each list is padded to a multiple of this, with its query's own slot.
pub const CHUNK: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Every pair, in order of row and shift.
    Full,
    /// Of a set against itself, one of each two opposite pairs, in no particular order.
    Half,
}

#[derive(Clone, Default)]
pub struct Lists {
    pub slots: Vec<u32>,
    lens: [u32; TILE],
}

impl Lists {
    /// Where each query's list starts, and its length without padding.
    #[inline(always)]
    pub fn spans(&self) -> impl Iterator<Item = (usize, usize)> {
        self.lens.iter().scan(0, |next, &len| {
            let start = *next;
            *next += (len as usize).next_multiple_of(CHUNK);
            Some((start, len as usize))
        })
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.slots)
    }
}

/// Makes lists, with space that it reuses.
#[derive(Default)]
pub struct Lister {
    candidates: Candidates,
    /// Room for the lists, which vectors are written to whole.
    found: Vec<u32>,
    lists: Lists,
    /// Between ghosts, so far.
    pub distances: u64,
}

impl Lister {
    /// How many ghosts are within `sure` of that of each query, unless some may lie between that and
    /// the reach.
    pub fn count(&mut self, sites: &Sites, tile: usize, sure: f64) -> Option<[u32; TILE]> {
        let frame = Frame::new(sites, tile);
        let sure = Some(sure * frame.scale - ROUNDING).filter(|&sure| sure > 0.0)?.powi(2) as f32;
        self.candidates.find(&frame, false);
        self.candidates.group();
        self.distances += (sites.tile(tile).len() * self.candidates.groups.len() * GROUP) as u64;
        let (mut counts, mut doubts, limit) = ([0; TILE], 0, frame.limit());
        dispatch!(simd => for (count, &query) in counts.iter_mut().zip(sites.tile(tile)) {
            let zero = i32x8::splat(simd, 0);
            let (query, mut near, mut surely) = (frame.place(query), zero, zero);
            for group in &self.candidates.groups {
                let squares = group.squares(simd, query);
                near -= squares.simd_le(limit).to_vector();
                surely -= squares.simd_le(sure).to_vector();
            }
            *count = near.reduce_sum() as u32;
            doubts += (near - surely).reduce_sum();
        });
        (doubts == 0).then_some(counts)
    }

    pub fn list(&mut self, sites: &Sites, tile: usize, kind: Kind) -> &Lists {
        let (queries, frame) = (sites.tile(tile), Frame::new(sites, tile));
        self.candidates.find(&frame, kind == Kind::Half);
        match kind {
            Kind::Full => self.candidates.group_in_order(sites),
            Kind::Half => self.candidates.group(),
        }
        let Self { candidates: Candidates { groups, .. }, found, lists, distances } = self;
        *distances += (queries.len() * groups.len() * GROUP) as u64;
        let (mut end, limit) = (0, frame.limit());
        for (lane, &query) in queries.iter().enumerate() {
            // A half list's first candidates are the tile's queries, and each takes the later ones.
            if kind == Kind::Half {
                groups[lane / GROUP].axes[0][lane % GROUP] = f32::INFINITY;
            }
            found.resize(found.len().max(end + GROUP * groups.len() + CHUNK), 0);
            let (place, room) = (frame.place(query), &mut found[end..]);
            let len = dispatch!(simd => select(simd, place, limit, groups, room));
            found[end + len..][..CHUNK].fill(query);
            (lists.lens[lane], end) = (len as u32, end + len.next_multiple_of(CHUNK));
        }
        lists.slots.clear();
        lists.slots.extend_from_slice(&found[..end]);
        lists
    }
}

/// Writes the candidates whose squared distance from `query` is at most `limit`, and counts them.
#[inline(always)]
fn select<S: Simd>(
    simd: S,
    query: [f32; 3],
    limit: f32,
    groups: &[Group],
    out: &mut [u32],
) -> usize {
    let mut len = 0;
    for group in groups {
        let near = group.squares(simd, query).simd_le(limit);
        u32x8::from_slice(simd, &group.slots)
            .compress(near)
            .store_slice(&mut out[len..len + GROUP]);
        len += near.to_bitmask().count_ones() as usize;
    }
    len
}
