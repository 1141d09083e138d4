//! All that differs between a stream of a sensor's readings and one of sound.

use bytemuck::{cast_slice, cast_slice_mut};

use super::Event;
use super::habits::{Habits, Manner};
use super::history::History;
use crate::error::{Result, same};
use crate::memory::Arena;
use crate::recognise::{Describe, Preset};
use crate::recording::decibels::{energy, level, levels};
use crate::recording::samples::checked;
use crate::recording::sensor::{self, MOST_CHANNELS, pooled};
use crate::recording::sound::mel::{Mel, Slice};
use crate::recording::sound::{self, voiced};
use crate::recording::{Reading, Sample, Signal, Sound};

/// A preset that a [`Stream`](super::Stream) can run: [`Signal`] or [`Sound`].
pub trait Streamed<'a>: Preset<'a> + Source + for<'w> Describe<Window<'w>> {}

impl<'a, const CHANNELS: usize> Streamed<'a> for Signal<'a, CHANNELS> {}
impl<const MAX_RATE: u32> Streamed<'_> for Sound<MAX_RATE> {}

/// Whole moments of the history.
pub struct Window<'w>(pub &'w [u32]);

/// The samples of a block that are still to be taken, and how many are mixed into one.
pub type Block<'b, T> = (&'b [T], usize);
type Gains = [f32; MOST_CHANNELS];

/// The samples of sound that wait to fill a slice. A sensor has none.
pub struct Front<'a> {
    mel: Option<Mel>,
    pending: &'a mut [f32],
    len: usize,
}

impl<'a> Front<'a> {
    pub fn new(mel: Option<Mel>, pending: &'a mut [f32]) -> Self {
        Self { mel, pending, len: 0 }
    }

    /// Turns an event's moments into readings. A slice stands for the hop in its middle.
    pub fn in_readings<'e>(&self, event: Event<'e>) -> Event<'e> {
        let (hop, window) = self.mel.map_or((1, 1), |mel| (mel.hop() as u64, mel.window() as u64));
        let reading = |moment: u64| moment * hop + (window - hop) / 2;
        Event { start: reading(event.start), end: reading(event.end), ..event }
    }
}

pub trait Source {
    const MANNER: &'static Manner;

    /// The words in a moment, and so the levels in a tick.
    fn moment_words(&self) -> usize;
    fn checked_block<'b, R: Reading>(&self, readings: &'b [R]) -> Result<Block<'b, R::Sample>>;
    /// Takes samples from the front of `block`, at most up to the end of the tick.
    fn take<T: Sample>(
        front: &mut Front,
        block: &mut Block<T>,
        history: &mut History,
        scratch: &mut [u8],
    ) -> Result<()>;

    /// What brings the channels to one scale.
    fn gains<'e>(&self, _examples: impl Iterator<Item = &'e [u32]>) -> Gains {
        [1.0; MOST_CHANNELS]
    }
    /// How strong an example is.
    fn level(&self, features: &[u32], gains: &Gains) -> u8;
    /// How strong each channel or group of bands is in some moments.
    fn levels(moments: &[u32], habits: &Habits, levels: &mut [u8]);
}

