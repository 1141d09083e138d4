//! How often each word of a dictionary occurs, by one histogram cell per word.

use std::vec::Vec;

use bytemuck::cast_slice;

use super::dictionary::{Code, Dictionary};
use crate::error::Result;
use crate::host::{BankBuf, Run};
use crate::map::{MapView, Shape};
use crate::templates::AsBank;
use crate::{Activation, Cells, Global, L2, Layer, Mean};

/// Placements per call of a layer, so that scratch does not grow with the sequence.
const STRETCH: usize = 256;

/// Fires on any distance but 0. The least between two words is far above this threshold.
const DIFFERS: Cells = Cells { first_offset: -1e-6, ..Cells::single(Activation::Step) };

/// Counting asks only whether a distance is 0, so a symbol can be the two bytes of its code, where
/// a spelled one takes a byte for every letter of the alphabet.
#[derive(Clone, Debug)]
pub(super) struct Spectrum(Vec<BankBuf<u8>>);

fn as_map(codes: &[Code]) -> MapView<'_, u8> {
    MapView::packed(cast_slice(codes), Shape::new(1, codes.len(), size_of::<Code>()))
}

impl Spectrum {
    pub fn new(dictionary: &Dictionary) -> Result<Self> {
        let banks = (1..=dictionary.architecture().levels.len()).map(|length| {
            BankBuf::pack(&dictionary.coded_words(length)?.map(as_map).collect::<Vec<_>>())
        });
        Ok(Self(banks.collect::<Result<_>>()?))
    }

    /// The words of all levels.
    pub fn len(&self) -> usize {
        self.0.iter().map(|bank| bank.bank().shape().count).sum()
    }

    /// Each word's length.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        let shapes = self.0.iter().map(|bank| bank.bank().shape());
        shapes.flat_map(|shape| core::iter::repeat_n(shape.window.width, shape.count))
    }

    /// Adds the occurrences in `codes` to `counts`, which has an element per word.
    pub fn count(&self, codes: &[Code], counts: &mut [f32]) -> Result<()> {
        let mut first_word = 0;
        for (length, bank) in (1..=codes.len()).zip(&self.0) {
            let layer = Layer::new(bank, L2).cells(DIFFERS).pool(Mean, Global);
            let all = codes.len() - length + 1;
            for start in (0..all).step_by(STRETCH) {
                let placements = STRETCH.min(all - start);
                let shares =
                    layer.run::<f32>(&as_map(&codes[start..][..placements + length - 1]))?;
                for (count, differing) in counts[first_word..].iter_mut().zip(shares.as_slice()) {
                    *count += ((1.0 - differing) * placements as f32 + 0.5) as i32 as f32;
                }
            }
            first_word += bank.bank().shape().count;
        }
        Ok(())
    }
}
