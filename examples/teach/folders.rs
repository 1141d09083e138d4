//! Folders of inputs, as people have them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish};
use walkdir::{DirEntry, WalkDir};

use crate::input::{Input, Kind, Mixed};
use crate::{labels, note};

/// A file and the class that it is said to show, which is empty for a counter-example.
pub struct Labelled {
    pub label: String,
    pub path: PathBuf,
}

/// What lies under `folder`, by name, without what systems leave there.
fn entries(folder: &Path) -> Result<impl Iterator<Item = DirEntry>> {
    folder.read_dir().with_context(|| format!("cannot read the folder {}", folder.display()))?;
    let is_clutter = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name.starts_with('.')
            || ["__MACOSX", "Thumbs.db", "desktop.ini", "@eaDir"].contains(&&*name)
    };
    let entries = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name();
    let entries = entries.into_iter().filter_entry(move |entry| !is_clutter(entry));
    Ok(entries.filter_map(|entry| entry.map_err(|error| note(format!("skipped: {error}"))).ok()))
}

/// All files under `folder`, as counter-examples.
pub fn other_files(folder: &Path) -> Result<Vec<Labelled>> {
    let files = entries(folder)?.filter(|entry| entry.file_type().is_file());
    let files = Vec::from_iter(
        files.map(|entry| Labelled { label: String::new(), path: entry.into_path() }),
    );
    ensure!(!files.is_empty(), "{} has no files", folder.display());
    Ok(files)
}

/// The files under each sub-folder of `folder`. One that is the folder of counter-examples is no class.
pub fn labelled_files(folder: &Path, other: Option<&Path>) -> Result<Vec<Labelled>> {
    let (mut files, mut label, mut classes) = (Vec::new(), String::new(), BTreeSet::new());
    let mut passed_over: Option<PathBuf> = None;
    for entry in entries(folder)? {
        let is_other = |other| same_file::is_same_file(entry.path(), other).unwrap_or(false);
        if entry.file_type().is_dir() && other.is_some_and(is_other) {
            passed_over = Some(entry.into_path());
        } else if passed_over.as_ref().is_none_or(|other| !entry.path().starts_with(other)) {
            match (entry.depth(), entry.file_type().is_file()) {
                (1, false) => {
                    let name = entry.file_name().to_str().map(labels::normal);
                    label = name.with_context(|| {
                        format!("the name of {:?} is not Unicode; rename it", entry.path())
                    })?;
                    classes.insert(label.clone());
                }
                (1, true) => {
                    note(format!("skipped: {} is in no class's sub-folder", entry.path().display()))
                }
                (_, true) => files.push(Labelled { label: label.clone(), path: entry.into_path() }),
                (_, false) => {}
            }
        }
    }
    ensure!(
        !files.is_empty(),
        "{} has no sub-folders with files; make one sub-folder of pictures or recordings per class",
        folder.display()
    );
    for file in &files {
        classes.remove(&file.label);
    }
    classes.iter().for_each(|label| note(format!("skipped: the class {label:?} has no files")));
    Ok(files)
}

/// Hands `take` each file and what it holds. Stray, broken and blank files are named and skipped.
/// So are those of another kind than the model's, unless their class has nothing else.
pub fn for_each<'f>(
    files: &'f [Labelled],
    mut take: impl FnMut(&'f Labelled, Input) -> Result<()>,
) -> Result<()> {
    let bar = ProgressBar::new(files.len() as u64).with_finish(ProgressFinish::AndClear);
    let mut unseen: BTreeSet<_> = files.iter().map(|file| &file.label).collect();
    let (classes, mut mixed) = (unseen.len(), BTreeMap::new());
    for file in bar.wrap_iter(files.iter()) {
        let blank = match Kind::of(&file.path) {
            Kind::Picture => "is blank, or has only noise or uneven light",
            Kind::Table => "is blank: none of its channels changes",
            Kind::Sound => "is silent",
        };
        let outcome = match Input::read(&file.path) {
            Ok(input) if input.is_blank() => Err(ventral::Error::Blank.into()),
            Ok(input) => take(file, input),
            Err(error) => {
                bar.suspend(|| note(format!("skipped: {error:#}")));
                continue;
            }
        };
        let path = file.path.display();
        match outcome {
            Ok(()) => _ = unseen.remove(&file.label),
            Err(error) if error.downcast_ref() == Some(&ventral::Error::Blank) => {
                bar.suspend(|| note(format!("skipped: {path} {blank}")));
            }
            Err(error) if error.is::<Mixed>() => {
                bar.suspend(|| note(format!("skipped: {path}: {error}")));
                mixed.entry(&file.label).or_insert(error.context(format!("cannot use {path}")));
            }
            Err(error) => return Err(error.context(format!("cannot use {path}"))),
        }
    }
    unseen.iter().find_map(|label| mixed.remove(label)).map_or(Ok(()), Err)?;
    // Counter-examples that show nothing are unknown without being taught.
    unseen.retain(|label| !label.is_empty());
    ensure!(
        unseen.len() < classes,
        "none of the {} files is a picture or a recording with something in it",
        files.len()
    );
    for label in unseen {
        note(format!("skipped: the class {label:?} has no usable file"));
    }
    Ok(())
}
