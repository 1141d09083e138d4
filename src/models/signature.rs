//! The Hubel-Wiesel module of i-theory, over a whole image.

use crate::distance::distance;
use crate::element::Element;
use crate::error::{Error, Result, ensure, same};
use crate::layer::{Cells, Dot, Encoder, Layer, PixelOf, Pooling, Region, Tuning};
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::memory::{Arena, room_for};
use crate::metric::L1;
use crate::templates::AsBank;

/// Images that share one pass over the orbits.
const STACK: usize = 64;

/// The signature `mu[k][n] = mean over g of sigma(<image, g t_k> - threshold_n)`, for the orbits `g t_k`
/// of a bank. It does not change when the image is transformed by a member of the orbits' group.
///
/// The image has the templates' shape. The output has one row of `k` sites with `n` channels. Several
/// images stacked on top of each other give one row each, and are much faster than one by one.
/// For local modules, give a [`Layer`] the same bank and cells.
///
/// ```
/// use ventral::models::{Signature, signature_distance};
/// use ventral::templates::{CyclicShifts, Warp};
/// use ventral::{Bank, Dot, Encoder, Map};
///
/// let templates = [Map::<f32, 6, 6>::from_fn(|y, x, _| ((y * y + 3 * x) % 5) as f32 - 2.0)];
/// let (mut storage, mut scratch) = ([0; 4096], [0; 4096]);
/// let orbits = Bank::<i8>::orbits(&mut storage, &templates, &CyclicShifts::new(6, 6))?;
///
/// let image = Map::<u8, 6, 6>::from_fn(|y, x, _| (40 * y + x * x) as u8);
/// let signature = Signature::calibrated(orbits, Dot, &[&image], 8, &mut scratch)?;
/// let mut shifted = image.clone();
/// Warp::cyclic_shift(2.0, 3.0).apply(&image, &mut shifted)?;
///
/// let (mut before, mut after) = ([0f32; 8], [0f32; 8]);
/// signature.apply(&image, &mut before, &mut scratch)?;
/// signature.apply(&shifted, &mut after, &mut scratch)?;
/// assert_eq!(signature_distance(&before, &after)?, 0.0);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Signature<'a, B, M = Dot> {
    orbits: B,
    tuning: M,
    cells: Cells<'a>,
    pooling: Pooling,
    binned: bool,
}

impl<'a, B: AsBank, M: Tuning<B::Coefficient> + Copy> Signature<'a, B, M> {
    /// With these cells: a cumulative histogram for sigmoids or steps, moments for [`Cells::moments`].
    pub const fn new(orbits: B, tuning: M, cells: Cells<'a>) -> Self {
        Self { orbits, tuning, cells, pooling: Pooling::Mean, binned: false }
    }

    /// With `count` sigmoids whose thresholds and gain [suit](Layer::calibrate) the `samples`.
    ///
    /// # Errors
    /// As [`Layer::calibrate`], whose [scratch](Layer::calibration_bytes) it needs.
    pub fn calibrated(
        orbits: B,
        tuning: M,
        samples: &[impl AsMap<Element = PixelOf<B>>],
        count: usize,
        scratch: &mut [u8],
    ) -> Result<Self> {
        let cells = Layer::new(&orbits, tuning).calibrate(samples, count, scratch)?;
        Ok(Self::new(orbits, tuning, cells))
    }

    /// Pools each orbit this way instead of by its mean. For a softmax of the responses themselves,
    /// use `Cells::moments(1)`.
    pub fn pooled_by(self, pooling: impl Into<Pooling>) -> Self {
        Self { pooling: pooling.into(), ..self }
    }

    /// Gives the plain histogram: the share between each threshold and the next, so one fewer.
    pub fn histogram(self) -> Self {
        Self { binned: true, ..self }
    }

    /// Its cells.
    pub const fn cells(&self) -> Cells<'a> {
        self.cells
    }

    fn layer(&self) -> impl Encoder<Pixel = PixelOf<B>> {
        let layer =
            Layer::new(&self.orbits, self.tuning).stride(self.orbits.bank().shape().window.height);
        layer.cells(self.cells).pool(self.pooling, Region::SINGLE)
    }

    /// The layer's output for as many of the stacked images as go together, and its scratch.
    fn buffers(&self, input: Shape) -> Result<[usize; 2]> {
        let images = self.output_shape(input)?.height.min(STACK);
        let stack = Shape { height: images * self.orbits.bank().shape().window.height, ..input };
        Ok([4 * self.layer().output_shape(stack)?.len(), self.layer().scratch_bytes(stack)?])
    }
}

