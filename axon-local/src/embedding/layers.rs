//! The arithmetic of an encoder's layers, on rows of floats with one row a token.

use pulp::{Arch, Simd, WithSimd};

use crate::math::{STRIP, Strided, add, exp, multiply_add, softmax};

/// A weight matrix and a bias.
pub struct Dense {
    /// `STRIP` outputs at a time, input by input, so that a panel stays in the cache for all rows.
    panels: Vec<f32>,
    bias: Vec<f32>,
}

impl Dense {
    /// `weights` has a row for each output.
    pub fn new(weights: &[f32], bias: Vec<f32>) -> Self {
        let inputs = weights.len() / bias.len();
        let mut panels = Vec::with_capacity(weights.len());
        for rows in weights.chunks_exact(STRIP * inputs) {
            for input in 0..inputs {
                panels.extend(rows[input..].iter().step_by(inputs));
            }
        }
        Self { panels, bias }
    }

    pub fn apply(&self, rows: &[f32]) -> Vec<f32> {
        let (inputs, outputs) = (self.panels.len() / self.bias.len(), self.bias.len());
        let mut out = self.bias.repeat(rows.len() / inputs);
        for (index, right) in self.panels.chunks_exact(STRIP * inputs).enumerate() {
            Arch::new().dispatch(Product {
                rows: rows.len() / inputs,
                out: Strided { data: &mut out[index * STRIP..], stride: outputs },
                left: Strided { data: rows, stride: inputs },
                right,
                width: STRIP,
            });
        }
        out
    }
}

/// A call of [`multiply_add`] on the best instruction set.
struct Product<'a> {
    rows: usize,
    out: Strided<&'a mut [f32]>,
    left: Strided<&'a [f32]>,
    right: &'a [f32],
    width: usize,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        multiply_add(simd, self.rows, self.out, self.left, self.right, self.width);
    }
}

/// Layer normalisation.
pub struct Norm {
    pub scale: Vec<f32>,
    pub bias: Vec<f32>,
    pub epsilon: f32,
}

impl Norm {
    pub fn add_and_apply(&self, rows: &mut [f32], more: &[f32]) {
        add(rows, more);
        for row in rows.chunks_exact_mut(self.scale.len()) {
            let mean = row.iter().sum::<f32>() / row.len() as f32;
            let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / row.len() as f32;
            let spread = (variance + self.epsilon).sqrt().recip();
            for ((x, scale), bias) in row.iter_mut().zip(&self.scale).zip(&self.bias) {
                *x = (*x - mean) * spread * scale + bias;
            }
        }
    }
}

/// What each row gathers from the first `tokens` rows, given their queries, keys and values.
pub fn attend(projected: &[Vec<f32>; 3], tokens: usize, heads: usize, width: usize) -> Vec<f32> {
    let [queries, keys, values] = projected;
    let (rows, size, span) = (queries.len() / width, width / heads, tokens.next_multiple_of(STRIP));
    let scale = (size as f32).sqrt().recip();
    let mut gathered = vec![0.0; queries.len()];
    let (mut head_keys, mut head_values) = (vec![0.0; size * span], vec![0.0; tokens * size]);
    for first in (0..width).step_by(size) {
        for token in 0..tokens {
            let at = token * width + first;
            head_values[token * size..][..size].copy_from_slice(&values[at..][..size]);
            for (dimension, key) in keys[at..][..size].iter().enumerate() {
                head_keys[dimension * span + token] = key * scale;
            }
        }
        let mut scores = vec![0.0; rows * span];
        let out = Strided { data: &mut scores[..], stride: span };
        let left = Strided { data: &queries[first..], stride: width };
        Arch::new().dispatch(Product { rows, out, left, right: &head_keys, width: span });
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for row in scores.chunks_exact_mut(span) {
                    softmax(row, tokens);
                }
            },
        );
        let out = Strided { data: &mut gathered[first..], stride: width };
        let left = Strided { data: &scores[..], stride: span };
        Arch::new().dispatch(Product { rows, out, left, right: &head_values, width: size });
    }
    gathered
}

/// Multiplies each number by the normal distribution's share below it.
pub fn gelu(numbers: &mut [f32]) {
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for x in numbers {
                // Abramowitz and Stegun's formula 26.2.17, good to a part in ten million.
                let t = (1.0 + 0.231_641_9 * x.abs()).recip();
                let series = -0.356_563_78 + t * (1.781_477_9 + t * (-1.821_256 + t * 1.330_274_5));
                let density = 0.398_942_3 * exp((-0.5 * *x * *x).max(-40.0));
                *x = x.max(0.0) - x.abs() * density * t * (0.319_381_53 + t * series);
            }
        },
    );
}
