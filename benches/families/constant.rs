//! Layers and poolings whose types fix every shape, each beside its twin with run-time shapes.

use std::hint::black_box;

use serde_json::Value;
use ventral::host::BankBuf;
use ventral::templates::AsBank;
use ventral::*;

use super::layers::LayerCase;
use super::{Calls, Case, Work};
use crate::support::Call;
use crate::support::workloads::random_bank;

pub struct ConstCase {
    twin: LayerCase,
    /// In `f32` and in `u8`.
    calls: [fn(&mut Random) -> Call; 2],
}

impl Case for ConstCase {
    fn json(&self) -> Value {
        self.twin.json()
    }

    fn work(&self) -> Work {
        self.twin.work()
    }

    fn calls<T: Pixel>(&self, random: &mut Random) -> Calls {
        let mut calls = self.twin.calls::<T>(random);
        calls.push(("const", 1, self.calls[usize::from(size_of::<T>() == 1)](random)));
        calls
    }
}

fn templates<C: Coefficient, const K: usize, const H: usize, const W: usize, const D: usize>(
    random: &mut Random,
) -> Templates<'static, C, K, H, W, D> {
    let bank: BankBuf<C> = random_bank(Templates::<C, K, H, W, D>::SHAPE, |value| value, random);
    Box::leak(Box::new(bank)).bank().try_into().unwrap()
}

fn applying<E: Encoder + 'static, I, O>(encoder: E, random: &mut Random) -> Call
where
    I: AsMapMut<Element = E::Pixel> + Default + 'static,
    O: AsMapMut<Element = E::Pixel> + Default + 'static,
{
    let (mut input, mut output) = (Box::<I>::default(), Box::<O>::default());
    input.view_mut().fill_with(|_, _, _| E::Pixel::from_real(random.uniform()));
    let mut scratch = vec![0; encoder.scratch_bytes(input.view().shape()).unwrap()];
    Box::new(move || {
        encoder.apply(black_box(&*input), black_box(&mut *output), &mut scratch).unwrap()
    })
}

/// `input, [templates of a window by a tuning, its p and their type,] pooling, area => output`.
macro_rules! case {
    ([$h:literal, $w:literal, $c:literal], $($count:literal of [$rows:literal, $columns:literal] by $tuning:ident $p:expr, in $kind:ty,)?
     $pooling:ident $area:expr => [$down:literal, $across:literal, $depth:literal]) => {{
        fn call<T: Pixel>(random: &mut Random) -> Call {
            let encoder = case!(@encoder T, $pooling, $area $(, Layer::new(templates::<$kind, $count, $rows, $columns, $c>(random), $tuning))?);
            applying::<_, Map<T, $h, $w, $c>, Map<T, $down, $across, $depth>>(encoder, random)
        }
        let (bank, p) = None$(.or(Some((BankShape::new($count, Shape::new($rows, $columns, $c)), $p))))?.unzip();
        let twin = LayerCase::new(Shape::new($h, $w, $c), bank, p.flatten(), $pooling.into(), $area.region());
        ConstCase { twin, calls: [call::<f32>, call::<u8>] }
    }};
    (@encoder $pixel:ty, $pooling:ident, $area:expr) => { Pool::new($pooling, $area).of::<$pixel>() };
    (@encoder $pixel:ty, $pooling:ident, $area:expr, $layer:expr) => { $layer.pool($pooling, $area) };
}

pub fn cases() -> impl Iterator<Item = ConstCase> {
    [
        case!([8, 8, 1], 3 of [3, 3] by L1 Some(1.0), in T, Min Global => [1, 1, 3]),
        case!([14, 14, 1], 32 of [4, 4] by L2 Some(2.0), in T, Min Square::<5> => [7, 7, 32]),
        case!([28, 28, 3], 17 of [5, 3] by Dot None, in T::Weight, Max Square::<2, 2> => [12, 13, 17]),
        case!([7, 7, 512], 100 of [1, 1] by L2 Some(2.0), in T, Min Global => [1, 1, 100]),
        case!([480, 640, 1], 1 of [7, 7] by Dot None, in T::Weight, Max Square::<1> => [474, 634, 1]),
        case!([8, 8, 8], Max Square::<2, 2> => [4, 4, 8]),
        case!([28, 28, 17], Mean Global => [1, 1, 17]),
        case!([120, 160, 3], Mean Square::<3> => [118, 158, 3]),
    ]
    .into_iter()
}
