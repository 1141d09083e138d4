//! A recogniser of either preset, with the bytes that it borrows.

use self_cell::{MutBorrow, self_cell};
use ventral::format::Header;
use ventral::prepare::Frame;
use ventral::recognise::{Describe, Drawing, Example, Photo, Preset, Ranking};
use ventral::{Recogniser, Result, Standard};

use crate::picture::Picture;

const LONGEST_LABEL: usize = 255;

/// [`Recogniser`]'s methods, for a preset that is known only at run time. The counter-examples'
/// label is empty.
pub trait Model {
    fn learn(&mut self, picture: &Picture, label: &str) -> Result<()>;
    fn forget(&mut self, label: &str) -> Result<()>;
    fn forget_example(&mut self, index: usize) -> Result<()>;
    /// The ranking, and the nearest example.
    fn classify(&self, picture: &Picture) -> Result<(Ranking<'_>, Option<Example<'_>>)>;
    fn examples(&self) -> Vec<Example<'_>>;
    fn draw(&self, example: Example, drawing: &mut Drawing) -> usize;
    fn file(&self) -> Vec<u8>;
}

impl<'a, P: Preset<'a> + for<'f> Describe<Frame<'f>>> Model for Recogniser<'a, P> {
    fn learn(&mut self, picture: &Picture, label: &str) -> Result<()> {
        let (frame, scratch) = (&frame_for::<P>(picture)?, &mut vec![0; Self::SCRATCH_BYTES]);
        match label {
            "" => self.learn_other(frame, scratch),
            _ => self.learn(frame, label, scratch),
        }
    }

    fn forget(&mut self, label: &str) -> Result<()> {
        if label.is_empty() { self.forget_others() } else { self.forget(label) }.map(drop)
    }

    fn forget_example(&mut self, index: usize) -> Result<()> {
        self.forget_example(index).map(drop)
    }

    fn classify(&self, picture: &Picture) -> Result<(Ranking<'_>, Option<Example<'_>>)> {
        let (frame, scratch) = (&frame_for::<P>(picture)?, &mut vec![0; Self::SCRATCH_BYTES]);
        let mut nearest = None;
        self.nearest(frame, scratch, |example| nearest = nearest.or(Some(example)))?;
        Ok((self.classify(frame, scratch)?, nearest))
    }

    fn examples(&self) -> Vec<Example<'_>> {
        self.examples().collect()
    }

    fn draw(&self, example: Example, drawing: &mut Drawing) -> usize {
        self.preset().draw(example.features, drawing)
    }

    fn file(&self) -> Vec<u8> {
        let mut file = Vec::new();
        self.save(|piece| file.extend_from_slice(piece));
        file
    }
}

fn frame_for<'a, P: Preset<'a>>(picture: &Picture) -> Result<Frame<'_>> {
    if P::TAG == Photo::TAG { picture.photograph() } else { picture.symbol() }
}

/// The file of a model that knows nothing.
pub fn empty_file(is_photo: bool) -> Vec<u8> {
    match is_photo {
        true => Recogniser::<Photo>::new().file(),
        false => Recogniser::<Standard>::new().file(),
    }
}

type AnyModel<'a> = Box<dyn Model + 'a>;

self_cell!(
    /// A model, and the words that hold its file and then its examples.
    pub struct Opened {
        owner: MutBorrow<Vec<u32>>,
        #[not_covariant]
        dependent: AnyModel,
    }
);

impl Opened {
    /// With room for `more` examples than the file has.
    pub fn of(file: &[u8], more: usize) -> Result<Self> {
        match Header::read(file)?.preset {
            Photo::TAG => {
                Self::with_room(file, Recogniser::<Photo>::memory_bytes, more, |file, memory| {
                    Ok(Box::new(Recogniser::<Photo>::open(file)?.with_memory(memory)?))
                })
            }
            _ => {
                Self::with_room(file, Recogniser::<Standard>::memory_bytes, more, |file, memory| {
                    Ok(Box::new(Recogniser::<Standard>::open(file)?.with_memory(memory)?))
                })
            }
        }
    }

    fn with_room(
        file: &[u8],
        memory_bytes: fn(usize, usize) -> usize,
        more: usize,
        open: for<'a> fn(&'a [u8], &'a mut [u8]) -> Result<AnyModel<'a>>,
    ) -> Result<Self> {
        // Each example takes over a kilobyte of the file.
        let room = memory_bytes(file.len() / 1024 + more, LONGEST_LABEL).max(file.len());
        let words = vec![0; (file.len() + room).div_ceil(4)];
        Self::try_new(MutBorrow::new(words), |words| {
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(words.borrow_mut());
            let (aligned, memory) = bytes.split_at_mut(file.len());
            aligned.copy_from_slice(file);
            open(aligned, memory)
        })
    }
}
