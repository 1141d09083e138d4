//! The three sizes of a map.

use crate::error::{Error, Result, attempt, ensure, same, within};

/// Height x width x channels. The channels of a site lie together, then the sites of a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Rows.
    pub height: usize,
    /// Sites in a row.
    pub width: usize,
    /// Elements in a site.
    pub channels: usize,
}

impl Shape {
    /// The most elements that a map may have: 2^30, or 2^24 where addresses have 32 bits.
    pub const MAX_LEN: usize = if usize::BITS > 32 { 1 << 30 } else { 1 << 24 };

    /// The shape of these sizes.
    #[inline]
    pub const fn new(height: usize, width: usize, channels: usize) -> Self {
        Self { height, width, channels }
    }

    /// Elements in a row.
    #[inline]
    pub const fn row_len(self) -> usize {
        self.width.saturating_mul(self.channels)
    }

    /// Elements in all.
    #[inline]
    pub const fn len(self) -> usize {
        self.height.saturating_mul(self.row_len())
    }

    /// Whether any size is 0.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Refuses an empty or an oversized shape.
    #[inline]
    pub(crate) const fn check(self) -> Result<()> {
        ensure!(!self.is_empty(), Error::Empty);
        within("the number of elements in a map", self.len(), Self::MAX_LEN)
    }

    /// Refuses any other shape; `names` are what to call its height, width and channels.
    #[inline]
    pub(crate) const fn expect(self, found: Self, names: [&'static str; 3]) -> Result<()> {
        attempt!(same(names[0], self.height, found.height));
        attempt!(same(names[1], self.width, found.width));
        same(names[2], self.channels, found.channels)
    }

    pub(crate) const fn equals(self, other: Self) -> bool {
        self.expect(other, [""; 3]).is_ok()
    }
}

impl core::fmt::Display for Shape {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(formatter, "{}x{}x{}", self.height, self.width, self.channels)
    }
}
