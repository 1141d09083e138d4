//! Opening a picture, for the examples that read them.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

/// The picture, and how its camera says to turn it.
pub fn open(path: &Path, most_megabytes: u64) -> Result<(DynamicImage, Orientation)> {
    let decode = || {
        let reader = ImageReader::open(path)?.with_guessed_format()?;
        let is_jpeg = reader.format() == Some(ImageFormat::Jpeg);
        let mut decoder = reader.into_decoder()?;
        ensure!(
            decoder.total_bytes() <= most_megabytes << 20,
            "its pixels would take over {most_megabytes} MiB"
        );
        ensure!(!is_jpeg || jpeg_is_whole(path)?, "it is cut short");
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

/// The JPEG decoder paints what is missing grey without a word, so look for the end marker, after
/// the header segments, where a thumbnail may have one of its own.
fn jpeg_is_whole(path: &Path) -> Result<bool> {
    let (mut file, mut segment) = (BufReader::new(File::open(path)?), [0; 4]);
    file.seek_relative(2)?;
    while let (Ok(()), [0xff, 0xc0..=0xcf | 0xdb..=0xfe, high, low]) =
        (file.read_exact(&mut segment), segment)
    {
        file.seek_relative(i64::from(u16::from_be_bytes([high, low]).saturating_sub(2)))?;
    }
    let mut previous = 0;
    Ok(file
        .bytes()
        .map_while(Result::ok)
        .any(|byte| [std::mem::replace(&mut previous, byte), byte] == [0xff, 0xd9]))
}
