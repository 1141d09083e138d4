//! `mnist features`: the paper's model on the first test images, as NumPy files.

use anyhow::{Result, ensure};
use clap::Args;
use npy_writer::{NumpyArray, NumpyWriter};
use ventral::{AsMap, Backend, MapView, Pixel, Random};

use crate::options::{Options, Precision, Setup};
use crate::paper::ModelArguments;
use crate::paper::model::{Model, labelled_and_spare, reals, retinas};
use crate::report::{note, progress};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    model: ModelArguments,
    /// How many test images to take
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let setup = arguments.options.set_up("features")?;
    note(format!("backend {}, precision {}", Backend::current(), setup.precision.name()));
    match setup.precision {
        Precision::F32 => export::<f32>(&setup, arguments),
        Precision::U8 => export::<u8>(&setup, arguments),
    }
}

fn export<T: Pixel>(setup: &Setup, arguments: &Arguments) -> Result<()> {
    let (data, count) = (&setup.data, arguments.count as usize);
    ensure!(
        count <= data.test.len(),
        "--count is {count}, but there are {} test images",
        data.test.len()
    );
    let images = retinas::<T>(&data.test, &Vec::from_iter(0..count))?;
    let spare =
        arguments.model.classes(data)?.map(|class| labelled_and_spare(&data.train, class).1);
    let (spare, mut storage) = (retinas::<T>(&data.train, &spare.concat())?, Vec::new());
    let mut model =
        Model::draw(&spare, arguments.model.p, &mut Random::new(setup.seed), &mut storage)?;

    Array::of_maps(&images.iter().map(AsMap::view).collect::<Vec<_>>()).save(setup, "images")?;
    for level in 1..=2 {
        Array::of_maps(&model.patches[level - 1]).save(setup, &format!("templates{level}"))?;
        let mut values = Vec::new();
        for image in progress("Images", count).wrap_iter(images.iter()) {
            values.extend(model.similarity(level, image.view())?);
        }
        Array { shape: vec![count, values.len() / count], values }
            .save(setup, &format!("n{level}"))?;
    }
    Ok(())
}

struct Array {
    shape: Vec<usize>,
    values: Vec<f32>,
}

impl Array {
    fn of_maps<T: Pixel>(maps: &[MapView<T>]) -> Self {
        let shape = vec![maps.len(), maps[0].shape().height, maps[0].shape().width];
        Self { shape, values: maps.iter().copied().flat_map(reals).collect() }
    }

    fn save(self, setup: &Setup, name: &str) -> Result<()> {
        let mut file = Vec::new();
        self.write_npy(&mut file)?;
        setup.write(&format!("{name}.npy"), file)
    }
}

impl NumpyArray for Array {
    type Elem = f32;
    type Iter = std::vec::IntoIter<f32>;

    fn npy_shape(&self) -> Vec<usize> {
        self.shape.clone()
    }

    fn npy_elements(self) -> Self::Iter {
        self.values.into_iter()
    }
}
