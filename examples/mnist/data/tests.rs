//! IDX files as people have them.

use std::fs;
use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use tempfile::{TempDir, tempdir};

use super::find::NAMES;
use super::*;
use crate::tests::{mnist, results};

fn idx(sizes: &[u32], bytes: &[u8]) -> Vec<u8> {
    let mut file = vec![0, 0, 8, sizes.len() as u8];
    file.extend(sizes.iter().flat_map(|size| size.to_be_bytes()));
    [&file, bytes].concat()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

const PIXELS: [u8; 12] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];

/// Saves two training images and one test image of 2x3, each file where `rename` says.
fn save(folder: &TempDir, rename: impl Fn(&str) -> String, gzipped: bool) {
    let files =
        [idx(&[2, 2, 3], &PIXELS), idx(&[2], &[26, 1]), idx(&[1, 2, 3], &[9; 6]), idx(&[1], &[1])];
    for (name, file) in NAMES.into_iter().zip(files) {
        let path = folder.path().join(rename(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, if gzipped { gzip(&file) } else { file }).unwrap();
    }
}

fn refusal(folder: &Path, set: Option<&str>) -> String {
    format!("{:#}", Data::open(folder, set).err().expect("a refusal"))
}

#[test]
fn every_usual_layout_gives_the_same_pixels() {
    let layouts: [fn(&str) -> String; 8] = [
        |name| name.to_owned(),
        |name| format!("{name}.gz"),
        |name| name.replace("-idx", ".idx"),
        |name| format!("{}.GZ", name.to_uppercase()),
        |name| name.replace('-', "_").replace("t10k", "test"),
        |name| format!("MNIST/raw/{name}.gz"),
        |name| format!("{name}/{}", name.replace("-idx", ".idx")),
        |name| format!("{}/{name}", if name.starts_with("train") { "train" } else { "test" }),
    ];
    for (layout, gzipped) in layouts.into_iter().flat_map(|each| [(each, false), (each, true)]) {
        let folder = tempdir().unwrap();
        save(&folder, layout, gzipped);
        let Data { train, test, .. } = Data::open(folder.path(), None).unwrap();
        assert_eq!((train.shape, &train.pixels[..]), (Shape::new(2, 3, 1), &PIXELS[..]));
        assert_eq!((train.labels, test.labels, test.pixels), (vec![26, 1], vec![1], vec![9; 6]));
    }
}

#[test]
fn gzip_may_have_several_members_and_end_in_zeros_but_in_nothing_else() {
    let labels = idx(&[3], &[7, 8, 9]);
    let members = [gzip(&labels[..5]), gzip(&labels[5..]), vec![0; 20_000]].concat();
    assert_eq!(super::idx::read::<1>(BufReader::new(&members[..])).unwrap().bytes, [7, 8, 9]);
    assert!(super::idx::read::<1>(&[&members[..], b"more"].concat()[..]).is_err());
}

#[test]
fn archives_beside_their_contents_are_one_data_set() {
    let folder = tempdir().unwrap();
    save(&folder, |name| format!("raw/{name}"), false);
    save(&folder, |name| format!("raw/{name}.gz"), true);
    save(&folder, |name| format!("__MACOSX/raw/._{name}"), false);
    assert_eq!(Data::open(folder.path(), None).unwrap().train.pixels, PIXELS);
}

#[test]
fn emnist_is_turned_upright_and_keeps_its_labels() {
    let folder = tempdir().unwrap();
    save(&folder, |name| format!("emnist-letters-{}.gz", name.replace("t10k", "test")), true);
    let train = Data::open(folder.path(), None).unwrap().train;
    assert_eq!(train.image(1).rows().collect::<Vec<_>>(), [[7, 10], [8, 11], [9, 12]]);
    assert_eq!((train.classes(), train.members(1)), (vec![1, 26], vec![1]));
}

#[test]
fn several_data_sets_are_listed_and_can_be_chosen() {
    let folder = tempdir().unwrap();
    for start in ["MNIST/raw/", "FashionMNIST/raw/", "emnist-letters-", "emnist-digits-"] {
        save(&folder, |name| format!("{start}{name}"), false);
    }
    let message = refusal(folder.path(), None);
    assert!(message.contains("--set") && message.contains("`emnist-digits`"), "{message}");
    for (set, end) in [("letters", "emnist-letters"), ("mnist", "MNIST/raw")] {
        let name = Data::open(folder.path(), Some(set)).unwrap().name;
        assert_eq!(Path::new(&name), folder.path().join(end));
    }
    assert!(refusal(folder.path(), Some("kanji")).contains("no data set named `kanji`"));
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    let good = idx(&[2, 2, 3], &PIXELS);
    let mut flipped = gzip(&good);
    let checksum = flipped.len() - 8;
    flipped[checksum] ^= 1;
    for (contents, fault) in [
        (b"\n<!DOCTYPE html><title>403</title>".to_vec(), "web page"),
        (gzip(b"<html></html>"), "web page"),
        (b"label,pixel0".to_vec(), "not an IDX file"),
        (Vec::new(), "empty"),
        (good[..10].to_vec(), "within its header"),
        (good[..good.len() - 1].to_vec(), "11 of 12 bytes"),
        ([&good[..], &[0]].concat(), "longer"),
        (flipped[..checksum].to_vec(), "cut short"),
        (flipped, "damaged"),
        (idx(&[1 << 31, 28, 28], &PIXELS), "beyond the limit"),
        (idx(&[u32::MAX; 3], &PIXELS), "beyond the limit"),
        (idx(&[2, 0, 3], &[]), "holds nothing"),
        (idx(&[12], &PIXELS), "1 dimensions instead of 3"),
        ([&[0, 0, 0x0d, 3], &good[4..]].concat(), "not unsigned bytes"),
        (idx(&[1, 2, 3], &[0; 6]), "1 images and 2 labels"),
        (idx(&[2, 3, 2], &PIXELS), "differ in size"),
    ] {
        let folder = tempdir().unwrap();
        save(&folder, |name| format!("{name}.gz"), true);
        fs::write(folder.path().join("train-images-idx3-ubyte.gz"), contents).unwrap();
        let message = refusal(folder.path(), None);
        assert!(message.contains("train-images-idx3-ubyte.gz"), "{message}");
        assert!(message.contains(fault), "{message} should say {fault}");
    }
}

#[test]
fn what_is_missing_is_named() {
    let folder = tempdir().unwrap();
    assert!(refusal(&folder.path().join("nowhere"), None).contains("nowhere"));
    assert!(refusal(folder.path(), None).contains("no IDX files"));
    save(&folder, str::to_owned, false);
    fs::remove_file(folder.path().join(NAMES[3])).unwrap();
    assert!(refusal(folder.path(), None).contains("lacks the file t10k-labels-idx1-ubyte"));
}

#[test]
fn the_bundled_sample_is_the_start_of_mnist() {
    let Data { train, test, .. } = Data::bundled().unwrap();
    assert_eq!(
        (&train.labels[..5], &test.labels[..5]),
        (&[5, 0, 4, 1, 9][..], &[7, 2, 1, 0, 4][..])
    );
    assert!(
        (0..10).all(|digit| train.members(digit).len() > 300 && test.members(digit).len() > 100)
    );
}

#[test]
fn the_papers_experiment_takes_its_classes_from_the_data() {
    let (folder, labels) = (tempdir().unwrap(), [[1; 12], [2; 12], [26; 12]].concat());
    let pixels: Vec<u8> = labels.iter().flat_map(|label| [9 * label; 6]).collect();
    for (name, file) in
        NAMES.iter().zip([idx(&[36, 2, 3], &pixels), idx(&[36], &labels)].iter().cycle())
    {
        fs::write(folder.path().join(name), file).unwrap();
    }
    let out = mnist(&format!("--draws 1 --data {}", folder.path().display())).unwrap();
    let results = results(&out);
    assert_eq!(results["classes"], serde_json::json!([1, 2]));
    assert_eq!(results["paper"][0]["accuracy"], 1.0);
}
