//! A ridge readout for labelled images, however unevenly they were gathered.

use std::collections::BTreeMap;
use std::vec::Vec;

use rayon::prelude::*;

use super::fit::push_label;
use super::{MapBuf, Ridge};
use crate::error::{Error, Result, ensure, same};
use crate::map::{AsMap, MapView, Shape};
use crate::recognise::{BATCH, Fitted, Preset, Recogniser, check_label};

/// An image is compared with this many earlier ones of its class to see if it repeats one.
const RECENT: usize = 4 * BATCH;
/// A class of so few images is rare if another has four times as many. A readout would never name it.
const RARE: usize = 10;
/// The most images that are stored of a class that has no other to be fitted against.
const MOST_STORED: usize = 32;
/// Where the bar lies between the score of a tie among all classes (0) and that of a new image (1).
const STRICTNESS: f32 = 0.6;
/// With so many images a class, the ridge alone scores: a likeness would cost accuracy.
const PLENTY: f32 = 200.0;

/// A fitted readout in the words of a model file.
#[derive(Default)]
pub(super) struct Readout {
    weights: Vec<u32>,
    biases: Vec<u32>,
    unit: u32,
    names: Vec<u32>,
    /// The images of the classes that are better stored as examples.
    pub unfitted: Vec<usize>,
}

impl Readout {
    /// Up to `most_likeness` of each score is the likeness to the class's mean; the fewer images, the more.
    pub fn fit<'a, P: Preset<'a>>(
        preset: P,
        most_likeness: f32,
        images: &[impl AsMap<Element = u8> + Sync],
        labels: &[impl AsRef<str>],
    ) -> Result<Self> {
        same("the number of labels", images.len(), labels.len())?;
        let (recogniser, dimensions) = (Recogniser::from_preset(preset), P::FEATURE_BYTES);
        let mut features = MapBuf::zeros(Shape::new(images.len(), 1, dimensions))?;
        let shows: Vec<bool> = images
            .par_iter()
            .zip(features.as_mut_slice().par_chunks_mut(dimensions))
            .map_init(
                || std::vec![0; Recogniser::<P>::SCRATCH_BYTES],
                |scratch, (image, row)| match recogniser.features(image, scratch) {
                    Err(Error::Blank) => Ok(false),
                    features => {
                        features.map(|features| row.copy_from_slice(features)).and(Ok(true))
                    }
                },
            )
            .collect::<Result<_>>()?;

        let (mut class_of, mut classes) = (BTreeMap::new(), Vec::new());
        for (index, label) in labels.iter().map(AsRef::as_ref).enumerate() {
            check_label(label)?;
            let class = *class_of.entry(label).or_insert(classes.len());
            classes.resize(class_of.len(), Vec::new());
            classes[class].extend(shows[index].then_some(index));
        }
        ensure!(!classes.iter().any(Vec::is_empty), Error::Blank);
        let repeat = P::SPACING.map_or(0, |spacing| spacing.repeat);
        let (preset, rows) = (recogniser.preset(), features.view());
        let spread = |classes: &[Vec<usize>], least| -> Result<Vec<_>> {
            classes.par_iter().map(|members| spread(preset, rows, members, least)).collect()
        };
        // What is too near to say how a class varies may still sharpen the readout.
        let classes = spread(&classes, repeat / 3)?;

        let largest = classes.iter().map(Vec::len).max().unwrap_or(0);
        let (rare, fitted): (Vec<_>, Vec<_>) =
            classes.into_iter().partition(|members| members.len() <= RARE.min(largest / 4));
        let mut readout = Self { unfitted: rare.concat(), ..Self::default() };
        if let [only] = &fitted[..] {
            readout.unfitted.extend(only.iter().step_by(only.len().div_ceil(MOST_STORED)));
        } else {
            for members in &fitted {
                push_label(labels[members[0]].as_ref(), &mut readout.names)?;
            }
            let distinct = spread(&fitted, repeat)?;
            let each = distinct.iter().map(Vec::len).sum::<usize>() as f32 / distinct.len() as f32;
            let likeness = (0.2 * libm::logf(PLENTY / each)).clamp(0.0, most_likeness);
            let bar = bar(features.view(), &distinct, likeness)?;
            readout.take(&ridge_in_place(features, &fitted, likeness)?, bar, likeness);
        }
        readout.unfitted.sort_unstable();
        Ok(readout)
    }

