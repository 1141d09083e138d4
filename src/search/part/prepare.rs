//! A template prepared for locating.

use super::poses::Poses;
use super::pyramid::{LEVELS, Pyramid};
use super::sketch::{self, MOST_TURNS, Sketch};
use super::spread::Spread;
use super::trace::{SQUARES, StoredPoint, Traced, trace};
use crate::error::{Error, Result, ensure, same, within};
use crate::kernels::search::edges::{EdgeBatch, Edges};
use crate::kernels::search::gradients::BATCH;
use crate::kernels::search::votes::Offsets;
use crate::map::{AsMap, MapMut, MapView, Shape};
use crate::memory::{Arena, larger, room_for, smaller};
use crate::search::pattern::check_mask;

/// The most batches of points at a level.
const BATCHES: usize = 8;
/// The words in which points are chosen, and which then hold the sketch.
const WORKBENCH: usize =
    larger(SQUARES * size_of::<StoredPoint>(), MOST_TURNS * size_of::<Offsets>()) / 4;
/// The least side, in the frame's pixels, and the fewest points of a part that can be located.
const SMALLEST_SIDE: f32 = 8.0;
const FEWEST_POINTS: usize = 12;
/// The distance is measured at the finest level whose edges are this sharp and span no more pixels.
/// At a finer one, noise and small changes of shape would count for too much.
const DECISIVE_BEND: f32 = 5.0;
const DECISIVE_SIDE: f32 = 100.0;

/// A grey template prepared to be [found](Self::find) by its edges, at any of some [`Poses`], in any
/// light and partly covered.
///
/// ```
/// use ventral::search::{Part, Poses};
/// use ventral::{Map, Shape};
///
/// let corner = |y, x| (8..32).contains(&y) && (8..32).contains(&x) && (y < 16 || x < 20);
/// let template = Map::<u8, 40, 40>::from_fn(|y, x, _| if corner(y, x) { 200 } else { 50 });
/// // A quarter turn clockwise, in dimmer light.
/// let frame = Map::<u8, 90, 120>::from_fn(|y, x, _| 20 + 70 * u8::from(corner(119 - x, y)));
///
/// let mut storage = [0; Part::storage_bytes(Shape::new(40, 40, 1))];
/// let mut scratch = vec![0; Part::scratch_bytes(Shape::new(90, 120, 1))];
/// let part = Part::new(&template, Poses::ANY_ANGLE, &mut storage)?;
/// let found = part.within(Part::PRESENT).best(&frame, &mut scratch)?.unwrap();
/// assert!((found.x - 99.5).abs() < 0.1 && (found.degrees - 90.0).abs() < 0.1);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Part<'a> {
    pub(super) shape: Shape,
    pub(super) poses: Poses,
    pub(super) max_distance: f32,
    pub(super) sketch: Sketch<'a>,
    pub(super) spread: Spread,
    /// The template, and the points on its edges at each level, relative to the anchor.
    pub(super) pyramid: Pyramid<'a>,
    pub(super) edges: [&'a [EdgeBatch]; LEVELS],
    /// The level of the sketch, and the one at which the distance is measured.
    pub(super) coarsest: usize,
    pub(super) decisive: usize,
    /// The mean slope of the decisive level's points.
    pub(super) decisive_slope: f32,
}

pub(super) fn check_picture(shape: Shape) -> Result<()> {
    shape.check()?;
    same("the number of channels in a part's template or frame", 1, shape.channels)?;
    within("a side of a part's template or frame", shape.height.max(shape.width), Part::MAX_SIDE)
}

/// The levels that have room for an edge.
const fn levels(template: Shape) -> usize {
    smaller((template.height | template.width | 4).ilog2() as usize - 1, LEVELS)
}

impl<'a> Part<'a> {
    /// The most pixels in a template.
    pub const MAX_PIXELS: usize = 1 << 24;
    /// The greatest height and width of a template or a frame.
    pub const MAX_SIDE: usize = 1 << 16;

