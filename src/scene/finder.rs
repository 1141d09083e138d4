//! From the detector's peaks to named things.

use core::ops::RangeInclusive;

use super::bands::{self, sites_along};
use super::detector::{self, Detector};
use super::scaled::{self, Ruler};
use super::thing::Thing;
use crate::error::{Error, Result, attempt, ensure, within};
use crate::flash::{Flash, NoFlash};
use crate::memory::{Arena, larger, room_for};
use crate::prepare::{Format, Frame};
use crate::recognise::{Photo, Ranking, Recogniser};
use crate::simd::CHIP;

/// The greatest factor from one scale that is tried to the next.
const SCALE_STEP: f32 = 1.12;
/// Things whose centres are nearer than this share of their size, both down and across, are one.
const SEPARATION: f32 = 0.6;
/// The least height and width of a thing, in the frame's pixels.
const SMALLEST: f32 = 6.0;
/// The most sites in a frame's description.
const MOST_SITES: usize = if usize::BITS > 32 { 1 << 28 } else { 1 << 22 };

/// A layer may need a little more for a smaller map, as it then takes more rows at once.
const SLACK: usize = if CHIP { 10 << 10 } else { 64 << 10 };

/// What the recogniser's confidence counts for beside presence, in choosing among scales.
const TRUST: f32 = 2.0;
/// Many scales give many chances to err, so a peak then needs this share of the recogniser's bar.
const DOUBT: f32 = 0.5;

/// A peak's merit, its presence, the x and y of its centre, and its scale.
type Peak = [f32; 5];

fn sort(peaks: &mut [Peak]) {
    peaks.sort_unstable_by(|a, b| b.partial_cmp(a).unwrap_or(core::cmp::Ordering::Equal));
}

/// Finds every instance of a recogniser's classes in a frame; see the [module](super).
#[derive(Clone, Copy)]
#[must_use]
pub struct Finder<'a, F = NoFlash> {
    recogniser: &'a Recogniser<'a, Photo, F>,
    detector: Detector<'a>,
    /// The examples' height and width.
    size: [f32; 2],
    scales: [f32; 2],
    threshold: f32,
}

/// Room for a peak in every tenth of a thing's area.
const fn most_peaks([rows, columns]: [usize; 2]) -> usize {
    rows * columns / 16
}

impl Finder<'_> {
    /// The bytes of storage, at any address, for its template.
    pub const STORAGE_BYTES: usize = detector::STORAGE_BYTES;
    /// The bytes of scratch that [`new`](Self::new) needs. That of [`find`](Self::find) is enough.
    pub const FITTING_BYTES: usize = detector::SCRATCH_BYTES;

    /// The bytes of scratch, at any address, for a frame of this height and width, in which things
    /// have at least the height and width `smallest`. It is enough for the recogniser too.
    pub const fn scratch_bytes(frame: [usize; 2], smallest: [usize; 2]) -> usize {
        match Self::needs(frame, [smallest[0] as f32, smallest[1] as f32]) {
            Ok(bytes) => bytes + SLACK,
            Err(_) => 0,
        }
    }

    const fn needs(frame: [usize; 2], smallest: [f32; 2]) -> Result<usize> {
        let is_visible = smallest[0] >= SMALLEST && smallest[1] >= SMALLEST;
        ensure!(
            is_visible,
            Error::Parameter("things must be at least 6 pixels high and wide to be found")
        );
        attempt!(within(
            "the frame's height or width",
            larger(frame[0], frame[1]),
            Frame::MAX_SIDE
        ));
        let sites = [sites_along(frame[0], smallest[0]), sites_along(frame[1], smallest[1])];
        attempt!(within(
            "the frame's area, in 144ths of a thing's,",
            sites[0].saturating_mul(sites[1]),
            MOST_SITES
        ));
        let naming = room_for(&[
            Photo::SIDE * Photo::SIDE,
            larger(
                4 * scaled::spare_words(frame[1], Photo::SIDE),
                Recogniser::<Photo>::SCRATCH_BYTES,
            ),
        ]);
        let work =
            larger(larger(naming, Self::FITTING_BYTES), bands::scratch_bytes(frame[1], sites));
        Ok(room_for(&[most_peaks(sites) * size_of::<Peak>(), work]))
    }
}

impl<'a, F: Flash> Finder<'a, F> {
    /// Fits a template to the recogniser's examples and counter-examples, which takes as long as
    /// searching several frames. Things are then sought upright, at the examples' size.
    ///
    /// # Errors
    /// If there is no example, or the storage or the scratch is too small.
    pub fn new(
        recogniser: &'a Recogniser<'a, Photo, F>,
        storage: &'a mut [u8],
        scratch: &mut [u8],
    ) -> Result<Self> {
        let detector = Detector::fit(recogniser.examples(), storage, scratch)?;
        let size =
            recogniser.preset().example_size().unwrap_or([Photo::SIDE; 2]).map(|side| side as f32);
        Ok(Self { recogniser, detector, size, scales: [1.0; 2], threshold: 1.0 })
    }

    /// Seeks things that are larger than the examples by any of these factors, from 0.01 to 100.
    pub const fn scales(self, range: RangeInclusive<f32>) -> Self {
        Self { scales: [*range.start(), *range.end()], ..self }
    }

    /// Reports things whose [presence](Thing::presence) is above this, instead of 1.
    pub const fn threshold(self, threshold: f32) -> Self {
        Self { threshold, ..self }
    }

