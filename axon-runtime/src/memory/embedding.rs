//! The meaning of a text, as a vector.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;

use crate::{Error, ErrorKind};

/// A model that turns texts into vectors.
#[async_trait]
pub trait Embedder: Send + Sync + 'static {
    /// Makes the model ready, and gives a name that changes whenever its vectors would. It is
    /// stored beside them. A run asks before its first model call, and again at each use.
    async fn model(&self) -> Result<Arc<str>, Error>;

    /// One vector for each text, in order. They need not be normalised.
    async fn embed(&self, texts: Vec<String>, role: TextRole) -> Result<Vec<Vec<f32>>, Error>;
}

/// Why a text is embedded. Some models treat the two differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextRole {
    /// To search with.
    Query,
    /// To be found.
    Entry,
}

/// A vector's direction, at a byte a dimension, and the model that it came from.
#[derive(Clone, PartialEq, Eq)]
pub struct Embedding {
    model: Arc<str>,
    components: Vec<i8>,
}

impl Embedding {
    /// With this many, a dot product still fits an `i32`.
    const MAX_DIMENSIONS: usize = 1 << 16;

    /// Rounds a vector so that its largest component is ±127.
    pub fn new(model: Arc<str>, vector: &[f32]) -> Result<Self, Error> {
        if !(1..=Self::MAX_DIMENSIONS).contains(&vector.len())
            || vector.iter().any(|component| !component.is_finite())
        {
            let message = format!(
                "the embedding model `{model}` gave a vector that is not 1 to {} finite numbers",
                Self::MAX_DIMENSIONS
            );
            return Err(Error::new(ErrorKind::Setup, message));
        }
        let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, x| x.abs().max(largest));
        let components = vector.iter().map(|x| (x / largest * 127.0).round() as i8).collect();
        Ok(Self { model, components })
    }

    /// The name of the model.
    pub fn model(&self) -> &str {
        &self.model
    }

    /// The rounded vector. Compare two by their cosine.
    pub fn components(&self) -> &[i8] {
        &self.components
    }
}

impl fmt::Debug for Embedding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} dimensions of {}", self.components.len(), self.model)
    }
}
