//! When something was going on, as against the rest or the steady noise of late.
//!
//! Each tick has a level for each channel or group of bands. Levels are kept rather than verdicts,
//! so a stream that begins in the middle of a gesture still sees it once it has seen rest.

use crate::recording::decibels::levels;
use crate::recording::sensor::MOST_CHANNELS;

/// The ticks that are remembered.
pub const ROWS: usize = Ticks::BITS as usize;
/// How far above its floor a channel is active, and how far above it an occurrence must rise.
const ACTIVE: u8 = levels(7);
const PROMINENT: u8 = levels(12);
/// How far below its peak an occurrence has ended, whatever the floor.
const DECAY: u8 = levels(30);

pub struct Activity<'a> {
    /// The latest tick first.
    rows: &'a mut [u8],
    width: usize,
    len: usize,
}

/// A set of ticks, in which bit `k` stands for `k` ticks before the latest.
pub type Ticks = u128;
pub type Levels = [u8; MOST_CHANNELS];

pub struct Bars {
    pub active: Levels,
    pub prominent: Levels,
}

impl<'a> Activity<'a> {
    pub fn new(rows: &'a mut [u8], width: usize) -> Self {
        Self { rows, width, len: 0 }
    }

    /// Makes room for another tick's levels.
    pub fn next_row(&mut self) -> &mut [u8] {
        self.len = ROWS.min(self.len + 1);
        self.rows.copy_within(..(self.len - 1) * self.width, self.width);
        &mut self.rows[..self.width]
    }

    /// What the latest `ticks` are measured against, unless all are below `faintest`. Nothing is
    /// active up to `gate`.
    pub fn bars(&self, ticks: usize, gate: u8, faintest: u8) -> Option<Bars> {
        let peak = self.latest(ticks).iter().copied().max().filter(|peak| *peak >= faintest)?;
        let (floors, gate) = (self.floors(), gate.max(peak.saturating_sub(DECAY)));
        Some(Bars {
            active: floors.map(|floor| floor.saturating_add(ACTIVE).max(gate)),
            prominent: floors.map(|floor| floor.saturating_add(PROMINENT).max(faintest)),
        })
    }

    /// Those of the latest `ticks` in which any channel exceeds its bar.
    pub fn above(&self, ticks: usize, bars: &Levels) -> Ticks {
        self.latest(ticks).chunks_exact(self.width).rev().fold(0, |set, row| {
            set << 1 | Ticks::from(row.iter().zip(bars).any(|(level, bar)| level > bar))
        })
    }

    fn latest(&self, ticks: usize) -> &[u8] {
        &self.rows[..ticks.min(self.len) * self.width]
    }

    /// The level that each channel stays under for a quarter of the time. Its least would be too
    /// low after a dropout, or a quiet moment inside an occurrence.
    #[cfg_attr(on_demand, inline)]
    fn floors(&self) -> Levels {
        let (mut floors, rows) = ([u8::MAX; MOST_CHANNELS], self.latest(ROWS));
        for (channel, floor) in floors[..self.width].iter_mut().enumerate() {
            let (mut counts, mut least, mut at) = ([0u8; 256], u8::MAX, channel);
            while let Some(&level) = rows.get(at) {
                counts[usize::from(level)] += 1;
                (least, at) = (least.min(level), at + self.width);
            }
            let mut below = 0;
            let lower = counts[least.into()..].iter().take_while(|count| {
                below += usize::from(**count);
                4 * below < self.len
            });
            *floor = least + lower.count() as u8;
        }
        floors
    }
}
