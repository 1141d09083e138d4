//! Thresholds and gain from data.

use super::{
    Area, Cells, Encoder, Global, Layer, Mean, OptionalCells, PixelOf, Pool, Statistic, Tuning,
};
use crate::error::{Error, Result, ensure};
use crate::kernels::activate::Activation;
use crate::map::{AsMap, Shape};
use crate::memory::{Arena, room_for};
use crate::templates::AsBank;

/// The thresholds reach this many standard deviations to either side of the mean response.
const REACH: f32 = 2.0;

impl<B, M, K, A, C, const DENSE: bool> Layer<B, M, Pool<K, A>, C, DENSE>
where
    B: AsBank,
    M: Tuning<B::Coefficient> + Copy,
    K: Statistic,
    A: Area,
    C: OptionalCells,
{
    /// `count` sigmoid cells suited to this layer's responses to `samples`: their thresholds divide
    /// two standard deviations about the mean evenly, and each sigmoid rises from 0.27 to 0.73 over
    /// one spacing. Keep the offsets and replace the activation to get other cells.
    ///
    /// # Errors
    /// If there are no samples, the layer refuses one, or the scratch is less than
    /// [`calibration_bytes`](Self::calibration_bytes).
    pub fn calibrate(
        &self,
        samples: &[impl AsMap<Element = PixelOf<B>>],
        count: usize,
        scratch: &mut [u8],
    ) -> Result<Cells<'static>> {
        ensure!(!samples.is_empty() && count > 0, Error::Empty);
        let templates = self.bank.bank().shape().count;
        let mut moment = |about: f32, order: usize| {
            let mut sum = 0.0;
            for sample in samples {
                let mut arena =
                    Arena::scratch(scratch, self.calibration_bytes(sample.view().shape())?)?;
                let moments = arena.take::<f32>(2 * templates);
                self.moments_about(about).apply(sample, moments, arena.rest())?;
                sum += moments[(order - 1) * templates..][..templates].iter().sum::<f32>()
                    / templates as f32;
            }
            Ok(sum / samples.len() as f32)
        };
        let mean = moment(0.0, 1)?;
        let deviation = libm::sqrtf(moment(mean, 2)?);
        // Responses that never vary give no scale, so any will do.
        let deviation = if deviation > 1e-6 * mean.abs() && deviation > 1e-15 {
            deviation
        } else {
            mean.abs().max(1.0)
        };
        let spacing = 2.0 * REACH * deviation / count as f32;
        let first_offset = spacing / 2.0 - mean - REACH * deviation;
        Ok(Cells {
            activation: Activation::Sigmoid { gain: 2.0 / spacing },
            count,
            first_offset,
            spacing,
        })
    }

    /// The scratch that [`calibrate`](Self::calibrate) needs for samples of this shape.
    ///
    /// # Errors
    /// If such a sample does not fit the layer.
    pub fn calibration_bytes(&self, sample: Shape) -> Result<usize> {
        Ok(room_for(&[
            8 * self.bank.bank().shape().count,
            self.moments_about(0.0).scratch_bytes(sample)?,
        ]))
    }

    fn moments_about(&self, centre: f32) -> impl Encoder<Pixel = PixelOf<B>> {
        let placed = Layer::new(&self.bank, self.tuning)
            .stride(self.stride)
            .padding(self.padding[0], self.padding[1]);
        placed.cells(Cells { first_offset: -centre, ..Cells::moments(2) }).pool(Mean, Global)
    }
}
