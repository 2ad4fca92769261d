//! Weighted seeding, then swaps of a center for another site.
//!
//! Each site knows its two closest centers. Removing center `j` alone would cost `loss[j]`, the
//! total of `w (d2 - d1)` over its sites. A new center changes that only for sites nearer to it than
//! their `d2`, so one pass prices its swap with all `k` centers at once.

use fastrand::Rng;
use fearless_simd::{f64x8, prelude::*};

use super::{
    draw::{costs, stratified},
    table::Table,
};
use crate::simd::{dispatch, ones};

/// How many candidates are drawn from one state.
const DRAWS: usize = 32;
/// The first tolerance for a worse cost, as a share of one center's cost.
const HEAT: f64 = 0.12;

pub struct Search<'a> {
    table: &'a Table,
    weights: &'a [f64],
    random: Rng,
    centers: Vec<u32>,
    /// Each site's closest center and the next, as positions in `centers`, and their distances.
    owner: [Vec<u32>; 2],
    distance: [Vec<f64>; 2],
    /// Stands for the distance to a center that does not exist.
    far: f64,
    loss: Vec<f64>,
    /// The least cost so far, and its centers.
    pub best: (f64, Vec<u32>),
}

impl<'a> Search<'a> {
    /// Draws each center with a chance in proportion to weight times distance from those before.
    pub fn seeded(table: &'a Table, weights: &'a [f64], k: usize, mut random: Rng) -> Self {
        let (len, mut room) = (weights.len(), vec![0.0; weights.len()]);
        let mut next = stratified(len, Some(weights), 1, &mut random).pop();
        // Four times covers squared distances too.
        let first = table.row(next.unwrap_or(0), &mut room);
        let far = 4.0 * first.iter().copied().fold(0.0, f64::max);
        let mut search = Self {
            table,
            weights,
            random,
            centers: Vec::new(),
            owner: [vec![0; len], vec![0; len]],
            distance: [vec![far; len], vec![far; len]],
            far,
            loss: Vec::new(),
            best: (f64::INFINITY, Vec::new()),
        };
        while let Some(site) = next.filter(|_| search.centers.len() < k) {
            let (row, center) = (table.row(site, &mut room), search.centers.len() as u32);
            row.iter().enumerate().for_each(|(site, &far)| search.offer(site, center, far));
            search.centers.push(site);
            let masses = costs(Some(weights), &search.distance[0]);
            next = stratified(len, Some(&masses), 1, &mut search.random).pop();
        }
        search.tally();
        search
    }

    /// Tries `count` candidates, and takes the swaps that lower the cost.
    pub fn descend(&mut self, count: usize) {
        self.walk(count, 0.0);
    }

    /// Tries `count` candidates, and takes worse costs too, by a tolerance that falls to none.
    pub fn anneal(&mut self, count: usize) {
        self.walk(count - count / 8, HEAT);
        self.descend(count / 8);
    }

    fn walk(&mut self, count: usize, heat: f64) {
        let len = self.weights.len();
        let (mut room, mut change, mut near) = (vec![0.0; len], Vec::new(), vec![0; len]);
        let mut tried = 0;
        while tried < count {
            // Badly served sites find the missing centers; any site may improve one that is there.
            let masses = costs(Some(self.weights), &self.distance[0]);
            let mut candidates = stratified(len, Some(&masses), DRAWS / 2, &mut self.random);
            if candidates.is_empty() {
                return;
            }
            candidates.extend(stratified(len, None, DRAWS / 2, &mut self.random));
            self.random.shuffle(&mut candidates);
            let left = 1.0 - tried as f64 / count as f64;
            let tolerance = heat * left * left * self.best.0 / self.centers.len() as f64;
            tried += DRAWS;
            for candidate in candidates {
                if self.distance[0][candidate as usize] == 0.0 {
                    continue;
                }
                let row = self.table.row(candidate, &mut room);
                let near = below(row, &self.distance[1], &mut near);
                let (center, change) = self.price(row, near, &mut change);
                if change < tolerance * self.random.f64() {
                    self.swap(center, candidate, row, near);
                    // A swap costs a few tries, and only annealing can make swaps without end.
                    tried += if heat > 0.0 { 3 } else { 0 };
                }
            }
        }
    }

