//! Complex cells alone: pooling a map that already exists.

use bytemuck::{cast_slice, cast_slice_mut};

use super::encoder::{Encoder, ShapeRule};
use super::plan::expect_sizes;
use super::pooler::{Folders, Members, Pooler, Ring, check_sum};
use super::pooling::{Area, Pooling, Region};
use crate::element::{Element, Kind, Pixel, full_scale};
use crate::error::{Result, attempt};
use crate::kernels::readout::{self, Readout, Row};
use crate::kernels::scan;
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::memory::{Arena, room_for};
use crate::simd::Backend;

/// Pools each channel of a map over local regions or globally.
///
/// ```
/// use ventral::{Global, Map, Max, Pool, SoftMin, Square};
///
/// let map = Map::from_rows([[1.0f32, 5.0, 2.0, 0.0], [3.0, 4.0, -1.0, 1.0]]);
/// let mut halved = Map::<f32, 1, 2>::zeros();
/// Pool::new(Max, Square::<2, 2>).apply(&map, &mut halved, &mut [0; 512])?;
/// assert_eq!(halved.as_slice(), [5.0, 2.0]);
///
/// let mut soft = [0.0f32];
/// Pool::new(SoftMin(1.0), Global).apply(&Map::from_rows([[200.0f32, 201.0]]), &mut soft, &mut [0; 512])?;
/// assert!((soft[0] - 200.26894).abs() < 1e-4);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pool<K = Pooling, A = Region> {
    pooling: K,
    area: A,
}

/// Buffers are counted in bytes.
#[derive(Clone, Copy)]
struct Sizes {
    output: Shape,
    region: Region,
    /// Whether `u8` rows are pooled as floats.
    widened: usize,
    ring: Ring,
    scratch: usize,
}

impl Pool {
    /// The scratch for pooling a map of `T` and this shape.
    ///
    /// # Panics
    /// If the region does not fit the map; in a constant, that stops the build.
    pub const fn scratch_bytes<T: Pixel>(&self, input: Shape) -> usize {
        expect_sizes(sizes::<T>(self.pooling, self.area, input)).scratch
    }
}

const fn sizes<T: Pixel>(pooling: Pooling, region: Region, input: Shape) -> Result<Sizes> {
    attempt!(input.check());
    let (region, down, across) = attempt!(region.on(input.height, input.width));
    let output = Shape::new(down, across, input.channels);
    let widens = matches!((T::KIND, pooling), (Kind::U8, Pooling::Mean | Pooling::Soft(_)));
    let (widened, member_bytes) =
        if widens { (4 * input.row_len(), 4) } else { (0, size_of::<T>()) };
    let ring = Ring::new(
        region.height,
        output.row_len() * member_bytes,
        1,
        matches!(pooling, Pooling::Soft(_)),
    );
    let scratch = room_for(&[widened, ring.bytes(), output.row_len() * 4]);
    Ok(Sizes { output, region, widened, ring, scratch })
}

impl<K: Into<Pooling> + Copy, A: Area> Pool<K, A> {
    /// Pooling of this kind over this area.
    pub const fn new(pooling: K, area: A) -> Self {
        Self { pooling, area }
    }

    /// Pools `input` into `output`, as [`Encoder::apply`] runs a layer.
    ///
    /// # Errors
    /// If the region does not fit the input, the output has another shape, the scratch is too small,
    /// or the input is not finite.
    #[inline]
    pub fn apply<I, O>(&self, input: &I, output: &mut O, scratch: &mut [u8]) -> Result<()>
    where
        I: AsMap<Element: Pixel> + ?Sized,
        O: AsMapMut<Element: Element> + ?Sized,
    {
        self.of::<I::Element>().apply(input, output, scratch)
    }

    /// This pooling as an [`Encoder`] of `T`, to chain it or to ask for its sizes.
    #[inline]
    pub fn of<T: Pixel>(self) -> impl Encoder<Pixel = T> + Copy + use<T, K, A> {
        PoolOf(self, core::marker::PhantomData)
    }