    /// Stretches the scores, about 1 or about 0, so that `bar` becomes the one that all share.
    fn take(&mut self, ridge: &Ridge<u8>, bar: f32, likeness: f32) {
        let (weights, biases, unit) = ridge.linear().parts();
        // A stranger's likeness lies below 0.
        let zero = ((bar - Fitted::BAR) / (1.0 - Fitted::BAR)).max(-likeness);
        let lowered = |bias: &i32| bias.saturating_sub((zero * unit as f32) as i32) as u32;
        self.weights = bytemuck::pod_collect_to_vec(weights);
        self.biases = biases.iter().map(lowered).collect();
        self.unit = ((unit as f32 * (bar - zero) / Fitted::BAR) as u32).max(1);
    }

    pub fn fitted(&self) -> Fitted<'_> {
        Fitted { weights: &self.weights, biases: &self.biases, unit: self.unit, names: &self.names }
    }
}

/// The members of a class that are at least this far from the earlier ones.
fn spread<'a, P: Preset<'a>>(
    preset: &P,
    features: MapView<u8>,
    members: &[usize],
    least: u16,
) -> Result<Vec<usize>> {
    let (mut originals, mut rows) = (Vec::new(), Vec::new());
    'members: for &member in members {
        for earlier in rows.rchunks(BATCH).take(RECENT / BATCH) {
            let distances = &mut [[0; _]; BATCH][..earlier.len()];
            preset.compare(features.row(member), earlier, distances, &mut [])?;
            if distances.iter().any(|distances| distances[0] < least) {
                continue 'members;
            }
        }
        originals.push(member);
        rows.push(features.row(member));
    }
    Ok(originals)
}

fn ridge(rows: &[u8], classes: &[usize], likeness: f32) -> Result<Ridge<u8>> {
    let shape = Shape::new(classes.len(), 1, rows.len() / classes.len());
    // The mean eigenvalue grows with the examples; the penalty should not.
    Ridge::fit(&MapView::packed(rows, shape), classes, (200.0 / classes.len() as f32).min(0.3))?
        .with_likeness(rows, classes, likeness)
}

/// Fits these members of each class, after moving their rows together.
fn ridge_in_place(
    mut features: MapBuf<u8>,
    classes: &[Vec<usize>],
    likeness: f32,
) -> Result<Ridge<u8>> {
    let mut members = Vec::new();
    for (class, own) in classes.iter().enumerate() {
        members.extend(own.iter().map(|member| (*member, class)));
    }
    members.sort_unstable();
    let (len, rows) = (features.shape().row_len(), features.as_mut_slice());
    for (place, (member, _)) in members.iter().enumerate() {
        rows.copy_within(member * len..(member + 1) * len, place * len);
    }
    let classes = Vec::from_iter(members.iter().map(|(_, class)| *class));
    ridge(&rows[..members.len() * len], &classes, likeness)
}

/// The least score that is believed, from those of images that were held out of smaller fits.
fn bar(features: MapView<u8>, classes: &[Vec<usize>], likeness: f32) -> Result<f32> {
    const FOLDS: usize = 5;
    const SAMPLED: usize = 600;
    const ENOUGH_SCORES: usize = 100;
    /// A new image's score above a tie, as a share of the most, when each class has one image.
    const LEAST_LEAD: f32 = 0.3;
    let (each, mut best) = ((SAMPLED / classes.len()).max(FOLDS), Vec::new());
    for fold in 0..FOLDS {
        let (mut rows, mut taught, mut held) = (Vec::new(), Vec::new(), Vec::new());
        for (class, members) in classes.iter().enumerate() {
            let sampled = members.iter().step_by(members.len().div_ceil(each));
            for (place, row) in sampled.map(|member| features.row(*member)).enumerate() {
                if members.len() > 1 && place % FOLDS == fold {
                    held.push(row);
                } else {
                    rows.extend_from_slice(row);
                    taught.push(class);
                }
            }
        }
        if held.is_empty() || best.len() >= ENOUGH_SCORES {
            break;
        }
        let (ridge, mut scores) = (ridge(&rows, &taught, likeness)?, std::vec![0.0; classes.len()]);
        for row in held {
            ridge.linear().scores(row, &mut scores)?;
            best.push(scores.iter().copied().fold(0.0, f32::max).min(1.0));
        }
    }
    let tie = (1.0 - likeness) / classes.len() as f32;
    let leads =
        best.iter().map(|score| score - tie).sum::<f32>() + LEAST_LEAD * (1.0 - likeness - tie);
    Ok(tie + STRICTNESS * leads / (best.len() + 1) as f32)
}
