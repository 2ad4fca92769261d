//! Arithmetic, value by value. Scalars repeat over rows, and columns along the rows of points.

use std::borrow::Cow;

use super::{Array, Element, Shape};
use crate::{Result, simd::dispatch};

/// `formula` of each value of the `inputs`. A bool is 0 or 1.
pub fn map<'a, const N: usize>(
    inputs: [Array<'a>; N],
    formula: impl Fn([f64; N]) -> f64 + Send + Sync + 'a,
) -> Result<Array<'a>> {
    /// As arguments, the slices are known to be apart and equally long, so the loop is vectorized.
    #[inline(always)]
    fn each<const N: usize>(
        inputs: &[Cow<[f64]>],
        formula: &impl Fn([f64; N]) -> f64,
        out: &mut [f64],
    ) {
        let (len, mut slices) = (out.len(), [&[][..]; N]);
        slices.iter_mut().zip(&inputs[..N]).for_each(|(slice, input)| *slice = &input[..len]);
        for at in 0..len {
            out[at] = formula(std::array::from_fn(|input| slices[input][at]));
        }
    }
    map_blocks(inputs.into(), move |inputs, out| {
        vectorized(
            #[inline(always)]
            || each(inputs, &formula, out),
        );
    })
}

/// Runs `loops`, which should be `#[inline(always)]`, compiled for the instruction set in use.
#[inline(always)]
pub fn vectorized(loops: impl FnOnce()) {
    dispatch!(_simd => loops());
}

/// Like [`map`], but `formula` gets a block of values of each input, and fills a block as long.
pub fn map_blocks<'a>(
    inputs: Vec<Array<'a>>,
    formula: impl Fn(&[Cow<[f64]>], &mut [f64]) + Send + Sync + 'a,
) -> Result<Array<'a>> {
    let shape = Shape::shared(&inputs)?;
    let width = shape.width();
    Ok(Array::new(shape, move |block, out| {
        let values = inputs.iter().map(|input| input.view(block, width));
        formula(&values.collect::<Result<Vec<_>>>()?, out);
        Ok(())
    }))
}

/// The dot product of each row of `a` with that of `b`.
pub fn dot<'a>(a: Array<'a>, b: Array<'a>) -> Result<Array<'a>> {
    let products = map([a, b], |[a, b]| a * b)?;
    let width = products.shape.width();
    Ok(Array::new(Shape { dim: None, ..products.shape.clone() }, move |block, out| {
        let products = products.load(block, width)?;
        out.iter_mut()
            .zip(products.chunks_exact(width))
            .for_each(|(out, row)| *out = row.iter().sum());
        Ok(())
    }))
}

impl Array<'_> {
    /// The same values, which are the result of int arithmetic: one that is no int is an error.
    pub fn ints(self) -> Self {
        Self::new(self.shape.clone(), move |block, out| {
            self.source.fill(block, out)?;
            let unfit = out.iter().find(|&&value| i64::from_number(value).is_none());
            unfit.map_or(Ok(()), |&value| Err(self.shape.unfit(value, i64::RANGE)))
        })
    }
}
