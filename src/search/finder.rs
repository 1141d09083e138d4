//! Best-first search over tiles.
//!
//! Each tile of each pattern has an entry in a queue, with a key that none of its placements beats.
//! The first entry is taken again and again. A bound is replaced by a tighter one, and at last by
//! the tile's best placement. A placement that comes first is the next match, unless an earlier
//! match suppresses it. So tiles that are worse than the last match are never scored.

use super::measure::Measure;
use super::pattern::Pattern;
use super::queue::{Entry, Queue, Words};
use super::taken::{self, Link, Match, Taken};
use super::tile::{COLUMNS, Grid};
use super::{bound, score};
use crate::error::{Error, Result, attempt, ensure, within};
use crate::kernels::search::scores::least;
use crate::layer::expect_sizes;
use crate::map::{AsMap, MapView, Shape};
use crate::memory::{Arena, larger, room_for};
use crate::simd::Backend;

/// Finds the best places for some patterns: one template, several, or a template's
/// [orbit](Pattern::warped).
///
/// Matches come best first, and among equals from the top, from the left, and in the patterns'
/// order. A placement that overlaps a better match is left out.
///
/// ```
/// use ventral::search::{Match, Pattern, Search};
/// use ventral::{L1, Map};
///
/// let frame = Map::from_rows([[0u8, 200, 200, 0, 0, 190, 200, 0, 0, 0]]);
/// let mut storage = [0; 512];
/// let patterns = [Pattern::new(&Map::from_rows([[200, 200]]), L1, &mut storage)?];
///
/// // All that differ by at most 0.1, if there are no more than eight.
/// let mut room = [Match::default(); 8];
/// let found = Search::new(&patterns).within(0.1).find(&frame, &mut room, &mut [0; 1024])?;
/// assert!(found.iter().map(|each| each.x).eq([1, 5]));
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Search<'a> {
    patterns: &'a [Pattern<'a>],
    max_distance: f32,
    overlap_percent: u8,
}

/// What a search needs, added up over its patterns.
#[derive(Clone, Copy)]
struct Needs {
    entries: usize,
    work: usize,
    /// Why the last pattern that was left out has no placement.
    misfit: Error,
}

impl Needs {
    const NOTHING: Self = Self { entries: 0, work: 0, misfit: Error::Empty };

    const fn and(self, frame: Shape, template: Shape, measure: Measure) -> Result<Self> {
        let grid = match Grid::new(frame, template) {
            Ok(grid) => grid,
            Err(misfit @ Error::DoesNotFit { .. }) => return Ok(Self { misfit, ..self }),
            Err(error) => return Err(error),
        };
        let bounds = attempt!(bound::scratch_bytes(grid, template, measure));
        let work = larger(self.work, larger(bounds, score::scratch_bytes(grid, measure)));
        Ok(Self { entries: self.entries.saturating_add(grid.tile_count()), work, ..self })
    }

    const fn bytes(self, frame: Shape) -> Result<usize> {
        ensure!(self.entries > 0, self.misfit);
        let queue = self.entries.saturating_mul(size_of::<Words>());
        Ok(room_for(&[queue, taken::links(frame) * size_of::<Link>(), self.work]))
    }
}

/// [`Search::scratch_bytes`] as a constant, for patterns of these shapes.
///
/// ```
/// use ventral::search::{Measure, scratch_bytes};
/// use ventral::Shape;
///
/// const BYTES: usize = scratch_bytes(Shape::new(480, 640, 1), &[Shape::new(16, 16, 1)], Measure::L2);
/// assert!(BYTES < 30_000);
/// ```
///
/// # Panics
/// If no template fits the frame; in a constant, that stops the build.
pub const fn scratch_bytes(frame: Shape, templates: &[Shape], measure: Measure) -> usize {
    let (mut needs, mut index) = (Needs::NOTHING, 0);
    while index < templates.len() {
        (needs, index) = (expect_sizes(needs.and(frame, templates[index], measure)), index + 1);
    }
    expect_sizes(needs.bytes(frame))
}

fn place(frame: Shape, y: usize, x: usize) -> u32 {
    (y * frame.width + x) as u32
}

impl<'a> Search<'a> {
    /// The most patterns in a search.
    pub const MAX_PATTERNS: usize = u16::MAX as usize;

