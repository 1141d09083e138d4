//! The papers' formulas in `f64`, with no regard for speed.

use ventral::{AsMap, Element, Pooling, Region, Shape};

#[derive(Clone, Debug)]
pub struct Grid {
    pub shape: Shape,
    pub values: Vec<f64>,
}

impl Grid {
    pub fn of(map: &impl AsMap<Element: Element>) -> Self {
        Self {
            shape: map.view().shape(),
            values: map.view().rows().flat_map(super::reals).collect(),
        }
    }

    pub fn from_fn(shape: Shape, value: impl Fn(usize, usize, usize) -> f64) -> Self {
        let at = |index| {
            value(
                index / shape.row_len(),
                index / shape.channels % shape.width,
                index % shape.channels,
            )
        };
        Self { shape, values: (0..shape.len()).map(at).collect() }
    }

    pub fn at(&self, y: usize, x: usize, channel: usize) -> f64 {
        self.values[(y * self.shape.width + x) * self.shape.channels + channel]
    }

    pub fn patch(&self, top: usize, left: usize, window: Shape) -> Vec<f64> {
        Self::from_fn(window, |y, x, channel| self.at(top + y, left + x, channel)).values
    }

    pub fn padded(&self, [rows, columns]: [usize; 2]) -> Self {
        let Shape { height, width, channels } = self.shape;
        Self::from_fn(
            Shape::new(height + 2 * rows, width + 2 * columns, channels),
            |y, x, channel| {
                let inside =
                    (rows..rows + height).contains(&y) && (columns..columns + width).contains(&x);
                if inside { self.at(y - rows, x - columns, channel) } else { 0.0 }
            },
        )
    }
}

pub fn power_mean(a: &[f64], b: &[f64], p: f64, weights: Option<&[f64]>) -> f64 {
    let weight = |index: usize| weights.map_or(1.0, |weights| weights[index]);
    let counted: Vec<_> = (0..a.len())
        .filter(|i| weight(*i) > 0.0)
        .map(|i| ((a[i] - b[i]).abs(), weight(i)))
        .collect();
    let largest = counted.iter().fold(0.0, |largest, (size, _)| size.max(largest));
    if p.is_infinite() || largest == 0.0 {
        return largest;
    }
    let powers: f64 = counted.iter().map(|(size, weight)| weight * (size / largest).powf(p)).sum();
    largest * (powers / counted.iter().map(|(_, weight)| weight).sum::<f64>()).powf(1.0 / p)
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn cosine(a: &[f64], b: &[f64]) -> f64 {
    let lengths = (dot(a, a) * dot(b, b)).sqrt();
    if lengths > 0.0 { dot(a, b) / lengths } else { 0.0 }
}

/// The response of every placement to every template.
pub fn slide(
    map: &Grid,
    templates: &[Grid],
    stride: usize,
    tuning: impl Fn(&[f64], &[f64]) -> f64,
) -> Grid {
    let window = templates[0].shape;
    let (rows, columns) = (
        (map.shape.height - window.height) / stride + 1,
        (map.shape.width - window.width) / stride + 1,
    );
    let mut values = Vec::new();
    for place in 0..rows * columns {
        let patch = map.patch(place / columns * stride, place % columns * stride, window);
        values.extend(templates.iter().map(|template| tuning(&patch, &template.values)));
    }
    Grid { shape: Shape::new(rows, columns, templates.len()), values }
}

pub fn pool_values(members: &[f64], pooling: Pooling) -> f64 {
    match pooling {
        Pooling::Min => members.iter().copied().fold(f64::INFINITY, f64::min),
        Pooling::Max => members.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        Pooling::Mean => members.iter().sum::<f64>() / members.len() as f64,
        Pooling::Soft(beta) => {
            let extreme =
                pool_values(members, if beta > 0.0 { Pooling::Min } else { Pooling::Max });
            let weights: Vec<_> = members
                .iter()
                .map(|member| (-f64::from(beta) * (member - extreme)).exp())
                .collect();
            dot(&weights, members) / weights.iter().sum::<f64>()
        }
    }
}

/// Pools each channel over `region` of all the frames.
pub fn pool(frames: &[Grid], pooling: Pooling, region: Region) -> Grid {
    let shape = frames[0].shape;
    let (height, width) = (region.height.min(shape.height), region.width.min(shape.width));
    let (rows, columns) =
        ((shape.height - height) / region.stride + 1, (shape.width - width) / region.stride + 1);
    Grid::from_fn(Shape::new(rows, columns, shape.channels), |y, x, channel| {
        let places = (0..height * width)
            .map(|place| (y * region.stride + place / width, x * region.stride + place % width));
        let members =
            places.flat_map(|(y, x)| frames.iter().map(move |frame| frame.at(y, x, channel)));
        pool_values(&members.collect::<Vec<_>>(), pooling)
    })
}
