//! A new recogniser, before it has anywhere to keep examples.

use super::{AnyAngle, Preset, Recogniser, Standard};
use crate::error::Result;
use crate::flash::Flash;
use crate::prepare::Ink;

/// What [`Recogniser::new`] returns. [`with_memory`](Self::with_memory), [`in_flash`](Self::in_flash),
/// or `on_heap` on a host, makes it a recogniser that can learn. Until then it can only be read:
///
/// ```compile_fail,E0596
/// use ventral::{Map, Recogniser};
///
/// let mut symbols = <Recogniser>::new();
/// symbols.learn(&Map::<u8, 8, 8>::zeros(), "dot", &mut []);
/// ```
#[must_use = "call `with_memory`, `in_flash` or `on_heap` for a recogniser that can learn"]
pub struct NeedsMemory<'a, P = Standard<'a>>(pub(super) Recogniser<'a, P>);

impl<'a, P: Preset<'a>> NeedsMemory<'a, P> {
    /// A recogniser that keeps its examples in `memory`; see [`Recogniser::memory_bytes`].
    ///
    /// # Errors
    /// If `memory` is smaller than that for no examples.
    pub fn with_memory(self, memory: &'a mut [u8]) -> Result<Recogniser<'a, P>> {
        self.0.with_memory(memory)
    }

    /// A recogniser that keeps its examples in `flash`, and knows those that are already there.
    ///
    /// # Errors
    /// As [`Recogniser::in_flash`].
    pub fn in_flash<F: Flash>(self, flash: F) -> Result<Recogniser<'a, P, F>> {
        self.0.in_flash(flash)
    }

    /// A recogniser that keeps its examples on the heap, where they can grow to 1 GiB.
    #[cfg(feature = "alloc")]
    #[must_use]
    pub fn on_heap(self) -> Recogniser<'a, P> {
        self.0.on_heap()
    }

    /// As [`Recogniser::with_ink`].
    pub fn with_ink(self, ink: Ink) -> Self {
        Self(self.0.with_ink(ink))
    }

    /// Makes it ignore rotation: a picture is compared with the examples in 24 turns, and takes 24
    /// times as long. It is saved with the model.
    pub fn at_any_angle(mut self) -> Self
    where
        P: AnyAngle,
    {
        self.0.preset.set_any_angle();
        self
    }
}

impl<'a, P> core::ops::Deref for NeedsMemory<'a, P> {
    type Target = Recogniser<'a, P>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a, P: Preset<'a>> core::fmt::Debug for NeedsMemory<'a, P> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter.debug_tuple("NeedsMemory").field(&self.0).finish()
    }
}
