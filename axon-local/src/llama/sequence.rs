//! The keys and values of the tokens that the network has read: its KV cache.

use std::collections::HashSet;
use std::sync::Arc;

use half::bf16;
use half::slice::HalfFloatSliceExt;

use super::Config;

/// The tokens in a page.
pub const PAGE: usize = 64;

/// Tokens that have been read. A clone shares its pages, and copies one only to write to it.
#[derive(Clone, Default)]
pub struct Sequence {
    pub(super) tokens: Vec<u32>,
    /// For each page, layer and key head: keys as `[dimension][token]`, then values as
    /// `[token][dimension]`. Attention multiplies by both as they lie.
    pages: Vec<Arc<Vec<bf16>>>,
}

impl Sequence {
    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// How many tokens this and `tokens` start with in common.
    pub fn shared_with(&self, tokens: &[u32]) -> usize {
        self.tokens.iter().zip(tokens).take_while(|(ours, theirs)| ours == theirs).count()
    }

    pub fn truncate(&mut self, len: usize) {
        self.tokens.truncate(len);
        self.pages.truncate(self.len().div_ceil(PAGE));
    }

    /// Takes tokens as read, for a test that makes up the logits.
    #[cfg(test)]
    pub fn skip(&mut self, tokens: &[u32]) {
        self.tokens.extend(tokens);
    }

    /// The tokens that these sequences have memory for, a shared page counting once.
    pub fn footprint<'a>(sequences: impl IntoIterator<Item = &'a Self>) -> usize {
        let pages = sequences.into_iter().flat_map(|sequence| &sequence.pages);
        pages.map(Arc::as_ptr).collect::<HashSet<_>>().len() * PAGE
    }

    /// Stores one layer's keys and values of the next tokens, a row of all heads for each token.
    pub(super) fn store(&mut self, config: &Config, layer: usize, keys: &[f32], values: &[f32]) {
        let size = config.head_size();
        let width = config.kv_heads() * size;
        let (start, end) = (self.len(), self.len() + keys.len() / width);
        for index in start / PAGE..end.div_ceil(PAGE) {
            if index == self.pages.len() {
                let length = head_start(config, config.num_hidden_layers, 0);
                self.pages.push(Arc::new(vec![bf16::ZERO; length]));
            }
            let page = Arc::make_mut(&mut self.pages[index]);
            // A head at a time, as its keys are scattered over more lines than a token can fill.
            for head in 0..config.kv_heads() {
                let (page_keys, page_values) =
                    page[head_start(config, layer, head)..].split_at_mut(size * PAGE);
                for position in start.max(index * PAGE)..end.min((index + 1) * PAGE) {
                    let (from, slot) = ((position - start) * width + head * size, position % PAGE);
                    page_values[slot * size..][..size]
                        .convert_from_f32_slice(&values[from..][..size]);
                    for (line, key) in page_keys.chunks_exact_mut(PAGE).zip(&keys[from..][..size]) {
                        line[slot] = bf16::from_f32(*key);
                    }
                }
            }
        }
    }

    /// One head's keys and values in a page.
    pub(super) fn page(
        &self,
        config: &Config,
        layer: usize,
        head: usize,
        page: usize,
    ) -> (&[bf16], &[bf16]) {
        let size = config.head_size() * PAGE;
        self.pages[page][head_start(config, layer, head)..][..2 * size].split_at(size)
    }
}

fn head_start(config: &Config, layer: usize, head: usize) -> usize {
    (layer * config.kv_heads() + head) * 2 * config.head_size() * PAGE
}
