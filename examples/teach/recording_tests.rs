//! The commands, on the bundled recordings.

use std::fs;

use tempfile::{TempDir, tempdir};

use crate::tests::{label, plain, teach};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data");

/// A folder with a copy of a bundled set, and the model that was learnt from its `train`.
fn learnt(set: &str) -> TempDir {
    let (folder, source) = (tempdir().unwrap(), format!("{DATA}/{set}"));
    for entry in walkdir::WalkDir::new(&source).min_depth(3) {
        let path = entry.unwrap().into_path();
        let copy = folder.path().join(path.strip_prefix(&source).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(path, copy).unwrap();
    }
    teach(&folder, "learn @/train --model @/model").unwrap();
    folder
}

fn refusal(folder: &TempDir, arguments: &str) -> String {
    format!("{:#}", teach(folder, arguments).unwrap_err())
}

#[test]
fn recordings_are_learnt_evaluated_added_and_drawn() {
    for (set, preset, class, accuracy) in
        [("spoken", "sound", "two", "8 of 8"), ("exercises", "signal", "pendulum", "6 of 6")]
    {
        let folder = learnt(set);
        assert!(
            teach(&folder, "info --model @/model").unwrap().contains(&format!("preset {preset}"))
        );
        assert!(teach(&folder, "evaluate @/test --model @/model").unwrap().contains(accuracy));

        teach(&folder, &format!("forget {class} --model @/model")).unwrap();
        teach(&folder, "evaluate @/test --model @/model --report @/report").unwrap();
        let page = fs::read_to_string(folder.path().join("report/index.html")).unwrap();
        // Two mistakes, each as given, as prepared, and with five examples.
        assert_eq!(page.matches("<img").count(), 14);

        let file = |part: &str, take: u8| {
            format!("@/{part}/{class}/{take:02}.{}", if preset == "sound" { "wav" } else { "csv" })
        };
        let files = [0, 1, 2].map(|take| file("train", take)).join(" ");
        teach(&folder, &format!("add {files} --label again --model @/model")).unwrap();
        assert_eq!(label(&folder, &file("test", 4)), "again");
    }
}

#[test]
fn find_lists_the_states_of_a_logger_s_file_at_another_rate() {
    let folder = tempdir().unwrap();
    let wave = |name: &str, time: f64| (time * if name == "slow" { 20.0 } else { 55.0 }).sin();
    for name in ["slow", "fast"] {
        let rows = (0..200)
            .map(|at| format!("{},{},{}\n", 10 * at, wave(name, at as f64 / 100.0), at % 2));
        fs::create_dir_all(folder.path().join("train").join(name)).unwrap();
        let text = String::from_iter(["ms,x,y\n".to_owned()].into_iter().chain(rows));
        fs::write(folder.path().join(format!("train/{name}/a.csv")), text).unwrap();
    }
    teach(&folder, "learn @/train --model @/model").unwrap();
    let rows = (0..4000).map(|at| {
        let time = at as f64 / 200.0;
        format!("{};{};{time}\n", at / 2 % 2, wave(if at < 2000 { "fast" } else { "slow" }, time))
    });
    let text = String::from_iter(["Y;X;Time (s)\n".to_owned()].into_iter().chain(rows));
    fs::write(folder.path().join("log.csv"), text.replace('.', ",")).unwrap();

    let found = teach(&folder, "find --model @/model @/log.csv").unwrap();
    let lines: Vec<Vec<_>> = found.lines().map(|line| line.split('\t').collect()).collect();
    assert_eq!(Vec::from_iter(lines.iter().map(|line| line[1])), ["fast", "slow"]);
    for (line, [first, last]) in lines.iter().zip([[0.0, 1999.0], [2000.0, 3999.0]]) {
        let numbers = Vec::from_iter(line[3..].iter().map(|field| field.parse::<f64>().unwrap()));
        assert!(
            (numbers[0] - first).abs() <= 200.0 && (numbers[1] - last).abs() <= 200.0,
            "{found}"
        );
        assert_eq!(numbers[2..], [numbers[0] / 200.0, numbers[1] / 200.0]);
    }
}

#[test]
fn find_takes_a_recording_that_was_cut_to_one_word() {
    let found = teach(&learnt("spoken"), "find --model @/model @/train/three/01.wav").unwrap();
    assert_eq!(Vec::from_iter(found.lines().map(|line| line.split('\t').nth(1))), [Some("three")]);
}

#[test]
fn a_missing_channel_and_a_mix_of_kinds_name_their_file() {
    let folder = learnt("exercises");
    let model = fs::read(folder.path().join("model")).unwrap();
    // The first file is the odd one, so the others must not be taken for having a column too many.
    let first = folder.path().join("train/abduction/00.csv");
    let whole = fs::read_to_string(&first).unwrap();
    let rows = whole.lines().map(|line| line.rsplit_once(',').unwrap().0.to_owned() + "\n");
    fs::write(&first, String::from_iter(rows)).unwrap();
    let message = refusal(&folder, "learn @/train --model @/model");
    assert!(message.contains("00.csv") && message.contains("\"wz\" is missing"), "{message}");
    fs::write(&first, whole).unwrap();

    // A plot among the tables is skipped, but a whole class of pictures is a mistake.
    plain("up").save(first.with_extension("png")).unwrap();
    teach(&folder, "learn @/train --model @/model").unwrap();
    fs::create_dir(folder.path().join("train/up")).unwrap();
    plain("up").save(folder.path().join("train/up/arrow.png")).unwrap();
    for command in ["learn @/train", "add @/train/up/arrow.png --label up"] {
        let message = refusal(&folder, &format!("{command} --model @/model"));
        assert!(message.contains("arrow.png") && message.contains("it is a picture"), "{message}");
    }
    assert_eq!(fs::read(folder.path().join("model")).unwrap(), model);
}
