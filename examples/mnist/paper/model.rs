//! The paper's images and model, as `paper` and `features` both use them.

use anyhow::{Result, ensure};
use ventral::host::{MapBuf, Run};
use ventral::models::{DerivedDistance, Paper};
use ventral::templates::draw_patch;
use ventral::{AsMap, Lp, Map, MapView, Mean, Pixel, Pool, Random, Region, Shape};

use crate::data::Split;

pub const SIDE: usize = Paper::<u8>::IMAGE.height;

pub type Retina<T> = Map<T, SIDE, SIDE>;

/// These images of a split, averaged down to 14x14.
pub fn retinas<T: Pixel>(split: &Split, indices: &[usize]) -> Result<Vec<Retina<T>>> {
    let Shape { height, width, .. } = split.shape;
    ensure!(
        height == width && height.is_multiple_of(SIDE),
        "the images are {width}x{height}, but must be squares whose side is a multiple of {SIDE}"
    );
    let block = height / SIDE;
    let average = Pool::new(Mean, Region::new(block, block, block)).of::<f32>();
    let retina = |&index: &usize| {
        let small: MapBuf<T> = average.run(&MapBuf::convert(&split.image(index))?)?;
        Ok(Retina::from_fn(|y, x, _| small.view().row(y)[x]))
    };
    indices.iter().map(retina).collect()
}

/// A class's training images as those that may be labelled, and the last sixth, which gives templates.
pub fn labelled_and_spare(train: &Split, class: u8) -> (Vec<usize>, Vec<usize>) {
    let mut labelled = train.members(class);
    let spare = labelled.split_off(labelled.len() * 5 / 6);
    (labelled, spare)
}

/// One draw of the model.
pub struct Model<'a, T> {
    /// Each level's templates, as pixels.
    pub patches: [Vec<MapView<'a, T>>; 2],
    levels: DerivedDistance<'a, T, Lp>,
    scratch: Vec<u8>,
}

impl<'a, T: Pixel> Model<'a, T> {
    pub fn draw(
        images: &'a [Retina<T>],
        metric: Lp,
        random: &mut Random,
        storage: &'a mut Vec<u8>,
    ) -> Result<Self> {
        let architecture = Paper::<T>::ARCHITECTURE;
        storage.resize(Paper::<T>::STORAGE_BYTES, 0);
        let mut scratch = vec![0; Paper::<T>::SCRATCH_BYTES];
        let mut patches = [Vec::new(), Vec::new()];
        let levels = DerivedDistance::from_patches(
            architecture,
            metric,
            storage,
            &mut scratch,
            |level, _| {
                let [height, width] = architecture.levels[level].domain;
                draw_patch(images, height, width, random)
                    .inspect(|&patch| patches[level].push(patch))
            },
        )?;
        Ok(Self { patches, levels, scratch })
    }

    /// The neural similarity of level 1 or 2.
    pub fn similarity(&mut self, level: usize, image: MapView<T>) -> Result<Vec<f32>> {
        let mut features = vec![0.0; self.patches[level - 1].len()];
        self.levels.similarity(level, &image, &mut features, &mut self.scratch)?;
        Ok(features)
    }
}

/// A map's elements on the 0..1 scale, row by row.
pub fn reals<T: Pixel>(map: MapView<T>) -> Vec<f32> {
    map.rows().flatten().map(|value| value.to_real()).collect()
}
