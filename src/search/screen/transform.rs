//! A template's products with a whole frame by Fourier transforms, each within a proven error.
//!
//! The frame is cut into overlapping sheets. The template is real, so two sheets go through at once,
//! as the real and the imaginary parts. Columns are transformed a vector's width at a time, and then
//! rows, for which the template's spectrum is made as it is needed.

use crate::kernels::search::floors::{Pixels, Plane, Update};
use crate::kernels::search::fourier::{Fourier, Roots};
use crate::map::Shape;
use crate::memory::{Arena, larger, padded};
use crate::search::zone::Grid;
use crate::simd::{Backend, MAX_LANES};

/// The size of the transforms, and how many of them cover a frame.
#[derive(Clone, Copy)]
pub(super) struct Sheets {
    size: [usize; 2],
    /// The placements that one sheet gives, down and across.
    step: [usize; 2],
    across: usize,
    count: usize,
    template: Shape,
}

impl Sheets {
    /// The fastest, of sides up to about eight times the template's.
    pub const fn new(grid: Grid, template: Shape) -> Self {
        let least_height = larger(template.height.next_power_of_two(), 2 * MAX_LANES);
        let least_width = (template.width + MAX_LANES).next_power_of_two();
        let (mut best, mut index) = (Self::sized([least_height, least_width], grid, template), 1);
        while index < 16 {
            let size = [least_height << (index / 4), least_width << (index % 4)];
            let other = Self::sized(size, grid, template);
            if other.nanoseconds() < best.nanoseconds() {
                best = other;
            }
            index += 1;
        }
        best
    }

    const fn sized(size: [usize; 2], grid: Grid, template: Shape) -> Self {
        let step =
            [size[0] + 1 - template.height, (size[1] + 1 - template.width) / MAX_LANES * MAX_LANES];
        let across = grid.columns.div_ceil(step[1]);
        Self { size, step, across, count: across * grid.rows.div_ceil(step[0]), template }
    }

    /// About what the products with one plane take.
    pub const fn nanoseconds(&self) -> f32 {
        let points = self.size[0] as f32 * self.size[1] as f32;
        // Larger sheets take more passes, and leave the cache.
        let each = 0.1 * (self.size[0].ilog2() + self.size[1].ilog2()) as f32 - 0.2;
        self.count.div_ceil(2) as f32 * (points * each + 2.0 * self.template.len() as f32)
    }

    /// The numbers in the buffers of a [`Transform`].
    const fn lengths(&self) -> [usize; 4] {
        let ([height, width], template) = (self.size, self.template);
        let sheet = (2 * height).saturating_mul(width);
        [
            2 * MAX_LANES * larger(height, width),
            (2 * height).saturating_mul(template.width.next_multiple_of(MAX_LANES)),
            sheet,
            if template.channels > 1 { sheet } else { 0 },
        ]
    }

    const fn roots(&self) -> usize {
        larger(self.size[0], self.size[1]) / 4
    }

    /// What [`Transform::new`] takes from its arena.
    pub const fn bytes(&self) -> usize {
        let [line, template, sheet, earlier] = self.lengths();
        let numbers = line.saturating_add(template).saturating_add(sheet).saturating_add(earlier);
        numbers.saturating_mul(4).saturating_add(padded(self.roots() * size_of::<Roots>()))
    }
}

/// Writes one row of the template's side of a product, from this column on.
pub(super) type Factor<'a> = &'a dyn Fn(Plane, [usize; 2], &mut [f32]);

pub(super) struct Transform<'s> {
    sheets: Sheets,
    fourier: Fourier<'s>,
    line: &'s mut [f32],
    /// These three are transformed down, and transposed: a line for each vector of frequencies.
    template: &'s mut [f32],
    sheet: &'s mut [f32],
    /// The sum over the planes so far.
    earlier: &'s mut [f32],
}

impl<'s> Transform<'s> {
    pub fn new(sheets: Sheets, arena: &mut Arena<'s>) -> Self {
        let fourier = Fourier::new(Backend::current(), arena.take(sheets.roots()));
        let [line, template, sheet, earlier] = sheets.lengths().map(|len| arena.take(len));
        Self { sheets, fourier, line, template, sheet, earlier }
    }

    /// Updates each placement's number with the sum, over `planes`, of its product with `factor`.
    /// The rows of `numbers` start a stride apart, and have room for whole vectors.
    #[cfg_attr(on_demand, inline)]
    pub fn correlate(
        &mut self,
        frame: Pixels,
        (planes, factor): (&[Plane], Factor),
        update: Update,
        (numbers, stride): (&mut [f32], usize),
    ) {
        let Sheets { size: [height, width], step, across, count, template } = self.sheets;
        let (fourier, lanes, point) = (self.fourier, self.fourier.lanes, self.fourier.point());
        let (rows, columns) =
            (frame.rows + 1 - template.height, frame.columns + 1 - template.width);
        let mut factor_length = 0.0;
        for first in (0..count).step_by(2) {
            // Past the last sheet, there are no rows.
            let corners = [first, first + 1].map(|at| match at < count {
                true => [at / across * step[0], at % across * step[1]],
                false => [frame.rows, frame.columns],
            });
            let mut lengths = 0.0;
            for (index, &plane) in planes.iter().enumerate() {
                if first == 0 || planes.len() > 1 {
                    factor_length = self.template_down(plane, factor);
                }
                if index > 0 {
                    core::mem::swap(&mut self.sheet, &mut self.earlier);
                }
                let (length, filled) = self.sheets_down(frame, plane, corners);
                lengths += length * factor_length;
                self.across(filled, index > 0, index + 1 == planes.len());
            }
            let error = lengths * relative_error(height * width, planes.len());
            let scale = [1.0 / (height * width) as f32, error];
            let line = &mut self.line[..height * point];
            let wanted = columns - corners[0][1].min(corners[1][1]);
            for x in (0..wanted.min(step[1])).step_by(lanes) {
                let from = (&self.sheet[x * point..], width * point);
                fourier.transpose(from, (line, lanes * point), height / lanes);
                fourier.inverse(line);
                for (part, [top, left]) in corners.into_iter().enumerate() {
                    if left + x < columns {
                        let numbers = (&mut numbers[top * stride + left + x..], stride);
                        let (line, rows) = (&line[part * lanes..], step[0].min(rows - top));
                        update.apply(fourier.backend, line, scale, rows, numbers);
                    }
                }
            }
        }
    }

