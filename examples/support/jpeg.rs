//! Whether a JPEG file is all there. The decoder paints what is missing grey without a word.

use std::io::{self, BufReader, Read, Seek};

/// Looks for the end marker after the header segments, where a thumbnail may have one of its own.
pub fn is_whole(file: impl Read + Seek) -> io::Result<bool> {
    let (mut file, mut segment) = (BufReader::new(file), [0; 4]);
    file.seek_relative(2)?;
    while let (Ok(()), [0xff, 0xc0..=0xcf | 0xdb..=0xfe, high, low]) =
        (file.read_exact(&mut segment), segment)
    {
        file.seek_relative(i64::from(u16::from_be_bytes([high, low]).saturating_sub(2)))?;
    }
    let mut previous = 0;
    Ok(file
        .bytes()
        .map_while(Result::ok)
        .any(|byte| [std::mem::replace(&mut previous, byte), byte] == [0xff, 0xd9]))
}
