//! Pictures in and out.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, GenericImageView, Rgb, RgbImage, RgbaImage, imageops};
use ventral::Shape;
use ventral::host::MapBuf;

use crate::picture;

const MAX_MEGABYTES: u64 = 200;
const BOX_COLOUR: Rgb<u8> = Rgb([255, 40, 40]);

/// The picture as a viewer shows it: turned upright as its camera says.
pub fn read(path: &Path) -> Result<DynamicImage> {
    let (mut image, orientation) = picture::open(path, MAX_MEGABYTES)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// The bundled photograph, and one coin from it.
pub fn sample() -> Result<(DynamicImage, DynamicImage)> {
    let photograph = image::load_from_memory(include_bytes!("../data/coins/coins.png"))?;
    Ok((photograph, image::load_from_memory(include_bytes!("../data/coins/coin.png"))?))
}

/// Grey pictures are often saved with three equal channels.
pub fn has_colour(image: &DynamicImage) -> bool {
    image.color().has_color()
        && image.pixels().any(|(_, _, pixel)| pixel[0] != pixel[1] || pixel[1] != pixel[2])
}

fn shape(image: &DynamicImage, channels: usize) -> Shape {
    Shape::new(image.height() as usize, image.width() as usize, channels)
}

/// Black or white, whichever stands out more from what is opaque in `image`.
pub fn backdrop(image: &DynamicImage) -> u8 {
    let pixels = image.color().has_alpha().then(|| image.pixels()).into_iter().flatten();
    let lightness: i64 =
        pixels.map(|(_, _, pixel)| (i64::from(pixel[1]) - 192) * i64::from(pixel[3])).sum();
    if lightness > 0 { 0 } else { 255 }
}

/// Transparent parts show the `backdrop`.
pub fn to_map(image: &DynamicImage, colour: bool, backdrop: u8) -> Result<MapBuf<u8>> {
    let flattened = image.color().has_alpha().then(|| {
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

/// The template's pixels that are mostly opaque, and in the brighter half of the mask if there is one.
pub fn mask(template: &DynamicImage, path: Option<&Path>) -> Result<MapBuf<u8>> {
    let mask = path.map(read).transpose()?.map(DynamicImage::into_luma_alpha8);
    let (width, height) = template.dimensions();
    ensure!(
        mask.as_ref().is_none_or(|mask| mask.dimensions() == (width, height)),
        "the mask must be {width} x {height} pixels, as the template is"
    );
    let brightest =
        mask.iter().flat_map(|mask| mask.pixels()).map(|pixel| pixel[0]).max().unwrap_or(0);
    // A mask drawn in black on transparency has only its opacity to go by.
    let is_stencil =
        brightest == 0 && mask.iter().flat_map(|mask| mask.pixels()).any(|pixel| pixel[1] < 128);
    Ok(MapBuf::from_fn(shape(template, 1), |y, x, _| {
        let (x, y) = (x as u32, y as u32);
        let kept = mask.as_ref().is_none_or(|mask| {
            (mask[(x, y)][0] > brightest / 2 || is_stencil) && mask[(x, y)][1] >= 128
        });
        u8::from(kept && template.get_pixel(x, y)[3] >= 128)
    })?)
}

/// Each box is the x and y of its corner, and its shape.
pub fn save_with_boxes(
    image: DynamicImage,
    boxes: impl Iterator<Item = (usize, usize, Shape)>,
    path: &Path,
) -> Result<()> {
    let mut image = image.into_rgb8();
    let thickness = 1 + image.width().max(image.height()) as usize / 1000;
    for (left, top, Shape { height, width, .. }) in boxes {
        for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
            if x.min(y).min(width - 1 - x).min(height - 1 - y) < thickness {
                image.put_pixel((left + x) as u32, (top + y) as u32, BOX_COLOUR);
            }
        }
    }
    image.save(path).with_context(|| format!("cannot write {}", path.display()))
}

pub fn save_distances(map: &MapBuf<f32>, path: &Path) -> Result<()> {
    let (Shape { height, width, .. }, distances) = (map.shape(), map.as_slice());
    let least = distances.iter().copied().fold(f32::MAX, f32::min);
    let range = distances.iter().map(|distance| distance - least).fold(f32::MIN_POSITIVE, f32::max);
    let picture = RgbImage::from_fn(width as u32, height as u32, |x, y| {
        [255 - (255.0 * ((distances[y as usize * width + x as usize] - least) / range)) as u8; 3]
            .into()
    });
    picture.save(path).with_context(|| format!("cannot write {}", path.display()))
}
