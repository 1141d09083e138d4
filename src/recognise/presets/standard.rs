//! The preset for symbols.

use bytemuck::{cast_slice, pod_read_unaligned};

use super::filters::{Filters, Stroke};
use super::fitted::draw_sums;
use super::sketches::of_symbol;
use crate::element::{Kind, Pixel, known_as};
use crate::error::{Error, ModelError, Result, ensure};
use crate::format::{Reader, Tag, Writer};
use crate::kernels::activate::Activation;
use crate::kernels::elastic::{FULL_SCALE, Match, Total};
use crate::kernels::sketches::POOLED as POOLED_BYTES;
use crate::kernels::strokes::ROW_WORDS;
use crate::layer::{Cells, Dot, Encoder, Layer, Mean, Plan, Pooling, Region};
use crate::map::{AsMapMut, MapView, Shape};
use crate::memory::{Arena, larger, room_for};
use crate::prepare::{Frame, Ink, Preparation, TURNS};
use crate::recognise::{
    AnyAngle, BATCH, Distances, Drawing, FARTHEST, Measure, Part, Preset, Sketching,
};
use crate::simd::{CHIP, chip::SMALL_CHIP, sqrt};
use crate::templates::{Bank, BankShape};

const PREPARATION: Preparation = Preparation { lift_shadows: true, ..Preparation::new(32) };
const SQUARE: Shape = Shape::new(PREPARATION.side as usize, PREPARATION.side as usize, 1);
/// Cells along each side of the map, and the features in each.
pub(super) const SIDE: usize = 16;
pub(super) const CHANNELS: usize = 8;
const CELLS: usize = SIDE * SIDE;
const LINES: BankShape = BankShape::new(CHANNELS, Shape::new(7, 7, 1));
const LINE: &[Stroke] = &[Stroke::line(1.1, 1.3, 1.3)];
const PADDING: usize = 4;
const POOLED: Region = Region::new(4, 4, 2);
/// The length of a cell's responses at which its features are half saturated, roughly.
const SOFTNESS: f32 = 0.1;
/// The elastic distance between two unrelated symbols.
const UNRELATED: f32 = 2.6e7;
/// What a patch pays per squared cell that it moves.
const MOVE_COST: u32 = 807;
/// The side of the square that is turned. It spans twice as much, so that all of the symbol is in its disc.
const TURNED: usize = 64;

static BYTE_LINES: Filters<{ LINES.words::<i8>() }> = Filters::pack::<i8>(LINES, LINE);
/// A chip multiplies 16 templates at a time, and needs no filter's negative.
static PLACED_LINES: Filters<{ BankShape::new(16, Shape::new(8, 8, 1)).words::<i8>() }> =
    BYTE_LINES.in_four_places();
static FLOAT_LINES: Filters<{ LINES.words::<f32>() }> = Filters::pack::<f32>(LINES, LINE);

type Matcher<const FLOAT: bool> = Match<SIDE, SIDE, CHANNELS, 4, 2, FLOAT, true>;

/// The default preset, for one symbol on a plain background, in `u8` or `f32`. It learns from one
/// example and needs no other data.
///
/// A frame is [prepared](Preparation) to 32x32. Eight line filters are rectified and pooled to 16x16
/// cells, each normalised by its own contrast. An example's 4x4-cell patches are then the templates
/// of a second layer, each matched within two cells of its place, and so are the query's. The 48
/// nearest examples vote by kernel ridge regression.
///
/// On a core without atomics, such as the Cortex-M0, the scratch leaves out what only
/// [any angle](crate::recognise::NeedsMemory::at_any_angle) needs. Lend 8 KB more for that.
#[derive(Clone, Copy, Debug)]
pub struct Standard<'a, T: Pixel = u8> {
    preparation: Preparation,
    any_angle: bool,
    lines: Bank<'a, T::Weight>,
}

impl<T: Pixel> Default for Standard<'_, T> {
    fn default() -> Self {
        let lines = const {
            if matches!(T::KIND, Kind::F32) { FLOAT_LINES.bank() } else { BYTE_LINES.bank() }
        };
        Self { preparation: PREPARATION, any_angle: false, lines }
    }
}

