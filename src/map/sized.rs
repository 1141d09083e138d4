//! A map whose shape is part of its type.

use bytemuck::Zeroable;

use super::{AsMap, AsMapMut, MapMut, MapView, Shape};

/// A map of `HEIGHT` x `WIDTH` x `CHANNELS`, held in place.
///
/// ```
/// use ventral::{AsMap, Map};
///
/// let ramp = Map::<u8, 2, 3>::from_fn(|y, x, _| (10 * y + x) as u8);
/// assert_eq!(ramp, Map::from_rows([[0, 1, 2], [10, 11, 12]]));
/// assert_eq!(ramp.view().crop(1, 1, 1, 2)?.row(0), [11, 12]);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Map<T, const HEIGHT: usize, const WIDTH: usize, const CHANNELS: usize = 1>(
    /// The elements, as `[y][x][channel]`.
    pub [[[T; CHANNELS]; WIDTH]; HEIGHT],
);

impl<T: Copy + Zeroable, const HEIGHT: usize, const WIDTH: usize, const CHANNELS: usize>
    Map<T, HEIGHT, WIDTH, CHANNELS>
{
    /// All zeros; usable for a `static`.
    pub const fn zeros() -> Self {
        Self([[[bytemuck::zeroed(); CHANNELS]; WIDTH]; HEIGHT])
    }

    /// The map whose element at `(y, x, channel)` is what `element` returns.
    pub fn from_fn(element: impl FnMut(usize, usize, usize) -> T) -> Self {
        let mut map = Self::zeros();
        map.view_mut().fill_with(element);
        map
    }

    /// The elements, row by row.
    pub const fn as_slice(&self) -> &[T] {
        self.0.as_flattened().as_flattened()
    }

    /// The elements, row by row, for writing.
    pub const fn as_mut_slice(&mut self) -> &mut [T] {
        self.0.as_flattened_mut().as_flattened_mut()
    }
}

impl<T: Copy + Zeroable, const HEIGHT: usize, const WIDTH: usize> Map<T, HEIGHT, WIDTH> {
    /// A map of one channel.
    pub fn from_rows(rows: [[T; WIDTH]; HEIGHT]) -> Self {
        Self::from_fn(|y, x, _| rows[y][x])
    }
}

impl<T: Copy + Zeroable, const H: usize, const W: usize, const C: usize> Default
    for Map<T, H, W, C>
{
    fn default() -> Self {
        Self::zeros()
    }
}

impl<T: Copy + Zeroable, const H: usize, const W: usize, const C: usize> AsMap for Map<T, H, W, C> {
    type Element = T;
    const SHAPE: Option<Shape> = Some(Shape::new(H, W, C));

    #[inline]
    fn view(&self) -> MapView<'_, T> {
        MapView::packed(self.as_slice(), Shape::new(H, W, C))
    }
}

impl<T: Copy + Zeroable, const H: usize, const W: usize, const C: usize> AsMapMut
    for Map<T, H, W, C>
{
    #[inline]
    fn view_mut(&mut self) -> MapMut<'_, T> {
        MapMut::packed(self.as_mut_slice(), Shape::new(H, W, C))
    }
}
