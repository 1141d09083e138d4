//! Pictures as maps, and a map as a picture.

use std::path::Path;

use anyhow::{Result, ensure};
use image::{DynamicImage, GenericImageView, GrayImage, RgbaImage, imageops};
use ventral::Shape;
use ventral::host::MapBuf;

use crate::picture;

const MAX_MEGABYTES: u64 = 200;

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
