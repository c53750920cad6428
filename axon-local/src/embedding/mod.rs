//! Sentence embeddings, for `retrieval: semantic` and `hybrid`.

mod bert;
mod files;
mod layers;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, thread};

use axon_runtime::memory::{Embedder, TextRole};
use axon_runtime::model::{ModelError, async_trait};
use axon_runtime::{Error, ErrorKind};
use tokenizers::{Encoding, PostProcessor, Tokenizer, TruncationDirection};
use tokio::sync::{OnceCell, oneshot};

use self::bert::Bert;
use self::files::{Description, Pooling};
use crate::OrFault;
use crate::math::add;
use crate::store::{Contents, Store};

/// The model that [`LocalEmbedder::default`] runs.
pub const DEFAULT_EMBEDDING_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// Only this much of a text is read. A memory cuts long texts itself, so this bounds the cost of a
/// whole document given as a query or inside a record.
const LONGEST_TEXT: usize = 32 << 10;

/// A sentence-transformers model of the BERT family that runs in this process.
///
/// Making one costs nothing: the first use downloads and loads the weights, which clones share.
#[derive(Clone)]
pub struct LocalEmbedder {
    source: PathBuf,
    store: Store,
    loaded: Arc<OnceCell<Arc<Encoder>>>,
}

impl LocalEmbedder {
    /// The model in a folder or, if there is no such folder, on the Hugging Face hub, as
    /// `owner/name` or `owner/name@revision`.
    pub fn new(hub_name_or_folder: impl AsRef<Path>) -> Self {
        let source = hub_name_or_folder.as_ref().to_owned();
        Self { store: Store::from_env(&source), source, loaded: Arc::default() }
    }

    /// Keeps the weights in this folder, in place of `AXON_CACHE_DIR` or the user's cache folder.
    pub fn with_cache_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.store.cache_dir = Some(folder.into());
        Self { loaded: Arc::default(), ..self }
    }

    async fn encoder(&self) -> Result<&Arc<Encoder>, Error> {
        let (store, source) = (self.store.clone(), self.source.clone());
        let load = move |wanted: &(dyn Fn() -> bool + Sync)| {
            Encoder::new(&source, store.contents(&mut || wanted())?).map(Arc::new)
        };
        self.loaded.get_or_try_init(|| self.off_thread(load)).await
    }

    /// Runs work that can ask whether anyone still waits for it.
    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> Result<T, ModelError> + Send + 'static,
    ) -> Result<T, Error> {
        let (answer, answered) = oneshot::channel();
        tokio::task::spawn_blocking(move || {
            let outcome = work(&|| !answer.is_closed());
            let _ = answer.send(outcome);
        });
        answered.await.or_setup("its thread panicked").flatten().map_err(|error| {
            let message = format!("embedding model `{}`: {error}", self.source.display());
            Error::new(ErrorKind::Setup, message)
        })
    }
}

impl Default for LocalEmbedder {
    fn default() -> Self {
        Self::new(DEFAULT_EMBEDDING_MODEL)
    }
}

impl fmt::Debug for LocalEmbedder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LocalEmbedder").field(&self.source).finish()
    }
}

#[async_trait]
impl Embedder for LocalEmbedder {
    async fn model(&self) -> Result<Arc<str>, Error> {
        Ok(self.encoder().await?.name.clone())
    }

    async fn embed(&self, texts: Vec<String>, role: TextRole) -> Result<Vec<Vec<f32>>, Error> {
        let encoder = self.encoder().await?.clone();
        self.off_thread(move |wanted| {
            let embed_all = |texts: &[String]| -> Result<Vec<_>, ModelError> {
                texts
                    .iter()
                    .take_while(|_| wanted())
                    .map(|text| encoder.embed(text, role))
                    .collect()
            };
            if texts.len() < 2 {
                return embed_all(&texts);
            }
            let threads = thread::available_parallelism().map_or(1, NonZero::get);
            thread::scope(|scope| {
                let shares = texts.chunks(texts.len().div_ceil(threads));
                let workers: Vec<_> =
                    shares.map(|share| scope.spawn(|| embed_all(share))).collect();
                let mut vectors = Vec::with_capacity(texts.len());
                for worker in workers {
                    vectors
                        .extend(worker.join().unwrap_or_else(|_| Err(crate::worker::panicked()))?);
                }
                Ok(vectors)
            })
        })
        .await
    }
}

/// A model that is ready to embed.
struct Encoder {
    name: Arc<str>,
    tokenizer: Tokenizer,
    network: Bert,
    description: Description,
    /// The most tokens of text in one pass.
    window: usize,
}

impl Encoder {
    fn new(source: &Path, contents: Contents<Description>) -> Result<Self, ModelError> {
        let Contents { mut description, tensors } = contents;
        let tokenizer = Tokenizer::from_bytes(std::mem::take(&mut description.tokenizer));
        let mut tokenizer = tokenizer.or_setup("cannot read tokenizer.json")?;
        tokenizer
            .with_padding(None)
            .with_truncation(None)
            .or_setup("cannot set up the tokenizer")?;
        // `[SEP]` in a user's text is only text.
        tokenizer.set_encode_special_tokens(true);
        let marks = tokenizer.get_post_processor().map_or(0, |marks| marks.added_tokens(false));
        let name = source.file_name().unwrap_or_default().to_string_lossy();
        let name = name.split('@').next().unwrap_or_default();
        Ok(Self {
            name: format!("{name}#{:08x}", description.fingerprint).into(),
            tokenizer,
            network: Bert::new(&description.config, tensors).or_setup("cannot load the weights")?,
            window: description.max_tokens.saturating_sub(marks).max(1),
            description,
        })
    }

    /// A text too long for one pass gets the sum of its windows' vectors, each weighted by length.
    fn embed(&self, text: &str, role: TextRole) -> Result<Vec<f32>, ModelError> {
        let Description { query_prompt, entry_prompt, pooling, config, .. } = &self.description;
        let prompt = if role == TextRole::Query { query_prompt } else { entry_prompt };
        let text = [prompt, &text[..text.floor_char_boundary(LONGEST_TEXT)]].concat();
        let first = self.tokens(text).or_setup("cannot tokenize a text")?;

        let mut sum = vec![0.0; config.hidden_size];
        for window in [&first].into_iter().chain(first.get_overflowing()) {
            let states = self.network.run(window.get_ids()).or_setup("cannot embed a text")?;
            for state in states.chunks_exact(sum.len()) {
                add(
                    &mut sum,
                    if *pooling == Pooling::Mean { state } else { &states[..state.len()] },
                );
            }
        }
        Ok(sum)
    }

    /// The first window, which holds the others.
    fn tokens(&self, text: String) -> tokenizers::Result<Encoding> {
        let mut tokens = self.tokenizer.encode_fast(text, false)?;
        tokens.truncate(self.window, 0, TruncationDirection::Right);
        self.tokenizer.post_process(tokens, None, true)
    }
}