    #[inline(always)]
    pub(super) fn pooling(&self) -> Pooling {
        self.pooling.into()
    }

    #[inline(always)]
    pub(super) fn region(&self) -> Region {
        self.area.region()
    }
}

#[derive(Clone, Copy)]
struct PoolOf<T, K, A>(Pool<K, A>, core::marker::PhantomData<T>);

impl<T: Pixel, K: Into<Pooling> + Copy, A: Area> Encoder for PoolOf<T, K, A> {
    type Pixel = T;
    const RULE: ShapeRule = ShapeRule { region: A::FIXED, keeps_channels: true, ..ShapeRule::ANY };

    fn output_shape(&self, input: Shape) -> Result<Shape> {
        Ok(sizes::<T>(self.0.pooling(), self.0.region(), input)?.output)
    }

    fn scratch_bytes(&self, input: Shape) -> Result<usize> {
        Ok(sizes::<T>(self.0.pooling(), self.0.region(), input)?.scratch)
    }

    fn encode<O: Element>(
        &self,
        input: MapView<T>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let (backend, shape) = (Backend::current(), input.shape());
        let sizes = sizes::<T>(self.0.pooling(), self.0.region(), shape)?;
        let mut output = output.shaped(sizes.output)?;
        let members = sizes.region.height * sizes.region.width;
        let (pooling, kind, member_bytes) = match (T::KIND, self.0.pooling()) {
            (Kind::F32, pooling) => (pooling, Members::Floats, 4),
            (_, pooling @ (Pooling::Min | Pooling::Max)) => (pooling, Members::Bytes, 1),
            // Widened bytes run to 255, where beta is meant for values that run to 1.
            (_, Pooling::Soft(beta)) => (Pooling::Soft(beta / 255.0), Members::FloatsAlike, 4),
            (_, pooling) => (pooling, Members::FloatsAlike, 4),
        };
        let count = if matches!(pooling, Pooling::Mean) { members as u32 } else { 1 };
        let readout = Readout { count, full_scale: full_scale::<T>(), ..Readout::PLAIN };

        let mut arena = Arena::new("the scratch", scratch, sizes.scratch)?;
        let widened = arena.take::<u32>(sizes.widened / 4);
        let layout = [1, shape.channels * member_bytes, sizes.output.width];
        let folders = Folders::new(pooling, kind)?;
        let mut pooler = Pooler::new(
            backend,
            folders,
            sizes.region,
            layout,
            sizes.ring,
            arena.take(sizes.ring.bytes()),
        );
        let pooled = arena.take::<u32>(sizes.output.row_len());

        for row in input.rows() {
            // Checking each row just before its use reads the input from memory once.
            check_sum(pooling, row.view().magnitude(backend)?, members)?;
            if pooler.needs_row() && sizes.widened > 0 {
                scan::widen(backend, cast_slice(row), widened);
                pooler.absorb(0, cast_slice(widened));
            } else if pooler.needs_row() {
                pooler.absorb(0, cast_slice(row));
            }
            let Some(y) = pooler.advance() else { continue };
            let target = output.row_mut(y);
            if O::KIND == T::KIND && count == 1 && sizes.widened == 0 {
                pooler.drain(0, cast_slice_mut(target));
                continue;
            }
            pooler.drain(0, cast_slice_mut(pooled));
            if kind == Members::Bytes {
                target
                    .iter_mut()
                    .zip(cast_slice::<u32, u8>(pooled))
                    .for_each(|(to, from)| *to = O::from_real(from.to_real()));
            } else {
                let len = pooled.len();
                let row = Row {
                    backend,
                    readout: &readout,
                    words: pooled,
                    cells: 1,
                    depth: len,
                    channels: len,
                    target_step: len,
                };
                super::writer_of::<O>(readout::ROUNDED)(&row, target);
            }
        }
        Ok(())
    }
}
