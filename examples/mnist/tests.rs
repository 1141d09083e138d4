//! The commands, from their arguments to their files.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::{TempDir, tempdir};

use super::*;

/// Runs a command line and returns its output folder.
pub fn mnist(arguments: &str) -> Result<TempDir> {
    let out = tempdir()?;
    let words = ["mnist"].into_iter().chain(arguments.split_whitespace());
    Cli::try_parse_from(words.chain(["--out", out.path().to_str().unwrap()]))?.run()?;
    Ok(out)
}

pub fn results(out: &TempDir) -> Value {
    serde_json::from_slice(&fs::read(out.path().join("results.json")).unwrap()).unwrap()
}

/// A `.npy` file's header and numbers.
fn npy(out: &TempDir, name: &str) -> (String, Vec<f32>) {
    let file = fs::read(out.path().join(name).with_extension("npy")).unwrap();
    let (header, values) = file[10..].split_at(u16::from_le_bytes([file[8], file[9]]).into());
    let values = values.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes));
    (String::from_utf8_lossy(header).into_owned(), values.collect())
}

#[test]
fn the_derived_distances_beat_pixels_on_shifted_digits() {
    for precision in ["f32", "u8"] {
        let out = mnist(&format!("paper --draws 6 --precision {precision}")).unwrap();
        let results = results(&out);
        let rows = results["paper"].as_array().unwrap();
        let [l2, retina, d2] = ["l2", "d1-retina", "d2"].map(|metric| {
            let wanted =
                |row: &&Value| row["metric"] == metric && row["labels"] == 10 && row["shift"] == 1;
            rows.iter().find(wanted).unwrap()["accuracy"].as_f64().unwrap()
        });
        assert_eq!(rows.len(), 4 * 2 * 7);
        assert!(0.6 < l2 && l2 < d2 && d2 < retina && retina < 0.97, "{l2} {d2} {retina}");
        let rows = results["recogniser"].as_array().unwrap();
        let wanted = |row: &&Value| row["labels"] == 10 && row["shift"] == 1;
        let recogniser = rows.iter().find(wanted).unwrap()["accuracy"].as_f64().unwrap();
        assert!(rows.len() == 2 * 7 && recogniser > retina, "{recogniser}");

        let page = fs::read_to_string(out.path().join("index.html")).unwrap();
        assert_eq!((page.matches("<figure>").count(), page.matches("<svg").count()), (4, 2));
        assert_eq!(page.matches("src=").count(), page.matches("src=\"data:").count());
    }
}

#[test]
fn results_depend_on_the_seed_and_not_on_the_threads() {
    let run = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let out = pool.install(|| mnist(&format!("--draws 3 --precision u8 --seed {seed}")));
        results(&out.unwrap())["paper"].clone()
    };
    let alone = run(1, 5);
    assert_eq!(alone, run(3, 5));
    assert_ne!(alone, run(3, 6));
}

#[test]
fn exported_features_follow_from_the_exported_images_and_templates() {
    let out = mnist("features --count 2 --p 3").unwrap();
    let [images, small, _, n1, _] = [
        ("images", "(2, 14, 14"),
        ("templates1", "(500, 4, 4"),
        ("templates2", "(50, 8, 8"),
        ("n1", "(2, 500"),
        ("n2", "(2, 50"),
    ]
    .map(|(name, shape)| {
        let (header, values) = npy(&out, name);
        assert!(header.contains("'<f4'") && header.contains(&format!("{shape},)")), "{header}");
        values
    });
    let digit = data::Data::bundled().unwrap().test;
    let block = digit.image(0).crop(8, 16, 2, 2).unwrap();
    let sum: f32 = block.rows().flatten().map(|pixel| f32::from(*pixel)).sum();
    assert!(sum > 0.0 && (images[4 * 14 + 8] - sum / 1020.0).abs() < 1e-6);

    for (template, found) in small.chunks(16).zip(&n1) {
        let at = |place: usize| {
            let pixel =
                |index: usize| images[(place / 11 + index / 4) * 14 + place % 11 + index % 4];
            let cubes =
                template.iter().enumerate().map(|(index, t)| (pixel(index) - t).abs().powi(3));
            (cubes.sum::<f32>() / 16.0).cbrt()
        };
        assert!(((0..121).map(at).fold(f32::MAX, f32::min) - found).abs() < 1e-5);
    }
}

#[test]
fn bad_arguments_are_refused_with_their_cause() {
    for (arguments, cause) in [
        ("paper --p 0.5", "--p"),
        ("paper --p nan", "--p"),
        ("paper --draws 0", "--draws"),
        ("paper --classes 3,3", "two different labels"),
        ("paper --classes 3,11", "no class 11"),
        ("paper --backend abacus", "this CPU runs"),
        ("features --count 0", "--count"),
        ("features --count 1501", "1500 test images"),
    ] {
        let message = format!("{:#}", mnist(arguments).unwrap_err());
        assert!(message.contains(cause), "{arguments}: {message}");
    }
}

#[cfg(unix)]
#[test]
fn a_folder_name_stays_text_in_the_page() {
    let parent = tempdir().unwrap();
    let folder = parent.path().join("<script>");
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("../data/mnist");
    std::os::unix::fs::symlink(sample, &folder).unwrap();
    let out = mnist(&format!("--draws 1 --precision u8 --data {}", folder.display())).unwrap();
    let page = fs::read_to_string(out.path().join("index.html")).unwrap();
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script>"));
}
