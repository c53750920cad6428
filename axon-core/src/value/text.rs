//! Text that remembers where it came from.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arcstr::Substr;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::ir::Standing;

/// Shared text, with its standing and, unless a model wrote it, its place in a source.
#[derive(Clone, Default)]
pub struct Text {
    text: Substr,
    standing: Standing,
    /// The source, and the byte of it at which this text starts.
    origin: Option<(Arc<Source>, usize)>,
}

/// Something that quotes may come from: an argument of a run, or a tool's result.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Source {
    /// The name of the file, parameter or tool. Empty until the text is given to a run.
    pub name: String,
    /// Each page's number and first byte, in order; empty if it has no pages.
    pub pages: Vec<(u32, usize)>,
    /// The PDF or image itself.
    pub media: Option<Media>,
}

/// A PDF or an image.
#[derive(Clone, PartialEq, Eq)]
pub struct Media {
    /// Such as `application/pdf` or `image/png`.
    pub media_type: &'static str,
    /// The file's bytes.
    pub bytes: Arc<[u8]>,
}

impl Source {
    /// A source of plain text.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The page that holds a byte.
    pub fn page_at(&self, byte: usize) -> Option<u32> {
        let after = self.pages.partition_point(|&(_, start)| start <= byte);
        Some(self.pages.get(after.checked_sub(1)?)?.0)
    }
}

impl Text {
    /// The text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The text, shared.
    pub fn shared(&self) -> &Substr {
        &self.text
    }

    /// How it came about.
    pub fn standing(&self) -> Standing {
        self.standing
    }

    /// Its source, and the byte of that at which it starts.
    pub fn origin(&self) -> Option<(&Arc<Source>, usize)> {
        self.origin.as_ref().map(|(source, start)| (source, *start))
    }

    /// The PDF or image that it is the text of.
    pub fn media(&self) -> Option<&Media> {
        self.origin.as_ref()?.0.media.as_ref()
    }

    /// The same text with a standing at least this bad.
    #[must_use]
    pub fn tainted(mut self, standing: Standing) -> Self {
        self.standing = self.standing.max(standing);
        self
    }

    /// The same text, as the part of a source that starts at this byte.
    #[must_use]
    pub fn placed(mut self, source: Arc<Source>, start: usize) -> Self {
        self.origin = Some((source, start));
        self
    }

    /// A part that keeps its place. `None` if the range is not on character boundaries.
    pub fn slice(&self, range: Range<usize>) -> Option<Self> {
        let part = self.text.get(range.clone())?;
        Some(Self {
            text: self.text.substr_from(part),
            standing: self.standing,
            origin: self.origin.clone().map(|(source, start)| (source, start + range.start)),
        })
    }

    /// The pages of a whole source, each with its number, without the space around it.
    pub fn pages(&self) -> impl Iterator<Item = (u32, Self)> {
        let pages = self.origin.as_ref().map_or(&[][..], |(source, _)| &source.pages);
        let ends = pages.iter().skip(1).map(|&(_, start)| start).chain([self.text.len()]);
        pages.iter().zip(ends).filter_map(|(&(number, start), end)| {
            let length = self.text.get(start..end)?.trim_end().len();
            Some((number, self.slice(start..start + length)?))
        })
    }

    /// Parts of at most `size` characters, each sharing up to `overlap` with the one before.
    /// A part ends at a paragraph, line, sentence or word if its second half has one.
    pub fn chunks(&self, size: usize, overlap: usize) -> Result<Vec<Self>, String> {
        if overlap >= size {
            return Err(format!("the overlap ({overlap}) must be less than the size ({size})"));
        }
        // A part is text alone: sending the whole PDF with each would defeat the purpose.
        let mut whole = self.clone();
        if let Some((source, _)) = &mut whole.origin
            && source.media.is_some()
        {
            if self.text.trim().is_empty() {
                return Err(format!("`{}` has no text to cut into chunks", source.name));
            }
            Arc::make_mut(source).media = None;
        }
        let mut chunks = Vec::new();
        let mut start = 0;
        while start < self.text.len() {
            let rest = &self.text[start..];
            let length = chunk_length(rest, size, overlap);
            chunks.extend(whole.slice(start..start + length));
            if length == rest.len() {
                break;
            }
            let shared = rest[..length].char_indices().rev().take(overlap).last();
            start += shared.map_or(length, |(at, _)| at);
        }
        Ok(chunks)
    }
}

/// The bytes in the chunk that starts `text`. Unless it is the last, it is longer than `overlap`.
fn chunk_length(text: &str, size: usize, overlap: usize) -> usize {
    let byte_of = |characters| text.char_indices().nth(characters).map(|(at, _)| at);
    let (Some(least), Some(most)) = (byte_of(overlap + (size - overlap) / 2), byte_of(size)) else {
        return text.len();
    };
    ["\n\n", "\r\n\r\n", "\n", ". ", " "]
        .iter()
        .find_map(|gap| Some(least + text[least..most].rfind(gap)? + gap.len()))
        .unwrap_or(most)
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl From<Substr> for Text {
    fn from(text: Substr) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Substr::from(text).into()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Substr::from(text).into()
    }
}

/// Texts are equal if they read the same, wherever they came from.
impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.media() == other.media()
    }
}

impl Eq for Text {}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Media {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} bytes)", self.media_type, self.bytes.len())
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_cover_the_text_and_keep_their_place() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let pieces = ["é", "word", " ", "\n", ". ", "\n\n", "語"];
            let whole: String = (0..rng.usize(0..80)).map(|_| pieces[rng.usize(..7)]).collect();
            let size = rng.usize(1..40);
            let text = Text::from(whole.as_str()).placed(Arc::new(Source::named("doc")), 0);
            let mut covered = 0;
            for chunk in text.chunks(size, rng.usize(..size)).unwrap() {
                let (_, start) = chunk.origin().unwrap();
                assert!(start <= covered && chunk.as_str().chars().count() <= size);
                assert!(whole[start..].starts_with(chunk.as_str()));
                covered = start + chunk.as_str().len();
            }
            assert_eq!(covered, whole.len());
        }
    }

    #[test]
    fn a_chunk_ends_at_a_paragraph_before_a_word() {
        let chunks = Text::from("One two three.\n\nFour five six.").chunks(22, 0).unwrap();
        assert_eq!(chunks, ["One two three.\n\n".into(), "Four five six.".into()]);
    }
}
