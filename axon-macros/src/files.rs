//! Reading `.axon` files, and having cargo rebuild when one changes.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use axon_core::Loader;
use axon_core::syntax::MAX_SOURCE_BYTES;
use proc_macro2::TokenStream;
use quote::quote;

/// A loader that remembers what it read.
pub struct Files {
    base: PathBuf,
    read: Vec<PathBuf>,
}

impl Files {
    pub fn beside_manifest() -> Self {
        let base = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into();
        Self { base, read: Vec::new() }
    }

    /// Items that make each file read a dependency of the user's crate. They leave no bytes in it.
    pub fn tracking(&self) -> TokenStream {
        let paths = self.read.iter().filter_map(|path| path.to_str());
        quote!(#(const _: &[::core::primitive::u8] = ::core::include_bytes!(#paths);)*)
    }

    fn text(&mut self, path: &Path) -> io::Result<String> {
        let (path, mut bytes) = (std::path::absolute(self.base.join(path))?, Vec::new());
        File::open(&path)?.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_SOURCE_BYTES {
            let limit = MAX_SOURCE_BYTES >> 20;
            return Err(io::Error::other(format!("it is larger than the limit of {limit} MiB")));
        }
        self.read.push(path);
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Ok(text.into_owned()),
            (_, encoding, _) => {
                let name = encoding.name();
                Err(io::Error::other(format!("it is not valid {name}; save it as UTF-8 text")))
            }
        }
    }
}

impl Loader for Files {
    fn read(&mut self, path: &Path) -> Result<String, String> {
        self.text(path).map_err(|error| error.to_string())
    }
}
