//! Text to tokens and back.

use axon_runtime::model::{ModelError, ModelFault};
use llguidance::toktrie::{TokRxInfo, TokTrie, TokenizerEnv};
use tokenizers::Tokenizer;

use crate::OrFault;

/// A model's tokens, with the two that mark a ChatML turn.
pub struct Vocabulary {
    tokenizer: Tokenizer,
    trie: TokTrie,
    pub turn_start: u32,
    pub turn_end: u32,
}

impl Vocabulary {
    /// Reads a `tokenizer.json` for a network that scores `size` tokens.
    pub fn parse(text: &str, size: usize) -> Result<Self, ModelError> {
        const DOING: &str = "cannot read tokenizer.json";
        let mut tokenizer: Tokenizer = text.parse().or_setup(DOING)?;
        tokenizer.set_encode_special_tokens(true);
        tokenizer.with_padding(None).with_truncation(None).or_setup(DOING)?;

        let json = serde_json::from_str(text).or_setup(DOING)?;
        let mut bytes = llguidance::token_bytes_from_tokenizer_json(&json).or_setup(DOING)?;
        if bytes.len() > size {
            return Err("it has more tokens than config.json says").or_setup(DOING);
        }
        bytes.resize(size, Vec::new());

        // A marker that is not special could be written by a document.
        let marker = |name: &str| {
            let special = [&[TokTrie::SPECIAL_TOKEN_MARKER], name.as_bytes()].concat();
            let id = bytes.iter().position(|token| *token == special);
            (id.map(|id| id as u32).ok_or(name))
                .or_fault(ModelFault::Unsupported, "tokenizer.json lacks a special token")
        };
        let (turn_start, turn_end) = (marker("<|im_start|>")?, marker("<|im_end|>")?);
        let trie = TokTrie::from(&TokRxInfo::new(size as u32, turn_end), &bytes);
        Ok(Self { tokenizer, trie, turn_start, turn_end })
    }

    /// The tokens of a text. None is special, whatever the text says.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>, ModelError> {
        let encoding = self.tokenizer.encode_fast(text, false);
        Ok(encoding
            .or_fault(ModelFault::BadRequest, "cannot tokenise the prompt")?
            .get_ids()
            .into())
    }

    /// The id of a token, special or not.
    pub fn id(&self, token: &str) -> Option<u32> {
        self.tokenizer.token_to_id(token)
    }
}

impl TokenizerEnv for Vocabulary {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        // Forced text must come back exactly, and some tokenizers add a space or normalise.
        (str::from_utf8(bytes).ok().and_then(|text| self.encode(text).ok()))
            .filter(|tokens| self.trie.decode_raw(tokens) == bytes)
            .unwrap_or_else(|| self.trie.greedy_tokenize(bytes))
    }
}
