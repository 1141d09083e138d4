//! Opening a picture, for the examples that read them.

#[path = "jpeg.rs"]
mod jpeg;

use std::fs::File;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

/// A picture in 8 bits, and how its camera says to turn it.
pub type Opened = (DynamicImage, Orientation);

/// One picture, whatever its depth.
#[allow(dead_code, reason = "not every example reads pictures singly")]
pub fn open(path: &Path, most_megabytes: u64) -> Result<Opened> {
    open_together([path], most_megabytes).map(|[opened]| opened)
}

/// Pictures whose levels stay comparable: those of 16 bits are all brought to 8 by one rule.
pub fn open_together<const N: usize>(
    paths: [&Path; N],
    most_megabytes: u64,
) -> Result<[Opened; N]> {
    let mut pictures = [(); N].map(|()| (DynamicImage::default(), Orientation::NoTransforms));
    for (picture, path) in pictures.iter_mut().zip(paths) {
        *picture = decode(path, most_megabytes)?;
    }
    let (mut darkest, mut brightest) = (u16::MAX, 0);
    for (image, _) in &mut pictures {
        let Some(levels) = deep_levels(image) else {
            // Only from black to white do the levels of deep pictures agree with this one's.
            darkest = 0;
            continue;
        };
        levels
            .for_each(|level| (darkest, brightest) = (darkest.min(*level), brightest.max(*level)));
    }
    let [black, white] = black_and_white(darkest, brightest).map(u32::from);
    for (image, _) in &mut pictures {
        let Some(levels) = deep_levels(image) else { continue };
        let stretch =
            |level: u16| (u32::from(level) - black) * u32::from(u16::MAX) / (white - black);
        levels.for_each(|level| *level = stretch(*level) as u16);
        *image = match (image.color().has_color(), image.color().has_alpha()) {
            (false, false) => image.to_luma8().into(),
            (false, true) => image.to_luma_alpha8().into(),
            (true, false) => image.to_rgb8().into(),
            (true, true) => image.to_rgba8().into(),
        };
    }
    Ok(pictures)
}

/// The samples of a 16-bit picture, without its opacity.
fn deep_levels(image: &mut DynamicImage) -> Option<impl Iterator<Item = &mut u16>> {
    let (samples, channels, levels): (&mut [u16], _, _) = match image {
        DynamicImage::ImageLuma16(pixels) => (pixels, 1, 1),
        DynamicImage::ImageLumaA16(pixels) => (pixels, 2, 1),
        DynamicImage::ImageRgb16(pixels) => (pixels, 3, 3),
        DynamicImage::ImageRgba16(pixels) => (pixels, 4, 3),
        _ => return None,
    };
    Some(samples.chunks_exact_mut(channels).flat_map(move |pixel| &mut pixel[..levels]))
}

/// Cameras put 8, 10, 12 or 14 bits into 16-bit files, and no header says which: white is the
/// first such limit that no level passes. A thermal camera's levels lie in a band so narrow that
/// this would leave few greys, and then the band is stretched.
fn black_and_white(darkest: u16, brightest: u16) -> [u16; 2] {
    const FEWEST_GREYS: u16 = 32;
    let limits = [0xff, 0x3ff, 0xfff, 0x3fff];
    let white = limits.into_iter().find(|limit| brightest <= *limit).unwrap_or(u16::MAX);
    let band = brightest.saturating_sub(darkest);
    if white > 0xff && band > 0 && band < white / 255 * FEWEST_GREYS {
        [darkest, brightest]
    } else {
        [0, white]
    }
}

fn decode(path: &Path, most_megabytes: u64) -> Result<(DynamicImage, Orientation)> {
    let decode = || {
        let reader = ImageReader::open(path)?.with_guessed_format()?;
        let is_jpeg = reader.format() == Some(ImageFormat::Jpeg);
        let mut decoder = reader.into_decoder()?;
        ensure!(
            decoder.total_bytes() <= most_megabytes << 20,
            "its pixels would take over {most_megabytes} MiB"
        );
        ensure!(!is_jpeg || jpeg::is_whole(File::open(path)?)?, "it is cut short");
        let orientation = decoder.orientation()?;
        Ok((DynamicImage::from_decoder(decoder)?, orientation))
    };
    // The decoders' messages already repeat their causes.
    decode().map_err(|error| {
        let unsupported = matches!(error.downcast_ref(), Some(ImageError::Unsupported(_)));
        anyhow!(
            "cannot read {} as a picture: {error}{}",
            path.display(),
            if unsupported { "; save it as PNG" } else { "" }
        )
    })
}
