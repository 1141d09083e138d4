//! Lines of words and numbers, without `core::fmt`.

use crate::board::print;

/// Something that [`say!`](crate::say) prints.
pub trait Word {
    /// Prints it.
    fn print(self);
}

impl Word for &str {
    fn print(self) {
        print(self.as_bytes());
    }
}

impl Word for u32 {
    #[inline(never)]
    fn print(self) {
        // A formatting crate's tables would take 300 bytes of flash.
        if self >= 10 {
            (self / 10).print();
        }
        print(&[b'0' + (self % 10) as u8]);
    }
}

/// Prints its arguments as one line, separated by spaces.
#[macro_export]
macro_rules! say {
    ($first:expr $(, $word:expr)*) => {{
        $crate::console::Word::print($first);
        $(
            $crate::board::print(b" ");
            $crate::console::Word::print($word);
        )*
        $crate::board::print(b"\n");
    }};
}
