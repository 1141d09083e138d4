//! Maps as images inside the page.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, Render, html};
use ventral::host::MapBuf;
use ventral::{AsMap, Element, Shape};

/// The colours of evenly spaced values from 0 to 1.
#[derive(Clone, Copy)]
pub struct Palette(&'static [[u8; 3]]);

impl Palette {
    pub const INK: Self = Self(&[[244, 245, 247], [17, 24, 39]]);
    pub const HEAT: Self =
        Self(&[[16, 24, 64], [31, 96, 150], [62, 168, 160], [190, 222, 140], [255, 250, 220]]);
    pub const SIGNED: Self =
        Self(&[[5, 70, 140], [110, 170, 215], [247, 247, 247], [240, 150, 110], [165, 20, 35]]);

    fn colour(self, value: f32) -> [u8; 3] {
        let place = value.clamp(0.0, 1.0) * (self.0.len() - 1) as f32;
        let below = (place as usize).min(self.0.len() - 2);
        std::array::from_fn(|channel| {
            let [from, to] = [below, below + 1].map(|stop| f32::from(self.0[stop][channel]));
            (from + (to - from) * (place - below as f32)).round() as u8
        })
    }

    /// A bar of the colours between the values that its ends stand for.
    pub fn legend(self, low: &str, high: &str) -> Markup {
        let stops: Vec<_> = self.0.iter().map(|[r, g, b]| format!("rgb({r} {g} {b})")).collect();
        let style = format!("background: linear-gradient(to right, {})", stops.join(", "));
        html! { div.scale { (low) span style=(style) {} (high) } }
    }
}

/// A map with square pixels and a label, which may be empty, below it.
pub struct Picture {
    png: Vec<u8>,
    width: usize,
    label: String,
}

impl Picture {
    /// Values from 0 to 1, `width` pixels wide on the page. Channels lie side by side.
    pub fn new(map: &impl AsMap<Element: Element>, palette: Palette, width: usize) -> Result<Self> {
        let map = map.view();
        let shape @ Shape { height, .. } = map.shape();
        let colours = map.rows().flatten().flat_map(|value| palette.colour(value.to_real()));
        let mut png = Vec::new();
        let mut encoder =
            png::Encoder::new(&mut png, shape.row_len().try_into()?, height.try_into()?);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(&colours.collect::<Vec<_>>())?;
        Ok(Self { png, width, label: String::new() })
    }

    /// Values of either sign, with the largest magnitude at an end of the palette.
    pub fn signed(map: &MapBuf<f32>, width: usize) -> Result<Self> {
        let reach =
            map.as_slice().iter().fold(f32::MIN_POSITIVE, |reach, value| reach.max(value.abs()));
        let values = map.as_slice().iter().map(|value| 0.5 + 0.5 * value / reach).collect();
        Self::new(&MapBuf::from_vec(values, map.shape())?, Palette::SIGNED, width)
    }

    pub fn label(self, label: impl ToString) -> Self {
        Self { label: label.to_string(), ..self }
    }
}

impl Render for Picture {
    fn render(&self) -> Markup {
        let source = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(&self.png));
        html! { div.picture { img src=(source) width=(self.width) alt=(self.label); (self.label) } }
    }
}

/// A panel of pictures in rows of `columns`.
pub fn gallery(
    title: &str,
    columns: usize,
    pictures: impl IntoIterator<Item = Result<Picture>>,
) -> Result<Markup> {
    Ok(html! {
        div.panel {
            h3 { (title) }
            div.gallery style={ "grid-template-columns: repeat(" (columns) ", auto)" } {
                @for picture in pictures { (picture?) }
            }
        }
    })
}
