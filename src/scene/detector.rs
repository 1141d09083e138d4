//! One template that responds where a thing of any taught class is centred.
//!
//! It is the ridge regression of the [samples](super::samples). They are many, and their Gram matrix
//! would be large, so conjugate gradients solve the equations while the samples are made anew:
//! the memory is five vectors, however many examples there are.

use super::{FEATURES, MAPS, SIDE, samples};
use crate::error::{Error, Result, ensure};
use crate::kernels::ridge::{add_multiple, product};
use crate::map::Shape;
use crate::memory::{Arena, padded, room_for};
use crate::recognise::Example;
use crate::recognise::photo_cells::CHANNELS;
use crate::simd::Backend;
use crate::templates::{Bank, BankBuilder, BankShape};

pub(super) const BANK: BankShape = BankShape::new(1, Shape::new(SIDE, SIDE, CHANNELS));
pub(super) const STORAGE_BYTES: usize = room_for(&[MAPS * padded(BANK.storage_bytes::<i8>())]);
pub(super) const SCRATCH_BYTES: usize = room_for(&[FEATURES, 5 * 4 * FEATURES]);

const MOST_ROUNDS: usize = 30;
/// The share of the squared residual at which the weights are as good as their eight bits.
const SETTLED: f32 = 1e-4;
/// The share of the examples' own mean response that a thing must have. Without counter-examples
/// the background responds more.
const THRESHOLD: f32 = 0.58;
const THRESHOLD_WITHOUT_OTHERS: f32 = 0.68;

#[derive(Clone, Copy)]
pub(super) struct Detector<'a> {
    /// For each map.
    pub banks: [Bank<'a, i8>; MAPS],
    /// What is added to the banks' responses. The sum is 1 at the default threshold.
    pub bias: f32,
}

/// How freely a feature's weight may grow: less near the border, which is mostly background.
fn freedom(feature: usize) -> f32 {
    let (y, x) = (feature / CHANNELS / SIDE % SIDE, feature / CHANNELS % SIDE);
    let along = |at: usize| {
        1.0 - 0.5 * (2 * at).abs_diff(SIDE - 1).pow(2) as f32 / (SIDE - 1).pow(2) as f32
    };
    along(y) * along(x)
}

fn sum(term: impl Fn(usize) -> f32) -> f32 {
    (0..FEATURES).map(term).sum()
}

impl<'a> Detector<'a> {
    pub fn fit<'e>(
        stored: impl Iterator<Item = Example<'e>> + Clone,
        storage: &'a mut [u8],
        scratch: &mut [u8],
    ) -> Result<Self> {
        let examples = stored.clone().filter(|each| each.label.is_some());
        let count = examples.clone().count();
        ensure!(count > 0, Error::Parameter("the model has no example to look for"));
        let mut arena = Arena::scratch(scratch, SCRATCH_BYTES)?;
        let mut storage = Arena::storage(storage, STORAGE_BYTES)?;
        let (backend, buffer) =
            (Backend::current(), &mut arena.take::<u8>(FEATURES).as_chunks_mut().0[0]);
        let vectors = arena.take::<f32>(5 * FEATURES);
        vectors.fill(0.0);
        let [mean, weights, residual, direction, image] = vectors.as_chunks_mut::<FEATURES>().0
        else {
            return Err(Error::Empty);
        };

        let (mut total, mut wanted_sum) = (0.0, 0.0);
        samples::for_each(stored.clone(), buffer, &mut |features, wanted, weight| {
            add_multiple(backend, weight, features, mean);
            add_multiple(backend, weight * wanted, features, residual);
            (total, wanted_sum) = (total + weight, wanted_sum + weight * wanted);
            image
                .iter_mut()
                .zip(features)
                .for_each(|(sum, x)| *sum += weight * f32::from(*x) * f32::from(*x));
        });
        for at in 0..FEATURES {
            mean[at] /= total;
            residual[at] -= wanted_sum * mean[at];
            direction[at] = freedom(at) * residual[at];
        }
        // The penalty is the samples' own variance, so it does not depend on their contrast.
        let penalty = sum(|at| freedom(at) * (image[at] / total - mean[at] * mean[at])).max(1.0);

        let mut error = sum(|at| residual[at] * direction[at]);
        let settled = SETTLED * error;
        for _ in 0..MOST_ROUNDS {
            if error <= settled {
                break;
            }
            let offset = sum(|at| mean[at] * direction[at]);
            (0..FEATURES).for_each(|at| image[at] = penalty / freedom(at) * direction[at]);
            samples::for_each(stored.clone(), buffer, &mut |features, _, weight| {
                add_multiple(
                    backend,
                    weight * (product(backend, features, direction) - offset),
                    features,
                    image,
                );
            });
            let step = error / sum(|at| direction[at] * image[at]);
            for at in 0..FEATURES {
                weights[at] += step * direction[at];
                residual[at] -= step * image[at];
            }
            let earlier =
                core::mem::replace(&mut error, sum(|at| freedom(at) * residual[at] * residual[at]));
            (0..FEATURES).for_each(|at| {
                direction[at] = freedom(at) * residual[at] + error / earlier * direction[at]
            });
        }

        let bias = wanted_sum / total - sum(|at| mean[at] * weights[at]);
        let responses =
            examples.map(|each| product(backend, &each.features[..FEATURES], weights) + bias);
        let has_others = stored.clone().any(|each| each.label.is_none());
        let share = if has_others { THRESHOLD } else { THRESHOLD_WITHOUT_OTHERS };
        let unit = share * responses.sum::<f32>() / count as f32;

        let mut bank = |map: usize| {
            let mut bank = BankBuilder::new(storage.take(BANK.storage_bytes::<i8>()), BANK)?;
            // A layer takes a feature as a fraction of 255.
            bank.fill(|at| {
                255.0 / unit * weights[((map * SIDE + at.y) * SIDE + at.x) * CHANNELS + at.channel]
            })?;
            Ok::<_, Error>(bank.finish())
        };
        Ok(Self { banks: [bank(0)?, bank(1)?], bias: bias / unit })
    }
}
