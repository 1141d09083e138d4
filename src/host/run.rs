//! Running an encoder with its buffers on the heap.

#[cfg(feature = "std")]
use alloc::vec::Vec;

use super::{MapBuf, zeroed};
use crate::element::Element;
use crate::error::Result;
use crate::layer::Encoder;
use crate::map::{AsMap, AsMapMut};
#[cfg(feature = "std")]
use crate::map::{MapView, Shape};

/// [`Encoder::apply`] without the buffers. Every encoder has these methods.
pub trait Run: Encoder {
    /// The features of one input.
    ///
    /// # Errors
    /// As [`Encoder::apply`].
    fn run<O: Element>(
        &self,
        input: &(impl AsMap<Element = Self::Pixel> + ?Sized),
    ) -> Result<MapBuf<O>> {
        let input = input.view();
        let mut output = MapBuf::zeros(self.output_shape(input.shape())?)?;
        self.encode(input, output.view_mut(), &mut zeroed(self.scratch_bytes(input.shape())?)?)?;
        Ok(output)
    }

    /// The features of many inputs, on rayon's threads. Row `i` of the result holds all of input
    /// `i`'s, as one cell. The inputs may differ in shape if their features do not differ in number.
    ///
    /// # Errors
    /// If there are no inputs, or as [`Encoder::apply`] for any of them.
    #[cfg(feature = "std")]
    fn run_batch<O: Element>(
        &self,
        inputs: &[impl AsMap<Element = Self::Pixel> + Sync],
    ) -> Result<MapBuf<O>>
    where
        Self: Sync,
    {
        let shape = inputs.first().ok_or(crate::Error::Empty)?.view().shape();
        let len = self.output_shape(shape)?.len();
        match self
            .stacked(shape)
            .filter(|_| inputs.iter().all(|input| input.view().shape() == shape))
        {
            Some(stacked) => in_stacks(&stacked, inputs, len),
            None => in_stacks(&self, inputs, len),
        }
    }
}

/// Each input has `len` features.
#[cfg(feature = "std")]
fn in_stacks<E: Encoder + Sync, O: Element>(
    encoder: &E,
    inputs: &[impl AsMap<Element = E::Pixel> + Sync],
    len: usize,
) -> Result<MapBuf<O>> {
    let mut outputs = MapBuf::zeros(Shape::new(inputs.len(), 1, len))?;
    // Smaller stacks rather than idle threads.
    let together = E::STACK.min(inputs.len().div_ceil(rayon::current_num_threads()));
    super::parallel::for_each_share(outputs.as_mut_slice(), together * len, |first, outputs| {
        let (mut shape, mut scratch, mut stack) = (None, Vec::new(), Vec::new());
        let inputs = inputs[first * together..].chunks(together);
        for (inputs, output) in inputs.zip(outputs.chunks_mut(together * len)) {
            let input =
                if let [input] = inputs { input.view() } else { stacked(inputs, &mut stack)? };
            if shape.replace(input.shape()) != Some(input.shape()) {
                scratch = zeroed(encoder.scratch_bytes(input.shape())?)?;
            }
            encoder.encode(input, output.view_mut(), &mut scratch)?;
        }
        Ok(())
    })?;
    Ok(outputs)
}

#[cfg(feature = "std")]
fn stacked<'a, T: Copy>(
    inputs: &[impl AsMap<Element = T>],
    stack: &'a mut Vec<T>,
) -> Result<MapView<'a, T>> {
    let shape = inputs[0].view().shape();
    stack.clear();
    for input in inputs.iter().map(AsMap::view) {
        shape.expect(
            input.shape(),
            ["an image's height", "an image's width", "an image's number of channels"],
        )?;
        input.rows().for_each(|row| stack.extend_from_slice(row));
    }
    MapView::new(stack, Shape { height: inputs.len() * shape.height, ..shape })
}

impl<E: Encoder + ?Sized> Run for E {}
