//! Some sectors of a `NorFlash`, and where the CPU sees them.

use core::ops::Range;

use embedded_storage::nor_flash::NorFlash;

use super::Flash;
use crate::error::{Buffer, Error, FlashError, Result, ensure, long_enough, same};

/// Whole sectors of any [`NorFlash`], set aside for examples.
pub struct Region<'m, N: NorFlash> {
    driver: N,
    offsets: Range<u32>,
    view: View<'m, N>,
    driver_error: Option<N::Error>,
}

enum View<'m, N> {
    Mapped(fn(&N) -> &[u8]),
    Mirrored(&'m mut [u8]),
}

impl<'m, N: NorFlash> Region<'m, N> {
    /// The driver's `offsets`, of a flash that the CPU can address, as every chip's own flash is.
    /// `view` gives the same bytes at their addresses: on a chip, by `slice::from_raw_parts`.
    ///
    /// # Errors
    /// If the offsets are not whole sectors of the flash, or `view` has another length.
    pub fn mapped(driver: N, offsets: Range<u32>, view: fn(&N) -> &[u8]) -> Result<Self> {
        same("the length of the flash's view", offsets.len(), view(&driver).len())?;
        Self::new(driver, offsets, View::Mapped(view))
    }

    /// The same of a flash that the CPU cannot address, such as one on a plain SPI bus. It is read
    /// from a copy in `mirror`, which needs the region's length and three bytes more.
    ///
    /// # Errors
    /// If the offsets are not whole sectors of the flash, `mirror` is too short, or reading fails.
    pub fn mirrored(driver: N, offsets: Range<u32>, mirror: &'m mut [u8]) -> Result<Self> {
        long_enough(Buffer::Memory, offsets.len().saturating_add(3), mirror.len())?;
        let skipped = mirror.as_ptr().addr().wrapping_neg() % 4;
        let mirror = &mut mirror[skipped..][..offsets.len()];
        let mut region = Self::new(driver, offsets, View::Mirrored(mirror))?;
        region.settle(0..region.offsets.len(), Ok(())).map_err(Error::Flash)?;
        Ok(region)
    }

    fn new(driver: N, offsets: Range<u32>, view: View<'m, N>) -> Result<Self> {
        let [start, end] = [offsets.start, offsets.end].map(|offset| offset as usize);
        let is_whole = start.is_multiple_of(N::ERASE_SIZE) && end.is_multiple_of(N::ERASE_SIZE);
        ensure!(is_whole && end <= driver.capacity(), Error::Flash(FlashError::Geometry));
        Ok(Self { driver, offsets, view, driver_error: None })
    }

    /// The driver's own error behind the latest [`FlashError::Driver`].
    pub const fn driver_error(&self) -> Option<&N::Error> {
        self.driver_error.as_ref()
    }

    /// Gives the driver back.
    pub fn into_driver(self) -> N {
        self.driver
    }

    /// Keeps the error of a change to `range`, and mirrors what the flash now holds there.
    fn settle(
        &mut self,
        range: Range<usize>,
        mut outcome: Result<(), N::Error>,
    ) -> Result<(), FlashError> {
        if let View::Mirrored(mirror) = &mut self.view {
            let start = range.start - range.start % N::READ_SIZE;
            let end = range.end.next_multiple_of(N::READ_SIZE).min(mirror.len());
            let read = self.driver.read(self.offsets.start + start as u32, &mut mirror[start..end]);
            outcome = outcome.and(read);
        }
        outcome.map_err(|error| {
            self.driver_error = Some(error);
            FlashError::Driver
        })
    }
}

impl<N: NorFlash> Flash for Region<'_, N> {
    #[inline]
    fn bytes(&self) -> &[u8] {
        match &self.view {
            View::Mapped(view) => view(&self.driver),
            View::Mirrored(mirror) => mirror,
        }
    }

    fn write_size(&self) -> usize {
        N::WRITE_SIZE
    }

    fn erase_size(&self) -> usize {
        N::ERASE_SIZE
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<(), FlashError> {
        let outcome = self.driver.write(self.offsets.start + offset as u32, bytes);
        self.settle(offset..offset + bytes.len(), outcome)
    }

    fn erase(&mut self, range: Range<usize>) -> Result<(), FlashError> {
        let [from, to] = [range.start, range.end].map(|offset| self.offsets.start + offset as u32);
        let outcome = self.driver.erase(from, to);
        self.settle(range, outcome)
    }
}

impl<N: NorFlash> core::fmt::Debug for Region<'_, N> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter.debug_struct("Region").field("offsets", &self.offsets).finish_non_exhaustive()
    }
}