    /// The bytes of storage, at any address, for a template of this shape, at any poses.
    pub const fn storage_bytes(template: Shape) -> usize {
        if template.len() > Self::MAX_PIXELS {
            return 0;
        }
        let (pixels, reduced) = (template.len(), Pyramid::bytes(template));
        let edges = levels(template) * BATCHES * size_of::<EdgeBatch>();
        room_for(&[pixels, reduced, pixels, reduced, edges, 4 * WORKBENCH])
    }

    /// Prepares `template`, which has one channel.
    ///
    /// # Errors
    /// If it has too few edges or would appear under 8 pixels wide, a range is unusable, or the
    /// storage is too small.
    pub fn new(
        template: &(impl AsMap<Element = u8> + ?Sized),
        poses: Poses,
        storage: &'a mut [u8],
    ) -> Result<Self> {
        Self::build(template.view(), None, poses, storage)
    }

    /// Prepares the pixels of `template` at which `mask` is not 0. If they have few edges, as a
    /// plain cut-out has, the mask's outline is sought instead, darker or brighter than its ground.
    ///
    /// # Errors
    /// As [`new`](Self::new), or if the mask has another shape.
    pub fn masked(
        template: &(impl AsMap<Element = u8> + ?Sized),
        mask: &(impl AsMap<Element = u8> + ?Sized),
        poses: Poses,
        storage: &'a mut [u8],
    ) -> Result<Self> {
        Self::build(template.view(), Some(mask.view()), poses, storage)
    }

    /// Finds only locations at this distance or less, such as [`PRESENT`](Self::PRESENT).
    pub const fn within(self, max_distance: f32) -> Self {
        Self { max_distance, ..self }
    }

    /// The template's.
    pub const fn shape(&self) -> Shape {
        self.shape
    }

    #[cfg_attr(on_demand, inline)]
    fn build(
        template: MapView<u8>,
        mask: Option<MapView<u8>>,
        poses: Poses,
        storage: &'a mut [u8],
    ) -> Result<Self> {
        let shape = template.shape();
        check_picture(shape)?;
        within("the number of pixels in a template", shape.len(), Self::MAX_PIXELS)?;
        mask.map_or(Ok(()), |mask| check_mask(template, mask))?;
        poses.check()?;
        let mut arena = Arena::storage(storage, Self::storage_bytes(shape))?;
        let mut pyramid_of = |pixel: &dyn Fn(usize, usize) -> u8| {
            let pixels = arena.take(shape.len());
            MapMut::packed(pixels, shape).fill_with(|y, x, _| pixel(y, x));
            Pyramid::new(MapView::packed(pixels, shape), arena.take(Pyramid::bytes(shape)))
        };
        let mask = mask.filter(|mask| mask.rows().any(|row| row.contains(&0)));
        let shows = |y: usize, x: usize| mask.is_none_or(|mask| mask.row(y)[x] != 0);
        // What is hidden takes the mean of the rest, to leak the least into the edges near it.
        let shown = (0..shape.height)
            .flat_map(|y| (0..shape.width).map(move |x| (y, x)))
            .filter(|(y, x)| shows(*y, *x));
        let (sum, count) = shown
            .fold((0, 0), |(sum, count), (y, x)| (sum + u32::from(template.row(y)[x]), count + 1));
        ensure!(count > 0, Error::Parameter("the mask leaves no pixel of the template"));
        let picture =
            pyramid_of(&|y, x| if shows(y, x) { template.row(y)[x] } else { (sum / count) as u8 });
        let outline = mask.map(|_| pyramid_of(&|y, x| if shows(y, x) { u8::MAX } else { 0 }));

        let (batches, workbench) =
            (arena.take(levels(shape) * BATCHES), arena.take::<u32>(WORKBENCH));
        let points = &mut bytemuck::cast_slice_mut(workbench).as_chunks_mut().0[..SQUARES];
        let mut tracer = Tracer { points, batches: &mut *batches };
        let inner = tracer.trace_all(&picture, outline.as_ref());
        let (pyramid, polarities, tracing) = match outline {
            Some(outline) if !inner.as_ref().is_some_and(Tracing::is_ample) => {
                (outline, 2, tracer.trace_all(&outline, None))
            }
            _ => (picture, 1, inner),
        };
        let Tracing { traced, spread, coarsest } =
            tracing.ok_or(Error::Parameter("the template has too few edges to be located"))?;
        let is_large_enough = 2.0 * spread.radius * poses.scales[0] >= SMALLEST_SIDE;
        ensure!(
            is_large_enough,
            Error::Parameter(
                "the template's edges would span under 8 pixels, too few to locate it"
            )
        );

        let mut edges = [&[][..]; LEVELS];
        for (level, batches) in batches.chunks_mut(BATCHES).enumerate() {
            for (axis, anchor) in spread.anchor.into_iter().enumerate() {
                batches.iter_mut().flat_map(|batch| &mut batch[axis]).for_each(|at| *at -= anchor);
            }
            edges[level] = &batches[..traced[level].count.div_ceil(BATCH)];
        }
        let (first, room) = (Edges::from(&edges[coarsest][0]), workbench.as_chunks_mut().0);
        let sketch = Sketch::new(first, coarsest, spread, poses, polarities, room);
        let is_clear = |level: &usize| {
            let Traced { count, bend, .. } = traced[*level];
            count >= FEWEST_POINTS
                && bend >= DECISIVE_BEND
                && spread.side <= DECISIVE_SIDE * (1 << level) as f32
        };
        let decisive = (0..coarsest).find(is_clear).unwrap_or(coarsest.saturating_sub(1));
        let decisive = if traced[decisive].count >= FEWEST_POINTS { decisive } else { coarsest };
        let decisive_slope = traced[decisive].slope;
        Ok(Self {
            shape,
            poses,
            max_distance: f32::INFINITY,
            sketch,
            spread,
            pyramid,
            edges,
            coarsest,
            decisive,
            decisive_slope,
        })
    }
}