    /// Returns the factor's Euclidean length.
    #[cfg_attr(on_demand, inline)]
    fn template_down(&mut self, plane: Plane, factor: Factor) -> f32 {
        let (fourier, lanes, point) = (self.fourier, self.fourier.lanes, self.fourier.point());
        let (shape, height) = (self.sheets.template, self.sheets.size[0]);
        let (line, mut squares) = (&mut self.line[..height * point], 0.0);
        for x in (0..shape.width).step_by(lanes) {
            line.fill(0.0);
            for (y, values) in line.chunks_exact_mut(point).take(shape.height).enumerate() {
                let values = &mut values[..lanes.min(shape.width - x)];
                factor(plane, [y, x], values);
                squares += f64::from(values.iter().map(|value| value * value).sum::<f32>());
            }
            fourier.forward(line);
            let to = (&mut self.template[x * point..], shape.width.next_multiple_of(lanes) * point);
            fourier.transpose((line, lanes * point), to, height / lanes);
        }
        libm::sqrt(squares) as f32
    }

    /// Returns the Euclidean length of both sheets, and the columns that were written.
    #[cfg_attr(on_demand, inline)]
    fn sheets_down(
        &mut self,
        frame: Pixels,
        plane: Plane,
        corners: [[usize; 2]; 2],
    ) -> (f32, usize) {
        let (fourier, lanes, point) = (self.fourier, self.fourier.lanes, self.fourier.point());
        let [height, width] = self.sheets.size;
        let (line, mut squares) = (&mut self.line[..height * point], 0.0);
        let filled = (frame.columns - corners[0][1].min(corners[1][1])).min(width);
        for x in (0..filled).step_by(lanes) {
            for (part, [top, left]) in corners.into_iter().enumerate() {
                let columns = frame.columns.saturating_sub(left + x).min(lanes);
                let start = top * frame.row_stride + (left + x) * frame.centre.len();
                let (bytes, rows) = if columns > 0 {
                    (&frame.bytes[start..], frame.rows - top)
                } else {
                    (&[][..], 0)
                };
                let pixels = Pixels { bytes, rows, columns, ..frame };
                squares +=
                    f64::from(pixels.load(fourier.backend, plane, &mut line[part * lanes..]));
            }
            fourier.forward(line);
            let to = (&mut self.sheet[x * point..], width * point);
            fourier.transpose((line, lanes * point), to, height / lanes);
        }
        (libm::sqrt(squares) as f32, filled.next_multiple_of(lanes))
    }

    /// Transforms the rows and multiplies them by the template's; after the last plane, goes back.
    #[cfg_attr(on_demand, inline)]
    fn across(&mut self, filled: usize, has_earlier: bool, is_last: bool) {
        let (fourier, lanes, point) = (self.fourier, self.fourier.lanes, self.fourier.point());
        let (len, factor_len) = (
            self.sheets.size[1] * point,
            self.sheets.template.width.next_multiple_of(lanes) * point,
        );
        let spectrum = &mut self.line[..len];
        for (index, line) in self.sheet.chunks_exact_mut(len).enumerate() {
            spectrum[..factor_len]
                .copy_from_slice(&self.template[index * factor_len..][..factor_len]);
            spectrum[factor_len..].fill(0.0);
            fourier.forward(spectrum);
            line[filled * point..].fill(0.0);
            fourier.forward(line);
            let earlier = if has_earlier { &self.earlier[index * len..][..len] } else { &[] };
            fourier.multiply(line, spectrum, earlier);
            if is_last {
                fourier.inverse(line);
            }
        }
    }
}

/// The most that a product is off, over the sum of its planes' lengths times their factors' lengths.
///
/// With `u` = 2^-24, a pass multiplies by a root that is off by `u`, rounds that product by under
/// `3u` and two sums by `u` each: `6u` for two halvings of the size. Forward, that bounds a
/// spectrum's error in length, and by Cauchy and Schwarz the sum of the errors of all products. On
/// the way back each of those reaches a result by one path, which adds as much. So three transforms
/// give `9u` a halving. The tenth covers terms of second order and the rounding of the lengths, and
/// the rest is for the factor's rounding, the products, their sum and the update.
fn relative_error(points: usize, planes: usize) -> f32 {
    (10 * points.ilog2() as usize + planes + 16) as f32 * (f32::EPSILON / 2.0)
}
