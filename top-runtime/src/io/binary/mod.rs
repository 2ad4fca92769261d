//! Formats that store numbers as bytes.

pub mod array;
pub mod columns;
pub mod element;
pub mod npy;
pub mod vecs;

/// The little-endian `u32` that starts `at` a byte, if it is all there.
pub fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}
