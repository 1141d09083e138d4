//! The cases of `benches/sweep`.

pub mod constant;
pub mod layers;
pub mod models;

use serde_json::Value;
use ventral::host::MapBuf;
use ventral::{Element, Encoder, Pixel, Random, Shape};

use crate::support::{Call, batching, encoding};

/// Calls to time, each with its interface's name (none for one item at run-time shapes) and its items.
pub type Calls = Vec<(&'static str, usize, Call)>;

/// What one item cannot do without, in multiply-accumulates and elements.
#[derive(Clone, Copy, Default)]
pub struct Work {
    pub products: usize,
    pub input: usize,
    /// Templates or examples, which a batch reads once.
    pub stored: usize,
    pub output: usize,
}

pub trait Case {
    /// What `sweep.py` needs to give the peers the same job.
    fn json(&self) -> Value;
    fn work(&self) -> Work;
    fn calls<T: Pixel>(&self, random: &mut Random) -> Calls;
}

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.below(choices.len())]
}

fn sizes(shape: Shape) -> [usize; 3] {
    [shape.height, shape.width, shape.channels]
}

/// How many times something of `size` fits along `extent`, if it fits at all.
fn places(extent: usize, size: usize, stride: usize) -> Option<usize> {
    Some(extent.checked_sub(size)? / stride + 1)
}

/// `encoder` on one input, and on a batch if there is one.
fn encodings<O: Element, E: Encoder + Clone + Sync + 'static>(
    encoder: E,
    input: MapBuf<E::Pixel>,
    batch: Option<usize>,
) -> Calls {
    let batch = batch.map(|items| {
        ("batch", items, batching::<O, E>(encoder.clone(), vec![input.clone(); items]))
    });
    [("", 1, encoding::<O, E>(encoder, input))].into_iter().chain(batch).collect()
}
