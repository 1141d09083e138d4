//! A canvas's pixels, in the forms that `teach` gives to each preset.

use ventral::Result;
use ventral::prepare::{Format, Frame, grey_from_rgba};

#[derive(Default)]
pub struct Picture {
    width: usize,
    height: usize,
    /// The tone that shows a symbol best.
    grey: Vec<u8>,
    /// On white, if it has any colour.
    colour: Option<Vec<[u8; 3]>>,
}

impl Picture {
    pub fn of_rgba(pixels: &[[u8; 4]], width: usize, height: usize) -> Result<Self> {
        let mut grey = vec![0; width * height];
        grey_from_rgba(pixels, &mut grey)?;
        let is_coloured =
            |&[red, green, blue, alpha]: &[u8; 4]| alpha > 0 && [red, green] != [blue; 2];
        let colour = pixels.iter().any(is_coloured).then(|| pixels.iter().map(on_white).collect());
        Ok(Self { width, height, grey, colour })
    }

    pub fn symbol(&self) -> Result<Frame<'_>> {
        Frame::new(&self.grey, self.width, self.height, Format::Grey)
    }

    pub fn photograph(&self) -> Result<Frame<'_>> {
        let Some(colour) = &self.colour else { return self.symbol() };
        Frame::new(colour.as_flattened(), self.width, self.height, Format::Rgb888)
    }
}

fn on_white(&[red, green, blue, alpha]: &[u8; 4]) -> [u8; 3] {
    [red, green, blue].map(|level| !((u16::from(!level) * u16::from(alpha) / 255) as u8))
}
