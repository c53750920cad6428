//! Notices a string that copies the prompt's outline of the reply.
//!
//! Shown `"claim": the answer that the quote gives`, a very small model writes those words as its
//! claim. The executor rejects them, and a greedy model then writes them again.

use memchr::memmem::{find, rfind};

const OPENING: &[u8] = b"\": \"";

/// Where the reply's last string starts, if it is finished and `prompt`, which is in lower case,
/// has its words under the same key with no quote marks around them.
pub fn start(reply: &[u8], prompt: &[u8]) -> Option<usize> {
    let key_end = rfind(reply, OPENING)?;
    let key_start = memchr::memrchr(b'"', &reply[..key_end])?;
    let start = key_end + OPENING.len();
    let words = &reply[start..start + memchr::memchr(b'"', &reply[start..])?];
    let words = words.strip_suffix(b".").unwrap_or(words);
    let outline = [&reply[key_start..start - 1], words].concat().to_ascii_lowercase();
    // One word may be a number or a literal of JSON among the inputs.
    (words.trim_ascii().contains(&b' ') && find(prompt, &outline).is_some()).then_some(start)
}
