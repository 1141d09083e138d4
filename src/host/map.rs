//! A map on the heap.

use alloc::vec::Vec;

use crate::element::Element;
use crate::error::Result;
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};

/// An owned map whose shape is chosen at run time.
///
/// ```
/// use ventral::{AsMap, Shape, host::MapBuf};
///
/// let bytes = MapBuf::from_vec(vec![0u8, 51, 102, 255], Shape::new(2, 2, 1))?;
/// let reals = MapBuf::<f32>::convert(&bytes)?;
/// assert_eq!(reals.view().row(0), [0.0, 0.2]);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MapBuf<T> {
    elements: Vec<T>,
    shape: Shape,
}

impl<T: Copy + bytemuck::Zeroable> MapBuf<T> {
    /// All zeros.
    ///
    /// # Errors
    /// If the shape is empty or oversized, or memory runs out.
    pub fn zeros(shape: Shape) -> Result<Self> {
        shape.check()?;
        Ok(Self { elements: super::zeroed(shape.len())?, shape })
    }

    /// The map whose element at `(y, x, channel)` is what `element` returns.
    ///
    /// # Errors
    /// As [`zeros`](Self::zeros).
    pub fn from_fn(shape: Shape, element: impl FnMut(usize, usize, usize) -> T) -> Result<Self> {
        let mut map = Self::zeros(shape)?;
        map.view_mut().fill_with(element);
        Ok(map)
    }

    /// Takes elements that lie row by row.
    ///
    /// # Errors
    /// If the shape is empty or oversized, or has another number of elements.
    pub fn from_vec(elements: Vec<T>, shape: Shape) -> Result<Self> {
        MapView::new(&elements, shape)?;
        Ok(Self { elements, shape })
    }

    /// A copy of any map, with each element as the nearest `T`.
    ///
    /// # Errors
    /// As [`zeros`](Self::zeros), or if the source is not finite.
    pub fn convert(source: &(impl AsMap<Element: Element> + ?Sized)) -> Result<Self>
    where
        T: Element,
    {
        let mut map = Self::zeros(source.view().shape())?;
        map.view_mut().convert_from(source)?;
        Ok(map)
    }

    /// Its sizes.
    pub const fn shape(&self) -> Shape {
        self.shape
    }

    /// The elements, row by row.
    pub fn as_slice(&self) -> &[T] {
        &self.elements
    }

    /// The elements, row by row, for writing.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.elements
    }

    /// Gives up the elements.
    pub fn into_vec(self) -> Vec<T> {
        self.elements
    }
}

impl<T: Copy> AsMap for MapBuf<T> {
    type Element = T;

    fn view(&self) -> MapView<'_, T> {
        MapView::packed(&self.elements, self.shape)
    }
}

impl<T: Copy> AsMapMut for MapBuf<T> {
    fn view_mut(&mut self) -> MapMut<'_, T> {
        MapMut::packed(&mut self.elements, self.shape)
    }
}
