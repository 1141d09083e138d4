//! Faults that users of similar libraries report. Each distance is checked between two patches and
//! in layers of one and of many templates.

use ventral::classify::Store;
use ventral::host::{BankBuf, MapBuf, Run};
use ventral::*;

use crate::common::{assert_close, on_every_backend};

fn filled<T: Element>(height: usize, width: usize, value: T) -> MapBuf<T> {
    MapBuf::from_fn(Shape::new(height, width, 1), |_, _, _| value).unwrap()
}

fn column<T: Element>(values: &[T]) -> MapBuf<T> {
    MapBuf::from_vec(values.to_vec(), Shape::new(values.len(), 1, 1)).unwrap()
}

/// Within 1e-5 relative, with no absolute allowance.
#[track_caller]
fn assert_distance<T: Pixel>(
    a: &impl AsMap<Element = T>,
    b: &impl AsMap<Element = T>,
    p: f32,
    expected: f64,
) {
    let lp = Lp::new(p).unwrap();
    on_every_backend(|| {
        assert_close(&[distance(a, b, lp).unwrap()], &[expected], 0.0);
        for count in [1, 17] {
            let layer = Layer::new(BankBuf::pack(&vec![b; count]).unwrap(), lp);
            assert_close(layer.run::<f32>(a).unwrap().as_slice(), &vec![expected; count], 0.0);
        }
    });
}

fn pooled(values: &[f32], pooling: impl Statistic) -> Result<f32> {
    Ok(Pool::new(pooling, Global).of().run(&column(values))?.as_slice()[0])
}

#[test]
fn cancellation() {
    assert_distance(&[8192.0f32], &[8192.5], 2.0, 0.5);
    for p in [1.0, 2.0, 2.5, 3.0, f32::INFINITY] {
        assert_distance(&[8192.3f32, -0.1, 77.7], &[8192.3, -0.1, 77.7], p, 0.0);
        assert_distance(&[255u8, 1, 77], &[255, 1, 77], p, 0.0);
    }
}

#[test]
fn accumulators_neither_wrap_nor_drift() {
    for p in [1.0, 2.0, 3.0] {
        assert_distance(&filled(260, 260, 0u8), &filled(260, 260, 255), p, 1.0);
        assert_distance(&filled(260, 260, 0.0f32), &filled(260, 260, 0.1), p, 0.1);
    }
    on_every_backend(|| {
        let layer = Layer::new(BankBuf::pack(&[filled(260, 260, 0u8)]).unwrap(), L2);
        assert_eq!(layer.run::<u8>(&filled(260, 260, 255)).unwrap().as_slice(), [255]);
    });
}

#[test]
fn bytes_are_unsigned() {
    for p in [1.0, 2.0] {
        assert_distance(&[10u8, 250], &[250, 10], p, 240.0 / 255.0);
    }
}

#[test]
fn powers_neither_overflow_nor_underflow() {
    for p in [1.0, 2.0, 3.0, 4.0, 20.0, 1e9] {
        for size in [200.0f32, 0.001, 3e38, 1e20, 1e-25] {
            assert_distance(&[size; 2], &[0.0; 2], p, size.into());
        }
    }
    assert_eq!(distance(&[3e38f32], &[-3e38], L2), Err(Error::Overflow));
}

#[test]
fn special_exponents() {
    assert_distance(&[1.0f32, 9.0, 0.0], &[0.0; 3], f32::INFINITY, 9.0);
    for p in [0.5, 0.0, -2.0, f32::NAN, f32::NEG_INFINITY] {
        assert_eq!(Lp::new(p), Err(Error::Parameter("p must be at least 1")));
    }
}

#[test]
fn tails_count_only_the_last_element() {
    fn check<T: Pixel>(len: usize, p: f32) {
        let (mut a, b) = (vec![T::from_real(1.0); len + 70], vec![T::default(); len + 70]);
        a[1..len].fill(T::default());
        assert_distance(&&a[1..=len], &&b[1..=len], p, (len as f64).powf(-1.0 / f64::from(p)));
    }
    for len in 1..=130 {
        for p in [1.0, 2.0, 3.0, f32::INFINITY] {
            check::<f32>(len, p);
            check::<u8>(len, p);
        }
    }
}