    /// A search for these patterns, which have one measure. Any that is larger than a frame has no
    /// placement in it.
    pub const fn new(patterns: &'a [Pattern<'a>]) -> Self {
        Self { patterns, max_distance: f32::INFINITY, overlap_percent: 0 }
    }

    /// Finds only matches at this distance or less. That also saves time where there are none.
    pub const fn within(self, max_distance: f32) -> Self {
        Self { max_distance, ..self }
    }

    /// Lets two matches' rectangles share up to this much of the smaller one; by default, nothing.
    /// At 100, no placement is suppressed.
    pub const fn overlap(self, percent: u8) -> Self {
        Self { overlap_percent: percent, ..self }
    }

    /// The bytes of scratch, at any address, for a frame of this shape.
    ///
    /// # Errors
    /// As [`find`](Self::find).
    pub fn scratch_bytes(&self, frame: Shape) -> Result<usize> {
        self.needs(frame)?.bytes(frame)
    }

    /// The best match, or `None` if there is none [within](Self::within) the distance.
    ///
    /// # Errors
    /// As [`find`](Self::find).
    pub fn best(
        &self,
        frame: &(impl AsMap<Element = u8> + ?Sized),
        scratch: &mut [u8],
    ) -> Result<Option<Match>> {
        Ok(self.find(frame, &mut [Match::default()], scratch)?.first().copied())
    }

    /// The best matches, as many as `room` holds; fewer if there are no more.
    ///
    /// # Errors
    /// If no pattern fits the frame, their channels or measures differ, the scratch is too small,
    /// the distance is NaN or the overlap above 100.
    pub fn find<'m>(
        &self,
        frame: &(impl AsMap<Element = u8> + ?Sized),
        room: &'m mut [Match],
        scratch: &mut [u8],
    ) -> Result<&'m [Match]> {
        self.run(frame.view(), room, scratch)
    }

    fn needs(&self, frame: Shape) -> Result<Needs> {
        within("the number of patterns", self.patterns.len(), Self::MAX_PATTERNS)?;
        within("the overlap in percent", self.overlap_percent.into(), 100)?;
        ensure!(!self.max_distance.is_nan(), Error::NotFinite);
        self.patterns.iter().try_fold(Needs::NOTHING, |needs, pattern| {
            ensure!(
                pattern.measure() == self.patterns[0].measure(),
                Error::Parameter("the patterns of a search must have one measure")
            );
            needs.and(frame, pattern.shape(), pattern.measure())
        })
    }

    /// Gives each tile of each pattern its loosest bound.
    fn enter_tiles(
        &self,
        frame: MapView<u8>,
        entries: &mut [Words],
        work: &mut [u8],
    ) -> Result<()> {
        let mut entries = entries.iter_mut();
        for (index, pattern) in self.patterns.iter().enumerate() {
            let Ok(grid) = Grid::new(frame.shape(), pattern.shape()) else { continue };
            for run in grid.runs(bound::longest_run(pattern.measure())) {
                let scores = pattern
                    .bounds
                    .first()
                    .map(|bound| bound.least_scores(&pattern.scorer, frame, run, work));
                let scores = scores.transpose()?.unwrap_or_default();
                let corners = (run.x..run.x + run.columns).step_by(COLUMNS);
                for ((x, score), words) in corners.zip(scores).zip(&mut entries) {
                    let (key, place) = (pattern.scorer.key(score), place(frame.shape(), run.y, x));
                    *words = Entry { key, place, pattern: index as u16, stage: 1 }.words();
                }
            }
        }
        Ok(())
    }

    fn run<'m>(
        &self,
        frame: MapView<u8>,
        room: &'m mut [Match],
        scratch: &mut [u8],
    ) -> Result<&'m [Match]> {
        let (shape, needs) = (frame.shape(), self.needs(frame.shape())?);
        let mut arena = Arena::new("the scratch", scratch, needs.bytes(shape)?)?;
        let entries = arena.take(needs.entries);
        let latest = arena.take(taken::links(shape));
        let mut taken = Taken::new(self.patterns, self.overlap_percent, shape, room, latest);
        let work = arena.rest();
        self.enter_tiles(frame, entries, work)?;
        let mut queue = Queue::new(entries);

        while let Some(entry) = queue.first().filter(|_| !taken.is_full()) {
            let index = usize::from(entry.pattern);
            let (y, x) = (entry.place as usize / shape.width, entry.place as usize % shape.width);
            let Pattern { scorer, bounds } = &self.patterns[index];
            if self.max_distance < f32::INFINITY && scorer.distance(entry.key) > self.max_distance {
                break;
            }
            if entry.stage == Entry::SCORED && !taken.suppresses(index, y, x) {
                taken.push(index, y, x, scorer.distance(entry.key));
                continue;
            }
            let grid = Grid::new(shape, scorer.lines.shape)?;
            let tile = grid.tile_at(y, x);
            queue.replace_first(match bounds.get(usize::from(entry.stage)) {
                Some(bound) => {
                    let key = scorer.key(bound.least_scores(scorer, frame, tile, work)?[0]);
                    Some(Entry { key: key.max(entry.key), stage: entry.stage + 1, ..entry })
                }
                None => {
                    let scores = scorer.scores(frame, grid, tile, work)?;
                    taken.suppress(index, tile, scores);
                    least(Backend::current(), scores).map(|(score, at)| Entry {
                        key: scorer.key(score),
                        place: place(shape, tile.y + at / tile.columns, tile.x + at % tile.columns),
                        stage: Entry::SCORED,
                        ..entry
                    })
                }
            });
        }
        Ok(taken.finish())
    }
}
