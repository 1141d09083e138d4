//! Gabor templates: waves under a Gaussian envelope, the most tolerant of shift and scale together.

use core::f32::consts::{PI, TAU};

use super::{Bank, BankBuilder, BankShape};
use crate::element::Weight;
use crate::error::{Error, Result, ensure};
use crate::map::Shape;

/// One Gabor template. Lengths are in cells and angles in radians.
///
/// ```
/// use ventral::templates::Gabor;
/// use ventral::{Bank, BankShape, Shape};
///
/// // Two scales, four orientations, and an even and an odd phase.
/// let family = Gabor::family(&[4.0, 8.0], 4, 2);
/// let mut storage = [0; BankShape::new(16, Shape::new(11, 11, 1)).storage_bytes::<f32>()];
/// let bank = Bank::<f32>::gabors(&mut storage, 11, family)?;
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gabor {
    /// The wave's period.
    pub wavelength: f32,
    /// The direction in which it runs, clockwise from the right: at 0 the stripes are upright.
    pub orientation: f32,
    /// 0 for a bar through the centre, a right angle for an edge.
    pub phase: f32,
    /// The envelope's standard deviation across the stripes.
    pub sigma: f32,
    /// That, over the standard deviation along the stripes.
    pub aspect: f32,
}

impl Gabor {
    /// With a round envelope of about an octave's bandwidth.
    pub const fn new(wavelength: f32, orientation: f32, phase: f32) -> Self {
        Self { wavelength, orientation, phase, sigma: 0.56 * wavelength, aspect: 1.0 }
    }

    /// For each wavelength, each of `orientations` around a half turn, and for each of those, each of
    /// `phases` around a half period. The other halves are the same templates negated.
    pub fn family(
        wavelengths: &[f32],
        orientations: usize,
        phases: usize,
    ) -> impl Iterator<Item = Self> + Clone {
        let angles = |count: usize| (0..count).map(move |index| PI * index as f32 / count as f32);
        wavelengths.iter().flat_map(move |wavelength| {
            angles(orientations).flat_map(move |orientation| {
                angles(phases).map(move |phase| Self::new(*wavelength, orientation, phase))
            })
        })
    }

    /// Its value at this offset from the centre, before it is standardised.
    pub fn at(&self, down: f32, right: f32) -> f32 {
        let (sine, cosine) = libm::sincosf(self.orientation);
        let (across, along) =
            (right * cosine + down * sine, self.aspect * (down * cosine - right * sine));
        libm::expf(-(across * across + along * along) / (2.0 * self.sigma * self.sigma))
            * libm::cosf(TAU * across / self.wavelength + self.phase)
    }

    /// Its values on a square, with zero mean and unit length, and the largest of their magnitudes.
    fn standardised(self, side: usize) -> (impl Fn(usize, usize, usize) -> f32, f32) {
        let centre = (side as f32 - 1.0) / 2.0;
        let raw = move |y: usize, x: usize| self.at(y as f32 - centre, x as f32 - centre);
        let values = || (0..side * side).map(|index| raw(index / side, index % side));
        let mean = values().sum::<f32>() / (side * side) as f32;
        let (squares, peak) =
            values().map(|value| value - mean).fold((0.0, 0f32), |(squares, peak), value| {
                (squares + value * value, peak.max(value.abs()))
            });
        // A wave that the grid only meets at its zeros leaves rounding noise, not a template.
        let gain = if peak < 1e-4 { 0.0 } else { 1.0 / libm::sqrtf(squares) };
        (move |y, x, _| (raw(y, x) - mean) * gain, peak * gain)
    }
}

impl<'a, C: Weight> Bank<'a, C> {
    /// These Gabor templates on `side` x `side` cells, each with zero mean and unit length, for `f32`
    /// or `i8`.
    ///
    /// # Errors
    /// If there are none, a parameter is not finite or a length not positive, or the storage is too small.
    pub fn gabors(
        storage: &'a mut [u8],
        side: usize,
        gabors: impl IntoIterator<Item = Gabor, IntoIter: Clone>,
    ) -> Result<Self> {
        let gabors = gabors.into_iter();
        let valid = gabors.clone().all(|gabor| {
            gabor.wavelength > 0.0 && gabor.sigma > 0.0 && gabor.at(1.0, 1.0).is_finite()
        });
        ensure!(
            valid,
            Error::Parameter("a Gabor template needs finite parameters and positive lengths")
        );
        let mut builder = BankBuilder::new(
            storage,
            BankShape::new(gabors.clone().count(), Shape::new(side, side, 1)),
        )?;
        builder.set_range(
            gabors.clone().map(|gabor| gabor.standardised(side).1).fold(1e-6, f32::max),
        )?;
        for (index, gabor) in gabors.enumerate() {
            builder.set_with(index, 0, gabor.standardised(side).0)?;
        }
        Ok(builder.finish())
    }
}
