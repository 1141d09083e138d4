//! Best-first search over zones.
//!
//! Each zone of each pattern has an entry in a queue, with a key that none of its placements beats.
//! The first entry is taken again and again. A bound is replaced by a tighter one, and at last by
//! the zone's best placement. A placement that comes first is the next match, unless an earlier
//! match suppresses it. So zones that are worse than the last match are never scored.

use super::measure::Measure;
use super::pattern::Pattern;
use super::queue::{Entry, Queue, Words};
use super::taken::{self, Link, Match, Taken};
use super::zone::{COLUMNS, Grid};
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
    /// The bytes for a zone's scores, and for its bounds.
    scoring: usize,
    bounding: usize,
    /// Why the last pattern that was left out has no placement.
    misfit: Error,
}

impl Needs {
    const NOTHING: Self = Self { entries: 0, scoring: 0, bounding: 0, misfit: Error::Empty };

    const fn and(self, frame: Shape, template: Shape, measure: Measure) -> Result<Self> {
        let grid = match Grid::new(frame, template) {
            Ok(grid) => grid,
            Err(misfit @ Error::DoesNotFit { .. }) => return Ok(Self { misfit, ..self }),
            Err(error) => return Err(error),
        };
        Ok(Self {
            entries: self.entries.saturating_add(grid.zone_count()),
            scoring: larger(self.scoring, score::scratch_bytes(grid, measure)),
            bounding: larger(
                self.bounding,
                attempt!(bound::scratch_bytes(grid, template, measure)),
            ),
            ..self
        })
    }

    /// With room for every placement that masking the template's margin could add.
    const fn and_any_mask(self, frame: Shape, template: Shape, measure: Measure) -> Result<Self> {
        let whole = attempt!(self.and(frame, template, measure));
        if whole.entries == self.entries {
            return Ok(whole);
        }
        let pixel = Shape::new(1, 1, template.channels);
        Ok(Self { bounding: whole.bounding, ..attempt!(self.and(frame, pixel, measure)) })
    }

    const fn bytes(self, frame: Shape) -> Result<usize> {
        ensure!(self.entries > 0, self.misfit);
        let queue = self.entries.saturating_mul(size_of::<Words>());
        let work = larger(self.scoring, self.bounding);
        Ok(room_for(&[queue, taken::links(frame) * size_of::<Link>(), work]))
    }
}

/// Enough scratch, as a constant, for patterns of these shapes with any masks.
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
        needs = expect_sizes(needs.and_any_mask(frame, templates[index], measure));
        index += 1;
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

    /// Lets two matches share up to this much of the smaller one; by default, nothing. Each is the
    /// rectangle around the pixels that count. At 100, no placement is suppressed.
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
            needs.and(frame, pattern.window(), pattern.measure())
        })
    }

    /// Gives each zone of each pattern its loosest bound.
    #[cfg_attr(on_demand, inline)]
    fn enter_zones(
        &self,
        frame: MapView<u8>,
        levels: usize,
        entries: &mut [Words],
        work: &mut [u8],
    ) -> Result<()> {
        let mut entries = entries.iter_mut();
        for (index, pattern) in self.patterns.iter().enumerate() {
            let Ok(grid) = Grid::new(frame.shape(), pattern.window()) else { continue };
            for run in grid.runs(bound::longest_run(pattern.measure())) {
                let scores = pattern
                    .bounds
                    .first()
                    .filter(|_| levels > 0)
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

    #[cfg_attr(on_demand, inline)]
    fn run<'m>(
        &self,
        frame: MapView<u8>,
        room: &'m mut [Match],
        scratch: &mut [u8],
    ) -> Result<&'m [Match]> {
        let (shape, needs) = (frame.shape(), self.needs(frame.shape())?);
        // Bounds only save time, and a mask changes their sizes in ways that no constant foresees.
        let (bytes, unbounded) =
            (needs.bytes(shape)?, Needs { bounding: 0, ..needs }.bytes(shape)?);
        let is_short = (unbounded..bytes).contains(&scratch.len());
        let (levels, bytes) = if is_short { (0, unbounded) } else { (usize::MAX, bytes) };
        let mut arena = Arena::scratch(scratch, bytes)?;
        let entries = arena.take(needs.entries);
        let latest = arena.take(taken::links(shape));
        let mut taken = Taken::new(self.patterns, self.overlap_percent, shape, room, latest);
        let work = arena.rest();
        self.enter_zones(frame, levels, entries, work)?;
        let mut queue = Queue::new(entries);

        while let Some(entry) = queue.first().filter(|_| !taken.is_full()) {
            let index = usize::from(entry.pattern);
            let (y, x) = (entry.place as usize / shape.width, entry.place as usize % shape.width);
            let Pattern { scorer, bounds, .. } = &self.patterns[index];
            if self.max_distance < f32::INFINITY && scorer.distance(entry.key) > self.max_distance {
                break;
            }
            if entry.stage == Entry::SCORED && !taken.suppresses(index, y, x) {
                taken.push(index, y, x, scorer.distance(entry.key));
                continue;
            }
            let grid = Grid::new(shape, scorer.lines.shape)?;
            let zone = grid.zone_at(y, x);
            queue.replace_first(match bounds.iter().take(levels).nth(entry.stage.into()) {
                Some(bound) => {
                    let key = scorer.key(bound.least_scores(scorer, frame, zone, work)?[0]);
                    Some(Entry { key: key.max(entry.key), stage: entry.stage + 1, ..entry })
                }
                None => {
                    let scores = scorer.scores(frame, grid, zone, work)?;
                    taken.suppress(index, zone, scores);
                    least(Backend::current(), scores).map(|(score, at)| Entry {
                        key: scorer.key(score),
                        place: place(shape, zone.y + at / zone.columns, zone.x + at % zone.columns),
                        stage: Entry::SCORED,
                        ..entry
                    })
                }
            });
        }
        Ok(taken.finish())
    }
}
