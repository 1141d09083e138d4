//! The preset for sound.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{MEASURE, REPEAT, bounded};
use crate::error::{Result, ensure, within};
use crate::format::{MALFORMED, Reader, Tag, Writer};
use crate::memory::Arena;
use crate::recognise::{Describe, Distances, Drawing, Measure, Preset, Sketching};
use crate::recording::outline::STEPS;
use crate::recording::samples::checked_whole;
use crate::recording::sound::mel::{BANDS, LOW_BANDS, Mel};
use crate::recording::summary::Summary;
use crate::recording::{Audio, Reading, sketch, sound};

/// The worth of the outline, the spectrum and the flutter.
const STEADY: [f32; 4] = [0.05, 1.0, 0.3, 0.0];
const WORD: [f32; 4] = [1.0, 0.02, 0.02, 0.0];

/// The preset for spoken words, other short sounds, and the steady sound of machines.
///
/// It takes [`Audio`] at any rate from 8 to 96 kHz, and ignores loudness and the silence around a
/// sound. It hears up to 7.2 kHz, or as much of that as the first example's rate carries.
///
/// A device names its highest rate as `MAX_RATE`, which shrinks the scratch. Model files are the same.
///
/// ```
/// use ventral::{Audio, Recogniser, Sound};
///
/// type Whistles<'a> = Recogniser<'a, Sound>;
/// let glide = |rate: u32, from: f32, to: f32| -> Vec<f32> {
///     let phase = |t: f32| std::f32::consts::TAU * t * (from + (to - from) * t);
///     (0..rate / 2).map(|at| 0.3 * phase(at as f32 / rate as f32).sin()).collect()
/// };
///
/// let (mut memory, mut scratch) = ([0; Whistles::memory_bytes(2, 8)], [0; Whistles::SCRATCH_BYTES]);
/// let mut whistles = Whistles::new().with_memory(&mut memory)?;
/// whistles.learn(&Audio::new(&glide(8_000, 500.0, 2000.0), 8_000), "rising", &mut scratch)?;
/// whistles.learn(&Audio::new(&glide(8_000, 2000.0, 500.0), 8_000), "falling", &mut scratch)?;
///
/// let heard = glide(44_100, 1900.0, 520.0);
/// assert_eq!(whistles.classify(&Audio::new(&heard, 44_100), &mut scratch)?.best().unwrap().label, "falling");
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Sound<const MAX_RATE: u32 = 96_000> {
    bands: usize,
}

impl<const MAX_RATE: u32> Default for Sound<MAX_RATE> {
    fn default() -> Self {
        Self { bands: BANDS }
    }
}

impl<const MAX_RATE: u32> Sound<MAX_RATE> {
    /// Hears only what `rate` carries. Use the lowest rate among the examples and the devices.
    ///
    /// # Errors
    /// If the rate is not from 8,000 to 96,000, or above `MAX_RATE`.
    pub fn for_rate(rate: u32) -> Result<Self> {
        Ok(Self { bands: Self::default().mel(rate)?.bands() })
    }

    pub(crate) fn mel(&self, rate: u32) -> Result<Mel> {
        let mel = Mel::new(rate, self.bands)?;
        within("the rate", rate as usize, MAX_RATE as usize).map(|()| mel)
    }
}

impl<'a, const MAX_RATE: u32> Preset<'a> for Sound<MAX_RATE> {
    const NAME: &'static str = "sound";
    const TAG: Tag = *b"soun";
    const FEATURE_BYTES: usize = 4 * sound::FEATURE_WORDS;
    const SCRATCH_BYTES: usize = sound::scratch_bytes(MAX_RATE);
    const MEASURES: &'static [Measure] = &[MEASURE; 3];
    const REPEAT: f32 = REPEAT;
    const TIGHT: bool = true;
    const SKETCHING: Sketching = Sketching { parts: sketch::SOUND, shifts: 0, shortlist: [64, 96] };

    fn read(sections: &mut Reader<'a>) -> Result<Self> {
        let mut section = sections.section(b"BAND")?;
        let bands = section.word()? as usize;
        ensure!((LOW_BANDS..=BANDS).contains(&bands), MALFORMED);
        section.finish().map(|()| Self { bands })
    }

    fn resume(&mut self, sections: &mut Reader) -> Result<()> {
        Self::read(sections).map(|earlier| *self = earlier)
    }

    fn write(&self, sections: &mut Writer) {
        sections.section(b"BAND", &[&[self.bands as u32]]);
    }

    #[cfg_attr(on_demand, inline)]
    fn compare(
        &self,
        query: &[u8],
        examples: &[&[u8]],
        distances: &mut [Distances],
        scratch: &mut [u8],
    ) -> Result<()> {
        let arena = Arena::scratch(scratch, Self::SCRATCH_BYTES)?;
        sound::compare((cast_slice(query), examples), arena, |at, found| {
            distances[at] = bounded(found);
        });
        Ok(())
    }

    #[cfg_attr(on_demand, inline)]
    fn draw(&self, example: &[u8], drawing: &mut Drawing) -> usize {
        sound::draw(cast_slice(example), drawing);
        STEPS
    }

    #[inline]
    fn sketch(&self, features: &[u8], _: usize, sketch: &mut [u8]) {
        sound::sketch(cast_slice(features), sketch);
    }

    fn relevance(&self, example: &[u8]) -> [f32; 4] {
        Summary::read(cast_slice(example)).blend(STEADY, WORD)
    }
}

impl<R: Reading, const MAX_RATE: u32> Describe<Audio<'_, R>> for Sound<MAX_RATE> {
    fn describe_pose(
        &self,
        audio: &Audio<R>,
        _: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        let (mel, channels) = (self.mel(audio.rate)?, R::CHANNELS.unwrap_or(1));
        let samples = checked_whole(audio.readings, channels)?;
        let arena = Arena::scratch(scratch, Self::SCRATCH_BYTES)?;
        Ok(sound::describe((samples, channels), mel, cast_slice_mut(features), arena))
    }

    fn adapt(&mut self, first: &Audio<R>) -> Result<()> {
        self.bands = self.mel(first.rate)?.bands();
        Ok(())
    }
}
