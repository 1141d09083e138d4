//! Our side of `find.py`: the microseconds to find taught things in a frame, and to make the finder.
//!
//! Arguments are a folder and optionally a backend to force. The folder holds `frame.png`, and the
//! examples as `LABEL-INDEX.png`. The number of things ends the line.

mod support;

use std::hint::black_box;

use anyhow::Context;
use support::{median_micros, read_picture};
use ventral::prepare::Frame;
use ventral::recognise::Photo;
use ventral::scene::{Finder, Thing};
use ventral::{AsMap, Backend, Recogniser};

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [folder, backend @ ..] = &arguments[..] else {
        eprintln!("run this through `benches/compare find`");
        return Ok(());
    };
    backend.iter().filter_map(|name| Backend::named(name)).for_each(Backend::force);
    let mut recogniser = Recogniser::<Photo>::new().on_heap();
    let mut scratch = vec![0; Recogniser::<Photo>::SCRATCH_BYTES.max(Finder::FITTING_BYTES)];
    for entry in walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        let entry = entry?;
        if let Some((label, _)) = entry.file_name().to_str().context("an odd name")?.split_once('-')
        {
            recogniser.learn(&read_picture(entry.path())?, label, &mut scratch)?;
        }
    }
    let storage = &mut [0; Finder::STORAGE_BYTES];
    let fitting =
        median_micros(&mut || _ = black_box(Finder::new(&recogniser, storage, &mut scratch)), 0.0);
    let finder = Finder::new(&recogniser, storage, &mut scratch)?;

    let picture = read_picture(format!("{folder}/frame.png"))?;
    let (frame, mut room) = (Frame::of_map(picture.view())?, [Thing::default(); 256]);
    let mut scratch = vec![0; finder.scratch_bytes_for(&frame)?];
    let finding =
        median_micros(&mut || _ = black_box(finder.find(&frame, &mut room, &mut scratch)), 0.02);
    println!("{finding} {fitting} {}", finder.find(&frame, &mut room, &mut scratch)?.len());
    Ok(())
}
