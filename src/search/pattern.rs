//! A template prepared for searching.

use super::bound::{self, Bounds};
use super::measure::Measure;
use super::score::{self, Scorer, padded_line};
use super::zone::Grid;
use crate::element::Element;
use crate::error::{Error, Result, within};
use crate::kernels::EXACT_SQUARES;
use crate::kernels::search::scores::to_distances;
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::memory::{Arena, room_for};
use crate::simd::Backend;
use crate::templates::{BankShape, Warp};

/// A template, with a mask if it has one, in the forms that a [`Search`](super::Search) reads.
///
/// ```
/// use ventral::search::{Measure, Pattern};
/// use ventral::{L1, Map, Shape};
///
/// // The middle pixel may be anything.
/// let (template, mask) = (Map::from_rows([[255, 0, 255]]), Map::from_rows([[1, 0, 1]]));
/// let mut storage = [0; Pattern::storage_bytes(Shape::new(1, 3, 1), Measure::L1)];
/// let pattern = Pattern::masked(&template, &mask, L1, &mut storage)?;
///
/// let mut distances = [0.0; 3];
/// pattern.distance_map(&Map::from_rows([[0, 255, 99, 255, 0]]), &mut distances, &mut [0; 1024])?;
/// assert_eq!(distances[1], 0.0);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone)]
pub struct Pattern<'a> {
    pub(super) scorer: Scorer<'a>,
    /// From the loosest and cheapest to the tightest.
    pub(super) bounds: Bounds<'a>,
    /// The whole template's. The scorer has only the rectangle around the pixels that count.
    shape: Shape,
    /// The rows above that rectangle, and the columns on its left.
    pub(super) margin: [usize; 2],
}

/// The top left corner and the shape of the rectangle around the pixels that count.
fn trim(shape: Shape, counts: impl Fn(usize, usize) -> bool) -> Option<([usize; 2], Shape)> {
    let row_counts = |y: &usize| (0..shape.width).any(|x| counts(*y, x));
    let (top, bottom) = ((0..shape.height).find(row_counts)?, (0..shape.height).rfind(row_counts)?);
    let column_counts = |x: &usize| (top..=bottom).any(|y| counts(y, *x));
    let (left, right) =
        ((0..shape.width).find(column_counts)?, (0..shape.width).rfind(column_counts)?);
    Some(([top, left], Shape { height: bottom + 1 - top, width: right + 1 - left, ..shape }))
}

pub(super) fn check_mask(template: MapView<u8>, mask: MapView<u8>) -> Result<()> {
    let names = ["the mask's height", "the mask's width", "the mask's number of channels"];
    Shape { channels: 1, ..template.shape() }.expect(mask.shape(), names)
}

impl<'a> Pattern<'a> {
    /// The most elements in a row of a template. It may have [`BankShape::MAX_WINDOW`] in all.
    pub const MAX_ROW: usize = EXACT_SQUARES;

    /// The bytes of storage, at any address, for a template of this shape.
    pub const fn storage_bytes(shape: Shape, measure: Measure) -> usize {
        if shape.len() > BankShape::MAX_WINDOW || shape.is_empty() {
            return 0;
        }
        let (scorer, bounds) =
            (score::storage_bytes(shape, measure), bound::storage_bytes(shape, measure));
        room_for(&[padded_line(shape) * shape.height, shape.len(), scorer, bounds])
    }

    /// Prepares `template`.
    ///
    /// # Errors
    /// If it is empty or oversized, the storage is too small, or it is flat under
    /// [`Correlation`](super::Correlation).
    pub fn new(
        template: &(impl AsMap<Element = u8> + ?Sized),
        measure: impl Into<Measure>,
        storage: &'a mut [u8],
    ) -> Result<Self> {
        let template = template.view();
        Self::build(template.shape(), measure.into(), storage, &|y, x, channel| {
            Some(template.cell(y, x)[channel])
        })
    }

    /// Prepares the pixels of `template` at which `mask`, of one channel, is not 0. Only they
    /// need to lie in a frame: a margin that is masked may [overhang](super::Match::corner) it.
    ///
    /// # Errors
    /// As [`new`](Self::new), or if the mask has another height or width, or is all 0.
    pub fn masked(
        template: &(impl AsMap<Element = u8> + ?Sized),
        mask: &(impl AsMap<Element = u8> + ?Sized),
        measure: impl Into<Measure>,
        storage: &'a mut [u8],
    ) -> Result<Self> {
        let (template, mask) = (template.view(), mask.view());
        check_mask(template, mask)?;
        Self::build(template.shape(), measure.into(), storage, &|y, x, channel| {
            (mask.row(y)[x] != 0).then(|| template.cell(y, x)[channel])
        })
    }

