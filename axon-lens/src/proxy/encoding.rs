//! Unpacks the copy of a compressed body.

use std::io::Read;

use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_ENCODING;

/// The most bytes of one body that are read for beliefs, before or after unpacking.
pub const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
pub enum Encoding {
    Plain,
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

impl Encoding {
    pub fn of(headers: &HeaderMap) -> Self {
        match headers
            .get(CONTENT_ENCODING)
            .map(|name| name.as_bytes().to_ascii_lowercase())
            .as_deref()
        {
            Some(b"gzip" | b"x-gzip") => Self::Gzip,
            Some(b"deflate") => Self::Deflate,
            Some(b"br") => Self::Brotli,
            Some(b"zstd") => Self::Zstd,
            _ => Self::Plain,
        }
    }

    /// As much as can be unpacked: a stream that was cut off still says something.
    pub fn unpack(self, body: &Bytes) -> Bytes {
        let packed = &body[..];
        let reader: Box<dyn Read> = match self {
            Self::Plain => return body.clone(),
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(packed)),
            Self::Deflate => Box::new(flate2::read::ZlibDecoder::new(packed)),
            Self::Brotli => Box::new(brotli_decompressor::Decompressor::new(packed, 4096)),
            Self::Zstd => match ruzstd::decoding::StreamingDecoder::new(packed) {
                Ok(decoder) => Box::new(decoder),
                Err(_) => return Bytes::new(),
            },
        };
        let mut unpacked = Vec::new();
        _ = reader.take(MAX_BYTES as u64).read_to_end(&mut unpacked);
        unpacked.into()
    }
}
