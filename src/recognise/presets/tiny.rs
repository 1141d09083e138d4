//! The preset for small chips.

use super::filters::{Filters, Stroke};
use super::fitted::{self, Fitted, STRONGEST};
use crate::error::Result;
use crate::format::{Reader, Tag, Writer};
use crate::kernels::{BLOCK, Comparison, Patch, Placements, Response, Room, narrow_products};
use crate::map::{MapView, Shape};
use crate::memory::{Arena, room_for};
use crate::prepare::{Frame, Ink, Preparation};
use crate::recognise::ranking::CERTAIN;
use crate::recognise::spacing::Spacing;
use crate::recognise::{Drawing, Preset, Sketching};
use crate::simd::Backend;
use crate::templates::{Bank, BankShape};

const PREPARATION: Preparation = Preparation { span: 38, ..Preparation::new(16) };
const SIDE: usize = PREPARATION.side as usize;
const WINDOW: usize = 4;
const STRIDE: usize = 2;
const PLACES: usize = (SIDE - WINDOW) / STRIDE + 1;
const ROW: usize = PLACES * BLOCK;
const STROKES: BankShape = BankShape::new(BLOCK, Shape::new(WINDOW, WINDOW, 1));
const STROKE_WORDS: usize = STROKES.words::<i8>();
static FILTERS: Filters<STROKE_WORDS> =
    Filters::pack::<i8>(STROKES, &[Stroke::line(1.0, 2.0, 1.5), Stroke::edge(1.0, 2.0, 1.0)]);
/// Low bits that a response gives up to become a feature.
const DROPPED_BITS: u32 = 8;
const UNRELATED: i32 = CERTAIN - CERTAIN / 100 * 36;
/// Its features are short enough to compare them all.
const SKETCHING: Sketching = Sketching::NONE;
const SPACING: Spacing = Spacing { gap: 12_800, scaled_gap: 12_600, exponent: 4, repeat: 3_600 };

/// The preset for small chips: integers alone from the frame to the label.
///
/// A frame is [prepared](Preparation) to 16x16, and 16 line and edge filters of 4x4 are rectified at
/// every second pixel. `host::fit_tiny` fits a ridge readout to those 784 features. Classes that a
/// device learns afterwards, or with no readout at all, are matched by their nearest example.
///
/// ```standalone_crate
/// use ventral::{Map, Recogniser, Tiny, include_model};
///
/// static MODEL: &[u8] = include_model!("../../../tests/fixtures/tiny-v1.ventral");
/// let recogniser = Recogniser::<Tiny>::open(MODEL)?;
/// let mut scratch = [0; Recogniser::<Tiny>::SCRATCH_BYTES];
///
/// let frame = Map::<u8, 28, 28>::from_fn(|y, x, _| if y.abs_diff(14).min(x.abs_diff(14)) < 2 { 255 } else { 0 });
/// assert_eq!(recogniser.classify(&frame, &mut scratch)?.best().unwrap().label, "plus");
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Tiny<'a> {
    preparation: Preparation,
    strokes: Bank<'a, i8>,
    pub(crate) fitted: Fitted<'a>,
}

impl Default for Tiny<'_> {
    fn default() -> Self {
        Self {
            preparation: PREPARATION,
            strokes: const { FILTERS.bank() },
            fitted: Fitted::default(),
        }
    }
}

impl Tiny<'_> {
    /// How it prepares a frame.
    pub const fn preparation(&self) -> Preparation {
        self.preparation
    }

    /// This is a `Layer` with nothing to pool, so it calls the layer's kernel itself and leaves the
    /// planner and the driver out of flash.
    #[inline(always)]
    fn filter(
        &self,
        prepare: impl FnOnce(&mut [u8]) -> Result<bool>,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        let mut arena = Arena::scratch(scratch, Self::SCRATCH_BYTES)?;
        let (square, sums) = (arena.take::<u8>(SIDE * SIDE), arena.take::<Response>(ROW));
        if !prepare(square)? {
            return Ok(false);
        }
        let feature = |sum: i32| (sum >> DROPPED_BITS).clamp(0, STRONGEST) as u8;
        if cfg!(all(chip, not(arm_dsp_tiles))) {
            for (place, features) in features.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
                let (corner, mut sums) =
                    (STRIDE * (place / PLACES * SIDE + place % PLACES), [0; _]);
                let window = square.get(corner..).unwrap_or_default();
                narrow_products(window, SIDE, self.strokes.words(), &mut sums);
                features.iter_mut().zip(&sums).for_each(|(to, sum)| *to = feature(*sum));
            }
            return Ok(true);
        }
        let first = Patch { elements: square, lines: WINDOW, line_len: WINDOW, line_stride: SIDE };
        let grid = Placements::new(first, (PLACES, STRIDE * SIDE), (PLACES, STRIDE));
        let strokes = crate::kernels::Templates::blocks(self.strokes.words(), WINDOW, BLOCK);
        let (backend, products) =
            (Backend::current(), Comparison::<i8>::product(WINDOW * WINDOW, 1.0));
        for (row, features) in features.as_chunks_mut::<ROW>().0.iter_mut().enumerate() {
            let room = Room { responses: sums, spare: &mut [], energies: &[] };
            products.compare(backend, &grid.rows(row, 1), &strokes, room);
            features.iter_mut().zip(&*sums).for_each(|(to, sum)| *to = feature(sum.sum()));
        }
        Ok(true)
    }
}

impl<'a> Preset<'a> for Tiny<'a> {
    const NAME: &'static str = "tiny";
    const TAG: Tag = *b"tiny";
    const FEATURE_BYTES: usize = PLACES * ROW;
    const SCRATCH_BYTES: usize = room_for(&[SIDE * SIDE, 4 * ROW]);

    #[inline]
    fn read(sections: &mut Reader<'a>) -> Result<Self> {
        let (preparation, strokes) =
            (sections.preparation(PREPARATION.side)?, sections.bank(STROKES)?);
        Ok(Self { preparation, strokes, fitted: Fitted::read(sections, Self::FEATURE_BYTES / 4)? })
    }

    fn write(&self, sections: &mut Writer) {
        sections.preparation(self.preparation);
        sections.bank(&self.strokes);
        self.fitted.write(sections, Self::FEATURE_BYTES / 4);
    }

    fn set_ink(&mut self, ink: Ink) {
        self.preparation.ink = ink;
    }

    #[cfg_attr(any(on_demand, chip), inline)]
    fn describe(&self, frame: Frame, features: &mut [u8], scratch: &mut [u8]) -> Result<bool> {
        self.filter(|square| self.preparation.apply_to_frame(frame, square), features, scratch)
    }

    #[inline]
    fn describe_map(
        &self,
        map: MapView<u8>,
        _: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        self.filter(|square| self.preparation.apply_to_map(map, square), features, scratch)
    }

    fn draw(&self, example: &[u8], drawing: &mut Drawing) -> usize {
        let sum = |cell: usize| {
            example[cell * BLOCK..][..BLOCK].iter().map(|&feature| u32::from(feature)).sum()
        };
        fitted::draw_sums(PLACES, sum, drawing)
    }

    fitted::fitted_readout!('a);
}
