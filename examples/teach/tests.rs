//! The commands, on pictures as cameras, scanners and drawing programs save them.

use std::fs;
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageEncoder, Rgba, RgbaImage};
use tempfile::{TempDir, tempdir};
use ventral::Random;

use super::*;

const SYMBOLS: [&str; 4] = ["down", "ring", "tick", "up"];
const BLACK: [u8; 4] = [0, 0, 0, 255];
const WHITE: [u8; 4] = [255; 4];

/// Whether a point from -1 to 1 is inked.
fn is_inked(symbol: &str, x: f32, y: f32) -> bool {
    let near = |[x0, y0, x1, y1]: [f32; 4]| {
        let (dx, dy) = (x1 - x0, y1 - y0);
        let along = (((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
        (x - x0 - along * dx).hypot(y - y0 - along * dy) < 0.1
    };
    match symbol {
        "up" => [[0.0, 0.9, 0.0, -0.9], [-0.6, -0.3, 0.0, -0.9], [0.6, -0.3, 0.0, -0.9]]
            .into_iter()
            .any(near),
        "down" => is_inked("up", x, -y),
        "tick" => [[-0.9, 0.1, -0.3, 0.8], [-0.3, 0.8, 0.9, -0.8]].into_iter().any(near),
        "ring" => (x.hypot(y) - 0.8).abs() < 0.1,
        _ => x.abs() < 0.9 && y.abs() < 0.9 && (3.0 * x).rem_euclid(2.0) < 1.0,
    }
}

/// `[width, height, x, y, radius]`, in pixels.
fn draw(
    symbol: &str,
    [width, height, x0, y0, radius]: [u32; 5],
    ink: [u8; 4],
    paper: [u8; 4],
) -> RgbaImage {
    let unit = |at: u32, centre: u32| (at as f32 - centre as f32) / radius as f32;
    RgbaImage::from_fn(width, height, |x, y| {
        Rgba(if is_inked(symbol, unit(x, x0), unit(y, y0)) { ink } else { paper })
    })
}

pub fn plain(symbol: &str) -> RgbaImage {
    draw(symbol, [64, 64, 32, 32, 26], BLACK, WHITE)
}

/// Runs a command line in which `@` stands for the folder, and returns what it printed.
pub fn teach(folder: &TempDir, arguments: &str) -> Result<String> {
    let words = arguments.split(' ').map(|word| word.replace('@', folder.path().to_str().unwrap()));
    let mut out = Vec::new();
    Command::try_parse_from(["teach".to_owned()].into_iter().chain(words))?.run(&mut out)?;
    Ok(String::from_utf8(out)?)
}

pub fn label(folder: &TempDir, arguments: &str) -> String {
    teach(folder, &format!("classify --model @/model {arguments}"))
        .unwrap()
        .split('\t')
        .nth(1)
        .unwrap()
        .to_owned()
}

/// A model of one plain picture of each symbol, learnt among stray files.
pub fn taught() -> TempDir {
    let folder = tempdir().unwrap();
    let classes = folder.path().join("classes");
    for symbol in SYMBOLS {
        let class = classes.join(symbol);
        fs::create_dir_all(&class).unwrap();
        plain(symbol).save(class.join("1.PNG")).unwrap();
        RgbaImage::new(9, 9).save(class.join("blank.png")).unwrap();
        for stray in [".DS_Store", "._1.PNG", "notes.txt", "broken.jpg"] {
            fs::write(class.join(stray), "not a picture").unwrap();
        }
    }
    fs::create_dir(classes.join(".thumbnails")).unwrap();
    plain("up").save(classes.join(".thumbnails/1.png")).unwrap();
    fs::write(classes.join("README"), "").unwrap();
    teach(&folder, "learn @/classes --model @/model").unwrap();
    folder
}

fn photograph(symbol: &str) -> RgbaImage {
    let (mut image, mut random) = (
        draw(symbol, [640, 480, 430, 170, 70], [60, 60, 110, 255], [235, 225, 200, 255]),
        Random::new(3),
    );
    image.put_pixel(40, 440, Rgba(BLACK));
    for (x, y, Rgba(pixel)) in image.enumerate_pixels_mut() {
        let (light, noise) = (1.0 - x as f32 / 1800.0 - y as f32 / 4000.0, 4.0 * random.normal());
        pixel[..3].iter_mut().for_each(|level| *level = (f32::from(*level) * light + noise) as u8);
    }
    image
}

/// Saves it upside down, with the note that a camera adds.
fn save_turned(image: &RgbaImage, path: &Path) {
    let mut encoder = JpegEncoder::new(fs::File::create(path).unwrap());
    encoder
        .set_exif_metadata(
            b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x03\0\0\0\0\0\0\0".to_vec(),
        )
        .unwrap();
    encoder.encode_image(&DynamicImage::from(image.clone()).rotate180().into_rgb8()).unwrap();
}

#[test]
fn the_same_symbol_gets_the_same_label_however_it_is_saved() {
    let folder = taught();
    let at = |name: &str| folder.path().join(name);
    for symbol in SYMBOLS {
        let centred = |ink, paper| draw(symbol, [90, 90, 45, 45, 30], ink, paper);
        let with_alpha = [
            ("chalk.png", centred(WHITE, [20, 60, 30, 255])),
            ("yellow.gif", centred([255, 255, 0, 255], WHITE)),
            ("equal-luminance.bmp", centred([255, 0, 0, 255], [0, 130, 0, 255])),
            ("black-stencil.png", centred(BLACK, [0; 4])),
            ("white-stencil.webp", centred(WHITE, [255, 255, 255, 0])),
            ("faint.tiff", centred([180, 180, 180, 255], [195, 195, 195, 255])),
            ("icon.png", draw(symbol, [20, 20, 10, 10, 9], BLACK, WHITE)),
            ("corner.png", draw(symbol, [900, 200, 40, 160, 30], BLACK, WHITE)),
        ];
        with_alpha.iter().for_each(|(name, image)| image.save(at(name)).unwrap());
        DynamicImage::from(photograph(symbol)).into_rgb8().save(at("photo.jpg")).unwrap();
        DynamicImage::from(plain(symbol)).into_luma16().save(at("deep.png")).unwrap();
        DynamicImage::from(plain(symbol)).into_luma8().save(at("grey.pgm")).unwrap();
        save_turned(&plain(symbol), &at("turned.jpg"));
        fs::copy(at("photo.jpg"), at("misnamed.png")).unwrap();
        let others = ["photo.jpg", "deep.png", "grey.pgm", "turned.jpg", "misnamed.png"];
        for name in with_alpha.map(|(name, _)| name).into_iter().chain(others) {
            assert_eq!(label(&folder, &format!("--reject @/{name}")), symbol, "{name}");
        }
    }
}

#[test]
fn a_class_is_unknown_until_it_is_added_and_after_it_is_forgotten() {
    let folder = taught();
    let before = fs::read(folder.path().join("model")).unwrap();
    plain("stripes").save(folder.path().join("new.png")).unwrap();
    assert_eq!(label(&folder, "--reject @/new.png"), "unknown");
    assert_ne!(label(&folder, "@/new.png"), "unknown");
    teach(&folder, "add --model @/model --label stripes @/new.png").unwrap();
    assert_eq!(label(&folder, "--reject @/new.png"), "stripes");
    teach(&folder, "forget --model @/model stripes").unwrap();
    assert!(fs::read(folder.path().join("model")).unwrap() == before);
}

#[test]
fn a_blank_picture_has_no_label() {
    let folder = taught();
    assert!(
        teach(&folder, "classify --model @/model @/classes/up/blank.png")
            .unwrap()
            .ends_with("png\t\t0.000\n")
    );
    assert_eq!(label(&folder, "--reject @/classes/up/blank.png"), "unknown");
}

#[test]
fn every_preset_is_evaluated_and_described() {
    let folder = taught();
    for preset in ["photo", "standard", "standard-f32", "tiny"] {
        teach(&folder, &format!("learn @/classes --model @/model --preset {preset}")).unwrap();
        teach(&folder, "add @/classes --model @/model").unwrap();
        let evaluation = teach(&folder, "evaluate @/classes --model @/model").unwrap();
        assert!(evaluation.contains("| ring          | .    | 1    | .    | .  |"), "{evaluation}");
        assert!(evaluation.ends_with("4 of 4 right: 100.0%\n"), "{evaluation}");
        let bytes = fs::metadata(folder.path().join("model")).unwrap().len();
        assert!(teach(&folder, "info --model @/model").unwrap().contains(&format!("| {bytes} ")));
    }
}

#[test]
fn a_failure_names_its_cause_and_leaves_the_model() {
    let folder = taught();
    let at = |name: &str| folder.path().join(name);
    let model = fs::read(at("model")).unwrap();
    fs::write(at("short"), &model[..model.len() - 1]).unwrap();
    fs::write(at("empty"), "").unwrap();
    fs::write(at("huge.pgm"), "P5 60000 60000 255 ").unwrap();
    for (arguments, cause) in [
        ("info --model @/missing", "missing"),
        ("info --model @/short", "cut short"),
        ("info --model @/empty", "not a ventral model"),
        ("info --model @/classes/up/1.PNG", "not a ventral model"),
        ("learn @/missing --model @/model", "cannot read the folder"),
        (
            "learn @/classes/up --model @/model",
            "one sub-folder of pictures or recordings per class",
        ),
        ("learn @/classes --model @/missing/model", "folder does not exist"),
        ("add --model @/model --label x @/classes/up/1.PNG @/empty", "as a picture"),
        ("add --model @/model --label x @/huge.pgm", "512 MiB"),
        ("add --model @/model --label x @/classes/up/blank.png", "blank"),
        ("add --model @/model @/classes/up/1.PNG", "--label"),
        ("forget --model @/model up sideways", "sideways"),
        ("classify --model @/model @/empty @/classes/up/1.PNG", "1 of 2"),
    ] {
        let message = format!("{:#}", teach(&folder, arguments).unwrap_err());
        assert!(message.contains(cause), "{arguments}: {message}");
        assert!(fs::read(at("model")).unwrap() == model, "{arguments}");
    }
}

#[cfg(unix)]
#[test]
fn a_label_stays_in_its_column() {
    let folder = taught();
    fs::rename(folder.path().join("classes/up"), folder.path().join("classes/up\tand\naway"))
        .unwrap();
    plain("up").save(folder.path().join("up.png")).unwrap();
    teach(&folder, "learn @/classes --model @/model").unwrap();
    assert_eq!(label(&folder, "@/up.png"), r"up\tand\naway");
}

#[test]
fn a_cut_jpeg_is_refused_and_faint_16_bit_samples_are_stretched() {
    let folder = tempdir().unwrap();
    let [jpeg, png] = ["cut.jpg", "faint.png"].map(|name| folder.path().join(name));
    image::GrayImage::from_fn(64, 64, |x, y| [(x * y) as u8].into()).save(&jpeg).unwrap();
    let whole = fs::read(&jpeg).unwrap();
    assert!(pictures::Picture::read(&jpeg, 64).is_ok());
    fs::write(&jpeg, &whole[..whole.len() * 3 / 4]).unwrap();
    assert!(pictures::Picture::read(&jpeg, 64).unwrap_err().to_string().contains("cut short"));

    image::ImageBuffer::<image::Luma<u16>, _>::from_vec(2, 1, vec![0, 255])
        .unwrap()
        .save(&png)
        .unwrap();
    assert_eq!(*pictures::Picture::read(&png, 64).unwrap().grey, [0, 255]);
}
