//! The layer: simple cells that compare, then complex cells that pool.

mod calibrate;
mod cells;
mod driver;
mod encoder;
mod plan;
mod pool;
mod pooler;
mod pooling;
mod rule;
mod stacked;
mod tuning;

pub use cells::{Cells, NoCells, OptionalCells};
pub use encoder::{Beside, Chain, Encoder};
pub use plan::Plan;
pub(crate) use plan::{Sizes, expect_sizes};
pub use pool::{Pool, PoolOf};
pub use pooling::{
    Area, Global, Max, Mean, Min, Pooling, Region, SoftMax, SoftMin, Square, Statistic,
};
pub(crate) use rule::ShapeRule;
pub use tuning::{Cosine, Dot, Tuning};

use bytemuck::cast_slice_mut;

use crate::distance::NO_INTEGER_SUM;
use crate::element::{Coefficient, Element, Kind};
use crate::error::{Error, Result, ensure};
use crate::kernels::EXACT_SQUARES;
use crate::kernels::readout::{self, Writers};
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::templates::AsBank;
use driver::Stages;

/// The pixels that a bank's templates are compared with.
pub type PixelOf<B> = <<B as AsBank>::Coefficient as Coefficient>::Pixel;

/// Compares each placement of a window with a bank of templates, then pools the responses.
///
/// A layer maps height x width x channels to another such map, with one channel per template. It
/// pools over its [region](Layer::pool) and over each template's poses, while it computes, so the
/// unpooled map never exists. Run it through [`Encoder`].
///
/// ```
/// use ventral::{Encoder, L2, Layer, Map, Min, Square, Templates};
///
/// type Greys<'a> = Templates<'a, u8, 20, 4, 4>;
/// let mut storage = [0; Greys::STORAGE_BYTES];
/// let greys = Greys::from_fn(&mut storage, |at| at.template as f32 / 19.0)?;
/// let layer = Layer::new(greys, L2).pool(Min, Square::<5>);
///
/// let (black, mut c1) = (Map::<u8, 14, 14>::zeros(), Map::<u8, 7, 7, 20>::zeros());
/// layer.apply(&black, &mut c1, &mut [0; 12_000])?;
/// assert_eq!((c1.0[3][3][0], c1.0[3][3][19]), (0, 255));
/// # Ok::<(), ventral::Error>(())
/// ```
///
/// Where the types fix the shapes, a wrong one stops the build. Here the output is too high,
///
/// ```compile_fail
/// # use ventral::*;
/// # let mut storage = [0; 4096];
/// let greys = Templates::<u8, 20, 4, 4>::from_fn(&mut storage, |_| 0.5).unwrap();
/// let mut c1 = Map::<u8, 8, 7, 20>::zeros();
/// Layer::new(greys, L2).pool(Min, Square::<5>).apply(&Map::<u8, 14, 14>::zeros(), &mut c1, &mut []);
/// ```
///
/// the image has other channels than the templates,
///
/// ```compile_fail
/// # use ventral::*;
/// # let mut storage = [0; 4096];
/// let greys = Templates::<u8, 20, 4, 4>::from_fn(&mut storage, |_| 0.5).unwrap();
/// Layer::new(greys, L2).pool(Min, Global).apply(&Map::<u8, 14, 14, 3>::zeros(), &mut [0u8; 20], &mut []);
/// ```
///
/// and the window is larger than the image.
///
/// ```compile_fail
/// # use ventral::*;
/// # let mut storage = [0; 4096];
/// let greys = Templates::<u8, 20, 5, 2>::from_fn(&mut storage, |_| 0.5).unwrap();
/// Layer::new(greys, L2).pool(Min, Global).apply(&Map::<u8, 4, 4>::zeros(), &mut [0u8; 20], &mut []);
/// ```
///
/// The type parameters are the bank, the [`Tuning`], the [`Pool`], the [`Cells`], and whether
/// the stride is still 1 with no padding. The builder methods infer them.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Layer<B, M, P = Pool<Min, Square<1>>, C = NoCells, const DENSE: bool = true> {
    bank: B,
    tuning: M,
    pool: P,
    cells: C,
    stride: usize,
    padding: [usize; 2],
    poses: Poses,
}

/// What becomes of the poses of a template's orbit.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Poses {
    /// No pooling was named, so the best pose counts.
    Unpooled,
    Pooled,
    Best,
}

