//! Arithmetic, value by value. Scalars repeat over rows, and columns along the rows of points.

use super::block::by_width;
use super::{Array, Shape, View};
use crate::{Result, simd::dispatch};

/// `formula` of each value of the `inputs`. A bool is 0 or 1.
pub fn map<'a, const N: usize>(
    inputs: [Array<'a>; N],
    formula: impl Fn([f64; N]) -> f64 + Send + Sync + 'a,
) -> Result<Array<'a>> {
    /// As arguments, the slices are known to be apart and equally long, so the loop is vectorized.
    #[inline(always)]
    fn each<const N: usize>(
        inputs: &[View; N],
        formula: &impl Fn([f64; N]) -> f64,
        out: &mut [f64],
    ) {
        let (len, mut slices) = (out.len(), [&[][..]; N]);
        slices.iter_mut().zip(inputs).for_each(|(slice, input)| *slice = &input[..len]);
        for at in 0..len {
            out[at] = formula(std::array::from_fn(|input| slices[input][at]));
        }
    }
    let shape = Shape::shared(&inputs)?;
    let width = shape.width();
    Ok(Array::new(shape, move |block, out| {
        let mut views = [const { View::Lent(&[]) }; N];
        for at in 0..N {
            views[at] = inputs[at].view(block, width)?;
        }
        vectorized(
            #[inline(always)]
            || each(&views, &formula, out),
        );
        Ok(())
    }))
}

/// Runs `loops`, which should be `#[inline(always)]`, compiled for the instruction set in use.
#[inline(always)]
pub fn vectorized<T>(loops: impl FnOnce() -> T) -> T {
    dispatch!(_simd => loops())
}

/// Like [`map`], but `formula` gets a block of values of each input, and fills a block as long.
pub fn map_blocks<'a>(
    inputs: Vec<Array<'a>>,
    formula: impl Fn(&[View], &mut [f64]) + Send + Sync + 'a,
) -> Result<Array<'a>> {
    let shape = Shape::shared(&inputs)?;
    let width = shape.width();
    Ok(Array::new(shape, move |block, out| {
        match &inputs[..] {
            [only] => formula(&[only.view(block, width)?], out),
            _ => {
                let views = inputs.iter().map(|input| input.view(block, width));
                formula(&views.collect::<Result<Vec<_>>>()?, out);
            }
        }
        Ok(())
    }))
}

/// The dot product of each row of `a` with that of `b`.
pub fn dot<'a>(a: Array<'a>, b: Array<'a>) -> Result<Array<'a>> {
    #[inline(always)]
    fn add_rows(products: &[f64], out: &mut [f64], width: usize) {
        let rows = products.chunks_exact(width);
        out.iter_mut().zip(rows).for_each(|(out, row)| *out = row.iter().sum());
    }
    let products = map([a, b], |[a, b]| a * b)?;
    let width = products.shape.width();
    Ok(Array::new(Shape { dim: None, ..products.shape.clone() }, move |block, out| {
        let products = products.view(block, width)?;
        by_width!(width, add_rows(&products, out));
        Ok(())
    }))
}

impl Array<'_> {
    /// The same values, which are the result of int arithmetic: one that is no int is an error.
    pub fn ints(self) -> Self {
        Self::new(self.shape.clone(), move |block, out| {
            self.fill(block, out)?;
            self.shape.require::<i64>(out)
        })
    }
}
