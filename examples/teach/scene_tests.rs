//! `find` on the bundled puzzle.

use std::fs;

use tempfile::tempdir;

use crate::exit::take_notes;
use crate::tests::{taught, teach};

#[test]
fn a_puzzle_is_read_and_drawn() {
    let folder = tempdir().unwrap();
    // Cargo runs tests in the package's folder.
    let learn = "learn examples/data/sudoku/examples --other examples/data/sudoku/other";
    teach(&folder, &format!("{learn} --model @/model")).unwrap();
    fs::copy("examples/data/sudoku/puzzle.png", folder.path().join("puzzle.png")).unwrap();
    let find = |options| teach(&folder, &format!("find --model @/model @/puzzle.png {options}"));

    let listed = find("--reading-order --draw @/found.png").unwrap();
    assert!(take_notes().contains("reads 5267119461398571417968423"));
    let first: Vec<_> = listed.lines().next().unwrap().split('\t').collect();
    let [_, "5", _, x, y, "40", "40"] = first[..] else { panic!("{first:?}") };
    assert!([x, y].iter().all(|at| at.parse::<u32>().unwrap().abs_diff(32) < 6), "{first:?}");
    let drawn = image::open(folder.path().join("found.png")).unwrap().into_rgb8();
    assert!(drawn.pixels().any(|pixel| pixel[0] != pixel[1]));

    assert_eq!(find("--threshold 9").unwrap(), "");
    for (options, cause) in [
        ("--draw @/puzzle.png", "it is the input"),
        ("--draw @/model", "it is the input"),
        ("--draw @/found.png @/puzzle.png", "one picture"),
        ("--scales 2..1", "lower end"),
        ("@/sound.wav", "pictures"),
    ] {
        let message = format!("{:#} {}", find(options).unwrap_err(), take_notes());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_model_of_symbols_says_how_to_learn_for_scenes() {
    let refusal = teach(&taught(), "find --model @/model examples/data/sudoku/puzzle.png");
    assert!(refusal.unwrap_err().to_string().contains("--preset photo"));
}