struct Tracer<'a> {
    points: &'a mut [StoredPoint],
    batches: &'a mut [EdgeBatch],
}

struct Tracing {
    traced: [Traced; LEVELS],
    /// Of the coarsest level's first batch, which is the sketch.
    spread: Spread,
    coarsest: usize,
}

impl Tracing {
    /// Whether a sketch of these edges is better than one of a mask's outline.
    fn is_ample(&self) -> bool {
        let coarse = self.traced[self.coarsest];
        coarse.count >= 32 && coarse.slope >= 6.0
    }
}

impl Tracer<'_> {
    /// `None` if there are too few edges.
    #[cfg_attr(on_demand, inline)]
    fn trace_all(&mut self, picture: &Pyramid, mask: Option<&Pyramid>) -> Option<Tracing> {
        let mut traced = [Traced::default(); LEVELS];
        for (level, batches) in self.batches.chunks_mut(BATCHES).enumerate() {
            let mask = mask.map(|mask| mask.level(level));
            traced[level] = trace(picture.level(level), mask, level, self.points, batches);
        }
        let is_usable = |level: &usize| traced[*level].count >= FEWEST_POINTS;
        let spread_at = |level: usize| {
            let edges = Edges::from(&self.batches[level * BATCHES]);
            Spread::of(edges.x.iter().zip(edges.y).map(|(x, y)| [*x, *y]).take(traced[level].count))
        };
        // The coarsest level at which the edges still span a sketch's grid.
        let suits = |level: &usize| {
            sketch::level_under(sketch::pitch(spread_at(*level), f32::MAX)) >= *level
        };
        let coarsest = (0..LEVELS).filter(is_usable).rfind(suits)?;
        Some(Tracing { traced, spread: spread_at(coarsest), coarsest })
    }
}

impl core::fmt::Debug for Part<'_> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut fields = formatter.debug_struct("Part");
        fields.field("shape", &self.shape).field("poses", &self.poses).finish_non_exhaustive()
    }
}
