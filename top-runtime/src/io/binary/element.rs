//! The types of number in binary files, and how they widen to floats.

use half::f16;

use crate::{Float, io::Values};

/// A NaN with a payload of our own, so that one check finds both kinds of bad element.
const INEXACT: f64 = f64::from_bits(0x7ff8_0000_0000_0001);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Float,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug)]
pub struct Element {
    class: Class,
    /// In bytes.
    pub size: usize,
    is_big_endian: bool,
}

impl Element {
    /// `None` unless an f64 can stand for it.
    pub fn new(class: Class, size: usize, is_big_endian: bool) -> Option<Self> {
        let is_known = [2, 4, 8].contains(&size) || (size == 1 && class != Class::Float);
        is_known.then_some(Self { class, size, is_big_endian })
    }

    /// Whether f32 holds all its values.
    pub fn is_narrow(self) -> bool {
        self.size <= if self.class == Class::Float { 4 } else { 2 }
    }

    /// Whether its bytes are those of an `F`.
    pub fn is<F: Float>(self) -> bool {
        let is_native = self.is_big_endian == cfg!(target_endian = "big");
        self.class == Class::Float && self.size == size_of::<F>() && is_native
    }

    /// Fills `out` with the elements that start every `stride` bytes.
    pub fn decode<F: Float>(self, bytes: &[u8], stride: usize, out: &mut [F]) {
        macro_rules! each {
            ($type:ty, $widen:expr) => {{
                let widen = |mut bytes: [u8; size_of::<$type>()]| {
                    if self.is_big_endian {
                        bytes.reverse();
                    }
                    F::from_f64($widen(<$type>::from_le_bytes(bytes)))
                };
                if stride == self.size {
                    out.iter_mut().zip(bytes.as_chunks().0).for_each(|(x, &b)| *x = widen(b));
                } else {
                    let elements = bytes.chunks(stride).filter_map(<[u8]>::first_chunk);
                    out.iter_mut().zip(elements).for_each(|(x, &b)| *x = widen(b));
                }
            }};
        }
        match (self.class, self.size) {
            (Class::Float, 2) => each!(f16, f16::to_f64_const),
            (Class::Float, 4) => each!(f32, f64::from),
            (Class::Float, _) => each!(f64, f64::from),
            (Class::Signed, 1) => each!(i8, f64::from),
            (Class::Signed, 2) => each!(i16, f64::from),
            (Class::Signed, 4) => each!(i32, f64::from),
            (Class::Signed, _) => each!(i64, exact),
            (Class::Unsigned, 1) => each!(u8, f64::from),
            (Class::Unsigned, 2) => each!(u16, f64::from),
            (Class::Unsigned, 4) => each!(u32, f64::from),
            (Class::Unsigned, _) => each!(u64, exact),
        }
    }

    /// A column of `rows` elements, which start every `stride` bytes.
    pub fn column(self, bytes: &[u8], stride: usize, rows: usize) -> Values {
        fn decoded<F: Float>(element: Element, bytes: &[u8], stride: usize, rows: usize) -> Vec<F> {
            let mut values = vec![F::default(); rows];
            element.decode(bytes, stride, &mut values);
            values
        }
        match self.is_narrow() {
            true => Values::of(decoded::<f32>(self, bytes, stride, rows), 1),
            false => Values::of(decoded::<f64>(self, bytes, stride, rows), 1),
        }
    }
}

/// The integer as an f64, or a NaN that [`flaw`] knows if that would round it.
pub fn exact(integer: impl Into<i128>) -> f64 {
    let integer = integer.into();
    match i32::try_from(integer) {
        Ok(small) => small.into(),
        Err(_) if integer as f64 as i128 == integer => integer as f64,
        Err(_) => INEXACT,
    }
}

/// What is wrong with a value that is not finite.
pub fn flaw(value: f64) -> &'static str {
    match value {
        _ if value.to_bits() == INEXACT.to_bits() => "an integer too large for f64 to hold exactly",
        _ if value.is_nan() => "NaN or missing, not a finite number",
        _ => "infinite, not a finite number",
    }
}
