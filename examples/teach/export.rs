//! A model for devices: as a C array, or as a model file made of a dump.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};

use crate::destination::Destination;
use crate::model::{self, Model};
use crate::output::Output;
use crate::{ModelPath, note};

/// How a file of C starts that may be written over.
const BANNER: &str = "/* Made by `teach export --c`";

#[derive(Args)]
#[command(group = ArgGroup::new("form").required(true).multiple(true))]
pub struct Export {
    #[command(flatten)]
    path: ModelPath,
    /// Writes an aligned C array, to this file or else to standard output
    #[arg(long, value_name = "FILE", group = "form")]
    c: Option<Option<PathBuf>>,
    /// The array's name; NAME_len is its length
    #[arg(long, default_value = "ventral_model", requires = "c", value_parser = identifier)]
    name: String,
    /// Writes a model file, or with --c the array
    #[arg(long, value_name = "FILE", group = "form")]
    out: Option<PathBuf>,
}

impl Export {
    pub fn run(&self, out: &mut dyn Write) -> Result<()> {
        let source = &self.path.model;
        let path = match (&self.c, &self.out) {
            (Some(Some(_)), Some(_)) => anyhow::bail!("name the file after --c or --out, not both"),
            (Some(Some(path)), None) | (Some(None), Some(path)) => Some(path),
            (None, Some(path)) => {
                Output::new(path, [source])?;
                let destination = Destination::to_replace(path)?;
                return model::with(source, |model| destination.save(model));
            }
            (_, None) => None,
        };
        let output = path.map(|path| c_output(path, source)).transpose()?;
        let text = model::with(source, |model| Ok(c_array(model, &self.name)))?;
        match output.zip(path) {
            Some((output, path)) => {
                output.write(text.as_bytes()).map(|()| note(format!("Saved {}", path.display())))
            }
            None => Ok(out.write_all(text.as_bytes())?),
        }
    }
}

fn identifier(name: &str) -> Result<String> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let starts_well = name.starts_with(|first: char| !first.is_ascii_digit());
    ensure!(
        starts_well && name.chars().all(is_allowed),
        "a name in C has letters, digits and _, and starts with no digit"
    );
    Ok(name.to_owned())
}

/// A path that holds nothing, or an earlier export.
fn c_output(path: &Path, source: &Path) -> Result<Output> {
    let (output, mut start) = (Output::new(path, [source])?, Vec::new());
    if path.exists() {
        File::open(path)
            .and_then(|file| file.take(BANNER.len() as u64).read_to_end(&mut start))
            .with_context(|| format!("cannot read {}", path.display()))?;
    }
    ensure!(
        start.is_empty() || start == BANNER.as_bytes(),
        "{} was not made by `teach export --c`, so it is left as it is",
        path.display()
    );
    Ok(output)
}

fn c_array(model: &dyn Model, name: &str) -> String {
    let (file, preset, classes) = (model.file(), model.preset_name(), model.classes().len());
    let row = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte},")).collect::<String>();
    let (len, rows) = (file.len(), file.chunks(24).map(row).collect::<Vec<_>>().join("\n  "));
    format!(
        "{BANNER}: a `{preset}` model of {classes} classes. Compile it, or include it once. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern \"C\" const size_t {name}_len = {len};
extern \"C\" {{
alignas(4) extern const uint8_t {name}[{len}];
}}
alignas(4)
#else
const size_t {name}_len = {len};
#ifdef __GNUC__
__attribute__((aligned(4)))
#else
_Alignas(4)
#endif
#endif
const uint8_t {name}[{len}] = {{
  {rows}
}};
"
    )
}
