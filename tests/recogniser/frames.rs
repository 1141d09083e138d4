//! Frames in cameras' formats.

use proptest::prelude::*;
use ventral::prepare::{Format, Frame};
use ventral::recognise::{Photo, Preset};
use ventral::{AsMap, Random, Recogniser, Standard, Tiny};

use crate::common::{cases, same_on_every_backend};
use crate::{SYMBOLS, drawn, scratch};

const FORMATS: [Format; 4] = [Format::Rgb888, Format::Rgb565Le, Format::Rgb565Be, Format::Yuyv];

fn encoded(pixels: &[[u8; 3]], format: Format) -> Vec<u8> {
    let packed =
        |[r, g, b]: [u8; 3]| u16::from(r >> 3) << 11 | u16::from(g >> 2) << 5 | u16::from(b >> 3);
    let yuv = |pixel: [u8; 3]| {
        let [r, g, b] = pixel.map(f32::from);
        let y = 0.299 * r + 0.587 * g + 0.114 * b;
        [y, 128.0 + (b - y) / 1.772, 128.0 + (r - y) / 1.402].map(|value| value.round() as u8)
    };
    let bytes = |(index, &pixel): (usize, &[u8; 3])| match format {
        Format::Rgb565Le => packed(pixel).to_le_bytes().to_vec(),
        Format::Rgb565Be => packed(pixel).to_be_bytes().to_vec(),
        Format::Yuyv => vec![yuv(pixel)[0], yuv(pixels[index & !1])[1 + index % 2]],
        _ => pixel.to_vec(),
    };
    pixels.iter().enumerate().flat_map(bytes).collect()
}

/// Orange on blue, 80 pixels a side.
fn coloured(name: &str, centre: [usize; 2], radius: usize) -> Vec<[u8; 3]> {
    let ink = drawn(name, 80, centre, radius);
    ink.as_slice().iter().map(|&ink| if ink > 0 { [240, 170, 40] } else { [30, 50, 120] }).collect()
}

#[test]
fn a_region_in_every_format_gets_the_label_of_the_picture() {
    fn check<P: Preset<'static> + Default>() {
        let mut recogniser = Recogniser::<P>::new().on_heap();
        let mut scratch = scratch(&recogniser);
        for name in SYMBOLS {
            let bytes = encoded(&coloured(name, [40, 40], 26), Format::Rgb888);
            recogniser
                .learn(&Frame::new(&bytes, 80, 80, Format::Rgb888).unwrap(), name, &mut scratch)
                .unwrap();
        }
        for (name, format) in
            SYMBOLS.into_iter().flat_map(|name| FORMATS.map(|format| (name, format)))
        {
            let mut pixels = coloured(name, [30, 51], 13);
            pixels[80 * 60..].fill([255; 3]);
            let bytes = encoded(&pixels, format);
            let region =
                Frame::new(&bytes, 80, 80, format).unwrap().region(31, 10, 40, 40).unwrap();
            let found = recogniser.classify(&region, &mut scratch).unwrap().known();
            assert_eq!(found.map(|found| found.label), Some(name), "{} in {format:?}", P::NAME);
        }
    }
    check::<Photo>();
    check::<Standard>();
    check::<Tiny>();
}

#[test]
fn colours_are_decoded_in_an_odd_region_with_padded_rows() {
    let pixels = [[255, 0, 0], [255, 0, 0], [20, 200, 90], [20, 200, 90]];
    for format in FORMATS {
        let row = encoded(&pixels, format);
        let bytes = [&[9; 13][..row.len() + 1], &row].concat();
        let frame = Frame::strided(&bytes, 4, 2, format, row.len() + 1)
            .unwrap()
            .region(1, 1, 2, 1)
            .unwrap();
        for (x, expected) in pixels[1..3].iter().enumerate() {
            let found = frame.rgb(x, 0);
            assert!((0..3).all(|at| found[at].abs_diff(expected[at]) < 6), "{format:?}: {found:?}");
        }
    }
}

#[test]
fn grey_in_colour_is_described_as_grey_is() {
    fn check<P: Preset<'static> + Default>() {
        let recogniser = Recogniser::<P>::new();
        for side in [28, 300] {
            let grey = drawn("zed", side, [side / 2; 2], side / 3);
            let colour = Vec::from_iter(grey.as_slice().iter().flat_map(|&level| [level; 3]));
            let frames =
                [Frame::of_map(grey.view()), Frame::new(&colour, side, side, Format::Rgb888)];
            let [a, b] = frames.map(|frame| {
                recogniser.features(&frame.unwrap(), &mut scratch(&recogniser)).unwrap().to_vec()
            });
            assert!(a == b, "{}", P::NAME);
        }
    }
    check::<Photo>();
    check::<Standard>();
    check::<Tiny>();
}

#[test]
fn bad_frames_are_refused() {
    let bytes = [0; 24];
    for (frame, cause) in [
        (Frame::new(&bytes, 4, 2, Format::Rgb565Le), "length"),
        (Frame::new(&bytes, 3, 4, Format::Yuyv), "even"),
        (Frame::new(&[], 0, 0, Format::Grey), "no elements"),
        (Frame::new(&[0; 16_385], 16_385, 1, Format::Grey), "limit"),
        (Frame::strided(&bytes, 4, 2, Format::Rgb888, 11), "stride"),
        (Frame::new(&bytes, 6, 4, Format::Grey).unwrap().region(2, 0, usize::MAX, 1), "right edge"),
    ] {
        assert!(frame.unwrap_err().to_string().contains(cause), "{cause}");
    }
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn resizing_averages_or_interpolates(
        (width, height) in prop_oneof![9 => (1usize..150, 1usize..40), 1 => (Just(16_384usize), 1usize..3)],
        seed: u64,
    ) {
        let random = &mut Random::new(seed);
        let bytes = Vec::from_iter((0..width * height).map(|_| random.below(256) as u8));
        let found = same_on_every_backend(|| {
            let mut square = [[0; 12]; 12];
            Frame::new(&bytes, width, height, Format::Grey).unwrap().resize(&mut square);
            square
        });
        let weights = |index: usize, lines: usize| {
            let length = (lines as f64 / 12.0).max(1.0);
            let start = ((index as f64 + 0.5) * lines as f64 / 12.0 - length / 2.0).clamp(0.0, lines as f64 - length);
            let covered = move |place: usize| (place as f64 - start).clamp(0.0, length) / length;
            (start as usize..lines.min((start + length) as usize + 1)).map(move |line| (line, covered(line + 1) - covered(line)))
        };
        for (y, x) in (0..144).map(|at| (at / 12, at % 12)) {
            let along = |row: usize| weights(x, width).map(|(column, weight)| weight * f64::from(bytes[row * width + column])).sum::<f64>();
            let expected: f64 = weights(y, height).map(|(row, weight)| weight * along(row)).sum();
            // Beyond 256 pixels to one, the weights run out and it samples.
            let tolerance = if width > 150 { 25.0 } else { 4.0 };
            prop_assert!((f64::from(found[y][x]) - expected).abs() < tolerance);
        }
    }
}
