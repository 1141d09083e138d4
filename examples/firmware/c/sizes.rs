//! Prints the header's sizes, for the kind of CPU that the library was built for.

use ventral::recognise::{Large, Literal, Photo, Preset, Text, Turned};
use ventral::scene::Finder;
use ventral::{Recogniser, Signal, Sound, Standard, Stream, Tiny};

const LABEL_BYTES: usize = 15;
/// What rounding a buffer up to a cache line can add.
const PADDING: usize = 63;

/// The scratch, and the bytes of one example without links.
fn sizes<'a, P: Preset<'a>>() -> [usize; 2] {
    let memory = |examples| Recogniser::<P>::memory_bytes(examples, LABEL_BYTES);
    [Recogniser::<P>::SCRATCH_BYTES, (memory(4096 + 64) - memory(4096)) / 64]
}

fn define(name: &str, value: impl std::fmt::Display) {
    println!("#define VENTRAL_{} {value}", name.to_uppercase());
}

fn links<'a, P: Preset<'a>>() {
    define(
        &format!("{}_linked", P::NAME),
        if P::NEIGHBOURS > 0 { P::LINKED_UNSKETCHED } else { 0 },
    );
    define(&format!("{}_measures", P::NAME), P::MEASURES.len());
}

fn buffers<'a, P: Preset<'a>>() {
    let [scratch, example] = sizes::<P>();
    define(&format!("{}_scratch_bytes", P::NAME), scratch);
    define(&format!("{}_example_bytes", P::NAME), example);
}

fn preset<'a, P: Preset<'a>>() {
    buffers::<P>();
    links::<P>();
}

fn text() {
    let (few, more) = (sizes::<Text<64>>(), sizes::<Text<128>>());
    for (at, name) in ["text_scratch_bytes", "text_example_bytes"].iter().enumerate() {
        let per_word = (more[at] - few[at]) / 64;
        define(
            name,
            format!("({} + {per_word} * VENTRAL_WORDS)", few[at] - 64 * per_word + PADDING),
        );
    }
    links::<Text>();
}

fn signal<const CHANNELS: usize>() {
    println!("#{} VENTRAL_CHANNELS == {CHANNELS}", if CHANNELS == 1 { "if" } else { "elif" });
    buffers::<Signal<CHANNELS>>();
    let stream = Stream::<Signal<CHANNELS>>::memory_bytes;
    let per_reading = (stream(6400) - stream(0)).div_ceil(6400);
    let rest = (0..6400).map(|longest| stream(longest).saturating_sub(per_reading * longest));
    let rest = rest.max().unwrap_or(0);
    println!(
        "#define VENTRAL_SIGNAL_STREAM_BYTES(longest) ({rest} + {per_reading} * (size_t)(longest))"
    );
}

fn sound_stream() {
    let stream = Stream::<Sound>::memory_bytes;
    let per_tenth = (stream(8000, 64_000) - stream(8000, 0)).div_ceil(640);
    let per_kilohertz = (stream(16_000, 0) - stream(8000, 0)).div_ceil(8);
    let rest = |(rate, milliseconds): (u32, usize)| {
        let counted = per_kilohertz * rate as usize / 1000 + per_tenth * milliseconds / 100;
        stream(rate, milliseconds).saturating_sub(counted)
    };
    let cases = (8000..=96_000).step_by(25).flat_map(|rate| (0..400).map(move |ms| (rate, ms)));
    let rest = cases.map(rest).max().unwrap_or(0);
    println!("#define VENTRAL_SOUND_STREAM_BYTES(rate, milliseconds) \\");
    println!(
        "  ({rest} + {per_kilohertz} * (size_t)(rate) / 1000 + {per_tenth} * (size_t)(milliseconds) / 100)"
    );
}

/// Fits the header's formula: enough for every frame that is tried, and least for a small camera's.
fn find() {
    let sites = |side: usize, thing: usize| 12 * side / thing + 14;
    let sides = || (2..=32).map(|step| 16 * step * step).chain((8..64).map(|step| 8 * step));
    let mut frames = Vec::new();
    for (height, width) in sides().flat_map(|height| sides().map(move |width| (height, width))) {
        for thing in [6, 20, 48, 200] {
            let counted = sites(height, thing) * sites(width, thing) * 5 / 4 + 8 * width;
            let needed = Finder::scratch_bytes([height, width], [thing; 2]);
            frames.push((needed.saturating_sub(counted), sites(width, thing)));
        }
    }
    let fixed = |per_column: usize| {
        let rest = |(bytes, columns): &(usize, usize)| bytes.saturating_sub(per_column * columns);
        frames.iter().map(rest).max().unwrap_or(0)
    };
    let per_column = (0..6400).step_by(32).min_by_key(|each| fixed(*each) + each * sites(320, 48));
    let per_column = per_column.unwrap_or(0);
    define("finder_bytes", Finder::STORAGE_BYTES);
    // For the frames between those that were tried.
    define("find_fixed_bytes", fixed(per_column) + fixed(per_column) / 32);
    define("find_column_bytes", per_column);
}

fn main() {
    preset::<Tiny>();
    preset::<Large>();
    preset::<Literal>();
    preset::<Standard>();
    preset::<Photo>();
    preset::<Sound>();
    define("turning_bytes", sizes::<Turned<Tiny>>()[0] - sizes::<Tiny>()[0] + PADDING);
    text();
    links::<Signal>();
    macro_rules! signals { ($($channels:literal)*) => { $(signal::<$channels>();)* } }
    signals!(1 2 3 4 5 6 7 8 9 10 11 12);
    println!("#endif");
    sound_stream();
    find();
}
