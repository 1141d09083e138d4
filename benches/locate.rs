//! Our side of `locate.py`: locates the part in each scene of a folder.
//!
//! Arguments are the folder, the least and the greatest scale, and optionally a backend to force.
//! Scene `i` is `frame-i.png` and `template-i.png`. Each gets a line with x, y, the angle, the scale
//! and the distance of the best location, and the microseconds to find it and to prepare the part.

mod support;

use std::hint::black_box;
use std::path::Path;

use support::{median_micros, read_picture};
use ventral::Backend;
use ventral::search::{Location, Part, Poses};

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, least, most, backend @ ..] = &arguments[..] else {
        eprintln!("run this through `benches/compare locate`");
        return Ok(());
    };
    backend.iter().filter_map(|name| Backend::named(name)).for_each(Backend::force);
    let poses = Poses::ANY_ANGLE.scales(least.parse()?..=most.parse()?);
    let paths = |index| {
        ["frame", "template"].map(|name| Path::new(folder).join(format!("{name}-{index}.png")))
    };
    for [frame, template] in (0..).map(paths).take_while(|[frame, _]| frame.exists()) {
        let (frame, template) = (read_picture(&frame)?, read_picture(&template)?);
        let mut storage = vec![0; Part::storage_bytes(template.shape())];
        let mut scratch = vec![0; Part::scratch_bytes(frame.shape())];
        let preparing =
            median_micros(&mut || _ = black_box(Part::new(&template, poses, &mut storage)), 0.0);
        let Ok(part) = Part::new(&template, poses, &mut storage) else {
            // A template without edges is a miss.
            println!("NaN 0 0 0 1 0 {preparing}");
            continue;
        };
        let finding = median_micros(&mut || _ = black_box(part.best(&frame, &mut scratch)), 0.0);
        let nothing = Location { x: f32::NAN, distance: 1.0, ..Location::default() };
        let Location { x, y, degrees, scale, distance } =
            part.best(&frame, &mut scratch)?.unwrap_or(nothing);
        println!("{x} {y} {degrees} {scale} {distance} {finding} {preparing}");
    }
    Ok(())
}
