//! The commands lose no file, and keep labels and rows apart.

use std::fs;
use std::path::Path;

use ventral::Recogniser;
use ventral::host::ModelBuf;

use crate::confusions::Confusions;
use crate::exit::take_notes;
use crate::tests::{label, plain, taught, teach};
use crate::{model, pictures};

fn classes(model: &Path) -> Vec<(String, usize)> {
    let owned = |(label, count): (&str, usize)| (label.to_owned(), count);
    model::with(model, |model| Ok(model.classes().into_iter().map(owned).collect())).unwrap()
}

fn refusal(folder: &tempfile::TempDir, arguments: &str) -> String {
    format!("{:#}", teach(folder, arguments).unwrap_err())
}

#[test]
fn a_file_that_is_no_model_is_left_alone() {
    let folder = taught();
    let at = |name: &str| folder.path().join(name);
    let picture = fs::read(at("classes/up/1.PNG")).unwrap();
    for command in ["learn @/classes", "add @/classes", "forget up"] {
        let message = refusal(&folder, &format!("{command} --model @/classes/up/1.PNG"));
        assert!(message.contains("not a ventral model"), "{message}");
        assert!(refusal(&folder, &format!("{command} --model @/classes")).contains("a folder"));
    }
    assert!(fs::read(at("classes/up/1.PNG")).unwrap() == picture);

    fs::write(at("model.bak"), "notes").unwrap();
    assert!(refusal(&folder, "learn @/classes --model @/model").contains("model.bak is not a"));
    assert_eq!(fs::read(at("model.bak")).unwrap(), b"notes");
}

#[test]
fn learning_anew_keeps_the_old_model_even_if_it_is_done_twice() {
    let folder = taught();
    let at = |name: &str| folder.path().join(name);
    assert!(!at("model.bak").exists());
    teach(&folder, "add --model @/model --label extra @/classes/up/1.PNG").unwrap();
    let old = fs::read(at("model")).unwrap();
    for _ in 0..2 {
        teach(&folder, "learn @/classes --model @/model").unwrap();
        assert!(fs::read(at("model.bak")).unwrap() == old);
    }
    assert!(take_notes().contains(&format!("Kept the old model as {}", at("model.bak").display())));
    assert_eq!(classes(&at("model")).len(), 4);
}

