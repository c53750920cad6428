//! Turns files into text that quotes can be checked against.

#[cfg(feature = "pdf")]
mod pdf;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::{error, fmt};

use axon_core::value::{Media, Source, Text};
use encoding_rs::UTF_8;

/// The most that one input may have.
const MAX_MIB: u64 = 64;
const MAX_BYTES: u64 = MAX_MIB << 20;
pub(crate) const PDF: &str = "application/pdf";

/// Why a file could not be read.
pub struct DocumentError {
    name: String,
    cause: Cause,
}

enum Cause {
    Io(io::Error),
    /// Larger than this many MiB.
    TooLarge(u64),
    /// A kind of file that holds no plain text.
    Binary(&'static str),
    Encoding(&'static str),
    #[cfg(feature = "pdf")]
    Pdf(pdf::Failure),
}

impl DocumentError {
    /// Whether there is no such file.
    pub fn is_not_found(&self) -> bool {
        matches!(&self.cause, Cause::Io(error) if error.kind() == io::ErrorKind::NotFound)
    }
}

/// The same as `Display`, since `main` and `unwrap` print it.
impl fmt::Debug for DocumentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl fmt::Display for DocumentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot read `{}`: ", self.name)?;
        match &self.cause {
            Cause::Io(error) => error.fmt(f),
            Cause::TooLarge(most) => write!(f, "it is larger than the limit of {most} MiB"),
            Cause::Binary(kind) => write!(f, "it is {kind}; save it as UTF-8 text"),
            Cause::Encoding(name) => write!(f, "it is not valid {name}; save it as UTF-8 text"),
            #[cfg(feature = "pdf")]
            Cause::Pdf(failure) => failure.fmt(f),
        }
    }
}

impl error::Error for DocumentError {}

/// Reads a text file: UTF-8, or UTF-16 with a byte order mark. Every line end becomes `\n`.
pub fn read_text(path: &Path) -> Result<String, DocumentError> {
    read_text_within(path, MAX_MIB)
}

/// Like [`read_text`], with another limit on the file's size.
pub fn read_text_within(path: &Path, most_mib: u64) -> Result<String, DocumentError> {
    (read_bytes(path, most_mib).and_then(|bytes| decode(&bytes).map(Into::into)))
        .map_err(|cause| DocumentError { name: path.display().to_string(), cause })
}

/// Reads text, a PDF or an image, as a source named by the path.
pub fn read_file(path: &Path) -> Result<Text, DocumentError> {
    read_file_as(&path.display().to_string(), path)
}

/// Like [`read_file`], as a source of this name.
pub fn read_file_as(name: &str, path: &Path) -> Result<Text, DocumentError> {
    match read_bytes(path, MAX_MIB) {
        Ok(bytes) => read(name, bytes),
        Err(cause) => Err(DocumentError { name: name.into(), cause }),
    }
}

/// Reads text, a PDF or an image. The bytes tell which, not the name.
pub fn read(name: &str, bytes: Vec<u8>) -> Result<Text, DocumentError> {
    let mut source = Source::named(name);
    let text =
        contents(bytes, &mut source).map_err(|cause| DocumentError { name: name.into(), cause })?;
    Ok(text.placed(Arc::new(source), 0))
}

fn contents(bytes: Vec<u8>, source: &mut Source) -> Result<Text, Cause> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Cause::TooLarge(MAX_MIB));
    }
    let Some(media_type) = media_type(&bytes) else {
        return Ok(Text::from(&*decode(&bytes)?));
    };
    let text = match media_type {
        #[cfg(feature = "pdf")]
        PDF => pdf::text(&bytes, &mut source.pages).map_err(Cause::Pdf)?.into(),
        _ => Text::default(),
    };
    source.media = Some(Media { media_type, bytes: bytes.into() });
    Ok(text)
}

fn read_bytes(path: &Path, most_mib: u64) -> Result<Vec<u8>, Cause> {
    let most = most_mib << 20;
    let file = File::open(path).map_err(Cause::Io)?;
    let size = file.metadata().map_err(Cause::Io)?.len();
    if size > most {
        return Err(Cause::TooLarge(most_mib));
    }
    // A pipe has no size to check beforehand.
    let mut bytes = Vec::with_capacity(size as usize);
    let read = file.take(most + 1).read_to_end(&mut bytes).map_err(Cause::Io)?;
    if read as u64 > most { Err(Cause::TooLarge(most_mib)) } else { Ok(bytes) }
}

pub(crate) fn media_type(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] if bytes.contains(&0) => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        _ if bytes
            .strip_prefix(b"\xEF\xBB\xBF")
            .unwrap_or(bytes)
            .trim_ascii_start()
            .starts_with(b"%PDF-") =>
        {
            PDF
        }
        _ => return None,
    })
}

fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Cause> {
    let (text, encoding, malformed) = UTF_8.decode(bytes);
    match bytes {
        [b'P', b'K', 3, 4, ..] => {
            Err(Cause::Binary("a zip archive, such as a .docx or .xlsx file"))
        }
        _ if media_type(bytes).is_some() => Err(Cause::Binary("a PDF or an image")),
        _ if text.contains('\0') => {
            Err(Cause::Binary("a binary file, or UTF-16 with no byte order mark"))
        }
        _ if malformed => Err(Cause::Encoding(encoding.name())),
        _ if text.contains('\r') => Ok(text.replace("\r\n", "\n").replace('\r', "\n").into()),
        _ => Ok(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(bytes: &[u8]) -> String {
        read("a.txt", bytes.into()).unwrap_err().to_string()
    }

    #[test]
    fn text_reads_the_same_however_it_was_saved() {
        let utf16 = || "\u{feff}Zoë\r\npays".encode_utf16();
        for bytes in [
            "Zoë\npays".into(),
            "\u{feff}Zoë\r\npays".into(),
            "Zoë\rpays".into(),
            utf16().flat_map(u16::to_le_bytes).collect(),
            utf16().flat_map(u16::to_be_bytes).collect(),
        ] {
            let text = read("a.txt", bytes).unwrap();
            assert_eq!((text.as_str(), &*text.origin().unwrap().0.name), ("Zoë\npays", "a.txt"));
        }
    }

    #[test]
    fn what_is_not_text_is_refused_with_its_cause() {
        assert_eq!(
            failure(b"Zo\xEB"),
            "cannot read `a.txt`: it is not valid UTF-8; save it as UTF-8 text"
        );
        assert!(failure(b"Z\0o\0").contains("UTF-16 with no byte order mark"));
        assert!(failure(b"PK\x03\x04").contains(".docx"));
    }

    #[test]
    fn an_image_is_known_by_its_bytes() {
        let text = read("a.txt", b"\x89PNG\r\n\x1a\n".into()).unwrap();
        assert_eq!((text.as_str(), text.media().unwrap().media_type), ("", "image/png"));
    }

    #[test]
    fn a_missing_or_oversized_file_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.txt");
        assert!(read_file(&path).unwrap_err().is_not_found());
        File::create(&path).unwrap().set_len(MAX_BYTES + 1).unwrap();
        assert!(read_text(&path).unwrap_err().to_string().contains("64 MiB"));
    }
}
