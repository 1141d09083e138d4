//! From colour and transparency to the grey that shows a symbol best.

use super::frame::luminance;
use crate::error::{Result, same};

/// Writes one grey pixel for each red, green, blue and alpha pixel.
///
/// Transparent parts count as white paper, unless the symbol is drawn in one tone on transparency:
/// then its opacity is the picture, whatever its colour. Around an opaque card, as of an icon or a
/// window, they count as more of the card. The result is the luminance, or one colour
/// channel where that has twice the contrast, as for yellow on white.
///
/// ```
/// let mut grey = [0; 2];
/// ventral::prepare::grey_from_rgba(&[[255, 255, 0, 255], [255; 4]], &mut grey)?;
/// assert_eq!(grey, [0, 255]);
/// # Ok::<(), ventral::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ.
pub fn grey_from_rgba(pixels: &[[u8; 4]], grey: &mut [u8]) -> Result<()> {
    same("the number of grey pixels", pixels.len(), grey.len())?;
    if pixels
        .chunks(RUN)
        .all(|run| run.iter().fold(!0, |all, pixel| all & word(pixel)) >> 24 == 255)
    {
        from_opaque(pixels, grey);
        return Ok(());
    }
    let paper = card_colour(pixels).unwrap_or([u8::MAX; 3]);
    let (mut on_paper, mut opaque) = (Ranges::EMPTY, Ranges::EMPTY);
    let mut most_transparent = u8::MAX;
    for &pixel in pixels {
        let tones = tones(pixel, paper);
        on_paper.include(tones);
        most_transparent = most_transparent.min(pixel[3]);
        if pixel[3] == u8::MAX {
            opaque.include(tones);
        }
    }
    let is_stencil = most_transparent < 64 && opaque.contrast(opaque.clearest()) < 64;
    let tone = on_paper.clearest();
    for (grey, &pixel) in grey.iter_mut().zip(pixels) {
        *grey = if is_stencil { !pixel[3] } else { tones(pixel, paper)[tone] };
    }
    Ok(())
}

/// The pixels that are taken at once, in loops that the compiler vectorises.
const RUN: usize = 64;

#[inline]
fn word(pixel: &[u8; 4]) -> u32 {
    u32::from_le_bytes(*pixel)
}

/// The same without transparency. A camera's megapixels take this way.
fn from_opaque(pixels: &[[u8; 4]], grey: &mut [u8]) {
    let (mut low, mut high) = ([[u8::MAX; 4]; RUN], [[0; 4]; RUN]);
    let mut tones = [0u32; RUN];
    for (run, grey) in pixels.chunks(RUN).zip(grey.chunks_mut(RUN)) {
        for ((pixel, grey), tones) in run.iter().zip(grey).zip(&mut tones) {
            let word = word(pixel);
            *grey = luminance([word as u8, (word >> 8) as u8, (word >> 16) as u8]);
            *tones = word & 0x00ff_ffff | u32::from(*grey) << 24;
        }
        let ends = low.as_flattened_mut().iter_mut().zip(high.as_flattened_mut());
        for ((low, high), tone) in ends.zip(bytemuck::must_cast_slice(&tones[..run.len()])) {
            (*low, *high) = ((*low).min(*tone), (*high).max(*tone));
        }
    }
    let mut ranges = Ranges::EMPTY;
    let seen = pixels.len().min(RUN);
    low[..seen].iter().chain(&high[..seen]).for_each(|tones| ranges.include(*tones));
    if let channel @ ..LUMINANCE = ranges.clearest() {
        grey.iter_mut()
            .zip(pixels)
            .for_each(|(grey, pixel)| *grey = (word(pixel) >> (8 * channel)) as u8);
    }
}

/// The median colour of the opaque pixels, if there are others and the opaque ones are nearly a rectangle.
fn card_colour(pixels: &[[u8; 4]]) -> Option<[u8; 3]> {
    let runs = || pixels.split(|pixel| pixel[3] < u8::MAX).filter(|run| !run.is_empty());
    let (count, longest, opaque) = runs().fold((0u64, 0, 0), |(count, longest, opaque), run| {
        (count + 1, longest.max(run.len() as u64), opaque + run.len() as u64)
    });
    // Rows that span the picture join into one run, so such a card is measured against the whole.
    let room = (count * longest).min(pixels.len() as u64);
    (opaque > 0 && opaque < pixels.len() as u64 && 20 * opaque >= 17 * room).then(|| {
        core::array::from_fn(|channel| {
            let below =
                |level: u8| runs().flatten().filter(|pixel| pixel[channel] < level).count() as u64;
            (0..8).rev().fold(0, |median, bit| {
                if 2 * below(median | 1 << bit) <= opaque { median | 1 << bit } else { median }
            })
        })
    })
}

const LUMINANCE: usize = 3;

/// Red, green, blue and luminance, on `paper`.
#[inline]
fn tones(pixel: [u8; 4], paper: [u8; 3]) -> [u8; 4] {
    let [red, green, blue] = core::array::from_fn(|channel| {
        let alpha = u16::from(pixel[3]);
        !(((u16::from(!pixel[channel]) * alpha + u16::from(!paper[channel]) * (255 - alpha)) / 255)
            as u8)
    });
    [red, green, blue, luminance([red, green, blue])]
}

struct Ranges {
    low: [u8; 4],
    high: [u8; 4],
}

impl Ranges {
    const EMPTY: Self = Self { low: [u8::MAX; 4], high: [0; 4] };

    #[inline]
    fn include(&mut self, tones: [u8; 4]) {
        self.low = core::array::from_fn(|tone| self.low[tone].min(tones[tone]));
        self.high = core::array::from_fn(|tone| self.high[tone].max(tones[tone]));
    }

    fn contrast(&self, tone: usize) -> u8 {
        self.high[tone].saturating_sub(self.low[tone])
    }

    fn clearest(&self) -> usize {
        // Luminance has the least noise, and a JPEG keeps it sharpest.
        let merit = |&tone: &usize| u16::from(self.contrast(tone)) << u8::from(tone == LUMINANCE);
        (0..4).max_by_key(merit).unwrap_or(LUMINANCE)
    }
}
