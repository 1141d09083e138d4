//! The matches found so far, and the placements that they suppress.

use core::ops::Range;

use super::pattern::Pattern;
use super::zone::{COLUMNS, ROWS, Zone};
use crate::kernels::search::scores::CEILING as SUPPRESSED;
use crate::map::Shape;

/// Where a pattern was found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Match {
    /// The column of the top left corner, from 0; 0 if it lies [outside](Self::corner) the frame.
    pub x: usize,
    /// The row of the top left corner, likewise.
    pub y: usize,
    /// By the patterns' [`Measure`](super::Measure); less is better.
    pub distance: f32,
    /// Which of the search's patterns it is.
    pub pattern: usize,
    /// During a search, the [`Link`] to the match before it in the same zone.
    earlier: Link,
    /// The columns and the rows of the pattern that lie before the frame's first.
    overhang: [u32; 2],
}

impl Match {
    /// The x and y of the top left corner, which are negative where a masked margin overhangs.
    pub const fn corner(&self) -> [isize; 2] {
        [self.x as isize - self.overhang[0] as isize, self.y as isize - self.overhang[1] as isize]
    }
}

/// A match's index plus one, or 0 for none.
pub(super) type Link = u32;

/// Where matches are put.
pub(crate) trait Room {
    /// Whether it has a place of this index, or could make one. Those before it are there.
    fn has_place(&mut self, index: usize) -> bool;
    fn matches(&self) -> &[Match];
    fn matches_mut(&mut self) -> &mut [Match];
}

impl Room for &mut [Match] {
    fn has_place(&mut self, index: usize) -> bool {
        index < self.len()
    }

    fn matches(&self) -> &[Match] {
        self
    }

    fn matches_mut(&mut self) -> &mut [Match] {
        self
    }
}

/// Matches are listed by zone, so that the work of suppressing does not grow with their number.
/// Until the search is finished, a match has the corner of its pattern's window.
pub(super) struct Taken<'a, 'm> {
    patterns: &'a [Pattern<'a>],
    overlap_percent: u8,
    room: &'m mut dyn Room,
    len: usize,
    /// The last match in each zone of the frame.
    latest: &'a mut [Link],
    zones_across: usize,
    /// The farthest, down and across, that a match suppresses a placement.
    reach: [usize; 2],
}

pub(super) const fn links(frame: Shape) -> usize {
    frame.height.div_ceil(ROWS) * frame.width.div_ceil(COLUMNS)
}

/// The index of the zone that holds this placement, among the [`links`].
pub(super) const fn link_at(frame: Shape, y: usize, x: usize) -> usize {
    y / ROWS * frame.width.div_ceil(COLUMNS) + x / COLUMNS
}

/// The length that two stretches share.
fn shared(a: usize, a_len: usize, b: usize, b_len: usize) -> u64 {
    (a + a_len).min(b + b_len).saturating_sub(a.max(b)) as u64
}

/// Those of `starts` from which a stretch of `len` shares more than `allowed` with another.
fn crowding(
    starts: Range<usize>,
    len: usize,
    [other, other_len]: [usize; 2],
    allowed: u64,
) -> Range<usize> {
    if allowed >= len.min(other_len) as u64 {
        return 0..0;
    }
    let first = (other + allowed as usize + 1).saturating_sub(len);
    starts.start.max(first)..starts.end.min(other + other_len - allowed as usize)
}

