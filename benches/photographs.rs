//! Our side of `photographs.py`: times each search that a line of standard input describes.
//!
//! A line is `l2` or `correlation`, how many matches, and the files of the frame and the template,
//! separated by tabs. The answer is a line with x and y of the best match, and microseconds.

mod support;

use support::read_picture;
use ventral::search::Measure;

fn main() -> anyhow::Result<()> {
    if std::env::args().any(|argument| argument == "--bench") {
        eprintln!("run this through `benches/with-peers photographs.py`");
        return Ok(());
    }
    for line in std::io::stdin().lines() {
        let line = line?;
        let [measure, count, frame, template] = line.split('\t').collect::<Vec<_>>()[..] else {
            anyhow::bail!("a line needs four fields");
        };
        let measure = if measure == "l2" { Measure::L2 } else { Measure::Correlation };
        let (found, mut call) = support::search::searching(
            read_picture(frame)?,
            &read_picture(template)?,
            measure,
            count.parse()?,
        );
        println!("{}\t{}\t{}", found[0].x, found[0].y, support::median_micros(&mut call, 0.0005));
    }
    Ok(())
}
