//! The bytes that a JSON string cannot hold as they are.

/// The position of the first quote mark, backslash or control character.
///
/// Every prompt and reply passes through here. serde_json writes a byte at a time, which for a
/// document is most of the cost of a call; the compiler turns this into vector instructions.
#[inline]
pub(crate) fn find(bytes: &[u8]) -> Option<usize> {
    let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    let (blocks, rest) = bytes.as_chunks::<16>();
    for (index, block) in blocks.iter().enumerate() {
        let mut marks = [0; 16];
        for (mark, &byte) in marks.iter_mut().zip(block) {
            *mark = if is_special(byte) { 0xff } else { 0 };
        }
        let marks = u128::from_le_bytes(marks);
        if marks != 0 {
            return Some(index * 16 + marks.trailing_zeros() as usize / 8);
        }
    }
    rest.iter().position(|&byte| is_special(byte)).map(|at| blocks.len() * 16 + at)
}
