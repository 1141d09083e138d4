//! Prints checksums of every public operation on seeded inputs, with a microcontroller's kernels and
//! buffer sizes. Every target must print the same lines as the PC, whose kernels are tested against a
//! naive reference. Results in `f32` may differ between targets, so each target checks those itself.
#![cfg_attr(target_os = "none", no_std)]
#![no_main]

mod floats;
mod layers;
mod maps;
mod models;
mod search;

use firmware::{Result, say};
use ventral::{Element, MapView, Random, Shape};

firmware::program!(selftest);

/// Sized for the Cortex-M0's 16 KB, like the shapes of each case.
const PIXELS: usize = 1024;
const SMALL_CHIP: bool = cfg!(all(target_os = "none", not(target_has_atomic = "8")));
const SCRATCH_BYTES: usize = if SMALL_CHIP { 5000 } else { 32_000 };

/// Each check has a name and a number of cases.
type Check = (&'static str, u32, fn(&mut Case) -> Result<u32>);

const CHECKS: &[Check] = &[
    ("sums", 300, layers::sums),
    ("pairs", 300, maps::pairs),
    ("pool", 100, maps::pool),
    ("nearest", 20, maps::nearest),
    ("elastic", 6, maps::elastic),
    ("math", 10, maps::math),
    ("warp", 10, maps::warp),
    ("sequence", 4, models::sequence),
];

/// Those that do not fit a Cortex-M0 beside the others. RV32 runs them on the same kernels.
const LARGE_CHECKS: &[Check] = &[
    ("metrics", 40, layers::metrics),
    ("cells", 40, layers::cells),
    ("floats", 40, floats::against_bytes),
    ("derived", 4, models::derived),
    ("signature", 4, models::signature),
    ("serre", 1, models::serre),
    ("search", 30, search::exact),
    ("bounds", 4, search::bounded),
];

fn selftest() -> Result {
    let case = &mut Case { pixels: [0; PIXELS], random: Random::new(0) };
    for (prefix, checks) in
        [("any", CHECKS), ("large", if SMALL_CHIP { &[] } else { LARGE_CHECKS })]
    {
        for &(name, cases, check) in checks {
            for number in 0..cases {
                case.seed(number);
                say!(prefix, name, number, check(case)?);
            }
        }
    }
    Ok(())
}

/// Seeded pixels, and the choices that follow them.
struct Case {
    pixels: [u8; PIXELS],
    random: Random,
}

impl Case {
    fn seed(&mut self, number: u32) {
        let Self { pixels, random } = self;
        *random = Random::new(number.into());
        // Every third case has only extremes, which would overflow a narrow sum.
        let extremes = number.is_multiple_of(3);
        pixels.fill_with(
            || if extremes { 255 * random.below(4).min(1) } else { random.below(256) } as u8,
        );
    }

    fn up_to(&mut self, most: usize) -> usize {
        1 + self.random.below(most)
    }

    /// A map at an odd address, with a gap between its rows.
    fn map(&self, shape: Shape) -> ventral::Result<MapView<'_, u8>> {
        let [start, gap] = [0, 1].map(|at| usize::from(self.pixels[at]) % 4);
        MapView::strided(&self.pixels[start..], shape, shape.row_len() + gap)
    }
}

fn checksum(values: impl IntoIterator<Item = u32>) -> u32 {
    values.into_iter().fold(1, |sum, value| (sum ^ value).wrapping_mul(0x0100_0193).rotate_left(7))
}

fn checksum_of<T: Element>(values: &[T]) -> u32 {
    checksum(values.iter().map(|value| value.to_real().to_bits()))
}
