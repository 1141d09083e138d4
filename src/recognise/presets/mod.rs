//! The arrangements of preparation, layers and readout that a recogniser can have.

mod filters;
mod fitted;
mod large;
mod literal;
mod standard;
mod tiny;

#[cfg(feature = "std")]
pub(crate) use fitted::Fitted;
pub use large::Large;
pub use literal::Literal;
pub(crate) use sealed::Machinery;
pub use standard::Standard;
pub use tiny::Tiny;

use crate::format::Tag;

/// What a [`Recogniser`](super::Recogniser) computes: [`Standard`], [`Tiny`], [`Large`] or
/// [`Literal`]. Firmware links only the one that it names.
pub trait Preset<'a>: Machinery<'a> + Sync {
    /// Its name in lower case.
    const NAME: &'static str;
    /// Its name in a model file's [`Header`](crate::format::Header).
    const TAG: Tag;
}

mod sealed {
    use crate::error::Result;
    use crate::format::{Reader, Writer};
    use crate::map::MapView;
    use crate::memory::Arena;
    use crate::prepare::Ink;
    use crate::recognise::Ranking;
    use crate::recognise::records::{Layout, Records};

    pub trait Machinery<'a>: Sized {
        const PIXEL_BYTES: usize = 1;
        const LAYOUT: Layout;
        /// What any method takes from its arena.
        const SCRATCH_BYTES: usize;

        /// Reads the sections that come before the examples.
        fn read(sections: &mut Reader<'a>) -> Result<Self>;
        fn write(&self, sections: &mut Writer);
        fn set_ink(&mut self, ink: Ink);

        /// Fills `features`, unless the frame is blank, and returns whether it did.
        fn describe(&self, frame: MapView<u8>, features: &mut [u32], arena: Arena) -> Result<bool>;

        fn rank<'r>(
            &'r self,
            features: &[u32],
            examples: Records<'r>,
            arena: Arena,
        ) -> Result<Ranking<'r>>;

        /// Writes a new example's similarity to each earlier one, if its record has links.
        fn link(_features: &[u32], _earlier: Records, _links: &mut [u16], _arena: Arena) {}

        fn fitted_names(&self) -> Reader<'a> {
            Reader::default()
        }
    }
}
