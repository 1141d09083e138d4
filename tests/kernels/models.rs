//! The papers' models against their definitions.

use ventral::host::{MapBuf, Run};
use ventral::models::*;
use ventral::templates::{Warp, draw_patch};
use ventral::*;

use crate::common::naive::{self, Grid};
use crate::common::{assert_close, on_every_backend, random_map, reals, same_on_every_backend};

fn derived<T: Pixel>(levels: &[Level], source: &MapBuf<T>, image: &MapBuf<T>) -> MapBuf<f32> {
    let architecture = Architecture::new(levels);
    let (mut storage, mut scratch) = (
        vec![0; architecture.storage_bytes::<T>()],
        vec![0; architecture.scratch_bytes::<T>(image.shape())],
    );
    DerivedDistance::draw(architecture, L2, &[source], 9, &mut storage, &mut scratch)
        .unwrap()
        .run(image)
        .unwrap()
}

fn scaled<T: Pixel>(sizes: Scalings, source: &MapBuf<T>, image: &MapBuf<T>) -> MapBuf<f32> {
    let (mut storage, mut scratch) =
        (vec![0; sizes.storage_bytes::<T>()], vec![0; sizes.scratch_bytes::<T>(image.shape())]);
    Scaled::draw(sizes, L2, &[source], 9, &mut storage, &mut scratch).unwrap().run(image).unwrap()
}

const LEVELS: [Level; 2] = [Level::new(21, 2, 2), Level::new(5, 4, 4)];

fn two_images<T: Element>(side: usize) -> [MapBuf<T>; 2] {
    [1, 2].map(|seed| random_map(Shape::new(side, side, 1), &mut Random::new(seed)))
}

#[test]
fn equal_domains_and_no_scaling_give_the_main_texts_model() {
    let [source, image] = two_images::<u8>(9);
    let plain = same_on_every_backend(|| derived(&LEVELS, &source, &image));
    assert_eq!(derived(&[LEVELS[0].with_field(4, 4), LEVELS[1]], &source, &image), plain);
    assert_ne!(derived(&[LEVELS[0].with_field(3, 3), LEVELS[1]], &source, &image), plain);
    assert_eq!(scaled(Scalings { levels: LEVELS, factors: &[1.0] }, &source, &image), plain);
}

#[test]
fn scalings_follow_the_recursion() {
    let ([source, image], factors) = (two_images::<f32>(8), [0.5, 1.0, 1.5, 2.0]);
    let resized = |map: MapView<f32>, factor: f32| {
        let side = (map.shape().height as f32 * factor).round() as usize;
        let mut result = MapBuf::<f32>::zeros(Shape::new(side, side, 1)).unwrap();
        Warp::resize(map.shape(), result.shape()).apply(&map, &mut result).unwrap();
        Grid::of(&result)
    };
    let (sources, random) = ([&source], &mut Random::new(9));
    let [small, large] = LEVELS.map(|Level { count, domain, .. }| {
        (0..count)
            .map(|_| draw_patch(&sources, domain[0], domain[1], random).unwrap())
            .collect::<Vec<_>>()
    });
    let l2 = |a: &[f64], b: &[f64]| naive::power_mean(a, b, 2.0, None);
    let n1 = |patch: &[f64]| {
        let patch = Grid { shape: Shape::new(4, 4, 1), values: patch.to_vec() };
        let best = |template| {
            factors
                .map(|factor| naive::slide(&patch, &[resized(template, factor)], 1, l2).values)
                .concat()
        };
        small
            .iter()
            .map(|template| naive::pool_values(&best(*template), Pooling::Min))
            .collect::<Vec<_>>()
    };
    let templates: Vec<_> = large.iter().map(Grid::of).collect();
    let n2 = factors.map(|factor| {
        naive::slide(&resized(image.view(), 1.0 / factor), &templates, 1, |a, b| l2(&n1(a), &n1(b)))
    });
    let expected = naive::pool(
        &n2.map(|map| naive::pool(&[map], Pooling::Min, Region::GLOBAL)),
        Pooling::Min,
        Region::GLOBAL,
    );
    on_every_backend(|| {
        assert_close(
            scaled(Scalings { levels: LEVELS, factors: &factors }, &source, &image).as_slice(),
            &expected.values,
            1e-6,
        )
    });
}

