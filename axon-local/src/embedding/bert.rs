//! The BERT encoder.

use std::collections::HashMap;

use candle_core::quantized::QTensor;
use candle_core::{Context, Device, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::layers::{Dense, Norm, attend, gelu};
use crate::math::{STRIP, add};

/// The sizes in `config.json`.
#[derive(Serialize, Deserialize)]
pub struct Config {
    pub hidden_size: usize,
    pub max_position_embeddings: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    type_vocab_size: usize,
    vocab_size: usize,
    layer_norm_eps: f32,
}

impl Config {
    pub fn parse(json: Json) -> std::result::Result<Self, String> {
        let required = [
            ("model_type", "bert"),
            ("hidden_act", "gelu"),
            ("position_embedding_type", "absolute"),
        ];
        for (key, wanted) in required {
            if let Some(found) = json.get(key).filter(|found| *found != wanted) {
                return Err(format!("its `{key}` is {found}, and only \"{wanted}\" is supported"));
            }
        }
        let config: Self = serde_json::from_value(json).map_err(|error| error.to_string())?;
        let head = config.hidden_size.checked_div(config.num_attention_heads).unwrap_or(0);
        let fits =
            [head, config.intermediate_size].iter().all(|&n| n > 0 && n.is_multiple_of(STRIP));
        if !fits || head * config.num_attention_heads != config.hidden_size {
            return Err(format!("the widths of its heads and layers are not multiples of {STRIP}"));
        }
        Ok(config)
    }
}

pub struct Bert {
    width: usize,
    heads: usize,
    words: Vec<f32>,
    /// With the embedding of the first segment added, since every token is in it.
    positions: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Dense,
    key: Dense,
    value: Dense,
    attended: Dense,
    attended_norm: Norm,
    up: Dense,
    down: Dense,
    down_norm: Norm,
}

struct Weights<'a> {
    config: &'a Config,
    tensors: HashMap<String, QTensor>,
}

impl Weights<'_> {
    fn get(&self, name: &str, dims: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.tensors.get(name).with_context(|| format!("{name} is missing"))?;
        if tensor.shape().dims() != dims {
            bail!("{name} is {:?}, but config.json implies {dims:?}", tensor.shape());
        }
        tensor.dequantize(&Device::Cpu)?.flatten_all()?.to_vec1()
    }

    fn dense(&self, name: &str, inputs: usize, outputs: usize) -> Result<Dense> {
        let weights = self.get(&format!("{name}.weight"), &[outputs, inputs])?;
        Ok(Dense::new(&weights, self.get(&format!("{name}.bias"), &[outputs])?))
    }

    fn norm(&self, name: &str) -> Result<Norm> {
        let part = |part| self.get(&format!("{name}.LayerNorm.{part}"), &[self.config.hidden_size]);
        Ok(Norm {
            scale: part("weight")?,
            bias: part("bias")?,
            epsilon: self.config.layer_norm_eps,
        })
    }

    fn layer(&self, index: usize) -> Result<Layer> {
        let (width, inner) = (self.config.hidden_size, self.config.intermediate_size);
        let name = |part| format!("encoder.layer.{index}.{part}");
        Ok(Layer {
            query: self.dense(&name("attention.self.query"), width, width)?,
            key: self.dense(&name("attention.self.key"), width, width)?,
            value: self.dense(&name("attention.self.value"), width, width)?,
            attended: self.dense(&name("attention.output.dense"), width, width)?,
            attended_norm: self.norm(&name("attention.output"))?,
            up: self.dense(&name("intermediate.dense"), width, inner)?,
            down: self.dense(&name("output.dense"), inner, width)?,
            down_norm: self.norm(&name("output"))?,
        })
    }
}

impl Bert {
    pub fn new(config: &Config, tensors: HashMap<String, QTensor>) -> Result<Self> {
        let (weights, width) = (Weights { config, tensors }, config.hidden_size);
        let table = |name, rows| {
            weights.get(&format!("embeddings.{name}_embeddings.weight"), &[rows, width])
        };
        let segments = table("token_type", config.type_vocab_size)?;
        let mut positions = table("position", config.max_position_embeddings)?;
        positions.chunks_exact_mut(width).for_each(|position| add(position, &segments));
        Ok(Self {
            width,
            heads: config.num_attention_heads,
            words: table("word", config.vocab_size)?,
            positions,
            norm: weights.norm("embeddings")?,
            layers: (0..config.num_hidden_layers)
                .map(|n| weights.layer(n))
                .collect::<Result<_>>()?,
        })
    }

    /// The last layer's state of each token.
    pub fn run(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        let mut states = Vec::new();
        for &token in tokens {
            let word = self.words.chunks_exact(self.width).nth(token as usize);
            states.extend_from_slice(word.context("the tokenizer does not belong to the weights")?);
        }
        // Rows are multiplied four at a time. No token attends to the extra ones.
        states.resize(tokens.len().next_multiple_of(4) * self.width, 0.0);
        self.norm.add_and_apply(&mut states, &self.positions);
        for layer in &self.layers {
            let projected =
                [&layer.query, &layer.key, &layer.value].map(|dense| dense.apply(&states));
            let gathered = attend(&projected, tokens.len(), self.heads, self.width);
            layer.attended_norm.add_and_apply(&mut states, &layer.attended.apply(&gathered));
            let mut inner = layer.up.apply(&states);
            gelu(&mut inner);
            layer.down_norm.add_and_apply(&mut states, &layer.down.apply(&inner));
        }
        states.truncate(tokens.len() * self.width);
        Ok(states)
    }
}
