//! The rest of the public API, one kind after another: layers with an [`Extra`], the models,
//! nearest neighbours and template search.

use serde_json::{Value, json};
use ventral::models::{Architecture, DerivedDistance, Level, Serre};
use ventral::search::Measure;
use ventral::*;

use super::layers::{Extra, LayerCase};
use super::{Calls, Case, Work, encodings, pick, places, sizes};
use crate::support::{search, uniform, workloads};

pub enum ModelCase {
    Layer(LayerCase),
    /// Each level's number of templates, and their side.
    Derived {
        image: Shape,
        levels: Vec<[usize; 2]>,
        p: f32,
    },
    Signature {
        orbits: BankShape,
        thresholds: usize,
    },
    Serre {
        image: Shape,
        per_side: usize,
    },
    Nearest {
        count: usize,
        len: usize,
        p: f32,
    },
    Search {
        frame: Shape,
        side: usize,
        correlation: bool,
    },
}

pub fn cases(random: &mut Random) -> impl Iterator<Item = ModelCase> {
    (0..12).cycle().map(|kind| {
        std::iter::repeat_with(|| ModelCase::draw(kind, random)).flatten().next().unwrap()
    })
}

impl ModelCase {
    /// `None` if the shapes do not fit, or the slowest peers would take too long.
    fn draw(kind: usize, random: &mut Random) -> Option<Self> {
        use Extra::*;
        let image = |random: &mut Random, choices: &[(usize, usize)]| {
            let (height, width) = pick(random, choices);
            Shape::new(height, width, 1)
        };
        let (case, most) = match kind {
            0 => {
                let image = image(random, &[(8, 8), (14, 14), (28, 28), (37, 53), (120, 160)]);
                let sides: &[usize] =
                    pick(random, &[&[2, 4][..], &[3, 8], &[5, 6], &[8, 16], &[3, 6, 12]]);
                (sides[sides.len() - 1] <= image.height).then_some(())?;
                let levels = sides
                    .iter()
                    .map(|side| [pick(random, &[3, 17, 32, 100, 500, 2000]), *side])
                    .collect();
                let p = pick(random, &[2.0, 2.0, 2.0, 1.0, 3.0]);
                (Self::Derived { image, levels, p }, if p == 2.0 { 1 << 28 } else { 1 << 22 })
            }
            1 => {
                let window = image(random, &[(8, 8), (14, 14), (28, 28), (37, 53), (64, 64)]);
                let orbits = BankShape::new(pick(random, &[1, 3, 17, 32, 100]), window);
                let orbits = orbits.with_frames(pick(random, &[4, 8, 36, 64, 196]));
                (Self::Signature { orbits, thresholds: pick(random, &[1, 4, 16, 32]) }, 1 << 23)
            }
            2 => {
                let image = image(random, &[(68, 68), (96, 128), (140, 140), (140, 210)]);
                (Self::Serre { image, per_side: pick(random, &[1, 3, 17, 100, 250]) }, usize::MAX)
            }
            3 => {
                let count = pick(random, &[10, 100, 1000, 10_000, 100_000]);
                let (len, p) =
                    (pick(random, &[3, 16, 50, 128, 784, 4096]), pick(random, &[2.0, 2.0, 1.0]));
                (Self::Nearest { count, len, p }, 1 << 23)
            }
            4 => {
                let frame = image(random, &[(37, 53), (120, 160), (480, 640), (1080, 1920)]);
                let frame = Shape { channels: pick(random, &[1, 1, 3]), ..frame };
                let side = pick(random, &[3, 8, 13, 24, 32, 64, 100]);
                (side < frame.height && frame.len() < 1 << 22).then_some(())?;
                (Self::Search { frame, side, correlation: random.below(2) == 0 }, usize::MAX)
            }
            _ => {
                let extra = [Cosine, Sigmoids, Moments, Soft, Orbits, Padding, Weighted][kind - 5];
                (Self::Layer(LayerCase::draw_with(extra, random)?), usize::MAX)
            }
        };
        (case.work().products <= most).then_some(case)
    }

    fn batch(&self) -> usize {
        let products = self.work().products;
        match self {
            Self::Signature { .. } => 64,
            Self::Nearest { p: 2.0, .. } => 256,
            Self::Nearest { .. } => 32,
            Self::Search { .. } => 1,
            Self::Derived { p, .. } if products < if *p == 2.0 { 1 << 23 } else { 1 << 19 } => 16,
            _ => 2,
        }
    }
}

