//! Sizes, and how much memory this machine has.

use std::{fmt, sync::LazyLock};

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// 1,024 bytes.
pub const KIB: usize = 1 << 10;
/// 1,024 KiB.
pub const MIB: usize = 1 << 20;
/// 1,024 MiB.
pub const GIB: usize = 1 << 30;

/// A number of bytes that displays in the unit that suits it.
#[derive(Clone, Copy, Debug)]
pub struct Bytes(pub usize);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")];
        f.pad(&match units.into_iter().find(|&(unit, _)| self.0 >= unit) {
            Some((unit, name)) => format!("{:.1} {name}", self.0 as f64 / unit as f64),
            None => format!("{} B", self.0),
        })
    }
}

/// Installed memory, or the container's limit if that is lower. Unlike free memory it does not
/// vary from run to run, so neither do plans.
static MACHINE: LazyLock<usize> = LazyLock::new(|| {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let total = System::new_with_specifics(ram).map(|system| {
        system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
    });
    total.map_or(2 * GIB, |total| usize::try_from(total).unwrap_or(usize::MAX))
});

/// The working memory of a relation that states no budget.
pub(crate) fn default_budget() -> usize {
    *MACHINE / 4
}

/// The size above which a result is refused.
pub(crate) fn result_limit() -> usize {
    *MACHINE / 2
}
