//! Layers of every tuning, cell and pooling, on shapes that reach every loop order and tile.

use proptest::prelude::*;
use ventral::host::{BankBuf, MapBuf, Run};
use ventral::templates::AsBank;
use ventral::*;

use crate::common::naive::{self, Grid};
use crate::common::{assert_close, cases, on_every_backend, random_map, reals};
use crate::{any_p, any_pooling, any_region, weights};

#[derive(Clone, Debug)]
struct Case {
    bank: BankShape,
    /// Rows and columns of the input beyond the least that fits.
    spare: (usize, usize),
    stride: usize,
    padding: [usize; 2],
    pooling: Pooling,
    region: Region,
    /// An index into `ACTIVATIONS`, or beyond it for no cells.
    activation: usize,
    seed: u64,
}

type Reference = fn(f64, usize) -> f64;

const ACTIVATIONS: [(Activation, Reference); 6] = [
    (Activation::Sigmoid { gain: 3.0 }, |x, _| 1.0 / (1.0 + (-3.0 * x).exp())),
    (Activation::Rectifier, |x, _| x.max(0.0)),
    (Activation::Magnitude, |x, _| x.abs()),
    (Activation::Gaussian { width: 0.7 }, |x, _| (-x * x / 0.98).exp()),
    (Activation::Powers, |x, cell| x.powi(cell as i32 + 1)),
    (Activation::Custom(&f32::sin), |x, _| x.sin()),
];

fn any_case() -> impl Strategy<Value = Case> {
    let count = prop_oneof![1..5usize, 4..9usize, 15..21usize, 31..52usize];
    let small = (1..6usize, 1..8usize, 1..4usize, 0..10usize, 0..14usize);
    let wide_map = (1..8usize, 1..14usize, 1..3usize, 0..2usize, 60..150usize);
    let long_window = (1..4usize, 1..4usize, 60..300usize, 0..3usize, 0..4usize);
    let deep = (1..4usize, 1..4usize, 4..20usize, 0..5usize, 0..20usize);
    let whole_rows = (1..9usize, 1..40usize, 1..3usize, 0..10usize, 0..1usize);
    let wide_and_tall = (2..11usize, 1..32usize, 1..2usize, 4..9usize, 45..130usize);
    let sizes = prop_oneof![4 => small, 1 => wide_and_tall, 2 => deep, 1 => whole_rows, 1 => wide_map, 1 => long_window];
    let placing = (
        prop_oneof![3 => Just(1), 1 => 2..4usize],
        prop_oneof![3 => Just([0, 0]), 1 => [0..3usize, 0..3usize]],
    );
    let frames = prop_oneof![9 => Just(1), 3 => 2..10usize, 1 => 16..50usize];
    (count, frames, sizes, placing, any_pooling(), any_region(), 0..14usize, any::<u64>()).prop_map(
        |(
            count,
            frames,
            (height, width, channels, rows, columns),
            (stride, padding),
            pooling,
            region,
            activation,
            seed,
        )| {
            // Many poses matter to the templates that are stored singly.
            let count = if frames < 16 { count } else { count % 3 + 1 };
            let bank = BankShape { count, frames, window: Shape::new(height, width, channels) };
            Case {
                bank,
                spare: (rows, columns),
                stride,
                padding,
                pooling,
                region,
                activation,
                seed,
            }
        },
    )
}

impl Case {
    fn bank<C: Coefficient>(&self, value: impl Fn(f32) -> f32) -> BankBuf<C> {
        let hash = |at: templates::Place| {
            [at.template, at.frame, at.y, at.x, at.channel]
                .iter()
                .fold(self.seed, |seed, index| Random::new(seed ^ *index as u64).next_u64())
        };
        BankBuf::from_fn(self.bank, |at| value((hash(at) % 256) as f32 / 255.0)).unwrap()
    }

    fn cells(&self) -> Option<(Cells<'static>, Reference)> {
        ACTIVATIONS.get(self.activation).map(|(activation, reference)| {
            (Cells::spanning(*activation, -0.5..=0.5, 3), *reference)
        })
    }

