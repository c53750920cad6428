//! Where weights come from: the cache, else a folder or the hub, by way of the cache.

mod cache;
mod convert;
mod hub;
mod progress;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;
use std::{env, fs};

use axon_runtime::model::{ModelError, ModelFault};
use llguidance::ParserFactory;
use llguidance::toktrie::TokEnv;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::cache::Contents;
use self::cache::Entry;
pub use self::hub::Download;
use self::hub::{Hub, Repository};
pub use self::progress::PROGRESS_BARS;
use crate::OrFault;
use crate::chat::Template;
use crate::llama::{Config, Llama};
use crate::vocabulary::Vocabulary;

/// A model that is ready to answer.
pub struct Model {
    pub network: Llama,
    pub vocabulary: Arc<Vocabulary>,
    pub template: Template,
    pub grammars: ParserFactory,
}

/// Says whether anyone still waits for the model.
pub type Wanted<'a> = &'a mut dyn FnMut() -> bool;

fn go_on(wanted: Wanted) -> Result<(), ModelError> {
    wanted().then_some(()).ok_or_else(|| ModelError::new(ModelFault::Setup, "cancelled"))
}

/// A model's name, and where to look for it.
#[derive(Clone)]
pub struct Store {
    model: PathBuf,
    pub cache_dir: Option<PathBuf>,
    pub hub: Hub,
}

/// A kind of model, as what the cache keeps of one besides its weights.
pub trait Kind: Serialize + DeserializeOwned {
    /// Fetches the files of such a model.
    fn download(download: &mut Download<'_>) -> Result<(), ModelError>;

    /// Makes the cache's contents from a folder of them.
    fn convert(folder: &Path, wanted: Wanted) -> Result<Contents<Self>, ModelError>;
}

/// The texts of a language model's small files.
#[derive(Serialize, Deserialize)]
struct Description {
    config: String,
    tokenizer: String,
    tokenizer_config: String,
    chat_template: String,
}

impl Description {
    fn read(folder: &Path) -> Result<Self, ModelError> {
        let has_template = folder.join("chat_template.jinja").exists();
        let read = |name| read_text(&folder.join(name));
        Ok(Self {
            config: read("config.json")?,
            tokenizer: read("tokenizer.json")?,
            tokenizer_config: read("tokenizer_config.json")?,
            chat_template: if has_template { read("chat_template.jinja")? } else { String::new() },
        })
    }

    fn parse(&self) -> Result<(Config, Template, Vocabulary), ModelError> {
        let config = Config::parse(&self.config)?;
        let template = Template::parse(&self.tokenizer_config, &self.chat_template)?;
        let vocabulary = Vocabulary::parse(&self.tokenizer, config.vocab_size)?;
        Ok((config, template, vocabulary))
    }
}

impl Kind for Description {
    fn download(download: &mut Download<'_>) -> Result<(), ModelError> {
        let folder = download.folder;
        download.require("config.json")?;
        Config::parse(&read_text(&folder.join("config.json"))?)?;
        download.require("tokenizer.json")?;
        download.require("tokenizer_config.json")?;
        download.fetch("chat_template.jinja")?;
        // Refuse a model that cannot run before its gigabytes are fetched.
        Self::read(folder)?.parse()?;
        download.fetch(convert::INDEX)?;
        convert::weight_files(folder)?.iter().try_for_each(|file| download.require(file))
    }

    fn convert(folder: &Path, wanted: Wanted) -> Result<Contents<Self>, ModelError> {
        convert::quantise_folder(folder, wanted)
    }
}

pub fn read_text(path: &Path) -> Result<String, ModelError> {
    let text = fs::read_to_string(path).or_setup(format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

impl Store {
    pub fn from_env(model: &Path) -> Self {
        let cache_dir = (env::var_os("AXON_CACHE_DIR").filter(|dir| !dir.is_empty()))
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("axon")));
        Self { model: model.to_owned(), cache_dir, hub: Hub::from_env() }
    }

    /// Loads the model, filling the cache first if need be.
    pub fn load(&self, wanted: Wanted) -> Result<Model, ModelError> {
        self.contents(wanted).and_then(assemble).map_err(|error| {
            let message = format!("local model `{}`: {error}", self.model.display());
            ModelError { message, ..error }
        })
    }

    pub fn contents<K: Kind>(&self, wanted: Wanted) -> Result<Contents<K>, ModelError> {
        let cache_dir = (self.cache_dir.as_ref().ok_or("set AXON_CACHE_DIR"))
            .or_setup("this user has no cache folder")?;
        if self.model.is_dir() {
            let folder = self.model.canonicalize().or_setup("cannot open the folder")?;
            let stamp = stamp(&folder).or_setup("cannot list the folder")?;
            let entry = Entry::new(cache_dir, &folder.to_string_lossy(), stamp);
            return entry.get_or_make(wanted, |wanted| K::convert(&folder, wanted));
        }
        let repository = (self.model.to_str().and_then(Repository::parse))
            .ok_or("nor is it a name on the hub, which looks like `owner/name`")
            .or_setup("there is no such folder")?;
        let entry = Entry::new(cache_dir, &repository.name, repository.revision.clone());
        entry.get_or_make(wanted, |wanted| {
            self.hub.download::<K>(&repository, &entry.scratch(), wanted)?;
            let contents = K::convert(&entry.scratch(), wanted);
            if contents.is_err() && wanted() {
                // The files may be damaged, and would be taken for good next time.
                let _ = fs::remove_dir_all(entry.scratch());
            }
            contents
        })
    }
}

/// Text that changes when one of a model's files does.
fn stamp(folder: &Path) -> std::io::Result<String> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|e| e == "json" || e == "jinja" || e == "safetensors") {
            let file = fs::metadata(&path)?;
            let modified = file.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
            files.push(format!("{} {} {}", path.display(), file.len(), modified.as_nanos()));
        }
    }
    files.sort();
    Ok(files.join("\n"))
}

fn assemble(Contents { description, tensors }: Contents<Description>) -> Result<Model, ModelError> {
    let (config, template, vocabulary) = description.parse()?;
    let vocabulary = Arc::new(vocabulary);
    let tokens: TokEnv = vocabulary.clone();
    let mut grammars = ParserFactory::new_simple(&tokens).or_setup("cannot index the tokens")?;
    // The defaults suit a server's budget of a millisecond a token, and not a long quotable text.
    let limits = grammars.quiet().limits_mut();
    limits.initial_lexer_fuel *= 50;
    limits.step_lexer_fuel *= 50;
    limits.verbose_errors = false;
    let network = Llama::new(config, tensors).or_setup("cannot load the weights")?;
    Ok(Model { network, vocabulary, template, grammars })
}
