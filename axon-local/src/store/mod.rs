//! Where weights come from: the cache, else a folder or the hub, by way of the cache.

mod cache;
mod hub;
pub mod progress;

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{env, fs};

use axon_runtime::model::{ModelError, ModelFault};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::cache::Contents;
use self::cache::Entry;
pub use self::hub::{Download, is_plain_name};
use self::hub::{Hub, Repository};
use crate::OrFault;

/// Says whether anyone still waits for the model.
pub type Wanted<'a> = &'a mut dyn FnMut() -> bool;

pub fn go_on(wanted: Wanted) -> Result<(), ModelError> {
    wanted().then_some(()).ok_or_else(|| ModelError::new(ModelFault::Setup, "cancelled"))
}

/// A model's name, and where to look for it.
#[derive(Clone)]
pub struct Store {
    pub model: PathBuf,
    pub cache_dir: Option<PathBuf>,
    pub hub: Hub,
}

/// A kind of model, as what the cache keeps of one besides its weights.
pub trait Kind: Serialize + DeserializeOwned {
    /// Fetches the files of such a model.
    fn download(download: &mut Download<'_>) -> Result<(), ModelError>;

    /// Makes the cache's contents from a folder of them.
    fn convert(folder: &Path, wanted: Wanted) -> Result<Contents<Self>, ModelError>;
}

pub fn read_text(path: &Path) -> Result<String, ModelError> {
    let text = fs::read_to_string(path).or_setup(format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

impl Store {
    pub fn from_env(model: &Path) -> Self {
        let cache_dir = (env::var_os("AXON_CACHE_DIR").filter(|dir| !dir.is_empty()))
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("axon")));
        Self { model: model.to_owned(), cache_dir, hub: Hub::from_env() }
    }

    /// What the cache has of the model, which is put there first if need be.
    pub fn contents<K: Kind>(&self, wanted: Wanted) -> Result<Contents<K>, ModelError> {
        let cache_dir = (self.cache_dir.as_ref().ok_or("set AXON_CACHE_DIR"))
            .or_setup("this user has no cache folder")?;
        if self.model.is_dir() {
            let folder = self.model.canonicalize().or_setup("cannot open the folder")?;
            let stamp = stamp(&folder).or_setup("cannot list the folder")?;
            let entry = Entry::new(cache_dir, &folder.to_string_lossy(), stamp);
            return entry.get_or_make(wanted, |wanted| K::convert(&folder, wanted));
        }
        let repository = (self.model.to_str().and_then(Repository::parse))
            .ok_or("nor is it a name on the hub, which looks like `owner/name`")
            .or_setup("there is no such folder")?;
        let entry = Entry::new(cache_dir, &repository.name, repository.revision.clone());
        entry.get_or_make(wanted, |wanted| {
            self.hub.download::<K>(&repository, &entry.scratch(), wanted)?;
            let contents = K::convert(&entry.scratch(), wanted);
            if contents.is_err() && wanted() {
                // The files may be damaged, and would be taken for good next time.
                let _ = fs::remove_dir_all(entry.scratch());
            }
            contents
        })
    }
}

/// Text that changes when one of a model's files does.
fn stamp(folder: &Path) -> std::io::Result<String> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|e| e == "json" || e == "jinja" || e == "safetensors") {
            let file = fs::metadata(&path)?;
            let modified = file.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
            files.push(format!("{} {} {}", path.display(), file.len(), modified.as_nanos()));
        }
    }
    files.sort();
    Ok(files.join("\n"))
}
