//! The `Text` preset's time per query, as `sequences.py` times scikit-learn.
//! `cargo bench --features std --bench text -- FILE SHOTS`

mod support;

use std::collections::BTreeMap;
use std::hint::black_box;

use anyhow::{Context, Result, bail};
use ventral::Recogniser;
use ventral::host::fit_text;
use ventral::recognise::Text;

const SAMPLE: &str = include_str!("../examples/data/udhr/sample.tsv");

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let (file, shots) = match &arguments[..] {
        [] => (SAMPLE.to_owned(), 10),
        [path, shots] => (std::fs::read_to_string(path)?, shots.parse()?),
        _ => bail!("give a file as `sequences.py` takes it, and the examples per class"),
    };
    let (mut lines, mut classes) = (file.lines(), BTreeMap::<_, Vec<_>>::new());
    while let Some(line) = lines.next() {
        let record = match line.strip_prefix('>') {
            Some(header) => header.split(' ').next().zip(lines.next()),
            None => line.split_once('\t'),
        };
        let record = record.with_context(|| format!("cannot read the line {line:?}"))?;
        classes.entry(record.0).or_default().push(record);
    }
    let examples = classes.values().flat_map(|members| members.iter().copied().take(shots));
    let queries =
        Vec::from_iter(classes.values().flat_map(|members| &members[members.len() / 2..]));

    let file = fit_text(&Vec::from_iter(examples))?;
    let (model, mut scratch) =
        (Recogniser::<Text>::open(&file)?, vec![0; Recogniser::<Text>::SCRATCH_BYTES]);
    let mut classify_all = || {
        for (_, text) in &queries {
            black_box(model.classify(black_box(*text), &mut scratch).unwrap().best());
        }
    };
    let micros = support::median_micros(&mut classify_all, 0.05) / queries.len() as f64;
    println!("{micros:.2} us per query");
    Ok(())
}
