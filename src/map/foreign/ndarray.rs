//! The `ndarray` crate's views.

use ::ndarray::{ArrayView, ArrayView3, ArrayViewMut, Dimension, ShapeBuilder};

use crate::error::{Error, Result};
use crate::map::{MapMut, MapView, Shape};

const LAYOUT: Error =
    Error::Parameter("an array must be contiguous and row by row; see `as_standard_layout`");

fn shape_of(sizes: &[usize]) -> Result<Shape> {
    match *sizes {
        [channels] => Ok(Shape::new(1, 1, channels)),
        [height, width] => Ok(Shape::new(height, width, 1)),
        [height, width, channels] => Ok(Shape::new(height, width, channels)),
        _ => Err(Error::Parameter("an array needs one, two or three axes")),
    }
}

/// Three axes are height, width and channels; two are a grey image; one is a single cell.
///
/// ```
/// use ndarray::{ArrayView3, array};
/// use ventral::MapView;
///
/// let array = array![[1u8, 2, 3], [4, 5, 6]];
/// let right = MapView::try_from(array.view())?.crop(0, 1, 2, 2)?;
/// assert_eq!(ArrayView3::try_from(right)?, array![[[2], [3]], [[5], [6]]]);
/// assert!(MapView::try_from(array.t()).is_err());
/// # Ok::<(), ventral::Error>(())
/// ```
impl<'a, T: Copy, D: Dimension> TryFrom<ArrayView<'a, T, D>> for MapView<'a, T> {
    type Error = Error;

    fn try_from(array: ArrayView<'a, T, D>) -> Result<Self> {
        Self::new(array.to_slice().ok_or(LAYOUT)?, shape_of(array.shape())?)
    }
}

impl<'a, T: Copy, D: Dimension> TryFrom<ArrayViewMut<'a, T, D>> for MapMut<'a, T> {
    type Error = Error;

    fn try_from(array: ArrayViewMut<'a, T, D>) -> Result<Self> {
        let shape = shape_of(array.shape())?;
        Self::new(array.into_slice().ok_or(LAYOUT)?, shape)
    }
}

impl<'a, T: Copy> TryFrom<MapView<'a, T>> for ArrayView3<'a, T> {
    type Error = Error;

    fn try_from(map: MapView<'a, T>) -> Result<Self> {
        let Shape { height, width, channels } = map.shape();
        Self::from_shape(
            (height, width, channels).strides((map.row_stride(), channels, 1)),
            map.span(),
        )
        .map_err(|_| Error::Empty)
    }
}
