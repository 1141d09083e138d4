//! What the experiments share: digits, signatures made from them, and two ways to judge features.

use anyhow::{Result, ensure};
use ventral::classify::Examples;
use ventral::host::{BankBuf, MapBuf, Run};
use ventral::models::{Signature, signature_distance};
use ventral::templates::{AsBank, Sweep, Transformations, Warp, standardise};
use ventral::{AsMap, Cells, Cosine, Element, Layer, MapView, Metric, Pixel, Random, Shape};

use crate::data::{Data, Split};
use crate::paper::model::labelled_and_spare;
use crate::parallel;
use crate::statistics::{Estimate, mean};

/// A digit's side before it is transformed.
pub const DIGIT: usize = 14;
/// A canvas on which a digit can turn.
pub const TURNING: usize = 16;
pub const CIRCLE: Sweep = Sweep::circle(36);
pub const TEMPLATES: usize = 32;
pub const CELLS: usize = 8;
/// Labels per class, where an experiment does not vary them.
pub const LABELS: usize = 10;
const MOST_CLASSES: usize = 10;

#[derive(Clone, Copy)]
pub struct Digit<'a> {
    image: MapView<'a, u8>,
    pub class: u8,
}

impl Digit<'_> {
    /// The digit in the middle of a square canvas, then warped. It is resampled once, from its full size.
    pub fn on<E: Element>(&self, side: usize, warp: Warp) -> Result<MapBuf<E>> {
        let mut canvas = MapBuf::zeros(square(side))?;
        Warp::resize(self.image.shape(), square(DIGIT))
            .then(warp)
            .apply(&self.image, &mut canvas)?;
        Ok(canvas)
    }
}

pub const fn square(side: usize) -> Shape {
    Shape::new(side, side, 1)
}

/// Each digit on a canvas, under the next of `warps`.
pub fn paint<E: Element>(
    digits: &[Digit],
    side: usize,
    mut warps: impl FnMut() -> Warp,
) -> Result<Vec<MapBuf<E>>> {
    let warps: Vec<_> = digits.iter().map(|_| warps()).collect();
    parallel::map(digits.len(), |index| digits[index].on(side, warps[index]))
}

pub fn any_turn(random: &mut Random) -> Warp {
    Warp::rotation(std::f32::consts::TAU * random.uniform())
}

/// Three sets with no image in common. In each the classes take turns, so any start of one is balanced.
pub struct Lab<'a> {
    pub classes: Vec<u8>,
    /// For templates and thresholds.
    pub spare: Vec<Digit<'a>>,
    pub labelled: Vec<Digit<'a>>,
    pub test: Vec<Digit<'a>>,
}

impl<'a> Lab<'a> {
    pub fn new(data: &'a Data, random: &mut Random) -> Result<Self> {
        let mut classes = data.train.classes();
        classes.truncate(MOST_CLASSES);
        ensure!(classes.len() >= 4, "{} has {} classes, but needs 4", data.name, classes.len());
        let (labelled, spare): (Vec<_>, Vec<_>) =
            classes.iter().map(|&class| labelled_and_spare(&data.train, class)).unzip();
        let test: Vec<_> = classes.iter().map(|&class| data.test.members(class)).collect();
        for (index, class) in classes.iter().enumerate() {
            let (train, test) = (labelled[index].len() + spare[index].len(), test[index].len());
            ensure!(
                train >= 20 && test >= 2,
                "class {class} has {train} training and {test} test images, but needs 20 and 2"
            );
        }
        Ok(Self {
            classes,
            spare: in_turns(&data.train, spare, 20, random),
            labelled: in_turns(&data.train, labelled, 256, random),
            test: in_turns(&data.test, test, 100, random),
        })
    }

    /// The same with only these classes.
    pub fn only(&self, classes: &[u8]) -> Self {
        let [spare, labelled, test] = [&self.spare, &self.labelled, &self.test].map(|digits| {
            digits.iter().filter(|digit| classes.contains(&digit.class)).copied().collect()
        });
        Self { classes: classes.to_vec(), spare, labelled, test }
    }

    pub fn description(&self) -> String {
        format!(
            "A signature is the cumulative histogram of an image's dot products with each template's orbit \
             (Poggio, “i-theory: visual cortex and deep networks”). Unless a section says otherwise, it has \
             {TEMPLATES} unlabelled digits as templates, normalised dot products, and {CELLS} sigmoids whose \
             thresholds come from unlabelled digits. Digits are {DIGIT}×{DIGIT}. Accuracy is that of the nearest \
             labelled image among {} classes, on {} test images; bands are 95% intervals over the test images.",
            self.classes.len(),
            self.test.len()
        )
    }

    /// Up to `count` digits per class from the start of one of its sets.
    pub fn first<'d>(&self, digits: &'d [Digit<'a>], count: usize) -> &'d [Digit<'a>] {
        &digits[..digits.len().min(count * self.classes.len())]
    }

    /// Digits of zero mean and unit length.
    pub fn templates(&self, side: usize) -> Result<Vec<MapBuf<f32>>> {
        let digits = &self.spare[..TEMPLATES.min(self.spare.len())];
        paint(digits, side, || Warp::IDENTITY)?.into_iter().map(standardised).collect()
    }

    /// The signature of `templates` under `group`, with thresholds that suit its spare digits.
    pub fn signature<T: Pixel>(
        &self,
        templates: &[MapBuf<f32>],
        group: &impl Transformations,
    ) -> Result<Signature<'static, BankBuf<T::Weight>, Cosine>> {
        let orbits = BankBuf::orbits(templates, group)?;
        let cells = self.cells::<T>(&orbits)?;
        Ok(Signature::new(orbits, Cosine, cells))
    }

