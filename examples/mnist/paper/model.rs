//! The paper's images and model, as `paper` and `features` both use them.

use anyhow::Result;
use ventral::models::{DerivedDistance, Paper};
use ventral::templates::{Warp, draw_patch};
use ventral::{AsMap, Encoder, Global, Layer, Lp, Map, MapView, Min, Pixel, Pool, Random};

use crate::data::Split;

pub const SIDE: usize = Paper::<u8>::IMAGE.height;

pub type Retina<T> = Map<T, SIDE, SIDE>;

/// These images of a split, averaged down to 14x14.
pub fn retinas<T: Pixel>(split: &Split, indices: &[usize]) -> Result<Vec<Retina<T>>> {
    let retina = |&index: &usize| {
        let mut retina = Retina::zeros();
        Warp::resize(split.shape, Paper::<T>::IMAGE).apply(&split.image(index), &mut retina)?;
        Ok(retina)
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
        let mut scratch = vec![0; Paper::<T>::FAST_SCRATCH_BYTES];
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

    /// `N1` of the central 8x8, `N1` of the whole image and `N2`, all from one map of complex cells.
    pub fn similarities(&mut self, image: &Retina<T>) -> Result<[Vec<f32>; 3]> {
        let (mut cells, scratch) = (Map::<T, 7, 7, 500>::zeros(), &mut self.scratch);
        self.levels.complex_cells(1, image, &mut cells, scratch)?;
        let (mut whole, mut second) = (vec![0.0; 500], vec![0.0; Paper::<T>::FEATURES]);
        Pool::new(Min, Global).apply(&cells, &mut whole, scratch)?;
        let top = Layer::new(self.levels.templates(2)?, self.levels.metric()).pool(Min, Global);
        top.apply(&cells, &mut second, scratch)?;
        Ok([reals(cells.0[3][3].view()), whole, second])
    }
}

/// A map's elements on the 0..1 scale, row by row.
pub fn reals<T: Pixel>(map: MapView<T>) -> Vec<f32> {
    map.rows().flatten().map(|value| value.to_real()).collect()
}

#[test]
fn the_shared_map_gives_the_models_own_similarities() {
    let images = retinas::<f32>(&crate::data::Data::bundled().unwrap().test, &[0, 1, 2]).unwrap();
    let (mut random, mut storage) = (Random::new(1), Vec::new());
    let mut model =
        Model::draw(&images[1..], ventral::L2.into(), &mut random, &mut storage).unwrap();
    let (whole, centre) = (images[0].view(), images[0].view().crop(3, 3, 8, 8).unwrap());
    let separate = [(1, centre), (1, whole), (2, whole)]
        .map(|(level, image)| model.similarity(level, image).unwrap());
    assert_eq!(model.similarities(&images[0]).unwrap(), separate);
}
