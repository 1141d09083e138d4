//! Pictures, as people have them.

use std::path::Path;

use anyhow::Result;
use image::{DynamicImage, GrayImage, RgbImage};
use ventral::prepare::{Format, Frame, grey_from_rgba};

use crate::picture;

/// Larger pictures are scaled down to this, which is far more than a recogniser looks at.
pub const LONGEST_SIDE: u32 = 4096;

#[derive(Debug)]
pub struct Picture {
    /// The tone that shows a symbol best.
    pub grey: GrayImage,
    /// On white, if it has any colour.
    pub colour: Option<RgbImage>,
}

impl Picture {
    /// Turned upright as its camera says, with no side above `longest_side`.
    pub fn read(path: &Path, longest_side: u32) -> Result<Self> {
        let (mut image, orientation) = picture::open(path, 512)?;
        if image.width().max(image.height()) > longest_side {
            image = image.thumbnail(longest_side, longest_side);
        }
        image.apply_orientation(orientation);
        let (width, height) = (image.width(), image.height());
        let (rgba, on_white) = match image {
            DynamicImage::ImageLuma8(grey) => return Ok(Self { grey, colour: None }),
            DynamicImage::ImageRgb8(colour) => {
                let opaque = |&[red, green, blue]: &[u8; 3]| [red, green, blue, u8::MAX];
                (
                    Vec::from_iter(colour.as_chunks().0.iter().map(opaque)).into_flattened(),
                    colour.into_raw(),
                )
            }
            other => {
                let rgba = other.into_rgba8().into_raw();
                let on_white = rgba.as_chunks().0.iter().map(|&[red, green, blue, alpha]| {
                    [red, green, blue]
                        .map(|level| !((u16::from(!level) * u16::from(alpha) / 255) as u8))
                });
                let on_white = Vec::from_iter(on_white).into_flattened();
                (rgba, on_white)
            }
        };
        let (pixels, mut grey) = (rgba.as_chunks().0, GrayImage::new(width, height));
        grey_from_rgba(pixels, &mut grey)?;
        let has_colour =
            pixels.iter().any(|&[red, green, blue, alpha]| alpha > 0 && [red, green] != [blue; 2]);
        Ok(Self {
            grey,
            colour: RgbImage::from_raw(width, height, on_white).filter(|_| has_colour),
        })
    }

    /// The height and the width.
    pub fn size(&self) -> [usize; 2] {
        [self.grey.height(), self.grey.width()].map(|side| side as usize)
    }

    pub fn symbol(&self) -> ventral::Result<Frame<'_>> {
        Frame::new(&self.grey, self.size()[1], self.size()[0], Format::Grey)
    }

    pub fn photograph(&self) -> ventral::Result<Frame<'_>> {
        match &self.colour {
            Some(colour) => Frame::new(colour, self.size()[1], self.size()[0], Format::Rgb888),
            None => self.symbol(),
        }
    }

    pub fn is_flat(&self) -> bool {
        self.grey.iter().all(|level| level.abs_diff(self.grey[(0, 0)][0]) < 3)
    }

    pub fn thumbnail(&self, side: u32) -> DynamicImage {
        let whole =
            self.colour.clone().map_or_else(|| self.grey.clone().into(), DynamicImage::from);
        if whole.width().max(whole.height()) > side { whole.thumbnail(side, side) } else { whole }
    }
}
