//! One search for a run of tiles.

use fearless_simd::prelude::*;

use crate::{
    Work,
    euclidean::{Outward, distance, slack, squares},
    index::ghosts::Ghosts,
    kernels::labeller::Outcome,
    search::{Job, largest_coordinate},
    simd::{Lanes, Real, load, ones, splat, width},
};

/// For each axis, every group's least coordinate and then every group's greatest.
fn group_boxes<F: Real>(ghosts: &Ghosts<F>, stride: usize) -> Vec<F> {
    let dim = ghosts.ordered().dim;
    let mut boxes = vec![F::INFINITY; 2 * dim * stride];
    for (group, corners) in ghosts.boxes().chunks_exact(2 * dim).enumerate() {
        for axis in 0..dim {
            (boxes[2 * axis * stride + group], boxes[(2 * axis + 1) * stride + group]) =
                (corners[axis], corners[dim + axis]);
        }
    }
    boxes
}

/// What all tiles share in one search.
pub struct Step<'a, F: Real> {
    job: &'a Job<'a, F>,
    ghosts: &'a Ghosts<F>,
    /// The ghosts' points, padded to whole blocks.
    targets: Vec<F>,
    /// Present when there are no gaps yet.
    boxes: Option<Vec<F>>,
    rows: &'a [u32],
    outward: Outward<F>,
    /// The gaps of a tile.
    pub stride: usize,
}

/// A group with each lane's least two squares in it. Their lowest bits hold the target's place in the group.
type Scanned<S, F> = (usize, [Lanes<S, F>; 2]);

impl<'a, F: Real> Step<'a, F> {
    pub fn new(job: &'a Job<'a, F>, ghosts: &'a Ghosts<F>, afresh: bool, rows: &'a [u32]) -> Self {
        let (dim, stride) = (job.dim(), ghosts.groups().next_multiple_of(width::<F>()));
        // Padding is farther than any target can be, and its square is still finite.
        let mut targets = ghosts.ordered().points.to_vec();
        targets.resize(
            job.targets.len().next_multiple_of(8) * dim,
            F::from_f64(4.0 * largest_coordinate::<F>(dim)),
        );
        let (boxes, outward) = (
            afresh.then(|| group_boxes(ghosts, stride)),
            Outward::by(slack::<F>(dim + ghosts.group_size)),
        );
        Self { job, ghosts, targets, boxes, rows, outward, stride }
    }

    /// Searches for the tiles from the `first`.
    #[inline(always)]
    pub fn task<S: Simd>(
        &self,
        simd: S,
        first: usize,
        starts: &[u32],
        axes: &[F],
        owners: &mut [F],
        gaps: &mut [F],
    ) -> Outcome {
        let (width, dim, afresh) = (Lanes::<S, F>::LEN, self.job.dim(), self.boxes.is_some());
        let (mut tile, mut scanned, mut outcome) =
            (vec![splat(simd, F::ZERO); dim], Vec::new(), Outcome::default());
        // A first loop with no branch on the gaps lists the tiles that need more.
        let (mut due, mut count) = (vec![0; owners.len() / width], 0);
        for (index, (owners, gaps)) in
            owners.chunks_exact(width).zip(gaps.chunks_exact_mut(self.stride)).enumerate()
        {
            due[count] = index;
            count += usize::from(afresh || self.shrink(simd, owners, gaps));
        }
        for &index in &due[..count] {
            let (owners, gaps) = (
                &mut owners[index * width..][..width],
                &mut gaps[index * self.stride..][..self.stride],
            );
            for (axis, values) in
                tile.iter_mut().zip(axes[index * width * dim..].chunks_exact(width))
            {
                *axis = load(simd, values);
            }
            if let Some(boxes) = &self.boxes {
                self.open(simd, &tile, boxes, gaps, &mut outcome.work);
            }
            self.scan_due(simd, &tile, owners, gaps, &mut scanned, &mut outcome.work);
            let rows =
                &self.rows[starts[first + index] as usize..starts[first + index + 1] as usize];
            let new = self.settle(simd, rows, &scanned, gaps, &mut outcome.work);
            if !afresh {
                for lane in ones(new.to_bits().simd_ne(load(simd, owners).to_bits()).to_bitmask()) {
                    outcome.changed.push(((first + index) * width + lane) as u32);
                }
            }
            new.store_slice(owners);
        }
        outcome
    }

