//! Exponentials, logarithms and roots of finite floats, in place.

use bytemuck::cast_slice_mut;

use super::math::{any_exp, any_ln, any_root, decay_exponent, exp2, map, sigmoid_of_decay};
use crate::simd::{Backend, Simd, dispatch};

#[cfg_attr(on_demand, inline)]
pub fn exp(backend: Backend, values: &mut [f32]) {
    let bytes = cast_slice_mut::<f32, u8>(values);
    dispatch!(backend, s => map!(s, bytes, x => any_exp(s, x)));
}

#[cfg_attr(on_demand, inline)]
pub fn ln(backend: Backend, values: &mut [f32]) {
    let bytes = cast_slice_mut::<f32, u8>(values);
    dispatch!(backend, s => map!(s, bytes, x => any_ln(s, x)));
}

#[cfg_attr(on_demand, inline)]
pub fn root(backend: Backend, values: &mut [f32], p: f32) {
    let bytes = cast_slice_mut::<f32, u8>(values);
    dispatch!(backend, s => map!(s, bytes, x => {
        if p == 2.0 { s.sqrt_f32(x) } else { any_root(s, x, p) }
    }));
}

#[cfg_attr(on_demand, inline)]
pub fn sigmoid(backend: Backend, values: &mut [f32]) {
    let bytes = cast_slice_mut::<f32, u8>(values);
    dispatch!(backend, s => map!(s, bytes, x => {
        sigmoid_of_decay(s, exp2::<_, false>(s, decay_exponent(s, x, 1.0)))
    }));
}
