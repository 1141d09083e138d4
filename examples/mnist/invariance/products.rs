//! Dot products in code that is generic over the precision.

use ventral::{Cosine, Dot, Pixel, Tuning};

/// A pixel type with the proof that [`Dot`] and [`Cosine`] suit its weights.
pub trait Products: Pixel {
    type Dot: Tuning<Self::Weight> + Copy + Sync;
    type Cosine: Tuning<Self::Weight> + Copy + Sync;
    const DOT: Self::Dot;
    const COSINE: Self::Cosine;
}

impl<T: Pixel> Products for T
where
    Dot: Tuning<T::Weight>,
    Cosine: Tuning<T::Weight>,
{
    type Dot = Dot;
    type Cosine = Cosine;
    const DOT: Dot = Dot;
    const COSINE: Cosine = Cosine;
}