    /// Takes the drift off a tile's gaps, and tells whether any closed.
    #[inline(always)]
    fn shrink<S: Simd>(&self, simd: S, owners: &[F], gaps: &mut [F]) -> bool {
        let drift = |owner: &F| self.ghosts.drifts[owner.carried() as usize];
        let mut own_drift = drift(&owners[0]);
        // Where targets are few, nearly every tile has one owner.
        if load(simd, owners).to_bits().simd_ne(splat(simd, owners[0]).to_bits()).any_true() {
            own_drift = owners[1..].iter().map(drift).fold(own_drift, F::greater);
        }
        let (width, down) = (Lanes::<S, F>::LEN, F::from_f64(1.0 - 2.0 * F::EPSILON));
        let mut least = splat(simd, F::INFINITY);
        for (gaps, drifts) in
            gaps.chunks_exact_mut(width).zip(self.ghosts.group_drifts.chunks_exact(width))
        {
            let shrunk = load(simd, gaps) * down - (load(simd, drifts) + own_drift);
            shrunk.store_slice(gaps);
            least = least.min(shrunk);
        }
        least.simd_le(F::ZERO).any_true()
    }

    /// Scans the groups whose gaps are closed, and those that hold a lane's own target.
    #[inline(always)]
    fn scan_due<S: Simd>(
        &self,
        simd: S,
        tile: &[Lanes<S, F>],
        owners: &[F],
        gaps: &[F],
        scanned: &mut Vec<Scanned<S, F>>,
        work: &mut Work,
    ) {
        let (width, shift) = (Lanes::<S, F>::LEN, self.ghosts.group_size.ilog2());
        scanned.clear();
        for (word, gaps) in gaps.chunks(64).enumerate() {
            let mut due = 0;
            for (at, gaps) in gaps.chunks_exact(width).enumerate() {
                due |= load(simd, gaps).simd_le(F::ZERO).to_bitmask() << (at * width);
            }
            for owner in owners {
                let group = owner.carried() as usize >> shift;
                due |= u64::from(group / 64 == word) << (group % 64);
            }
            for group in ones(due) {
                scanned.push((64 * word + group, self.scan(simd, tile, 64 * word + group, work)));
            }
        }
    }

    /// Makes a tile's first gaps, from its box to the groups' boxes.
    #[inline(always)]
    fn open<S: Simd>(
        &self,
        simd: S,
        tile: &[Lanes<S, F>],
        boxes: &[F],
        gaps: &mut [F],
        work: &mut Work,
    ) {
        let width = Lanes::<S, F>::LEN;
        gaps.fill(F::ZERO);
        for (axis, corners) in tile.iter().zip(boxes.chunks_exact(2 * self.stride)) {
            let (low, high) = (splat(simd, axis.reduce_min()), axis.reduce_max());
            for (at, sums) in gaps.chunks_exact_mut(width).enumerate() {
                let (lows, highs) = (
                    load(simd, &corners[at * width..]),
                    load(simd, &corners[self.stride + at * width..]),
                );
                let step = (lows - high).max(low - highs).max(F::ZERO);
                step.mul_add(step, load(simd, sums)).store_slice(sums);
            }
        }
        work.landmark_distances += self.stride as u64;
        let nearest = (1..self.ghosts.groups())
            .fold(0, |nearest, group| if gaps[group] < gaps[nearest] { group } else { nearest });
        let reach = self.outward.above(self.scan(simd, tile, nearest, work)[0].reduce_max().sqrt());
        for gaps in gaps.chunks_exact_mut(width) {
            (self.outward.lanes_below::<S>(load(simd, gaps).sqrt()) - reach).store_slice(gaps);
        }
    }