#[test]
fn padding_lanes_never_win() {
    on_every_backend(|| {
        for count in [17, 21] {
            let layer = Layer::new(BankBuf::pack(&vec![filled(4, 4, 255u8); count]).unwrap(), L2)
                .pool(Min, Global);
            assert_eq!(layer.run::<u8>(&filled(9, 9, 0)).unwrap().as_slice(), vec![255; count]);
            let logarithms = layer.cells(Cells::single(Activation::Custom(&f32::ln)));
            assert_eq!(
                logarithms.run::<f32>(&filled(9, 9, 0)).unwrap().as_slice(),
                vec![0.0; count]
            );
        }
    });
}

#[test]
fn window_bounds() {
    on_every_backend(|| {
        let layer =
            |height, width| Layer::new(BankBuf::pack(&[filled(height, width, 9u8)]).unwrap(), L1);
        assert_eq!(layer(3, 3).run::<u8>(&filled(3, 3, 4)).unwrap().as_slice(), [5]);
        let too_high = Error::DoesNotFit { what: "the window's height", needed: 5, available: 4 };
        assert_eq!(layer(5, 2).run::<u8>(&filled(4, 4, 0)), Err(too_high));
        let corner = Map::<u8, 20, 77>::from_fn(|y, x, _| if y >= 17 && x >= 74 { 9 } else { 0 });
        assert_eq!(layer(3, 3).pool(Min, Global).run::<u8>(&corner).unwrap().as_slice(), [0]);
    });
}

#[test]
fn flat_input_has_finite_cosines() {
    on_every_backend(|| {
        let edges = BankBuf::<i8>::from_fn(BankShape::new(17, Shape::new(2, 2, 1)), |at| {
            (at.template % 2) as f32 * (at.x as f32 - 0.5)
        });
        let layer = Layer::new(edges.unwrap(), Cosine);
        for level in [0, 90] {
            assert!(
                layer
                    .run::<f32>(&filled(5, 5, level))
                    .unwrap()
                    .as_slice()
                    .iter()
                    .all(|cosine| *cosine == 0.0)
            );
        }
    });
}

#[test]
fn pooling_has_no_start_value() {
    on_every_backend(|| {
        assert_eq!((pooled(&[5.0; 9], Min), pooled(&[-3.0, -2.0], Max)), (Ok(5.0), Ok(-2.0)))
    });
}

#[test]
fn exponentials_stay_in_range() {
    on_every_backend(|| {
        assert_close(&[pooled(&[200.0, 201.0], SoftMin(1.0)).unwrap()], &[200.26894], 0.0);
        assert_eq!(pooled(&[-1e30, 1e30], SoftMax(f32::MAX)), Ok(1e30));
        let mut values = [-255.0, 0.0, 255.0];
        math::sigmoid(&mut values).unwrap();
        assert_eq!(values, [0.0, 0.5, 1.0]);
    });
}

#[test]
fn nan_and_infinity_are_refused_at_every_position() {
    for bad in [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        for (len, position) in
            [3, 70].into_iter().flat_map(|len| (0..len).map(move |position| (len, position)))
        {
            let (mut values, mut weights) = (vec![4.0; len], vec![1.0; len]);
            (values[position], weights[position]) = (bad, 0.0);
            on_every_backend(|| {
                for lp in [1.0, 2.0, 2.5, 3.0, f32::INFINITY].map(|p| Lp::new(p).unwrap()) {
                    assert_eq!(distance(&values, &values, lp), Err(Error::NotFinite));
                    assert_eq!(distance(&weights, &values, lp), Err(Error::NotFinite));
                    assert_eq!(
                        distance(&values, &weights, Weighted::new(lp, &weights).unwrap()),
                        Err(Error::NotFinite)
                    );
                }
                for pooling in [Pooling::Min, Pooling::Max, Pooling::Mean, Pooling::Soft(2.0)] {
                    assert_eq!(pooled(&values, pooling), Err(Error::NotFinite));
                }
                let layer = Layer::new(BankBuf::pack(&[[0.0f32]]).unwrap(), L2).pool(Min, Global);
                assert_eq!(layer.run::<f32>(&column(&values)), Err(Error::NotFinite));
                assert_eq!(BankBuf::pack(&[&values]).err(), Some(Error::NotFinite));
                assert_eq!(dot(&values, &weights), Err(Error::NotFinite));
            });
        }
    }
    let mut store = Store::<f32, 2, 2>::new();
    assert_eq!(store.insert(&[0.0, f32::NAN], 0), Err(Error::NotFinite));
    assert_eq!(store.nearest(&[0.0, f32::NAN], L2), Err(Error::NotFinite));
}

