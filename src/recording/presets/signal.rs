//! The preset for sensors.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{MEASURE, REPEAT, bounded};
use crate::error::{Error, ModelError, Result, ensure, same, within};
use crate::format::{MALFORMED, Reader, Tag, Writer};
use crate::memory::Arena;
use crate::recognise::{Describe, Distances, Drawing, Measure, Preset, Sketching};
use crate::recording::outline::STEPS;
use crate::recording::samples::checked_whole;
use crate::recording::summary::Summary;
use crate::recording::{Reading, sensor, sketch};

/// The most words that the names take in a file.
const NAME_WORDS: usize = 192;
/// The worth of the outline, the spectrum, the texture and the values.
const STEADY: [f32; 4] = [0.05, 0.3, 0.1, 0.1];
const GESTURE: [f32; 4] = [1.0, 0.04, 0.1, 0.1];

/// The preset for gestures, activities and vibrations, from up to `CHANNELS` sensors: at most 12.
///
/// It takes a slice, an array or a `Vec` of [`Reading`]s, of any length. Each channel may have its own unit,
/// but recordings must agree with the examples in units and in rate.
///
/// ```
/// use ventral::{Recogniser, Signal};
///
/// type Motor<'a> = Recogniser<'a, Signal<'a, 2>>;
/// let hum = |pace: f32| -> [[i16; 2]; 300] {
///     core::array::from_fn(|t| [(900.0 * (pace * t as f32).sin()) as i16, 4096])
/// };
///
/// let (mut memory, mut scratch) = ([0; Motor::memory_bytes(2, 8)], [0; Motor::SCRATCH_BYTES]);
/// let mut motor = Motor::new().with_memory(&mut memory)?;
/// motor.learn(&hum(0.5), "slow", &mut scratch)?;
/// motor.learn(&hum(1.5), "fast", &mut scratch)?;
/// assert_eq!(motor.classify(&hum(1.48)[40..], &mut scratch)?.best().unwrap().label, "fast");
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Signal<'a, const CHANNELS: usize = 12> {
    channels: usize,
    /// Empty, or a line for each channel.
    names: &'a str,
    /// 0 if it is not known.
    rate: f32,
}

impl<const CHANNELS: usize> Default for Signal<'_, CHANNELS> {
    fn default() -> Self {
        const {
            assert!(
                CHANNELS >= 1 && CHANNELS <= sensor::MOST_CHANNELS,
                "a signal has 1 to 12 channels"
            )
        };
        Self { channels: CHANNELS, names: "", rate: 0.0 }
    }
}

impl<'a, const CHANNELS: usize> Signal<'a, CHANNELS> {
    /// For a number of channels that is known only at run time.
    ///
    /// # Errors
    /// If it is 0, or more than `CHANNELS`.
    pub fn with_channels(channels: usize) -> Result<Self> {
        ensure!(channels > 0, Error::Empty);
        within("the number of channels", channels, CHANNELS)?;
        Ok(Self { channels, ..Self::default() })
    }

    /// Saves the channels' names with the model, one a line. `teach` matches columns by them.
    ///
    /// # Errors
    /// If there is not one for each channel, or they have more than 768 bytes.
    pub fn named(self, names: &'a str) -> Result<Self> {
        within("the length of the channels' names", names.len(), 4 * NAME_WORDS)?;
        same("the number of names", self.channels, names.lines().count())?;
        Ok(Self { names, ..self })
    }

    /// Saves the readings a second with the model. `teach` brings recordings to that rate.
    ///
    /// # Errors
    /// If it is not positive and finite.
    pub fn at_rate(self, rate: f32) -> Result<Self> {
        ensure!(rate > 0.0 && rate.is_finite(), Error::Parameter("a rate must be positive"));
        Ok(Self { rate, ..self })
    }

    /// The number of channels.
    pub const fn channels(&self) -> usize {
        self.channels
    }

    /// The channels' names, or none.
    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a, CHANNELS> {
        self.names.lines()
    }

    /// The readings a second, if they were given.
    pub fn rate(&self) -> Option<f32> {
        (self.rate > 0.0).then_some(self.rate)
    }

    pub(crate) fn describe_readings<R: Reading>(
        &self,
        readings: &[R],
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        let samples = checked_whole(readings, self.channels)?;
        let arena = Arena::scratch(scratch, Self::SCRATCH_BYTES)?;
        Ok(sensor::describe(samples, self.channels, cast_slice_mut(features), arena))
    }
}

