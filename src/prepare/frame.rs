//! A camera's frame, in the camera's own format.

use crate::error::{Error, Result, ensure, fits, within};
use crate::map::{MapView, Shape};
use crate::simd::{Backend, CHIP, dispatch};

/// How a frame's bytes hold its pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Format {
    /// One byte of brightness, as also in the first plane of NV12 or I420.
    Grey,
    /// Red, green and blue bytes.
    Rgb888,
    /// Five bits of red, six of green and five of blue, low byte first.
    Rgb565Le,
    /// The same, high byte first.
    Rgb565Be,
    /// `Y0 U Y1 V` for each two pixels, by BT.601 at full range. It is also called YUY2.
    Yuyv,
}

impl Format {
    /// The bytes of one pixel.
    pub const fn pixel_bytes(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::Rgb565Le | Self::Rgb565Be | Self::Yuyv => 2,
            Self::Rgb888 => 3,
        }
    }
}

/// A borrowed frame, or a region of one. It is read where it lies.
///
/// ```
/// use ventral::prepare::{Format, Frame};
///
/// let buffer = [0xff; 320 * 240 * 2];
/// let frame = Frame::new(&buffer, 320, 240, Format::Rgb565Be)?;
/// let dial = frame.region(200, 80, 40, 64)?;
/// assert_eq!((dial.width(), dial.rgb(0, 0)), (40, [255; 3]));
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    /// From the start of its first row in the whole frame, as two YUYV pixels share their colour.
    bytes: &'a [u8],
    row_bytes: usize,
    left: usize,
    width: usize,
    height: usize,
    format: Format,
}

impl<'a> Frame<'a> {
    /// The greatest height or width.
    pub const MAX_SIDE: usize = 1 << 14;

    /// A frame whose rows touch.
    ///
    /// # Errors
    /// As [`strided`](Self::strided), or if `bytes` has another length, as for another format.
    pub fn new(bytes: &'a [u8], width: usize, height: usize, format: Format) -> Result<Self> {
        let view = MapView::new(bytes, Shape::new(height, width, format.pixel_bytes()))?;
        Self::of_view(view, format)
    }

    /// A frame whose rows start `row_bytes` apart.
    ///
    /// # Errors
    /// If it is empty or oversized, the rows overlap, `bytes` is too short, or a YUYV frame's width is odd.
    pub fn strided(
        bytes: &'a [u8],
        width: usize,
        height: usize,
        format: Format,
        row_bytes: usize,
    ) -> Result<Self> {
        let shape = Shape::new(height, width, format.pixel_bytes());
        Self::of_view(MapView::strided(bytes, shape, row_bytes)?, format)
    }

    /// A map of one channel as a grey frame, or of three as red, green and blue.
    ///
    /// # Errors
    /// If it is empty or oversized, or has another number of channels.
    pub fn of_map(map: MapView<'a, u8>) -> Result<Self> {
        map.shape().check()?;
        match map.shape().channels {
            1 => Self::of_view(map, Format::Grey),
            3 => Self::of_view(map, Format::Rgb888),
            _ => Err(Error::Parameter("a picture must have 1 or 3 channels")),
        }
    }

    fn of_view(view: MapView<'a, u8>, format: Format) -> Result<Self> {
        let Shape { height, width, .. } = view.shape();
        within("the frame's height or width", height.max(width), Self::MAX_SIDE)?;
        ensure!(
            format != Format::Yuyv || width.is_multiple_of(2),
            Error::Parameter("a YUYV frame's width must be even")
        );
        Ok(Self {
            bytes: view.span(),
            row_bytes: view.row_stride(),
            left: 0,
            width,
            height,
            format,
        })
    }

    /// The part of `width` x `height` whose top left pixel is in column `x` and row `y`.
    ///
    /// # Errors
    /// If it is empty or reaches outside.
    pub fn region(self, x: usize, y: usize, width: usize, height: usize) -> Result<Self> {
        fits("the region's right edge", x.saturating_add(width), self.width)?;
        fits("the region's bottom edge", y.saturating_add(height), self.height)?;
        ensure!(width > 0 && height > 0, Error::Empty);
        Ok(self.part(x, y, width, height))
    }

    pub(super) fn part(self, x: usize, y: usize, width: usize, height: usize) -> Self {
        let bytes = self.bytes.get(y * self.row_bytes..).unwrap_or_default();
        Self { bytes, left: self.left + x, width, height, ..self }
    }

