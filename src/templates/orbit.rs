//! Banks whose poses are orbits: computed from transformations, or recorded from a video.

use super::builder::TEMPLATE_SIZES;
use super::{AsBank, Bank, BankBuilder, BankShape, Transformations};
use crate::element::{Coefficient, Element};
use crate::error::{Error, Result, ensure, same};
use crate::kernels::math::{careful_sum, scale_for_squares};
use crate::map::{AsMap, MapView};
use crate::simd::Backend;

impl BankShape {
    /// The shape of the [orbits](Bank::orbits) of `templates`.
    ///
    /// # Errors
    /// If there are no templates.
    pub fn of_orbits(
        templates: &[impl AsMap],
        group: &(impl Transformations + ?Sized),
    ) -> Result<Self> {
        let window = templates.first().ok_or(Error::Empty)?.view().shape();
        Ok(Self::new(templates.len(), window).with_frames(group.count()))
    }
}

impl<'a, C: Coefficient> Bank<'a, C> {
    /// Each template under each transformation, as its poses.
    ///
    /// For dot products, give templates of zero mean ([`standardise`]), or all responses mostly
    /// measure the image's brightness.
    ///
    /// ```
    /// use ventral::templates::QuarterTurns;
    /// use ventral::{Bank, BankShape, Map, Shape};
    ///
    /// let mut storage = [0; BankShape::new(1, Shape::new(2, 2, 1)).with_frames(4).storage_bytes::<u8>()];
    /// let corners = Bank::<u8>::orbits(&mut storage, &[Map::from_rows([[9u8, 0], [0, 0]])], &QuarterTurns)?;
    /// let mut pose = [0; 4];
    /// corners.unpack(0, 2, &mut pose)?;
    /// assert_eq!(pose, [0, 0, 0, 9]);
    /// # Ok::<(), ventral::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there are no templates or transformations, the templates' shapes differ, something is not
    /// finite, or the storage is too small for [`BankShape::of_orbits`].
    pub fn orbits(
        storage: &'a mut [u8],
        templates: &[impl AsMap<Element: Element>],
        group: &(impl Transformations + ?Sized),
    ) -> Result<Self> {
        let shape = BankShape::of_orbits(templates, group)?;
        let mut builder = BankBuilder::new(storage, shape)?;
        let mut largest = 0f32;
        for template in templates {
            shape.window.expect(template.view().shape(), TEMPLATE_SIZES)?;
            largest = largest.max(template.view().magnitude(Backend::current())?);
        }
        builder.set_range(if largest > 0.0 { largest } else { 1.0 })?;
        for pose in 0..shape.frames {
            let warp = group.warp(pose);
            for (index, template) in templates.iter().enumerate() {
                builder.set_with(index, pose, warp.sampler(template.view(), shape.window)?)?;
            }
        }
        Ok(builder.finish())
    }
}

fn mean<T: Element>(map: MapView<T>) -> f32 {
    let (first, len) = (map.row(0)[0].to_real(), map.shape().len() as f32);
    // Measured from one of its values, a flat map's mean is exactly that value.
    first + careful_sum(map.rows().flatten().map(|value| (value.to_real() - first) / len))
}

/// Gives a template zero mean and unit length; a flat one becomes all zeros.
///
/// # Errors
/// If it is empty or not finite.
pub fn standardise(template: &mut [f32]) -> Result<()> {
    template.view().shape().check()?;
    let scale = scale_for_squares(template.view().magnitude(Backend::current())?);
    template.iter_mut().for_each(|value| *value *= scale);
    let mean = mean(template.view());
    let length =
        libm::sqrtf(careful_sum(template.iter().map(|value| (value - mean) * (value - mean))));
    template
        .iter_mut()
        .for_each(|value| *value = if length > 0.0 { (*value - mean) / length } else { 0.0 });
    Ok(())
}

/// Orbits that grow by a pose at a time, as a device watches things transform. No labels are needed.
///
/// It is a bank of the poses so far. Its templates all have as many poses; for videos of different
/// lengths, keep one recording each and put their signatures [`Beside`](crate::Beside) each other.
///
/// ```
/// use ventral::templates::{AsBank, Recording};
/// use ventral::{BankShape, Map, Shape};
///
/// const ROOM: BankShape = BankShape::new(1, Shape::new(4, 4, 1)).with_frames(100);
/// let mut storage = [0; ROOM.storage_bytes::<i8>()];
/// let mut video = Recording::<i8>::new(&mut storage, ROOM)?;
/// for column in 0..4 {
///     video.push(&[Map::<u8, 4, 4>::from_fn(|_, x, _| if x == column { 255 } else { 0 })])?;
/// }
/// assert_eq!(video.bank().shape().frames, 4);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Debug)]
pub struct Recording<'a, C> {
    builder: BankBuilder<'a, C>,
    poses: usize,
}

impl<'a, C: Coefficient> Recording<'a, C> {
    /// Room for `shape.frames` poses of each template, in [`storage_bytes`](BankShape::storage_bytes).
    ///
    /// # Errors
    /// If the shape is empty or oversized, or the storage is too small.
    pub fn new(storage: &'a mut [u8], shape: BankShape) -> Result<Self> {
        Ok(Self { builder: BankBuilder::new(storage, shape)?, poses: 0 })
    }

    /// Appends one pose to each template's orbit, as it is. An `i8` recording holds -1..=1.
    ///
    /// # Errors
    /// If it is full, or a pose is missing, has another shape or is not finite. Nothing is then added.
    pub fn push(&mut self, poses: &[impl AsMap<Element: Element>]) -> Result<()> {
        self.push_less(poses, |_| 0.0)
    }

    /// As [`push`](Self::push), with each pose's mean taken off, as suits dot products.
    ///
    /// # Errors
    /// As `push`.
    pub fn push_centred(&mut self, poses: &[impl AsMap<Element: Element>]) -> Result<()> {
        self.push_less(poses, mean)
    }

    fn push_less<T: Element>(
        &mut self,
        poses: &[impl AsMap<Element = T>],
        level: impl Fn(MapView<T>) -> f32,
    ) -> Result<()> {
        let room = self.builder.bank().shape();
        ensure!(self.poses < room.frames, Error::Full { capacity: room.frames });
        same("the number of poses, one per template,", room.count, poses.len())?;
        for (index, pose) in poses.iter().map(AsMap::view).enumerate() {
            room.window.expect(pose.shape(), TEMPLATE_SIZES)?;
            let level = level(pose);
            self.builder.set_with(index, self.poses, |y, x, channel| {
                pose.cell(y, x)[channel].to_real() - level
            })?;
        }
        self.poses += 1;
        Ok(())
    }
}

impl<C: Coefficient> AsBank for Recording<'_, C> {
    type Coefficient = C;

    fn bank(&self) -> Bank<'_, C> {
        let whole = self.builder.bank();
        let shape = whole.shape().with_frames(self.poses);
        Bank::assemble(
            &whole.words()[..shape.words::<C>()],
            shape,
            whole.scale(),
            whole.magnitude(),
        )
    }
}