    /// Runs the layer on a strided view and checks each type of output against the reference.
    fn check<C: Coefficient>(
        &self,
        bank: &BankBuf<C>,
        real: impl Fn(C) -> f64,
        (tuning, best): (impl Tuning<C> + Copy, Pooling),
        reference: impl Fn(&[f64], &[f64]) -> f64,
    ) {
        let window = self.bank.window;
        let extent = |window: usize, region: usize| {
            window + (region % Region::ALL).saturating_sub(1) * self.stride
        };
        let (height, width) = (
            extent(window.height, self.region.height) + self.spare.0,
            extent(window.width, self.region.width) + self.spare.1,
        );
        let margin = (self.seed % 3) as usize;
        let whole = random_map::<C::Pixel>(
            Shape::new(height, width + margin, window.channels),
            &mut Random::new(self.seed),
        );
        let input = whole.view().crop(0, margin, height, width).unwrap();

        let frames: Vec<Grid> = (0..self.bank.frames)
            .map(|frame| {
                let templates: Vec<Grid> = (0..self.bank.count)
                    .map(|index| {
                        let mut template = vec![C::default(); window.len()];
                        bank.bank().unpack(index, frame, &mut template).unwrap();
                        Grid { shape: window, values: template.into_iter().map(&real).collect() }
                    })
                    .collect();
                let responses = naive::slide(
                    &Grid::of(&input).padded(self.padding),
                    &templates,
                    self.stride,
                    &reference,
                );
                let Some((cells, activation)) = self.cells() else { return responses };
                let count = self.bank.count;
                Grid::from_fn(
                    Shape { channels: count * cells.count, ..responses.shape },
                    |y, x, channel| {
                        activation(
                            responses.at(y, x, channel % count)
                                - f64::from(cells.threshold(channel / count)),
                            channel / count,
                        )
                    },
                )
            })
            .collect();
        // An extreme of the responses themselves takes each template's best pose.
        let frames = match self.pooling {
            Pooling::Min | Pooling::Max if self.cells().is_none() => {
                vec![naive::pool(&frames, best, Region::SINGLE)]
            }
            _ => frames,
        };
        let expected = naive::pool(&frames, self.pooling, self.region);

        let layer = Layer::new(bank, tuning)
            .stride(self.stride)
            .padding(self.padding[0], self.padding[1])
            .pool(self.pooling, self.region);
        let on_grid = size_of::<C>() == 1 && matches!(self.activation, 0 | 3);
        let coarse = if size_of::<C>() == 1 && matches!(self.pooling, Pooling::Soft(_)) {
            1e-4
        } else {
            0.0
        };
        let tolerance = coarse + if on_grid { 5e-4 } else { 1e-5 };
        match self.cells() {
            Some((cells, _)) => check_outputs(&layer.cells(cells), input, &expected, tolerance),
            None => check_outputs(&layer, input, &expected, coarse + 2e-6),
        }
    }

    fn check_distances<T: Pixel>(&self, p: f32, measure: u8) {
        let (bank, lp) = (self.bank::<T>(|value| value), Lp::new(p).unwrap());
        let weights = weights(measure, self.bank.window.len(), &mut Random::new(self.seed));
        let real_weights = weights.as_deref().map(reals);
        let reference =
            |a: &[f64], b: &[f64]| naive::power_mean(a, b, p.into(), real_weights.as_deref());
        let real = |value: T| value.to_real().into();
        match weights.map(|weights| MapBuf::<T>::convert(&weights).unwrap()) {
            Some(weights) => self.check(
                &bank,
                real,
                (Weighted::new(lp, weights.as_slice()).unwrap(), Pooling::Min),
                reference,
            ),
            None => self.check(&bank, real, (lp, Pooling::Min), reference),
        }
    }
}

