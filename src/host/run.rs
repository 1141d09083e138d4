//! Running an encoder with its buffers on the heap.

use std::vec::Vec;

use rayon::prelude::*;

use super::{MapBuf, zeroed};
use crate::element::Element;
use crate::error::{Error, Result};
use crate::layer::Encoder;
use crate::map::{AsMap, AsMapMut, Shape};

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
    fn run_batch<O: Element>(
        &self,
        inputs: &[impl AsMap<Element = Self::Pixel> + Sync],
    ) -> Result<MapBuf<O>>
    where
        Self: Sync,
    {
        let len = self.output_shape(inputs.first().ok_or(Error::Empty)?.view().shape())?.len();
        let mut outputs = MapBuf::zeros(Shape::new(inputs.len(), 1, len))?;
        let jobs = inputs.par_iter().zip(outputs.as_mut_slice().par_chunks_mut(len));
        jobs.try_for_each_init(
            || (None, Vec::new()),
            |(shape, scratch), (input, output)| {
                let input = input.view();
                if shape.replace(input.shape()) != Some(input.shape()) {
                    *scratch = zeroed(self.scratch_bytes(input.shape())?)?;
                }
                self.encode(input, output.view_mut(), scratch)
            },
        )?;
        Ok(outputs)
    }
}

impl<E: Encoder + ?Sized> Run for E {}
