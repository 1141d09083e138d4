//! The warped distance on every backend, against the textbook recurrence.

use ventral::recognise::Preset;
use ventral::{Backend, Random, Signal};

use crate::SCRATCH_BYTES;

const STEPS: usize = 32;
const REACH: usize = 9;
/// An outline follows the two words of the summary.
const SUMMARY_BYTES: usize = 8;

fn naive(a: &[u8], b: &[u8], channels: usize) -> u16 {
    let (width, penalty) = (8 * channels.div_ceil(4), 40 * channels as u32);
    let [a, b] = [a, b].map(|all| Vec::from_iter(all[SUMMARY_BYTES..].chunks(width).take(STEPS)));
    let mut best = [[u32::MAX / 2; STEPS + 1]; STEPS + 1];
    best[0][0] = 0;
    for i in 0..STEPS {
        for j in (0..STEPS).filter(|j| j.abs_diff(i) <= REACH) {
            let cost: u32 = a[i].iter().zip(b[j]).map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
            let waiting = best[i][j + 1].min(best[i + 1][j]) + cost + penalty;
            best[i + 1][j + 1] = waiting.min(best[i][j] + 2 * cost);
        }
    }
    (best[STEPS][STEPS] / channels as u32).min(1 << 15) as u16
}

#[test]
fn every_backend_finds_the_best_warp_of_any_features() {
    let random = &mut Random::new(1);
    for (channels, count) in (1..=12).zip([16, 1, 3, 4, 5, 7, 8, 9, 13, 15, 16, 2]) {
        let signal = <Signal>::with_channels(channels).unwrap();
        // Any bytes will do, as a forged file may hold them.
        let mut features = || -> Vec<u32> {
            let bytes = |_| u32::from_le_bytes([(); 4].map(|()| random.below(256) as u8));
            (0..signal.feature_bytes() / 4).map(bytes).collect()
        };
        let (query, examples) = (features(), Vec::from_iter((0..count).map(|_| features())));
        let query: &[u8] = bytemuck::cast_slice(&query);
        let examples: Vec<&[u8]> =
            examples.iter().map(|words| bytemuck::cast_slice(words)).collect();
        let expected: Vec<_> = examples.iter().map(|other| naive(query, other, channels)).collect();
        for backend in Backend::available() {
            backend.force();
            let mut found = vec![[0; 4]; count];
            signal.compare(query, &examples, &mut found, &mut [0xff; SCRATCH_BYTES]).unwrap();
            assert_eq!(Vec::from_iter(found.iter().map(|all| all[0])), expected, "{backend}");
        }
    }
}
