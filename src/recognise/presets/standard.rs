//! The default preset.

use bytemuck::cast_slice;

use super::filters::Filters;
use super::{Machinery, Preset};
use crate::element::{Kind, Pixel, known_as};
use crate::error::Result;
use crate::format::{Reader, Tag, Writer};
use crate::kernels::activate::Activation;
use crate::kernels::elastic::{self, CELLS, CHANNELS, Elastic, FULL_SCALE, MARGIN};
use crate::layer::{Cells, Dot, Encoder, Layer, Mean, Plan, Pooling, Region};
use crate::map::{AsMapMut, MapView, Shape};
use crate::memory::{Arena, larger, room_for};
use crate::prepare::{Ink, Preparation};
use crate::recognise::Ranking;
use crate::recognise::records::{Layout, Records};
use crate::recognise::vote::{ALIKE, Gram, Neighbours};
use crate::simd::Backend;
use crate::templates::{Bank, BankShape};

const PREPARATION: Preparation = Preparation { lift_shadows: true, ..Preparation::new(32) };
const SQUARE: Shape = Shape::new(PREPARATION.side as usize, PREPARATION.side as usize, 1);
const LINES: Filters = Filters {
    shape: BankShape::new(CHANNELS, Shape::new(7, 7, 1)),
    across: 1.1,
    along: 1.3,
    line_gain: 1.3,
    edge_gain: 0.0,
};
const PADDING: usize = 4;
const POOLED: Region = Region::new(4, 4, 2);
/// The length of a cell's responses at which its features are half saturated, roughly.
const SOFTNESS: f32 = 0.1;
/// The elastic distance between two unrelated symbols.
const UNRELATED: f32 = 2.6e7;
/// The examples whose similarities are stored, which takes the square of their number. Beyond them a
/// query measures those that it needs: at most 1,128, or about as many as it has examples to match.
const LINKED: usize = 1024;

const BYTE_LINES: [u32; LINES.shape.words::<i8>()] = LINES.pack::<i8, _>();
const FLOAT_LINES: [u32; LINES.shape.words::<f32>()] = LINES.pack::<f32, _>();

/// The default preset, in `u8` or `f32`: it learns from one example and needs no other data.
///
/// A frame is [prepared](Preparation) to 32x32. Eight line filters are rectified and pooled to 16x16
/// cells, each normalised by its own contrast. An example's 4x4-cell patches are then the templates
/// of a second layer, each matched within two cells of its place, and so are the query's. The 48
/// nearest examples vote by kernel ridge regression.
#[derive(Clone, Copy, Debug)]
pub struct Standard<'a, T: Pixel = u8> {
    preparation: Preparation,
    lines: Bank<'a, T::Weight>,
}

impl<T: Pixel> Default for Standard<'_, T> {
    fn default() -> Self {
        let lines = const {
            LINES.bank(if matches!(T::KIND, Kind::F32) { &FLOAT_LINES } else { &BYTE_LINES })
        };
        Self { preparation: PREPARATION, lines }
    }
}

impl<T: Pixel> Standard<'_, T> {
    pub(super) const CELLS_SCRATCH_BYTES: usize = {
        let plan = Plan::new::<T::Weight>(SQUARE, LINES.shape).padding(PADDING, PADDING);
        let layer = plan.cells(1).pool(Pooling::Mean, POOLED).scratch_bytes();
        room_for(&[SQUARE.len(), SQUARE.len() * size_of::<T>(), CELLS * CHANNELS * 4, layer])
    };

    /// Hands `take` each cell's index and features, unless the frame is blank.
    #[inline(always)]
    pub(super) fn for_each_cell(
        &self,
        frame: MapView<u8>,
        mut arena: Arena,
        mut take: impl FnMut(usize, [T; CHANNELS]),
    ) -> Result<bool> {
        let (square, pixels) = (arena.take::<u8>(SQUARE.len()), arena.take::<T>(SQUARE.len()));
        if !self.preparation.apply(&frame, square)? {
            return Ok(false);
        }
        for (pixel, &byte) in pixels.iter_mut().zip(&*square) {
            *pixel = if T::KIND == Kind::U8 {
                known_as(byte)
            } else {
                known_as(f32::from(byte) / 255.0)
            };
        }
        let responses = arena.take::<f32>(CELLS * CHANNELS);
        let layer = Layer::new(self.lines, Dot).padding(PADDING, PADDING);
        let layer = layer.cells(Cells::single(Activation::Rectifier)).pool(Mean, POOLED);
        layer.encode(MapView::packed(pixels, SQUARE), responses.view_mut(), arena.rest())?;

        for (index, cell) in responses.as_chunks::<CHANNELS>().0.iter().enumerate() {
            let energy =
                cell.iter().fold(SOFTNESS * SOFTNESS, |sum, response| sum + response * response);
            let gain = f32::from(FULL_SCALE) / libm::sqrtf(energy);
            let feature = |response: f32| match T::KIND {
                Kind::U8 => known_as((response * gain + 0.5) as u8),
                _ => known_as(response * gain),
            };
            take(index, cell.map(feature));
        }
        Ok(true)
    }
}

