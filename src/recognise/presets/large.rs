//! The preset for large labelled sets.

use bytemuck::cast_slice_mut;

use super::fitted::{Fitted, STRONGEST};
use super::{Machinery, Preset, Standard};
use crate::error::Result;
use crate::format::{Reader, Tag, Writer};
use crate::kernels::elastic::{CHANNELS, SIDE};
use crate::layer::{Dot, Encoder, Layer, Max, Plan, Pooling, Region};
use crate::map::{AsMapMut, MapView, Shape};
use crate::memory::{Arena, larger, room_for};
use crate::prepare::Ink;
use crate::recognise::ranking::{CERTAIN, Ranking};
use crate::recognise::records::{Layout, Records};
use crate::templates::{Bank, BankShape};

const POOLED: Region = Region::new(5, 5, 3);
const PLAN: Plan = Plan::new::<i8>(Large::CELLS, Large::PARTS).pool(Pooling::Max, POOLED);
const UNRELATED: i32 = CERTAIN / 100 * 55;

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

    /// Writes the first layer's map, unless the frame is blank.
    pub(crate) fn cells(
        first: &Standard,
        frame: MapView<u8>,
        cells: &mut [u8],
        arena: Arena,
    ) -> Result<bool> {
        let cells = cells.as_chunks_mut().0;
        first.for_each_cell(frame, arena, |index, cell| cells[index] = cell)
    }
}

impl<'a> Preset<'a> for Large<'a> {
    const NAME: &'static str = "large";
    const TAG: Tag = *b"larg";
}

impl<'a> Machinery<'a> for Large<'a> {
    const LAYOUT: Layout = Layout { feature_words: PLAN.output().len() / 4, linked: 0 };
    const SCRATCH_BYTES: usize = room_for(&[
        Self::CELLS.len(),
        larger(Standard::<u8>::CELLS_SCRATCH_BYTES, PLAN.scratch_bytes()),
    ]);

    fn read(sections: &mut Reader<'a>) -> Result<Self> {
        let (first, parts) = (Standard::read(sections)?, sections.bank(Self::PARTS)?);
        Ok(Self { first, parts, fitted: Fitted::read(sections, Self::LAYOUT.feature_words)? })
    }

    fn write(&self, sections: &mut Writer) {
        self.first.write(sections);
        sections.bank(&self.parts);
        self.fitted.write(sections, Self::LAYOUT.feature_words);
    }

    fn set_ink(&mut self, ink: Ink) {
        self.first.set_ink(ink);
    }

    fn describe(&self, frame: MapView<u8>, features: &mut [u32], mut arena: Arena) -> Result<bool> {
        let (cells, features) =
            (arena.take(Self::CELLS.len()), cast_slice_mut::<u32, u8>(features));
        if !Self::cells(&self.first, frame, cells, arena.reborrow())? {
            return Ok(false);
        }
        // A `u8` output clamps at 0, which rectifies.
        let layer = Layer::new(self.parts, Dot).pool(Max, POOLED);
        layer.encode(MapView::packed(cells, Self::CELLS), features.view_mut(), arena.rest())?;
        features.iter_mut().for_each(|feature| *feature = (*feature).min(STRONGEST as u8));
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
