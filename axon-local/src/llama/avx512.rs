//! An 8-bit matrix laid out for AVX-512 VNNI, which multiplies 64 pairs of bytes at once.
//!
//! The input is rounded to 8 bits too, with a scale for each block.

use std::arch::x86_64::*;

use half::f16;
use pulp::cast;

use super::linear::BLOCK;
use super::tiles::Tiles;

/// The rows that are multiplied together: two vectors of sums.
const TILE_ROWS: usize = 32;
/// The rows of the input that share each load of a weight.
const GROUP: usize = 6;
/// Added to each weight, as the instruction wants one of its factors unsigned.
const OFFSET: u8 = 128;
/// How many tiles ahead to fetch from memory.
const AHEAD: usize = 4;

/// One block of each of 32 rows.
#[derive(Clone, Default)]
#[repr(align(64))]
struct Tile {
    scales: [[f16; 16]; 2],
    /// For each four columns, each half of the rows, and each row: its four weights.
    weights: [[[[u8; 4]; 16]; 2]; BLOCK / 4],
}

/// One block of a row of the input.
struct Input {
    scale: f32,
    /// What a sum starts from, so that [`OFFSET`] cancels.
    start: i32,
    fours: [i32; BLOCK / 4],
}

/// A matrix. One exists only on a processor with AVX-512 and VNNI.
pub struct Matrix(Tiles<Tile, TILE_ROWS>);

impl Matrix {
    /// Rearranges Q8_0 rows that are `width` long, if the processor and their number allow it.
    pub fn new(q8: &[u8], width: usize) -> Option<Self> {
        if !is_x86_feature_detected!("avx512f") || !is_x86_feature_detected!("avx512vnni") {
            return None;
        }
        let tiles = Tiles::new(q8, width, |tile: &mut Tile, row, scale, weights| {
            tile.scales[row / 16][row % 16] = scale;
            for (column, four) in tile.weights.iter_mut().zip(weights.as_chunks().0) {
                let four = u32::from_ne_bytes(*four) ^ u32::from_ne_bytes([OFFSET; 4]);
                column[row / 16][row % 16] = four.to_ne_bytes();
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

#[target_feature(enable = "avx512f")]
fn round(input: &[f32]) -> Vec<Input> {
    let mut rounded = Vec::with_capacity(input.len() / BLOCK);
    for block in input.as_chunks::<BLOCK>().0 {
        let [low, high]: [__m512; 2] = cast(*block);
        let largest = _mm512_reduce_max_ps(_mm512_max_ps(_mm512_abs_ps(low), _mm512_abs_ps(high)));
        let scale = (largest / f32::from(i8::MAX)).max(f32::MIN_POSITIVE);
        let whole = |half| _mm512_cvtps_epi32(_mm512_mul_ps(half, _mm512_set1_ps(scale.recip())));
        let (low, high) = (whole(low), whole(high));
        let sum = _mm512_reduce_add_epi32(_mm512_add_epi32(low, high));
        let fours = cast([_mm512_cvtsepi32_epi8(low), _mm512_cvtsepi32_epi8(high)]);
        rounded.push(Input { scale, start: sum.wrapping_mul(-i32::from(OFFSET)), fours });
    }
    rounded
}

#[target_feature(enable = "avx512f,avx512vnni")]
fn multiply_band(tiles: &[Tile], input: &[Input], out: &mut [[f32; TILE_ROWS]]) {
    for (input, out) in input.chunks(GROUP * tiles.len()).zip(out.chunks_mut(GROUP)) {
        match out.len() {
            1 => multiply_rows::<1>(tiles, input, out),
            2 => multiply_rows::<2>(tiles, input, out),
            3 => multiply_rows::<3>(tiles, input, out),
            4 => multiply_rows::<4>(tiles, input, out),
            5 => multiply_rows::<5>(tiles, input, out),
            _ => multiply_rows::<GROUP>(tiles, input, out),
        }
    }
}

/// Keeps the sums of `ROWS` rows of the input in registers, so that they share each load.
#[target_feature(enable = "avx512f,avx512vnni")]
fn multiply_rows<const ROWS: usize>(tiles: &[Tile], input: &[Input], out: &mut [[f32; TILE_ROWS]]) {
    let rows: [&[Input]; ROWS] =
        std::array::from_fn(|row| &input[row * tiles.len()..][..tiles.len()]);
    let mut totals = [[_mm512_setzero_ps(); 2]; ROWS];
    for (block, tile) in tiles.iter().enumerate() {
        let ahead = std::ptr::from_ref(tile).wrapping_add(AHEAD).cast::<i8>();
        for line in (0..size_of::<Tile>()).step_by(64) {
            _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_add(line));
        }
        let mut sums = [[_mm512_setzero_si512(); 2]; ROWS];
        for row in 0..ROWS {
            sums[row] = [_mm512_set1_epi32(rows[row][block].start); 2];
        }
        for (four, weights) in tile.weights.iter().enumerate() {
            for row in 0..ROWS {
                let factors = _mm512_set1_epi32(rows[row][block].fours[four]);
                for (sum, weights) in sums[row].iter_mut().zip(weights) {
                    *sum = _mm512_dpbusd_epi32(*sum, cast(*weights), factors);
                }
            }
        }
        for half in 0..2 {
            let scales = _mm512_cvtph_ps(cast(tile.scales[half]));
            for row in 0..ROWS {
                let scales = _mm512_mul_ps(scales, _mm512_set1_ps(rows[row][block].scale));
                let sums = _mm512_cvtepi32_ps(sums[row][half]);
                totals[row][half] = _mm512_fmadd_ps(sums, scales, totals[row][half]);
            }
        }
    }
    for (out, totals) in out.iter_mut().zip(totals) {
        *out = cast(totals);
    }
}
