//! Best-first search over zones.
//!
//! Each zone of each pattern has an entry in a queue, with a key that none of its placements beats.
//! The first entry is taken again and again. A bound is replaced by a tighter one, and at last by
//! the zone's best placement. A placement that comes first is the next match, unless an earlier
//! match suppresses it. So zones that are worse than the last match are never scored.

use core::ops::ControlFlow::{self, Break, Continue};

use super::bound;
use super::needs::Needs;
use super::pattern::Pattern;
use super::queue::{Entry, Queue, Words};
use super::screen::{Costs, Screen, survivors};
use super::taken::{self, Match, Room, Taken};
use super::zone::{COLUMNS, Grid, ROWS, Zone};
use crate::error::{Error, Result, ensure, within};
use crate::kernels::search::scores::least;
use crate::map::{AsMap, MapView, Shape};
use crate::memory::Arena;
use crate::simd::{Backend, CHIP};

/// From this many elements on, scoring a zone takes several times as long as seeing what is suppressed.
const COSTLY: u32 = 1024;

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

    /// The bytes of scratch, at any address, in which a frame of this shape is searched fastest. With
    /// large templates that is [megabytes](super::fast_scratch_bytes), and [far less](super::scratch_bytes) will do.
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
        mut room: &'m mut [Match],
        scratch: &mut [u8],
    ) -> Result<&'m [Match]> {
        let count = self.run(frame.view(), &mut room, scratch)?;
        Ok(&room[..count])
    }

    fn needs(&self, frame: Shape) -> Result<Needs> {
        within("the number of patterns", self.patterns.len(), Self::MAX_PATTERNS)?;
        within("the overlap in percent", self.overlap_percent.into(), 100)?;
        ensure!(!self.max_distance.is_nan(), Error::NotFinite);
        self.patterns.iter().enumerate().try_fold(Needs::NOTHING, |mut needs, (index, pattern)| {
            ensure!(
                pattern.measure() == self.patterns[0].measure(),
                Error::Parameter("the patterns of a search must have one measure")
            );
            needs.screening = needs.screening.and(frame, index, Costs::of(&pattern.scorer));
            needs.and(frame, pattern.window(), pattern.measure())
        })
    }

    /// Returns the number of matches.
    #[cfg_attr(on_demand, inline)]
    pub(crate) fn run(
        &self,
        frame: MapView<u8>,
        room: &mut dyn Room,
        scratch: &mut [u8],
    ) -> Result<usize> {
        let shape = frame.shape();
        let needs = self.needs(shape)?.within(shape, scratch.len())?;
        let mut arena = Arena::scratch(scratch, needs.bytes(shape)?)?;
        let (entries, latest) = (arena.take(needs.entries), arena.take(taken::links(shape)));
        let mut run = Run {
            patterns: self.patterns,
            frame,
            levels: if needs.bounding > 0 { usize::MAX } else { 0 },
            taken: Taken::new(self.patterns, self.overlap_percent, shape, room, latest),
            screen: Screen::new(frame, needs.screening, &mut arena),
            work: arena.rest(),
        };
        run.enter_zones(entries)?;
        let (mut queue, mut has_place) = (Queue::new(entries), run.taken.has_place());

        while let Some(entry) = queue.first().filter(|_| has_place) {
            let index = usize::from(entry.pattern);
            let (y, x) = (entry.place as usize / shape.width, entry.place as usize % shape.width);
            let scorer = &self.patterns[index].scorer;
            if self.max_distance < f32::INFINITY && scorer.distance(entry.key) > self.max_distance {
                break;
            }
            if entry.stage == Entry::SCORED && !run.taken.suppresses(index, y, x) {
                run.taken.push(index, y, x, scorer.distance(entry.key));
                has_place = run.taken.has_place();
            } else {
                let grid = Grid::new(shape, scorer.lines.shape)?;
                queue.replace_first(run.tighten(entry, grid, grid.zone_at(y, x))?);
            }
        }
        Ok(run.taken.finish())
    }
}

/// One search of one frame.
struct Run<'a, 'm> {
    patterns: &'a [Pattern<'a>],
    frame: MapView<'a, u8>,
    /// How many of a pattern's bounds there is room for.
    levels: usize,
    taken: Taken<'a, 'm>,
    screen: Screen<'a>,
    work: &'a mut [u8],
}

