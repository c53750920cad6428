//! A language model: the files that it comes from, and the parts that it is loaded as.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use axon_runtime::model::ModelError;
use candle_core::Device;
use candle_core::safetensors::MmapedSafetensors;
use llguidance::ParserFactory;
use llguidance::toktrie::TokEnv;
use serde::{Deserialize, Serialize};

use crate::OrFault;
use crate::chat::Template;
use crate::llama::{Config, Llama, quantise};
use crate::store::{
    Contents, Download, Kind, Store, Wanted, go_on, is_plain_name, progress, read_text,
};
use crate::vocabulary::Vocabulary;

/// A model that is ready to answer.
pub struct Model {
    pub network: Llama,
    pub vocabulary: Arc<Vocabulary>,
    pub template: Template,
    pub grammars: ParserFactory,
}

impl Model {
    pub fn load(store: &Store, wanted: Wanted) -> Result<Self, ModelError> {
        store.contents(wanted).and_then(assemble).map_err(|error| {
            let message = format!("local model `{}`: {error}", store.model.display());
            ModelError { message, ..error }
        })
    }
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
        download.fetch(INDEX)?;
        weight_files(folder)?.iter().try_for_each(|file| download.require(file))
    }

    fn convert(folder: &Path, wanted: Wanted) -> Result<Contents<Self>, ModelError> {
        quantise_folder(folder, wanted)
    }
}

/// The file that lists the others, in a model that has several.
const INDEX: &str = "model.safetensors.index.json";

/// The names of the files that hold a folder's weights.
fn weight_files(folder: &Path) -> Result<BTreeSet<String>, ModelError> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: HashMap<String, String>,
    }
    if !folder.join(INDEX).exists() {
        return Ok(["model.safetensors".to_owned()].into());
    }
    let doing = format!("cannot read {INDEX}");
    let index: Index = serde_json::from_str(&read_text(&folder.join(INDEX))?).or_setup(&doing)?;
    let files: BTreeSet<_> = index.weight_map.into_values().collect();
    match files.iter().find(|file| !is_plain_name(file)) {
        Some(file) => Err(format!("`{file}` is not a plain file name")).or_setup(doing),
        None => Ok(files),
    }
}

fn quantise_folder(folder: &Path, wanted: Wanted) -> Result<Contents<Description>, ModelError> {
    const DOING: &str = "cannot read the safetensors weights";
    let description = Description::read(folder)?;
    let (config, ..) = description.parse()?;
    let files: Vec<_> = weight_files(folder)?.iter().map(|file| folder.join(file)).collect();
    // SAFETY: the files must not change while they are mapped. Downloaded ones are under the
    // cache's lock; a user's own are mapped for these seconds only, and are only read.
    let weights = unsafe { MmapedSafetensors::multi(&files) }.or_setup(DOING)?;

    let bytes = weights.tensors().iter().map(|(_, view)| view.data().len() as u64).sum();
    let bar = progress::bar("Quantising the model to 8 bits (once)", bytes);
    let mut tensors = HashMap::new();
    for (name, dims) in config.tensors() {
        go_on(wanted)?;
        let tensor = weights.load(&name, &Device::Cpu).or_setup(DOING)?;
        if tensor.dims() != dims || !tensor.dtype().is_float() {
            let problem = format!("{name} is {tensor:?}, but config.json implies floats {dims:?}");
            return Err(problem).or_setup(DOING);
        }
        tensors.insert(name, quantise(&tensor).or_setup("cannot quantise the weights")?);
        bar.inc((tensor.elem_count() * tensor.dtype().size_in_bytes()) as u64);
    }
    Ok(Contents { description, tensors })
}