fn check_outputs<E: Encoder>(layer: &E, input: MapView<E::Pixel>, expected: &Grid, tolerance: f64) {
    let clamped: Vec<f64> = expected.values.iter().map(|value| value.clamp(0.0, 1.0)).collect();
    let outputs = on_every_backend(|| {
        // Exactly as much scratch as promised, full of NaN, and off any boundary.
        let mut scratch = vec![0xff; 1 + layer.scratch_bytes(input.shape()).unwrap()];
        let mut floats = MapBuf::<f32>::zeros(expected.shape).unwrap();
        layer.apply(&input, &mut floats, &mut scratch[1..]).unwrap();
        // A layer takes smaller bands if the scratch is short; that must change nothing but the order of f32 sums.
        let mut leaner = floats.clone();
        for share in [2, 5] {
            if layer.apply(&input, &mut leaner, &mut vec![0xff; scratch.len() / share]).is_ok() {
                assert_close(leaner.as_slice(), &expected.values, tolerance);
                assert!(size_of::<E::Pixel>() == 4 || leaner == floats);
            }
        }
        let (bytes, halves) = (layer.run::<u8>(&input).unwrap(), layer.run::<u16>(&input).unwrap());
        assert_close(floats.as_slice(), &expected.values, tolerance);
        assert_close(bytes.as_slice(), &clamped, tolerance + 0.5 / 255.0);
        assert_close(halves.as_slice(), &clamped, tolerance + 0.5 / 65535.0);
        (floats.as_slice().iter().map(|value| value.to_bits()).collect::<Vec<_>>(), bytes, halves)
    });
    assert!(
        size_of::<E::Pixel>() == 4 || outputs.iter().all(|output| *output == outputs[0]),
        "u8 results differ between backends"
    );
}

proptest! {
    #![proptest_config(cases(160))]

    #[test]
    fn f32_distances(case in any_case(), p in any_p(), measure in 0..4u8) {
        case.check_distances::<f32>(p, measure);
    }

    #[test]
    fn u8_distances(case in any_case(), p in any_p(), measure in 0..4u8) {
        case.check_distances::<u8>(p, measure);
    }

    #[test]
    fn f32_products(case in any_case(), normalised: bool) {
        let bank = case.bank::<f32>(|value| (value - 0.5) / (case.bank.window.len() as f32).sqrt());
        if normalised {
            case.check(&bank, f64::from, (Cosine, Pooling::Max), naive::cosine);
        } else {
            case.check(&bank, f64::from, (Dot, Pooling::Max), naive::dot);
        }
    }

    #[test]
    fn u8_products(case in any_case(), normalised: bool) {
        let bank = case.bank::<i8>(|value| (value - 0.5) / (case.bank.window.len() as f32).sqrt());
        let real = |weight| f64::from(weight) * f64::from(bank.bank().scale());
        if normalised {
            case.check(&bank, real, (Cosine, Pooling::Max), naive::cosine);
        } else {
            case.check(&bank, real, (Dot, Pooling::Max), naive::dot);
        }
    }
}

#[test]
fn windows_too_large_for_one_accumulator() {
    for (count, window) in [(17, Shape::new(37, 31, 61)), (2, Shape::new(2, 3, 22_001))] {
        let bank = BankShape::new(count, window);
        let case = Case {
            bank,
            spare: (1, 2),
            stride: 1,
            padding: [0; 2],
            pooling: Pooling::Min,
            region: Region::SINGLE,
            activation: 9,
            seed: 1,
        };
        for p in [1.0, 2.0, 2.5, f32::INFINITY] {
            case.check_distances::<u8>(p, 0);
            case.check_distances::<f32>(p, 0);
        }
        let bank = case.bank::<i8>(|value| value / window.len() as f32);
        let real = |weight| f64::from(weight) * f64::from(bank.bank().scale());
        case.check(&bank, real, (Dot, Pooling::Max), naive::dot);
        case.check(&bank, real, (Cosine, Pooling::Max), naive::cosine);
        if count > 2 {
            let bank = BankShape::new(4, Shape::new(3, 2732, 4));
            Case { bank, spare: (0, 260), ..case }.check_distances::<u8>(2.0, 0);
        }
    }
}

