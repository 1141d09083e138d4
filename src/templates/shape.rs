//! The sizes of a bank, and where each of its words lies.
//!
//! A template is its window's lines, each padded with zeros to whole 32-bit words, after one header
//! word. Templates come in blocks of 16 with their words interleaved, so that one vector load reads
//! the same word of each. Up to three templates left over would waste most of a block, so they
//! follow one by one, each with its header last and padded to 16 words. Poses follow each other.

use crate::element::Coefficient;
use crate::error::{Error, Result, attempt, ensure, within};
use crate::kernels::{BLOCK, Window};
use crate::map::Shape;
use crate::memory::room_for;

const MOST_SINGLES: usize = 3;

/// How many templates a bank holds, and of what window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BankShape {
    /// Templates, each of which gives a layer one channel.
    pub count: usize,
    /// The poses of each template: the transformed versions that make its orbit.
    pub frames: usize,
    /// The shape of each.
    pub window: Shape,
}

impl BankShape {
    /// The most elements in a window: 2,048 x 2,048 of one channel.
    pub const MAX_WINDOW: usize = 1 << 22;

    /// `count` templates of one pose.
    pub const fn new(count: usize, window: Shape) -> Self {
        Self { count, frames: 1, window }
    }

    /// The same with this many poses.
    #[must_use]
    pub const fn with_frames(self, poses: usize) -> Self {
        Self { frames: poses, ..self }
    }

    /// The 32-bit words that a packed bank of `C` takes.
    pub const fn words<C: Coefficient>(self) -> usize {
        self.frames.saturating_mul(self.pose_words::<C>())
    }

    /// The bytes of storage, at any address, to pack a bank of `C` into.
    pub const fn storage_bytes<C: Coefficient>(self) -> usize {
        room_for(&[self.words::<C>().saturating_mul(4)])
    }

    #[inline]
    pub(crate) const fn check(self) -> Result<()> {
        ensure!(self.count > 0 && self.frames > 0 && !self.window.is_empty(), Error::Empty);
        attempt!(within("the number of elements in a window", self.window.len(), Self::MAX_WINDOW));
        let elements = self.count.saturating_mul(self.frames).saturating_mul(self.window.len());
        within("the number of elements in a bank", elements, Shape::MAX_LEN)
    }

    #[inline]
    pub(crate) const fn walk<C>(self) -> Window {
        Window {
            lines: self.window.height,
            line_bytes: self.window.row_len().saturating_mul(size_of::<C>()),
        }
    }

    #[inline]
    pub(crate) const fn steps<C>(self) -> usize {
        self.window.height.saturating_mul(self.walk::<C>().steps_per_line())
    }

    /// How many templates lie in blocks; the others are singles.
    #[inline]
    pub(crate) const fn in_blocks(self) -> usize {
        if self.count % BLOCK <= MOST_SINGLES {
            self.count - self.count % BLOCK
        } else {
            self.count
        }
    }

    #[inline]
    pub(crate) const fn block_words<C>(self) -> usize {
        self.steps::<C>().saturating_add(1).saturating_mul(BLOCK)
    }

    #[inline]
    pub(crate) const fn single_words<C>(self) -> usize {
        (self.steps::<C>() / BLOCK + 1).saturating_mul(BLOCK)
    }

    #[inline]
    pub(crate) const fn pose_words<C>(self) -> usize {
        let blocks = self.in_blocks().div_ceil(BLOCK).saturating_mul(self.block_words::<C>());
        blocks.saturating_add(
            (self.count - self.in_blocks()).saturating_mul(self.single_words::<C>()),
        )
    }

    #[inline]
    pub(crate) const fn slot<C>(self, index: usize, pose: usize) -> Slot {
        let line_steps = self.walk::<C>().steps_per_line();
        let pose_start = pose * self.pose_words::<C>();
        if index < self.in_blocks() {
            let header = pose_start + index / BLOCK * self.block_words::<C>() + index % BLOCK;
            Slot { header, first: header + BLOCK, spacing: BLOCK, line_steps }
        } else {
            let first = pose_start + self.pose_words::<C>()
                - (self.count - index) * self.single_words::<C>();
            Slot { header: first + self.steps::<C>(), first, spacing: 1, line_steps }
        }
    }
}

/// The word indices of one template.
pub(crate) struct Slot {
    pub header: usize,
    pub first: usize,
    pub spacing: usize,
    line_steps: usize,
}

impl Slot {
    #[inline(always)]
    pub const fn word(&self, y: usize, step: usize) -> usize {
        self.first + (y * self.line_steps + step) * self.spacing
    }
}
