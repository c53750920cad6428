//! Writes the tiny model's folder.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use candle_core::{DType, Device, Tensor};
use serde_json::{Map, Value as Json, json};
use tempfile::TempDir;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

use crate::LocalModel;
use crate::llama::Config;
use crate::model::Model;
use crate::store::Store;

pub const CONTEXT: usize = 1024;

/// A temporary folder that holds `model/` and `cache/`.
pub struct Tiny(TempDir);

impl Tiny {
    pub fn new() -> Self {
        let tiny = Self(tempfile::tempdir().unwrap());
        fs::create_dir(tiny.folder()).unwrap();
        tiny.write("config.json", &config());
        tiny.write("tokenizer.json", &tokenizer());
        let template = "{{ '<|im_start|>' + role + content + '<|im_end|>' }}";
        tiny.write("tokenizer_config.json", &json!({ "chat_template": template }));
        tiny.write_weights(1);
        tiny
    }

    pub fn folder(&self) -> PathBuf {
        self.0.path().join("model")
    }

    pub fn cache(&self) -> PathBuf {
        self.0.path().join("cache")
    }

    pub fn client(&self) -> LocalModel {
        LocalModel::new(self.folder()).with_cache_dir(self.cache())
    }

    pub fn load(&self) -> Model {
        let mut store = Store::from_env(&self.folder());
        store.cache_dir = Some(self.cache());
        Model::load(&store, &mut || true).unwrap()
    }

    pub fn write(&self, file: &str, json: &Json) {
        fs::write(self.folder().join(file), json.to_string()).unwrap();
    }

    pub fn write_weights(&self, seed: u64) {
        let path = self.folder().join("model.safetensors");
        candle_core::safetensors::save(&weights(seed), path).unwrap();
    }
}

pub fn config() -> Json {
    json!({
        "model_type": "llama", "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2,
        "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 32, "vocab_size": 272,
        "max_position_embeddings": CONTEXT, "rms_norm_eps": 1e-5, "rope_theta": 1000,
    })
}

pub fn weights(seed: u64) -> HashMap<String, Tensor> {
    let mut random = fastrand::Rng::with_seed(seed);
    let tensors = Config::parse(&config().to_string()).unwrap().tensors().into_iter();
    let fill = |(name, dims): (String, Vec<usize>)| {
        let middle = if dims.len() == 1 { 1.0 } else { 0.0 };
        let values = (0..dims.iter().product()).map(|_| middle + (random.f32() - 0.5) * 0.7);
        let tensor = Tensor::from_vec(values.collect(), dims, &Device::Cpu).unwrap();
        (name, tensor.to_dtype(DType::BF16).unwrap())
    };
    tensors.map(fill).collect()
}

/// Every byte, two special tokens, and a few tokens that straddle parts of the grammar.
fn tokenizer() -> Json {
    let special = ["<|im_start|>", "<|im_end|>"];
    let merges = [["\"", ","], ["\"", "}"], ["{", "\""], ["Ġ", "\""], ["\"", ":"], ["e", "n"]];
    let mut bytes: Vec<_> = ByteLevel::alphabet().into_iter().map(String::from).collect();
    bytes.sort();
    let tokens =
        special.map(String::from).into_iter().chain(bytes).chain(merges.map(|m| m.concat()));
    let vocab: Map<_, _> = tokens.zip(0..).map(|(token, id)| (token, json!(id))).collect();
    let added = special.map(|content| {
        json!({
            "id": vocab[content], "content": content, "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    });
    let byte_level =
        json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true });
    json!({
        "version": "1.0", "added_tokens": added, "pre_tokenizer": byte_level, "decoder": byte_level,
        "model": { "type": "BPE", "vocab": vocab, "merges": merges },
    })
}
