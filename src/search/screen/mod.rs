//! Ruling out placements at a cost that does not grow with the template.
//!
//! A Fourier transform gives each placement of a pattern a floor, which is below its score by no more
//! than rounding could explain, and only those whose floor is low enough are scored. Bounds are much
//! cheaper where they work, so a pattern is screened once they have cost it a share of a transform.

mod cost;
mod floors;
pub(super) mod survivors;
mod transform;

use super::bound;
use super::measure::Measure;
use super::pattern::Pattern;
use super::score::Scorer;
use super::taken;
use super::zone::{Grid, Zone};
use crate::error::Result;
use crate::kernels::search::floors::least;
use crate::map::{MapView, Shape};
use crate::memory::{Arena, larger, padded, smaller};
use crate::simd::{Backend, CHIP, MAX_LANES};
pub(super) use cost::Costs;
use transform::Sheets;

/// The share of a transform's time that a pattern may take before it is screened.
const PATIENCE: f32 = 0.2;
/// Several patterns keep their floors at once, within this many numbers.
const KEPT_FLOORS: usize = 8 << 20;
/// The sum of [`Plane::Squares`](crate::kernels::search::floors::Plane) down a window must fit an `i32`.
const MOST_ROWS: usize = 8192;

/// How a pattern would be screened.
struct Plan {
    sheets: Sheets,
    nanoseconds: f32,
    /// How long the pattern may take before that.
    patience: f32,
}

/// `None` unless that is well ahead of scoring every placement.
const fn plan(frame: Shape, grid: Grid, costs: Costs) -> Option<Plan> {
    if CHIP || matches!(costs.measure, Measure::Distance(lp) if lp.p() != 2.0) {
        return None;
    }
    let all = costs.score() * (grid.rows * grid.columns) as f32;
    let Shape { height, channels, .. } = costs.window;
    // No transform takes less than this, and small searches end here without weighing sizes.
    if all < 1.5 * frame.len() as f32 || height > MOST_ROWS || channels > floors::MOST_CHANNELS {
        return None;
    }
    let sheets = Sheets::new(grid, costs.window);
    let nanoseconds = costs.screen(frame, &sheets);
    // The less there is to lose, the longer the bounds are given.
    let patience = (PATIENCE + nanoseconds / all) * nanoseconds;
    // The zone of the match has to be scored, however good they are.
    let zone = costs.score() * grid.zone_at(0, 0).len() as f32;
    let patience = patience + if 2.0 * zone < nanoseconds { zone } else { 0.0 };
    // A distance's bounds usually spare it half of its scores; a small correlation has none.
    let lead = if matches!(costs.measure, Measure::Correlation) { 1.5 } else { 2.0 };
    if lead * nanoseconds < all { Some(Plan { sheets, nanoseconds, patience }) } else { None }
}

/// What screening needs, added up over a search's patterns.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    patterns: usize,
    floors: usize,
    /// The bytes that are needed only while a pattern is screened.
    pub work: usize,
}

impl Needs {
    pub const NOTHING: Self = Self { patterns: 0, floors: 0, work: 0 };

    /// For the pattern of this index.
    pub const fn and(self, frame: Shape, index: usize, costs: Costs) -> Self {
        let Ok(grid) = Grid::new(frame, costs.window) else { return self };
        let Some(Plan { sheets, .. }) = plan(frame, grid, costs) else { return self };
        Self {
            patterns: index + 1,
            floors: larger(self.floors, grid.rows * stride(grid)),
            work: larger(self.work, floors::scratch_bytes(frame, &sheets)),
        }
    }

    /// The floors that are kept at once.
    const fn kept(self) -> usize {
        smaller(self.patterns.saturating_mul(self.floors), larger(self.floors, KEPT_FLOORS))
    }

    /// What [`Screen::new`] takes from its arena.
    pub const fn bytes(self, frame: Shape) -> usize {
        let zones = padded(self.patterns.saturating_mul(4 * taken::links(frame)));
        let accounts = padded(self.patterns * size_of::<Account>()) + padded(4 * self.patterns);
        zones.saturating_add(accounts).saturating_add(padded(self.kept().saturating_mul(4)))
    }
}

/// Whole vectors, and an odd number of cache lines, so that a column's floors do not evict each other.
const fn stride(grid: Grid) -> usize {
    grid.columns.next_multiple_of(MAX_LANES) | MAX_LANES
}

/// The nanoseconds that a pattern has taken, and how many it may take before it is screened.
type Account = [f32; 2];

pub(super) struct Screen<'s> {
    frame: MapView<'s, u8>,
    accounts: &'s mut [Account],
    /// The least floor in each zone of each pattern, or 0.
    zones: &'s mut [f32],
    /// Each placement's floor, in one slot for each of the `owners`. Patterns take the slots in turn.
    floors: &'s mut [f32],
    owners: &'s mut [u32],
    slot_len: usize,
}

