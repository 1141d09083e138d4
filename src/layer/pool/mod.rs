//! Complex cells alone: pooling a map that already exists.

mod parts;
mod passes;
mod route;
mod slabs;
mod small;
mod streamed;

use bytemuck::cast_slice;

use super::encoder::Encoder;
use super::plan::expect_sizes;
use super::pooler::check_sum;
use super::pooling::{Area, Pooling, Region, SOFT, Statistic, kind_of, may_be, region_of};
use super::rule::ShapeRule;
use crate::element::{Element, Kind, Pixel, full_scale};
use crate::error::{Error, Result, attempt, ensure};
use crate::kernels::readout::{self, Readout, Row};
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::memory::Arena;
use crate::simd::{Backend, CHIP};
use route::{Buffers, Route};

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

/// The output and the scratch of pooling a map of `T`.
pub(super) const fn pooling_sizes<T: Pixel>(
    pooling: Pooling,
    region: Region,
    input: Shape,
) -> Result<(Shape, usize)> {
    let task = attempt!(Task::new(pooling, region, input));
    Ok((task.output, task.scratch::<T>()))
}

/// A pooling whose region fits its input.
#[derive(Clone, Copy)]
struct Task {
    pooling: Pooling,
    region: Region,
    input: Shape,
    output: Shape,
}

impl Task {
    #[inline]
    const fn new(pooling: Pooling, region: Region, input: Shape) -> Result<Self> {
        attempt!(input.check());
        let (region, down, across) = attempt!(region.on(input.height, input.width));
        Ok(Self { pooling, region, input, output: Shape::new(down, across, input.channels) })
    }

    const fn members(&self) -> usize {
        self.region.height * self.region.width
    }

    /// Refuses what is not finite among the elements that no result depends on: the rows under
    /// the last regions, what lies between regions and, if asked, the columns to their right.
    #[inline]
    fn check_uncovered<T: Pixel>(
        &self,
        backend: Backend,
        input: MapView<T>,
        right: bool,
    ) -> Result<()> {
        let Self { region, input: shape, output, .. } = *self;
        if T::KIND != Kind::F32 || region.stride > region.height.min(region.width) {
            return input.magnitude(backend).map(drop);
        }
        let y = (output.height - 1) * region.stride + region.height;
        let x = (output.width - 1) * region.stride + region.width;
        if y < shape.height {
            input.crop(y, 0, shape.height - y, shape.width)?.magnitude(backend)?;
        }
        if right && x < shape.width {
            let finite = |row: &[T]| {
                row[x * shape.channels..].iter().all(|value| value.to_real().is_finite())
            };
            ensure!(input.rows().all(finite), Error::NotFinite);
        }
        Ok(())
    }

    /// Refuses means or extremes of this magnitude if they are not finite, or their sums might not be.
    #[inline]
    fn check_results<T: Pixel>(
        &self,
        backend: Backend,
        magnitude: f32,
        source: MapView<T>,
    ) -> Result<()> {
        ensure!(magnitude.is_finite(), source.magnitude(backend).err().unwrap_or(Error::Overflow));
        check_sum(self.pooling, magnitude, self.members())
    }
}

impl<K: Statistic, A: Area> Pool<K, A> {
    /// Pooling of this kind over this area.
    pub const fn new(pooling: K, area: A) -> Self {
        Self { pooling, area }
    }

