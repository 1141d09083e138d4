//! One draw of the experiment: templates, labelled images, test images and their shifts.

use anyhow::{Result, ensure};
use ventral::classify::Examples;
use ventral::{AsMap, L2, Lp, Pixel, Random};

use super::model::{Model, Retina, labelled_and_spare, reals, retinas};
use super::recogniser;
use crate::data::Data;
use crate::statistics::mean;

/// Labelled images per class.
pub const LABELS: [usize; 2] = [1, LABELLED];
pub const LABELLED: usize = 10;
/// Shifts are 0 up to, but without, this many pixels.
pub const SHIFTS: usize = 7;
const TESTS_PER_CLASS: usize = 50;
const DIRECTIONS: [[isize; 2]; 8] =
    [[-1, -1], [-1, 0], [-1, 1], [0, -1], [0, 1], [1, -1], [1, 0], [1, 1]];

/// The distances that are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Distance {
    L2,
    D1,
    D1Retina,
    D2,
}

impl Distance {
    pub const ALL: [Self; 4] = [Self::L2, Self::D1, Self::D1Retina, Self::D2];

    pub fn name(self) -> &'static str {
        ["l2", "d1", "d1-retina", "d2"][self as usize]
    }

    /// The norm between two images' features. The baseline stays Euclidean at any `p`.
    pub fn norm(self, p: Lp) -> Lp {
        if self == Self::L2 { L2.into() } else { p }
    }
}

/// The images that draws choose from. No image has two uses.
pub struct Pools<T> {
    pub classes: [u8; 2],
    pub spare: Vec<Retina<T>>,
    labelled: Vec<Vec<Retina<T>>>,
    test: Vec<Vec<Retina<T>>>,
}

/// An image with its class, and the direction in which it moves.
pub struct Sample<'a, T> {
    image: &'a Retina<T>,
    pub class: u8,
    direction: [isize; 2],
}

/// The images of one draw, class by class.
pub struct Draw<'a, T> {
    pub labelled: Vec<Sample<'a, T>>,
    pub test: Vec<Sample<'a, T>>,
}

/// Accuracy by shift, method and number of labels. The methods are the distances, then the recogniser.
pub type Scores = [[[f64; LABELS.len()]; RECOGNISER + 1]; SHIFTS];
pub const RECOGNISER: usize = Distance::ALL.len();

impl<T: Pixel> Pools<T> {
    pub fn new(data: &Data, classes: [u8; 2]) -> Result<Self> {
        let mut pools = Self { classes, spare: Vec::new(), labelled: Vec::new(), test: Vec::new() };
        for class in classes {
            let ((labelled, spare), test) =
                (labelled_and_spare(&data.train, class), data.test.members(class));
            ensure!(
                labelled.len() >= LABELLED && !test.is_empty(),
                "class {class} has {} training and {} test images, but needs {} and 1",
                labelled.len() + spare.len(),
                test.len(),
                LABELLED * 6 / 5
            );
            pools.spare.extend(retinas(&data.train, &spare)?);
            pools.labelled.push(retinas(&data.train, &labelled)?);
            pools.test.push(retinas(&data.test, &test)?);
        }
        Ok(pools)
    }

    pub fn draw(&self, random: &mut Random) -> Draw<'_, T> {
        let tests = self.test.iter().map(Vec::len).fold(TESTS_PER_CLASS, usize::min);
        Draw {
            labelled: self.choose(&self.labelled, LABELLED, random),
            test: self.choose(&self.test, tests, random),
        }
    }

    fn choose<'a>(
        &self,
        pools: &'a [Vec<Retina<T>>],
        count: usize,
        random: &mut Random,
    ) -> Vec<Sample<'a, T>> {
        let mut samples = Vec::new();
        for (pool, class) in pools.iter().zip(self.classes) {
            let mut images: Vec<_> = pool.iter().collect();
            random.shuffle(&mut images);
            samples.extend(images[..count].iter().map(|image| Sample {
                image,
                class,
                direction: DIRECTIONS[random.below(DIRECTIONS.len())],
            }));
        }
        samples
    }
}

impl<T: Pixel> Sample<'_, T> {
    /// The image moved by `shift` pixels along each axis of its direction, filled with zeros.
    pub fn shifted(&self, shift: usize) -> Retina<T> {
        let [down, right] = self.direction.map(|step| step * shift as isize);
        Retina::from_fn(|y, x, _| {
            let row = self.image.0.get(y.wrapping_add_signed(-down));
            row.and_then(|row| row.get(x.wrapping_add_signed(-right)))
                .map_or(T::default(), |cell| cell[0])
        })
    }
}

/// By distance, the features of each sample at one shift.
pub fn encode<T: Pixel>(
    samples: &[Sample<T>],
    shift: usize,
    model: &mut Model<T>,
) -> Result<[Vec<Vec<f32>>; Distance::ALL.len()]> {
    let mut features = Distance::ALL.map(|_| Vec::new());
    for image in samples.iter().map(|sample| sample.shifted(shift)) {
        let [centre, whole, second] = model.similarities(&image)?;
        for (rows, row) in features.iter_mut().zip([reals(image.view()), centre, whole, second]) {
            rows.push(row);
        }
    }
    Ok(features)
}

impl<T: Pixel> Draw<'_, T> {
    pub fn score(&self, model: &mut Model<T>, p: Lp) -> Result<Scores> {
        let mut scores = Scores::default();
        for (shift, scores) in scores.iter_mut().enumerate() {
            scores[RECOGNISER] = recogniser::accuracies(self, shift)?;
            let labelled = encode(&self.labelled, shift, model)?;
            let test = encode(&self.test, shift, model)?;
            for (distance, scores) in Distance::ALL.into_iter().zip(scores) {
                let (labelled, test) = (&labelled[distance as usize], &test[distance as usize]);
                for (labels, score) in LABELS.into_iter().zip(scores) {
                    *score = self.accuracy(labelled, test, labels, distance.norm(p))?;
                }
            }
        }
        Ok(scores)
    }

    /// The places of the labelled images in one of the disjoint sets of `labels` per class.
    pub fn members(&self, labels: usize, set: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.labelled.len()).filter(move |index| index % LABELLED / labels == set)
    }

    /// 1-NN accuracy, averaged over the disjoint sets of `labels` images per class that the draw holds.
    fn accuracy(
        &self,
        labelled: &[Vec<f32>],
        test: &[Vec<f32>],
        labels: usize,
        norm: Lp,
    ) -> Result<f64> {
        let mut hits = Vec::new();
        for set in 0..LABELLED / labels {
            let members = self.members(labels, set);
            let features: Vec<f32> =
                members.clone().flat_map(|index| &labelled[index]).copied().collect();
            let classes: Vec<u8> = members.map(|index| self.labelled[index].class).collect();
            let examples = Examples::new(&features, labelled[0].len(), &classes)?;
            for (query, sample) in test.iter().zip(&self.test) {
                hits.push(f64::from(examples.classify::<1>(query, norm)? == Some(&sample.class)));
            }
        }
        Ok(mean(hits))
    }
}

#[test]
fn a_diagonal_shift_moves_along_both_axes_and_fills_with_zeros() {
    let image = Retina::<u8>::from_fn(|y, x, _| (1 + 14 * y + x) as u8);
    let moved = Sample { image: &image, class: 3, direction: [1, -1] }.shifted(3);
    assert_eq!(moved.0[3][0], image.0[0][3]);
    assert_eq!(moved.as_slice().iter().filter(|pixel| **pixel > 0).count(), 11 * 11);
}
