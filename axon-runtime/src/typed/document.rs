//! `Document`: text, a PDF or an image.

use std::path::Path;
use std::sync::Arc;

use axon_core::value::{Source, Text};

use super::Chunk;
use crate::document::{self, DocumentError};
use crate::{Error, ErrorKind};

crate::text_type! {
    /// Text, a PDF or an image. A clone shares the content.
    Document
}

impl Document {
    /// Reads a text file, a PDF or an image. Citations name it by this path.
    ///
    /// The text of a PDF, which quotes are checked against, needs the `pdf` feature.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, DocumentError> {
        document::read_file(path.as_ref()).map(Self)
    }

    /// Reads the bytes of a text file, a PDF or an image. Citations use this name.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, DocumentError> {
        document::read(name, bytes.into()).map(Self)
    }

    /// Text that citations know by this name, and not by the parameter's.
    pub fn named(name: impl Into<String>, text: &str) -> Self {
        Self(Text::from(text).placed(Arc::new(Source::named(name)), 0))
    }

    /// Parts of at most `size` characters, each sharing up to `overlap` with the one before. They
    /// end at a paragraph, sentence or word where they can, and keep their place.
    pub fn chunks(&self, size: usize, overlap: usize) -> Result<Vec<Chunk>, Error> {
        let whole = match self.0.origin() {
            Some(_) => self.0.clone(),
            None => self.0.clone().placed(Arc::default(), 0),
        };
        let chunks =
            whole.chunks(size, overlap).map_err(|why| Error::new(ErrorKind::Input, why))?;
        Ok(chunks.into_iter().map(Chunk::from_text).collect())
    }

    pub(super) fn from_text(text: Text) -> Self {
        Self(text)
    }
}
