//! Fitting the presets that have a ridge readout.

use std::vec::Vec;

use super::readout::Readout;
use super::{BankBuf, MapBuf, ModelBuf, zeroed};
use crate::error::{Error, Result, ensure};
use crate::format::Writer;
use crate::map::{AsMap, MapView};
use crate::prepare::Frame;
use crate::random::Random;
use crate::recognise::{Fitted, Large, Preset, Recogniser, Standard, Tiny, check_label};
use crate::templates::{AsBank, draw_patch};

/// The model file of a [`Tiny`] recogniser whose readout is fitted to these labelled grey images.
///
/// With under 200 images a class, a score also falls with the distance from the class's mean, so that
/// strangers are rejected.
///
/// Repeats of an image count once. A class of up to ten images beside one of four times as many is
/// stored as examples instead. So are up to 32 images of a class that has no other to be fitted against.
///
/// ```
/// use ventral::{Map, Recogniser, Tiny, host::fit_tiny};
///
/// let bar = |height, width| Map::<u8, 20, 20>::from_fn(|y, x, _| 255 * u8::from(y.abs_diff(10) < height && x.abs_diff(10) < width));
/// let file = fit_tiny(&[bar(8, 2), bar(2, 8)], &["upright", "flat"])?;
///
/// let mut scratch = [0; Recogniser::<Tiny>::SCRATCH_BYTES];
/// let bars = Recogniser::<Tiny>::open(&file)?;
/// assert_eq!(bars.classify(&bar(1, 6), &mut scratch)?.best().unwrap().label, "flat");
/// # Ok::<(), ventral::Error>(())
/// ```
///
/// # Errors
/// If there are no images or not one label for each, or as [`Recogniser::learn`] and [`Ridge::fit`](super::Ridge::fit).
/// Blank images are passed over, and give [`Error::Blank`] only if a class has no other.
pub fn fit_tiny(
    images: &[impl AsMap<Element = u8> + Sync],
    labels: &[impl AsRef<str>],
) -> Result<ModelBuf> {
    /// The ridge's remaining share keeps the accuracy.
    const MOST_LIKENESS: f32 = 0.8;
    let readout = Readout::fit(Tiny::default(), MOST_LIKENESS, images, labels)?;
    let mut tiny = Tiny::default();
    tiny.fitted = readout.fitted();
    model(tiny, &readout, images, labels)
}

/// The model file of a [`Large`] recogniser whose second layer is drawn from `unlabelled` with this
/// seed, and whose readout is fitted to the labelled images. The two sets may be the same.
/// Blank images among `unlabelled` are passed over.
///
/// # Errors
/// As [`fit_tiny`], or if `unlabelled` is empty or all blank.
pub fn fit_large<M: AsMap<Element = u8> + Sync>(
    images: &[M],
    labels: &[impl AsRef<str>],
    unlabelled: &[M],
    seed: u64,
) -> Result<ModelBuf> {
    let parts = draw_parts(unlabelled, &mut Random::new(seed))?;
    let large =
        Large { first: Standard::default(), parts: parts.bank(), fitted: Fitted::default() };
    let readout = Readout::fit(large, 0.0, images, labels)?;
    model(Large { fitted: readout.fitted(), ..large }, &readout, images, labels)
}

/// Patches of the first layer's map, less their mean, so that each responds to what sets it apart.
fn draw_parts(images: &[impl AsMap<Element = u8>], random: &mut Random) -> Result<BankBuf<i8>> {
    /// A part's length; it spreads the responses over the features' range.
    const LENGTH: f32 = 0.35;
    let (window, first) = (Large::PARTS.window, Standard::default());
    let (mut cells, mut scratch) = ([MapBuf::zeros(Large::CELLS)?], zeroed(Large::SCRATCH_BYTES)?);
    let mut shows = |image: MapView<u8>, cells: &mut MapBuf<u8>| {
        Large::cells(&first, Frame::of_map(image)?, cells.as_mut_slice(), &mut scratch)
    };
    ensure!(!images.is_empty(), Error::Empty);
    let mut shown = images.iter().map(|image| shows(image.view(), &mut cells[0]));
    shown.find(|shows| *shows != Ok(false)).ok_or(Error::Blank)??;

    let mut parts: Vec<Vec<f32>> = Vec::new();
    while parts.len() < 2 * Large::PARTS.count {
        if !shows(images[random.below(images.len())].view(), &mut cells[0])? {
            continue;
        }
        let patch = draw_patch(&cells, window.height, window.width, random)?;
        parts.push(patch.rows().flatten().map(|&feature| f32::from(feature)).collect());
    }
    // The weaker half is mostly background.
    let length = |part: &[f32]| libm::sqrtf(part.iter().map(|feature| feature * feature).sum());
    parts.sort_by(|a, b| length(b).total_cmp(&length(a)));
    parts.truncate(Large::PARTS.count);
    for element in 0..window.len() {
        let mean = parts.iter().map(|part| part[element]).sum::<f32>() / parts.len() as f32;
        parts.iter_mut().for_each(|part| part[element] -= mean);
    }
    let gains: Vec<f32> = parts.iter().map(|part| LENGTH / length(part).max(1.0)).collect();
    BankBuf::from_fn(Large::PARTS, |at| {
        parts[at.template][at.y * window.row_len() + at.x * window.channels + at.channel]
            * gains[at.template]
    })
}

/// The file of a preset that has this readout, and stores the images that the readout leaves out.
fn model<'a, P: Preset<'a>>(
    preset: P,
    readout: &Readout,
    images: &[impl AsMap<Element = u8>],
    labels: &[impl AsRef<str>],
) -> Result<ModelBuf> {
    let mut recogniser = Recogniser::from_preset(preset).on_heap();
    let mut scratch = zeroed(Recogniser::<P>::SCRATCH_BYTES)?;
    for &index in &readout.unfitted {
        recogniser.learn(&images[index], labels[index].as_ref(), &mut scratch)?;
    }
    Ok(ModelBuf::of(&recogniser))
}

/// Appends a label as a model file holds it.
pub(super) fn push_label(label: &str, names: &mut Vec<u32>) -> Result<()> {
    check_label(label)?;
    let start = names.len();
    names.resize(start + Writer::label_words(label.len()), 0);
    Writer::put_label(label, &mut names[start..]);
    Ok(())
}