impl<const CHANNELS: usize> Source for Signal<'_, CHANNELS> {
    const MANNER: &'static Manner = &Manner {
        tick: None,
        smoothing: 4,
        patience: 5,
        range: levels(24),
        faintness: levels(18),
        margin: None,
        longest_state: 4096,
    };

    fn moment_words(&self) -> usize {
        self.channels()
    }

    fn checked_block<'b, R: Reading>(&self, readings: &'b [R]) -> Result<Block<'b, R::Sample>> {
        same("the number of channels", self.channels(), R::CHANNELS.unwrap_or(self.channels()))?;
        Ok((checked(R::flatten(readings), 1)?, 1))
    }

    fn take<T: Sample>(
        _: &mut Front,
        (samples, _): &mut Block<T>,
        history: &mut History,
        _: &mut [u8],
    ) -> Result<()> {
        let room: &mut [f32] = cast_slice_mut(history.extend(samples.len()));
        room.iter_mut().zip(*samples).for_each(|(to, sample)| *to = (*sample).into());
        *samples = &samples[room.len()..];
        Ok(())
    }

    fn gains<'e>(&self, examples: impl Iterator<Item = &'e [u32]>) -> Gains {
        let (mut spreads, mut count) = ([0.0; MOST_CHANNELS], 0.0);
        for features in examples {
            let channels = sensor::pooled_words(features, self.channels());
            spreads.iter_mut().zip(channels).for_each(|(sum, words)| *sum += pooled::spread(words));
            count += 1.0;
        }
        spreads.map(|sum| if sum > 0.0 { count / sum } else { 0.0 })
    }

    fn level(&self, features: &[u32], gains: &Gains) -> u8 {
        let channels = sensor::pooled_words(features, self.channels()).iter().zip(gains);
        let spread = channels.map(|(words, gain)| pooled::spread(words) * gain).fold(0.0, f32::max);
        level(spread * spread)
    }

    /// The variance, in units of the examples' own.
    fn levels(moments: &[u32], habits: &Habits, levels: &mut [u8]) {
        let samples: &[f32] = cast_slice(moments);
        let scale = habits.width as f32 / samples.len() as f32;
        for (channel, (to, gain)) in levels[..habits.width].iter_mut().zip(habits.gains).enumerate()
        {
            let values = samples[channel..].iter().step_by(habits.width);
            let values = values.map(|sample| ((sample - samples[channel]) * gain).clamp(-1e6, 1e6));
            let (sum, squares) = values.fold((0.0, 0.0), |(a, b), x| (a + x, b + x * x));
            *to = level((squares * scale - sum * scale * sum * scale).max(0.0));
        }
    }
}

impl<const CHANNELS: usize> Describe<Window<'_>> for Signal<'_, CHANNELS> {
    fn describe_pose(
        &self,
        window: &Window,
        _: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        self.describe_readings(cast_slice::<u32, f32>(window.0), features, scratch)
    }
}

impl<const MAX_RATE: u32> Source for Sound<MAX_RATE> {
    const MANNER: &'static Manner = &Manner {
        tick: Some(2),
        smoothing: 2,
        patience: 9,
        range: levels(54),
        faintness: levels(33),
        margin: Some(voiced::NOISE_SLICES),
        longest_state: 200,
    };

    fn moment_words(&self) -> usize {
        size_of::<Slice>() / 4
    }

    fn checked_block<'b, R: Reading>(&self, readings: &'b [R]) -> Result<Block<'b, R::Sample>> {
        let channels = R::CHANNELS.unwrap_or(1);
        Ok((checked(readings, channels)?, channels))
    }

    fn take<T: Sample>(
        front: &mut Front,
        (samples, channels): &mut Block<T>,
        history: &mut History,
        scratch: &mut [u8],
    ) -> Result<()> {
        let count = (front.pending.len() - front.len).min(samples.len() / *channels);
        let (taken, rest) = samples.split_at(count * *channels);
        sound::mix(taken, *channels, &mut front.pending[front.len..][..count]);
        (*samples, front.len) = (rest, front.len + count);
        if let Some(mel) = front.mel.filter(|mel| front.len == mel.window()) {
            let buffer = Arena::scratch(scratch, Self::SCRATCH_BYTES)?.take(mel.transformed());
            buffer[..front.len].copy_from_slice(front.pending);
            let slice = mel.slice(buffer, front.len);
            cast_slice_mut(history.extend(slice.len() / 4)).copy_from_slice(&slice);
            front.pending.copy_within(mel.hop().., 0);
            front.len -= mel.hop();
        }
        Ok(())
    }

    fn level(&self, features: &[u32], _: &Gains) -> u8 {
        sound::loudness(features)
    }

    /// The mean energy in each four bands.
    fn levels(moments: &[u32], habits: &Habits, levels: &mut [u8]) {
        let scale = habits.width as f32 / moments.len() as f32;
        for (group, to) in levels[..habits.width].iter_mut().enumerate() {
            let bands = moments[group..].iter().step_by(habits.width).flat_map(|w| w.to_le_bytes());
            *to = level(bands.map(energy).sum::<f32>() * scale);
        }
    }
}

impl<const MAX_RATE: u32> Describe<Window<'_>> for Sound<MAX_RATE> {
    #[cfg_attr(on_demand, inline)]
    fn describe_pose(
        &self,
        window: &Window,
        _: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        let arena = Arena::scratch(scratch, Self::SCRATCH_BYTES)?;
        Ok(sound::describe_slices(cast_slice(window.0), 1, cast_slice_mut(features), arena))
    }
}
