//! The options that every command takes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use ventral::{Backend, Lp};

use crate::data::Data;
use crate::output::Output;
use crate::report::note;

#[derive(Args)]
pub struct Options {
    /// A folder of MNIST-style IDX files, searched with its sub-folders [default: the bundled sample]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Which data set, if the folder holds several: its name or a part of it, such as `letters`
    #[arg(long, value_name = "NAME", requires = "data")]
    set: Option<String>,
    /// Where the results go; it is created [default: out/COMMAND]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The type of pixels and templates
    #[arg(long, value_enum, default_value_t = Precision::F32, ignore_case = true)]
    precision: Precision,
    /// The instruction set, such as avx512, avx2 or portable [default: the fastest of this CPU]
    #[arg(long, value_name = "NAME", value_parser = backend)]
    backend: Option<Backend>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Precision {
    F32,
    U8,
}

/// What a command works with, once its options are acted on.
pub struct Setup {
    pub data: Data,
    /// A folder that exists.
    pub out: PathBuf,
    pub seed: u64,
    pub precision: Precision,
}

impl Options {
    /// Loads the data, creates the output folder and selects the backend.
    pub fn set_up(&self, command: &str) -> Result<Setup> {
        let data = match &self.data {
            Some(folder) => Data::open(folder, self.set.as_deref())?,
            None => Data::bundled()?,
        };
        let out = self.out.clone().unwrap_or_else(|| Path::new("out").join(command));
        fs::create_dir_all(&out)
            .with_context(|| format!("cannot create the folder {}", out.display()))?;
        if let Some(backend) = self.backend {
            backend.force();
        }
        note(format!("Running `{command}` on {data}"));
        Ok(Setup { data, out, seed: self.seed, precision: self.precision })
    }
}

impl Setup {
    /// Writes a file into the output folder.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.out.join(name);
        Output::new(&path, &self.data.files)?.write(contents.as_ref())?;
        note(format!("Wrote {}", path.display()));
        Ok(())
    }
}

impl Precision {
    pub fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::U8 => "u8",
        }
    }
}

fn backend(name: &str) -> Result<Backend> {
    Backend::named(name).with_context(|| {
        let names: Vec<_> = Backend::available().map(Backend::name).collect();
        format!("this CPU runs {}", names.join(", "))
    })
}

/// Parses the exponent of an L_p distance.
pub fn exponent(text: &str) -> Result<Lp> {
    Ok(Lp::new(text.parse()?)?)
}