    #[inline(always)]
    fn scan<S: Simd>(
        &self,
        simd: S,
        tile: &[Lanes<S, F>],
        group: usize,
        work: &mut Work,
    ) -> [Lanes<S, F>; 2] {
        let (size, dim) = (self.ghosts.group_size, tile.len());
        let targets =
            &self.targets[group * size * dim..self.targets.len().min((group + 1) * size * dim)];
        work.distances +=
            (self.ghosts.group(group).len().next_multiple_of(8) * Lanes::<S, F>::LEN) as u64;
        if size_of::<F>() == 4 {
            least_two::<S, F, 8>(simd, tile, targets, size)
        } else {
            least_two::<S, F, 4>(simd, tile, targets, size)
        }
    }

    /// Finds each lane's closest target among the scanned groups, and renews their gaps.
    #[inline(always)]
    fn settle<S: Simd>(
        &self,
        simd: S,
        rows: &[u32],
        scanned: &[Scanned<S, F>],
        gaps: &mut [F],
        work: &mut Work,
    ) -> Lanes<S, F> {
        let size = self.ghosts.group_size;
        let (mut first, mut second, mut owners) =
            (splat(simd, F::INFINITY), splat(simd, F::INFINITY), splat(simd, F::ZERO));
        for &(group, [least, next]) in scanned {
            owners = least
                .simd_lt(first)
                .select(splat(simd, F::carrying((group * size) as u32)), owners);
            second = second.min(next).min(first.max(least));
            first = first.min(least);
        }
        owners = SimdFloat::from_bits(
            owners.to_bits()
                | (first.to_bits() & splat(simd, F::carrying(size as u32 - 1)).to_bits()),
        );

        // Squares this close may be a tie or in the wrong order, so reference distances decide.
        let close = first.max(F::TINY) * (self.outward.up * self.outward.up) + F::TINY;
        let unsure = second.simd_le(close);
        for lane in ones(unsure.to_bitmask()) {
            let query = self.job.queries.row(rows[lane.min(rows.len() - 1)] as usize);
            let mut best = (F::INFINITY, 0, 0);
            for &(group, _) in scanned.iter().filter(|(_, [least, _])| least[lane] <= close[lane]) {
                let targets = self.ghosts.group(group);
                work.distances += targets.len() as u64;
                for (at, &row) in targets.rows.iter().enumerate() {
                    let candidate =
                        (distance(simd, query, targets.point(at)), row, group * size + at);
                    best = if candidate < best { candidate } else { best };
                }
            }
            owners[lane] = F::carrying(best.2 as u32);
        }

        let own = self.outward.lanes_above::<S>(first.max(F::TINY).sqrt());
        for &(group, [least, next]) in scanned {
            let others = (least.simd_eq(first) & !unsure).select(next, least);
            gaps[group] =
                (self.outward.lanes_below::<S>(others.max(F::TINY).sqrt()) - own).reduce_min();
        }
        owners
    }
}

#[inline(always)]
fn least_two<S: Simd, F: Real, const N: usize>(
    simd: S,
    tile: &[Lanes<S, F>],
    targets: &[F],
    group_size: usize,
) -> [Lanes<S, F>; 2] {
    let (high_bits, one) = (
        !splat(simd, F::carrying(group_size as u32 - 1)).to_bits(),
        splat(simd, F::carrying(1)).to_bits(),
    );
    let (mut first, mut second, mut place) =
        (splat(simd, F::INFINITY), splat(simd, F::INFINITY), splat(simd, F::ZERO).to_bits());
    let mut rest = targets;
    while let Some((block, later)) = rest.split_at_checked(N * tile.len()) {
        for square in squares::<S, F, N>(simd, tile, block) {
            let square = Lanes::<S, F>::from_bits(square.to_bits() & high_bits | place);
            second = second.min(first.max(square));
            first = first.min(square);
            place += one;
        }
        rest = later;
    }
    [first, second]
}