    /// Prepares `template` turned, scaled or otherwise warped; several such patterns are its orbit.
    /// The pattern has the warp's [bounds](Warp::bounds), for which the storage must be. Pixels
    /// that come from outside the template or its mask are masked.
    ///
    /// ```
    /// use ventral::search::{Pattern, Search};
    /// use ventral::{L2, Map, templates::Warp};
    ///
    /// let ramp = Map::from_rows([[50, 150, 250]]);
    /// let frame = Map::from_rows([[0, 50, 0], [0, 150, 0], [0, 250, 0]]);
    ///
    /// let mut storage = [[0; 512]; 4];
    /// let orbit = storage.iter_mut().enumerate().map(|(turns, storage)| {
    ///     Pattern::warped(&ramp, None, Warp::quarter_turns(turns), L2, storage)
    /// });
    /// let orbit = orbit.collect::<Result<Vec<_>, _>>()?;
    /// let best = Search::new(&orbit).best(&frame, &mut [0; 1024])?.unwrap();
    /// assert_eq!((best.pattern, best.x, best.distance), (1, 1, 0.0));
    /// # Ok::<(), ventral::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`masked`](Self::masked), or if the warp is not finite.
    pub fn warped(
        template: &(impl AsMap<Element = u8> + ?Sized),
        mask: Option<MapView<u8>>,
        warp: Warp,
        measure: impl Into<Measure>,
        storage: &'a mut [u8],
    ) -> Result<Self> {
        let template = template.view();
        mask.map_or(Ok(()), |mask| check_mask(template, mask))?;
        let (from, shape) = (template.shape(), warp.bounds(template.shape()));
        let (value, taps) = (warp.sampler(template, shape)?, warp.taps(from, shape));
        // The rows or columns that a point is interpolated from, if it lies inside.
        let around = |at: f32, size: usize| {
            let last = (size - 1) as f32;
            (-0.5..=last + 0.5)
                .contains(&at)
                .then(|| at as usize..=libm::ceilf(at.min(last)) as usize)
        };
        let counts = |[y, x]: [f32; 2]| match (around(y, from.height), around(x, from.width)) {
            (Some(mut rows), Some(columns)) => {
                mask.is_none_or(|mask| rows.all(|y| !mask.row(y)[columns.clone()].contains(&0)))
            }
            _ => false,
        };
        Self::build(shape, measure.into(), storage, &|y, x, channel| {
            taps.of(y, x).all(counts).then(|| u8::from_real(value(y, x, channel)))
        })
    }

    /// `element` gives the value at `(y, x, channel)`, or `None` where the pixel does not count.
    #[cfg_attr(on_demand, inline)]
    fn build(
        shape: Shape,
        measure: Measure,
        storage: &'a mut [u8],
        element: &dyn Fn(usize, usize, usize) -> Option<u8>,
    ) -> Result<Self> {
        BankShape::new(1, shape).check()?;
        within("the number of elements in a template's row", shape.row_len(), Self::MAX_ROW)?;
        let mut arena = Arena::storage(storage, Self::storage_bytes(shape, measure))?;
        let whole = shape;
        let ([top, left], shape) =
            trim(whole, |y, x| element(y, x, 0).is_some()).ok_or(Error::EmptyMask)?;
        let line = padded_line(shape);
        let (pixels, mask) = (arena.take::<u8>(line * shape.height), arena.take::<u8>(shape.len()));
        pixels.fill(0);
        MapMut::packed(mask, shape).fill_with(|y, x, channel| {
            let value = element(top + y, left + x, channel);
            pixels[y * line + x * shape.channels + channel] = value.unwrap_or(0);
            if value.is_some() { u8::MAX } else { 0 }
        });
        let count = mask.iter().filter(|counts| **counts != 0).count();

        let trimmed = MapView::strided(pixels, shape, line)?;
        let bounds = bound::prepare(whole, trimmed, mask, measure, &mut arena)?;
        let scorer = Scorer::new(measure, shape, pixels, (mask, count), &mut arena)?;
        Ok(Self { scorer, bounds, shape: whole, margin: [top, left] })
    }

    /// The rectangle around the pixels that count.
    pub(super) const fn window(&self) -> Shape {
        self.scorer.lines.shape
    }

    /// The rectangle that a match covers.
    pub const fn shape(&self) -> Shape {
        self.shape
    }

    /// What it was prepared for.
    pub const fn measure(&self) -> Measure {
        self.scorer.measure
    }

    /// The shape of the [distance map](Self::distance_map) of a frame of this shape.
    ///
    /// # Errors
    /// If the pattern does not fit the frame, or has other channels.
    pub fn map_shape(&self, frame: Shape) -> Result<Shape> {
        Grid::new(frame, self.shape()).map(|grid| Shape::new(grid.rows, grid.columns, 1))
    }

    /// Writes the distance of every placement that lies wholly in the frame to `map`, which has the
    /// [map's shape](Self::map_shape) or is a slice of as many elements. The scratch of a search for
    /// this pattern is enough.
    ///
    /// # Errors
    /// If a shape is wrong or the scratch is too small.
    pub fn distance_map(
        &self,
        frame: &(impl AsMap<Element = u8> + ?Sized),
        map: &mut (impl AsMapMut<Element = f32> + ?Sized),
        scratch: &mut [u8],
    ) -> Result<()> {
        let frame = frame.view();
        let mut map = map.view_mut().shaped(self.map_shape(frame.shape())?)?;
        let (grid, [top, left]) = (Grid::new(frame.shape(), self.shape())?, self.margin);
        let frame =
            frame.crop(top, left, frame.shape().height - top, frame.shape().width - left)?;
        for zone in grid.runs(1) {
            let scores = self.scorer.scores(frame, grid, zone, scratch)?;
            let target = map.view_mut().crop(zone.y, zone.x, zone.rows, zone.columns)?;
            let layout = [zone.columns, target.row_stride()];
            to_distances(Backend::current(), self.scorer.readout, scores, layout, target.span());
        }
        Ok(())
    }
}

impl core::fmt::Debug for Pattern<'_> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut fields = formatter.debug_struct("Pattern");
        fields
            .field("shape", &self.shape())
            .field("measure", &self.measure())
            .finish_non_exhaustive()
    }
}