impl Case for ModelCase {
    /// `arguments` are those of the function called `model` in `peers.py`.
    fn json(&self) -> Value {
        let (model, arguments) = match self {
            Self::Layer(case) => return case.json(),
            Self::Derived { image, levels, p } => {
                ("derived", json!({"image": sizes(*image)[..2], "levels": levels, "p": p}))
            }
            Self::Signature { orbits, thresholds } => (
                "signature",
                json!({"image": sizes(orbits.window)[..2], "count": orbits.count, "frames": orbits.frames, "thresholds": thresholds}),
            ),
            Self::Serre { image, per_side } => {
                ("serre", json!({"image": sizes(*image)[..2], "per_side": per_side}))
            }
            Self::Nearest { count, len, p } => {
                ("nearest", json!({"count": count, "length": len, "p": p}))
            }
            Self::Search { frame, side, correlation } => (
                "search",
                json!({"frame": sizes(*frame), "side": side, "correlation": correlation}),
            ),
        };
        json!({"model": model, "arguments": arguments, "batch": self.batch()})
    }

    fn work(&self) -> Work {
        let placements =
            |map: Shape, side| Some(places(map.height, side, 1)? * places(map.width, side, 1)?);
        let mut work = Work::default();
        let mut compare = |placements: usize, stored: usize| {
            (work.products, work.stored) =
                (work.products + placements * stored, work.stored + stored);
        };
        let (input, output) = match *self {
            Self::Layer(case) => return case.work(),
            Self::Derived { image, ref levels, .. } => {
                let mut len = levels[0][1].pow(2);
                for [count, side] in levels {
                    compare(placements(image, *side).unwrap(), count * len);
                    len = *count;
                }
                (image.len(), len)
            }
            Self::Signature { orbits, thresholds } => {
                compare(1, orbits.count * orbits.frames * orbits.window.len());
                (orbits.window.len(), orbits.count * thresholds)
            }
            Self::Serre { image, per_side } => {
                (7..39).step_by(2).for_each(|side| compare(image.len(), 4 * side * side));
                for side in [4, 8, 12, 16] {
                    let bands = (0..8).map(|band| Serre::<u8>::c1_shape(band, image).unwrap());
                    compare(
                        bands.filter_map(|c1| placements(c1, side)).sum(),
                        per_side * 4 * side * side,
                    );
                }
                (image.len(), 4 * per_side)
            }
            Self::Nearest { count, len, .. } => {
                compare(1, count * len);
                (len, 1)
            }
            // Bounds can spare a search any share of its products, so only reading the frame counts.
            Self::Search { frame, .. } => (frame.len(), 1),
        };
        Work { input, output, ..work }
    }

    fn calls<T: Pixel>(&self, random: &mut Random) -> Calls {
        let batch = self.batch();
        match *self {
            Self::Layer(case) => case.calls::<T>(random),
            Self::Derived { image, ref levels, p } => {
                let levels = levels.iter().map(|[count, side]| Level::new(*count, *side, *side));
                let levels = Architecture::new(levels.collect::<Vec<_>>().leak());
                let storage = vec![0; levels.storage_bytes::<T>()].leak();
                let mut scratch = vec![0; levels.scratch_bytes::<T>(image)];
                let sources = [(); 16].map(|()| uniform::<T>(image, random));
                let model = DerivedDistance::draw(
                    levels,
                    Lp::new(p).unwrap(),
                    &sources,
                    0,
                    storage,
                    &mut scratch,
                );
                encodings::<f32, _>(model.unwrap(), uniform(image, random), Some(batch))
            }
            Self::Signature { orbits, thresholds } => {
                let model = workloads::signature::<T>(orbits, thresholds, random);
                encodings::<f32, _>(model, uniform(orbits.window, random), Some(batch))
            }
            Self::Serre { image, per_side } => {
                let model = workloads::serre::<T>(image, per_side, random);
                encodings::<f32, _>(model, uniform(image, random), Some(batch))
            }
            Self::Nearest { count, len, p } => [("", 1), ("batch", batch)]
                .map(|(name, items)| {
                    (
                        name,
                        items,
                        workloads::nearest::<T>([count, len], Lp::new(p).unwrap(), items, random),
                    )
                })
                .into(),
            Self::Search { frame, side, correlation } if size_of::<T>() == 1 => {
                let measure = if correlation { Measure::Correlation } else { Measure::L2 };
                vec![("", 1, search::workload(frame, side, measure, random).1)]
            }
            Self::Search { .. } => Vec::new(),
        }
    }
}
