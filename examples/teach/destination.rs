//! The model file that a command changes, held against other commands until it is saved.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use ventral::format::Header;
use ventral::{Error, ModelError};

use crate::model::Model;
use crate::note;
use crate::output::Output;

pub struct Destination<'a> {
    path: &'a Path,
    output: Output,
    backup: Option<(PathBuf, Output)>,
    _lock: Lock,
}

impl<'a> Destination<'a> {
    /// For a command that reads the model and saves it changed. Take this before reading.
    pub fn to_change(path: &'a Path) -> Result<Self> {
        let output = model_output(path)?;
        let lock = Lock::beside(&output.target);
        let _lock = lock.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path, output, backup: None, _lock })
    }

    /// For a command that makes a model anew. One that is there already is kept as `FILE.bak`.
    pub fn to_replace(path: &'a Path) -> Result<Self> {
        let mut destination = Self::to_change(path)?;
        if fs::metadata(path).is_ok_and(|found| found.len() > 0) {
            let mut name = path.as_os_str().to_owned();
            name.push(".bak");
            let output = model_output(name.as_ref()).context("cannot keep the old model")?;
            ensure!(
                output.target != destination.output.target,
                "cannot keep the old model: {} and {} are one file",
                path.display(),
                name.display()
            );
            destination.backup = Some((name.into(), output));
        }
        Ok(destination)
    }

    pub fn save(self, model: &dyn Model) -> Result<()> {
        let (file, classes, shown) = (model.file(), model.classes(), self.path.display());
        if let Some((name, backup)) = &self.backup {
            let old = fs::read(self.path).with_context(|| format!("cannot read {shown}"))?;
            // Running a command twice must not push out the model from before it.
            if old != *file || !name.exists() {
                backup.write(&old).context("cannot keep the old model")?;
                note(format!("Kept the old model as {}", name.display()));
            }
        }
        self.output.write(&file)?;
        let examples: usize = classes.iter().map(|(_, count)| count).sum();
        let (classes, bytes) = (classes.len(), file.len());
        note(format!(
            "Saved {shown}: {classes} classes, {examples} stored examples, {bytes} bytes"
        ));
        Ok(())
    }
}

/// A path that holds nothing or a model, which may be damaged or of a later release. No input is one.
fn model_output(path: &Path) -> Result<Output> {
    let (output, mut start) = (Output::new(path, None::<&Path>)?, Vec::new());
    if path.exists() {
        let file = File::open(path).map(|file| file.take(Header::BYTES as u64));
        file.and_then(|mut file| file.read_to_end(&mut start))
            .with_context(|| format!("cannot read {}", path.display()))?;
    }
    ensure!(
        start.is_empty() || Header::read(&start) != Err(Error::Model(ModelError::NotAModel)),
        "{} is not a ventral model file, so it is left as it is",
        path.display()
    );
    Ok(output)
}

/// A lock on a hidden file beside the model. The model itself cannot bear one, as it may not exist
/// yet and each save replaces it. The system frees the lock of a command that is killed.
struct Lock {
    path: PathBuf,
    _held: Handle,
}

impl Lock {
    fn beside(model: &Path) -> io::Result<Self> {
        let name = [".".as_ref(), model.file_name().unwrap_or_default(), ".lock".as_ref()];
        let (path, mut waited) = (model.with_file_name(OsString::from_iter(name)), false);
        loop {
            let file = File::options().append(true).create(true).open(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    if !std::mem::replace(&mut waited, true) {
                        note(format!("Waiting for another command on {}", model.display()));
                    }
                    file.lock()?;
                }
                locked => locked?,
            }
            // Its last holder may have removed the file that we waited for.
            let held = Handle::from_file(file)?;
            match Handle::from_path(&path) {
                Ok(current) if current == held => return Ok(Self { path, _held: held }),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // One that stays behind does no harm.
        let _ = fs::remove_file(&self.path);
    }
}