    /// The scratch with which pooling a map of `T` and this shape is fastest.
    ///
    /// # Panics
    /// If the region does not fit the map; in a constant, that stops the build.
    pub const fn scratch_bytes<T: Pixel>(&self, input: Shape) -> usize {
        expect_sizes(pooling_sizes::<T>(kind_of(self.pooling), region_of(self.area), input)).1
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
    pub fn of<T: Pixel>(self) -> PoolOf<T, K, A> {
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

/// A [`Pool`] of maps of `T`, from [`Pool::of`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PoolOf<T, K = Pooling, A = Region>(Pool<K, A>, core::marker::PhantomData<T>);

impl<T, K: Statistic, A: Area> PoolOf<T, K, A> {
    #[inline(always)]
    fn task(&self, input: Shape) -> Result<Task> {
        Task::new(self.0.pooling(), self.0.region(), input)
    }
}

impl<T: Pixel, K: Statistic, A: Area> Encoder for PoolOf<T, K, A> {
    type Pixel = T;
    const RULE: ShapeRule = ShapeRule { region: A::FIXED, keeps_channels: true, ..ShapeRule::ANY };

    fn output_shape(&self, input: Shape) -> Result<Shape> {
        Ok(self.task(input)?.output)
    }

    fn scratch_bytes(&self, input: Shape) -> Result<usize> {
        Ok(self.task(input)?.scratch::<T>())
    }

    fn encode<O: Element>(
        &self,
        input: MapView<T>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let task = &self.task(input.shape())?;
        let output = output.shaped(task.output)?;
        let buffers = Buffers {
            input_rows_touch: input.as_slice().is_some(),
            plain_output: O::KIND == T::KIND && output.view().as_slice().is_some(),
            scratch: scratch.len(),
        };
        let (route, needed) = task.route::<T>(buffers);
        let arena = Arena::scratch(scratch, needed)?;
        match route {
            Route::Small if const { may_be::<K>(Pooling::Mean) && !CHIP } => {
                small::run(task, input, output)
            }
            Route::Parts(parts) if const { !is_soft::<K>() } => {
                parts.run::<T, O, K>(task, input.span(), output, arena)
            }
            Route::Slabs(slabs) if const { !is_soft::<K>() } => {
                slabs.run::<T, O, K>(task, input, output, arena)
            }
            Route::Streamed(streamed) => streamed.run::<T, O, K>(task, input, output, arena),
            _ => unreachable!(),
        }
    }
}

const fn is_soft<K: Statistic>() -> bool {
    may_be::<K>(SOFT) && !may_be::<K>(Pooling::Mean)
}

/// Converts pooled sites, which are bytes for the extremes of bytes and else floats.
#[inline]
fn write<T: Pixel, O: Element>(backend: Backend, task: &Task, pooled: &[u32], target: MapMut<O>) {
    let count = if matches!(task.pooling, Pooling::Mean) { task.members() as u32 } else { 1 };
    // A few units in the last place make a mean of bytes that lies halfway round up.
    let scale =
        if count > 1 && (T::KIND, O::KIND) == (Kind::U8, Kind::U8) { 1.0 + 1e-6 } else { 1.0 };
    let readout = &Readout { count, scale, full_scale: full_scale::<T>(), ..Readout::PLAIN };
    for_each_run(target, |start, run| {
        if T::KIND == Kind::U8 && matches!(task.pooling, Pooling::Min | Pooling::Max) {
            let bytes = &cast_slice::<u32, u8>(pooled)[start..];
            return run
                .iter_mut()
                .zip(bytes)
                .for_each(|(to, from)| *to = O::from_real(from.to_real()));
        }
        let (responses, len) = (cast_slice(&pooled[start..]), run.len());
        let row = Row {
            backend,
            readout,
            responses,
            sites: 1,
            depth: len,
            channels: len,
            target_step: len,
        };
        super::writer_of::<O>(readout::ROUNDED)(&row, run);
    });
}

/// Passes each run of touching elements, after the number of elements before it.
#[inline(always)]
fn for_each_run<O: Element>(mut target: MapMut<O>, mut fill: impl FnMut(usize, &mut [O])) {
    if target.view().as_slice().is_some() {
        let len = target.shape().len();
        target = MapMut::packed(target.span(), Shape::new(1, 1, len));
    }
    for y in 0..target.shape().height {
        fill(y * target.shape().row_len(), target.row_mut(y));
    }
}
