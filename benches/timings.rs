//! One round of our side of `benches/compare`, as JSON in the form of `peers.py`.
//!
//! Arguments are workloads, and optionally the name of a backend to force.

mod support;

use serde_json::{Map, Value, json};
use support::workloads::{NAMES, Variant, variants};
use ventral::Backend;

fn row(variants: Vec<Variant>) -> Option<Value> {
    let times: Vec<_> = variants
        .into_iter()
        .map(|mut variant| {
            (variant.batch, support::median_micros(&mut variant.call, 0.02) / variant.batch as f64)
        })
        .map(|(batch, micros)| (batch, (micros * 100.0).round() / 100.0))
        .collect();
    let best = times.iter().map(|(_, micros)| *micros).reduce(f64::min)?;
    Some(
        json!({"best": best, "single": times.iter().find(|(batch, _)| *batch == 1).map(|(_, micros)| micros)}),
    )
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    arguments.iter().filter_map(|name| Backend::named(name)).for_each(Backend::force);
    let asked: Vec<_> = NAMES
        .iter()
        .filter(|name| arguments.iter().any(|argument| argument == *name))
        .copied()
        .collect();
    let workloads = if asked.is_empty() { NAMES } else { &asked }.iter().map(|name| {
        let rows = [
            ("ventral-f32", row(variants::<f32>(name))),
            ("ventral-u8", row(variants::<u8>(name))),
        ];
        let rows: Map<_, _> =
            rows.into_iter().filter_map(|(peer, row)| Some((peer.into(), row?))).collect();
        (name.to_string(), Value::from(rows))
    });
    println!("{}", Value::from(workloads.collect::<Map<_, _>>()));
}
