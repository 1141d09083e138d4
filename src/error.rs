//! The crate's errors.

use core::fmt;

/// Why a call was refused.
///
/// Whatever can come of a program's data has a variant of its own, with its numbers. The texts in
/// `what` and [`Parameter`](Self::Parameter) point a programmer to a wrong argument, and may change.
///
/// ```
/// use ventral::{Error, Map, Recogniser};
///
/// let (frame, mut scratch) = (Map::<u8, 28, 28>::zeros(), [0; 100]);
/// let Err(Error::BufferTooSmall { needed, found, .. }) = <Recogniser>::new().classify(&frame, &mut scratch) else {
///     unreachable!()
/// };
/// assert_eq!((needed, found), (<Recogniser>::SCRATCH_BYTES, 100));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// Two sizes that must agree do not.
    Mismatch {
        /// The size in question.
        what: &'static str,
        /// What it must be.
        expected: usize,
        /// What it is.
        found: usize,
    },
    /// A map, a window or a set has no elements.
    Empty,
    /// A window, a pooling region or a crop is larger than what it must lie in.
    DoesNotFit {
        /// The extent in question.
        what: &'static str,
        /// How far it reaches.
        needed: usize,
        /// How far it may reach.
        available: usize,
    },
    /// A slice of scratch, storage or pixels is too short.
    BufferTooSmall {
        /// Which slice.
        what: Buffer,
        /// The length that would do: bytes, for scratch, storage and memory.
        needed: usize,
        /// Its length.
        found: usize,
    },
    /// A size is beyond the stated limit.
    TooLarge {
        /// The size in question.
        what: &'static str,
        /// The most that it may be.
        limit: usize,
    },
    /// An argument breaks the rule given.
    Parameter(&'static str),
    /// An input holds NaN or infinity.
    NotFinite,
    /// The inputs are so large that a result could exceed `f32`.
    Overflow,
    /// The heap has no room for a buffer.
    OutOfMemory {
        /// The buffer's size.
        bytes: usize,
    },
    /// A store has no room. What it holds is unchanged.
    Full {
        /// How many entries it holds. [`memory_bytes`](crate::Recogniser::memory_bytes) gives a
        /// recogniser's bytes for more.
        capacity: usize,
    },
    /// An opened recogniser was asked to learn or forget before it was given memory.
    ReadOnly,
    /// A label is empty, or longer than 255 bytes.
    LabelLength {
        /// Its length in UTF-8.
        bytes: usize,
    },
    /// An image to learn from shows nothing.
    Blank,
    /// A template is one colour, so it has no correlation with anything.
    FlatTemplate,
    /// A mask hides every pixel of its template.
    EmptyMask,
    /// Products of an image and the templates would vanish in `f32`.
    TooFaint,
    /// A ridge readout cannot be solved for; a larger penalty would do.
    PenaltyTooSmall,
    /// Features lie too far from 0 for a readout's biases; less their mean they would do.
    Uncentred,
    /// Sequences to learn from hold no letter.
    NoLetters,
    /// A model file cannot be used.
    Model(ModelError),
    /// The flash that holds the examples cannot be used or changed. It keeps what it had.
    Flash(FlashError),
}

/// What is wrong with the [flash](crate::flash) that holds the examples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum FlashError {
    /// Its driver failed.
    Driver,
    /// It reads back other bytes than were written.
    Worn,
    /// The region is not two or more whole sectors at a multiple of four bytes, or the write size is
    /// not 1 to 256.
    Geometry,
    /// The examples were stored in a region of another place, length or write size.
    Moved,
}

impl fmt::Display for FlashError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Driver => "the flash's driver failed",
            Self::Worn => "the flash does not hold what was written",
            Self::Geometry => {
                "a region of flash must be two or more whole sectors, aligned to 4 bytes, with a \
                 write size of 1 to 256"
            }
            Self::Moved => "the examples are in a region of another place, length or write size",
        })
    }
}

/// A slice that the caller lends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Buffer {
    /// Bytes for the work of one call.
    Scratch,
    /// Bytes for what is prepared once: a bank, a model, a pattern or a finder.
    Storage,
    /// Bytes for what changes between calls: examples, or a stream's history.
    Memory,
    /// A map's elements.
    Map,
    /// The list that nearest neighbours are put in.
    Neighbours,
}

impl fmt::Display for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scratch => "the scratch",
            Self::Storage => "the storage",
            Self::Memory => "the memory",
            Self::Map => "the map's slice",
            Self::Neighbours => "the list of neighbours",
        })
    }
}

/// What is wrong with a model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ModelError {
    /// The bytes do not start as a model file does.
    NotAModel,
    /// A later release wrote it, in this version of the format.
    Version(u32),
    /// It is shorter than a header, or than its header's [`file_bytes`](crate::format::Header::file_bytes).
    Truncated {
        /// The bytes of the whole file, or of a header if that is cut short too.
        needed: usize,
        /// The bytes that there are.
        found: usize,
    },
    /// Its bytes are not those that were saved.
    Checksum,
    /// It does not start at a multiple of four bytes, so it cannot be used in place.
    Misaligned,
    /// It is whole, but the thing named is not that of the recogniser that opens it.
    Other(&'static str),
    /// Its checksum is right, but its sections contradict each other.
    Malformed,
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotAModel => f.write_str("this is not a ventral model file"),
            Self::Version(found) => {
                write!(f, "the model file has version {found}, which this release cannot read")
            }
            Self::Truncated { needed, found } => {
                write!(f, "the model file is cut short: it has {found} of {needed} bytes")
            }
            Self::Checksum => f.write_str("the model file is damaged: its checksum is wrong"),
            Self::Misaligned => f.write_str(
                "the model file is not aligned to 4 bytes; use include_model! or host::ModelBuf",
            ),
            Self::Other(what) => {
                write!(f, "the model file has another {what} than the recogniser that opens it")
            }
            Self::Malformed => f.write_str("the model file's sections are malformed"),
        }
    }
}

