//! A grey frame, read without any check that can panic.

use crate::map::MapView;

#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pixels: &'a [u8],
    stride: usize,
    pub width: usize,
    pub height: usize,
}

impl<'a> Frame<'a> {
    /// All but the outermost 1/64 of a view, where scanners and screenshots leave a line.
    pub fn inside(view: MapView<'a, u8>) -> Self {
        let (width, height) = (view.shape().width, view.shape().height);
        let inset = width.min(height) / 64;
        let whole = Self { pixels: view.span(), stride: view.row_stride(), width, height };
        whole.crop(inset, inset, width - 2 * inset, height - 2 * inset)
    }

    pub fn crop(&self, left: usize, top: usize, width: usize, height: usize) -> Self {
        let pixels = self.pixels.get(top * self.stride + left..).unwrap_or_default();
        Self { pixels, stride: self.stride, width, height }
    }

    #[inline]
    pub fn pixel(&self, x: usize, y: usize) -> Option<u8> {
        if x < self.width && y < self.height {
            self.pixels.get(y * self.stride + x).copied()
        } else {
            None
        }
    }

    /// The pixels of a row from this place on; they must be inside.
    #[inline]
    pub fn run(&self, x: usize, y: usize, len: usize) -> &'a [u8] {
        self.pixels.get(y * self.stride + x..).and_then(|rest| rest.get(..len)).unwrap_or_default()
    }

    /// Row `y` and the one below it; both are empty unless both are inside.
    #[inline(always)]
    pub fn two_rows(&self, y: usize) -> [&'a [u8]; 2] {
        let rows = || {
            let top = self.pixels.get(y * self.stride..)?;
            Some([top.get(..self.width)?, top.get(self.stride..)?.get(..self.width)?])
        };
        (y < self.height - 1).then(rows).flatten().unwrap_or_default()
    }

    /// Visits each row in runs of at most `run` pixels, with the place where each starts.
    #[inline(always)]
    pub fn for_each_run(&self, run: usize, mut visit: impl FnMut(usize, usize, &[u8])) {
        let run = run.max(1);
        for (y, row) in self.pixels.chunks(self.stride.max(1)).take(self.height).enumerate() {
            for (index, pixels) in row.get(..self.width).unwrap_or_default().chunks(run).enumerate()
            {
                visit(index * run, y, pixels);
            }
        }
    }
}

/// The darkest and the lightest of some pixels.
#[inline(always)]
pub(super) fn range(pixels: &[u8]) -> (i32, i32) {
    // Bytes fill vectors best, while a chip would mask its registers at each step.
    #[cfg(portable_backend)]
    type Level = u8;
    #[cfg(not(portable_backend))]
    type Level = u32;
    let levels = pixels.iter().map(|&pixel| Level::from(pixel));
    let (low, high) = levels.fold((255, 0), |(low, high), level| (level.min(low), level.max(high)));
    (low as i32, high as i32)
}
