//! The preset for large labelled sets.

use super::fitted::{self, Fitted, STRONGEST};
use super::standard::{CHANNELS, SIDE, Standard};
use crate::error::Result;
use crate::format::{Reader, Tag, Writer};
use crate::layer::{Dot, Encoder, Layer, Max, Plan, Pooling, Region};
use crate::map::{AsMapMut, MapView, Shape};
use crate::memory::{Arena, larger, room_for};
use crate::prepare::{Frame, Ink, Preparation};
use crate::recognise::Preset;
use crate::recognise::ranking::CERTAIN;
use crate::recognise::spacing::Spacing;
use crate::recognise::{Sketching, fold_bytes};
use crate::templates::{Bank, BankShape};

const POOLED: Region = Region::new(5, 5, 3);
const PLAN: Plan = Plan::new::<i8>(Large::CELLS, Large::PARTS).pool(Pooling::Max, POOLED);
const UNRELATED: i32 = CERTAIN - CERTAIN / 100 * 55;
const SKETCHING: Sketching = Sketching::folded(32);
const SPACING: Spacing = Spacing { gap: 2_650, scaled_gap: 8_000, exponent: 5, repeat: 700 };

/// The preset for thousands of labelled images, in `u8`. `host::fit_large` makes one.
///
/// Over [`Standard`]'s cells, a second layer compares parts drawn from unlabelled images and keeps
/// each part's best response in a 4x4 grid. A ridge readout is fitted to those 6,144 features.
#[derive(Clone, Copy, Debug)]
pub struct Large<'a> {
    pub(crate) first: Standard<'a>,
    pub(crate) parts: Bank<'a, i8>,
    pub(crate) fitted: Fitted<'a>,
}

impl Large<'_> {
    pub(crate) const CELLS: Shape = Shape::new(SIDE, SIDE, CHANNELS);
    pub(crate) const PARTS: BankShape = BankShape::new(384, Shape::new(3, 3, CHANNELS));

    /// How it prepares a frame.
    pub const fn preparation(&self) -> Preparation {
        self.first.preparation()
    }

    /// Writes the first layer's map, unless the frame is blank.
    #[cfg_attr(any(on_demand, chip), inline)]
    pub(crate) fn cells(
        first: &Standard,
        frame: Frame,
        cells: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        let cells = cells.as_chunks_mut().0;
        first.for_each_cell(frame, 0, scratch, |index, cell| cells[index] = cell)
    }
}

impl<'a> Preset<'a> for Large<'a> {
    const NAME: &'static str = "large";
    const TAG: Tag = *b"larg";
    const FEATURE_BYTES: usize = PLAN.output().len();
    const SCRATCH_BYTES: usize = room_for(&[
        Self::CELLS.len(),
        larger(Standard::<u8>::CELLS_SCRATCH_BYTES, PLAN.scratch_bytes()),
    ]);

    fn read(sections: &mut Reader<'a>) -> Result<Self> {
        let (first, parts) = (Standard::read(sections)?, sections.bank(Self::PARTS)?);
        Ok(Self { first, parts, fitted: Fitted::read(sections, Self::FEATURE_BYTES / 4)? })
    }

    fn write(&self, sections: &mut Writer) {
        self.first.write(sections);
        sections.bank(&self.parts);
        self.fitted.write(sections, Self::FEATURE_BYTES / 4);
    }

    fn sketch(&self, features: &[u8], _: usize, sketch: &mut [u8]) {
        fold_bytes(features, 64, sketch);
    }

    fn set_ink(&mut self, ink: Ink) {
        self.first.set_ink(ink);
    }

    #[cfg_attr(any(on_demand, chip), inline)]
    fn describe(&self, frame: Frame, features: &mut [u8], scratch: &mut [u8]) -> Result<bool> {
        let mut arena = Arena::scratch(scratch, Self::SCRATCH_BYTES)?;
        let (cells, scratch) = (arena.take(Self::CELLS.len()), arena.rest());
        if !Self::cells(&self.first, frame, cells, scratch)? {
            return Ok(false);
        }
        // A `u8` output clamps at 0, which rectifies.
        let layer = Layer::new(self.parts, Dot).pool(Max, POOLED);
        layer.encode(MapView::packed(cells, Self::CELLS), features.view_mut(), scratch)?;
        features.iter_mut().for_each(|feature| *feature = (*feature).min(STRONGEST as u8));
        Ok(true)
    }

    fitted::fitted_readout!('a);
}