impl<B: AsBank, M: Tuning<B::Coefficient>> Layer<B, M> {
    /// Simple cells alone: the response of every placement to every template, by a
    /// [distance](crate::Metric), [`Dot`] or [`Cosine`]. A template with an orbit responds in its best
    /// pose: with its least distance, or its largest product.
    pub const fn new(bank: B, tuning: M) -> Self {
        Self {
            bank,
            tuning,
            pool: Pool::new(Min, Square),
            cells: NoCells,
            stride: 1,
            padding: [0; 2],
            poses: Poses::Unpooled,
        }
    }
}

impl<B, M, P, C, const DENSE: bool> Layer<B, M, P, C, DENSE> {
    /// Pools the responses over `area`.
    ///
    /// A mean, a soft pooling and any pooling of [`cells`](Self::cells) are statistics of all
    /// transformations, so they take every pose of an orbit as a member, unless
    /// [`best_pose`](Self::best_pose) is set. [`Min`] and [`Max`] of the responses themselves choose
    /// among places alone: a template's worst pose never counts.
    pub fn pool<K: Statistic, A: Area>(
        self,
        pooling: K,
        area: A,
    ) -> Layer<B, M, Pool<K, A>, C, DENSE> {
        let Self { bank, tuning, cells, stride, padding, .. } = self;
        let poses = if self.poses == Poses::Best { Poses::Best } else { Poses::Pooled };
        Layer { bank, tuning, pool: Pool::new(pooling, area), cells, stride, padding, poses }
    }

    /// Takes each template in its best pose, before any cells and whatever the pooling.
    pub fn best_pose(self) -> Self {
        Self { poses: Poses::Best, ..self }
    }