#[test]
fn ties_go_to_the_earliest_and_nearest() {
    let mut store = Store::<u8, 1, 10, usize>::new();
    for (index, value) in [200, 90, 210, 50, 220, 230, 240, 250, 50].into_iter().enumerate() {
        store.insert(&[value], index).unwrap();
    }
    on_every_backend(|| {
        let indices = store
            .k_nearest::<3>(&[50], L2)
            .unwrap()
            .iter()
            .map(|neighbour| neighbour.index)
            .collect::<Vec<_>>();
        assert_eq!(indices, [3, 8, 1]);
        assert_eq!(store.classify::<2>(&[208], L2), Ok(Some(&2)));
    });
}

#[test]
fn unfilled_results_are_absent_and_full_stores_lose_nothing() {
    let mut store = Store::<f32, 2, 1, char>::new();
    assert_eq!(
        (store.nearest(&[0.0; 2], L2), store.classify::<3>(&[0.0; 2], L2)),
        (Ok(None), Ok(None))
    );
    store.insert(&[3.0, 3.0], 'a').unwrap();
    assert_eq!(store.insert(&[0.0; 2], 'b'), Err(Error::Full { capacity: 1 }));
    let neighbours = store.k_nearest::<3>(&[0.0; 2], L2).unwrap();
    assert_eq!(
        neighbours
            .iter()
            .map(|neighbour| (*neighbour.label, neighbour.distance()))
            .collect::<Vec<_>>(),
        [('a', 3.0)]
    );
}

#[test]
fn bad_parameters_and_buffers_are_errors() {
    let (layer, image) =
        (Layer::new(BankBuf::pack(&[filled(2, 2, 0u8)]).unwrap(), L2), filled(4, 4, 0u8));
    assert!(matches!(
        layer.apply(&image, &mut vec![0u8; 9], &mut []),
        Err(Error::BufferTooSmall { .. })
    ));
    assert!(matches!(
        layer.apply(&image, &mut vec![0u8; 8], &mut [0; 999]),
        Err(Error::Mismatch { expected: 9, found: 8, .. })
    ));
    assert!(matches!(layer.clone().stride(0).run::<u8>(&image), Err(Error::Parameter(_))));
    assert!(matches!(
        layer.clone().pool(SoftMin(f32::NAN), Global).run::<u8>(&image),
        Err(Error::Parameter(_))
    ));
    assert!(matches!(
        layer.clone().padding(usize::MAX, 1).run::<u8>(&image),
        Err(Error::TooLarge { .. })
    ));
    assert_eq!(
        layer
            .clone()
            .stride(usize::MAX)
            .pool(Max, Region::new(1, 1, usize::MAX))
            .run::<u8>(&image)
            .unwrap()
            .as_slice(),
        [0u8]
    );
    assert!(matches!(
        MapView::strided(&[0u8; 7], Shape::new(2, 3, 1), 5),
        Err(Error::BufferTooSmall { needed: 8, .. })
    ));
    assert_eq!(distance(&[0u8; 0][..], &[][..], L2), Err(Error::Empty));
    assert!(matches!(Weighted::new(L2, &[1.0, -1.0]), Err(Error::Parameter(_))));
}

#[test]
fn a_sparse_mask_on_a_huge_window_keeps_every_bit() {
    let mut mask = vec![0u8; 200 * 200];
    mask[12_345] = 1;
    let layer = Layer::new(
        BankBuf::pack(&[filled(200, 200, 0u8)]).unwrap(),
        Weighted::new(L2, &mask).unwrap(),
    );
    on_every_backend(|| {
        assert_eq!(layer.run::<u8>(&filled(200, 200, 255)).unwrap().as_slice(), [255])
    });
}

#[test]
fn u8_bits_depend_on_neither_scratch_nor_row_stride() {
    let random = &mut Random::new(8);
    let frame = crate::common::random_map::<u8>(Shape::new(40, 640, 1), random);
    let crop = frame.view().crop(0, 0, 40, 8).unwrap();
    let bank =
        BankBuf::pack(&[crate::common::random_map::<u8>(Shape::new(8, 8, 1), random)]).unwrap();
    let layer = Layer::new(bank, Lp::new(2.5).unwrap());
    on_every_backend(|| {
        let packed = layer.run::<f32>(&MapBuf::<u8>::convert(&crop).unwrap()).unwrap();
        let mut lean = [0f32; 33];
        layer
            .apply(&crop, &mut lean, &mut vec![0; layer.plan(crop.shape()).least_scratch_bytes()])
            .unwrap();
        assert_eq!(packed.as_slice(), lean);
    });
}

