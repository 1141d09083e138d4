//! Searches on every backend, against trying every placement.

mod common;

use common::{assert_close, cases, random_map, same_on_every_backend};
use proptest::prelude::*;
use ventral::host::MapBuf;
use ventral::search::{Correlation, Match, Measure, Pattern, Search};
use ventral::templates::Warp;
use ventral::*;

/// Leaked, and not zeroed: what storage holds beforehand must not matter.
fn storage(shape: Shape, measure: Measure) -> &'static mut [u8] {
    &mut vec![0xa5; Pattern::storage_bytes(shape, measure) + 1].leak()[1..]
}

fn pattern(template: &impl AsMap<Element = u8>, measure: impl Into<Measure>) -> Pattern<'static> {
    let measure = measure.into();
    Pattern::new(template, measure, storage(template.view().shape(), measure)).unwrap()
}

fn find(search: Search, frame: MapView<u8>, most: usize) -> Vec<Match> {
    let mut scratch = vec![0x5a; search.scratch_bytes(frame.shape()).unwrap() + 3];
    same_on_every_backend(|| {
        search.find(&frame, &mut vec![Match::default(); most], &mut scratch[3..]).unwrap().to_vec()
    })
}

fn distance_map(pattern: &Pattern, frame: MapView<u8>) -> MapBuf<f32> {
    let search = Search::new(std::slice::from_ref(pattern));
    let mut scratch = vec![0x5a; search.scratch_bytes(frame.shape()).unwrap()];
    let mut map = MapBuf::zeros(pattern.map_shape(frame.shape()).unwrap()).unwrap();
    pattern.distance_map(&frame, &mut map, &mut scratch).unwrap();
    map
}

fn naive_distance(patch: MapView<u8>, template: MapView<u8>, mask: &[u8], measure: Measure) -> f64 {
    let channels = patch.shape().channels;
    let [a, b] = [patch, template].map(|map| {
        let cells =
            map.rows().flat_map(|row| row.chunks(channels)).zip(mask).filter(|(_, on)| **on > 0);
        cells.flat_map(|(cell, _)| cell).map(|value| f64::from(*value)).collect::<Vec<_>>()
    });
    let Measure::Distance(lp) = measure else {
        let [a, b] = [a, b].map(|values| {
            let cells = (values.len() / channels) as f64;
            let mean = |first| values.iter().skip(first).step_by(channels).sum::<f64>() / cells;
            let means: Vec<_> = (0..channels).map(mean).collect();
            values
                .iter()
                .zip(means.iter().cycle())
                .map(|(value, mean)| value - mean)
                .collect::<Vec<_>>()
        });
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        return 1.0 - dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt().max(1e-30);
    };
    let (p, differences) =
        (f64::from(lp.p()), a.iter().zip(&b).map(|(a, b)| (a - b).abs() / 255.0));
    if p.is_infinite() {
        return differences.fold(0.0, f64::max);
    }
    (differences.map(|difference| difference.powf(p)).sum::<f64>() / a.len() as f64).powf(1.0 / p)
}

/// Greedy suppression over all placements, as `(distance, y, x)`.
fn naive_matches(
    map: &MapBuf<f32>,
    size: Shape,
    overlap: u8,
    most: usize,
) -> Vec<(f32, usize, usize)> {
    let width = map.shape().width;
    let mut all: Vec<_> =
        (0..).zip(map.as_slice()).map(|(at, d)| (*d, at / width, at % width)).collect();
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let mut kept: Vec<(f32, usize, usize)> = Vec::new();
    for (distance, y, x) in all {
        let shared = |(_, v, u): &(f32, usize, usize)| {
            size.height.saturating_sub(y.abs_diff(*v)) * size.width.saturating_sub(x.abs_diff(*u))
        };
        let allowed = usize::from(overlap) * size.height * size.width;
        if kept.len() < most && kept.iter().all(|other| 100 * shared(other) <= allowed) {
            kept.push((distance, y, x));
        }
    }
    kept
}

