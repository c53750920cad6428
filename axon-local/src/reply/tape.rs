//! The tokens of a prompt and its reply, kept in step with the reply's grammar.

use std::sync::Arc;

use axon_runtime::model::{ModelError, ModelFault};
use llguidance::Matcher;
use llguidance::toktrie::TokenizerEnv;

use crate::OrFault;
use crate::vocabulary::Vocabulary;

pub const BROKEN: &str = "the local model cannot follow the reply's grammar";

pub struct Tape {
    pub vocabulary: Arc<Vocabulary>,
    /// The prompt, then the reply so far.
    pub tokens: Vec<u32>,
    pub prompt_len: usize,
    pub matcher: Matcher,
}

impl Tape {
    /// The reply so far.
    pub fn text(&self) -> Vec<u8> {
        self.vocabulary.tok_trie().decode_raw(&self.tokens[self.prompt_len..])
    }

    pub fn push(&mut self, tokens: &[u32]) -> Result<(), ModelError> {
        self.tokens.extend(tokens);
        self.matcher.consume_tokens(tokens).or_fault(ModelFault::BadResponse, BROKEN)
    }

    /// Adds the tokens that the grammar leaves no choice about.
    pub fn push_forced(&mut self) -> Result<(), ModelError> {
        if self.matcher.is_stopped() {
            return Ok(());
        }
        let forced = self.matcher.compute_ff_tokens();
        self.push(&forced)
    }

    /// Removes and gives the tokens that reach past the first `keep` bytes of the text.
    pub fn take_back(&mut self, keep: usize) -> Result<Vec<u32>, ModelError> {
        let (mut len, mut end) = (self.text().len(), self.tokens.len());
        while len > keep {
            end -= 1;
            len -= self.vocabulary.tok_trie().token(self.tokens[end]).len();
        }
        let dropped = self.tokens.split_off(end);
        self.matcher.rollback(dropped.len()).or_fault(ModelFault::BadResponse, BROKEN)?;
        Ok(dropped)
    }

    /// Cuts the text to `keep` bytes and adds `ending`, and says whether the grammar allows that.
    pub fn rewrite(&mut self, keep: usize, ending: &[u8]) -> Result<bool, ModelError> {
        let text = self.text();
        self.take_back(keep)?;
        let rest = [&text[self.text().len()..keep], ending].concat();
        let tokens = self.vocabulary.tokenize_bytes(&rest);
        let allowed = self.matcher.validate_tokens(&tokens).is_ok_and(|n| n == tokens.len());
        if allowed {
            self.push(&tokens)?;
        }
        Ok(allowed)
    }
}