impl<T: Pixel> Standard<'_, T> {
    /// How it prepares a frame.
    pub const fn preparation(&self) -> Preparation {
        self.preparation
    }

    const MATCH_WORDS: usize = match T::KIND {
        Kind::F32 => Matcher::<true>::SCRATCH_WORDS,
        _ => Matcher::<false>::SCRATCH_WORDS,
    };
    /// Whether the first layer runs [row by row](crate::kernels::strokes).
    const IN_ROWS: bool = CHIP && matches!(T::KIND, Kind::U8);
    pub(super) const CELLS_SCRATCH_BYTES: usize = {
        let plan = Plan::new::<T::Weight>(SQUARE, LINES).padding(PADDING, PADDING);
        let layer = plan.cells(1).pool(Pooling::Mean, POOLED).scratch_bytes();
        let layer = room_for(&[SQUARE.len() * size_of::<T>(), CELLS * CHANNELS * 4, layer]);
        let filtering = if Self::IN_ROWS { 4 * ROW_WORDS } else { layer };
        room_for(&[
            SQUARE.len(),
            larger(filtering, if SMALL_CHIP { 0 } else { 2 * TURNED * TURNED }),
        ])
    };

    /// Deskewing does not commute with a turn, so the symbol is first only centred, and then turned.
    fn prepare(
        &self,
        frame: Frame,
        pose: usize,
        square: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        if !self.any_angle {
            return self.preparation.apply_to_frame(frame, square);
        }
        let scratch = Arena::scratch(scratch, 2 * TURNED * TURNED)?.rest();
        let centring =
            Preparation { span: 80, ink: self.preparation.ink, ..Preparation::new(TURNED as u8) };
        let turned = Frame::of_map(centring.turned::<TURNED>(frame, pose, scratch)?)?;
        Preparation { ink: Ink::Light, ..self.preparation }.apply_to_frame(turned, square)
    }

    /// Hands `take` each cell's index and features, unless the frame is blank.
    #[inline(always)]
    pub(super) fn for_each_cell(
        &self,
        frame: Frame,
        pose: usize,
        scratch: &mut [u8],
        mut take: impl FnMut(usize, [T; CHANNELS]),
    ) -> Result<bool> {
        let mut arena = Arena::scratch(scratch, Self::CELLS_SCRATCH_BYTES)?;
        let square = arena.take::<u8>(SQUARE.len());
        if !self.prepare(frame, pose, square, arena.reborrow().rest())? {
            return Ok(false);
        }
        if const { Self::IN_ROWS } {
            let take = &mut |index, cell: [u8; CHANNELS]| take(index, pod_read_unaligned(&cell));
            cells_in_rows(square, arena.take(ROW_WORDS), take);
            return Ok(true);
        }
        let pixels = arena.take::<T>(SQUARE.len());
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

        for (index, cell) in responses.as_chunks().0.iter().enumerate() {
            take(index, Self::normalised(*cell));
        }
        Ok(true)
    }

    #[inline(always)]
    fn normalised(cell: [f32; CHANNELS]) -> [T; CHANNELS] {
        let energy =
            cell.iter().fold(SOFTNESS * SOFTNESS, |sum, response| sum + response * response);
        let gain = f32::from(FULL_SCALE) / sqrt(energy);
        cell.map(|response| match T::KIND {
            Kind::U8 => known_as((response * gain + 0.5) as i32 as u8),
            _ => known_as(response * gain),
        })
    }
}

