//! A layer on several inputs that each have one placement, so that they share a pass over the bank.

use super::{Area, Encoder, Layer, OptionalCells, PixelOf, Plan, Pool, Region, Statistic, Tuning};
use crate::element::Element;
use crate::error::Result;
use crate::map::{MapMut, MapView, Shape};
use crate::templates::AsBank;

/// `layer` on inputs of this `height` that lie on top of each other.
pub(super) struct Stacked<'a, L> {
    pub layer: &'a L,
    pub height: usize,
}

impl<B, M, K, A, C, const DENSE: bool> Stacked<'_, Layer<B, M, Pool<K, A>, C, DENSE>>
where
    B: AsBank,
    M: Tuning<B::Coefficient>,
    K: Statistic,
    A: Area,
    C: OptionalCells,
{
    fn plan(&self, stack: Shape) -> Plan {
        self.layer.plan(stack).stride(self.height).pool(self.layer.pool.pooling(), Region::SINGLE)
    }
}

impl<B, M, K, A, C, const DENSE: bool> Encoder for Stacked<'_, Layer<B, M, Pool<K, A>, C, DENSE>>
where
    B: AsBank,
    M: Tuning<B::Coefficient>,
    K: Statistic,
    A: Area,
    C: OptionalCells,
{
    type Pixel = PixelOf<B>;
    const STACK: usize = 64;

    fn output_shape(&self, stack: Shape) -> Result<Shape> {
        Ok(self.plan(stack).sizes()?.output)
    }

    fn scratch_bytes(&self, stack: Shape) -> Result<usize> {
        Ok(self.plan(stack).sizes()?.scratch)
    }

    fn encode<O: Element>(
        &self,
        stack: MapView<Self::Pixel>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        self.layer.encode_planned(&self.plan(stack.shape()).sizes()?, stack, output, scratch)
    }
}
