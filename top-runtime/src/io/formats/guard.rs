//! Contains the decoders that trust their input, and so may panic on a damaged file.

use std::{
    cell::Cell,
    fmt::Display,
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

use super::unreadable;
use crate::io::error::Fault;

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `decode`, which must stay on this thread, and makes its error or its panic the fault of a
/// file in this `format`.
///
/// Only the process's panic hook can keep a panic from being printed. So it is wrapped, once, and
/// still sees every other panic.
pub fn guarded<T, E: Display>(
    format: &str,
    decode: impl FnOnce() -> Result<T, E>,
) -> Result<T, Fault> {
    static WRAP: Once = Once::new();
    WRAP.call_once(|| {
        let hook = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_DECODING.get() {
                hook(info);
            }
        }));
    });
    IS_DECODING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(false);
    outcome
        .map_err(|_| "its data is damaged")
        .map_err(unreadable(format))?
        .map_err(unreadable(format))
}
