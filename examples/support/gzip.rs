//! Files that may be gzipped.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

/// The file's bytes, unpacked if need be. The content decides, as browsers unpack a download but
/// keep its name.
pub fn unpacked<'a>(mut file: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(Members(Some(GzDecoder::new(file)))),
        _ => Box::new(file),
    })
}

/// A gzip file's members, end to end. `MultiGzDecoder` would refuse the zeros that tapes and some
/// archivers pad a file with, which gzip itself ignores.
struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let rest = member.get_mut();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                rest.consume(zeros);
            }
            let goes_on = !rest.fill_buf()?.is_empty();
            self.0 =
                self.0.take().filter(|_| goes_on).map(|last| GzDecoder::new(last.into_inner()));
        }
        Ok(0)
    }
}
