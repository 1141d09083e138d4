//! The lane operations on four bytes, one byte at a time.

macro_rules! bytewise {
        ($($name:ident($a:ident, $b:ident) = $byte:expr;)*) => {$(
            #[inline(always)]
            pub fn $name(a: u32, b: u32) -> u32 {
                let at = |shift: u32| {
                    let ($a, $b) = (a >> shift & 0xff, b >> shift & 0xff);
                    $byte << shift
                };
                at(0) | at(8) | at(16) | at(24)
            }
        )*};
    }

macro_rules! sums {
        ($($name:ident($a:ident, $b:ident) = $term:expr;)*) => {$(
            #[inline(always)]
            pub fn $name(sum: u32, a: u32, b: u32) -> u32 {
                let at = |shift: u32| {
                    let ($a, $b) = ((a >> shift) as u8, (b >> shift) as u8);
                    $term
                };
                sum.wrapping_add_signed(at(0) + at(8) + at(16) + at(24))
            }
        )*};
    }

bytewise! {
    min_u8(a, b) = a.min(b);
    max_u8(a, b) = a.max(b);
    abs_diff_u8(a, b) = a.abs_diff(b);
}

sums! {
    sum_abs_diff_u8(a, b) = i32::from(a.abs_diff(b));
    dot_u8(a, b) = i32::from(a) * i32::from(b);
    dot_i8(a, b) = i32::from(a) * i32::from(b as i8);
}
