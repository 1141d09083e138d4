//! The command as users type it.

use clap::Parser;
use image::DynamicImage;

use crate::{Arguments, pictures};

/// The lines printed for the bundled photograph and this template.
fn search(template: &DynamicImage, options: &[&str]) -> anyhow::Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    let [image, sought] = ["image.png", "template.png"].map(|name| folder.path().join(name));
    pictures::sample()?.0.save(&image)?;
    template.save(&sought)?;
    let files = ["search", image.to_str().unwrap(), sought.to_str().unwrap()];
    let mut out = Vec::new();
    Arguments::try_parse_from(files.iter().chain(options))?.run(&mut out)?;
    Ok(String::from_utf8(out)?.lines().map(String::from).collect())
}

#[test]
fn the_coin_is_found_however_it_is_saved() {
    let coin = pictures::sample().unwrap().1;
    let mut cut_out = coin.to_rgba8();
    cut_out.pixels_mut().take(300).for_each(|pixel| pixel.0 = [0; 4]);
    for template in [coin.to_rgb8().into(), coin.to_luma16().into(), cut_out.into(), coin] {
        assert_eq!(search(&template, &[]).unwrap(), ["77\t170\t0"]);
    }
}

#[test]
fn poses_counts_and_thresholds() {
    let coin = pictures::sample().unwrap().1;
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
fn faults_are_named() {
    let coin = pictures::sample().unwrap().1;
    for (options, cause) in [
        (["--p", "0.5"], "p must be at least 1"),
        (["--scales", "9"], "the template's height is 450"),
        (["--scales", "100"], "above the limit"),
        (["--mask", "missing.png"], "missing.png"),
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