    /// Passes each response through `cells` before pooling. Cell `n` of template `k` is then the
    /// channel `n * count + k`, for a bank of `count` templates.
    pub fn cells(self, cells: Cells<'_>) -> Layer<B, M, P, Cells<'_>, DENSE> {
        let Self { bank, tuning, pool, stride, padding, poses, .. } = self;
        Layer { bank, tuning, pool, cells, stride, padding, poses }
    }

    /// Moves the window this many sites at a time.
    pub fn stride(self, stride: usize) -> Layer<B, M, P, C, false> {
        let Self { bank, tuning, pool, cells, padding, poses, .. } = self;
        Layer { bank, tuning, pool, cells, stride, padding, poses }
    }

    /// Surrounds the input with zeros: `rows` above and below, `columns` on either side.
    pub fn padding(self, rows: usize, columns: usize) -> Layer<B, M, P, C, false> {
        let Self { bank, tuning, pool, cells, stride, poses, .. } = self;
        Layer { bank, tuning, pool, cells, stride, padding: [rows, columns], poses }
    }
}

impl<B, M, K, A, C, const DENSE: bool> Layer<B, M, Pool<K, A>, C, DENSE>
where
    B: AsBank,
    M: Tuning<B::Coefficient>,
    K: Statistic,
    A: Area,
    C: OptionalCells,
{
    /// The layer's sizes for an input of this shape.
    #[inline(always)]
    pub fn plan(&self, input: Shape) -> Plan {
        let plan = Plan::new::<B::Coefficient>(input, self.bank.bank().shape());
        let plan = plan.stride(self.stride).padding(self.padding[0], self.padding[1]);
        let plan = plan.pool(self.pool.pooling(), self.pool.region());
        let plan = self.cells.cells().map_or(plan, |cells| plan.cells(cells.count));
        if M::NORMALISED { plan.cosine() } else { plan }
    }

    /// As [`apply`](Encoder::apply), but writes the exact integers behind the values: sums of
    /// `|a - b|^p` as [`power_sum`](crate::power_sum) gives them, or dot products of raw `u8` and
    /// `i8`. This needs no floating point.
    ///
    /// # Errors
    /// As `apply`, and unless the layer has integer sums: `u8` pixels; `p` of 1, 2 or infinity, or
    /// [`Dot`]; no cells; minimum or maximum pooling; a window of at most 32,768 elements for
    /// `p = 2` and 65,536 for `Dot`.
    #[inline]
    pub fn apply_sums<I, O>(&self, input: &I, output: &mut O, scratch: &mut [u8]) -> Result<()>
    where
        I: AsMap<Element = PixelOf<B>> + ?Sized,
        O: AsMapMut<Element = i32> + ?Sized,
    {
        const { Self::RULE.check(I::SHAPE, O::SHAPE) };
        let sizes = self.plan(input.view().shape()).sizes_within(scratch.len())?;
        self.run(&sizes, input.view(), output.view_mut(), scratch, |stages| {
            ensure!(stages.readout.integer, NO_INTEGER_SUM);
            ensure!(
                stages.readout.shift == 0,
                Error::TooLarge {
                    what: "the window of sums that fit an i32",
                    limit: EXACT_SQUARES << u32::from(M::SIMILARITY)
                }
            );
            Ok(readout::sums)
        })
    }

    /// As [`Encoder::encode`], by this layer's plan for this input. Firmware whose plans are all
    /// constants links no planner.
    #[inline(always)]
    pub(crate) fn encode_planned<O: Element>(
        &self,
        sizes: &Sizes,
        input: MapView<PixelOf<B>>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        self.run(
            sizes,
            input,
            output,
            scratch,
            #[inline(always)]
            |stages| Ok(writer_of::<O>(stages.writers)),
        )
    }

    /// How to pool, and whether the best pose must be found first because that would not find it.
    #[inline(always)]
    fn pooling(&self) -> (Pooling, bool) {
        let best = if M::SIMILARITY { Pooling::Max } else { Pooling::Min };
        let pooling = if self.poses == Poses::Unpooled { best } else { self.pool.pooling() };
        let (extreme, finds_best) = match pooling {
            Pooling::Min | Pooling::Max if !C::PRESENT => {
                (true, matches!(pooling, Pooling::Max) == M::SIMILARITY)
            }
            _ => (false, false),
        };
        (pooling, !finds_best && (extreme || self.poses != Poses::Pooled))
    }

    /// Everything that the types decide is chosen here, inlined, so that only those kernels are linked.
    #[inline(always)]
    fn run<O: bytemuck::Pod, W: Fn(&readout::Row, &mut [O])>(
        &self,
        sizes: &Sizes,
        input: MapView<PixelOf<B>>,
        output: MapMut<O>,
        scratch: &mut [u8],
        writer: impl FnOnce(&Stages) -> Result<W>,
    ) -> Result<()> {
        let (bank, backend) = (self.bank.bank(), crate::Backend::current());
        let output = output.shaped(sizes.output)?;
        let (comparison, reach) = self.tuning.comparison(&bank, input.magnitude(backend)?)?;
        let stages = Stages::new::<_, M, K, C>(
            backend,
            sizes,
            (&comparison, reach),
            &self.cells,
            self.pooling(),
        )?;
        let write = writer(&stages)?;
        let (row_stride, touching) = (output.row_stride(), output.view().as_slice().is_some());
        let output = output.span();
        driver::run(
            sizes,
            (&comparison, &stages),
            &bank,
            input,
            scratch,
            &mut |rows, channel, all| {
                if touching {
                    return write(all, &mut output[rows.start * row_stride + channel..]);
                }
                for (index, y) in rows.enumerate() {
                    let (sites, start) =
                        (sizes.output.width, index * sizes.output.width * all.depth);
                    let row = readout::Row { responses: &all.responses[start..], sites, ..*all };
                    write(&row, &mut output[y * row_stride + channel..]);
                }
            },
        )
    }
}

impl<B, M, K, A, C, const DENSE: bool> Encoder for Layer<B, M, Pool<K, A>, C, DENSE>
where
    B: AsBank,
    M: Tuning<B::Coefficient>,
    K: Statistic,
    A: Area,
    C: OptionalCells,
{
    type Pixel = PixelOf<B>;
    const RULE: ShapeRule = ShapeRule {
        bank: B::SHAPE,
        region: if DENSE { A::FIXED } else { None },
        cells: C::PRESENT,
        ..ShapeRule::ANY
    };

    fn stacked(&self, input: Shape) -> Option<impl Encoder<Pixel = Self::Pixel> + Sync>
    where
        Self: Sync,
    {
        let is_whole = input == self.bank.bank().shape().window && self.padding == [0; 2];
        is_whole.then_some(stacked::Stacked { layer: self, height: input.height })
    }

    fn output_shape(&self, input: Shape) -> Result<Shape> {
        Ok(self.plan(input).sizes()?.output)
    }

    fn scratch_bytes(&self, input: Shape) -> Result<usize> {
        Ok(self.plan(input).sizes()?.scratch)
    }

    #[inline]
    fn encode<O: Element>(
        &self,
        input: MapView<Self::Pixel>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let sizes = self.plan(input.shape()).sizes_within(scratch.len())?;
        self.encode_planned(&sizes, input, output, scratch)
    }
}

/// The writer of `O`, with `writers` for the integer types.
#[inline(always)]
fn writer_of<O: Element>(writers: Writers) -> impl Fn(&readout::Row, &mut [O]) {
    move |row, target| match () {
        _ if const { matches!(O::KIND, Kind::F32) } => readout::reals(row, cast_slice_mut(target)),
        _ if const { matches!(O::KIND, Kind::U16) } => {
            (writers.halves)(row, cast_slice_mut(target))
        }
        _ => (writers.bytes)(row, cast_slice_mut(target)),
    }
}
