//! Pictures in and out.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use image::{DynamicImage, GenericImageView, GrayImage, ImageDecoder, ImageReader, Rgb};
use ventral::Shape;
use ventral::host::MapBuf;

const MAX_MEGABYTES: u64 = 200;
const BOX_COLOUR: Rgb<u8> = Rgb([255, 40, 40]);

/// The picture as a viewer shows it: turned upright as its camera says.
pub fn read(path: &Path) -> Result<DynamicImage> {
    let decode = || {
        let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
        ensure!(
            decoder.total_bytes() <= MAX_MEGABYTES << 20,
            "its pixels take over {MAX_MEGABYTES} MB"
        );
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        Ok(image)
    };
    // The decoders' messages already repeat their causes.
    decode().map_err(|error| anyhow!("cannot read {} as a picture: {error}", path.display()))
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

pub fn to_map(image: &DynamicImage, colour: bool) -> Result<MapBuf<u8>> {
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
    Ok(MapBuf::from_fn(shape(template, 1), |y, x, _| {
        let (x, y) = (x as u32, y as u32);
        let kept = mask
            .as_ref()
            .is_none_or(|mask| mask[(x, y)][0] > brightest / 2 && mask[(x, y)][1] >= 128);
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
    let picture = GrayImage::from_fn(width as u32, height as u32, |x, y| {
        [255 - (255.0 * ((distances[y as usize * width + x as usize] - least) / range)) as u8]
            .into()
    });
    picture.save(path).with_context(|| format!("cannot write {}", path.display()))
}