    /// The center that is best given up for a candidate at distances `row`, and the change in cost.
    fn price(&self, row: &[f64], near: &[u32], change: &mut Vec<f64>) -> (u32, f64) {
        change.clone_from(&self.loss);
        let mut gain = 0.0;
        for site in near.iter().map(|&site| site as usize) {
            let (weight, first) = (self.weights[site], self.distance[0][site]);
            let farther = if row[site] > first { row[site] } else { first };
            gain += weight * (farther - row[site]);
            change[self.owner[0][site] as usize] += weight * (farther - self.distance[1][site]);
        }
        let least = (0..).zip(change.iter().copied()).reduce(|a, b| if b.1 < a.1 { b } else { a });
        least.map_or((0, 0.0), |(center, change)| (center, change - gain))
    }

    fn swap(&mut self, center: u32, candidate: u32, row: &[f64], near: &[u32]) {
        self.centers[center as usize] = candidate;
        let (mut orphans, mut count) = (vec![0; row.len()], 0);
        for (site, (&first, &second)) in (0..).zip(self.owner[0].iter().zip(&self.owner[1])) {
            orphans[count] = site;
            count += usize::from((first == center) | (second == center));
        }
        near.iter().for_each(|&site| self.offer(site as usize, center, row[site as usize]));
        self.reassign(&orphans[..count]);
        self.tally();
    }

    /// Finds the two closest centers of `sites` anew.
    fn reassign(&mut self, sites: &[u32]) {
        let (part, len) = (self.table.part(sites), sites.len());
        let [mut row, mut first, mut second] = [(); 3].map(|()| vec![self.far; len]);
        let [mut owner, mut runner_up] = [(); 2].map(|()| vec![0u64; len]);
        for (at, &center) in (0..).zip(&self.centers) {
            self.table.row_of(&part, center, &mut row);
            let states =
                first.iter_mut().zip(&mut second).zip(owner.iter_mut().zip(&mut runner_up));
            dispatch!(_simd => for (((first, second), (owner, runner_up)), &far) in states.zip(&row) {
                let (wins, places) = (far < *first, far < *second);
                let (loser, behind) = if wins { (*owner, *first) } else { (at, far) };
                (*runner_up, *second) = if places { (loser, behind) } else { (*runner_up, *second) };
                (*owner, *first) = if wins { (at, far) } else { (*owner, *first) };
            });
        }
        for (at, site) in sites.iter().map(|&site| site as usize).enumerate() {
            (self.owner[0][site], self.distance[0][site]) = (owner[at] as u32, first[at]);
            (self.owner[1][site], self.distance[1][site]) = (runner_up[at] as u32, second[at]);
        }
    }

    #[inline(always)]
    fn offer(&mut self, site: usize, center: u32, far: f64) {
        if far < self.distance[0][site] {
            self.owner[1][site] = std::mem::replace(&mut self.owner[0][site], center);
            self.distance[1][site] = std::mem::replace(&mut self.distance[0][site], far);
        } else if far < self.distance[1][site] {
            (self.owner[1][site], self.distance[1][site]) = (center, far);
        }
    }

    /// Sums are made afresh, so a price that lost its digits to an outlier cannot spoil `best`.
    fn tally(&mut self) {
        self.loss.clear();
        self.loss.resize(self.centers.len(), 0.0);
        let mut cost = 0.0;
        for (site, weight) in self.weights.iter().enumerate() {
            let (first, second) = (self.distance[0][site], self.distance[1][site]);
            cost += weight * first;
            self.loss[self.owner[0][site] as usize] += weight * (second - first);
        }
        if cost < self.best.0 || self.best.1.is_empty() {
            self.best = (cost, self.centers.clone());
        }
    }
}

/// The positions at which `values` is less than `bars`.
fn below<'a>(values: &[f64], bars: &[f64], room: &'a mut [u32]) -> &'a [u32] {
    let mut count = 0;
    dispatch!(simd => for (run, (values, bars)) in values.chunks(64).zip(bars.chunks(64)).enumerate() {
        let (mut bits, whole) = (0, values.len() / 8 * 8);
        for (part, (values, bars)) in values.chunks_exact(8).zip(bars.chunks_exact(8)).enumerate() {
            let less = f64x8::from_slice(simd, values).simd_lt(f64x8::from_slice(simd, bars));
            bits |= less.to_bitmask() << (8 * part);
        }
        for at in whole..values.len() {
            bits |= u64::from(values[at] < bars[at]) << at;
        }
        for at in ones(bits) {
            room[count] = (64 * run + at) as u32;
            count += 1;
        }
    });
    &room[..count]
}
