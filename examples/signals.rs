//! Tells gestures apart in three-axis accelerometer recordings of any length, from one example each.
//!
//! The recordings are simulated. Each is a map of 1 x samples x 3, so the layers that read text
//! and pictures read it too.

#[path = "support/exit.rs"]
mod exit;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use ventral::classify::Store;
use ventral::host::{BankBuf, MapBuf};
use ventral::sequence::Parts;
use ventral::templates::draw_patch;
use ventral::{Encoder, Global, L2, Layer, Min, Random, Result, Shape};

const GESTURES: [&str; 4] = ["shake", "nod", "shake then nod", "nod then shake"];
const TEMPLATES: usize = 32;
const WINDOW: usize = 12;
const HALVES: usize = 2;

/// Shaking swings along x and nodding along y, at a random pace; gravity pulls along z.
fn record(gesture: &str, random: &mut Random) -> Result<MapBuf<f32>> {
    let (samples, pace) = (120 + random.below(120), 0.4 + 0.2 * random.uniform());
    MapBuf::from_fn(Shape::new(1, samples, 3), |_, time, axis| {
        let shaking = if 2 * time < samples {
            gesture.starts_with("shake")
        } else {
            gesture.ends_with("shake")
        };
        let swing = (pace * time as f32).sin();
        (if shaking { [swing, 0.0, 1.0] } else { [0.0, swing, 1.0] })[axis] + 0.1 * random.normal()
    })
}

/// Tells simulated gestures apart in accelerometer recordings, from one example each.
#[derive(Parser)]
struct Arguments;

fn main() -> ExitCode {
    Arguments::parse();
    exit::code(run())
}

fn run() -> anyhow::Result<()> {
    let random = &mut Random::new(0);
    let examples =
        GESTURES.iter().map(|gesture| record(gesture, random)).collect::<Result<Vec<_>>>()?;

    // How close each half of a recording comes to each of some snippets of the examples.
    let snippets = (0..TEMPLATES).map(|_| draw_patch(&examples, 1, WINDOW, random));
    let bank = BankBuf::pack(&snippets.collect::<Result<Vec<_>>>()?)?;
    let encoder = Parts::new(Layer::new(bank, L2).pool(Min, Global), HALVES, WINDOW);
    let mut scratch = vec![0; encoder.scratch_bytes(Shape::new(1, 240, 3))?];
    let mut features = [0.0f32; HALVES * TEMPLATES];

    let mut store = Store::<f32, { HALVES * TEMPLATES }, 4, &str>::new();
    for (gesture, example) in GESTURES.into_iter().zip(&examples) {
        encoder.apply(example, &mut features, &mut scratch)?;
        store.insert(&features, gesture)?;
    }
    for gesture in GESTURES {
        let mut right = 0;
        for _ in 0..100 {
            encoder.apply(&record(gesture, random)?, &mut features, &mut scratch)?;
            right += usize::from(store.classify::<1>(&features, L2)? == Some(&gesture));
        }
        writeln!(io::stdout(), "{gesture}: {right} of 100 recognised")?;
    }
    Ok(())
}
