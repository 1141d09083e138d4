//! The `image` crate's buffers.

use core::ops::{Deref, DerefMut};

use ::image::{ImageBuffer, Pixel};

use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};

fn shape_of<P: Pixel, C: Deref<Target = [P::Subpixel]>>(image: &ImageBuffer<P, C>) -> Shape {
    Shape::new(image.height() as usize, image.width() as usize, P::CHANNEL_COUNT.into())
}

/// An image is a map with one channel per subpixel, so any call takes it as it is.
///
/// ```
/// use image::{GrayImage, Luma};
/// use ventral::{Max, Pool, Square};
///
/// let photograph = GrayImage::from_fn(4, 2, |x, y| Luma([(10 * x + y) as u8]));
/// let mut halved = GrayImage::new(2, 1);
/// Pool::new(Max, Square::<2, 2>).apply(&photograph, &mut halved, &mut [0; 512])?;
/// assert_eq!(halved.into_raw(), [11, 31]);
/// # Ok::<(), ventral::Error>(())
/// ```
impl<P: Pixel, C: Deref<Target = [P::Subpixel]>> AsMap for ImageBuffer<P, C> {
    type Element = P::Subpixel;

    fn view(&self) -> MapView<'_, P::Subpixel> {
        MapView::packed(&self.as_raw()[..shape_of(self).len()], shape_of(self))
    }
}

impl<P: Pixel, C: DerefMut<Target = [P::Subpixel]>> AsMapMut for ImageBuffer<P, C> {
    fn view_mut(&mut self) -> MapMut<'_, P::Subpixel> {
        let shape = shape_of(self);
        MapMut::packed(&mut self.deref_mut()[..shape.len()], shape)
    }
}
