//! Pictures in and out.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::{DynamicImage, GenericImageView, GrayImage, ImageFormat, Rgb, RgbaImage, imageops};
use ventral::Shape;
use ventral::host::MapBuf;

use crate::picture;

const MAX_MEGABYTES: u64 = 200;
const OUTLINE_COLOUR: Rgb<u8> = Rgb([255, 40, 40]);

/// The pictures as a viewer shows them: turned upright as their camera says.
pub fn read<const N: usize>(paths: [&Path; N]) -> Result<[DynamicImage; N]> {
    Ok(picture::open_together(paths, MAX_MEGABYTES)?.map(|(mut image, orientation)| {
        image.apply_orientation(orientation);
        image
    }))
}

/// The bundled photograph, and one coin from it.
pub fn sample() -> Result<[DynamicImage; 2]> {
    let photograph = image::load_from_memory(include_bytes!("../data/coins/coins.png"))?;
    Ok([photograph, image::load_from_memory(include_bytes!("../data/coins/coin.png"))?])
}

/// Grey pictures are often saved with three equal channels.
pub fn has_colour(image: &DynamicImage) -> bool {
    image.color().has_color()
        && image.pixels().any(|(_, _, pixel)| pixel[0] != pixel[1] || pixel[1] != pixel[2])
}

fn shape(image: &DynamicImage, channels: usize) -> Shape {
    Shape::new(image.height() as usize, image.width() as usize, channels)
}

/// What shows through `image`, if anything does: black or white, whichever stands out more from it.
pub fn backdrop(image: &DynamicImage) -> Option<u8> {
    let pixels = || image.color().has_alpha().then(|| image.pixels()).into_iter().flatten();
    let first = pixels().next()?.2[3];
    let lightness: i64 =
        pixels().map(|(_, _, pixel)| (i64::from(pixel[1]) - 192) * i64::from(pixel[3])).sum();
    pixels().any(|(_, _, pixel)| pixel[3] != first).then_some(if lightness > 0 { 0 } else { 255 })
}

/// Transparent parts show the `backdrop`, if there is one.
pub fn to_map(image: &DynamicImage, colour: bool, backdrop: Option<u8>) -> Result<MapBuf<u8>> {
    let flattened = backdrop.filter(|_| image.color().has_alpha()).map(|backdrop| {
        let mut paper = RgbaImage::from_pixel(
            image.width(),
            image.height(),
            [backdrop, backdrop, backdrop, 255].into(),
        );
        imageops::overlay(&mut paper, image, 0, 0);
        DynamicImage::from(paper)
    });
    let image = flattened.as_ref().unwrap_or(image);
    let pixels = if colour { image.to_rgb8().into_raw() } else { image.to_luma8().into_raw() };
    Ok(MapBuf::from_vec(pixels, shape(image, if colour { 3 } else { 1 }))?)
}

/// Half the opacity that is usual in `image`: the median, with each pixel weighing its opacity.
fn half_opaque(image: &DynamicImage) -> u8 {
    let mut weights = [0u64; 256];
    image.pixels().for_each(|(_, _, pixel)| weights[usize::from(pixel[3])] += u64::from(pixel[3]));
    let (total, mut below) = (weights.iter().sum::<u64>(), 0);
    let usual = weights.iter().position(|weight| {
        below += weight;
        2 * below >= total
    });
    usual.unwrap_or(0) as u8 / 2 + 1
}

/// The template's pixels that are at least half as opaque as is usual in it, and in the brighter half
/// of the mask if there is one.
pub fn mask(template: &DynamicImage, path: Option<&Path>) -> Result<MapBuf<u8>> {
    let mask = path.map(|path| read([path])).transpose()?;
    let (opaque, mask_opaque) =
        (half_opaque(template), mask.as_ref().map_or(0, |[mask]| half_opaque(mask)));
    let mask = mask.map(|[mask]| mask.into_luma_alpha8());
    let (width, height) = template.dimensions();
    ensure!(
        mask.as_ref().is_none_or(|mask| mask.dimensions() == (width, height)),
        "the mask must be {width} x {height} pixels, as the template is"
    );
    let brightest =
        mask.iter().flat_map(|mask| mask.pixels()).map(|pixel| pixel[0]).max().unwrap_or(0);
    // A mask drawn in black on transparency has only its opacity to go by.
    let is_stencil = brightest == 0
        && mask.iter().flat_map(|mask| mask.pixels()).any(|pixel| pixel[1] < mask_opaque);
    Ok(MapBuf::from_fn(shape(template, 1), |y, x, _| {
        let (x, y) = (x as u32, y as u32);
        let kept = mask.as_ref().is_none_or(|mask| {
            (mask[(x, y)][0] > brightest / 2 || is_stencil) && mask[(x, y)][1] >= mask_opaque
        });
        u8::from(kept && template.get_pixel(x, y)[3] >= opaque)
    })?)
}

/// `image` with a line around each outline, given as the x and y of its corners.
pub fn with_outlines(
    image: DynamicImage,
    outlines: impl Iterator<Item = [[f32; 2]; 4]>,
) -> DynamicImage {
    let mut image = image.into_rgb8();
    let thickness = 1 + image.width().max(image.height()) / 1000;
    for corners in outlines {
        for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let steps = (to[0] - from[0]).abs().max((to[1] - from[1]).abs()).ceil().max(1.0);
            for step in 0..=steps as u32 {
                let [x, y] = [0, 1].map(|axis| {
                    let along = from[axis] + (to[axis] - from[axis]) * step as f32 / steps;
                    along.round() as i64 - i64::from(thickness / 2)
                });
                let dot = image::RgbImage::from_pixel(thickness, thickness, OUTLINE_COLOUR);
                imageops::replace(&mut image, &dot, x, y);
            }
        }
    }
    image.into()
}

/// The least distance in white and the greatest in black.
pub fn from_distances(map: &MapBuf<f32>) -> DynamicImage {
    let (Shape { height, width, .. }, distances) = (map.shape(), map.as_slice());
    let least = distances.iter().copied().fold(f32::MAX, f32::min);
    let range = distances.iter().map(|distance| distance - least).fold(f32::MIN_POSITIVE, f32::max);
    let picture = GrayImage::from_fn(width as u32, height as u32, |x, y| {
        [255 - (255.0 * ((distances[y as usize * width + x as usize] - least) / range)) as u8]
            .into()
    });
    picture.into()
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
