//! The model that the crate's features choose.

#[cfg(all(feature = "paper", feature = "standard"))]
compile_error!("choose one of the features `paper` and `standard`");

/// The recogniser, whose constants size the buffers.
#[cfg(not(any(feature = "paper", feature = "standard")))]
pub type Digits<'a> = ventral::Recogniser<'a, ventral::Tiny<'a>>;
#[cfg(feature = "paper")]
pub type Digits<'a> = ventral::Recogniser<'a, ventral::recognise::Literal<'a>>;
#[cfg(feature = "standard")]
pub type Digits<'a> = ventral::Recogniser<'a, ventral::Standard<'a>>;

/// Checks the model file and opens it where it lies, in flash.
#[cfg(not(feature = "standard"))]
pub fn open<'a>() -> ventral::Result<Digits<'a>> {
    #[cfg(not(feature = "paper"))]
    return Digits::open(ventral::include_model!("../data/tiny.ventral"));
    #[cfg(feature = "paper")]
    return Digits::open(ventral::include_model!("../data/paper.ventral"));
}

/// The default recogniser needs no file: it starts out knowing nothing.
#[cfg(feature = "standard")]
pub fn open<'a>() -> ventral::Result<ventral::recognise::NeedsMemory<'a>> {
    Ok(Digits::new())
}
