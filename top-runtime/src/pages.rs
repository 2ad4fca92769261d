//! Memory on huge pages, outside the global allocator.
//!
//! The system clears each page that it hands out, whole. So a few are kept for the next array.

use std::{
    collections::VecDeque,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use memmap2::MmapMut;

use crate::{MIB, lock::lock};

pub const HUGE_PAGE: usize = 2 * MIB;
/// The most bytes that are kept, in all and as one mapping.
const SPARE_BYTES: usize = 16 * MIB;
const SPARE_MAPPING: usize = 4 * MIB;

static SPARE: Mutex<VecDeque<MmapMut>> = Mutex::new(VecDeque::new());
static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// The most bytes in use outside the global allocator since the last call.
pub fn take_mapped_peak() -> usize {
    PEAK.swap(IN_USE.load(Relaxed), Relaxed)
}

/// Whole pages. They are absent only while they are dropped.
pub struct Pages(Option<MmapMut>);

impl Pages {
    /// Pages whose first `bytes` are 0. Fails if the system refuses the memory.
    pub fn zeroed(bytes: usize) -> std::io::Result<Self> {
        let len = bytes.div_ceil(HUGE_PAGE).saturating_mul(HUGE_PAGE);
        let pages = match take_spare(len) {
            Some(mut pages) => {
                pages[..bytes].fill(0);
                pages
            }
            None => {
                let pages = MmapMut::map_anon(len)?;
                #[cfg(target_os = "linux")]
                let _only_a_hint = pages.advise(memmap2::Advice::HugePage);
                pages
            }
        };
        PEAK.fetch_max(IN_USE.fetch_add(len, Relaxed) + len, Relaxed);
        Ok(Self(Some(pages)))
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.0.as_deref().unwrap_or_default()
    }

    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.0.as_deref_mut().unwrap_or_default()
    }
}

/// Without one of this length, others make way for the new one, so that spares raise no peak.
fn take_spare(len: usize) -> Option<MmapMut> {
    let mut spare = lock(&SPARE);
    if let Some(at) = spare.iter().rposition(|pages| pages.len() == len) {
        return spare.remove(at);
    }
    let mut freed = 0;
    while freed < len {
        freed += spare.pop_front()?.len();
    }
    None
}

impl Drop for Pages {
    fn drop(&mut self) {
        let Some(pages) = self.0.take() else { return };
        IN_USE.fetch_sub(pages.len(), Relaxed);
        if pages.len() <= SPARE_MAPPING {
            let mut spare = lock(&SPARE);
            spare.push_back(pages);
            while spare.iter().map(|pages| pages.len()).sum::<usize>() > SPARE_BYTES {
                spare.pop_front();
            }
        }
    }
}