impl<'a, T: Pixel> Preset<'a> for Standard<'a, T> {
    const NAME: &'static str = "standard";
    const TAG: Tag = *b"stnd";
    const FEATURE_BYTES: usize = CELLS * CHANNELS * size_of::<T>();
    const SCRATCH_BYTES: usize =
        larger(Self::CELLS_SCRATCH_BYTES, room_for(&[4 * Self::MATCH_WORDS]));
    const MEASURES: &'static [Measure] = &[Measure::new(1.0, FARTHEST / 8 * 7)];
    const PIXEL_BYTES: usize = size_of::<T>();
    const NEIGHBOURS: usize = 48;
    const LINKED: usize = 1024;
    const STRICTNESS: f32 = 0.41;
    /// Garments that are nearly alike still vote better apart.
    const REPEAT: f32 = 0.08;
    const POSITIVE_VOTES: bool = true;
    /// A match in `f32` takes four times as long.
    const SKETCHING: Sketching = Sketching {
        parts: [Part::new(POOLED_BYTES, 1.0), Part::NONE, Part::NONE, Part::NONE],
        shifts: 1,
        shortlist: [24, if matches!(T::KIND, Kind::F32) { 32 } else { 64 }],
    };

    fn read(sections: &mut Reader<'a>) -> Result<Self> {
        let (preparation, lines) = (sections.preparation(PREPARATION.side)?, sections.bank(LINES)?);
        let built_in = Self::default().lines;
        ensure!(
            !Self::IN_ROWS
                || (lines.words(), lines.scale()) == (built_in.words(), built_in.scale()),
            Error::Model(ModelError::Other("set of line filters"))
        );
        Ok(Self { preparation, any_angle: sections.flag(b"TURN"), lines })
    }

    fn write(&self, sections: &mut Writer) {
        sections.preparation(self.preparation);
        sections.bank(&self.lines);
        sections.flag(b"TURN", self.any_angle);
    }

    fn set_ink(&mut self, ink: Ink) {
        self.preparation.ink = ink;
    }

    fn picture_poses(&self) -> usize {
        if self.any_angle { TURNS } else { 1 }
    }

    fn describe(&self, frame: Frame, features: &mut [u8], scratch: &mut [u8]) -> Result<bool> {
        self.describe_in_pose(frame, 0, features, scratch)
    }

    fn describe_in_pose(
        &self,
        frame: Frame,
        pose: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        let words = features.as_chunks_mut::<4>().0;
        self.for_each_cell(frame, pose, scratch, |index, cell| {
            for (plane, word) in cast_slice::<T, u8>(&cell).as_chunks().0.iter().enumerate() {
                words[plane * CELLS + index] = *word;
            }
        })
    }

    fn compare(
        &self,
        query: &[u8],
        examples: &[&[u8]],
        distances: &mut [Distances],
        scratch: &mut [u8],
    ) -> Result<()> {
        let scratch = Arena::scratch(scratch, Self::SCRATCH_BYTES)?.take(Self::MATCH_WORDS);
        let kernel =
            const { if matches!(T::KIND, Kind::F32) { match_floats } else { match_bytes } };
        let totals = &mut [0; BATCH][..examples.len()];
        kernel(query, examples, totals, scratch);
        for (distances, total) in distances.iter_mut().zip(totals) {
            distances[0] = FARTHEST - similarity(*total);
        }
        Ok(())
    }

    fn sketch(&self, features: &[u8], _: usize, sketch: &mut [u8]) {
        let pool = const {
            if matches!(T::KIND, Kind::F32) { of_symbol::<true> } else { of_symbol::<false> }
        };
        pool(features, sketch);
    }

    /// The even channels find light lines, which is what prepared ink is.
    fn draw(&self, example: &[u8], drawing: &mut Drawing) -> usize {
        let feature = |cell: usize, channel: usize| match T::KIND {
            Kind::U8 => u32::from(example[4 * (channel / 4 * CELLS + cell) + channel % 4]),
            _ => u32::from(
                pod_read_unaligned::<f32>(&example[4 * (channel * CELLS + cell)..][..4]) as u8,
            ),
        };
        draw_sums(
            SIDE,
            |cell| (0..CHANNELS).step_by(2).map(|at| feature(cell, at).pow(2)).sum(),
            drawing,
        )
    }
}

impl<T: Pixel> AnyAngle for Standard<'_, T> {
    fn set_any_angle(&mut self) {
        self.any_angle = true;
    }
}

// These three are not generic, so firmware that is optimised for size still gets them unrolled.
#[cfg_attr(on_demand, inline)]
#[cfg_attr(not(on_demand), inline(never))]
fn cells_in_rows(square: &[u8], scratch: &mut [u32], take: &mut dyn FnMut(usize, [u8; CHANNELS])) {
    let take = |index, cell| take(index, Standard::<u8>::normalised(cell));
    PLACED_LINES.strokes().rectified_means(square.as_chunks().0, scratch, take);
}

#[cfg_attr(on_demand, inline)]
#[cfg_attr(not(on_demand), inline(never))]
fn match_bytes(query: &[u8], examples: &[&[u8]], totals: &mut [u32], scratch: &mut [u32]) {
    Matcher::<false>::totals(query, examples, (MOVE_COST, Total::Squares), totals, scratch);
}

#[cfg_attr(on_demand, inline)]
fn match_floats(query: &[u8], examples: &[&[u8]], totals: &mut [u32], scratch: &mut [u32]) {
    Matcher::<true>::totals(query, examples, (MOVE_COST, Total::Squares), totals, scratch);
}

/// `exp(-2 * distance^(5/8))`. Square roots and `expf` round alike on every target, and need no `powf`.
fn similarity(distance: u32) -> u16 {
    let root = sqrt(distance as f32 / UNRELATED);
    (f32::from(FARTHEST) * libm::expf(-2.0 * root * sqrt(sqrt(root)))) as u16
}
