//! The matches found so far, and the placements that they suppress.

use core::ops::Range;

use super::pattern::Pattern;
use super::tile::{COLUMNS, ROWS, Tile};
use crate::kernels::search::scores::CEILING as SUPPRESSED;
use crate::map::Shape;

/// Where a pattern was found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Match {
    /// The column of the top left corner, from 0.
    pub x: usize,
    /// The row of the top left corner, from 0.
    pub y: usize,
    /// By the patterns' [`Measure`](super::Measure); less is better.
    pub distance: f32,
    /// Which of the search's patterns it is.
    pub pattern: usize,
    /// During a search, the [`Link`] to the match before it in the same tile.
    earlier: Link,
}

/// A match's index plus one, or 0 for none.
pub(super) type Link = u32;

/// Matches are listed by tile, so that the work of suppressing does not grow with their number.
pub(super) struct Taken<'a, 'm> {
    patterns: &'a [Pattern<'a>],
    overlap_percent: u8,
    matches: &'m mut [Match],
    len: usize,
    /// The last match in each tile of the frame.
    latest: &'a mut [Link],
    tiles_across: usize,
    /// The greatest height and width of a pattern.
    reach: [usize; 2],
}

pub(super) const fn links(frame: Shape) -> usize {
    frame.height.div_ceil(ROWS) * frame.width.div_ceil(COLUMNS)
}

/// The length that two stretches share.
fn shared(a: usize, a_len: usize, b: usize, b_len: usize) -> u64 {
    (a + a_len).min(b + b_len).saturating_sub(a.max(b)) as u64
}

/// Those of `starts` from which `len` cells touch the stretch of `other_len` at `other`.
fn touching(starts: Range<usize>, len: usize, other: usize, other_len: usize) -> Range<usize> {
    starts.start.max((other + 1).saturating_sub(len))..starts.end.min(other + other_len)
}

impl<'a, 'm> Taken<'a, 'm> {
    pub fn new(
        patterns: &'a [Pattern<'a>],
        overlap_percent: u8,
        frame: Shape,
        matches: &'m mut [Match],
        latest: &'a mut [Link],
    ) -> Self {
        latest.fill(0);
        let reach = patterns.iter().map(Pattern::shape).fold([0; 2], |[height, width], shape| {
            [shape.height.max(height), shape.width.max(width)]
        });
        let tiles_across = frame.width.div_ceil(COLUMNS);
        Self { patterns, overlap_percent, matches, len: 0, latest, tiles_across, reach }
    }

    pub fn is_full(&self) -> bool {
        self.len == self.matches.len()
    }

    pub fn push(&mut self, pattern: usize, y: usize, x: usize, distance: f32) {
        let latest = &mut self.latest[y / ROWS * self.tiles_across + x / COLUMNS];
        self.matches[self.len] = Match { x, y, distance, pattern, earlier: *latest };
        self.len += 1;
        *latest = self.len as Link;
    }

    pub fn finish(self) -> &'m [Match] {
        let found = &mut self.matches[..self.len];
        found.iter_mut().for_each(|each| each.earlier = 0);
        found
    }

    /// Marks the scores of the placements in `tile` that a match suppresses.
    pub fn suppress(&self, pattern: usize, tile: Tile, scores: &mut [i64]) {
        let shape = self.patterns[pattern].shape();
        for found in self.near(shape, tile) {
            let other = self.patterns[found.pattern].shape();
            let smaller = (shape.height * shape.width).min(other.height * other.width);
            let allowed = smaller as u64 * u64::from(self.overlap_percent) / 100;
            for y in touching(tile.y..tile.y + tile.rows, shape.height, found.y, other.height) {
                let rows = shared(y, shape.height, found.y, other.height);
                for x in touching(tile.x..tile.x + tile.columns, shape.width, found.x, other.width)
                {
                    if rows * shared(x, shape.width, found.x, other.width) > allowed
                        || (pattern, y, x) == (found.pattern, found.y, found.x)
                    {
                        scores[(y - tile.y) * tile.columns + x - tile.x] = SUPPRESSED;
                    }
                }
            }
        }
    }

    pub fn suppresses(&self, pattern: usize, y: usize, x: usize) -> bool {
        let mut score = [0];
        self.suppress(pattern, Tile { y, x, rows: 1, columns: 1 }, &mut score);
        score == [SUPPRESSED]
    }

    /// The matches that could touch a placement of this shape in `tile`.
    fn near(&self, shape: Shape, tile: Tile) -> impl Iterator<Item = &Match> {
        let tiles = |start: usize, len: usize, reach: usize, step: usize| {
            (start + 1).saturating_sub(reach) / step..(start + len).div_ceil(step)
        };
        let down = tiles(tile.y, tile.rows + shape.height - 1, self.reach[0], ROWS);
        let across = tiles(tile.x, tile.columns + shape.width - 1, self.reach[1], COLUMNS);
        let follow = |link: Link| self.matches.get((link as usize).checked_sub(1)?);
        down.take(if self.len == 0 { 0 } else { usize::MAX })
            .flat_map(move |row| &self.latest[row * self.tiles_across..][across.clone()])
            .flat_map(move |link| {
                core::iter::successors(follow(*link), move |each| follow(each.earlier))
            })
    }
}
