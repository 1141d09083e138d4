//! Searching a frame in one call.

use alloc::vec::Vec;

use super::{MapBuf, zeroed};
use crate::error::Result;
use crate::map::AsMap;
use crate::prepare::Frame;
use crate::scene::{Finder, Thing};
use crate::search::{Location, Match, Measure, Part, Pattern, Poses, Room, Search};

/// The best `most` places of `template` in `frame` that do not overlap, best first.
///
/// ```
/// use ventral::{AsMap, L2, Map, host};
///
/// let frame = Map::<u8, 48, 64>::from_fn(|y, x, _| (x * x + 3 * y * y) as u8);
/// let found = host::search(&frame, &frame.view().crop(30, 20, 8, 8)?, L2, 3)?;
/// assert_eq!((found[0].x, found[0].y, found[0].distance), (20, 30, 0.0));
/// # Ok::<(), ventral::Error>(())
/// ```
///
/// # Errors
/// As [`Pattern::new`] and [`Search::find`].
pub fn search(
    frame: &(impl AsMap<Element = u8> + ?Sized),
    template: &(impl AsMap<Element = u8> + ?Sized),
    measure: impl Into<Measure>,
    most: usize,
) -> Result<Vec<Match>> {
    let measure = measure.into();
    let mut storage = zeroed(Pattern::storage_bytes(template.view().shape(), measure))?;
    Search::new(&[Pattern::new(template, measure, &mut storage)?]).matches(frame, most)
}

impl Search<'_> {
    /// [`find`](Self::find) on the heap. `most` may be `usize::MAX`, for all.
    ///
    /// # Errors
    /// As [`find`](Self::find).
    pub fn matches(
        &self,
        frame: &(impl AsMap<Element = u8> + ?Sized),
        most: usize,
    ) -> Result<Vec<Match>> {
        let mut scratch = zeroed(self.scratch_bytes(frame.view().shape())?)?;
        let mut room = Growing { matches: Vec::new(), most };
        let count = self.run(frame.view(), &mut room, &mut scratch)?;
        room.matches.truncate(count);
        Ok(room.matches)
    }
}

struct Growing {
    matches: Vec<Match>,
    most: usize,
}

impl Room for Growing {
    fn has_place(&mut self, index: usize) -> bool {
        self.matches.resize(self.most.min(index + 1), Match::default());
        index < self.most
    }

    fn matches_mut(&mut self) -> &mut [Match] {
        &mut self.matches
    }

    fn matches(&self) -> &[Match] {
        &self.matches
    }
}

/// Every location at which the grey `template` is [present](Part::PRESENT) in `frame`, best first.
///
/// ```
/// use ventral::{Map, host, search::Poses};
///
/// let corner = |y, x| (8..32).contains(&y) && (8..32).contains(&x) && (y < 16 || x < 20);
/// let template = Map::<u8, 40, 40>::from_fn(|y, x, _| 200 * u8::from(corner(y, x)));
/// let frame = Map::<u8, 90, 120>::from_fn(|y, x, _| 99 * u8::from(corner(y, x) || corner(119 - x, y)));
/// assert_eq!(host::locate(&frame, &template, Poses::ANY_ANGLE)?.len(), 2);
/// # Ok::<(), ventral::Error>(())
/// ```
///
/// # Errors
/// As [`Part::new`] and [`Part::find`].
pub fn locate(
    frame: &(impl AsMap<Element = u8> + ?Sized),
    template: &(impl AsMap<Element = u8> + ?Sized),
    poses: Poses,
) -> Result<Vec<Location>> {
    let mut storage = zeroed(Part::storage_bytes(template.view().shape()))?;
    Part::new(template, poses, &mut storage)?.within(Part::PRESENT).locations(frame, usize::MAX)
}

impl Part<'_> {
    /// [`find`](Self::find) on the heap. `most` may be `usize::MAX`, for all.
    ///
    /// # Errors
    /// As [`find`](Self::find).
    pub fn locations(
        &self,
        frame: &(impl AsMap<Element = u8> + ?Sized),
        most: usize,
    ) -> Result<Vec<Location>> {
        let mut scratch = zeroed(Self::scratch_bytes(frame.view().shape()))?;
        let most = most.min(Self::most_locations(frame.view().shape()));
        filled(most, |room| Ok(self.find(frame, room, &mut scratch)?.len()))
    }
}

impl<'a> Finder<'a> {
    /// [`find`](Self::find) on the heap, for all things.
    ///
    /// # Errors
    /// As [`find`](Self::find).
    #[cfg_attr(on_demand, inline)]
    pub fn things(&self, frame: &Frame) -> Result<Vec<Thing<'a>>> {
        let mut scratch = zeroed(self.scratch_bytes_for(frame)?)?;
        filled(self.most_things(frame), |room| Ok(self.find(frame, room, &mut scratch)?.len()))
    }
}

/// What `fill` puts into a room for `most`.
fn filled<T: Clone + Default>(
    most: usize,
    fill: impl FnOnce(&mut [T]) -> Result<usize>,
) -> Result<Vec<T>> {
    let mut room = alloc::vec![T::default(); most];
    let count = fill(&mut room)?;
    room.truncate(count);
    room.shrink_to_fit();
    Ok(room)
}

impl Pattern<'_> {
    /// [`distance_map`](Self::distance_map) on the heap.
    ///
    /// # Errors
    /// If the pattern does not fit the frame, or has other channels.
    pub fn distances(&self, frame: &(impl AsMap<Element = u8> + ?Sized)) -> Result<MapBuf<f32>> {
        let shape = frame.view().shape();
        let mut map = MapBuf::zeros(self.map_shape(shape)?)?;
        let scratch = Search::new(core::slice::from_ref(self)).scratch_bytes(shape)?;
        self.distance_map(frame, &mut map, &mut zeroed(scratch)?)?;
        Ok(map)
    }
}
