//! The commands on the bundled photographs.

use std::fs;
use std::path::Path;

use tempfile::{TempDir, tempdir};

use crate::exit::take_notes;
use crate::tests::{label, plain, taught, teach};

/// A folder with the meter digits' `examples` and `tests`.
fn meter() -> TempDir {
    let (folder, data) =
        (tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/data/meter"));
    for entry in walkdir::WalkDir::new(&data).min_depth(1) {
        let from = entry.unwrap().into_path();
        let to = folder.path().join(from.strip_prefix(&data).unwrap());
        if from.is_dir() { fs::create_dir(to) } else { fs::copy(from, to).map(drop) }.unwrap();
    }
    folder
}

fn percent(output: &str) -> f32 {
    output.split('%').next().unwrap().rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn it_picks_the_preset_and_says_why() {
    let symbols = taught();
    assert!(take_notes().contains("Preset standard: 4 of 4"));
    assert!(teach(&symbols, "info --model @/model").unwrap().starts_with("preset standard"));

    let folder = meter();
    let estimate = teach(&folder, "learn @/examples --model @/model").unwrap();
    assert!(take_notes().contains("Preset photo: "));
    assert!(
        estimate.starts_with("Leave-one-out estimate: ") && percent(&estimate) > 75.0,
        "{estimate}"
    );
    assert!(percent(&teach(&folder, "evaluate @/tests --model @/model").unwrap()) > 80.0);

    teach(&folder, "learn @/examples --model @/model --preset standard").unwrap();
    assert!(teach(&folder, "info --model @/model").unwrap().starts_with("preset standard"));
}

#[test]
fn a_mislabelled_example_is_named() {
    let folder = meter();
    fs::copy(folder.path().join("examples/7/01.png"), folder.path().join("examples/0/stray.png"))
        .unwrap();
    let estimate = teach(&folder, "learn @/examples --model @/model").unwrap();
    assert!(estimate.contains("stray.png looks like 7"), "{estimate}");
}

#[test]
fn counter_examples_are_learnt_added_and_forgotten_and_are_no_class() {
    let folder = meter();
    fs::rename(folder.path().join("examples/8"), folder.path().join("examples/rest")).unwrap();
    teach(&folder, "learn @/examples --other @/examples/rest --model @/model").unwrap();
    let info = teach(&folder, "info --model @/model").unwrap();
    assert!(info.contains("| (counter-examples) | 5 ") && !info.contains("rest"), "{info}");
    assert_eq!(label(&folder, "--reject @/examples/rest/00.png"), "unknown");
    assert_ne!(label(&folder, "@/examples/rest/00.png"), "unknown");

    teach(&folder, "forget --others --model @/model").unwrap();
    assert!(!teach(&folder, "info --model @/model").unwrap().contains("counter-examples"));
    assert_eq!(label(&folder, "--reject @/examples/3/00.png"), "3");
    teach(&folder, "add --other @/tests/3 --model @/model").unwrap();
    assert_eq!(label(&folder, "--reject @/tests/3/05.png"), "unknown");
}

#[test]
fn any_angle_ignores_a_turn() {
    let folder = taught();
    image::imageops::rotate90(&plain("tick")).save(folder.path().join("turned.png")).unwrap();
    assert_eq!(label(&folder, "--reject @/turned.png"), "unknown");
    for preset in ["", "--preset tiny "] {
        teach(&folder, &format!("learn @/classes --any-angle {preset}--model @/model")).unwrap();
        assert_eq!(label(&folder, "--reject @/turned.png"), "tick");
    }
}

#[test]
fn the_report_shows_each_mistake_keeps_text_as_text_and_replaces_only_a_report() {
    let folder = meter();
    let at = |name: &str| folder.path().join(name);
    fs::rename(at("tests/4"), at("tests/&amp")).unwrap();
    teach(&folder, "learn @/examples --model @/model").unwrap();
    let evaluate = || teach(&folder, "evaluate @/tests --model @/model --report @/new/report");
    let (output, page) =
        (evaluate().unwrap(), fs::read_to_string(at("new/report/index.html")).unwrap());
    let mistakes = 50 - (percent(&output) / 2.0) as usize;
    assert_eq!(page.matches("class=\"mistake\"").count(), mistakes);
    assert_eq!(page.matches("<img").count(), 7 * mistakes);
    assert!(
        page.contains("&amp;amp")
            && page.contains("of 5 inputs of other classes")
            && page.contains("<svg")
    );

    evaluate().unwrap();
    fs::write(at("new/report/index.html"), "my page").unwrap();
    assert!(evaluate().unwrap_err().to_string().contains("is not a report"));
    assert_eq!(fs::read(at("new/report/index.html")).unwrap(), b"my page");
}
