//! The number types of maps and templates.

use bytemuck::Pod;

pub(crate) mod sealed {
    #[derive(Clone, Copy, PartialEq)]
    pub enum Kind {
        F32,
        U8,
        U16,
        I8,
    }

    pub trait Number:
        bytemuck::Pod + Default + PartialOrd + core::fmt::Debug + Send + Sync
    {
        const KIND: Kind;
    }
}
pub(crate) use sealed::{Kind, Number};

/// What a map can hold: `f32`, or `u8` and `u16` as fractions of their largest value.
pub trait Element: Number {
    /// The number that this stands for.
    fn to_real(self) -> f32;
    /// The nearest element; integers clamp to 0..=1.
    fn from_real(value: f32) -> Self;
}

/// What a layer can take in, which is its precision: `f32` or `u8`.
pub trait Pixel: Element + Coefficient<Pixel = Self> {
    /// The templates that dot products with these pixels use: `f32` or `i8`.
    type Weight: Weight<Pixel = Self>;
}

/// What the templates of dot products hold: `f32`, or `i8` with a scale.
pub trait Weight: Coefficient {}

impl Weight for f32 {}
impl Weight for i8 {}

/// What a template can hold: `f32`, `u8` for distances, or scaled `i8` for dot products.
pub trait Coefficient: Number {
    /// The pixels that such a template is compared with.
    type Pixel: Pixel;
}

macro_rules! numbers {
    ($($type:ty: $kind:ident $(on $pixel:ty)?),*) => {$(
        impl Number for $type {
            const KIND: Kind = Kind::$kind;
        }
        $(impl Coefficient for $type {
            type Pixel = $pixel;
        })?
    )*};
}
numbers!(f32: F32 on f32, u8: U8 on u8, i8: I8 on u8, u16: U16);

impl Pixel for f32 {
    type Weight = f32;
}

impl Pixel for u8 {
    type Weight = i8;
}

impl Element for f32 {
    #[inline]
    fn to_real(self) -> f32 {
        self
    }

    #[inline]
    fn from_real(value: f32) -> Self {
        value
    }
}

macro_rules! fractions {
    ($($type:ty),*) => {$(
        impl Element for $type {
            #[inline]
            fn to_real(self) -> f32 {
                f32::from(self) / f32::from(Self::MAX)
            }

            #[inline]
            fn from_real(value: f32) -> Self {
                (value * f32::from(Self::MAX) + 0.5) as Self
            }
        }
    )*};
}
fractions!(u8, u16);

/// The element value that means 1.
pub(crate) const fn full_scale<T: Number>() -> f32 {
    match T::KIND {
        Kind::F32 => 1.0,
        Kind::U8 | Kind::I8 => 255.0,
        Kind::U16 => 65535.0,
    }
}

/// A value as the type that its [`Kind`] has just shown it to be.
#[inline(always)]
pub(crate) fn known_as<To: Pod, From: Pod>(value: From) -> To {
    bytemuck::pod_read_unaligned(bytemuck::bytes_of(&value))
}
