//! What the examples say about the things to look for: how long, how strong, and whether steady.

use super::Streamed;
use super::activity::ROWS;
use crate::flash::Flash;
use crate::recognise::Recogniser;
use crate::recording::MOST_READINGS;
use crate::recording::sensor::MOST_CHANNELS;
use crate::recording::summary::Summary;

/// The moments that a stream holds at most: a slow occurrence, and the rest before and after it.
pub const fn most_moments(longest: usize) -> usize {
    longest.saturating_mul(9) / 4 + 48
}

/// How a preset's occurrences begin and end. Lengths are in moments, and loudness in levels.
#[derive(Debug)]
pub struct Manner {
    /// The moments in a tick; `None` for a 24th of a typical example.
    pub tick: Option<usize>,
    /// The ticks that one measurement of activity covers.
    pub smoothing: usize,
    /// The ticks of quiet that end an occurrence, if the examples have no longer pauses.
    pub patience: usize,
    /// How far below the weakest example activity may begin, and an occurrence may peak.
    pub range: u8,
    pub faintness: u8,
    /// The moments of rest that the preset wants on each side, if it finds the ends by itself.
    pub margin: Option<usize>,
    /// The longest window that a state is judged by.
    pub longest_state: usize,
}

/// Lengths are in moments.
#[derive(Debug)]
pub struct Habits {
    pub manner: &'static Manner,
    /// The words in a moment.
    pub width: usize,
    pub steady: bool,
    pub shortest: usize,
    pub typical: usize,
    pub longest: usize,
    pub tick: usize,
    /// The ticks of quiet that end an occurrence.
    pub patience: usize,
    /// The length of the history.
    pub held: usize,
    /// One over each channel's usual spread, for a sensor.
    pub gains: [f32; MOST_CHANNELS],
    /// The level of the weakest example.
    pub weakest: u8,
}

impl Habits {
    /// `None` if nothing was taught.
    pub fn of<'a, P: Streamed<'a>>(recogniser: &Recogniser<'a, P, impl Flash>) -> Option<Self> {
        let (preset, manner) = (recogniser.preset(), P::MANNER);
        let taught = || recogniser.examples().filter(|example| example.label.is_some());
        let examples = || taught().map(|example| bytemuck::cast_slice::<u8, u32>(example.features));
        let (mut count, mut lengths, mut eventfulness) = (0, 0, 0);
        let (mut shortest, mut longest, mut pause) = (usize::MAX, 0, 0);
        for summary in examples().map(Summary::read) {
            let length = (summary.length as usize).clamp(1, MOST_READINGS);
            (count, lengths) = (count + 1, lengths + length as u64);
            eventfulness += u64::from(summary.eventfulness);
            (shortest, longest) = (shortest.min(length), longest.max(length));
            pause = pause.max(length * usize::from(summary.pause) / 256);
        }
        let (mut typical, steady) =
            (lengths.checked_div(count)? as usize, eventfulness < 128 * count);
        let (held, tick) = if steady {
            typical = typical.min(manner.longest_state);
            (typical, typical.div_ceil(2))
        } else {
            let held = most_moments(longest);
            (held, manner.tick.unwrap_or(typical / 24).max(held.div_ceil(ROWS)))
        };
        let patience = manner.patience.max(pause.min(longest / 2) / tick);
        let gains = preset.gains(examples());
        let weakest = examples().map(|features| preset.level(features, &gains)).min()?;
        let width = preset.moment_words();
        Some(Self {
            manner,
            width,
            steady,
            shortest,
            typical,
            longest,
            tick,
            patience,
            held,
            gains,
            weakest,
        })
    }

    /// The least level that anything worth reporting reaches.
    pub fn faintest(&self) -> u8 {
        self.weakest.saturating_sub(self.manner.faintness)
    }
}
