//! The Llama network. One pass reads any number of tokens for each of any number of sequences,
//! which is all that prefill, batching and checking a draft need.

mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod config;
mod linear;
mod sequence;
#[cfg(target_arch = "x86_64")]
mod tiles;

use std::collections::HashMap;
use std::sync::Arc;

use candle_core::quantized::QTensor;
use candle_core::{Context, Device, Result, Tensor};

use self::attention::{Rotation, attend};
pub use self::config::Config;
use self::linear::Linear;
pub use self::linear::quantise;
pub use self::sequence::Sequence;
use crate::math::{add, rms_norm, swiglu};

/// Tokens to add to a sequence.
pub struct Feed<'a> {
    pub sequence: &'a mut Sequence,
    pub tokens: Vec<u32>,
    /// For how many of the last tokens to score what comes next.
    pub scored: usize,
}

/// A network with its weights.
pub struct Llama {
    pub config: Config,
    embedding: Arc<QTensor>,
    layers: Vec<Layer>,
    norm: Vec<f32>,
    output: Linear,
}

struct Layer {
    attention_norm: Vec<f32>,
    query: Linear,
    key: Linear,
    value: Linear,
    mix: Linear,
    mlp_norm: Vec<f32>,
    gate: Linear,
    up: Linear,
    down: Linear,
}

impl Llama {
    /// Builds the network from the tensors that [`Config::tensors`] names.
    pub fn new(config: Config, mut tensors: HashMap<String, QTensor>) -> Result<Self> {
        let mut take = |name: &str| {
            tensors.remove(&format!("{name}.weight")).with_context(|| format!("{name} is missing"))
        };
        let vector = |tensor: QTensor| tensor.dequantize(&Device::Cpu)?.to_vec1();
        let mut layers = Vec::new();
        for layer in 0..config.num_hidden_layers {
            let mut take = |part| take(&format!("model.layers.{layer}.{part}"));
            layers.push(Layer {
                attention_norm: vector(take("input_layernorm")?)?,
                query: Linear::new(take("self_attn.q_proj")?)?,
                key: Linear::new(take("self_attn.k_proj")?)?,
                value: Linear::new(take("self_attn.v_proj")?)?,
                mix: Linear::new(take("self_attn.o_proj")?)?,
                mlp_norm: vector(take("post_attention_layernorm")?)?,
                gate: Linear::new(take("mlp.gate_proj")?)?,
                up: Linear::new(take("mlp.up_proj")?)?,
                down: Linear::new(take("mlp.down_proj")?)?,
            });
        }
        let embedding = Arc::new(take("model.embed_tokens")?);
        let output = match config.tie_word_embeddings {
            true => Linear::new(embedding.clone())?,
            false => Linear::new(take("lm_head")?)?,
        };
        Ok(Self { config, embedding, layers, norm: vector(take("model.norm")?)?, output })
    }

    /// Reads the feeds, and gives a row of logits for each scored token, in order.
    ///
    /// Gives `None`, with the sequences as they were, once `wanted` is false.
    pub fn read(&self, feeds: &mut [Feed], wanted: impl Fn() -> bool) -> Result<Option<Vec<f32>>> {
        let Config { hidden_size: width, rms_norm_eps, .. } = self.config;
        let tokens: Vec<u32> = feeds.iter().flat_map(|feed| feed.tokens.iter().copied()).collect();
        let rotations: Vec<_> = (feeds.iter())
            .flat_map(|feed| feed.sequence.len()..feed.sequence.len() + feed.tokens.len())
            .map(|position| Rotation::new(&self.config, position))
            .collect();

        let tokens = Tensor::new(tokens, &Device::Cpu)?;
        let mut state = self.embedding.embedding(&tokens)?.flatten_all()?.to_vec1()?;
        for (index, layer) in self.layers.iter().enumerate() {
            if !wanted() {
                return Ok(None);
            }
            let normed = rms_norm(&state, &layer.attention_norm, rms_norm_eps);
            add(&mut state, &self.attention(index, &normed, feeds, &rotations)?);
            if index + 1 == self.layers.len() {
                // Of the other tokens, only the keys and values are needed, and they are stored.
                state = scored_rows(&state, width, feeds);
                if state.is_empty() {
                    break;
                }
            }

            let normed = rms_norm(&state, &layer.mlp_norm, rms_norm_eps);
            let mut gated = layer.gate.apply(&normed)?;
            swiglu(&mut gated, &layer.up.apply(&normed)?);
            add(&mut state, &layer.down.apply(&gated)?);
        }

        for feed in feeds {
            feed.sequence.tokens.extend(&feed.tokens);
        }
        if state.is_empty() {
            return Ok(Some(state));
        }
        self.output.apply(&rms_norm(&state, &self.norm, rms_norm_eps)).map(Some)
    }

    fn attention(
        &self,
        index: usize,
        input: &[f32],
        feeds: &mut [Feed],
        rotations: &[Rotation],
    ) -> Result<Vec<f32>> {
        let (config, layer) = (&self.config, &self.layers[index]);
        let mut queries = layer.query.apply(input)?;
        let mut keys = layer.key.apply(input)?;
        let values = layer.value.apply(input)?;
        let query_width = config.num_attention_heads * config.head_size();
        let key_width = config.kv_heads() * config.head_size();

        let scale = (config.head_size() as f32).sqrt().recip();
        queries.iter_mut().for_each(|query| *query *= scale);
        let rows = queries.chunks_mut(query_width).zip(keys.chunks_mut(key_width));
        for ((queries, keys), rotation) in rows.zip(rotations) {
            rotation.apply(queries);
            rotation.apply(keys);
        }
        let mut start = 0;
        for Feed { sequence, tokens, .. } in feeds.iter_mut() {
            let end = start + tokens.len() * key_width;
            sequence.store(config, index, &keys[start..end], &values[start..end]);
            start = end;
        }
        layer.mix.apply(&attend(config, index, feeds, &queries))
    }
}

fn scored_rows(rows: &[f32], width: usize, feeds: &[Feed]) -> Vec<f32> {
    let (mut scored, mut end) = (Vec::new(), 0);
    for feed in feeds {
        end += feed.tokens.len();
        scored.extend_from_slice(&rows[(end - feed.scored) * width..end * width]);
    }
    scored
}
