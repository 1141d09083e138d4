//! The command as users type it.

use std::fs;
use std::path::Path;

use clap::Parser;
use image::{DynamicImage, GrayAlphaImage, ImageBuffer, Luma, imageops};

use crate::{Arguments, pictures};

fn sample() -> [DynamicImage; 2] {
    pictures::sample().unwrap()
}

/// The lines printed for the pictures, which are saved in `folder`.
fn search_in(
    folder: &Path,
    pictures: [&DynamicImage; 2],
    options: &[&str],
) -> anyhow::Result<Vec<String>> {
    let [image, sought] = ["image.png", "template.png"].map(|name| folder.join(name));
    pictures[0].save(&image)?;
    pictures[1].save(&sought)?;
    let files = ["search", image.to_str().unwrap(), sought.to_str().unwrap()];
    let mut out = Vec::new();
    Arguments::try_parse_from(files.iter().chain(options))?.run(&mut out)?;
    Ok(String::from_utf8(out)?.lines().map(String::from).collect())
}

/// The lines printed for the bundled photograph and this template.
fn search(template: &DynamicImage, options: &[&str]) -> anyhow::Result<Vec<String>> {
    search_in(tempfile::tempdir()?.path(), [&sample()[0], template], options)
}

#[test]
fn the_coin_is_found_however_it_is_saved() {
    let [_, coin] = sample();
    let mut cut_out = coin.to_rgba8();
    cut_out.pixels_mut().take(300).for_each(|pixel| pixel.0 = [0; 4]);
    for template in [coin.to_rgb8().into(), coin.to_luma16().into(), cut_out.into(), coin] {
        assert_eq!(search(&template, &[]).unwrap(), ["77\t170\t0"]);
    }
}

#[test]
fn poses_counts_and_thresholds() {
    let [_, coin] = sample();
    let turned = search(&coin.rotate90(), &["--angles", "-90,0,45", "--scales", "1,1.2"]);
    assert_eq!(turned.unwrap(), ["77\t170\t0\t-90\t1"]);
    assert_eq!(search(&coin, &["-k", "5", "--p", "inf"]).unwrap().len(), 5);
    assert_eq!(search(&coin.brighten(20), &["--threshold", "0.01"]).unwrap().len(), 0);
    assert_eq!(
        search(&coin.brighten(20), &["--threshold", "0.01", "--correlation"]).unwrap().len(),
        1
    );
}

#[test]
fn a_range_gives_the_pose_and_the_centre() {
    let piece = sample()[0].crop_imm(70, 165, 120, 60);
    let columns = |template: &DynamicImage, options: &[&str]| -> Vec<f32> {
        search(template, options).unwrap()[0]
            .split('\t')
            .map(|each| each.parse().unwrap())
            .collect()
    };
    for (angles, angle) in [("0..360", 270.0), ("-100..-75", -90.0)] {
        let found =
            columns(&piece.rotate90().brighten(20), &["--angles", angles, "--scales", "0.8..1.25"]);
        let expected = [70.0, 165.0, 0.0, angle, 1.0, 129.5, 194.5];
        assert_eq!(found.len(), expected.len());
        assert!(
            found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.05),
            "{found:?}"
        );
    }
    let mut absent = piece.to_luma8();
    absent
        .enumerate_pixels_mut()
        .for_each(|(x, y, pixel)| pixel[0] = (x / 9 * 67 + y / 7 * (y / 7) * 41) as u8);
    assert!(columns(&absent.clone().into(), &["--angles", "0..360"])[2] > 0.55);
    assert!(
        search(&absent.into(), &["--angles", "0..360", "--threshold", "0.4"]).unwrap().is_empty()
    );
}

