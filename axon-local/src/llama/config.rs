//! A model's shape, from its `config.json`.

use axon_runtime::model::{ModelError, ModelFault};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::OrFault;
use crate::math::STRIP;

/// The shape of a Llama network.
#[derive(Debug, Clone, Deserialize)]
pub struct Config {
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub vocab_size: usize,
    pub max_position_embeddings: usize,
    pub rms_norm_eps: f32,
    #[serde(default)]
    pub tie_word_embeddings: bool,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    rope_theta: Option<f64>,
    #[serde(default)]
    rope_parameters: Json,
}

impl Config {
    /// Reads a `config.json`, and refuses a network that would be computed wrongly.
    pub fn parse(text: &str) -> Result<Self, ModelError> {
        let json: Json = serde_json::from_str(text).or_setup("cannot read config.json")?;
        if json["model_type"] != "llama" {
            return Err(unsupported(&format!("the architecture {}", json["model_type"])));
        }
        let supported: [(&str, Json); 6] = [
            ("/hidden_act", "silu".into()),
            ("/attention_bias", false.into()),
            ("/mlp_bias", false.into()),
            ("/rope_scaling", Json::Null),
            ("/rope_parameters/rope_type", "default".into()),
            ("/quantization_config", Json::Null),
        ];
        for (key, supported) in supported {
            if let Some(value) = json.pointer(key).filter(|v| !v.is_null() && **v != supported) {
                return Err(unsupported(&format!("{} = {value}", &key[1..])));
            }
        }
        let config: Self = serde_json::from_value(json).or_setup("cannot read config.json")?;
        if config.num_hidden_layers == 0 {
            return Err(unsupported("no layers"));
        }
        let heads = config.num_attention_heads;
        if heads == 0 || !heads.is_multiple_of(config.kv_heads()) {
            return Err(unsupported("attention heads that do not share key heads evenly"));
        }
        if config.head_size() == 0 || !config.head_size().is_multiple_of(STRIP) {
            return Err(unsupported(&format!("a head size that is no multiple of {STRIP}")));
        }
        Ok(config)
    }

    pub fn kv_heads(&self) -> usize {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    pub fn head_size(&self) -> usize {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    pub fn rope_base(&self) -> f64 {
        self.rope_theta.or(self.rope_parameters["rope_theta"].as_f64()).unwrap_or(10_000.0)
    }

    /// The name and dimensions of each tensor that the network needs.
    pub fn tensors(&self) -> Vec<(String, Vec<usize>)> {
        let (hidden, inner) = (self.hidden_size, self.intermediate_size);
        let queries = self.num_attention_heads * self.head_size();
        let keys = self.kv_heads() * self.head_size();
        let mut tensors = vec![
            ("model.embed_tokens.weight".to_owned(), vec![self.vocab_size, hidden]),
            ("model.norm.weight".to_owned(), vec![hidden]),
        ];
        if !self.tie_word_embeddings {
            tensors.push(("lm_head.weight".to_owned(), vec![self.vocab_size, hidden]));
        }
        for layer in 0..self.num_hidden_layers {
            let parts = [
                ("input_layernorm", vec![hidden]),
                ("self_attn.q_proj", vec![queries, hidden]),
                ("self_attn.k_proj", vec![keys, hidden]),
                ("self_attn.v_proj", vec![keys, hidden]),
                ("self_attn.o_proj", vec![hidden, queries]),
                ("post_attention_layernorm", vec![hidden]),
                ("mlp.gate_proj", vec![inner, hidden]),
                ("mlp.up_proj", vec![inner, hidden]),
                ("mlp.down_proj", vec![hidden, inner]),
            ];
            let name = |part| format!("model.layers.{layer}.{part}.weight");
            tensors.extend(parts.map(|(part, dims)| (name(part), dims)));
        }
        tensors
    }
}

fn unsupported(what: &str) -> ModelError {
    let message = format!(
        "config.json has {what}, but only plain Llama models such as SmolLM2 run in the process; \
         serve this one with Ollama or llama-server"
    );
    ModelError::new(ModelFault::Unsupported, message)
}
