//! Pictures and folders of them, as people have them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, RgbaImage};
use indicatif::{ProgressBar, ProgressFinish};
use ventral::host::MapBuf;
use ventral::prepare::grey_from_rgba;
use ventral::{AsMap, Shape};
use walkdir::{DirEntry, WalkDir};

use crate::{labels, note, picture};

/// Larger pictures are scaled down to this, which is far more than a recogniser looks at.
pub const LONGEST_SIDE: u32 = 4096;

pub type Picture = MapBuf<u8>;

/// A picture in grey, turned upright as its camera says, with no side above `longest_side`.
pub fn read(path: &Path, longest_side: u32) -> Result<Picture> {
    let (mut image, orientation) = picture::open(path, 512)?;
    if image.width().max(image.height()) > longest_side {
        image = image.thumbnail(longest_side, longest_side);
    }
    image.apply_orientation(orientation);
    let image = into_bytes(image);
    let mut grey = MapBuf::zeros(Shape::new(image.height() as usize, image.width() as usize, 1))?;
    grey_from_rgba(image.as_chunks().0, grey.as_mut_slice())?;
    Ok(grey)
}

/// Sensors often fill only the low bits of 16-bit samples, so those are stretched first.
fn into_bytes(image: DynamicImage) -> RgbaImage {
    if image.color().bytes_per_pixel() != 2 * image.color().channel_count() {
        return image.into_rgba8();
    }
    let mut deep = image.into_rgba16();
    let brightest =
        deep.pixels().flat_map(|pixel| &pixel.0[..3]).max().map_or(255, |most| 255.max(*most));
    deep.pixels_mut()
        .flat_map(|pixel| &mut pixel.0[..3])
        .for_each(|level| *level *= u16::MAX / brightest);
    DynamicImage::from(deep).into_rgba8()
}

/// A file and the class that it is said to show.
pub struct Labelled {
    pub label: String,
    pub path: PathBuf,
}

/// The files under each sub-folder of `folder`, by name, without those that systems leave there.
pub fn labelled_files(folder: &Path) -> Result<Vec<Labelled>> {
    folder.read_dir().with_context(|| format!("cannot read the folder {}", folder.display()))?;
    let is_clutter = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name.starts_with('.')
            || ["__MACOSX", "Thumbs.db", "desktop.ini", "@eaDir"].contains(&&*name)
    };
    let (mut files, mut label, mut classes) = (Vec::new(), String::new(), BTreeSet::new());
    let entries = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name();
    for entry in entries.into_iter().filter_entry(|entry| !is_clutter(entry)) {
        match entry {
            Err(error) => note(format!("skipped: {error}")),
            Ok(entry) => match (entry.depth(), entry.file_type().is_file()) {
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
            },
        }
    }
    ensure!(
        !files.is_empty(),
        "{} has no sub-folders with files; make one sub-folder of pictures per class",
        folder.display()
    );
    for file in &files {
        classes.remove(&file.label);
    }
    classes.iter().for_each(|label| note(format!("skipped: the class {label:?} has no files")));
    Ok(files)
}

/// Hands `take` each picture and its label. Stray, broken and blank files are named and skipped.
pub fn for_each(
    files: &[Labelled],
    longest_side: u32,
    mut take: impl FnMut(&str, Picture) -> Result<()>,
) -> Result<()> {
    let bar = ProgressBar::new(files.len() as u64).with_finish(ProgressFinish::AndClear);
    let (mut taken, mut square) = (0, [0; 64]);
    let mut unseen: BTreeSet<_> = files.iter().map(|file| &file.label).collect();
    for Labelled { label, path } in bar.wrap_iter(files.iter()) {
        match read(path, longest_side) {
            Err(error) => bar.suspend(|| note(format!("skipped: {error:#}"))),
            Ok(picture)
                if !ventral::prepare::Preparation::new(8)
                    .apply(&picture.view(), &mut square)? =>
            {
                bar.suspend(|| note(format!("skipped: {} is blank", path.display())));
            }
            Ok(picture) => {
                take(label, picture).with_context(|| format!("cannot use {}", path.display()))?;
                unseen.remove(label);
                taken += 1;
            }
        }
    }
    ensure!(taken > 0, "none of the {} files is a picture that shows something", files.len());
    for label in unseen {
        note(format!("skipped: the class {label:?} has no usable picture"));
    }
    Ok(())
}
