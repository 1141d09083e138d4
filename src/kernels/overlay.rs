//! One large template of bytes at each placement of a search: the exact sums that its scores are made of.

use bytemuck::must_cast_slice_mut;

use super::catalog::{self, SingleKernel};
use super::compare::{Comparison, Room};
use super::job::{EXACT_SQUARES, Job, Parameters, Single};
use super::operands::{Patch, Placements, Templates};
use super::readout;
use crate::simd::Backend;

/// Some lines of a template on a map. Each method fills one word per placement.
#[derive(Clone, Copy)]
pub struct Overlay<'a> {
    pub backend: Backend,
    placements: Placements<'a, u8>,
    template: Patch<'a, u8>,
    mask: &'a [u8],
}

impl<'a> Overlay<'a> {
    /// The template's lines are padded with zeros to whole words, and it is zero where masked. The mask
    /// has 255 for each element that counts and 0 for the others, or is empty if all count.
    #[inline]
    pub fn new(placements: Placements<'a, u8>, template: Patch<'a, u8>, mask: &'a [u8]) -> Self {
        Self { backend: Backend::current(), placements, template, mask }
    }

    /// The window in strips whose sums of squares fit an `i32`.
    #[inline]
    pub fn strips(self) -> impl Iterator<Item = Self> {
        let Patch { elements, lines, line_len, line_stride } = self.template;
        let most = EXACT_SQUARES / line_len;
        (0..lines).step_by(most).map(move |first| {
            let mut strip = self;
            strip.placements.grid = self.placements.grid.rows(first, self.placements.grid.rows);
            strip.placements.window.lines = most.min(lines - first);
            strip.template.elements = &elements[first * line_stride..];
            strip.mask = self.mask.get(first * line_len..).unwrap_or_default();
            strip
        })
    }

    /// The responses to the whole window: exact sums where the comparison has those and they fit, and
    /// else the distances. `spare` is twice as long as `responses`, which is whole blocks.
    #[inline]
    pub fn distances(&self, comparison: &Comparison<u8>, responses: &mut [u32], spare: &mut [u32]) {
        let template = Templates::single(self.template.elements, self.template.line_stride, 0);
        let (responses, spare) = (must_cast_slice_mut(responses), must_cast_slice_mut(spare));
        let room = Room { responses, spare, energies: &[] };
        comparison.compare(self.backend, &self.placements, &template, room);
        if !comparison.readout.integer {
            readout::decode(
                self.backend,
                &comparison.readout,
                &mut responses[..self.placements.count()],
            );
        }
    }

    /// A strip's sums of squared differences, under its mask.
    #[inline]
    pub fn masked_squares(&self, sums: &mut [u32]) {
        self.run(catalog::u8_masked_square::single, sums);
    }

    /// The two parts of a strip's [expansion](super::expansion) that depend on the map.
    #[inline]
    pub fn expansion(&self, energies: &mut [u32], products: &mut [u32]) {
        self.without_template().run(catalog::u8_expansion_energy::single, energies);
        self.run(catalog::u8_expansion_product::single, products);
    }

    /// A strip's dot products with a template of signed bytes.
    #[inline]
    pub fn products(&self, sums: &mut [u32]) {
        self.run(catalog::u8_product::single, sums);
    }

    /// A strip's sums of the squares of the pixels that count.
    #[inline]
    pub fn energies(&self, sums: &mut [u32]) {
        let masked = !self.mask.is_empty();
        let kernel =
            if masked { catalog::u8_masked_energy::single } else { catalog::u8_energy::single };
        self.without_template().run(kernel, sums);
    }

    /// The sums of the pixels that count, in one of `channels`. `ones` lies as the template does, with
    /// a 1 for each such pixel of the first channel.
    #[inline]
    pub fn channel_sums(&self, channel: usize, channels: usize, ones: &'a [u8], sums: &mut [u32]) {
        let mut moved = if self.mask.is_empty() { self.without_template() } else { *self };
        moved.template.elements = ones;
        moved.placements.grid.bytes = &self.placements.grid.bytes[channel..];
        moved.placements.window.line_bytes -= channels - 1;
        moved.products(sums);
    }

    /// Where all lines count the same, the kernels can keep running sums.
    #[inline]
    fn without_template(&self) -> Self {
        Self { template: Patch { line_stride: 0, ..self.template }, ..*self }
    }

    #[inline]
    fn run(&self, kernel: SingleKernel, sums: &mut [u32]) {
        let (Placements { grid, window, .. }, Patch { elements, line_stride, .. }) =
            (self.placements, self.template);
        let parameters = Parameters { weights: self.mask, ..Parameters::NONE };
        let template = Single { bytes: elements, line_stride, header: 0 };
        kernel(&Job::new(self.backend, grid, window, &parameters), &template, sums);
    }
}
