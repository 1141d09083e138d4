//! The preset for small chips.

use bytemuck::cast_slice_mut;

use super::filters::Filters;
use super::fitted::{Fitted, STRONGEST};
use super::{Machinery, Preset};
use crate::error::Result;
use crate::format::{Reader, Tag, Writer};
use crate::kernels::catalog::U8_PRODUCT;
use crate::kernels::job::{BLOCK, Blocks, Job, Parameters, Placements};
use crate::map::{MapView, Shape};
use crate::memory::{Arena, room_for};
use crate::prepare::{Ink, Preparation};
use crate::recognise::ranking::{CERTAIN, Ranking};
use crate::recognise::records::{Layout, Records};
use crate::simd::Backend;
use crate::templates::{Bank, BankShape};

const PREPARATION: Preparation = Preparation { span: 38, ..Preparation::new(16) };
const SIDE: usize = PREPARATION.side as usize;
const WINDOW: usize = 4;
const STRIDE: usize = 2;
const PLACES: usize = (SIDE - WINDOW) / STRIDE + 1;
const ROW: usize = PLACES * BLOCK;
const STROKES: Filters = Filters {
    shape: BankShape::new(BLOCK, Shape::new(WINDOW, WINDOW, 1)),
    across: 1.0,
    along: 2.0,
    line_gain: 1.5,
    edge_gain: 1.0,
};
const STROKE_WORDS: [u32; STROKES.shape.words::<i8>()] = STROKES.pack::<i8, _>();
/// Low bits that a response gives up to become a feature.
const DROPPED_BITS: u32 = 8;
const UNRELATED: i32 = CERTAIN / 100 * 36;

/// The preset for small chips: integers alone from the frame to the label.
///
/// A frame is [prepared](Preparation) to 16x16, and 16 line and edge filters of 4x4 are rectified at
/// every second pixel. `host::fit_tiny` fits a ridge readout to those 784 features. Classes that a
/// device learns afterwards, or with no readout at all, are matched by their nearest example.
///
/// ```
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
            strokes: const { STROKES.bank(&STROKE_WORDS) },
            fitted: Fitted::default(),
        }
    }
}

impl<'a> Preset<'a> for Tiny<'a> {
    const NAME: &'static str = "tiny";
    const TAG: Tag = *b"tiny";
}

impl<'a> Machinery<'a> for Tiny<'a> {
    const LAYOUT: Layout = Layout { feature_words: PLACES * ROW / 4, linked: 0 };
    const SCRATCH_BYTES: usize = room_for(&[SIDE * SIDE, 4 * ROW]);

    #[inline]
    fn read(sections: &mut Reader<'a>) -> Result<Self> {
        let (preparation, strokes) =
            (sections.preparation(PREPARATION.side)?, sections.bank(STROKES.shape)?);
        Ok(Self {
            preparation,
            strokes,
            fitted: Fitted::read(sections, Self::LAYOUT.feature_words)?,
        })
    }

    fn write(&self, sections: &mut Writer) {
        sections.preparation(self.preparation);
        sections.bank(&self.strokes);
        self.fitted.write(sections, Self::LAYOUT.feature_words);
    }

    fn set_ink(&mut self, ink: Ink) {
        self.preparation.ink = ink;
    }

    /// This is a `Layer` with nothing to pool, so it calls the layer's kernel itself and leaves the
    /// planner and the driver out of flash.
    fn describe(&self, frame: MapView<u8>, features: &mut [u32], mut arena: Arena) -> Result<bool> {
        let (square, sums) = (arena.take::<u8>(SIDE * SIDE), arena.take::<u32>(ROW));
        if !self.preparation.apply(&frame, square)? {
            return Ok(false);
        }
        let grid = Placements {
            bytes: square,
            line_stride: SIDE,
            rows: PLACES,
            row_pitch: STRIDE * SIDE,
            columns: PLACES,
            column_pitch: STRIDE,
        };
        let strokes =
            Blocks { words: self.strokes.words(), block_words: STROKE_WORDS.len(), count: BLOCK };
        let (backend, window) = (Backend::current(), STROKES.shape.walk::<i8>());
        for (row, features) in
            cast_slice_mut::<u32, u8>(features).as_chunks_mut::<ROW>().0.iter_mut().enumerate()
        {
            let placements = grid.band(row, 1);
            let job = Job {
                response_step: BLOCK,
                ..Job::new(backend, placements, window, &Parameters::NONE)
            };
            (U8_PRODUCT.blocks)(&job, &strokes, sums);
            for (feature, &sum) in features.iter_mut().zip(&*sums) {
                *feature = (sum as i32 >> DROPPED_BITS).clamp(0, STRONGEST) as u8;
            }
        }
        Ok(true)
    }

    fn rank<'r>(
        &'r self,
        features: &[u32],
        examples: Records<'r>,
        _: Arena,
    ) -> Result<Ranking<'r>> {
        self.fitted.rank(features, examples, UNRELATED)
    }

    fn fitted_names(&self) -> Reader<'a> {
        Reader(self.fitted.names)
    }
}