    /// Thresholds for these orbits, from the last spare digits, which are not templates if there are enough.
    pub fn cells<T: Pixel>(
        &self,
        orbits: &impl AsBank<Coefficient = T::Weight>,
    ) -> Result<Cells<'static>> {
        let samples = self.samples::<T>(orbits.bank().shape().window.height)?;
        let layer = Layer::new(orbits, Cosine);
        Ok(layer.calibrate(
            &samples,
            CELLS,
            &mut vec![0; layer.calibration_bytes(samples[0].shape())?],
        )?)
    }

    pub fn samples<T: Pixel>(&self, side: usize) -> Result<Vec<MapBuf<T>>> {
        paint(&self.spare[self.spare.len().saturating_sub(20)..], side, || Warp::IDENTITY)
    }

    /// 1-NN accuracy with `labels` per class, averaged over disjoint labelled sets while they are small.
    /// Row `i` of the features belongs to its `i`th labelled or test digit.
    pub fn accuracy<E: Element>(
        &self,
        labelled: &MapBuf<E>,
        test: &MapBuf<E>,
        labels: usize,
        metric: impl Metric<E> + Sync,
    ) -> Result<Estimate> {
        let (size, len) = (labels * self.classes.len(), labelled.shape().row_len());
        let classes: Vec<u8> = self.labelled.iter().map(|digit| digit.class).collect();
        let sets = labelled.as_slice().chunks_exact(size * len).zip(classes.chunks_exact(size));
        let sets = sets
            .take(SETS_REACH.div_ceil(labels))
            .map(|(features, classes)| Examples::new(features, len, classes));
        let sets = sets.collect::<ventral::Result<Vec<_>>>()?;
        let share_right = |index: usize| {
            let (query, digit) = (test.view().row(index), &self.test[index]);
            let hits = sets
                .iter()
                .map(|set| Ok(f64::from(set.classify::<1>(query, metric)? == Some(&digit.class))));
            Ok(mean(hits.collect::<Result<Vec<_>>>()?))
        };
        Ok(Estimate::of(parallel::map(test.shape().height.min(self.test.len()), share_right)?))
    }
}

/// Labelled sets are added until they hold this many images per class together.
pub const SETS_REACH: usize = 40;

/// As many random images of each class, `most` at the most.
fn in_turns<'a>(
    split: &'a Split,
    mut members: Vec<Vec<usize>>,
    most: usize,
    random: &mut Random,
) -> Vec<Digit<'a>> {
    members.iter_mut().for_each(|class| random.shuffle(class));
    let count = members.iter().map(Vec::len).fold(most, usize::min);
    let indices = (0..count).flat_map(|turn| members.iter().map(move |class| class[turn]));
    indices.map(|index| Digit { image: split.image(index), class: split.labels[index] }).collect()
}

pub fn standardised(mut template: MapBuf<f32>) -> Result<MapBuf<f32>> {
    standardise(template.as_mut_slice())?;
    Ok(template)
}

/// Templates of white noise.
pub fn noise(count: usize, side: usize, random: &mut Random) -> Result<Vec<MapBuf<f32>>> {
    (0..count)
        .map(|_| standardised(MapBuf::from_fn(square(side), |_, _, _| random.normal())?))
        .collect()
}

/// Maps as features, one row each.
pub fn flat<E: Element>(maps: &[MapBuf<E>]) -> Result<MapBuf<E>> {
    let elements = maps.iter().flat_map(MapBuf::as_slice).copied().collect();
    Ok(MapBuf::from_vec(elements, Shape::new(maps.len(), 1, maps[0].shape().len()))?)
}

pub fn encode<E: Run + Sync>(encoder: &E, images: &[MapBuf<E::Pixel>]) -> Result<MapBuf<f32>> {
    Ok(encoder.run_batch(images)?)
}

/// The distance from each row of `a` to the row of `b` that lies `ahead` further on, around the end.
pub fn row_distances<E: Element>(a: &MapBuf<E>, b: &MapBuf<E>, ahead: usize) -> Result<Vec<f64>> {
    let pairs = a.view().rows().zip(b.view().rows().cycle().skip(ahead));
    pairs.map(|(a, b)| Ok(signature_distance(a, b)?.into())).collect()
}

/// How far each digit's features have moved, as a share of their mean distance to the next row of
/// `yardstick`. With `before` itself, that is a digit of another class, so features that ignore the image
/// cannot score well.
pub fn change(
    before: &MapBuf<f32>,
    after: &MapBuf<f32>,
    yardstick: &MapBuf<f32>,
) -> Result<Estimate> {
    let unit = mean(row_distances(before, yardstick, 1)?).max(f64::MIN_POSITIVE);
    Ok(Estimate::of(row_distances(before, after, 0)?.iter().map(|moved| moved / unit)))
}
