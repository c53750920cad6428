//! Reads a versioned JSON file.

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// What a file says that it is.
pub(super) struct Format {
    pub name: &'static str,
    pub version: u32,
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

impl Format {
    /// The file's content, or what is wrong with it, in words that follow its name.
    pub fn read<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, String> {
        // An editor may have saved it with a byte order mark.
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed {
            return Err("is damaged: it is not UTF-8".to_owned());
        }
        let damaged = |error| format!("is damaged: {error}");
        let Header { format, version } = serde_json::from_str(&text).map_err(damaged)?;
        if format != self.name {
            return Err(format!("has the format {format:?}, not {:?}", self.name));
        }
        if version != self.version {
            return Err(format!("has version {version}, and this AXON reads {}", self.version));
        }
        serde_json::from_str(&text).map_err(damaged)
    }
}
