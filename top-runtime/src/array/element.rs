//! The types that a column can hold.

use zerocopy::{FromBytes, IntoBytes};

use crate::Float;

/// The largest int of the language. Arithmetic runs on `f64`, which holds every integer up to it.
const LARGEST_INT: f64 = ((1u64 << 53) - 1) as f64;

/// What a column can hold: `f32`, `f64`, `i64` or `bool`.
pub trait Element: Copy + Default + PartialOrd + Send + Sync + 'static {
    /// What its values are, for an error.
    const RANGE: &'static str;

    /// Its value in arithmetic. A bool is 0 or 1.
    fn to_number(self) -> f64;

    /// The value that `number` stands for, if there is one.
    fn from_number(number: f64) -> Option<Self>;

    /// The same values, for code that is not generic.
    fn slice(values: &[Self]) -> Slice<'_>;

    /// The same room, for code that is not generic.
    fn slice_mut(values: &mut [Self]) -> SliceMut<'_>;
}

/// Values of any [`Element`]. Loops that take these are compiled in this crate, not in the user's.
#[derive(Clone, Copy)]
pub enum Slice<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
    Ints(&'a [i64]),
    Bools(&'a [bool]),
}

/// Room for values of any [`Element`].
pub enum SliceMut<'a> {
    F32(&'a mut [f32]),
    F64(&'a mut [f64]),
    Ints(&'a mut [i64]),
    Bools(&'a mut [bool]),
}

/// Runs `$body` on the values of a [`Slice`] or a [`SliceMut`].
macro_rules! typed {
    ($kind:ident, $slice:expr, |$values:ident| $body:expr) => {
        match $slice {
            $kind::F32($values) => $body,
            $kind::F64($values) => $body,
            $kind::Ints($values) => $body,
            $kind::Bools($values) => $body,
        }
    };
}
pub(super) use typed;

impl Slice<'_> {
    pub(super) fn part(self, range: std::ops::Range<usize>) -> Self {
        typed!(Slice, self, |values| Element::slice(&values[range]))
    }
}

const SAME_TYPE: &str = "a float is the type of its size";

impl<F: Float> Element for F {
    const RANGE: &'static str = "a number";

    #[inline]
    fn to_number(self) -> f64 {
        self.to_f64()
    }

    #[inline]
    fn from_number(number: f64) -> Option<Self> {
        (!number.is_nan()).then(|| F::from_f64(number))
    }

    fn slice(values: &[Self]) -> Slice<'_> {
        match size_of::<F>() {
            4 => Slice::F32(FromBytes::ref_from_bytes(values.as_bytes()).expect(SAME_TYPE)),
            _ => Slice::F64(FromBytes::ref_from_bytes(values.as_bytes()).expect(SAME_TYPE)),
        }
    }

    fn slice_mut(values: &mut [Self]) -> SliceMut<'_> {
        match size_of::<F>() {
            4 => SliceMut::F32(FromBytes::mut_from_bytes(values.as_mut_bytes()).expect(SAME_TYPE)),
            _ => SliceMut::F64(FromBytes::mut_from_bytes(values.as_mut_bytes()).expect(SAME_TYPE)),
        }
    }
}

impl Element for i64 {
    const RANGE: &'static str = "an int, whose size is below 2^53";

    #[inline]
    fn to_number(self) -> f64 {
        self as f64
    }

    #[inline]
    fn from_number(number: f64) -> Option<Self> {
        (number.abs() <= LARGEST_INT).then_some(number as i64)
    }

    fn slice(values: &[Self]) -> Slice<'_> {
        Slice::Ints(values)
    }

    fn slice_mut(values: &mut [Self]) -> SliceMut<'_> {
        SliceMut::Ints(values)
    }
}

impl Element for bool {
    const RANGE: &'static str = "a bool";

    #[inline]
    fn to_number(self) -> f64 {
        self.into()
    }

    #[inline]
    fn from_number(number: f64) -> Option<Self> {
        Some(number != 0.0)
    }

    fn slice(values: &[Self]) -> Slice<'_> {
        Slice::Bools(values)
    }

    fn slice_mut(values: &mut [Self]) -> SliceMut<'_> {
        SliceMut::Bools(values)
    }
}