#[test]
fn scalings_run_in_their_own_sizes_and_bad_ones_are_refused() {
    let random = &mut Random::new(3);
    for _ in 0..40 {
        let low = [(); 2].map(|()| 1 + random.below(4));
        let high = low.map(|side| side + random.below(9));
        let [height, width] = high.map(|side| side + random.below(2) * random.below(6));
        let levels = [(low, 40), (high, 20)]
            .map(|([height, width], most)| Level::new(1 + random.below(most), height, width));
        let factors = [0.5 + 1.5 * random.uniform(), 1.0, [0.5, 2.0][random.below(2)]];
        let image = random_map::<u8>(Shape::new(height, width, 1), random);
        let features = scaled(Scalings { levels, factors: &factors }, &image, &image);
        assert_eq!(features.as_slice(), vec![0.0; levels[1].count], "{levels:?} {factors:?}");
    }
    let ([image, _], room) = (two_images::<u8>(9), || vec![0; 1 << 16]);
    for factors in [&[][..], &[0.5], &[1.0, 2.5], &[f32::NAN, 1.0], &[1.0; 17]] {
        let sizes = Scalings { levels: LEVELS, factors };
        assert!(Scaled::draw(sizes, L2, &[&image], 9, &mut room(), &mut room()).is_err());
    }
}

fn unpacked(bank: Bank<f32>) -> Vec<Grid> {
    let templates = (0..bank.shape().count).map(|index| {
        let mut template = MapBuf::<f32>::zeros(bank.shape().window).unwrap();
        bank.unpack(index, 0, &mut template).unwrap();
        Grid::of(&template)
    });
    templates.collect()
}

fn serre<T: Pixel>(storage: &mut Vec<u8>) -> (Serre<'_, T>, MapBuf<T>) {
    let [source, image] = two_images::<T>(68);
    let mut scratch = vec![0; Serre::<T>::scratch_bytes_for(2, source.shape())];
    storage.resize(Serre::<T>::storage_bytes(2), 0);
    (Serre::draw(2, &[source], 3, storage, &mut scratch).unwrap(), image)
}

#[test]
fn serres_model_follows_its_definition() {
    let storage = &mut Vec::new();
    let (model, image) = serre::<f32>(storage);
    let mut expected = vec![0f64; 8];
    for band in 0..8 {
        let s1 = [2 * band, 2 * band + 1].map(|scale| {
            let padded = Grid::of(&image).padded([3 + scale; 2]);
            naive::slide(&padded, &unpacked(model.filters(scale).unwrap()), 1, |a, b| {
                naive::cosine(a, b).abs()
            })
        });
        let c1 = naive::pool(&s1, Pooling::Max, Region::new(8 + 2 * band, 8 + 2 * band, 4 + band));
        let mut found =
            MapBuf::<f32>::zeros(Serre::<f32>::c1_shape(band, image.shape()).unwrap()).unwrap();
        let mut scratch = vec![0; model.scratch_bytes(image.shape()).unwrap()];
        model.c1(band, &image, &mut found, &mut scratch).unwrap();
        assert_close(found.as_slice(), &c1.values, 1e-5);
        for side in (0..4).filter(|side| 4 * (side + 1) <= c1.shape.height) {
            let gaussian = |a: &[f64], b: &[f64]| {
                (-0.5 * (naive::power_mean(a, b, 2.0, None) / f64::from(model.width())).powi(2))
                    .exp()
            };
            for (index, response) in
                naive::slide(&c1, &unpacked(model.prototypes(side).unwrap()), 1, gaussian)
                    .values
                    .iter()
                    .enumerate()
            {
                expected[2 * side + index % 2] = response.max(expected[2 * side + index % 2]);
            }
        }
    }
    assert!(expected.iter().all(|response| (0.05..0.99).contains(response)), "{expected:?}");
    on_every_backend(|| {
        assert_close(model.run::<f32>(&image).unwrap().as_slice(), &expected, 1e-5)
    });

    let storage = &mut Vec::new();
    let (bytes, image) = serre::<u8>(storage);
    // Its left part is black, where a patch has no length.
    let noise = random_map::<u8>(Shape::new(69, 101, 1), &mut Random::new(1));
    let pixel = |y, x, _| if x < 45 { 0 } else { noise.view().cell(y, x)[0] };
    let wide = MapBuf::from_fn(noise.shape(), pixel).unwrap();
    for band in [0, 3, 7] {
        let s1 = [2 * band, 2 * band + 1].map(|scale| {
            let s1 =
                Layer::new(bytes.filters(scale).unwrap(), Cosine).padding(3 + scale, 3 + scale);
            let region = Region::new(8 + 2 * band, 8 + 2 * band, 4 + band);
            s1.cells(Cells::single(Activation::Magnitude))
                .pool(Max, region)
                .run::<u8>(&wide)
                .unwrap()
        });
        let mut found = s1[0].clone();
        let mut scratch = vec![0; bytes.scratch_bytes(wide.shape()).unwrap()];
        bytes.c1(band, &wide, &mut found, &mut scratch).unwrap();
        let larger = s1[0].as_slice().iter().zip(s1[1].as_slice()).map(|(a, b)| *a.max(b));
        assert_eq!(found.as_slice(), larger.collect::<Vec<_>>());
    }
    assert_close(
        &expected.iter().map(|value| *value as f32).collect::<Vec<_>>(),
        &reals(same_on_every_backend(|| bytes.run::<f32>(&image).unwrap()).as_slice()),
        0.02,
    );
}