impl<'a, const CHANNELS: usize> Preset<'a> for Signal<'a, CHANNELS> {
    const NAME: &'static str = "signal";
    const TAG: Tag = *b"sgnl";
    const FEATURE_BYTES: usize = 4 * sensor::feature_words(CHANNELS);
    const SCRATCH_BYTES: usize = sensor::scratch_bytes(CHANNELS);
    const MEASURES: &'static [Measure] = &[MEASURE; 4];
    const REPEAT: f32 = REPEAT;
    const TIGHT: bool = true;
    const NEIGHBOURS: usize = 24;
    const SKETCHING: Sketching =
        Sketching { parts: sketch::SENSOR, shifts: 0, shortlist: [20, 96] };

    fn feature_bytes(&self) -> usize {
        4 * sensor::feature_words(self.channels)
    }

    fn read(sections: &mut Reader<'a>) -> Result<Self> {
        let mut section = sections.section(b"CHAN")?;
        let (channels, rate) = (section.word()? as usize, f32::from_bits(section.word()?));
        let len = section.word()? as usize;
        let names = core::str::from_utf8(&cast_slice(section.words(len.div_ceil(4))?)[..len]);
        section.finish()?;
        let signal = Self::with_channels(channels)
            .map_err(|_| Error::Model(ModelError::Other("number of channels")))?;
        let signal = if rate == 0.0 { Ok(signal) } else { signal.at_rate(rate) };
        let names = names.map_err(|_| MALFORMED)?;
        signal
            .and_then(|signal| if names.is_empty() { Ok(signal) } else { signal.named(names) })
            .map_err(|_| MALFORMED)
    }

    fn write(&self, sections: &mut Writer) {
        let (mut names, len) = ([0; NAME_WORDS], self.names.len());
        cast_slice_mut(&mut names)[..len].copy_from_slice(self.names.as_bytes());
        let sizes = [self.channels as u32, self.rate.to_bits(), len as u32];
        sections.section(b"CHAN", &[&sizes, &names[..len.div_ceil(4)]]);
    }

    fn compare(
        &self,
        query: &[u8],
        examples: &[&[u8]],
        distances: &mut [Distances],
        scratch: &mut [u8],
    ) -> Result<()> {
        let arena = Arena::scratch(scratch, Self::SCRATCH_BYTES)?;
        sensor::compare((cast_slice(query), examples), self.channels, arena, |at, found| {
            distances[at] = bounded(found);
        });
        Ok(())
    }

    fn sketch(&self, features: &[u8], _: usize, sketch: &mut [u8]) {
        sensor::sketch(cast_slice(features), self.channels, sketch);
    }

    fn draw(&self, example: &[u8], drawing: &mut Drawing) -> usize {
        sensor::draw(cast_slice(example), self.channels, drawing);
        STEPS
    }

    fn relevance(&self, example: &[u8]) -> [f32; 4] {
        Summary::read(cast_slice(example)).blend(STEADY, GESTURE)
    }
}

/// Maps of bytes are pictures to every preset, so these cannot be one generic implementation.
macro_rules! takes {
    ($($recording:ty $(where $($size:ident),+)?;)*) => {$(
        impl<const CHANNELS: usize $($(, const $size: usize)+)?> Describe<$recording> for Signal<'_, CHANNELS> {
            fn describe_pose(
                &self,
                recording: &$recording,
                _: usize,
                features: &mut [u8],
                scratch: &mut [u8],
            ) -> Result<bool> {
                self.describe_readings(&recording[..], features, scratch)
            }
        }
    )*};
}

takes! {
    [i16]; [i16; LEN] where LEN; [[i16; WIDTH]] where WIDTH; [[i16; WIDTH]; LEN] where WIDTH, LEN;
    [f32]; [f32; LEN] where LEN; [[f32; WIDTH]] where WIDTH; [[f32; WIDTH]; LEN] where WIDTH, LEN;
}
#[cfg(feature = "alloc")]
takes! {
    alloc::vec::Vec<i16>; alloc::vec::Vec<[i16; WIDTH]> where WIDTH;
    alloc::vec::Vec<f32>; alloc::vec::Vec<[f32; WIDTH]> where WIDTH;
}
