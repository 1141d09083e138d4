//! Grey levels, read without any check that can panic.

use super::Frame;
use crate::map::MapView;

/// The longest run of pixels; its moments fit a `u32`.
pub(super) const LONGEST_RUN: usize = 256;

/// What a preparation reads. Grey maps have a reader of their own, which is all that `Tiny` links.
pub(super) trait Surface: Copy {
    /// The width and the height.
    fn size(&self) -> [usize; 2];
    /// A part, which must lie inside.
    fn crop(&self, left: usize, top: usize, width: usize, height: usize) -> Self;
    fn pixel(&self, x: usize, y: usize) -> Option<u8>;
    /// Visits each row in runs of at most `run` pixels, with the place where each starts.
    fn for_each_run(&self, run: usize, visit: impl FnMut(usize, usize, &[u8]));

    /// All but the outermost 1/64, where scanners and screenshots leave a line.
    fn inside(&self) -> Self {
        let [width, height] = self.size();
        let inset = width.min(height) / 64;
        self.crop(inset, inset, width - 2 * inset, height - 2 * inset)
    }

    /// The pixels of a row from this place on; they must be inside.
    fn run(&self, x: usize, y: usize, len: usize) -> impl DoubleEndedIterator<Item = u8> + Clone {
        (x..x + len).filter_map(move |x| self.pixel(x, y))
    }

    /// For a column, the 2x2 pixels from there and row `y` on, if all are inside.
    fn squares(&self, y: usize) -> impl Fn(usize) -> Option<[u8; 4]>;
}

#[derive(Clone, Copy)]
pub(super) struct Grey<'a> {
    pixels: &'a [u8],
    stride: usize,
    width: usize,
    height: usize,
}

impl<'a> Grey<'a> {
    pub fn of(view: MapView<'a, u8>) -> Self {
        let (width, height) = (view.shape().width, view.shape().height);
        Self { pixels: view.span(), stride: view.row_stride(), width, height }
    }

    /// Rows `y` and the next, or nothing unless both are inside.
    #[inline(always)]
    fn two_rows(&self, y: usize) -> [&'a [u8]; 2] {
        let rows = || {
            let top = self.pixels.get(y * self.stride..)?;
            Some([top.get(..self.width)?, top.get(self.stride..)?.get(..self.width)?])
        };
        let [top, bottom] = (y < self.height - 1).then(rows).flatten().unwrap_or_default();
        [top, bottom.get(..top.len()).unwrap_or(top)]
    }
}

#[inline(always)]
fn square_in([top, bottom]: [&[u8]; 2], x: usize) -> Option<[u8; 4]> {
    let ([a, b], [c, d]) = (top.get(x..)?.first_chunk()?, bottom.get(x..)?.first_chunk()?);
    Some([*a, *b, *c, *d])
}

impl Surface for Grey<'_> {
    #[inline]
    fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    fn crop(&self, left: usize, top: usize, width: usize, height: usize) -> Self {
        let pixels = self.pixels.get(top * self.stride + left..).unwrap_or_default();
        Self { pixels, stride: self.stride, width, height }
    }

    #[inline]
    fn pixel(&self, x: usize, y: usize) -> Option<u8> {
        if x < self.width && y < self.height {
            self.pixels.get(y * self.stride + x).copied()
        } else {
            None
        }
    }

    #[inline(always)]
    fn for_each_run(&self, run: usize, mut visit: impl FnMut(usize, usize, &[u8])) {
        let run = run.max(1);
        for (y, row) in self.pixels.chunks(self.stride.max(1)).take(self.height).enumerate() {
            for (index, pixels) in row.get(..self.width).unwrap_or_default().chunks(run).enumerate()
            {
                visit(index * run, y, pixels);
            }
        }
    }

    #[inline]
    fn run(&self, x: usize, y: usize, len: usize) -> impl DoubleEndedIterator<Item = u8> + Clone {
        let pixels = self.pixels.get(y * self.stride + x..).and_then(|rest| rest.get(..len));
        pixels.unwrap_or_default().iter().copied()
    }

    #[inline(always)]
    fn squares(&self, y: usize) -> impl Fn(usize) -> Option<[u8; 4]> {
        let rows = self.two_rows(y);
        move |x| square_in(rows, x)
    }
}

impl Surface for Frame<'_> {
    fn size(&self) -> [usize; 2] {
        [self.width(), self.height()]
    }

    fn crop(&self, left: usize, top: usize, width: usize, height: usize) -> Self {
        self.part(left, top, width, height)
    }

    #[inline]
    fn pixel(&self, x: usize, y: usize) -> Option<u8> {
        (x < self.width() && y < self.height()).then(|| self.grey_at(x, y))
    }

    #[inline(always)]
    fn squares(&self, y: usize) -> impl Fn(usize) -> Option<[u8; 4]> {
        let rows = self.as_grey().map(|grey| Grey::of(grey).two_rows(y));
        move |x| match rows {
            Some(rows) => square_in(rows, x),
            None => {
                let [first, last] = [self.pixel(x, y)?, self.pixel(x + 1, y + 1)?];
                Some([first, self.pixel(x + 1, y)?, self.pixel(x, y + 1)?, last])
            }
        }
    }

    fn for_each_run(&self, run: usize, mut visit: impl FnMut(usize, usize, &[u8])) {
        let (run, mut levels) = (run.clamp(1, LONGEST_RUN), [0; LONGEST_RUN]);
        for y in 0..self.height() {
            for x in (0..self.width()).step_by(run) {
                let levels = &mut levels[..run.min(self.width() - x)];
                self.read_grey(x, y, levels);
                visit(x, y, levels);
            }
        }
    }
}

/// The darkest and the lightest of some pixels.
#[inline(always)]
pub(crate) fn range(pixels: &[u8]) -> (i32, i32) {
    // Bytes fill vectors best, while a chip would mask its registers at each step.
    #[cfg(not(chip))]
    type Level = u8;
    #[cfg(chip)]
    type Level = u32;
    let levels = pixels.iter().map(|&pixel| Level::from(pixel));
    let (low, high) = levels.fold((255, 0), |(low, high), level| (level.min(low), level.max(high)));
    (low as i32, high as i32)
}