#[test]
fn graded_weights_neither_wrap_nor_miss_an_equal_patch() {
    for window in [Shape::new(3, 3, 3), Shape::new(9, 11, 7), Shape::new(2, 4, 4096)] {
        let random = &mut Random::new(5);
        let mut weights = vec![255; window.len()];
        weights[1] = 254;
        let own = random_map::<u8>(window, random);
        let flat = |level| MapBuf::from_fn(window, |_, _, _| level).unwrap();
        let templates = [flat(0), flat(255), own, random_map(window, random)];
        let layer =
            Layer::new(BankBuf::pack(&templates).unwrap(), Weighted::new(L2, &weights).unwrap());
        for (index, input) in templates.iter().enumerate() {
            let distance = |other: &MapBuf<u8>| {
                naive::power_mean(
                    &reals(input.as_slice()),
                    &reals(other.as_slice()),
                    2.0,
                    Some(&reals(&weights)),
                )
            };
            on_every_backend(|| {
                let found = layer.run::<f32>(input).unwrap();
                assert_close(found.as_slice(), &templates.each_ref().map(distance), 0.0);
                assert_eq!(found.as_slice()[index], 0.0);
            });
        }
    }
}

#[test]
fn integer_sums_are_those_of_the_patches() {
    let mut random = Random::new(3);
    let image = random_map::<u8>(Shape::new(6, 9, 3), &mut random);
    let templates: Vec<_> =
        (0..18).map(|_| random_map::<u8>(Shape::new(3, 3, 3), &mut random)).collect();
    let layer = Layer::new(BankBuf::pack(&templates).unwrap(), L2);
    on_every_backend(|| {
        let mut sums = Map::<i32, 4, 7, 18>::zeros();
        layer.apply_sums(&image, &mut sums, &mut [0; 8192]).unwrap();
        let patch = |y, x| image.view().crop(y, x, 3, 3).unwrap();
        assert_eq!(
            sums,
            Map::from_fn(
                |y, x, index| power_sum(&patch(y, x), &templates[index], L2).unwrap() as i32
            )
        );
    });
}

#[test]
fn batches_equal_single_runs() {
    let mut random = Random::new(4);
    let images: Vec<_> = (0..40)
        .map(|index| random_map::<u8>(Shape::new(8 + index % 3, 9, 1), &mut random))
        .collect();
    let layer = Layer::new(
        BankBuf::<u8>::from_fn(BankShape::new(19, Shape::new(3, 3, 1)), |at| {
            at.template as f32 / 19.0
        })
        .unwrap(),
        L2,
    );
    let layer = layer.pool(Min, Global);
    let singles: Vec<u16> =
        images.iter().flat_map(|image| layer.run(image).unwrap().into_vec()).collect();
    assert_eq!(layer.run_batch::<u16>(&images).unwrap().as_slice(), singles);

    // Inputs with one placement are stacked.
    let whole: Vec<_> =
        (0..70).map(|_| random_map::<u8>(Shape::new(3, 3, 1), &mut random)).collect();
    let singles: Vec<u16> =
        whole.iter().flat_map(|image| layer.run(image).unwrap().into_vec()).collect();
    assert_eq!(layer.run_batch::<u16>(&whole).unwrap().as_slice(), singles);
}

#[test]
fn equal_patches_respond_alike_to_a_lone_template() {
    let random = &mut Random::new(0);
    let (cell, template) = (
        random_map::<f32>(Shape::new(1, 1, 150), random),
        random_map::<f32>(Shape::new(2, 2, 150), random),
    );
    let map =
        MapBuf::from_fn(Shape::new(4, 12, 150), |_, _, channel| cell.as_slice()[channel]).unwrap();
    let layer = Layer::new(BankBuf::pack(&[template]).unwrap(), L2);
    on_every_backend(|| {
        let distances = layer.run::<f32>(&map).unwrap();
        assert!(distances.as_slice().iter().all(|distance| *distance == distances.as_slice()[0]));
    });
}
