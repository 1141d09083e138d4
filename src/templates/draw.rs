//! Templates as random draws from images.

use crate::error::{Error, Result};
use crate::map::{AsMap, MapView};
use crate::random::Random;

/// A patch of `height` x `width` from a uniformly random place in a uniformly random image.
///
/// ```
/// use ventral::{Map, Random, templates::draw_patch};
///
/// let images = [Map::<u8, 8, 8>::from_fn(|y, x, _| (8 * y + x) as u8)];
/// let patch = draw_patch(&images, 3, 3, &mut Random::new(1))?;
/// assert_eq!(patch.row(1)[0], patch.row(0)[0] + 8);
/// # Ok::<(), ventral::Error>(())
/// ```
///
/// # Errors
/// If there are no images, or the one drawn is smaller than the patch.
pub fn draw_patch<'a, M: AsMap>(
    images: &'a [M],
    height: usize,
    width: usize,
    random: &mut Random,
) -> Result<MapView<'a, M::Element>> {
    let image = images.get(random.below(images.len())).ok_or(Error::Empty)?.view();
    let y = random.below(image.shape().height.saturating_sub(height) + 1);
    let x = random.below(image.shape().width.saturating_sub(width) + 1);
    image.crop(y, x, height, width)
}
