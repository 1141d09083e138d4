//! Our side of `benches/sweep`: layers and pooling on seeded shapes that nobody chose, as JSON lines.
//!
//! Arguments: a seed, the number of cases, and optionally the name of a backend to force.

mod support;

use serde_json::json;
use support::workloads::weights;
use support::{Call, encoding, median_micros, peak, uniform};
use ventral::host::{BankBuf, MapBuf};
use ventral::*;

#[derive(Clone, Copy)]
struct Case {
    input: Shape,
    /// `None` for pooling alone.
    bank: Option<BankShape>,
    /// `None` for dot products.
    p: Option<f32>,
    stride: usize,
    pooling: Pooling,
    region: Region,
    denormal: bool,
}

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.below(choices.len())]
}

impl Case {
    fn draw(random: &mut Random) -> Self {
        let (height, width) = pick(
            random,
            &[(8, 8), (14, 14), (28, 28), (37, 53), (64, 64), (120, 160), (480, 640), (1080, 1920)],
        );
        let channels = pick(random, &[1, 1, 1, 3, 3, 8, 17, 64, 512]);
        let (rows, columns) = pick(
            random,
            &[
                (1, 1),
                (2, 2),
                (3, 3),
                (3, 3),
                (1, 7),
                (5, 5),
                (5, 3),
                (7, 7),
                (8, 8),
                (11, 16),
                (32, 32),
            ],
        );
        let count = pick(random, &[1, 3, 6, 16, 17, 32, 64, 100, 2000]);
        let bank = (random.below(6) > 0)
            .then_some(BankShape::new(count, Shape::new(rows, columns, channels)));
        let p = pick(random, &[0.0, 0.0, 0.0, 2.0, 2.0, 2.0, 1.0, 1.0, f32::INFINITY, 3.0, 2.5]);
        let regions = [
            Region::new(2, 2, 2),
            Region::new(3, 3, 1),
            Region::new(7, 7, 3),
            Region::GLOBAL,
            Region::SINGLE,
            Region::SINGLE,
        ];
        let region = pick(random, &regions[..if bank.is_some() { 6 } else { 4 }]);
        let pooling = match bank {
            None => pick(random, &[Pooling::Max, Pooling::Mean]),
            Some(_) if p > 0.0 => Pooling::Min,
            Some(_) => Pooling::Max,
        };
        let (stride, denormal) = (pick(random, &[1, 1, 1, 2, 3]), random.below(12) == 0);
        Self {
            input: Shape::new(height, width, channels),
            bank,
            p: (p > 0.0).then_some(p),
            stride,
            pooling,
            region,
            denormal,
        }
    }

    /// The call, its multiply-accumulates and its output's length; `None` if the shapes do not fit, or
    /// the slowest peers would take too long.
    fn prepare<T: Pixel>(&self, random: &mut Random) -> Option<(Call, usize, usize)> {
        fn sized<E: Encoder + 'static>(
            encoder: E,
            input: MapBuf<E::Pixel>,
            work: usize,
        ) -> Option<(Call, usize, usize)> {
            let output = encoder.output_shape(input.shape()).ok()?.len();
            Some((encoding::<E::Pixel, E>(encoder, input), work, output))
        }
        let scale = if self.denormal && size_of::<T>() == 4 { 1e-40 } else { 1.0 };
        let input = |random: &mut Random| {
            MapBuf::from_fn(self.input, |_, _, _| T::from_real(scale * random.uniform())).unwrap()
        };
        (self.input.len() <= 8 << 20).then_some(())?;
        let Some(bank) = self.bank else {
            return sized(Pool::new(self.pooling, self.region).of::<T>(), input(random), 0);
        };

        let places = |extent: usize, window| Some(extent.checked_sub(window)? / self.stride + 1);
        let places = places(self.input.height, bank.window.height)?
            * places(self.input.width, bank.window.width)?;
        let work = places * bank.count * bank.window.len();
        let most = if matches!(self.p, None | Some(2.0)) { 1 << 30 } else { 1 << 25 };
        (work <= most
            && places * bank.count <= 8 << 20
            && bank.count * bank.window.len() <= 4 << 20)
            .then_some(())?;
        let Some(p) = self.p else {
            let layer = Layer::new(weights::<T::Weight>(bank, 0.1, random), Dot);
            return sized(
                layer.stride(self.stride).pool(self.pooling, self.region),
                input(random),
                work,
            );
        };
        let templates: Vec<_> =
            (0..bank.count).map(|_| uniform::<T>(bank.window, random)).collect();
        let layer = Layer::new(BankBuf::pack(&templates).unwrap(), Lp::new(p).unwrap());
        sized(layer.stride(self.stride).pool(self.pooling, self.region), input(random), work)
    }

    /// Our time, and the longer of what the multiplications alone and the memory traffic alone would take.
    fn time<T: Pixel>(&self, rate: Option<f64>) -> Option<serde_json::Value> {
        let (mut call, work, output) = self.prepare::<T>(&mut Random::new(0))?;
        let read = self.input.len() + self.bank.map_or(0, |bank| bank.count * bank.window.len());
        let compute = rate.map_or(0.0, |rate| work as f64 / rate);
        let limit =
            compute.max(peak::memory_micros(read * size_of::<T>(), output * size_of::<T>()));
        Some(json!({"micros": median_micros(&mut call, 0.003), "compute": compute, "limit": limit}))
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    arguments.iter().filter_map(|name| Backend::named(name)).for_each(Backend::force);
    let mut numbers = arguments.iter().filter_map(|argument| argument.parse::<usize>().ok());
    let (mut random, count) =
        (Random::new(numbers.next().unwrap_or(1) as u64), numbers.next().unwrap_or(60));
    let rates = peak::multiply_rates(Backend::current());
    let timed = std::iter::repeat_with(|| Case::draw(&mut random)).filter_map(|case| {
        let sizes = |shape: Shape| [shape.height, shape.width, shape.channels];
        Some(json!({
            "f32": case.time::<f32>(rates.map(|[floats, _]| floats))?,
            "u8": case.time::<u8>(rates.map(|[_, bytes]| bytes))?,
            "input": sizes(case.input),
            "window": case.bank.map(|bank| sizes(bank.window)),
            "count": case.bank.map(|bank| bank.count),
            "p": case.p.map(|p| p.to_string()),
            "stride": case.stride,
            "pooling": format!("{:?}", case.pooling).to_lowercase(),
            "region": (case.region != Region::GLOBAL).then_some([case.region.height, case.region.stride]),
            "denormal": case.denormal,
        }))
    });
    timed.take(count).for_each(|line| println!("{line}"));
}
