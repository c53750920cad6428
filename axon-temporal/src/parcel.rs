//! Messages as Temporal carries them: whole or, if they are large, by reference.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axon_runtime::digest::digest_bytes;
use axon_runtime::files::write_atomically;
use axon_runtime::{Error, ErrorKind};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// Temporal takes 2 MiB, with its own wrapping.
const MOST_BYTES: usize = 2_000_000;
/// Where there is a folder, a larger message goes there, and the history stays small.
const STORED_FROM_BYTES: usize = 32 << 10;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parcel {
    Whole(Json),
    /// The name of a file in the payload folder, which is the digest of its content.
    Stored(String),
}

impl Parcel {
    /// What it adds to a history.
    pub fn bytes(&self) -> usize {
        serde_json::to_vec(self).map_or(0, |json| json.len())
    }
}

/// Packs and unpacks parcels. A file never changes, so a workflow may read one at every replay.
#[derive(Clone, Default)]
pub struct Post {
    folder: Option<Arc<Path>>,
}

impl Post {
    pub fn through(folder: PathBuf) -> Self {
        Self { folder: Some(folder.into()) }
    }

    /// `what` names the message for an error.
    pub fn pack(&self, message: Json, what: &str) -> Result<Parcel, Error> {
        let json = message.to_string();
        match &self.folder {
            Some(folder) if json.len() >= STORED_FROM_BYTES => {
                let name = digest_bytes(json.as_bytes());
                let path = folder.join(&name);
                if !path.exists() {
                    write_atomically(&path, json.as_bytes()).map_err(|why| fault(&path, &why))?;
                }
                Ok(Parcel::Stored(name))
            }
            _ if json.len() > MOST_BYTES => Err(Error::new(
                ErrorKind::Input,
                format!(
                    "{what} would take {} bytes, and Temporal carries {MOST_BYTES}; {FOLDER_ADVICE}",
                    json.len()
                ),
            )),
            _ => Ok(Parcel::Whole(message)),
        }
    }

    pub fn unpack(&self, parcel: Parcel) -> Result<Json, Error> {
        let (name, folder) = match (parcel, &self.folder) {
            (Parcel::Whole(message), _) => return Ok(message),
            (Parcel::Stored(name), Some(folder)) => (name, folder),
            (Parcel::Stored(_), None) => {
                let message = format!("a value came by reference; {FOLDER_ADVICE}");
                return Err(Error::new(ErrorKind::Setup, message));
            }
        };
        let path = folder.join(name.replace(|c: char| !c.is_ascii_hexdigit(), "_"));
        let json = fs::read(&path).map_err(|why| fault(&path, &why))?;
        if digest_bytes(&json) != name {
            return Err(fault(&path, &"it is damaged; delete it, and run again"));
        }
        serde_json::from_slice(&json).map_err(|why| fault(&path, &why))
    }
}

pub const FOLDER_ADVICE: &str = "give the caller and every worker one shared folder, with \
    `--payload-folder` or `Temporal::with_payload_folder`";

fn fault(path: &Path, why: &dyn std::fmt::Display) -> Error {
    Error::new(ErrorKind::Storage, format!("payload {}: {why}", path.display()))
}
