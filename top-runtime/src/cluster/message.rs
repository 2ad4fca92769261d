//! Arrays of numbers on their way between processes.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{Error, Result};

/// Arrays that are taken out in the order they were put in.
#[derive(Clone, Default)]
pub struct Message {
    pub bytes: Vec<u8>,
    taken: usize,
}

impl From<Vec<u8>> for Message {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, taken: 0 }
    }
}

impl Message {
    #[must_use]
    pub fn with<T: IntoBytes + Immutable>(mut self, values: &[T]) -> Self {
        self.bytes.reserve_exact(8 + size_of_val(values));
        self.bytes.extend((values.len() as u64).to_ne_bytes());
        self.bytes.extend(values.as_bytes());
        self
    }

    pub fn take<T: FromBytes + IntoBytes + Copy>(&mut self) -> Result<Vec<T>> {
        let garbled = || Error::Cluster("the processes are not running the same job".into());
        let (len, rest) = self.bytes[self.taken..].split_first_chunk().ok_or_else(garbled)?;
        let len = u64::from_ne_bytes(*len) as usize;
        let bytes = rest.get(..len.saturating_mul(size_of::<T>())).ok_or_else(garbled)?;
        let mut values = vec![T::new_zeroed(); len];
        values.as_mut_bytes().copy_from_slice(bytes);
        self.taken += 8 + bytes.len();
        Ok(values)
    }
}
