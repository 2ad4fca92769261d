//! What differs when a relation's sets are shards.

use super::{Relation, Sets};
use crate::{
    Float, Result, Totals,
    cluster::{self, Joined, Shard, not_distributed},
};

impl<F: Float, B: Sets<F>> Relation<'_, F, B> {
    /// That of the queries.
    pub(crate) fn shard(&self) -> Option<&Shard> {
        self.sets.points()?[0].shard()
    }

    /// The sums of the columns of `rows`, over all processes.
    pub(crate) fn total(&self, rows: &[f64], width: usize) -> Result<Vec<f64>> {
        Ok(Totals::of(rows, width, None, 1, None)?.across(self.shard())?.sums())
    }

    /// The answer of all processes together, if the targets are sharded.
    pub(super) fn joined(&self, counting: bool) -> Result<Option<Joined<F>>> {
        let Some(sets) = self.sets.points().filter(|sets| sets[1].shard().is_some()) else {
            return Ok(None);
        };
        let why = "sharded targets need a built-in or proven distance, and no `where`";
        let metric = self.sets.built_in().ok_or_else(|| not_distributed(why))?;
        let measure = self.sets.measure(false)?;
        (F::compiled().join)(&self.request(&*measure), metric, sets, counting).map(Some)
    }

    /// Fails unless this process can search for its queries alone.
    pub(super) fn require_local(&self) -> Result<()> {
        let Some([queries, targets]) = self.sets.points() else { return Ok(()) };
        cluster::require_whole(
            &[targets],
            "among sharded targets, only pairs, counts and sums by query are found",
        )?;
        if self.rules.distinct || self.rules.paired {
            cluster::require_whole(
                &[queries],
                "`distinct` and `paired` need both sets to be numbered alike",
            )?;
        }
        Ok(())
    }

    pub(super) fn require_whole(&self, why: &str) -> Result<()> {
        self.sets.points().map_or(Ok(()), |sets| cluster::require_whole(&sets, why))
    }
}
