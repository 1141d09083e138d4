//! Maps of height x width x channels: images, features and everything between.

mod foreign;
mod shape;
mod sized;
mod view;

pub use shape::Shape;
pub use sized::Map;
pub use view::{MapMut, MapView};

/// Anything that lends a [`MapView`]. Arrays and slices are one site of many channels.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a map",
    note = "pass a `Map`, a `MapView`, an array or a slice; a `Vec` needs the `std` feature, or `&vec[..]`"
)]
pub trait AsMap {
    /// What the map holds.
    type Element: Copy;
    /// The shape, if the type fixes it. Such shapes are checked when the program is built.
    const SHAPE: Option<Shape> = None;

    /// The whole map, borrowed.
    fn view(&self) -> MapView<'_, Self::Element>;
}

/// Anything that lends a [`MapMut`].
pub trait AsMapMut: AsMap {
    /// The whole map, borrowed for writing.
    fn view_mut(&mut self) -> MapMut<'_, Self::Element>;
}

impl<M: AsMap + ?Sized> AsMap for &M {
    type Element = M::Element;
    const SHAPE: Option<Shape> = M::SHAPE;

    #[inline]
    fn view(&self) -> MapView<'_, Self::Element> {
        (**self).view()
    }
}

macro_rules! one_cell {
    ($($(#[$gate:meta])* [$($generics:tt)*] $type:ty => $shape:expr;)*) => {$(
        $(#[$gate])*
        impl<T: Copy, $($generics)*> AsMap for $type {
            type Element = T;
            const SHAPE: Option<Shape> = $shape;

            #[inline]
            fn view(&self) -> MapView<'_, T> {
                MapView::packed(self, Shape::new(1, 1, self.len()))
            }
        }

        $(#[$gate])*
        impl<T: Copy, $($generics)*> AsMapMut for $type {
            #[inline]
            fn view_mut(&mut self) -> MapMut<'_, T> {
                let shape = Shape::new(1, 1, self.len());
                MapMut::packed(self, shape)
            }
        }
    )*};
}

one_cell! {
    [const N: usize] [T; N] => Some(Shape::new(1, 1, N));
    [] [T] => None;
    #[cfg(feature = "alloc")]
    [] alloc::vec::Vec<T> => None;
}