/// Waves, flat plateaus or a repeated motif, on which bounds are tight and ties are many.
fn scene(shape: Shape, random: &mut Random) -> MapBuf<u8> {
    let (kind, noise) = (random.below(3), random.below(3) as f32);
    let [a, b, c] = [(); 3].map(|()| 0.2 * random.uniform());
    let scene = MapBuf::from_fn(shape, |y, x, channel| {
        let (y, x) =
            if kind == 2 { ((y % 23) as f32, (x % 37) as f32) } else { (y as f32, x as f32) };
        let wave = (a * y + channel as f32).sin() + (b * x + c * y).cos() * (c * x).sin();
        let wave = if kind == 1 { wave.round() } else { wave };
        (128.0 + 70.0 * wave + noise * noise * random.normal()) as u8
    });
    scene.unwrap()
}

/// A noisy piece of the frame or of another scene, and a mask that is whole, a ring's hole or random.
fn sought(frame: MapView<u8>, shape: Shape, random: &mut Random) -> (MapBuf<u8>, MapBuf<u8>) {
    let other = [scene(shape, random)];
    let source = if random.below(4) == 0 { [other[0].view()] } else { [frame] };
    let piece = templates::draw_patch(&source, shape.height, shape.width, random).unwrap();
    let (noise, holes) = (3.0 * random.below(3) as f32, random.below(4));
    let template = MapBuf::from_fn(shape, |y, x, channel| {
        (f32::from(piece.cell(y, x)[channel]) + noise * random.normal() + 0.5) as u8
    });
    let mask = MapBuf::from_fn(Shape { channels: 1, ..shape }, |y, x, _| match holes {
        _ if (y, x) == (0, 0) || (y + 1, x + 1) == (shape.height, shape.width) => 9,
        0 => random.below(2) as u8,
        1 => u8::from(y + x < shape.height.max(shape.width) + 3),
        _ => 255,
    });
    (template.unwrap(), mask.unwrap())
}

fn any_measure() -> impl Strategy<Value = Measure> {
    let p = prop_oneof![4 => Just(2.0), 2 => Just(1.0), 1 => Just(f32::INFINITY), 1 => Just(3.0), 1 => 1.0f32..4.0];
    prop_oneof![2 => p.prop_map(|p| Lp::new(p).unwrap().into()), 1 => Just(Measure::Correlation)]
}

fn any_shape(sides: std::ops::Range<usize>) -> impl Strategy<Value = Shape> {
    let channels = prop_oneof![3 => Just(1), 1 => 2..5usize];
    (sides.clone(), sides, channels)
        .prop_map(|(height, width, channels)| Shape::new(height, width, channels))
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn maps_match_the_formulas(seed: u64, size in any_shape(1..20), measure in any_measure(), down in 0..20usize, across in 0..80usize) {
        let random = &mut Random::new(seed);
        let buffer = random_map(Shape::new(size.height + down + 1, size.width + across + 2, size.channels), random);
        let frame = buffer.view().crop(1, 2, size.height + down, size.width + across).unwrap();
        let (template, mask) = sought(frame, size, random);
        let Ok(pattern) = Pattern::masked(&template, &mask, measure, storage(size, measure)) else {
            prop_assert_eq!(naive_distance(template.view(), template.view(), mask.as_slice(), measure), 1.0);
            return Ok(());
        };
        let expected = (0..=down).flat_map(|y| (0..=across).map(move |x| (y, x))).map(|(y, x)| {
            naive_distance(frame.crop(y, x, size.height, size.width).unwrap(), template.view(), mask.as_slice(), measure)
        });
        let found = same_on_every_backend(|| distance_map(&pattern, frame));
        assert_close(found.as_slice(), &expected.collect::<Vec<_>>(), 1e-6);
    }

    #[test]
    fn pruning_changes_no_answer(seed: u64, size in any_shape(4..56), large in 0..12u8, measure in any_measure(), most in 1..12usize, overlap in prop_oneof![Just(0), 0..=100u8]) {
        let random = &mut Random::new(seed);
        let fast = !matches!(measure, Measure::Distance(lp) if ![1.0, 2.0].contains(&lp.p()));
        let size = match large {
            0 if fast => Shape::new(size.height + 124, size.width + 124, 1),
            1 | 2 if fast => Shape::new(size.height + 60, size.width + 60, 1),
            _ => size,
        };
        let frame = scene(Shape::new(size.height + random.below(50), size.width + random.below(if size.len() < 1000 { 400 } else { 140 }), size.channels), random);
        let (template, mask) = sought(frame.view(), size, random);
        let Ok(patterns) = Pattern::masked(&template, &mask, measure, storage(size, measure)).map(|each| [each]) else {
            return Ok(());
        };
        let expected = naive_matches(&distance_map(&patterns[0], frame.view()), size, overlap, most);
        let places = |found: Vec<Match>| found.iter().map(|each| (each.distance, each.y, each.x)).collect::<Vec<_>>();
        let search = Search::new(&patterns).overlap(overlap);
        prop_assert_eq!(&places(find(search, frame.view(), most)), &expected);

        let limit = expected[expected.len() / 2].0;
        let near: Vec<_> = expected.into_iter().filter(|each| each.0 <= limit).collect();
        prop_assert_eq!(places(find(search.within(limit), frame.view(), most)), near);
    }
}

