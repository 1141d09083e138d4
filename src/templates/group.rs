//! Sets of transformations, whose action on a template is its orbit.

use core::ops::Range;

use super::Warp;

/// A finite list of [`Warp`]s: a group, a part of one, or samples from one.
///
/// Pooling over the orbit of an exact group ([`CyclicShifts`], [`QuarterTurns`], [`Flips`] and their
/// products) is exactly invariant to it. Arrays and slices of warps are such lists too.
///
/// ```
/// use ventral::templates::{Flips, QuarterTurns, Sweep, Transformations};
///
/// assert_eq!(QuarterTurns.times(Flips).count(), 8);
/// assert_eq!(Sweep::rotations(-0.5, 0.5, 9).times(Sweep::scales(0.5, 2.0, 5)).part(0..20).count(), 20);
/// ```
pub trait Transformations {
    /// How many there are.
    fn count(&self) -> usize;

    /// The one at `index`, which is below the count.
    fn warp(&self, index: usize) -> Warp;

    /// Each of these followed by each of `other`.
    fn times<G: Transformations>(self, other: G) -> Product<Self, G>
    where
        Self: Sized,
    {
        Product(self, other)
    }

    /// Those whose indices lie in `indices`: a partially observed group.
    fn part(self, indices: Range<usize>) -> Part<Self>
    where
        Self: Sized,
    {
        Part(self, indices)
    }
}

impl<G: Transformations + ?Sized> Transformations for &G {
    fn count(&self) -> usize {
        (**self).count()
    }

    fn warp(&self, index: usize) -> Warp {
        (**self).warp(index)
    }
}

/// Implements [`Transformations`] by its count and its warp at an index.
macro_rules! transformations {
    ($([$($generics:tt)*] $type:ty, $self:ident, $index:ident => $count:expr, $warp:expr;)*) => {$(
        impl<$($generics)*> Transformations for $type {
            fn count(&$self) -> usize {
                $count
            }

            fn warp(&$self, $index: usize) -> Warp {
                $warp
            }
        }
    )*};
}

transformations! {
    [] [Warp], self, index => self.len(), self[index];
    [const N: usize] [Warp; N], self, index => N, self[index];
    [] QuarterTurns, self, index => 4, Warp::quarter_turns(index);
    [] Flips, self, index => 2, if index == 0 { Warp::IDENTITY } else { Warp::FLIP };
    [] CyclicShifts, self, index => self.rows().saturating_mul(self.columns()), {
        let (row, column) = (index / self.columns(), index % self.columns());
        Warp::cyclic_shift((row * self.step) as f32, (column * self.step) as f32)
    };
    [] Sweep, self, index => self.count, {
        let share = if self.count > 1 { index as f32 / (self.count - 1) as f32 } else { 0.5 };
        (self.warp)(self.first + (self.last - self.first) * share)
    };
    [A: Transformations, B: Transformations] Product<A, B>, self, index => self.0.count().saturating_mul(self.1.count()),
        self.0.warp(index / self.1.count()).then(self.1.warp(index % self.1.count()));
    [G: Transformations] Part<G>, self, index => self.1.end.min(self.0.count()).saturating_sub(self.1.start),
        self.0.warp(self.1.start + index);
}

/// The four turns by right angles. Templates must be square for them to be a group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct QuarterTurns;

/// No change, and the left-right mirror.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flips;

/// The cyclic shifts of a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CyclicShifts {
    height: usize,
    width: usize,
    step: usize,
}

impl CyclicShifts {
    /// All shifts of a template of `height` x `width`.
    pub const fn new(height: usize, width: usize) -> Self {
        Self { height, width, step: 1 }
    }

    /// Only those by multiples of `step`: a subgroup if it divides both sizes.
    #[must_use]
    pub const fn by(self, step: usize) -> Self {
        Self { step: if step > 0 { step } else { 1 }, ..self }
    }

    const fn rows(&self) -> usize {
        self.height.div_ceil(self.step)
    }

    const fn columns(&self) -> usize {
        self.width.div_ceil(self.step)
    }
}

/// Evenly spaced members of a one-parameter family, both ends included.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    warp: fn(f32) -> Warp,
    first: f32,
    last: f32,
    count: usize,
}

impl Sweep {
    /// `warp` at `count` parameters from `first` to `last`.
    pub const fn new(warp: fn(f32) -> Warp, first: f32, last: f32, count: usize) -> Self {
        Self { warp, first, last, count }
    }

    /// Clockwise turns, in radians.
    pub const fn rotations(first: f32, last: f32, count: usize) -> Self {
        Self::new(Warp::rotation, first, last, count)
    }

    /// `count` turns around the whole circle.
    pub const fn circle(count: usize) -> Self {
        Self::rotations(0.0, core::f32::consts::TAU * (1.0 - 1.0 / count as f32), count)
    }

    /// Magnifications in equal ratios.
    pub fn scales(smallest: f32, largest: f32, count: usize) -> Self {
        Self::new(
            |octaves| Warp::scale(libm::exp2f(octaves)),
            libm::log2f(smallest),
            libm::log2f(largest),
            count,
        )
    }

    /// [Shears](Warp::shear) of these slopes.
    pub const fn shears(first: f32, last: f32, count: usize) -> Self {
        Self::new(Warp::shear, first, last, count)
    }

    /// `count` x `count` shifts of up to `reach` cells each way, filling with zeros.
    pub const fn shifts(reach: f32, count: usize) -> Product<Self, Self> {
        Product(
            Self::new(|down| Warp::shift(down, 0.0), -reach, reach, count),
            Self::new(|right| Warp::shift(0.0, right), -reach, reach, count),
        )
    }
}

/// See [`Transformations::times`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Product<A, B>(A, B);

/// See [`Transformations::part`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part<G>(G, Range<usize>);
