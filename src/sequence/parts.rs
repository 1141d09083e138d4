//! Pooling by regions that stretch with the sequence.

use crate::element::Element;
use crate::error::{Error, Result, ensure, fits};
use crate::layer::Encoder;
use crate::map::{AsMapMut, MapMut, MapView, Shape};

/// Runs an encoder that pools globally on each of some equal parts of a sequence, so that a
/// sequence of any length gives a map of 1 x parts x features.
///
/// ```
/// use ventral::sequence::{Alphabet, Parts, Sequence};
/// use ventral::{Bank, Encoder, Global, LInf, Layer, Min};
///
/// let dna = |text| Sequence::<4, 32>::spell(Alphabet::DNA, text);
/// let mut storage = [0; 256];
/// let motif = Layer::new(Bank::pack(&mut storage, &[dna("GT")?])?, LInf).pool(Min, Global);
///
/// // The motif is in the last third, however long the sequence.
/// for text in ["AAAAAGT", "AAAAAAAAAAAAAAAAGTAA"] {
///     let mut absent = [0u8; 3];
///     Parts::new(motif, 3, 2).apply(&dna(text)?, &mut absent, &mut [0; 1024])?;
///     assert_eq!(absent, [255, 255, 0]);
/// }
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Parts<E> {
    encoder: E,
    count: usize,
    window: usize,
}

impl<E: Encoder> Parts<E> {
    /// `count` parts for an encoder that looks at `window` cells at a time. Neighbouring parts
    /// overlap so that each placement of the window belongs to exactly one.
    pub const fn new(encoder: E, count: usize, window: usize) -> Self {
        Self { encoder, count, window }
    }

    fn placements(&self, input: Shape) -> Result<usize> {
        ensure!(self.count > 0 && self.window > 0, Error::Empty);
        let shortest = self.window.saturating_add(self.count - 1);
        fits("the length that gives each part a placement", shortest, input.width)?;
        Ok(input.width - self.window + 1)
    }

    /// The shapes of the shortest part and the longest.
    fn extremes(&self, input: Shape) -> Result<[Shape; 2]> {
        let placements = self.placements(input)?;
        let shares = [placements / self.count, placements.div_ceil(self.count)];
        Ok(shares.map(|share| Shape { width: share + self.window - 1, ..input }))
    }
}

impl<E: Encoder> Encoder for Parts<E> {
    type Pixel = E::Pixel;

    fn output_shape(&self, input: Shape) -> Result<Shape> {
        let cell = self.encoder.output_shape(self.extremes(input)?[1])?;
        ensure!(cell.height * cell.width == 1, Error::Parameter("each part must pool globally"));
        Ok(Shape { width: self.count, ..cell })
    }

    fn scratch_bytes(&self, input: Shape) -> Result<usize> {
        let [shortest, longest] = self.extremes(input)?;
        Ok(self.encoder.scratch_bytes(shortest)?.max(self.encoder.scratch_bytes(longest)?))
    }

    fn encode<O: Element>(
        &self,
        input: MapView<E::Pixel>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let placements = self.placements(input.shape())? as u64;
        let mut output = output.shaped(self.output_shape(input.shape())?)?;
        let start = |part: usize| (part as u64 * placements / self.count as u64) as usize;
        for part in 0..self.count {
            let width = start(part + 1) - start(part) + self.window - 1;
            let cells = input.crop(0, start(part), input.shape().height, width)?;
            self.encoder.encode(cells, output.view_mut().crop(0, part, 1, 1)?, scratch)?;
        }
        Ok(())
    }
}