proptest! {
    #![proptest_config(cases(8))]

    /// A frame that is large enough for a transform to pay, and a template from elsewhere.
    #[test]
    fn screening_changes_no_answer(seed: u64, size in any_shape(33..72), correlates: bool, count in 1..3usize, most in 1..9usize, overlap in prop_oneof![Just(0), 0..=100u8]) {
        let (random, measure) = (&mut Random::new(seed), if correlates { Measure::Correlation } else { Measure::L2 });
        let buffer = scene(Shape::new(size.height + 60 + random.below(60), size.width + 90 + random.below(90), size.channels), random);
        let frame = buffer.view().crop(1, 3, buffer.shape().height - 1, buffer.shape().width - 3).unwrap();
        let patterns: Vec<_> = (0..count).filter_map(|_| {
            let (template, mask) = sought(scene(size, random).view(), size, random);
            Pattern::masked(&template, &mask, measure, storage(size, measure)).ok()
        }).collect();
        prop_assume!(!patterns.is_empty());
        let search = Search::new(&patterns).overlap(overlap);
        let shapes = vec![size; count];
        prop_assert!(search.scratch_bytes(frame.shape()).unwrap() <= search::fast_scratch_bytes(frame.shape(), &shapes, measure));
        let (mut room, mut least) = (vec![Match::default(); most], vec![0; search::scratch_bytes(frame.shape(), &shapes, measure)]);
        prop_assert_eq!(find(search, frame, most), search.find(&frame, &mut room, &mut least).unwrap());
    }
}

#[test]
fn a_transform_keeps_ties_and_differences_of_one_level() {
    let random = &mut Random::new(3);
    // Black and white noise makes the transform's error as large as it gets. The rest is blank.
    let frame = MapBuf::from_fn(Shape::new(200, 300, 1), |y, x, _| match (y, x) {
        (_, ..150) => 255 * random.below(2) as u8,
        (199, 299) => 254,
        _ => 255,
    });
    let frame = frame.unwrap();
    let mut template = flat(64, 64, 255);
    *template.as_mut_slice().last_mut().unwrap() = 0;
    for measure in [Measure::L2, Measure::Correlation] {
        let patterns = [pattern(&template, measure)];
        let search = Search::new(&patterns);
        assert!(search.scratch_bytes(frame.shape()).unwrap() > frame.shape().len());
        let found = find(search, frame.view(), 4);
        assert_eq!((found[0].y, found[0].x), (136, 236));
        let expected =
            naive_matches(&distance_map(&patterns[0], frame.view()), template.shape(), 0, 4);
        assert!(found.iter().map(|each| (each.distance, each.y, each.x)).eq(expected));
    }
}

fn flat(height: usize, width: usize, level: u8) -> MapBuf<u8> {
    MapBuf::from_fn(Shape::new(height, width, 1), |_, _, _| level).unwrap()
}

fn best(pattern: Pattern, frame: &MapBuf<u8>) -> (usize, usize, f32) {
    let found = find(Search::new(&[pattern]), frame.view(), 1)[0];
    (found.y, found.x, found.distance)
}

