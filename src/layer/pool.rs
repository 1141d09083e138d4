//! Complex cells alone: pooling a map that already exists.

use bytemuck::{cast_slice, cast_slice_mut};

use super::encoder::Encoder;
use super::plan::expect_sizes;
use super::pooler::{Folders, History, Members, Pooler, check_sum};
use super::pooling::{Area, Pooling, Region};
use super::rule::ShapeRule;
use crate::element::{Element, Kind, Pixel, full_scale};
use crate::error::{Result, attempt};
use crate::kernels::readout::{self, Readout, Row};
use crate::kernels::scan;
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::memory::{Arena, larger, room_for, smaller};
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

/// The input that is checked and pooled at a time, while it is in cache.
const BATCH_BYTES: usize = if cfg!(portable_backend) { 16 << 10 } else { 0 };

/// Buffers are counted in bytes.
#[derive(Clone, Copy)]
struct Sizes {
    output: Shape,
    region: Region,
    batch_rows: usize,
    /// Not 0 if `u8` rows are pooled as floats.
    widened: usize,
    history: History,
    pooled: usize,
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
    let member_bytes = if widens { 4 } else { size_of::<T>() };
    let batch_rows =
        smaller(input.height, larger(1, BATCH_BYTES / (input.row_len() * member_bytes)));
    let widened = if widens { 4 * input.row_len() * batch_rows } else { 0 };
    let soft = matches!(pooling, Pooling::Soft(_));
    let history = History::new(
        region,
        [input.height, batch_rows],
        output.row_len() * member_bytes,
        1,
        soft,
        BATCH_BYTES,
    );
    let pooled = history.most_ready(region) * output.row_len() * member_bytes;
    let scratch = room_for(&[widened, history.bytes(), pooled]);
    Ok(Sizes { output, region, batch_rows, widened, history, pooled, scratch })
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
        let (backend, mut shape, mut input) = (Backend::current(), input.shape(), input);
        let mut sizes = sizes::<T>(self.0.pooling(), self.0.region(), shape)?;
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
        // The extreme of a whole map is that of one long row, which fills the lanes better.
        if let (Pooling::Min | Pooling::Max, Some(all), true) = (
            pooling,
            input.as_slice(),
            members * shape.channels == shape.len() && shape.channels <= 4,
        ) {
            shape = Shape::new(1, members, shape.channels);
            (input, sizes) =
                (MapView::packed(all, shape), self::sizes::<T>(pooling, Region::GLOBAL, shape)?);
        }
        let widened = arena.take::<u32>(sizes.widened / 4);
        let layout = [1, shape.channels * member_bytes, sizes.output.width];
        let folders = Folders::new(pooling, kind)?;
        let mut pooler = Pooler::new(
            backend,
            folders,
            sizes.region,
            layout,
            sizes.history,
            arena.take(sizes.history.bytes()),
        );
        let pooled = arena.take::<u32>(sizes.pooled.div_ceil(4));

        for y in (0..shape.height).step_by(sizes.batch_rows) {
            let rows = sizes.batch_rows.min(shape.height - y);
            let batch = input.crop(y, 0, rows, shape.width)?;
            check_sum(pooling, batch.magnitude(backend)?, members)?;
            if widened.is_empty() {
                pooler.absorb(
                    0,
                    (rows, batch.row_stride() * size_of::<T>()),
                    cast_slice(batch.span()),
                );
            } else {
                match batch.as_slice() {
                    Some(all) => scan::widen(backend, cast_slice(all), widened),
                    None => batch
                        .rows()
                        .zip(widened.chunks_exact_mut(shape.row_len()))
                        .for_each(|(row, floats)| scan::widen(backend, cast_slice(row), floats)),
                }
                pooler.absorb(0, (rows, 4 * shape.row_len()), cast_slice(widened));
            }
            let Some(ready) = pooler.advance(rows, sizes.batch_rows.min(shape.height - y - rows))
            else {
                continue;
            };
            if !ready.is_empty() {
                let target =
                    output.view_mut().crop(ready.start, 0, ready.len(), sizes.output.width)?;
                if O::KIND == T::KIND
                    && count == 1
                    && widened.is_empty()
                    && target.view().as_slice().is_some()
                {
                    pooler.drain(0, ready.len(), cast_slice_mut(target.span()));
                } else {
                    pooler.drain(0, ready.len(), cast_slice_mut(pooled));
                    write(backend, (kind != Members::Bytes).then_some(&readout), pooled, target);
                }
            }
            pooler.release(ready.len());
        }
        Ok(())
    }
}

/// Converts pooled rows: floats with a readout, else bytes.
fn write<O: Element>(
    backend: Backend,
    readout: Option<&Readout>,
    pooled: &[u32],
    mut target: MapMut<O>,
) {
    if target.view().as_slice().is_some() {
        let len = target.shape().len();
        target = MapMut::packed(target.span(), Shape::new(1, 1, len));
    }
    let len = target.shape().row_len();
    for y in 0..target.shape().height {
        if let Some(readout) = readout {
            let row = Row {
                backend,
                readout,
                words: &pooled[y * len..],
                cells: 1,
                depth: len,
                channels: len,
                target_step: len,
            };
            super::writer_of::<O>(readout::ROUNDED)(&row, target.row_mut(y));
        } else {
            let bytes = &cast_slice::<u32, u8>(pooled)[y * len..];
            target
                .row_mut(y)
                .iter_mut()
                .zip(bytes)
                .for_each(|(to, from)| *to = O::from_real(from.to_real()));
        }
    }
}
