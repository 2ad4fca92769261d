//! The two coordinate types.

use std::{fmt, ops};

use crate::{buffer::Plain, compiled::Compiled};

/// `f32` or `f64`.
pub trait Float:
    Plain
    + Default
    + PartialOrd
    + fmt::Debug
    + fmt::Display
    + ops::Add<Output = Self>
    + ops::Sub<Output = Self>
    + ops::Mul<Output = Self>
    + ops::Div<Output = Self>
    + ops::Neg<Output = Self>
    + 'static
{
    /// The type's name.
    const NAME: &'static str;

    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;

    /// The same value, exactly.
    fn to_f64(self) -> f64;

    /// The kernels, compiled once in this crate. No other crate can name the type, which seals the trait.
    #[doc(hidden)]
    fn compiled() -> &'static Compiled<Self>;
}

macro_rules! impl_float {
    ($($float:ident)*) => {$(
        impl Float for $float {
            const NAME: &'static str = stringify!($float);

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(never)]
            fn compiled() -> &'static Compiled<Self> {
                static COMPILED: Compiled<$float> = Compiled::new();
                &COMPILED
            }
        }
    )*};
}
impl_float!(f32 f64);
