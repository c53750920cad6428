//! What the x86 kernels share: a matrix cut into bands of `ROWS` rows, and each band into a tile
//! for each block of columns.

use half::f16;

use super::linear::{BLOCK, BLOCK_BYTES};
use crate::math::side_by_side;

pub struct Tiles<T, const ROWS: usize> {
    tiles: Vec<T>,
    /// The blocks in a row.
    blocks: usize,
}

impl<T: Clone + Default + Sync, const ROWS: usize> Tiles<T, ROWS> {
    /// Rearranges Q8_0 rows that are `width` long, if they fill whole bands. `place` puts one
    /// row's scale and weights into a tile.
    pub fn new(
        q8: &[u8],
        width: usize,
        place: impl Fn(&mut T, usize, f16, &[u8; BLOCK]),
    ) -> Option<Self> {
        let blocks = width / BLOCK;
        let band = ROWS * blocks * BLOCK_BYTES;
        if !q8.len().is_multiple_of(band) {
            return None;
        }
        let mut tiles = vec![T::default(); q8.len() / band * blocks];
        for (tiles, band) in tiles.chunks_mut(blocks).zip(q8.chunks(band)) {
            for (row, stored) in band.as_chunks::<BLOCK_BYTES>().0.chunks(blocks).enumerate() {
                for (tile, [low, high, weights @ ..]) in tiles.iter_mut().zip(stored) {
                    place(tile, row, f16::from_le_bytes([*low, *high]), weights);
                }
            }
        }
        Some(Self { tiles, blocks })
    }

    /// The product with an input of this many blocks. `multiply` fills in one band's part of it.
    pub fn product(
        &self,
        input_blocks: usize,
        multiply: impl Fn(&[T], &mut [[f32; ROWS]]) + Sync,
    ) -> Vec<f32> {
        let (rows, bands) = (input_blocks / self.blocks, self.tiles.len() / self.blocks);
        side_by_side(bands, rows, ROWS, |band, out| {
            multiply(&self.tiles[band * self.blocks..][..self.blocks], out.as_chunks_mut().0);
        })
    }
}