impl<'a, 'm> Taken<'a, 'm> {
    pub fn new(
        patterns: &'a [Pattern<'a>],
        overlap_percent: u8,
        frame: Shape,
        room: &'m mut dyn Room,
        latest: &'a mut [Link],
    ) -> Self {
        latest.fill(0);
        // Rectangles that share more than some part of the smaller area share more than that part
        // of the smaller height, and of the smaller width.
        let reach = [|shape: Shape| shape.height, |shape: Shape| shape.width].map(|side| {
            let sides = patterns.iter().map(|pattern| side(pattern.window()));
            let allowed = sides.clone().min().unwrap_or(0) * usize::from(overlap_percent) / 100;
            sides.max().unwrap_or(0).saturating_sub(allowed + 1)
        });
        let zones_across = frame.width.div_ceil(COLUMNS);
        Self { patterns, overlap_percent, room, len: 0, latest, zones_across, reach }
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn has_place(&mut self) -> bool {
        self.room.has_place(self.len)
    }

    pub fn push(&mut self, pattern: usize, y: usize, x: usize, distance: f32) {
        let latest = &mut self.latest[y / ROWS * self.zones_across + x / COLUMNS];
        self.room.matches_mut()[self.len] =
            Match { x, y, distance, pattern, earlier: *latest, overhang: [0; 2] };
        self.len += 1;
        *latest = self.len as Link;
    }

    /// Returns the number of matches.
    pub fn finish(self) -> usize {
        for each in &mut self.room.matches_mut()[..self.len] {
            let [top, left] = self.patterns[each.pattern].margin;
            let overhang = [left.saturating_sub(each.x) as u32, top.saturating_sub(each.y) as u32];
            let (x, y) = (each.x.saturating_sub(left), each.y.saturating_sub(top));
            *each = Match { x, y, earlier: 0, overhang, ..*each };
        }
        self.len
    }

    /// Marks the scores of the placements in `zone` that a match suppresses.
    pub fn suppress(&self, pattern: usize, zone: Zone, scores: &mut [i64]) {
        if self.is_empty() {
            return;
        }
        let shape = self.patterns[pattern].window();
        let (rows, columns) = (zone.y..zone.y + zone.rows, zone.x..zone.x + zone.columns);
        let at = |y: usize, x: usize| (y - zone.y) * zone.columns + x - zone.x;
        for found in self.near(zone) {
            if found.pattern == pattern && rows.contains(&found.y) && columns.contains(&found.x) {
                scores[at(found.y, found.x)] = SUPPRESSED;
            }
            let other = self.patterns[found.pattern].window();
            let smaller = (shape.height * shape.width).min(other.height * other.width);
            let allowed = smaller as u64 * u64::from(self.overlap_percent) / 100;
            let allowed_rows = allowed / shape.width.min(other.width) as u64;
            for y in crowding(rows.clone(), shape.height, [found.y, other.height], allowed_rows) {
                let allowed = allowed / shared(y, shape.height, found.y, other.height);
                let line = crowding(columns.clone(), shape.width, [found.x, other.width], allowed);
                if !line.is_empty() {
                    scores[at(y, line.start)..][..line.len()].fill(SUPPRESSED);
                }
            }
        }
    }

    pub fn suppresses(&self, pattern: usize, y: usize, x: usize) -> bool {
        let mut score = [0];
        self.suppress(pattern, Zone { y, x, rows: 1, columns: 1 }, &mut score);
        score == [SUPPRESSED]
    }

    /// The matches that could suppress a placement in `zone`.
    fn near(&self, zone: Zone) -> impl Iterator<Item = &Match> {
        let around =
            |start: usize, len: usize, reach| start.saturating_sub(reach)..start + len + reach;
        let rows = around(zone.y, zone.rows, self.reach[0]);
        let columns = around(zone.x, zone.columns, self.reach[1]);
        let across = columns.start / COLUMNS..columns.end.div_ceil(COLUMNS).min(self.zones_across);
        let down =
            rows.start / ROWS..rows.end.div_ceil(ROWS).min(self.latest.len() / self.zones_across);
        let matches = self.room.matches();
        let follow = |link: Link| matches.get((link as usize).checked_sub(1)?);
        down.flat_map(move |row| &self.latest[row * self.zones_across..][across.clone()])
            .flat_map(move |link| {
                core::iter::successors(follow(*link), move |each| follow(each.earlier))
            })
            .filter(move |each| rows.contains(&each.y) && columns.contains(&each.x))
    }
}
