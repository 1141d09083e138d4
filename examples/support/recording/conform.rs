//! Bringing a table's readings to the channels and the rate of a model's examples.

use anyhow::{Result, bail, ensure};

use super::Sensor;
use super::table::field;

/// Rates within this factor count as one: clocks differ, and so do people's paces.
const SAME_RATE: f64 = 1.1;
/// Rates further apart than this are more likely a mistaken unit.
const FURTHEST_RATE: f64 = 50.0;

pub struct Conform {
    /// For each of the model's channels, the file's.
    order: Vec<usize>,
    /// The file's readings for each of the model's.
    pub pace: f64,
    last: Vec<f32>,
    /// Where the next reading lies, counted from the last one taken.
    due: f64,
}

impl Conform {
    pub fn new(file: &Sensor, model: &Sensor) -> Result<Self> {
        let pace = file.rate.zip(model.rate).map_or(1.0, |(file, model)| file / model);
        let factor = pace.max(pace.recip());
        ensure!(
            factor <= FURTHEST_RATE,
            "its times say {:.4} readings a second, and the examples' say {:.4}",
            file.rate.unwrap_or_default(),
            model.rate.unwrap_or_default()
        );
        let pace = if factor < SAME_RATE { 1.0 } else { pace };
        Ok(Self { order: order(file, model)?, pace, last: vec![0.0; model.channels], due: 1.0 })
    }

    /// Takes the file's next reading, and appends those that it completes.
    pub fn push(&mut self, reading: &[f32], samples: &mut Vec<f32>) {
        while self.due <= 1.0 {
            let share = self.due as f32;
            let pairs = self.order.iter().zip(&self.last);
            samples.extend(pairs.map(|(at, last)| share * reading[*at] + (1.0 - share) * last));
            self.due += self.pace;
        }
        self.due -= 1.0;
        self.last.iter_mut().zip(&self.order).for_each(|(last, at)| *last = reading[*at]);
    }
}

/// Channels are matched by name where both sides have names, and otherwise by place.
fn order(file: &Sensor, model: &Sensor) -> Result<Vec<usize>> {
    if let (Some(found), Some(wanted)) = (&file.names, &model.names) {
        let bare = |name: &str| field::name(name.split(['(', '[']).next().unwrap_or(name));
        let keys: [fn(&str) -> String; 3] = [str::to_owned, field::name, bare];
        let place = |name: &String| {
            keys.iter().find_map(|key| {
                let mut places = (0..found.len()).filter(|at| key(&found[*at]) == key(name));
                places.next().filter(|_| places.next().is_none())
            })
        };
        let places: Vec<_> = wanted.iter().map(place).collect();
        let Some(missing) = places.iter().position(Option::is_none) else {
            return Ok(places.into_iter().flatten().collect());
        };
        // One column needs no name, and what seems one may be a title.
        if file.channels > 1 || model.channels > 1 {
            bail!(
                "the channel {:?} is missing: it has {}, and the examples have {}",
                wanted[missing],
                found.join(", "),
                wanted.join(", ")
            );
        }
    }
    ensure!(
        file.channels == model.channels,
        "it has {}, and the examples have {}",
        file.describe(),
        model.describe()
    );
    Ok((0..model.channels).collect())
}