#[test]
fn huge_windows_neither_wrap_nor_lose_a_unit() {
    assert_eq!(best(pattern(&flat(260, 260, 255), L2), &flat(264, 280, 0)), (0, 0, 1.0));

    // Sums near 2^32 that differ by one, where the corner pixel is.
    let (mut template, mut frame) = (flat(260, 260, 255), flat(264, 280, 0));
    *template.as_mut_slice().last_mut().unwrap() = 1;
    *frame.as_mut_slice().last_mut().unwrap() = 1;
    let mut mask = flat(260, 260, 1);
    mask.as_mut_slice()[0] = 0;
    let masked = Pattern::masked(&template, &mask, L2, storage(template.shape(), Measure::L2));
    for pattern in [pattern(&template, L2), masked.unwrap()] {
        let (y, x, distance) = best(pattern, &frame);
        assert_eq!((y, x), (4, 20));
        assert_close(&[distance], &[1.0], 0.0);
    }

    let frame = random_map(Shape::new(304, 320, 1), &mut Random::new(0));
    let corner = frame.view().crop(4, 20, 300, 300).unwrap();
    assert_eq!(best(pattern(&corner, Correlation), &frame), (4, 20, 0.0));
}

#[test]
fn window_bounds() {
    let frame = random_map::<u8>(Shape::new(35, 131, 1), &mut Random::new(1));
    assert_eq!(
        best(pattern(&frame.view().crop(30, 124, 5, 7).unwrap(), L2), &frame),
        (30, 124, 0.0)
    );
    assert_eq!(find(Search::new(&[pattern(&frame, L1)]), frame.view(), 3).len(), 1);
    let refusal = Search::new(&[pattern(&flat(5, 2, 0), L2)]).best(&flat(4, 4, 0), &mut [0; 4096]);
    assert_eq!(
        refusal,
        Err(Error::DoesNotFit { what: "the template's height", needed: 5, available: 4 })
    );
}

#[test]
fn equal_matches_tile_a_flat_frame_from_the_top_left() {
    let found = find(Search::new(&[pattern(&flat(16, 20, 7), L2)]), flat(40, 150, 9).view(), 99);
    let expected = [0, 16].into_iter().flat_map(|y| (0..7).map(move |x| (y, 20 * x, 2.0 / 255.0)));
    assert!(found.iter().map(|each| (each.y, each.x, each.distance)).eq(expected));
}

#[test]
fn correlation_ignores_gain_and_offset_and_survives_flat_frames() {
    let frame =
        MapBuf::from_fn(Shape::new(90, 90, 1), |y, x, _| ((y * y + x * x * x / 7) % 101) as u8)
            .unwrap();
    let lit =
        MapBuf::from_fn(Shape::new(32, 32, 1), |y, x, _| 2 * frame.view().row(y + 50)[x + 9] + 40)
            .unwrap();
    assert_eq!(best(pattern(&lit, Correlation), &frame), (50, 9, 0.0));
    for level in [0, 90, 255] {
        assert_eq!(best(pattern(&lit, Correlation), &flat(50, 50, level)), (0, 0, 1.0));
    }
    assert!(Pattern::new(&flat(3, 3, 90), Correlation, &mut [0; 4096]).is_err());
}

#[test]
fn an_orbit_finds_the_pose_and_suppresses_its_other_poses() {
    let template = scene(Shape::new(30, 40, 3), &mut Random::new(5));
    let warp = |index: usize| {
        Warp::rotation(0.5 * (index / 2) as f32).then(Warp::scale([0.7, 1.3][index % 2]))
    };
    let orbit: Vec<_> = (0..12)
        .map(|index| {
            let storage = storage(warp(index).bounds(template.shape()), Measure::L2);
            Pattern::warped(&template, None, warp(index), L2, storage).unwrap()
        })
        .collect();

    let mut frame = MapBuf::<u8>::zeros(Shape::new(100, 200, 3)).unwrap();
    let planted = [(3, 10, 20), (8, 50, 130)];
    for (index, y, x) in planted {
        let Shape { height, width, .. } = orbit[index].shape();
        warp(index)
            .apply(&template, &mut frame.view_mut().crop(y, x, height, width).unwrap())
            .unwrap();
    }
    let found = find(Search::new(&orbit).within(0.2), frame.view(), 9);
    assert!(found.iter().map(|each| (each.pattern, each.y, each.x)).eq(planted));
    assert!(found.iter().all(|each| each.distance == 0.0));
}