#[test]
fn ten_additions_at_once_are_all_kept_and_leave_no_other_file() {
    let folder = &taught();
    std::thread::scope(|scope| {
        for index in 0..10 {
            let command = format!("add --model @/model --label new{index} @/classes/up/1.PNG");
            scope.spawn(move || teach(folder, &command).unwrap());
        }
    });
    assert_eq!(classes(&folder.path().join("model")).len(), 14);
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn a_links_target_is_written_and_a_special_file_is_refused() {
    let folder = taught();
    let at = |name: &str| folder.path().join(name);
    std::os::unix::fs::symlink("target", at("link")).unwrap();
    teach(&folder, "learn @/classes --model @/link").unwrap();
    teach(&folder, "forget up --model @/link").unwrap();
    assert!(at("link").is_symlink());
    assert_eq!(classes(&at("target")).len(), 3);

    assert!(std::process::Command::new("mkfifo").arg(at("pipe")).status().unwrap().success());
    for command in ["learn @/classes", "add @/classes", "forget up"] {
        assert!(refusal(&folder, &format!("{command} --model @/pipe")).contains("a pipe"));
    }
    assert!(!at("pipe").is_file());
}

#[cfg(unix)]
#[test]
fn an_output_is_no_input_by_any_name_and_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use crate::output::Output;

    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("input"), "old").unwrap();
    symlink("input", at("soft")).unwrap();
    symlink("loop", at("loop")).unwrap();
    fs::hard_link(at("input"), at("hard")).unwrap();
    fs::write(at("locked"), "old").unwrap();
    fs::set_permissions(at("locked"), PermissionsExt::from_mode(0o444)).unwrap();
    for (name, cause) in [
        ("./input", "it is the input"),
        ("soft", "it is the input"),
        ("hard", "it is the input"),
        ("loop", "symbolic links"),
        ("locked", "read-only"),
        ("new/", "names a folder"),
        ("missing/file", "folder does not exist"),
    ] {
        let error = Output::new(&at(name), [at("absent"), at("input")]).err().unwrap();
        assert!(format!("{error:#}").contains(cause), "{name}: {error:#}");
    }
    fs::set_permissions(at("input"), PermissionsExt::from_mode(0o600)).unwrap();
    Output::new(&at("soft"), [at("locked")]).unwrap().write(b"new").unwrap();
    assert_eq!(fs::read(at("input")).unwrap(), b"new");
    assert_eq!(fs::metadata(at("input")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn two_spellings_of_an_accent_are_one_class() {
    let (folder, composed, decomposed) = (taught(), "caf\u{e9}", "cafe\u{301}");
    let at = |name: &str| folder.path().join(name);
    fs::rename(at("classes/up"), at("classes").join(decomposed)).unwrap();
    plain("up").save(at("up.png")).unwrap();
    teach(&folder, "learn @/classes --model @/model").unwrap();
    teach(&folder, &format!("add --model @/model --label {composed} @/up.png")).unwrap();
    assert_eq!(classes(&at("model"))[0], (composed.to_owned(), 2));

    // A program or an earlier release may have stored the other spelling.
    let (mut other, picture) =
        (<Recogniser>::new().on_heap(), pictures::Picture::read(&at("up.png"), 64));
    other
        .learn(
            &picture.unwrap().symbol().unwrap(),
            decomposed,
            &mut vec![0; <Recogniser>::SCRATCH_BYTES],
        )
        .unwrap();
    fs::write(at("model"), ModelBuf::of(&other)).unwrap();
    teach(&folder, "add @/classes --model @/model").unwrap();
    assert_eq!(classes(&at("model"))[0], (decomposed.to_owned(), 2));
    assert!(teach(&folder, "evaluate @/classes --model @/model").unwrap().contains("4 of 4 right"));
    teach(&folder, &format!("forget --model @/model {composed}")).unwrap();
    assert_ne!(label(&folder, "@/up.png"), composed);
    assert_eq!(classes(&at("model")).len(), 3);
}

#[test]
fn unknown_cannot_be_taught_but_can_be_tested() {
    let folder = taught();
    let unknown = folder.path().join("classes/unknown");
    fs::create_dir(&unknown).unwrap();
    plain("stripes").save(unknown.join("1.png")).unwrap();
    for command in [
        "learn @/classes",
        "learn @/classes --preset tiny",
        "add @/classes",
        "add --label unknown @/classes/up/1.PNG",
    ] {
        assert!(
            refusal(&folder, &format!("{command} --model @/model")).contains("named `unknown`")
        );
    }
    let evaluation = teach(&folder, "evaluate @/classes --reject --model @/model").unwrap();
    assert!(evaluation.contains("5 of 5 right"), "{evaluation}");
}

#[test]
fn a_class_without_a_picture_is_named() {
    let folder = taught();
    fs::create_dir(folder.path().join("classes/empty")).unwrap();
    fs::remove_file(folder.path().join("classes/up/1.PNG")).unwrap();
    take_notes();
    teach(&folder, "learn @/classes --model @/model").unwrap();
    let notes = take_notes();
    assert!(notes.contains("skipped: the class \"empty\" has no files"), "{notes}");
    assert!(notes.contains("skipped: the class \"up\" has no usable file"), "{notes}");
}

#[cfg(unix)]
#[test]
fn a_path_stays_in_its_column() {
    let folder = taught();
    fs::copy(folder.path().join("classes/up/1.PNG"), folder.path().join("a\tb\nc.png")).unwrap();
    let row = teach(&folder, "classify --model @/model @/a\tb\nc.png").unwrap();
    assert!(row.contains("/a\\tb\\nc.png\tup\t") && row.lines().count() == 1, "{row}");
}

#[test]
fn thousands_of_classes_give_a_short_list_of_the_commonest_confusions() {
    let mut confusions = Confusions::new((0..2000).map(|class| class.to_string()).collect());
    for class in 0..2000 {
        confusions.record(&class.to_string(), Some((class - class % 2).to_string()));
    }
    (0..2).for_each(|_| confusions.record("777", Some("776".to_owned())));
    let summary = confusions.summary(false);
    let lines = Vec::from_iter(summary.lines());
    assert_eq!((lines.len(), lines[2]), (25, "| 777   | 776   | 3     |"));
    assert!(summary.ends_with("20 commonest of 1000 confusions.\n1000 of 2002 right: 50.0%"));
}
