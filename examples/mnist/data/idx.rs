//! The IDX format: a magic number, big-endian sizes, then the bytes.

#[path = "../../support/gzip.rs"]
mod gzip;

use std::io::{BufRead, ErrorKind, Read};

use anyhow::{Context, Result, bail, ensure};

/// EMNIST's largest file has 697,932 images in 547 MB.
const MAX_ITEMS: u64 = 1 << 24;
const MAX_BYTES: u64 = 1 << 30;

const UNSIGNED_BYTES: u8 = 8;

/// An array of bytes with `RANK` dimensions, none of them 0.
#[derive(Debug, PartialEq)]
pub struct Array<const RANK: usize> {
    pub sizes: [usize; RANK],
    pub bytes: Vec<u8>,
}

/// Reads an array, gzipped or not.
pub fn read<const RANK: usize>(file: impl BufRead) -> Result<Array<RANK>> {
    let mut file = gzip::unpacked(file)?;
    match header_word(&mut file)? {
        [0, 0, UNSIGNED_BYTES, rank] if usize::from(rank) == RANK => {}
        [0, 0, UNSIGNED_BYTES, rank] => {
            bail!("it has {rank} dimensions instead of {RANK}; images have 3 and labels 1")
        }
        [0, 0, kind, _] => bail!("its elements are of type {kind:#04x}, not unsigned bytes"),
        start if start.trim_ascii_start().starts_with(b"<") => {
            bail!("it is a web page, not an IDX file; download it again")
        }
        _ => bail!("it is not an IDX file"),
    }
    let mut sizes = [0; RANK];
    for size in &mut sizes {
        *size = u64::from(u32::from_be_bytes(header_word(&mut file)?));
    }
    let len = sizes.iter().fold(1, |len: u64, size| len.saturating_mul(*size));
    ensure!(len > 0, "it holds nothing: its header gives the sizes {sizes:?}");
    ensure!(
        sizes[0] <= MAX_ITEMS && len <= MAX_BYTES,
        "its header gives the sizes {sizes:?}, beyond the limit of {MAX_ITEMS} items and 1 GiB"
    );

    // Asking for a byte more finds trailing data, and makes gzip check its sum.
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(len as usize + 1)
        .with_context(|| format!("there is no memory for the {len} bytes that its header gives"))?;
    let found = file.take(len + 1).read_to_end(&mut bytes).context("it is damaged or cut short")?;
    ensure!(found as u64 >= len, "it is cut short: it has {found} of {len} bytes");
    ensure!(found as u64 == len, "it is longer than the {len} bytes that its header gives");
    Ok(Array { sizes: sizes.map(|size| size as usize), bytes })
}

fn header_word(file: &mut impl Read) -> Result<[u8; 4]> {
    let mut word = [0; 4];
    match file.read_exact(&mut word) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
            bail!("it is empty or ends within its header")
        }
        result => result.context("it is damaged").map(|()| word),
    }
}