#[test]
fn cosines_hold_at_any_magnitude() {
    on_every_backend(|| {
        for (pixel, weight, expected) in [
            (1e-20, 1.0, 1.0),
            (1.0, -1e-20, -1.0),
            (1e25, 1e-3, 1.0),
            (0.0, 1.0, 0.0),
            (90.0, 0.0, 0.0),
        ] {
            for count in [1, 17] {
                let layer =
                    Layer::new(BankBuf::pack(&vec![filled(2, 2, weight); count]).unwrap(), Cosine);
                assert_close(
                    layer.run::<f32>(&filled(2, 2, pixel)).unwrap().as_slice(),
                    &vec![expected; count],
                    0.0,
                );
            }
        }
        for size in [1e-25, 1e30] {
            let mut template = [3.0 * size, size];
            templates::standardise(&mut template).unwrap();
            assert_close(&template, &[0.5f64.sqrt(), -0.5f64.sqrt()], 0.0);
        }
    });
}

#[test]
fn an_empty_recording_has_no_frame_to_unpack() {
    use templates::{AsBank, Recording};
    let mut storage = [0; 512];
    let video = Recording::<u8>::new(&mut storage, BankShape::new(1, Shape::new(2, 2, 1))).unwrap();
    assert_eq!(video.bank().unpack(0, 0, &mut [0; 4]), Err(Error::Empty));
}

/// Every addition after the first term loses almost half a unit in the last place, or gains it.
#[test]
fn long_sums_of_floats_do_not_drift() {
    let half_unit = f32::EPSILON / 2.0;
    // Lines of each length, on grids that take each loop order, against blocks and single templates.
    let windows = [(1, 4096), (1, 40_000), (28, 28), (64, 64), (500, 1), (40, 72)];
    for ((height, width), p) in windows.into_iter().flat_map(|window| [(window, 1), (window, 2)]) {
        for (ratio, leading) in [(0.99, 1), (1.01, 16), (0.99, 64), (0.1 / half_unit, 0)] {
            let small = (ratio * half_unit).powf(1.0 / p as f32);
            let value = |y, x, _| if y * width + x < leading { 1.0 } else { small };
            let template = MapBuf::<f32>::from_fn(Shape::new(height, width, 1), value).unwrap();
            let sum = |p| template.as_slice().iter().map(|x| f64::from(*x).powi(p)).sum::<f64>();
            let mean = (sum(p) / (height * width) as f64).powf(1.0 / f64::from(p));
            let lp = Lp::new(p as f32).unwrap();
            on_every_backend(|| {
                let blank = filled(height, width, 0f32);
                assert_close(&[distance(&template, &blank, lp).unwrap()], &[mean], 0.0);
                assert_close(
                    &[dot(&template, &filled(height, width, 1f32)).unwrap()],
                    &[sum(1)],
                    0.0,
                );
                for (count, rows, columns) in [(1, 1, 1), (1, 5, 64), (4, 1, 64), (16, 1, 9)] {
                    let bank = BankBuf::pack(&vec![template.clone(); count]).unwrap();
                    let map = |value| filled(height + rows - 1, width + columns - 1, value);
                    let distances = Layer::new(&bank, lp).run::<f32>(&map(0f32)).unwrap();
                    assert_close(distances.as_slice(), &vec![mean; count * rows * columns], 0.0);
                    let products = Layer::new(&bank, Dot).run::<f32>(&map(1f32)).unwrap();
                    assert_close(products.as_slice(), &vec![sum(1); count * rows * columns], 0.0);
                }
            });
        }
    }
}

#[test]
fn a_huge_window_does_not_drift_at_any_exponent() {
    let values: Vec<f32> = (0..1 << 20).map(|at| if at == 0 { 1.0 } else { 2e-5 }).collect();
    let powers: f64 = values.iter().map(|value| f64::from(*value).powf(1.5)).sum();
    let expected = (powers / values.len() as f64).powf(1.0 / 1.5);
    let (blank, lp) = (vec![0f32; values.len()], Lp::new(1.5).unwrap());
    on_every_backend(|| assert_close(&[distance(&values, &blank, lp).unwrap()], &[expected], 0.0));
}

