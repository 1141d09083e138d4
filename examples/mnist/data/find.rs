//! Finding a data set's four files, however they were downloaded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

/// The four files, as MNIST names them.
pub const NAMES: [&str; 4] = [
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
];

pub struct Files {
    /// The folder and what the files' names start with, such as `raw/emnist-letters`.
    pub name: String,
    /// In the order of [`NAMES`].
    pub paths: [PathBuf; 4],
    /// EMNIST stores its images column by column.
    pub transposed: bool,
}

/// What a file's name starts with, and its place in [`NAMES`].
fn recognise(path: &Path) -> Option<(String, usize)> {
    let name = path.file_name()?.to_str()?.to_lowercase();
    // macOS leaves a `._` twin beside each file of an archive.
    if name.starts_with('.') {
        return None;
    }
    let name = name.trim_end_matches(".gz").replace(['.', '_'], "-").replace("test-", "t10k-");
    NAMES.iter().enumerate().find_map(|(place, known)| {
        Some((name.strip_suffix(known)?.trim_end_matches('-').to_owned(), place))
    })
}

/// The folder of a file's data set. Some archives give each file, or each split, a folder of its own.
fn home(file: &Path) -> &Path {
    let wraps = |folder: &&Path| {
        recognise(folder).is_some() || ["train", "test"].iter().any(|name| folder.ends_with(name))
    };
    file.ancestors().skip(1).find(|folder| !wraps(folder)).unwrap_or(file)
}

/// The one data set under `folder`, or the one that `wanted` names.
pub fn find(folder: &Path, wanted: Option<&str>) -> Result<Files> {
    let shown = folder.display();
    folder.read_dir().with_context(|| format!("cannot open the folder {shown}"))?;

    let mut sets = BTreeMap::<(PathBuf, String), [Option<PathBuf>; 4]>::new();
    // An unreadable sub-folder or a broken link elsewhere is no reason to stop.
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().flatten() {
        let path = entry.path();
        if let Some((prefix, place)) = recognise(path).filter(|_| entry.file_type().is_file()) {
            let key = (home(path.strip_prefix(folder)?).to_owned(), prefix);
            sets.entry(key).or_default()[place].get_or_insert_with(|| path.to_owned());
        }
    }
    ensure!(!sets.is_empty(), "{shown} holds no IDX files, such as {}.gz", NAMES[0]);

    let name = |(home, prefix): &(PathBuf, String)| -> PathBuf {
        home.join(prefix).components().collect()
    };
    let lower = |key: &(PathBuf, String)| name(key).to_string_lossy().to_lowercase();
    let all = sets.keys().map(|key| format!("`{}`", name(key).display())).collect::<Vec<_>>();
    let all = all.join(", ");
    if let Some(wanted) = wanted.map(str::to_lowercase) {
        sets.retain(|key, _| lower(key).contains(&wanted));
        ensure!(!sets.is_empty(), "{shown} holds no data set named `{wanted}`, only {all}");
        // `mnist` is also a part of `fashionmnist`.
        prefer(&mut sets, |key, _| Path::new(&lower(key)).starts_with(&wanted));
    }
    prefer(&mut sets, |_, paths| paths.iter().all(Option::is_some));
    prefer(&mut sets, |key, _| lower(key).is_empty());
    let (Some((key, paths)), true) = (sets.pop_first(), sets.is_empty()) else {
        bail!("{shown} holds several data sets; choose one with --set: {all}");
    };

    let name = folder.join(name(&key)).components().collect::<PathBuf>().display().to_string();
    if let Some(missing) = paths.iter().position(Option::is_none) {
        bail!("{name} lacks the file {}, gzipped or not", NAMES[missing]);
    }
    let paths = paths.map(Option::unwrap_or_default);
    Ok(Files { name, paths, transposed: key.1.starts_with("emnist") })
}

/// Keeps the entries that are `better`, if there are any.
fn prefer<K: Ord, V>(map: &mut BTreeMap<K, V>, better: impl Fn(&K, &V) -> bool) {
    if map.iter().any(|(key, value)| better(key, value)) {
        map.retain(|key, value| better(key, value));
    }
}
