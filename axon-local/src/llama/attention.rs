//! Causal attention over paged sequences, and the rotation that tells it positions.

use half::bf16;
use pulp::{Arch, Simd, WithSimd};

use super::sequence::PAGE;
use super::{Config, Feed};
use crate::math::{Strided, multiply_add, side_by_side, softmax};

/// The sines and cosines that turn a head at one position.
pub struct Rotation(Vec<(f32, f32)>);

impl Rotation {
    pub fn new(config: &Config, position: usize) -> Self {
        let pairs = config.head_size() / 2;
        let turn = |pair: usize| {
            let angle = position as f64 / config.rope_base().powf(pair as f64 / pairs as f64);
            (angle.sin() as f32, angle.cos() as f32)
        };
        Self((0..pairs).map(turn).collect())
    }

    /// Turns every head of one token.
    pub fn apply(&self, heads: &mut [f32]) {
        for head in heads.chunks_exact_mut(2 * self.0.len()) {
            let (xs, ys) = head.split_at_mut(self.0.len());
            for ((x, y), (sin, cos)) in xs.iter_mut().zip(ys).zip(&self.0) {
                (*x, *y) = (*x * cos - *y * sin, *y * cos + *x * sin);
            }
        }
    }
}

/// What each fed token gathers from its sequence, in which its own keys and values are stored.
pub fn attend(config: &Config, layer: usize, feeds: &[Feed], queries: &[f32]) -> Vec<f32> {
    let (heads, size) = (config.num_attention_heads, config.head_size());
    let rows = queries.len() / (heads * size);
    // A head's part of a shared prefix stays in the CPU's cache from one feed to the next.
    side_by_side(heads, rows, size, |head, out| {
        Arch::new().dispatch(Head { config, layer, head, feeds, queries, out });
    })
}

/// The work of one head.
struct Head<'a> {
    config: &'a Config,
    layer: usize,
    head: usize,
    feeds: &'a [Feed<'a>],
    queries: &'a [f32],
    out: &'a mut [f32],
}

impl WithSimd for Head<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { config, layer, head, feeds, queries, out } = self;
        let (heads, size) = (config.num_attention_heads, config.head_size());
        let key_head = head / (heads / config.kv_heads());
        let mut wide = vec![0.0; size * PAGE];
        let mut first = 0;
        for Feed { sequence, tokens, .. } in feeds {
            let rows = tokens.len();
            let span = (sequence.len() + rows).next_multiple_of(PAGE);
            let mut scores = vec![0.0; rows * span];
            for page in 0..span / PAGE {
                let (keys, values) = sequence.page(config, layer, key_head, page);
                // Pages lie far apart, so the processor does not see the next one coming.
                if page + 1 < span / PAGE {
                    prefetch(sequence.page(config, layer, key_head, page + 1).0);
                }
                widen(keys, &mut wide);
                prefetch(values);
                let scores = Strided { data: &mut scores[page * PAGE..], stride: span };
                let queries = &queries[(first * heads + head) * size..];
                let queries = Strided { data: queries, stride: heads * size };
                multiply_add(simd, rows, scores, queries, &wide, PAGE);
            }
            for (row, scores) in scores.chunks_exact_mut(span).enumerate() {
                softmax(scores, sequence.len() + row + 1);
            }
            for page in 0..span / PAGE {
                widen(sequence.page(config, layer, key_head, page).1, &mut wide);
                let out = Strided { data: &mut out[first * size..], stride: size };
                let weights = Strided { data: &scores[page * PAGE..], stride: span };
                multiply_add(simd, rows, out, weights, &wide, size);
            }
            first += rows;
        }
    }
}

#[inline(always)]
fn prefetch(_soon_read: &[bf16]) {
    #[cfg(target_arch = "x86_64")]
    for line in _soon_read.chunks(64 / size_of::<bf16>()) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it only hints.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) };
    }
}

#[inline(always)]
fn widen(narrow: &[bf16], wide: &mut [f32]) {
    for (wide, narrow) in wide.iter_mut().zip(narrow) {
        *wide = f32::from_bits(u32::from(narrow.to_bits()) << 16);
    }
}
