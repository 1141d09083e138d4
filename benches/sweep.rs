//! Our side of `benches/sweep`: seeded cases that nobody chose, as JSON lines.
//!
//! Arguments: a seed and the number of cases; then optionally a backend to force, and a family
//! (`layers`, `models` or `const`). For a profiler, `"only=7 u8 batch"` repeats one call for a second.

mod families;
mod support;

use anyhow::{Context, Result, bail};
use families::{Case, constant, layers::LayerCase, models};
use serde_json::{Value, json};
use support::{median_micros, peak};
use ventral::{Backend, Pixel, Random};

struct Sweep {
    count: usize,
    /// A case, counting from 1, and the name of one of its calls.
    only: Option<(usize, String)>,
}

impl Sweep {
    fn run(&self, cases: impl Iterator<Item = impl Case>) {
        let rates = peak::multiply_rates(Backend::current());
        for (number, case) in (1..=self.count).zip(cases) {
            if self.only.as_ref().is_none_or(|(only, _)| *only == number) {
                let mut line = case.json();
                self.time::<f32>(&case, rates.map(|[floats, _]| floats), &mut line);
                self.time::<u8>(&case, rates.map(|[_, bytes]| bytes), &mut line);
                println!("{line}");
            }
        }
    }

    /// Adds each call's time per item, and the longer of what the multiplications alone and the
    /// memory traffic alone would take.
    fn time<T: Pixel>(&self, case: &impl Case, rate: Option<f64>, line: &mut Value) {
        let work = case.work();
        for (interface, items, mut call) in case.calls::<T>(&mut Random::new(0)) {
            let name = format!("{} {interface}", std::any::type_name::<T>());
            let sample_seconds = match &self.only {
                None => 0.003,
                Some((_, only)) if only == name.trim() => 0.15,
                Some(_) => continue,
            };
            let micros = median_micros(&mut call, sample_seconds) / items as f64;
            let [read, written] = [items * work.input + work.stored, items * work.output]
                .map(|elements| elements * size_of::<T>());
            let compute = rate.map_or(0.0, |rate| work.products as f64 / rate);
            let limit = compute.max(peak::memory_micros(read, written) / items as f64);
            line[name.trim()] = json!({"micros": micros, "compute": compute, "limit": limit});
        }
    }
}

fn main() -> Result<()> {
    let (mut numbers, mut family, mut only) = (Vec::new(), String::from("layers"), None);
    for argument in std::env::args().skip(1).filter(|argument| argument != "--bench") {
        if let Ok(number) = argument.parse::<usize>() {
            numbers.push(number);
        } else if let Some(backend) = Backend::named(&argument) {
            backend.force();
        } else if let Some(call) = argument.strip_prefix("only=") {
            let (number, name) = call.split_once(' ').context("`only=` needs a case and a call")?;
            only = Some((number.parse()?, name.into()));
        } else if ["layers", "models", "const"].contains(&&*argument) {
            family = argument;
        } else {
            bail!("`{argument}` is neither a family nor a backend of this CPU");
        }
    }
    let random = &mut Random::new(*numbers.first().unwrap_or(&1) as u64);
    let sweep = Sweep { count: *numbers.get(1).unwrap_or(&60), only };
    match &*family {
        "models" => sweep.run(models::cases(random)),
        "const" => sweep.run(constant::cases()),
        _ => sweep.run(std::iter::repeat_with(|| LayerCase::draw(random)).flatten()),
    }
    Ok(())
}