/// Why a model was not saved to flash, whose driver has errors of type `E`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum SaveError<E> {
    /// The driver failed.
    Device(E),
    /// The flash writes or reads in units of this many bytes, which is not 1 to 256.
    WriteSize(usize),
    /// The slot has too few sectors for the file.
    SlotTooSmall {
        /// The bytes of the sectors that would do.
        needed: usize,
        /// The slot's bytes.
        found: usize,
    },
    /// The slot holds the file that the recogniser was opened from, and still reads.
    SlotInUse,
    /// The file that the recogniser was opened from has been overwritten, so its templates are lost.
    SourceChanged,
    /// The flash reads back other bytes than were written, as when it is worn.
    NotStored,
}

impl<E: fmt::Debug> fmt::Display for SaveError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Device(error) => write!(f, "the flash failed: {error:?}"),
            Self::WriteSize(bytes) => write!(f, "a write size of {bytes} is not 1 to 256 bytes"),
            Self::SlotTooSmall { needed, found } => {
                write!(f, "the slot has {found} bytes but needs {needed}")
            }
            Self::SlotInUse => f.write_str("the slot holds the opened model; save to another"),
            Self::SourceChanged => f.write_str("the opened model file has been overwritten"),
            Self::NotStored => f.write_str("the flash does not hold what was written"),
        }
    }
}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Mismatch { what, expected, found } => {
                write!(f, "{what} is {found} but must be {expected}")
            }
            Self::Empty => f.write_str("a map, window or set has no elements"),
            Self::DoesNotFit { what, needed, available } => {
                write!(f, "{what} is {needed} but only {available} fits")
            }
            Self::BufferTooSmall { what, needed, found } => {
                write!(f, "{what} has length {found} but needs {needed}")
            }
            Self::TooLarge { what, limit } => write!(f, "{what} is above the limit of {limit}"),
            Self::Parameter(rule) => f.write_str(rule),
            Self::NotFinite => f.write_str("an input holds NaN or infinity"),
            Self::Overflow => f.write_str("the inputs are so large that a result could exceed f32"),
            Self::OutOfMemory { bytes } => {
                write!(f, "there is not enough memory for {bytes} bytes")
            }
            Self::Full { capacity } => write!(f, "the store is full, at {capacity} entries"),
            Self::ReadOnly => {
                f.write_str("the recogniser has no memory to learn in; call with_memory or on_heap")
            }
            Self::LabelLength { bytes } => {
                write!(f, "a label must have 1 to 255 bytes, but has {bytes}")
            }
            Self::Blank => f.write_str("the image is blank"),
            Self::FlatTemplate => f.write_str("a flat template has no correlation with anything"),
            Self::EmptyMask => f.write_str("the mask leaves no pixel of the template"),
            Self::TooFaint => {
                f.write_str("the image and the templates are too faint for f32 products")
            }
            Self::PenaltyTooSmall => f.write_str("the penalty is too small for these features"),
            Self::Uncentred => {
                f.write_str("the features lie too far from 0 for their spread; subtract their mean")
            }
            Self::NoLetters => f.write_str("the sequences hold no letters"),
            Self::Model(error) => error.fmt(f),
            Self::Flash(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for Error {}
impl core::error::Error for ModelError {}
impl core::error::Error for FlashError {}
impl<E: fmt::Debug> core::error::Error for SaveError<E> {}

/// Returns the error unless the condition holds. Unlike `?`, this works in a `const fn`.
macro_rules! ensure {
    ($condition:expr, $error:expr) => {
        if !$condition {
            return Err($error);
        }
    };
}
pub(crate) use ensure;

/// `?` for a `const fn`.
macro_rules! attempt {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}
pub(crate) use attempt;

#[inline]
pub(crate) const fn same(what: &'static str, expected: usize, found: usize) -> Result<()> {
    ensure!(expected == found, Error::Mismatch { what, expected, found });
    Ok(())
}

#[inline]
pub(crate) const fn long_enough(what: Buffer, needed: usize, found: usize) -> Result<()> {
    ensure!(found >= needed, Error::BufferTooSmall { what, needed, found });
    Ok(())
}

#[inline]
pub(crate) const fn fits(what: &'static str, needed: usize, available: usize) -> Result<()> {
    ensure!(needed <= available, Error::DoesNotFit { what, needed, available });
    Ok(())
}

#[inline]
pub(crate) const fn within(what: &'static str, size: usize, limit: usize) -> Result<()> {
    ensure!(size <= limit, Error::TooLarge { what, limit });
    Ok(())
}
