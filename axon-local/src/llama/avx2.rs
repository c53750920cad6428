//! An 8-bit matrix laid out for AVX2.
//!
//! On x86, candle's own 8-bit kernel is fast only with VNNI, which many processors lack, and it
//! then holds the weights twice. This one also rounds its input to 16 bits rather than 8.

use std::arch::x86_64::*;

use half::f16;
use pulp::cast;

use super::linear::BLOCK;
use super::tiles::Tiles;

/// The rows that are multiplied together: two vectors of sums.
const TILE_ROWS: usize = 16;

/// One block of each of 16 rows.
#[derive(Clone, Default)]
struct Tile {
    scales: [[f16; 8]; 2],
    /// For each pair of columns, each half of the rows, and each row: its two weights.
    weights: [[[[u8; 2]; 8]; 2]; BLOCK / 2],
}

/// One block of a row of the input.
struct Input {
    scale: f32,
    pairs: [i32; BLOCK / 2],
}

/// A matrix. One exists only on a processor with AVX2, FMA and F16C.
pub struct Matrix(Tiles<Tile, TILE_ROWS>);

impl Matrix {
    /// Rearranges Q8_0 rows that are `width` long, if the processor and their number allow it.
    pub fn new(q8: &[u8], width: usize) -> Option<Self> {
        if !pulp::x86::V3::is_available() || !is_x86_feature_detected!("f16c") {
            return None;
        }
        let tiles = Tiles::new(q8, width, |tile: &mut Tile, row, scale, weights| {
            tile.scales[row / 8][row % 8] = scale;
            for (column, pair) in tile.weights.iter_mut().zip(weights.as_chunks().0) {
                column[row / 8][row % 8] = *pair;
            }
        });
        tiles.map(Self)
    }

    /// Multiplies each row of `input` by the matrix.
    pub fn apply(&self, input: &[f32]) -> Vec<f32> {
        // SAFETY: `new` saw that the processor has the features.
        let input = unsafe { round(input) };
        // SAFETY: as above.
        self.0.product(input.len(), |tiles, out| unsafe { multiply_band(tiles, &input, out) })
    }
}

#[target_feature(enable = "avx2,fma")]
fn round(input: &[f32]) -> Vec<Input> {
    let mut rounded = Vec::with_capacity(input.len() / BLOCK);
    for block in input.as_chunks::<BLOCK>().0 {
        // The bits of positive floats are in the floats' order, and compare faster.
        let largest = f32::from_bits(block.iter().fold(0, |most, x| x.abs().to_bits().max(most)));
        let scale = (largest / f32::from(i16::MAX)).max(f32::MIN_POSITIVE);
        let mut whole: [__m256i; 4] = cast(*block);
        for eight in &mut whole {
            *eight = _mm256_cvtps_epi32(_mm256_mul_ps(cast(*eight), _mm256_set1_ps(scale.recip())));
        }
        let narrow = |a, b| _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi32(a, b));
        let pairs = cast([narrow(whole[0], whole[1]), narrow(whole[2], whole[3])]);
        rounded.push(Input { scale, pairs });
    }
    rounded
}

#[target_feature(enable = "avx2,fma,f16c")]
fn multiply_band(tiles: &[Tile], input: &[Input], out: &mut [[f32; TILE_ROWS]]) {
    for (input, out) in input.chunks(4 * tiles.len()).zip(out.chunks_mut(4)) {
        match out.len() {
            1 => multiply_rows::<1>(tiles, input, out),
            2 => multiply_rows::<2>(tiles, input, out),
            3 => multiply_rows::<3>(tiles, input, out),
            _ => multiply_rows::<4>(tiles, input, out),
        }
    }
}

/// Keeps the sums of `ROWS` rows of the input in registers, so that they share each load.
#[target_feature(enable = "avx2,fma,f16c")]
fn multiply_rows<const ROWS: usize>(tiles: &[Tile], input: &[Input], out: &mut [[f32; TILE_ROWS]]) {
    let mut totals = [[_mm256_setzero_ps(); 2]; ROWS];
    for (block, tile) in tiles.iter().enumerate() {
        let input: [&Input; ROWS] = std::array::from_fn(|row| &input[row * tiles.len() + block]);
        let mut sums = [[_mm256_setzero_si256(); 2]; ROWS];
        for (pair, [low, high]) in tile.weights.iter().enumerate() {
            let weights = [_mm256_cvtepi8_epi16(cast(*low)), _mm256_cvtepi8_epi16(cast(*high))];
            for (sums, input) in sums.iter_mut().zip(input) {
                let factors = _mm256_set1_epi32(input.pairs[pair]);
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(weights, factors));
                }
            }
        }
        for half in 0..2 {
            let scales = _mm256_cvtph_ps(cast(tile.scales[half]));
            for row in 0..ROWS {
                let scales = _mm256_mul_ps(scales, _mm256_set1_ps(input[row].scale));
                let sums = _mm256_cvtepi32_ps(sums[row][half]);
                totals[row][half] = _mm256_fmadd_ps(sums, scales, totals[row][half]);
            }
        }
    }
    for (out, totals) in out.iter_mut().zip(totals) {
        *out = cast(totals);
    }
}
