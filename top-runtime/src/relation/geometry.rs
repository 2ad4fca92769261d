//! The reads of a relation that particles need: shifts, deltas and radial sums.

use super::{Relation, Sets};
use crate::{
    Error, Float, PairBlock, Points, Result,
    buffer::Buffer,
    search::Radial,
    vector::{minus, padded},
};

impl<F: Float, B: Sets<F>> Relation<'_, F, B> {
    /// For each of the [`pairs`](Self::pairs), how many times each lattice vector is added to its
    /// target to give the image that was measured. In open space all are 0.
    pub fn shifts(&self) -> Result<Vec<[i32; 3]>> {
        self.shift_buffer().map(Buffer::into_vec)
    }

    pub(crate) fn shift_buffer(&self) -> Result<Buffer<[i32; 3]>> {
        self.solve(|solver, request| solver.shifts(request))
    }

    /// For each of the [`pairs`](Self::pairs), its query minus the image of its target, row after row.
    pub fn deltas(&self) -> Result<Vec<f64>> {
        self.require_local()?;
        let (pairs, sets, dim) = (self.pairs()?, self.points()?, self.dim()?);
        let mut deltas = Vec::with_capacity(pairs.len() * dim);
        for (&query, &target) in pairs.query().iter().zip(pairs.target()) {
            deltas.extend((0..dim).map(|axis| gap(sets, query, target, axis)));
        }
        if let Some(lattice) = self.sets.measure(false)?.lattice() {
            for (delta, shift) in
                deltas.chunks_exact_mut(dim).zip(self.shift_buffer()?.iter().copied())
            {
                delta.copy_from_slice(&minus(padded(delta), lattice.offset(shift))[..dim]);
            }
        }
        Ok(deltas)
    }

    /// For each query, the sum over its pairs of `term` of their squared distance, such as an energy.
    ///
    /// Under a Verlet list a set against itself takes no square root, and computes each term once for
    /// both ends. The pairs are the same under every plan, but the sums may then differ by rounding,
    /// and `term` may also be given squares beyond the radius, whose values are dropped.
    pub fn sum_radial(&self, term: impl Fn(f64) -> f64 + Sync) -> Result<Vec<f64>> {
        self.radial(&Radial { factor: &by_block(term), times_delta: false })
    }

    /// Like [`sum_radial`](Self::sum_radial), but each term is the pair's delta times `factor` of its
    /// squared distance, such as a central force.
    pub fn sum_deltas(&self, factor: impl Fn(f64) -> f64 + Sync) -> Result<Points<'static, F>> {
        let sums = self.radial(&Radial { factor: &by_block(factor), times_delta: true })?;
        Points::new(sums.into_iter().map(F::from_f64).collect::<Vec<_>>(), self.dim()?)
    }

    pub(crate) fn radial(&self, radial: &Radial) -> Result<Vec<f64>> {
        if radial.times_delta {
            self.require_whole("deltas need both points")?;
        }
        if self.shard().is_none()
            && let Some(sums) = self.solve(|solver, request| solver.radial(request, radial))?
        {
            return Ok(sums);
        }
        let sets = radial.times_delta.then(|| self.points()).transpose()?;
        let dim = sets.map_or(1, |[queries, _]| queries.dim());
        self.sum_by_query(dim, |pairs, terms| {
            let (len, mut factors) = (pairs.query.len(), [0.0; PairBlock::MAX]);
            let squares: Vec<_> =
                pairs.distance.iter().map(|distance| distance * distance).collect();
            (radial.factor)(&squares, &mut factors[..len]);
            for (axis, terms) in terms.chunks_exact_mut(len).enumerate() {
                for (pair, term) in terms.iter_mut().enumerate() {
                    *term = factors[pair]
                        * match sets {
                            None => 1.0,
                            Some(_) if !pairs.delta.is_empty() => pairs.delta[pair * dim + axis],
                            Some(sets) => gap(sets, pairs.query[pair], pairs.target[pair], axis),
                        };
                }
            }
        })
    }

    /// The number of coordinates of a query.
    pub(crate) fn dim(&self) -> Result<usize> {
        Ok(self.points()?[0].dim())
    }

    fn points(&self) -> Result<[&Points<'_, F>; 2]> {
        self.sets.points().ok_or_else(|| Error::Invalid("only points have deltas".into()))
    }
}

fn gap<F: Float>([queries, targets]: [&Points<F>; 2], query: u32, target: u32, axis: usize) -> f64 {
    queries.row(query as usize)[axis].to_f64() - targets.row(target as usize)[axis].to_f64()
}

fn by_block(function: impl Fn(f64) -> f64 + Sync) -> impl Fn(&[f64], &mut [f64]) + Sync {
    move |squares, values| {
        crate::array::vectorized(
            #[inline(always)]
            || {
                values
                    .iter_mut()
                    .zip(squares)
                    .for_each(|(value, &square)| *value = function(square))
            },
        );
    }
}