impl Run<'_, '_> {
    /// Gives each zone of each pattern its loosest bound.
    #[cfg_attr(on_demand, inline)]
    fn enter_zones(&mut self, entries: &mut [Words]) -> Result<()> {
        let (frame, mut entries) = (self.frame, entries.iter_mut());
        for (index, pattern) in self.patterns.iter().enumerate() {
            let Ok(grid) = Grid::new(frame.shape(), pattern.window()) else { continue };
            let is_screened = self.screen.enter(index, pattern, grid, self.work)?;
            let bound = pattern.bounds.first().filter(|_| self.levels > 0 && !is_screened);
            for run in grid.runs(bound::longest_run(pattern.measure())) {
                let scores =
                    bound.map(|bound| bound.least_scores(&pattern.scorer, frame, run, self.work));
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

    /// The zone's next entry, or `None` if all its placements are suppressed.
    #[cfg_attr(on_demand, inline)]
    fn tighten(&mut self, entry: Entry, grid: Grid, zone: Zone) -> Result<Option<Entry>> {
        let index = usize::from(entry.pattern);
        let Pattern { scorer, bounds, .. } = &self.patterns[index];
        let screened = self.screen.least_score(index, scorer, zone).map(|score| scorer.key(score));
        if let Some(key) = screened.filter(|key| *key > entry.key) {
            return Ok(Some(Entry { key, ..entry }));
        }
        let mut contenders = zone;
        if self.screen.has_floors(index) {
            match self.sift(entry, grid, zone)? {
                Continue(survivors) => contenders = survivors,
                Break(next) => return Ok(next),
            }
        } else {
            let bound = bounds.iter().take(self.levels).nth(entry.stage.into());
            if !CHIP && bound.is_none() && scorer.count >= COSTLY && !self.taken.is_empty() {
                let Some(free) = self.unsuppressed(index, zone) else { return Ok(None) };
                contenders = free;
            }
            let side = bound.map(|bound| bound.side());
            if self.screen.charge((index, scorer), (grid, contenders), side, self.work)? {
                return Ok(Some(entry));
            }
            if let Some(bound) = bound {
                let key = scorer.key(bound.least_scores(scorer, self.frame, zone, self.work)?[0]);
                return Ok(Some(Entry {
                    key: key.max(entry.key),
                    stage: entry.stage + 1,
                    ..entry
                }));
            }
        }
        let scores = scorer.scores(self.frame, grid, contenders, self.work)?;
        self.taken.suppress(index, contenders, scores);
        let best = least(Backend::current(), scores);
        Ok(best.map(|(score, at)| self.scored(entry, score, contenders.only(at))))
    }

    /// The rectangle around the zone's placements that no match suppresses.
    #[inline(never)]
    fn unsuppressed(&self, index: usize, zone: Zone) -> Option<Zone> {
        let marks = &mut [0; ROWS * COLUMNS][..zone.len()];
        self.taken.suppress(index, zone, marks);
        marks.contains(&0).then(|| survivors::around(zone, marks, 0))
    }

    /// The part of a zone that its floors leave to be scored, or its next entry if they tell that.
    #[cfg_attr(on_demand, inline)]
    fn sift(
        &mut self,
        entry: Entry,
        grid: Grid,
        zone: Zone,
    ) -> Result<ControlFlow<Option<Entry>, Zone>> {
        let index = usize::from(entry.pattern);
        let (scorer, floors) =
            (&self.patterns[index].scorer, &mut [0; ROWS * COLUMNS][..zone.len()]);
        self.screen.least_scores((index, scorer), grid, zone, floors);
        self.taken.suppress(index, zone, floors);
        let Some((floor, at)) = least(Backend::current(), floors) else { return Ok(Break(None)) };
        if scorer.key(floor) > entry.key {
            let place = place(self.frame.shape(), zone.y, zone.x);
            let key = scorer.key(floor);
            return Ok(Break(Some(Entry { key, place, stage: Entry::BOUNDED, ..entry })));
        }
        let score = scorer.scores(self.frame, grid, zone.only(at), self.work)?[0];
        let part = survivors::around(zone, floors, score);
        if part.len() > 1 && !survivors::are_alike(self.frame, scorer.lines.shape, part) {
            return Ok(Continue(part));
        }
        let first = floors.iter().position(|floor| *floor <= score).unwrap_or(at);
        Ok(Break(Some(self.scored(entry, score as u64, zone.only(first)))))
    }

    fn scored(&self, entry: Entry, score: u64, Zone { y, x, .. }: Zone) -> Entry {
        let key = self.patterns[usize::from(entry.pattern)].scorer.key(score);
        Entry { key, place: place(self.frame.shape(), y, x), stage: Entry::SCORED, ..entry }
    }
}
