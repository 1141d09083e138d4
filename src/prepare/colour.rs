//! From colour and transparency to the grey that shows a symbol best.

use crate::error::{Result, same};

/// Writes one grey pixel for each red, green, blue and alpha pixel.
///
/// Transparent parts count as white paper, unless the symbol is drawn in one tone on transparency:
/// then its opacity is the picture, whatever its colour. The result is the luminance, or one colour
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
    let (mut on_paper, mut opaque) = (Ranges::EMPTY, Ranges::EMPTY);
    let mut most_transparent = u8::MAX;
    for &pixel in pixels {
        let tones = tones(pixel);
        on_paper.include(tones);
        most_transparent = most_transparent.min(pixel[3]);
        if pixel[3] == u8::MAX {
            opaque.include(tones);
        }
    }
    let is_stencil = most_transparent == 0 && opaque.contrast(opaque.clearest()) < 64;
    let tone = on_paper.clearest();
    for (grey, &pixel) in grey.iter_mut().zip(pixels) {
        *grey = if is_stencil { !pixel[3] } else { tones(pixel)[tone] };
    }
    Ok(())
}

const LUMINANCE: usize = 3;

/// Red, green, blue and luminance, on white paper.
#[inline]
fn tones([red, green, blue, alpha]: [u8; 4]) -> [u8; 4] {
    let [red, green, blue] =
        [red, green, blue].map(|level| 255 - u16::from(!level) * u16::from(alpha) / 255);
    [red, green, blue, (77 * red + 150 * green + 29 * blue) >> 8].map(|level| level as u8)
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
