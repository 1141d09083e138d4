//! The model file: a header, tagged sections of little-endian 32-bit words, and a checksum.
//!
//! [`Recogniser::open`](crate::Recogniser::open) reads it in place and
//! [`Recogniser::save`](crate::Recogniser::save) writes it. `docs/model-format.md` has the layout.

mod blocks;
mod read;
mod seal;
mod write;

pub(crate) use blocks::{Block, MAX_WRITE_SIZE, write_blocks};
pub(crate) use read::MALFORMED;
pub use read::Reader;
pub(crate) use seal::{Seal, Source};
pub(crate) use write::Contents;
pub use write::Writer;

use crate::error::{Error, ModelError, Result, ensure};

/// The latest version. This release reads it and all before it.
pub const VERSION: u32 = 4;

const MAGIC: [u8; 8] = *b"VENTRAL\x1a";

/// A device computes the checksum bit by bit, to save the flash of a table.
#[cfg(not(feature = "std"))]
type Method = crc::NoTable;
#[cfg(feature = "std")]
type Method = crc::Table<16>;
pub(crate) static CHECKSUM: crc::Crc<u32, Method> =
    crc::Crc::<u32, Method>::new(&crc::CRC_32_ISO_HDLC);

/// Four ASCII letters that name a preset or a section.
pub type Tag = [u8; 4];

/// What a model file says about itself, before it is checked.
///
/// ```
/// use ventral::{Recogniser, Tiny, format::Header};
///
/// let mut file = Vec::new();
/// Recogniser::<Tiny>::new().save(|bytes| file.extend_from_slice(bytes));
/// let header = Header::read(&file)?;
/// assert_eq!((&header.preset, header.file_bytes), (b"tiny", file.len()));
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Header {
    /// From 1 to [`VERSION`].
    pub version: u32,
    /// The [`Preset::TAG`](crate::recognise::Preset::TAG) of the recogniser that can open it.
    pub preset: Tag,
    /// The precision: 1 for `u8`, 4 for `f32`.
    pub pixel_bytes: usize,
    /// The length of the whole file.
    pub file_bytes: usize,
}

impl Header {
    /// The header's length.
    pub const BYTES: usize = 24;

    /// The header at the start of `bytes`, which may lie at any address.
    ///
    /// # Errors
    /// If they are too few, are not a model file's, or are of an unknown version.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let magic = !bytes.is_empty()
            && bytes.iter().zip(&MAGIC).all(|(found, expected)| found == expected);
        ensure!(magic, Error::Model(ModelError::NotAModel));
        let [_, _, version, preset, pixel_bytes, file_bytes, ..] = *bytes.as_chunks().0 else {
            return Err(Error::Model(ModelError::Truncated {
                needed: Self::BYTES,
                found: bytes.len(),
            }));
        };
        let [version, pixel_bytes, file_bytes] =
            [version, pixel_bytes, file_bytes].map(u32::from_le_bytes);
        ensure!((1..=VERSION).contains(&version), Error::Model(ModelError::Version(version)));
        Ok(Self {
            version,
            preset,
            pixel_bytes: pixel_bytes as usize,
            file_bytes: file_bytes as usize,
        })
    }
}

/// What [`include_model!`](crate::include_model) wraps its bytes in: a cache line's alignment on a
/// CPU with vectors, else a word's.
#[doc(hidden)]
#[cfg_attr(not(chip), repr(C, align(64)))]
#[cfg_attr(chip, repr(C, align(4)))]
pub struct Aligned<Bytes: ?Sized>(pub Bytes);

/// Includes a model file as a `&'static [u8]` that is aligned for use in place, in flash.
///
/// The path is relative to the current source file, as for [`include_bytes!`].
///
/// ```standalone_crate
/// use ventral::{Recogniser, Standard};
///
/// static MODEL: &[u8] = ventral::include_model!("../../tests/fixtures/standard-v1.ventral");
/// assert!(!Recogniser::<Standard>::open(MODEL)?.is_empty());
/// # Ok::<(), ventral::Error>(())
/// ```
#[macro_export]
macro_rules! include_model {
    ($path:expr) => {{
        static ALIGNED: &$crate::format::Aligned<[u8]> =
            &$crate::format::Aligned(*::core::include_bytes!($path));
        &ALIGNED.0
    }};
}