impl<'s> Screen<'s> {
    pub fn new(frame: MapView<'s, u8>, needs: Needs, arena: &mut Arena<'s>) -> Self {
        let (accounts, zones) =
            (arena.take(needs.patterns), arena.take(needs.patterns * taken::links(frame.shape())));
        accounts.fill([0.0, f32::INFINITY]);
        zones.fill(0.0);
        let (owners, floors) =
            (arena.take(needs.kept() / needs.floors.max(1)), arena.take(needs.kept()));
        owners.fill(u32::MAX);
        Self { frame, accounts, zones, floors, owners, slot_len: needs.floors }
    }

    /// Opens a pattern's account. Returns whether it was screened at once, because its loosest
    /// bound, or its scores if it has none, would take longer.
    #[cfg_attr(on_demand, inline)]
    pub fn enter(
        &mut self,
        index: usize,
        pattern: &Pattern,
        grid: Grid,
        work: &mut [u8],
    ) -> Result<bool> {
        let costs = Costs::of(&pattern.scorer);
        let plan = self.has_account(index).then(|| plan(self.frame.shape(), grid, costs));
        let Some(Plan { nanoseconds, patience, .. }) = plan.flatten() else { return Ok(false) };
        self.accounts[index] = [0.0, patience];
        let zones = bound::longest_run(costs.measure);
        let first =
            pattern.bounds.first().map_or(costs.score(), |bound| costs.bound(bound.side(), zones));
        let at_once = first * (grid.rows * grid.columns) as f32 > 0.7 * nanoseconds;
        if at_once {
            self.run(index, &pattern.scorer, grid, work)?;
        }
        Ok(at_once)
    }

    /// Charges a pattern for a zone's bound from blocks of this `side`, or else for its scores.
    /// Returns whether the pattern was screened instead.
    #[cfg_attr(on_demand, inline)]
    pub fn charge(
        &mut self,
        (index, scorer): (usize, &Scorer),
        (grid, zone): (Grid, Zone),
        side: Option<usize>,
        work: &mut [u8],
    ) -> Result<bool> {
        let Some([spent, due]) = self.accounts.get_mut(index).filter(|_| !CHIP) else {
            return Ok(false);
        };
        let costs = Costs::of(scorer);
        *spent += zone.len() as f32 * side.map_or(costs.score(), |side| costs.bound(side, 1));
        let is_due = *spent > *due;
        if is_due {
            self.run(index, scorer, grid, work)?;
        }
        Ok(is_due)
    }

    #[cfg_attr(on_demand, inline)]
    fn run(&mut self, index: usize, scorer: &Scorer, grid: Grid, work: &mut [u8]) -> Result<()> {
        let (sheets, stride) = (Sheets::new(grid, scorer.lines.shape), stride(grid));
        let start = self.slot(index) * self.slot_len;
        floors::write(
            scorer,
            self.frame,
            sheets,
            (&mut self.floors[start..], stride),
            Arena::scratch(work, 0)?,
        );
        for zone in grid.runs(1) {
            let floors = (&self.floors[start + zone.y * stride + zone.x..], stride);
            let at = self.zone_index(index, zone);
            self.zones[at] = least(Backend::current(), floors, [zone.rows, zone.columns]);
        }
        // Patterns that share a slot lose their floors to each other, so each waits longer every time.
        self.accounts[index] = [0.0, 2.0 * self.accounts[index][1]];
        self.owners[self.slot(index)] = index as u32;
        Ok(())
    }

    fn slot(&self, index: usize) -> usize {
        index % self.owners.len()
    }

    fn zone_index(&self, index: usize, zone: Zone) -> usize {
        index * taken::links(self.frame.shape())
            + taken::link_at(self.frame.shape(), zone.y, zone.x)
    }

    /// A score that none of the zone's is below, if the pattern has been screened.
    #[inline]
    pub fn least_score(&self, index: usize, scorer: &Scorer, zone: Zone) -> Option<u64> {
        let floor = self.has_account(index).then(|| self.zones[self.zone_index(index, zone)]);
        floor
            .filter(|floor| *floor > 0.0)
            .map(|floor| as_score(scorer.readout.integer, floor) as u64)
    }

    #[inline]
    pub fn has_floors(&self, index: usize) -> bool {
        self.has_account(index) && self.owners[self.slot(index)] == index as u32
    }

    #[inline]
    fn has_account(&self, index: usize) -> bool {
        !CHIP && index < self.accounts.len()
    }

    /// For each placement of a zone of the pattern that [has floors](Self::has_floors), a score that
    /// its own is not below.
    pub fn least_scores(
        &self,
        (index, scorer): (usize, &Scorer),
        grid: Grid,
        zone: Zone,
        scores: &mut [i64],
    ) {
        let rows = self.floors[self.slot(index) * self.slot_len + zone.y * stride(grid) + zone.x..]
            .chunks(stride(grid));
        for (scores, floors) in scores.chunks_exact_mut(zone.columns).zip(rows) {
            for (score, floor) in scores.iter_mut().zip(floors) {
                *score = as_score(scorer.readout.integer, *floor);
            }
        }
    }
}

#[inline]
fn as_score(is_integer: bool, floor: f32) -> i64 {
    if is_integer { floor as i64 } else { floor.to_bits().into() }
}