impl<B: AsBank, M: Tuning<B::Coefficient> + Copy> Encoder for Signature<'_, B, M> {
    type Pixel = PixelOf<B>;
    const STACK: usize = STACK;

    fn output_shape(&self, input: Shape) -> Result<Shape> {
        let bank = self.orbits.bank().shape();
        bank.check()?;
        same("the image's width", bank.window.width, input.width)?;
        same("the image's number of channels", bank.window.channels, input.channels)?;
        if !input.height.is_multiple_of(bank.window.height) {
            same("the image's height", bank.window.height, input.height)?;
        }
        ensure!(
            self.cells.count > usize::from(self.binned),
            Error::Parameter("a signature needs a cell, and a histogram two")
        );
        let output = Shape::new(
            input.height / bank.window.height,
            bank.count,
            self.cells.count - usize::from(self.binned),
        );
        output.check().map(|()| output)
    }

    fn scratch_bytes(&self, input: Shape) -> Result<usize> {
        Ok(room_for(&self.buffers(input)?))
    }

    fn encode<O: Element>(
        &self,
        input: MapView<Self::Pixel>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let (shape, buffers) = (self.output_shape(input.shape())?, self.buffers(input.shape())?);
        let (mut output, window) = (output.shaped(shape)?, self.orbits.bank().shape().window);
        let mut arena = Arena::scratch(scratch, room_for(&buffers))?;
        let (by_cell, scratch) = (arena.take::<f32>(buffers[0] / 4), arena.rest());
        let (templates, len) = (shape.width, shape.width * self.cells.count);
        // A higher threshold counts fewer responses.
        let direction = if self.cells.spacing < 0.0 { -1.0 } else { 1.0 };
        for first in (0..shape.height).step_by(STACK) {
            let images = STACK.min(shape.height - first);
            let stack =
                input.crop(first * window.height, 0, images * window.height, window.width)?;
            self.layer().encode(stack, by_cell[..images * len].view_mut(), scratch)?;
            for (image, cells) in by_cell.chunks_exact(len).take(images).enumerate() {
                let row = output.row_mut(first + image);
                for (template, bins) in row.chunks_exact_mut(shape.channels).enumerate() {
                    let cell = |index: usize| cells[index * templates + template];
                    if self.binned {
                        for (index, bin) in bins.iter_mut().enumerate() {
                            *bin = O::from_real(direction * (cell(index + 1) - cell(index)));
                        }
                    } else {
                        for (bin, cell) in bins.iter_mut().zip(cells.chunks_exact(templates)) {
                            *bin = O::from_real(cell[template]);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// The mean absolute difference of two cumulative histograms, over templates and thresholds.
///
/// # Errors
/// As [`distance`].
pub fn signature_distance<T: Element, A, B>(a: &A, b: &B) -> Result<f32>
where
    A: AsMap<Element = T> + ?Sized,
    B: AsMap<Element = T> + ?Sized,
{
    distance(a, b, L1)
}

/// How many random templates keep every [`signature_distance`] among `images` images within `error`
/// of its value for all templates, with probability `1 - delta^2`: `ln(images / delta) / error^2`.
///
/// That is the theory's `2 / (c * error^2) * ln(n / delta)` with `c = 2`, which Hoeffding's inequality
/// gives because each template's share of a distance lies in 0..=1.
///
/// ```
/// assert_eq!(ventral::models::templates_needed(1000, 0.1, 0.1)?, 922);
/// # Ok::<(), ventral::Error>(())
/// ```
///
/// # Errors
/// Unless there are images, `error > 0` and `0 < delta < 1`.
pub fn templates_needed(images: usize, error: f32, delta: f32) -> Result<usize> {
    let valid = images > 0 && error > 0.0 && delta > 0.0 && delta < 1.0;
    ensure!(
        valid,
        Error::Parameter("the bound needs an image, a positive error and a delta between 0 and 1")
    );
    Ok((libm::ceilf((libm::logf(images as f32) - libm::logf(delta)) / (error * error)) as usize)
        .max(1))
}
