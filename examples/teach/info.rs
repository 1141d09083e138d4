//! What a model holds, and what it needs of a device.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use comfy_table::Table;
use serde_json::Value;
use ventral::format::Header;

use crate::ask::table;
use crate::labels::one_line;
use crate::model::{self, Model};

/// What `examples/firmware` measures, for each preset on each board that it fits.
const MEASURED: &str = include_str!("boards.json");
const BOARDS: [(&str, &str); 4] =
    [("m0", "Cortex-M0"), ("m4", "Cortex-M4F"), ("m55", "Cortex-M55"), ("rv32", "RV32IMAC")];
const MORE: usize = 10;

pub fn info(path: &Path, out: &mut dyn Write) -> Result<()> {
    model::with(path, |model| {
        let header = Header::read(&model.file())?;
        let precision = if header.pixel_bytes == 1 { "u8" } else { "f32" };
        writeln!(out, "preset {}, precision {precision}\n", model.preset_name())?;
        writeln!(out, "{}\n\n{}\n", classes(model), needs(model, header))?;
        Ok(match boards(model, header)? {
            Some(boards) => writeln!(
                out,
                "{boards}\n\nFlash is the example firmware's code and this model. RAM is its static \
                 data and stack{}.",
                if model.preset_name() == "signal" { ", for three channels" } else { "" }
            ),
            None => writeln!(out, "No board has been measured with this preset and precision."),
        }?)
    })
}

fn classes(model: &dyn Model) -> Table {
    let mut classes = table(["class", "stored examples"]);
    classes.add_rows(
        model.classes().into_iter().map(|(label, count)| [one_line(label), count.to_string()]),
    );
    let others = model.examples().iter().filter(|example| example.label.is_none()).count();
    if others > 0 {
        classes.add_row(["(counter-examples)".to_owned(), others.to_string()]);
    }
    classes
}

fn needs(model: &dyn Model, header: Header) -> Table {
    let rows = [
        ("flash for the model, besides the code".to_owned(), header.file_bytes),
        ("scratch to classify on this computer".to_owned(), model.scratch_bytes()),
        (format!("further RAM to learn {MORE} more examples"), model.memory_bytes(MORE)),
        ("or a region of flash for that, in sectors of 4 KB".to_owned(), model.flash_bytes(MORE)),
    ];
    let mut needs = table(["need", "bytes"]);
    needs.add_rows(rows.map(|(need, bytes)| [need, bytes.to_string()]));
    needs
}

fn boards(model: &dyn Model, header: Header) -> Result<Option<Table>> {
    let mut rows: Vec<Value> = serde_json::from_str(MEASURED)?;
    // A capital marks a `Turned` preset, which has the name of the upright one but more code.
    let is_measured = header.pixel_bytes == 1 && header.preset[0].is_ascii_lowercase();
    rows.retain(|row| is_measured && row["model"] == model.preset_name());
    let mut boards = table(["board", "CPU", "flash, bytes", "RAM, bytes"]);
    for (board, cpu) in BOARDS {
        let row = rows.iter().find(|row| row["board"] == board);
        let [flash, ram] = [("code", header.file_bytes as u64), ("ram", 0)].map(|(name, more)| {
            let bytes = row.and_then(|row| row[name].as_u64());
            bytes.map_or("not measured".to_owned(), |bytes| (bytes + more).to_string())
        });
        boards.add_row([board, cpu, &flash, &ram]);
    }
    Ok((!rows.is_empty()).then_some(boards))
}
