//! Labelled images, from the bundled sample or from a folder of IDX files.

mod find;
mod idx;
#[cfg(test)]
mod tests;

use std::fmt;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ventral::{MapView, Shape};

pub struct Data {
    /// Where it came from, for people to read.
    pub name: String,
    /// None for the bundled sample.
    pub files: Vec<PathBuf>,
    pub train: Split,
    pub test: Split,
}

/// Upright grey images of one shape, each with a label, in the file's order. There is at least one.
#[derive(Debug, PartialEq)]
pub struct Split {
    pub shape: Shape,
    pub labels: Vec<u8>,
    pixels: Vec<u8>,
}

impl Data {
    pub fn bundled() -> Result<Self> {
        macro_rules! sample {
            ($name:literal) => {
                idx::read(&include_bytes!(concat!("../../data/mnist/", $name, "-ubyte.gz"))[..])?
            };
        }
        Ok(Self {
            name: "the bundled sample of MNIST".to_owned(),
            files: Vec::new(),
            train: Split::new(sample!("train-images-idx3"), sample!("train-labels-idx1"))?,
            test: Split::new(sample!("t10k-images-idx3"), sample!("t10k-labels-idx1"))?,
        })
    }

    /// The data set under `folder`; `set` chooses among several.
    pub fn open(folder: &Path, set: Option<&str>) -> Result<Self> {
        let find::Files { name, paths, transposed } = find::find(folder, set)?;
        let split = |images: &Path, labels: &Path| -> Result<Split> {
            let split = Split::new(read(images)?, read(labels)?).with_context(|| {
                format!("{} does not go with {}", images.display(), labels.display())
            })?;
            Ok(if transposed { split.transposed() } else { split })
        };
        let (train, test) = (split(&paths[0], &paths[1])?, split(&paths[2], &paths[3])?);
        ensure!(
            train.shape == test.shape,
            "the images of {} and {} differ in size",
            paths[0].display(),
            paths[2].display()
        );
        Ok(Self { name, files: paths.into(), train, test })
    }
}

impl fmt::Display for Data {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (train, test) = (self.train.len(), self.test.len());
        write!(formatter, "{} ({train} training and {test} test images)", self.name)
    }
}

fn read<const RANK: usize>(path: &Path) -> Result<idx::Array<RANK>> {
    let array = || idx::read(BufReader::new(File::open(path)?));
    array().with_context(|| format!("cannot read {}", path.display()))
}

impl Split {
    fn new(images: idx::Array<3>, labels: idx::Array<1>) -> Result<Self> {
        let ([count, height, width], [labelled]) = (images.sizes, labels.sizes);
        ensure!(count == labelled, "there are {count} images and {labelled} labels");
        Ok(Self { shape: Shape::new(height, width, 1), labels: labels.bytes, pixels: images.bytes })
    }

    fn transposed(mut self) -> Self {
        let Shape { height, width, .. } = self.shape;
        for image in self.pixels.chunks_exact_mut(height * width) {
            let stored = image.to_vec();
            for (index, pixel) in image.iter_mut().enumerate() {
                *pixel = stored[index % height * width + index / height];
            }
        }
        Self { shape: Shape::new(width, height, 1), ..self }
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn image(&self, index: usize) -> MapView<'_, u8> {
        let pixels = &self.pixels[index * self.shape.len()..][..self.shape.len()];
        MapView::new(pixels, self.shape).expect("a file's limit is also a map's")
    }

    /// The labels that occur, in ascending order. They need not start at 0.
    pub fn classes(&self) -> Vec<u8> {
        (0..=u8::MAX).filter(|class| self.labels.contains(class)).collect()
    }

    /// The indices of one class's images, in the file's order.
    pub fn members(&self, class: u8) -> Vec<usize> {
        (0..self.len()).filter(|&index| self.labels[index] == class).collect()
    }
}