#[test]
fn faults_are_named() {
    let [_, coin] = sample();
    for (options, cause) in [
        (["--p", "0.5"], "p must be at least 1"),
        (["--scales", "9"], "the template's height is 450"),
        (["--scales", "100"], "above the limit"),
        (["--mask", "missing.png"], "missing.png"),
        (["--angles", "350..10"], "start at its lower end"),
        (["--angles", "0..90,180"], "cannot be mixed"),
        (["--angles", "0...5"], "two dots"),
        (["--scales", "0..2"], "between 0.1 and 10"),
        (["--angles=0..360", "--p=1"], "a range compares edges"),
    ] {
        let message = format!("{:#}", search(&coin, &options).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn ink_on_transparency_stands_out_in_black_and_in_white() {
    for ink in [0, 255] {
        let image =
            image::RgbaImage::from_fn(2, 1, |x, _| [ink, ink, ink, 255 * x as u8].into()).into();
        let map = pictures::to_map(&image, false, pictures::backdrop(&image)).unwrap();
        assert_eq!(map.as_slice(), [!ink, ink]);
    }
}

#[test]
fn few_bits_in_16_bit_files_give_the_answer_of_8_bits() {
    let folder = tempfile::tempdir().unwrap();
    let photograph = sample()[0].to_luma8();
    // 10 bits, 12 bits, a thermal camera's narrow band, and all 16.
    for (gain, offset) in [(4, 0), (16, 0), (1, 29_000), (257, 0)] {
        let deep = ImageBuffer::<Luma<u16>, _>::from_fn(384, 303, |x, y| {
            [gain * u16::from(photograph[(x, y)][0]) + offset].into()
        });
        // This piece is dark enough to pass for fewer bits.
        let piece = imageops::crop_imm(&deep, 20, 285, 16, 16).to_image();
        let found = search_in(folder.path(), [&deep.into(), &piece.into()], &[]).unwrap();
        assert_eq!(found, ["20\t285\t0"]);
        let [read] = pictures::read([&folder.path().join("image.png")]).unwrap();
        let mut pairs = read.as_bytes().iter().zip(photograph.as_raw());
        assert!(pairs.all(|(read, level)| read.abs_diff(*level) <= 4));
    }
}

#[test]
fn transparent_margins_overhang_and_translucent_templates_count() {
    let photograph = sample()[0].to_luma8();
    for (left, top, alpha) in [(-8, 32, 255), (360, 279, 255), (-8, -8, 100), (77, 170, 1)] {
        let icon = GrayAlphaImage::from_fn(32, 32, |x, y| {
            let at = |corner: i32, offset: u32| offset.wrapping_add_signed(corner);
            match (x, y) {
                (8..24, 8..24) => [photograph[(at(left, x), at(top, y))][0], alpha].into(),
                _ => [0; 2].into(),
            }
        });
        assert_eq!(search(&icon.into(), &[]).unwrap(), [format!("{left}\t{top}\t0")]);
    }
}

#[test]
fn outputs_have_the_format_that_they_name_and_are_never_inputs() {
    let (folder, [image, coin]) = (tempfile::tempdir().unwrap(), sample());
    let path = |name| folder.path().join(name).to_str().unwrap().to_owned();
    let run = |options: &[&str]| search_in(folder.path(), [&image, &coin], options);
    for option in ["--map", "--draw"] {
        for (name, magic) in [("x.pbm", "P4"), ("x.PGM", "P5"), ("x.ppm", "P6"), ("x.gif", "GIF")] {
            run(&[option, &path(name)]).unwrap();
            assert!(fs::read(path(name)).unwrap().starts_with(magic.as_bytes()), "{name}");
        }
        for (name, input) in [("image.png", &image), ("template.png", &coin)] {
            assert!(format!("{:#}", run(&[option, &path(name)]).unwrap_err()).contains("input"));
            assert_eq!(&image::open(path(name)).unwrap(), input);
        }
        fs::write(path("notes.txt"), "kept").unwrap();
        assert!(run(&[option, &path("notes.txt")]).is_err());
        assert_eq!(fs::read(path("notes.txt")).unwrap(), b"kept");
    }
    assert!(run(&["--map", &path("y.png"), "--draw", &path("y.png")]).is_err());
}
