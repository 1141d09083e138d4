//! Borrowed maps with run-time shapes, whose rows need not touch.

use core::ops::Range;

use super::{AsMap, AsMapMut, Shape};
use crate::element::{Element, Kind, Number};
use crate::error::{Buffer, Error, Result, ensure, fits, long_enough, same};
use crate::kernels::{Patch, scan};
use crate::simd::Backend;

/// A borrowed map, such as a camera's frame buffer or a part of it.
///
/// ```
/// use ventral::{MapView, Shape};
///
/// // Rows of three pixels, each padded to four.
/// let buffer = [1u8, 2, 3, 0, 4, 5, 6, 0];
/// let frame = MapView::strided(&buffer, Shape::new(2, 3, 1), 4)?;
/// assert_eq!(frame.row(1), [4, 5, 6]);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct MapView<'a, T> {
    /// From the first element to the last, and no further.
    elements: &'a [T],
    shape: Shape,
    row_stride: usize,
}

/// A map borrowed for writing.
#[derive(Debug)]
pub struct MapMut<'a, T> {
    elements: &'a mut [T],
    shape: Shape,
    row_stride: usize,
}

/// How many elements a map spans, if a slice of `found` holds them.
fn span(shape: Shape, row_stride: usize, found: usize) -> Result<usize> {
    shape.check()?;
    fits("a row's length, within the row stride,", shape.row_len(), row_stride)?;
    let needed = (shape.height - 1).saturating_mul(row_stride).saturating_add(shape.row_len());
    long_enough(Buffer::Map, needed, found)?;
    Ok(needed)
}

/// The elements that a crop spans, and its shape.
#[inline]
fn cropped(
    whole: Shape,
    row_stride: usize,
    y: usize,
    x: usize,
    height: usize,
    width: usize,
) -> Result<(Range<usize>, Shape)> {
    let shape = Shape { height, width, ..whole };
    fits("the crop's bottom edge", y.saturating_add(height), whole.height)?;
    fits("the crop's right edge", x.saturating_add(width), whole.width)?;
    ensure!(!shape.is_empty(), Error::Empty);
    let start = y * row_stride + x * shape.channels;
    Ok((start..start + (height - 1) * row_stride + shape.row_len(), shape))
}

/// The constructors and accessors that both kinds of view have.
macro_rules! view {
    ($name:ident $(, $mutability:tt)?) => {
        impl<'a, T: Copy> $name<'a, T> {
            /// A map whose rows touch.
            ///
            /// # Errors
            /// If the shape is empty or oversized, or the slice has another length.
            pub fn new(elements: &'a $($mutability)? [T], shape: Shape) -> Result<Self> {
                shape.check()?;
                same("the length of the map's slice", shape.len(), elements.len())?;
                Ok(Self::packed(elements, shape))
            }

            /// A map whose rows start `row_stride` elements apart. What lies between them is ignored.
            ///
            /// # Errors
            /// If the shape is empty or oversized, the rows overlap, or the slice is too short.
            pub fn strided(elements: &'a $($mutability)? [T], shape: Shape, row_stride: usize) -> Result<Self> {
                let span = span(shape, row_stride, elements.len())?;
                let row_stride = if shape.height == 1 { shape.row_len() } else { row_stride };
                Ok(Self { elements: &$($mutability)? elements[..span], shape, row_stride })
            }

            #[inline]
            pub(crate) fn packed(elements: &'a $($mutability)? [T], shape: Shape) -> Self {
                Self { elements, shape, row_stride: shape.row_len() }
            }

            /// The part of `height` x `width` whose top left site is in row `y` and column `x`.
            ///
            /// # Errors
            /// If it is empty or reaches outside.
            #[inline]
            pub fn crop(self, y: usize, x: usize, height: usize, width: usize) -> Result<Self> {
                let (range, shape) = cropped(self.shape, self.row_stride, y, x, height, width)?;
                Ok(Self { elements: &$($mutability)? self.elements[range], shape, row_stride: self.row_stride })
            }

            /// Its sizes.
            #[inline]
            pub const fn shape(&self) -> Shape {
                self.shape
            }

            /// Elements from the start of one row to the start of the next.
            #[inline]
            pub const fn row_stride(&self) -> usize {
                self.row_stride
            }
        }

        impl<T: Copy> AsMap for $name<'_, T> {
            type Element = T;

            #[inline]
            fn view(&self) -> MapView<'_, T> {
                MapView { elements: self.elements, shape: self.shape, row_stride: self.row_stride }
            }
        }
    };
}
view!(MapView);
view!(MapMut, mut);

