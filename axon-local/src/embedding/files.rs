//! The files of a sentence-transformers model.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use axon_runtime::model::ModelError;
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Device, safetensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::bert::Config;
use crate::OrFault;
use crate::store::{Contents, Download, Kind, Wanted, read_text};

const CONFIG: &str = "config.json";
const MODULES: &str = "modules.json";
const POOLING: &str = "1_Pooling/config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";
const LIMITS: &str = "sentence_bert_config.json";
const PROMPTS: &str = "config_sentence_transformers.json";

/// What the small files say.
#[derive(Serialize, Deserialize)]
pub struct Description {
    pub config: Config,
    pub tokenizer: String,
    pub pooling: Pooling,
    pub max_tokens: usize,
    pub query_prompt: String,
    pub entry_prompt: String,
    /// A checksum of the weights and of how they are used.
    pub fingerprint: u32,
}

/// How the states of a text's tokens become one vector.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Pooling {
    Mean,
    First,
}

fn read_json<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<T, ModelError> {
    serde_json::from_str(&read_text(&folder.join(name))?).or_setup(format!("cannot read {name}"))
}

fn read_config(folder: &Path) -> Result<Config, ModelError> {
    let json: Json = read_json(folder, CONFIG)?;
    Config::parse(json).or_setup("this is no sentence-transformers model that can run here")
}

fn read_pooling(folder: &Path) -> Result<Pooling, ModelError> {
    for module in read_json::<Vec<Json>>(folder, MODULES)? {
        let kind = module["type"].as_str().and_then(|kind| kind.rsplit('.').next());
        if !matches!(kind, Some("Transformer" | "Pooling" | "Normalize")) {
            return Err(&module["type"]).or_setup("it has a module that is not supported");
        }
    }
    let settings: serde_json::Map<String, Json> = read_json(folder, POOLING)?;
    let modes = settings.iter().filter_map(|(key, value)| match value {
        Json::Bool(true) => key.strip_prefix("pooling_mode_"),
        _ => value.as_str().filter(|_| key == "pooling_mode"),
    });
    match modes.collect::<Vec<_>>()[..] {
        ["mean_tokens" | "mean"] => Ok(Pooling::Mean),
        ["cls_token" | "cls"] => Ok(Pooling::First),
        ref modes => Err(format!("{modes:?}")).or_setup("its pooling is not `mean` or `cls`"),
    }
}

impl Description {
    fn read(folder: &Path) -> Result<Self, ModelError> {
        let optional = |name| match folder.join(name).exists() {
            true => read_json(folder, name),
            false => Ok(Json::Null),
        };
        let (config, prompts) = (read_config(folder)?, optional(PROMPTS)?);
        let prompt = |names: &[&str]| {
            let mut given = names.iter().filter_map(|name| prompts["prompts"][name].as_str());
            given.find(|prompt| !prompt.is_empty()).unwrap_or_default().to_owned()
        };
        let limit = optional(LIMITS)?["max_seq_length"].as_u64().unwrap_or(u64::MAX);
        Ok(Self {
            tokenizer: read_text(&folder.join(TOKENIZER))?,
            pooling: read_pooling(folder)?,
            max_tokens: limit.min(config.max_position_embeddings as u64) as usize,
            query_prompt: prompt(&["query"]),
            entry_prompt: prompt(&["document", "passage"]),
            config,
            fingerprint: 0,
        })
    }
}

impl Kind for Description {
    fn download(download: &mut Download<'_>) -> Result<(), ModelError> {
        download.require(CONFIG)?;
        read_config(download.folder)?;
        [MODULES, POOLING, TOKENIZER].iter().try_for_each(|file| download.require(file))?;
        [LIMITS, PROMPTS].iter().try_for_each(|file| download.fetch(file).map(drop))?;
        Self::read(download.folder)?;
        download.require(WEIGHTS)
    }

    /// The weights stay at 32 bits: they are small, and a whole text multiplies faster that way.
    fn convert(folder: &Path, _: Wanted) -> Result<Contents<Self>, ModelError> {
        let mut description = Self::read(folder)?;
        let doing = format!("cannot read {WEIGHTS}");
        let bytes = fs::read(folder.join(WEIGHTS)).or_setup(&doing)?;

        let Self { pooling, max_tokens, query_prompt, entry_prompt, .. } = &description;
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&bytes);
        let usage = serde_json::json!([pooling, max_tokens, query_prompt, entry_prompt]);
        checksum.update(usage.to_string().as_bytes());
        description.fingerprint = checksum.finalize();

        let mut tensors = HashMap::new();
        for (name, tensor) in safetensors::load_buffer(&bytes, &Device::Cpu).or_setup(&doing)? {
            if tensor.dtype().is_float() {
                let tensor = QTensor::quantize(&tensor, GgmlDType::F32).or_setup(&doing)?;
                tensors.insert(name.trim_start_matches("bert.").to_owned(), tensor);
            }
        }
        Ok(Contents { description, tensors })
    }
}
