//! Sound in a WAV file, as mono `f32`.

use std::fs::File;
use std::io::ErrorKind;

use anyhow::{Context, Result};
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::errors::Error;
use symphonia::core::formats::FormatReader;
use symphonia::core::io::MediaSourceStream;
use symphonia::default::codecs::PcmDecoder;
use symphonia::default::formats::WavReader;

pub struct Wav {
    pub rate: u32,
    reader: WavReader<'static>,
    decoder: PcmDecoder,
}

impl Wav {
    pub fn open(file: File) -> Result<Self> {
        let source = MediaSourceStream::new(Box::new(file), Default::default());
        let reader =
            WavReader::try_new(source, Default::default()).context("it is no whole WAV file")?;
        let codec = reader.tracks().first().and_then(|track| track.codec_params.as_ref()?.audio());
        let codec = codec.context("it holds no sound")?;
        let decoder = PcmDecoder::try_new(codec, &Default::default())
            .context("its sound is compressed; save it as PCM")?;
        Ok(Self { rate: codec.sample_rate.context("it has no rate")?, reader, decoder })
    }

    /// Hands `take` the samples in blocks, with their channels mixed.
    pub fn read(mut self, mut take: impl FnMut(&[f32]) -> Result<()>) -> Result<()> {
        let (mut samples, mut mono) = (Vec::<f32>::new(), Vec::new());
        loop {
            let packet = match self.reader.next_packet() {
                Ok(Some(packet)) => packet,
                Ok(None) => return Ok(()),
                // A recorder that writes to a pipe, or loses power, leaves a length that is too great.
                Err(Error::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => {
                    return Ok(());
                }
                Err(error) => return Err(error.into()),
            };
            let decoded = self.decoder.decode(&packet)?;
            let channels = decoded.num_planes();
            decoded.copy_to_vec_interleaved(&mut samples);
            if channels > 1 {
                mono.clear();
                mono.extend(
                    samples
                        .chunks_exact(channels)
                        .map(|all| all.iter().sum::<f32>() / channels as f32),
                );
            }
            take(if channels > 1 { &mono } else { &samples })?;
        }
    }
}
