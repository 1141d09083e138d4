//! A template and a zone as a job for a kernel.

use super::zone::Zone;
use crate::kernels::job::{EXACT_SQUARES, Job, Parameters, Placements, Single, Window};
use crate::map::{MapView, Shape};
use crate::simd::Backend;

type Kernel = fn(&Job, &Single, &mut [u32]);

/// A template as the kernels read it.
#[derive(Clone, Copy)]
pub(super) struct Lines<'a> {
    pub shape: Shape,
    /// Lines padded with zeros to whole words, and zeros where masked. Signed for a correlation.
    pub pixels: &'a [u8],
    /// 255 for each element that counts and 0 for the others; empty if all count.
    pub mask: &'a [u8],
}

pub(super) const fn padded_line(shape: Shape) -> usize {
    shape.row_len().saturating_add(3) & !3
}

/// Some lines of a template, at each placement of a zone.
#[derive(Clone, Copy)]
pub(super) struct Overlay<'a> {
    pub backend: Backend,
    /// The whole template's.
    pub shape: Shape,
    placements: Placements<'a>,
    window: Window,
    pixels: &'a [u8],
    mask: &'a [u8],
}

impl<'a> Overlay<'a> {
    pub fn new(
        Lines { shape, pixels, mask }: Lines<'a>,
        frame: MapView<'a, u8>,
        zone: Zone,
    ) -> Self {
        let line_stride = frame.row_stride();
        let placements = Placements {
            bytes: &frame.span()[zone.y * line_stride + zone.x * shape.channels..],
            line_stride,
            rows: zone.rows,
            row_pitch: line_stride,
            columns: zone.columns,
            column_pitch: shape.channels,
        };
        let window = Window { lines: shape.height, line_bytes: shape.row_len() };
        Self { backend: Backend::current(), shape, placements, window, pixels, mask }
    }

    pub fn is_masked(&self) -> bool {
        !self.mask.is_empty()
    }

    pub fn job(&self, parameters: &'a Parameters<'a>) -> Job<'a> {
        Job::new(self.backend, self.placements, self.window, parameters)
    }

    pub fn template(&self) -> Single<'a> {
        Single { bytes: self.pixels, line_stride: padded_line(self.shape), header: 0 }
    }

    /// The window in strips whose sums of squares fit an `i32`.
    pub fn strips(self) -> impl Iterator<Item = Self> {
        let most = EXACT_SQUARES / self.window.line_bytes;
        (0..self.window.lines).step_by(most).map(move |first| Self {
            placements: self.placements.band(first, self.placements.rows),
            window: Window { lines: most.min(self.window.lines - first), ..self.window },
            pixels: &self.pixels[first * padded_line(self.shape)..],
            mask: self.mask.get(first * self.window.line_bytes..).unwrap_or_default(),
            ..self
        })
    }

    /// Lays a template that is zero outside its first channel on this channel of the frame.
    pub fn channel(self, channel: usize, pixels: &'a [u8]) -> Self {
        Self {
            placements: Placements { bytes: &self.placements.bytes[channel..], ..self.placements },
            window: Window {
                line_bytes: self.window.line_bytes + 1 - self.shape.channels,
                ..self.window
            },
            pixels,
            ..self
        }
    }

    pub fn run(&self, kernel: Kernel, sums: &mut [u32]) {
        let parameters = Parameters { weights: self.mask, ..Parameters::NONE };
        kernel(&self.job(&parameters), &self.template(), sums);
    }
}
