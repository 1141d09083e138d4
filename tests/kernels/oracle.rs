//! The vectors that the formulas give in float64 NumPy. Their integers mean value / 255.

use serde_json::Value;
use ventral::host::{BankBuf, MapBuf, Run};
use ventral::models::{Architecture, DerivedDistance, Level};
use ventral::*;

use crate::common::{assert_close, on_every_backend};

pub fn cases(kind: &str) -> Vec<Value> {
    let all: Vec<Value> = serde_json::from_str(include_str!("../data/oracle.json")).unwrap();
    let cases: Vec<_> = all.into_iter().filter(|case| case["kind"] == kind).collect();
    assert!(!cases.is_empty());
    cases
}

pub fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().map_or_else(
        || vec![value.as_f64().unwrap()],
        |items| items.iter().flat_map(numbers).collect(),
    )
}

fn pixels<T: Element>(value: &Value) -> Vec<T> {
    numbers(value).iter().map(|value| T::from_real((value / 255.0) as f32)).collect()
}

pub fn map<T: Element>(value: &Value) -> MapBuf<T> {
    let [height, width, channels] =
        [value, &value[0], &value[0][0]].map(|level| level.as_array().unwrap().len());
    MapBuf::from_vec(pixels(value), Shape::new(height, width, channels)).unwrap()
}

pub fn maps<T: Element>(value: &Value) -> Vec<MapBuf<T>> {
    value.as_array().unwrap().iter().map(map).collect()
}

fn lp(case: &Value) -> Lp {
    Lp::new(case["p"].as_f64().map_or(f32::INFINITY, |p| p as f32)).unwrap()
}

/// What rounding to `u8` between layers may cost.
fn tolerance<T>(roundings: usize) -> f64 {
    1e-6 + if size_of::<T>() == 1 { roundings as f64 / 255.0 } else { 0.0 }
}

/// The similarity of each level, from patches of pixels.
fn similarities<T: Pixel>(case: &Value, banks: &[&Value], field: Option<usize>) -> Vec<Vec<f32>> {
    let (image, banks) =
        (map::<T>(&case["image"]), banks.iter().map(|bank| maps::<T>(bank)).collect::<Vec<_>>());
    let mut levels: Vec<_> = banks
        .iter()
        .map(|bank| Level::new(bank.len(), bank[0].shape().height, bank[0].shape().width))
        .collect();
    levels[0].field = field.map(|side| [side; 2]);
    let architecture = Architecture::new(&levels);
    let (mut storage, mut scratch) = (
        vec![0; architecture.storage_bytes::<T>()],
        vec![0; architecture.scratch_bytes::<T>(image.shape())],
    );
    let built = DerivedDistance::from_patches(
        architecture,
        lp(case),
        &mut storage,
        &mut scratch,
        |level, index| Ok(&banks[level][index]),
    );
    let model =
        DerivedDistance::from_words(architecture, lp(case), built.unwrap().words()).unwrap();
    let levels = (0..levels.len()).map(|level| {
        let mut features = vec![0.0; banks[level].len()];
        model.similarity(level + 1, &image, &mut features, &mut scratch).unwrap();
        features
    });
    levels.collect()
}

fn all_vectors<T: Pixel>() {
    for case in cases("distance") {
        let [a, b, weights] = ["a", "b", "weights"].map(|name| pixels::<T>(&case[name]));
        let found = [
            distance(&a, &b, lp(&case)),
            distance(&a, &b, Weighted::new(lp(&case), &weights).unwrap()),
        ];
        assert_close(
            &found.map(Result::unwrap),
            &[numbers(&case["uniform"])[0], numbers(&case["weighted"])[0]],
            1e-6,
        );
    }
    for case in cases("neural_similarity") {
        let banks: Vec<_> = case["banks"].as_array().unwrap().iter().collect();
        for (level, features) in similarities::<T>(&case, &banks, None).iter().enumerate() {
            assert_close(features, &numbers(&case["by_depth"][level]), tolerance::<T>(level));
        }
    }
    for case in cases("c2") {
        let found = similarities::<T>(
            &case,
            &[&case["small"], &case["large"]],
            case["c1_field"].as_u64().map(|side| side as usize),
        );
        assert_close(&found[1], &numbers(&case["c2"]), tolerance::<T>(1));
    }
    for case in cases("simple_cells") {
        let layer = Layer::new(BankBuf::pack(&maps::<T>(&case["templates"])).unwrap(), lp(&case));
        assert_close(
            layer.run::<f32>(&map(&case["image"])).unwrap().as_slice(),
            &numbers(&case["map"]),
            1e-6,
        );
    }
    for case in cases("soft_min") {
        let values = MapBuf::from_vec(pixels::<T>(&case["values"]), Shape::new(5, 5, 1)).unwrap();
        let pool = Pool::new(SoftMin(numbers(&case["beta"])[0] as f32), Global).of();
        assert_close(
            pool.run::<f32>(&values).unwrap().as_slice(),
            &numbers(&case["pooled"]),
            if size_of::<T>() == 1 { 1e-4 } else { 1e-6 },
        );
    }
    for case in cases("padded") {
        let (image, templates) = (map::<T>(&case["image"]), maps::<T>(&case["templates"]));
        let distances = Layer::new(BankBuf::pack(&templates).unwrap(), lp(&case)).padding(2, 2);
        assert_close(
            distances.run::<f32>(&image).unwrap().as_slice(),
            &numbers(&case["distances"]),
            1e-6,
        );
        let shape = BankShape::new(templates.len(), templates[0].shape());
        let weights = BankBuf::<T::Weight>::from_fn(shape, |at| {
            templates[at.template].view().cell(at.y, at.x)[at.channel].to_real()
        });
        let cosines = Layer::new(weights.unwrap(), Cosine).padding(2, 2);
        assert_close(
            cosines.run::<f32>(&image).unwrap().as_slice(),
            &numbers(&case["cosines"]),
            tolerance::<T>(2),
        );
    }
}

#[test]
fn in_f32() {
    on_every_backend(all_vectors::<f32>);
}

#[test]
fn in_u8() {
    on_every_backend(all_vectors::<u8>);
}
