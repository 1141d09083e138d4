//! `imageproc-peer FRAME TEMPLATE` prints x and y of the least squared difference, and microseconds.

use std::time::Instant;

use imageproc::template_matching::{MatchTemplateMethod, find_extremes, match_template};

fn main() {
    let [frame, template] = [1, 2].map(|index| {
        let path = std::env::args().nth(index).expect("give a frame and a template");
        image::open(path).expect("a PGM file").into_luma8()
    });
    let start = Instant::now();
    let sums = match_template(&frame, &template, MatchTemplateMethod::SumOfSquaredErrors);
    let (x, y) = find_extremes(&sums).min_value_location;
    println!("{x}\t{y}\t{}", start.elapsed().as_secs_f64() * 1e6);
}