impl<'a, T: Copy> MapView<'a, T> {
    /// Row `y`.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn row(&self, y: usize) -> &'a [T] {
        &self.elements[y * self.row_stride..][..self.shape.row_len()]
    }

    /// The rows, from the top.
    #[inline]
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &'a [T]> + Clone + use<'a, T> {
        let view = *self;
        (0..view.shape.height).map(move |y| view.row(y))
    }

    /// The channels of one site.
    ///
    /// # Panics
    /// If there is no such site.
    #[inline]
    pub fn cell(&self, y: usize, x: usize) -> &'a [T] {
        &self.row(y)[x * self.shape.channels..][..self.shape.channels]
    }

    /// The elements from the first to the last, with what lies between the rows.
    #[inline]
    pub(crate) fn span(self) -> &'a [T] {
        self.elements
    }

    /// What a `window` in the top left corner covers.
    #[inline(always)]
    pub(crate) fn patch(self, window: Shape) -> Patch<'a, T> {
        let (lines, line_len) = (window.height, window.row_len());
        Patch { elements: self.elements, lines, line_len, line_stride: self.row_stride }
    }

    /// All elements, if the rows touch.
    #[inline]
    pub fn as_slice(&self) -> Option<&'a [T]> {
        (self.elements.len() == self.shape.len()).then_some(self.elements)
    }

    /// The largest magnitude of an `f32` map, which must be finite. Other maps are not read.
    #[inline(always)]
    pub(crate) fn magnitude(&self, backend: Backend) -> Result<f32>
    where
        T: Number,
    {
        if const { !matches!(T::KIND, Kind::F32) } {
            return Ok(1.0);
        }
        let of = |elements| scan::magnitude(backend, bytemuck::cast_slice(elements)).to_bits();
        let largest = f32::from_bits(
            self.as_slice().map_or_else(|| self.rows().map(of).max().unwrap_or(0), of),
        );
        ensure!(largest.is_finite(), Error::NotFinite);
        Ok(largest)
    }
}

impl<'a, T: Copy> MapMut<'a, T> {
    /// As [`MapView::span`].
    #[inline]
    pub(crate) fn span(self) -> &'a mut [T] {
        self.elements
    }

    /// Row `y`.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        &mut self.elements[y * self.row_stride..][..self.shape.row_len()]
    }

    /// Sets the element at each `(y, x, channel)` to what `element` returns.
    pub fn fill_with(&mut self, mut element: impl FnMut(usize, usize, usize) -> T) {
        let Shape { height, channels, .. } = self.shape;
        for y in 0..height {
            for (x, cell) in self.row_mut(y).chunks_exact_mut(channels.max(1)).enumerate() {
                cell.iter_mut()
                    .enumerate()
                    .for_each(|(channel, value)| *value = element(y, x, channel));
            }
        }
    }

    /// Copies a map of the same shape, converting each element to the nearest one of this type.
    ///
    /// # Errors
    /// If the shapes differ, or `source` holds NaN or infinity.
    pub fn convert_from(&mut self, source: &(impl AsMap<Element: Element> + ?Sized)) -> Result<()>
    where
        T: Element,
    {
        let source = source.view();
        self.shape.expect(
            source.shape,
            ["the source's height", "the source's width", "the source's number of channels"],
        )?;
        source.magnitude(Backend::current())?;
        for (y, row) in source.rows().enumerate() {
            self.row_mut(y)
                .iter_mut()
                .zip(row)
                .for_each(|(to, from)| *to = T::from_real(from.to_real()));
        }
        Ok(())
    }

    /// This output as a map of `shape`: it has that shape, or is one site of as many elements.
    // Returned through memory, the view stalls its first use. A small chip would rather save flash.
    #[cfg_attr(all(not(chip), optimised), inline(always))]
    pub(crate) fn shaped(self, shape: Shape) -> Result<Self> {
        if (self.shape.height, self.shape.width) == (1, 1) {
            same("the output's length", shape.len(), self.shape.channels)?;
            return Ok(Self::packed(self.elements, shape));
        }
        shape.expect(
            self.shape,
            ["the output's height", "the output's width", "the output's number of channels"],
        )?;
        Ok(self)
    }
}

impl<T: Copy> AsMapMut for MapMut<'_, T> {
    #[inline]
    fn view_mut(&mut self) -> MapMut<'_, T> {
        MapMut { elements: self.elements, shape: self.shape, row_stride: self.row_stride }
    }
}
