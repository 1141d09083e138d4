//! Marking what was found on a picture, and saving that.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result};
use font8x8::{BASIC_FONTS, GREEK_FONTS, LATIN_FONTS, UnicodeFonts};
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::{DynamicImage, ImageFormat, Rgb, RgbImage, imageops};

const INK: Rgb<u8> = Rgb([230, 20, 20]);
const LETTERS: Rgb<u8> = Rgb([255; 3]);

/// `image` with a line around each outline, given as the x and y of its corners, and with its label
/// at the first of them.
pub fn marked<'a>(
    image: DynamicImage,
    marks: impl Iterator<Item = ([[f32; 2]; 4], &'a str)>,
) -> DynamicImage {
    let mut image = image.into_rgb8();
    let thickness = 1 + image.width().max(image.height()) / 1000;
    let dot = RgbImage::from_pixel(thickness, thickness, INK);
    for (corners, label) in marks {
        for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let steps = (to[0] - from[0]).abs().max((to[1] - from[1]).abs()).ceil().max(1.0);
            for step in 0..=steps as u32 {
                let [x, y] = [0, 1].map(|axis| {
                    let along = from[axis] + (to[axis] - from[axis]) * step as f32 / steps;
                    along.round() as i64 - i64::from(thickness / 2)
                });
                imageops::replace(&mut image, &dot, x, y);
            }
        }
        let [x, y] = corners[0].map(|at| at.round().max(0.0) as i64);
        imageops::replace(&mut image, &lettered(label, thickness), x, y);
    }
    image.into()
}

/// A letter that the font lacks is left blank.
fn lettered(text: &str, thickness: u32) -> RgbImage {
    let glyph = |c| BASIC_FONTS.get(c).or(LATIN_FONTS.get(c)).or(GREEK_FONTS.get(c));
    let glyphs: Vec<_> = text.chars().map(|letter| glyph(letter).unwrap_or_default()).collect();
    RgbImage::from_fn(8 * thickness * glyphs.len() as u32, 8 * thickness, |x, y| {
        let (x, y) = ((x / thickness) as usize, (y / thickness) as usize);
        if glyphs[x / 8][y] >> (x % 8) & 1 == 1 { LETTERS } else { INK }
    })
}

/// The bytes of a file in the format that `path` names.
pub fn encode(image: DynamicImage, path: &Path) -> Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    // Left to itself, the encoder writes PAM under all of these names.
    let netpbm = |subtype: fn(_) -> PnmSubtype, file| {
        PnmEncoder::new(file).with_subtype(subtype(SampleEncoding::Binary))
    };
    match extension.to_str() {
        Some("pbm") => {
            let mut bits = image.into_luma8();
            bits.iter_mut().for_each(|level| *level /= 128);
            bits.write_with_encoder(netpbm(PnmSubtype::Bitmap, &mut file))
        }
        Some("pgm") => {
            image.into_luma8().write_with_encoder(netpbm(PnmSubtype::Graymap, &mut file))
        }
        Some("ppm" | "pnm") => {
            image.into_rgb8().write_with_encoder(netpbm(PnmSubtype::Pixmap, &mut file))
        }
        _ => ImageFormat::from_path(path)
            .and_then(|format| image.into_rgb8().write_to(&mut file, format)),
    }
    .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(file.into_inner())
}
