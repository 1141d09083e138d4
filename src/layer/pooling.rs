//! How complex cells pool, and over what.

use typewit::TypeEq;

use crate::error::{Error, Result, attempt, ensure, fits};
use crate::memory::{larger, smaller};

/// A way to pool, chosen at run time.
///
/// [`Min`], [`Max`], [`Mean`], [`SoftMin`] and [`SoftMax`] are the same as types, with which a program
/// compiles and links only the one that it uses. In `u8`, the first two need no floating point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pooling {
    /// The least member.
    Min,
    /// The greatest member.
    Max,
    /// The members' mean.
    Mean,
    /// The mean weighted by `exp(-beta * member)`, for this beta. It is the plain mean at 0, and
    /// tends to the minimum for a large beta and to the maximum for a very negative one. From
    /// `u8` pixels it is within 1e-4 of the members' range.
    Soft(f32),
}

/// How a complex cell pools: [`Min`], [`Max`], [`Mean`], [`SoftMin`], [`SoftMax`] or any [`Pooling`].
pub trait Statistic: Into<Pooling> + Copy {
    /// The pooling, if the type fixes it but for its beta.
    #[doc(hidden)]
    const KIND: Result<Pooling, TypeEq<Self, Pooling>>;
}

impl Statistic for Pooling {
    const KIND: Result<Pooling, TypeEq<Self, Pooling>> = Err(TypeEq::NEW);
}

/// `pooling.into()` for a `const fn`, but for its beta.
pub(super) const fn kind_of<K: Statistic>(pooling: K) -> Pooling {
    match K::KIND {
        Ok(fixed) => fixed,
        Err(is_pooling) => is_pooling.to_right(pooling),
    }
}

/// Whether a value of `K` may be of this kind. In `if const`, it keeps the others' kernels from being compiled.
pub(super) const fn may_be<K: Statistic>(kind: Pooling) -> bool {
    use Pooling::*;
    matches!(
        (K::KIND, kind),
        (Err(_), _) | (Ok(Min), Min) | (Ok(Max), Max) | (Ok(Mean), Mean) | (Ok(Soft(_)), Soft(_))
    )
}

/// Stands for any beta.
pub(super) const SOFT: Pooling = Pooling::Soft(0.0);

macro_rules! poolings {
    ($($(#[$doc:meta])* $name:ident $(($beta:ident))? => $pooling:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $name $((#[doc = concat!("The sharpness, ", stringify!($beta), ".")] pub f32))?;

        impl From<$name> for Pooling {
            #[inline(always)]
            fn from($name $(($beta))?: $name) -> Self {
                $pooling
            }
        }

        impl Statistic for $name {
            const KIND: Result<Pooling, TypeEq<Self, Pooling>> = {
                $(let $beta = 0.0;)?
                Ok($pooling)
            };
        }
    )*};
}

poolings! {
    /// Pools by the least member.
    Min => Pooling::Min;
    /// Pools by the greatest member.
    Max => Pooling::Max;
    /// Pools by the mean.
    Mean => Pooling::Mean;
    /// Pools by the mean weighted by `exp(-beta * member)`.
    SoftMin(beta) => Pooling::Soft(beta);
    /// Pools by the mean weighted by `exp(beta * member)`.
    SoftMax(beta) => Pooling::Soft(-beta);
}

/// The sites that one complex cell pools: [`Square`], [`Global`] or any [`Region`].
pub trait Area: Copy {
    /// The region, if the type fixes it.
    const FIXED: Option<Region>;

    #[doc(hidden)]
    const IS_REGION: Option<TypeEq<Self, Region>> = None;

    /// The area as a value.
    fn region(self) -> Region;
}

/// [`Area::region`] for a `const fn`.
pub(super) const fn region_of<A: Area>(area: A) -> Region {
    match (A::FIXED, A::IS_REGION) {
        (Some(fixed), _) => fixed,
        (_, Some(is_region)) => is_region.to_right(area),
        _ => panic!("a plan cannot ask this area for its region; give it the region itself"),
    }
}

/// A rectangle of sites, and how far it moves from one complex cell to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    /// Rows, or [`Region::ALL`].
    pub height: usize,
    /// Columns, or [`Region::ALL`].
    pub width: usize,
    /// Sites between neighbouring regions, along both axes.
    pub stride: usize,
}

impl Region {
    /// As a height or width: however much there is.
    pub const ALL: usize = usize::MAX;
    /// The whole map.
    pub const GLOBAL: Self = Self::new(Self::ALL, Self::ALL, 1);
    /// Each site by itself.
    pub const SINGLE: Self = Self::new(1, 1, 1);

    /// The region of these sizes.
    pub const fn new(height: usize, width: usize, stride: usize) -> Self {
        Self { height, width, stride }
    }

    /// The region with real sizes on a map of `rows` x `columns`, and how many fit down and across.
    pub(crate) const fn on(self, rows: usize, columns: usize) -> Result<(Self, usize, usize)> {
        let height = if self.height == Self::ALL { rows } else { self.height };
        let width = if self.width == Self::ALL { columns } else { self.width };
        ensure!(height > 0 && width > 0, Error::Empty);
        let down = attempt!(places("the pooling region's height", height, rows, self.stride));
        let across = attempt!(places("the pooling region's width", width, columns, self.stride));
        let stride = smaller(self.stride, larger(rows, columns));
        Ok((Self { height, width, stride }, down, across))
    }
}

/// How many times something of `size` fits along `extent`, moving by `stride`.
pub(super) const fn places(
    what: &'static str,
    size: usize,
    extent: usize,
    stride: usize,
) -> Result<usize> {
    ensure!(stride > 0, Error::Parameter("a stride must be at least 1"));
    attempt!(fits(what, size, extent));
    Ok(if stride == 1 { extent - size } else { (extent - size) / stride } + 1)
}

impl Area for Region {
    const FIXED: Option<Region> = None;
    const IS_REGION: Option<TypeEq<Self, Region>> = Some(TypeEq::NEW);

    #[inline]
    fn region(self) -> Region {
        self
    }
}

/// `SIDE` x `SIDE` sites, moving by `STRIDE`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Square<const SIDE: usize, const STRIDE: usize = 1>;

impl<const SIDE: usize, const STRIDE: usize> Area for Square<SIDE, STRIDE> {
    const FIXED: Option<Region> = Some(Region::new(SIDE, SIDE, STRIDE));

    #[inline]
    fn region(self) -> Region {
        Region::new(SIDE, SIDE, STRIDE)
    }
}

/// The whole map, which leaves one site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Global;

impl Area for Global {
    const FIXED: Option<Region> = Some(Region::GLOBAL);

    #[inline]
    fn region(self) -> Region {
        Region::GLOBAL
    }
}
