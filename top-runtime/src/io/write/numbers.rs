//! Runs of numbers of any type that a result can have.

use zerocopy::IntoBytes;

use super::sheet::Cell;

macro_rules! numbers {
    ($($variant:ident($type:ty) as $code:literal, $cell:expr;)*) => {
        /// A borrowed run of numbers of one type. Slices convert with `into`.
        #[derive(Clone, Copy, Debug)]
        pub enum Numbers<'a> {
            $(#[doc = concat!("`", stringify!($type), "` values.")] $variant(&'a [$type]),)*
        }

        $(impl<'a> From<&'a [$type]> for Numbers<'a> {
            fn from(values: &'a [$type]) -> Self {
                Self::$variant(values)
            }
        })*

        impl<'a> Numbers<'a> {
            pub(super) fn len(self) -> usize {
                match self { $(Self::$variant(values) => values.len(),)* }
            }

            pub(super) fn bytes(self) -> &'a [u8] {
                match self { $(Self::$variant(values) => values.as_bytes(),)* }
            }

            /// NumPy's letter for the type, and its size.
            pub(super) fn code(self) -> (char, usize) {
                match self { $(Self::$variant(_) => ($code, size_of::<$type>()),)* }
            }

            pub(super) fn cell(self, index: usize) -> Cell<'a> {
                match self { $(Self::$variant(values) => $cell(values[index]),)* }
            }

            /// A cell of the type that all its cells have.
            pub(super) fn sample(self) -> Cell<'a> {
                match self { $(Self::$variant(_) => $cell(<$type>::default()),)* }
            }
        }
    };
}

numbers! {
    F32(f32) as 'f', Cell::F32;
    F64(f64) as 'f', Cell::F64;
    I64(i64) as 'i', Cell::Int;
    U32(u32) as 'u', |x| Cell::Int(i64::from(x));
    // Signed, since NumPy turns arithmetic on mixed 64-bit integers into floats.
    Usize(usize) as 'i', |x| Cell::Int(x as i64);
    Bool(bool) as 'b', Cell::Bool;
}