    /// The bytes of scratch, at any address, for this frame.
    ///
    /// # Errors
    /// As [`find`](Self::find).
    pub fn scratch_bytes_for(&self, frame: &Frame) -> Result<usize> {
        let [least, most] = self.scales;
        let (is_ordered, is_moderate) = (least <= most, least >= 0.01 && most <= 100.0);
        ensure!(is_moderate, Error::Parameter("a scale must lie between 0.01 and 100"));
        ensure!(is_ordered, Error::Parameter("a range must start at its lower end"));
        ensure!(!self.threshold.is_nan(), Error::NotFinite);
        Finder::needs([frame.height(), frame.width()], self.size.map(|side| side * least))
            .map(|bytes| bytes + SLACK)
    }

    /// The most things that this frame can give.
    pub(crate) fn most_things(&self, frame: &Frame) -> usize {
        let sites = |axis: usize, length| sites_along(length, self.size[axis] * self.scales[0]);
        most_peaks([sites(0, frame.height()), sites(1, frame.width())])
    }

    /// The things in a frame, the clearest first, as many as `room` holds.
    ///
    /// # Errors
    /// If the scales are unusable or make things under 6 pixels wide, or the scratch is too small.
    pub fn find<'r>(
        &self,
        frame: &Frame,
        room: &'r mut [Thing<'a>],
        scratch: &mut [u8],
    ) -> Result<&'r mut [Thing<'a>]> {
        let mut arena = Arena::scratch(scratch, self.scratch_bytes_for(frame)? - SLACK)?;
        let peaks = arena.take(self.most_things(frame));
        let scratch = arena.rest();
        let mut count = 0;
        for &[_, presence, x, y, scale] in self.peaks(frame, peaks, scratch)? {
            let [height, width] = self.size.map(|side| side * scale);
            let is_same = |other: &Thing| {
                2.0 * (other.x - x).abs() < SEPARATION * (other.width + width)
                    && 2.0 * (other.y - y).abs() < SEPARATION * (other.height + height)
            };
            if count == room.len() || room[..count].iter().any(is_same) {
                continue;
            }
            let ranking = self.name(frame, [y, x], [height, width], scratch)?;
            if let Some(best) = ranking.best() {
                room[count] = Thing {
                    label: best.label,
                    confidence: best.confidence,
                    is_known: ranking.known().is_some(),
                    presence,
                    x,
                    y,
                    width,
                    height,
                };
                count += 1;
            }
        }
        Ok(&mut room[..count])
    }

    /// The peaks at all scales, best first.
    fn peaks<'p>(
        &self,
        frame: &Frame,
        room: &'p mut [Peak],
        scratch: &mut [u8],
    ) -> Result<&'p [Peak]> {
        let [least, most] = self.scales;
        let (steps, mut count) =
            (libm::ceilf(libm::logf(most / least) / libm::logf(SCALE_STEP)), 0);
        for step in 0..=steps as usize {
            let scale = least * libm::powf(most / least, step as f32 / steps.max(1.0));
            let size = self.size.map(|side| side * scale);
            bands::slide(
                &self.detector,
                frame,
                size,
                self.threshold,
                scratch,
                &mut |[response, x, y]| {
                    if count == room.len() {
                        sort(room);
                        count /= 2;
                    }
                    room[count] = [response, response, x, y, scale];
                    count += 1;
                },
            )?;
        }
        if steps > 0.0 {
            // The detector hardly tells a thing from a part of it at a smaller scale; the recogniser does.
            let mut kept = 0;
            for index in 0..count {
                let [_, presence, x, y, scale] = room[index];
                let ranking =
                    self.name(frame, [y, x], self.size.map(|side| side * scale), scratch)?;
                let confidence = ranking.best().map_or(0.0, |best| best.confidence.fraction());
                room[kept] = [presence + TRUST * confidence, presence, x, y, scale];
                kept += usize::from(confidence >= DOUBT * ranking.bar().fraction());
            }
            count = kept;
        }
        sort(&mut room[..count]);
        Ok(&room[..count])
    }

    /// The recogniser's answer for the crop around a centre. One that overhangs the frame by more
    /// than a little is padded, in grey.
    fn name(
        &self,
        frame: &Frame,
        centre: [f32; 2],
        size: [f32; 2],
        scratch: &mut [u8],
    ) -> Result<Ranking<'a>> {
        let corner = [0, 1].map(|axis| centre[axis] + 0.5 - size[axis] / 2.0);
        let inside = |axis: usize, length: usize| {
            let side = (size[axis] + 0.5) as usize;
            let start = ((corner[axis] + 0.5) as usize).min(length.checked_sub(side)?);
            ((start as f32 - corner[axis]).abs() <= 0.5 + 0.05 * size[axis])
                .then_some((start, side))
        };
        if let Some(((y, height), (x, width))) =
            inside(0, frame.height()).zip(inside(1, frame.width()))
        {
            return self.recogniser.classify(&frame.region(x, y, width, height)?, scratch);
        }
        let mut arena = Arena::scratch(scratch, 0)?;
        let square = arena.take(Photo::SIDE * Photo::SIDE);
        let rulers = [0, 1]
            .map(|axis| Ruler { origin: corner[axis], pitch: size[axis] / Photo::SIDE as f32 });
        scaled::scale(
            frame,
            rulers,
            [0; 2],
            Photo::SIDE,
            square,
            arena.reborrow().take(scaled::spare_words(frame.width(), Photo::SIDE)),
        );
        self.recogniser
            .classify(&Frame::new(square, Photo::SIDE, Photo::SIDE, Format::Grey)?, arena.rest())
    }
}

impl<F> core::fmt::Debug for Finder<'_, F> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut fields = formatter.debug_struct("Finder");
        fields.field("size", &self.size).field("scales", &self.scales).finish_non_exhaustive()
    }
}