    /// In pixels.
    pub const fn width(&self) -> usize {
        self.width
    }

    /// In pixels.
    pub const fn height(&self) -> usize {
        self.height
    }

    /// The red, green and blue of the pixel in column `x` and row `y`.
    ///
    /// # Panics
    /// If there is no such pixel.
    #[inline]
    pub fn rgb(&self, x: usize, y: usize) -> [u8; 3] {
        assert!(x < self.width && y < self.height, "the pixel is outside the frame");
        let (row, x) = (&self.bytes[y * self.row_bytes..], self.left + x);
        match self.format {
            Format::Grey => [row[x]; 3],
            Format::Rgb888 => row.as_chunks().0[x],
            Format::Rgb565Le => widened(u16::from_le_bytes(row.as_chunks().0[x])),
            Format::Rgb565Be => widened(u16::from_be_bytes(row.as_chunks().0[x])),
            Format::Yuyv => {
                let [_, u, _, v] = row.as_chunks().0[x / 2].map(|byte: u8| i32::from(byte) - 128);
                [359 * v, -88 * u - 183 * v, 454 * u].map(|colour| {
                    (i32::from(row[2 * x]) + ((colour + 128) >> 8)).clamp(0, 255) as u8
                })
            }
        }
    }

    /// The frame as a map, if it is grey.
    pub(crate) fn as_grey(&self) -> Option<MapView<'a, u8>> {
        let bytes = self.bytes.get(self.left..).filter(|_| self.format == Format::Grey)?;
        MapView::strided(bytes, Shape::new(self.height, self.width, 1), self.row_bytes).ok()
    }

    pub(crate) fn has_colour(&self) -> bool {
        self.format != Format::Grey
    }

    /// The brightness of a pixel, which must be inside.
    #[inline]
    pub(super) fn grey_at(&self, x: usize, y: usize) -> u8 {
        if self.format == Format::Grey {
            return self.bytes.get(y * self.row_bytes + self.left + x).map_or(0, |level| *level);
        }
        let mut level = [0];
        self.read_grey(x, y, &mut level);
        level[0]
    }

    /// The brightness of some pixels of a row, which must be inside.
    #[cfg_attr(chip, inline(never))]
    #[cfg_attr(not(chip), inline(always))]
    pub(crate) fn read_grey(&self, x: usize, y: usize, levels: &mut [u8]) {
        let bytes = &self.bytes[y * self.row_bytes + (self.left + x) * self.format.pixel_bytes()..];
        if CHIP || levels.len() < 8 {
            return to_grey(self.format, bytes, levels);
        }
        // The compiler separates interleaved channels well, given the instructions for it.
        dispatch!(Backend::current(), _s => to_grey(self.format, bytes, levels));
    }
}

#[inline(always)]
fn to_grey(format: Format, bytes: &[u8], levels: &mut [u8]) {
    #[inline(always)]
    fn each<const N: usize>(bytes: &[u8], levels: &mut [u8], grey: impl Fn([u8; N]) -> u8) {
        for (level, pixel) in levels.iter_mut().zip(bytes.as_chunks().0) {
            *level = grey(*pixel);
        }
    }
    match format {
        Format::Grey => each(bytes, levels, |[level]| level),
        Format::Rgb888 => each(bytes, levels, luminance),
        Format::Rgb565Le => {
            each(bytes, levels, |pixel| luminance(widened(u16::from_le_bytes(pixel))))
        }
        Format::Rgb565Be => {
            each(bytes, levels, |pixel| luminance(widened(u16::from_be_bytes(pixel))))
        }
        Format::Yuyv => each(bytes, levels, |[level, _]| level),
    }
}

/// Repeating the high bits makes white 255.
#[inline(always)]
fn widened(pixel: u16) -> [u8; 3] {
    let (red, green, blue) = (pixel >> 11, pixel >> 5 & 63, pixel & 31);
    [(red << 3 | red >> 2) as u8, (green << 2 | green >> 4) as u8, (blue << 3 | blue >> 2) as u8]
}

#[inline(always)]
pub(super) fn luminance([red, green, blue]: [u8; 3]) -> u8 {
    ((77 * u16::from(red) + 150 * u16::from(green) + 29 * u16::from(blue)) >> 8) as u8
}