impl<'a, T: Pixel> Preset<'a> for Standard<'a, T> {
    const NAME: &'static str = "standard";
    const TAG: Tag = *b"stnd";
}

impl<'a, T: Pixel> Machinery<'a> for Standard<'a, T> {
    const PIXEL_BYTES: usize = size_of::<T>();
    const LAYOUT: Layout =
        Layout { feature_words: CELLS * CHANNELS * size_of::<T>() / 4, linked: LINKED };
    const SCRATCH_BYTES: usize = larger(
        Self::CELLS_SCRATCH_BYTES,
        room_for(&[
            4 * (Self::LAYOUT.feature_words + 2 * MARGIN),
            4 * elastic::SCRATCH_WORDS,
            size_of::<Gram>(),
        ]),
    );

    fn read(sections: &mut Reader<'a>) -> Result<Self> {
        Ok(Self {
            preparation: sections.preparation(PREPARATION.side)?,
            lines: sections.bank(LINES.shape)?,
        })
    }

    fn write(&self, sections: &mut Writer) {
        sections.preparation(self.preparation);
        sections.bank(&self.lines);
    }

    fn set_ink(&mut self, ink: Ink) {
        self.preparation.ink = ink;
    }

    fn describe(&self, frame: MapView<u8>, features: &mut [u32], arena: Arena) -> Result<bool> {
        self.for_each_cell(frame, arena, |index, cell| {
            for (plane, word) in cast_slice::<T, u8>(&cell).as_chunks().0.iter().enumerate() {
                features[plane * CELLS + index] = u32::from_le_bytes(*word);
            }
        })
    }

    fn rank<'r>(
        &'r self,
        features: &[u32],
        examples: Records<'r>,
        mut arena: Arena,
    ) -> Result<Ranking<'r>> {
        let (mut matcher, mut neighbours) = (Matcher::new::<T>(&mut arena), Neighbours::default());
        matcher.set_query(features);
        examples.for_each(|example| neighbours.offer(matcher.distance(example.features), example));
        let link = |later: &[u32], earlier: &[u32]| {
            matcher.set_query(later);
            similarity(matcher.distance(earlier))
        };
        Ok(neighbours.rank(similarity, link, &mut arena.take(1)[0]))
    }

    fn link(features: &[u32], earlier: Records, links: &mut [u16], mut arena: Arena) {
        let mut matcher = Matcher::new::<T>(&mut arena);
        matcher.set_query(features);
        links
            .iter_mut()
            .zip(earlier)
            .for_each(|(link, example)| *link = similarity(matcher.distance(example.features)));
    }
}

/// Measures elastic distances from one query at a time.
struct Matcher<'s> {
    query: &'s mut [u32],
    scratch: &'s mut [u32; elastic::SCRATCH_WORDS],
    kernel: Elastic,
}

impl<'s> Matcher<'s> {
    #[inline(always)]
    fn new<T: Pixel>(arena: &mut Arena<'s>) -> Self {
        let query = arena.take::<u32>(Standard::<T>::LAYOUT.feature_words + 2 * MARGIN);
        query.fill(0);
        let kernel: Elastic = if T::KIND == Kind::U8 { elastic::bytes } else { elastic::floats };
        Self { query, scratch: &mut arena.take(1)[0], kernel }
    }

    fn set_query(&mut self, features: &[u32]) {
        self.query[MARGIN..][..features.len()].copy_from_slice(features);
    }

    fn distance(&mut self, example: &[u32]) -> u32 {
        (self.kernel)(Backend::current(), self.query, cast_slice(example), self.scratch)
    }
}

/// `exp(-2 * distance^(5/8))`. Square roots and `expf` round alike on every target, and need no `powf`.
fn similarity(distance: u32) -> u16 {
    let root = libm::sqrtf(distance as f32 / UNRELATED);
    (f32::from(ALIKE) * libm::expf(-2.0 * root * libm::sqrtf(libm::sqrtf(root)))) as u16
}
