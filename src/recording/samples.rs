//! The slices that count as recordings.

use crate::error::{Error, Result, ensure, within};

/// The most readings in a recording that is learnt or classified whole. A stream has no limit.
pub const MOST_READINGS: usize = 1 << 24;

/// One channel's value at one time: `i16` or `f32`.
pub trait Sample: Copy + Into<f32> + sealed::Sealed {
    /// The value at which sound clips.
    const FULL_SCALE: f32;
}

impl Sample for i16 {
    const FULL_SCALE: f32 = 32768.0;
}

impl Sample for f32 {
    const FULL_SCALE: f32 = 1.0;
}

mod sealed {
    pub trait Sealed {
        const IS_INTEGER: bool;
    }
    impl Sealed for i16 {
        const IS_INTEGER: bool = true;
    }
    impl Sealed for f32 {
        const IS_INTEGER: bool = false;
    }
}

/// What a recording is a slice of: an array with a [`Sample`] of each channel, or bare samples, in
/// which the channels take turns.
pub trait Reading: Copy {
    /// The type of its values.
    type Sample: Sample;
    /// The number of channels, if the type says it.
    const CHANNELS: Option<usize>;

    /// The same readings as bare samples.
    fn flatten(readings: &[Self]) -> &[Self::Sample];
}

impl<T: Sample> Reading for T {
    type Sample = T;
    const CHANNELS: Option<usize> = None;

    fn flatten(readings: &[T]) -> &[T] {
        readings
    }
}

impl<T: Sample, const CHANNELS: usize> Reading for [T; CHANNELS] {
    type Sample = T;
    const CHANNELS: Option<usize> = Some(CHANNELS);

    fn flatten(readings: &[Self]) -> &[T] {
        readings.as_flattened()
    }
}

/// A recording of sound, and its rate.
#[derive(Clone, Copy, Debug)]
pub struct Audio<'a, R> {
    pub(crate) readings: &'a [R],
    pub(crate) rate: u32,
}

impl<'a, R: Reading> Audio<'a, R> {
    /// Sound at `rate` readings a second, from 8,000 to 96,000. Bare samples are mono, and the
    /// channels of arrays are mixed. In `f32`, full scale is 1.
    pub const fn new(readings: &'a [R], rate: u32) -> Self {
        Self { readings, rate }
    }
}

/// The samples of `readings`, if they are finite and make whole readings of `channels`.
pub(crate) fn checked<R: Reading>(readings: &[R], channels: usize) -> Result<&[R::Sample]> {
    /// Sums of differences between such samples stay finite.
    const LARGEST: f32 = 1e30;
    let found = R::CHANNELS.unwrap_or(channels);
    crate::error::same("the number of channels", channels, found)?;
    let samples = R::flatten(readings);
    ensure!(
        channels > 0 && samples.len().is_multiple_of(channels),
        Error::Parameter("the samples must end with a whole reading, one sample of each channel")
    );
    if <R::Sample as sealed::Sealed>::IS_INTEGER {
        return Ok(samples);
    }
    // Magnitudes order as their bits do, with NaN above infinity.
    let largest = samples.iter().fold(0, |most, &sample| most.max(sample.into().abs().to_bits()));
    ensure!(largest < f32::INFINITY.to_bits(), Error::NotFinite);
    ensure!(largest <= LARGEST.to_bits(), Error::Overflow);
    Ok(samples)
}

/// As [`checked`], for a whole recording.
pub(crate) fn checked_whole<R: Reading>(readings: &[R], channels: usize) -> Result<&[R::Sample]> {
    let count = R::flatten(readings).len() / channels.max(1);
    within("the number of readings in a recording", count, MOST_READINGS)?;
    checked(readings, channels)
}