#[test]
fn a_masked_margin_may_overhang_the_frame() {
    let frame = random_map::<u8>(Shape::new(70, 150, 1), &mut Random::new(2));
    for (side, measure) in [(16, Measure::L2), (50, Measure::L1), (50, Measure::Correlation)] {
        let whole = Shape::new(side + 18, side + 40, 1);
        let counts = |y, x| (8..8 + side).contains(&y) && (30..30 + side).contains(&x);
        let mask = MapBuf::from_fn(whole, |y, x, _| u8::from(counts(y, x))).unwrap();
        let mut scratch = vec![0; search::scratch_bytes(frame.shape(), &[whole], measure)];
        for (top, left) in [(0, 0), (70 - side, 150 - side), (9, 40)] {
            let pixel = |y: usize, x: usize| frame.view().row(top + y - 8)[left + x - 30];
            let template =
                MapBuf::from_fn(whole, |y, x, _| if counts(y, x) { pixel(y, x) } else { 0 });
            let patterns =
                [Pattern::masked(&template.unwrap(), &mask, measure, storage(whole, measure))
                    .unwrap()];
            let found = Search::new(&patterns).best(&frame, &mut scratch).unwrap().unwrap();
            assert_eq!(found.corner(), [left as isize - 30, top as isize - 8]);
            assert_eq!((found.x, found.y), (left.saturating_sub(30), top.saturating_sub(8)));
            let map = patterns[0].distances(&frame).unwrap();
            assert_eq!(map.view().row(1)[10] == 0.0, (top, left) == (9, 40));
        }
    }
}

#[test]
fn a_host_gets_all_matches_in_one_call() {
    let found = host::search(&flat(130, 260, 9), &flat(1, 2, 9), L2, usize::MAX).unwrap();
    assert_eq!(found.len(), 130 * 130);
}

#[test]
fn bad_requests_are_refused() {
    let (frame, template) = (flat(8, 8, 0), flat(2, 2, 0));
    let (grey, scratch) = ([pattern(&template, L2)], &mut [0; 8192]);
    assert_eq!(Search::new(&[]).best(&frame, scratch), Err(Error::Empty));
    assert!(Search::new(&grey).best(&frame, &mut [0; 9]).is_err());
    assert!(Search::new(&grey).best(&Map::<u8, 8, 8, 3>::zeros(), scratch).is_err());
    assert!(Search::new(&grey).within(f32::NAN).best(&frame, scratch).is_err());
    assert!(Search::new(&grey).overlap(101).best(&frame, scratch).is_err());
    assert!(Search::new(&[grey[0].clone(), pattern(&template, L1)]).best(&frame, scratch).is_err());
    assert_eq!(Search::new(&grey).within(0.5).best(&flat(8, 8, 255), scratch), Ok(None));
    assert_eq!(Search::new(&grey).find(&frame, &mut [], scratch), Ok(&[][..]));
    assert!(Pattern::masked(&template, &template, L2, scratch).is_err());
    assert!(Pattern::masked(&template, &flat(2, 3, 1), L2, scratch).is_err());
    assert!(Pattern::new(&template, L2, &mut [0; 3]).is_err());
    for factor in [0.0, 1e30, f32::NAN] {
        assert!(Pattern::warped(&template, None, Warp::scale(factor), L2, scratch).is_err());
    }
}

#[test]
fn scratch_is_a_small_part_of_the_frame() {
    let frame = Shape::new(480, 640, 1);
    let bytes = [8, 16, 64]
        .map(|side| search::scratch_bytes(frame, &[Shape::new(side, side, 1)], Measure::L2));
    assert!(bytes.iter().all(|bytes| *bytes < frame.len() / 6), "{bytes:?}");
}
