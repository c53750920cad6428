//! Arithmetic on rows of floats.
//!
//! What is `inline(always)` is compiled into its caller once for each instruction set, and pulp
//! picks one at run time. A row's result never depends on the rows beside it, so a reply is the
//! same however it was batched.

use pulp::{Arch, Simd};
use rayon::prelude::*;

/// The floats in two of the widest vectors. Widths are multiples of it.
pub const STRIP: usize = 32;

/// Fills `count` matrices of `rows` rows, each `width` long, on whichever threads are free, and
/// joins them side by side.
pub fn side_by_side(
    count: usize,
    rows: usize,
    width: usize,
    fill: impl Fn(usize, &mut [f32]) + Sync,
) -> Vec<f32> {
    let mut matrices = vec![0.0; count * rows * width];
    matrices.par_chunks_mut(rows * width).enumerate().for_each(|(index, out)| fill(index, out));
    let mut joined = Vec::with_capacity(matrices.len());
    for row in 0..rows {
        for matrix in matrices.chunks_exact(rows * width) {
            joined.extend_from_slice(&matrix[row * width..][..width]);
        }
    }
    joined
}

/// Each row, scaled to a mean square of one and then by `weights`.
pub fn rms_norm(rows: &[f32], weights: &[f32], epsilon: f32) -> Vec<f32> {
    let mut normed = Vec::with_capacity(rows.len());
    for row in rows.chunks_exact(weights.len()) {
        let mean_square = row.iter().map(|x| x * x).sum::<f32>() / row.len() as f32;
        let scale = (mean_square + epsilon).sqrt().recip();
        normed.extend(row.iter().zip(weights).map(|(x, weight)| x * scale * weight));
    }
    normed
}

pub fn add(sum: &mut [f32], more: &[f32]) {
    sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

/// Replaces each gate with `silu(gate) * value`.
pub fn swiglu(gates: &mut [f32], values: &[f32]) {
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for (gate, value) in gates.iter_mut().zip(values) {
                *gate = *gate / (1.0 + exp(-*gate)) * value;
            }
        },
    );
}

/// Turns the first `seen` scores into weights that sum to one, and the rest into zeros.
#[inline(always)]
pub fn softmax(scores: &mut [f32], seen: usize) {
    scores[seen..].fill(f32::MIN);
    let mut highest = [f32::MIN; STRIP];
    for strip in scores.as_chunks::<STRIP>().0 {
        for lane in 0..STRIP {
            highest[lane] = if strip[lane] > highest[lane] { strip[lane] } else { highest[lane] };
        }
    }
    let highest = highest.into_iter().fold(f32::MIN, f32::max);
    for score in scores.iter_mut() {
        // Far smaller weights would make subnormal products, which are slow.
        *score = exp((*score - highest).max(-40.0));
    }
    scores[seen..].fill(0.0);
    let mut sums = [0.0; STRIP];
    for strip in scores.as_chunks::<STRIP>().0 {
        for lane in 0..STRIP {
            sums[lane] += strip[lane];
        }
    }
    let scale = sums.iter().sum::<f32>().recip();
    for score in scores {
        *score *= scale;
    }
}

/// `e^x` within a few parts in a million. Unlike `f32::exp`, a loop of it is vectorised.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let x = x.clamp(-80.0, 80.0);
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let tail = 1.0 / 6.0 + rest * (1.0 / 24.0 + rest * (1.0 / 120.0 + rest * (1.0 / 720.0)));
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * tail));
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// Rows that start `stride` floats apart.
pub struct Strided<T> {
    pub data: T,
    pub stride: usize,
}

/// Adds `left × right` to `rows` rows of `out`. `right` is dense, with rows `width` long.
#[inline(always)]
pub fn multiply_add<S: Simd>(
    simd: S,
    rows: usize,
    mut out: Strided<&mut [f32]>,
    left: Strided<&[f32]>,
    right: &[f32],
    width: usize,
) {
    let in_fours = rows - rows % 4;
    for row in (0..in_fours).step_by(4) {
        multiply_rows::<S, 4>(simd, row, &mut out, &left, right, width);
    }
    for row in in_fours..rows {
        multiply_rows::<S, 1>(simd, row, &mut out, &left, right, width);
    }
}

/// Keeps two vectors of sums for each of `ROWS` rows in registers.
#[inline(always)]
fn multiply_rows<S: Simd, const ROWS: usize>(
    simd: S,
    first: usize,
    out: &mut Strided<&mut [f32]>,
    left: &Strided<&[f32]>,
    right: &[f32],
    width: usize,
) {
    let (depth, step) = (right.len() / width, 2 * S::F32_LANES);
    let factors: [&[f32]; ROWS] =
        std::array::from_fn(|row| &left.data[(first + row) * left.stride..][..depth]);
    for column in (0..width).step_by(step) {
        let mut sums = [[simd.splat_f32s(0.0); 2]; ROWS];
        for (k, line) in (0..depth).zip(right.chunks_exact(width)) {
            let (line, _) = S::as_simd_f32s(&line[column..][..step]);
            for (sums, factors) in sums.iter_mut().zip(factors) {
                let factor = simd.splat_f32s(factors[k]);
                sums[0] = simd.mul_add_e_f32s(factor, line[0], sums[0]);
                sums[1] = simd.mul_add_e_f32s(factor, line[1], sums[1]);
            }
        }
        for (row, sums) in sums.into_iter().enumerate() {
            let start = (first + row) * out.stride + column;
            let (out, _) = S::as_mut_simd_f32s(&mut out.data[start..][..step]);
            out[0] = simd.add_f32s(out[0], sums[0]);
            out[1] = simd.add_f32s(out[1], sums[1]);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_agrees_with_the_standard_one() {
        for x in (-4000..4000).map(|n| n as f32 / 100.0) {
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 5e-6, "{x}");
        }
    }
}