#[test]
fn a_worst_pose_never_counts() {
    // One template in the poses 0.2 and 0.8, over the pixels 1 and 0.6.
    fn check<T: Pixel>() {
        let shape = BankShape::new(1, Shape::new(1, 1, 1)).with_frames(2);
        let patches = BankBuf::<T>::from_fn(shape, |at| [0.2, 0.8][at.frame]).unwrap();
        let weights = BankBuf::<T::Weight>::from_fn(shape, |at| [-0.8, 0.8][at.frame]).unwrap();
        let image = MapBuf::<T>::convert(&Map::from_rows([[1f32, 0.6]])).unwrap();
        macro_rules! expect {
            ($($layer:expr => $expected:expr;)*) => {$(
                assert_close($layer.run::<f32>(&image).unwrap().as_slice(), &$expected, 1e-6);
            )*};
        }
        let (dots, distances) = (Layer::new(&weights, Dot), Layer::new(&patches, L1));
        let rectified = Cells::single(Activation::Rectifier);
        on_every_backend(|| {
            expect! {
                dots => [0.8, 0.48];
                dots.cells(rectified) => [0.8, 0.48];
                dots.pool(Min, Global) => [0.48];
                dots.pool(Mean, Global) => [0.0];
                dots.pool(Mean, Global).best_pose() => [0.64];
                distances => [0.2, 0.2];
                distances.pool(Max, Global) => [0.2];
                distances.pool(Mean, Global) => [0.4];
                distances.best_pose().pool(Mean, Global) => [0.2];
            }
        });
    }
    check::<f32>();
    check::<u8>();
}

#[test]
fn a_planned_chain_has_enough_scratch_however_it_is_bracketed() {
    const IMAGE: Shape = Shape::new(15, 13, 1);
    const LOW: BankShape = BankShape::new(37, Shape::new(3, 3, 1));
    const HIGH: BankShape = BankShape::new(5, Shape::new(2, 2, 37));
    const PLAN: Plan = Plan::new::<u8>(IMAGE, LOW)
        .pool(Min, Square::<2>)
        .then_pooling::<f32>(SoftMin(2.0), Region::new(3, 3, 2))
        .then::<i8>(HIGH)
        .cosine()
        .pool(Pooling::Max, Global);
    let (low, high) = (
        BankBuf::<u8>::from_fn(LOW, |_| 0.5).unwrap(),
        BankBuf::<i8>::from_fn(HIGH, |_| 0.5).unwrap(),
    );
    let a = Layer::new(&low, L2).pool(Min, Square::<2>);
    let b = Pool::new(SoftMin(2.0), Region::new(3, 3, 2)).of::<f32>();
    let c = Layer::new(&high, Cosine).pool(Pooling::Max, Global);
    let (mut features, mut scratch) = ([0f32; PLAN.output().len()], [0; PLAN.scratch_bytes()]);
    a.then(b).then(c).apply(&filled(15, 13, 9u8), &mut features, &mut scratch).unwrap();
    a.then(b.then(c)).apply(&filled(15, 13, 9u8), &mut features, &mut scratch).unwrap();
    assert_close(&features, &[1.0; 5], 0.0);
    assert!(scratch.len() < a.then(b.then(c)).scratch_bytes(IMAGE).unwrap() * 11 / 10);
}

#[test]
fn cells_take_thresholds_and_a_histogram_is_positive_either_way() {
    let orbit = BankShape::new(1, Shape::new(1, 1, 1)).with_frames(4);
    let orbit = BankBuf::<f32>::from_fn(orbit, |at| [0.5, 1.5, 1.5, 2.5][at.frame]).unwrap();
    let signature =
        |range| models::Signature::new(&orbit, Dot, Cells::spanning(Activation::Step, range, 3));
    assert_eq!(signature(0.0..=2.0).run::<f32>(&[1f32]).unwrap().as_slice(), [1.0, 0.75, 0.25]);
    assert_eq!(
        signature(0.0..=2.0).histogram().run::<f32>(&[1f32]).unwrap().as_slice(),
        [0.25, 0.5]
    );
    assert_eq!(
        signature(2.0..=0.0).histogram().run::<f32>(&[1f32]).unwrap().as_slice(),
        [0.5, 0.25]
    );
}
