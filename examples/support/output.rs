//! Files that the commands write: never an input, and whole or not at all.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use atomic_write_file::AtomicWriteFile;
use same_file::Handle;

/// A path that is safe to write. Make it before the work, so that a refusal comes at once.
pub struct Output {
    path: PathBuf,
    /// Where `path`'s links lead. The file need not exist.
    pub target: PathBuf,
}

impl Output {
    /// Refuses a path that is one of `inputs` by any name, or is no regular, writable file.
    pub fn new(path: &Path, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<Self> {
        let target = refuse_harm(path, inputs).and_then(|()| follow_links(path));
        Ok(Self { target: target.with_context(|| cannot_write(path))?, path: path.to_owned() })
    }

    /// Replaces the file in one step, once `contents` are on the disk. After a failure it is as it was.
    pub fn write(&self, contents: &[u8]) -> Result<()> {
        let replace = || {
            let mut file = AtomicWriteFile::open(&self.target)?;
            file.write_all(contents)?;
            file.commit()
        };
        replace().with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn refuse_harm(path: &Path, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<()> {
    let found = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        found => found?,
    };
    ensure!(!found.is_dir(), "it is a folder");
    ensure!(found.is_file(), "it is a pipe, a device or a socket, not a regular file");
    let output = Handle::from_path(path)?;
    for input in inputs {
        // Opening a pipe would wait for its writer.
        let input = input.as_ref();
        if input.is_file() && Handle::from_path(input).is_ok_and(|input| input == output) {
            bail!("it is the input {}", input.display());
        }
    }
    // A rename would ignore this.
    ensure!(!found.permissions().readonly(), "it is read-only");
    Ok(())
}

/// `canonicalize` would fail on a link whose target is still to be made. The system has already
/// refused a loop of links, in `refuse_harm`.
fn follow_links(path: &Path) -> Result<PathBuf> {
    let mut target = std::path::absolute(path)?;
    while let Ok(next) = fs::read_link(&target) {
        target.pop();
        target.push(next);
    }
    let is_folder_name = target.to_string_lossy().ends_with(std::path::is_separator);
    ensure!(!is_folder_name, "it names a folder");
    ensure!(target.parent().is_some_and(Path::is_dir), "its folder does not exist");
    Ok(target)
}
