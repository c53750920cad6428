//! Keeps paths inside a folder.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::tools::{Declaration, ToolError};

/// The folder that a tool may read, with its links resolved.
pub(super) struct Root(PathBuf);

impl Root {
    /// The folder given in Rust, else the declared one, else the working directory.
    pub fn of(given: Option<&Path>, declaration: &Declaration) -> Result<Self, ToolError> {
        let folder = given.unwrap_or(Path::new(declaration.root.as_deref().unwrap_or(".")));
        match fs::canonicalize(folder) {
            Ok(real) if real.is_dir() => Ok(Self(real)),
            _ => {
                Err(ToolError::unavailable(format!("its root `{}` is no folder", folder.display())))
            }
        }
    }

    /// Where a path really leads, if that is inside the root and nothing on the way is hidden.
    pub fn resolve(&self, path: &str) -> Result<PathBuf, ToolError> {
        let refuse = |why: &str| ToolError::rejected(format!("cannot read `{path}`: {why}"));
        let outside = || refuse("it is outside the tool's root");
        let hidden = || refuse("it is hidden");
        let asked = Path::new(path);
        // Each step is checked before the next is taken, so that no error tells what lies outside.
        let mut real = self.0.clone();
        for step in asked.strip_prefix(&self.0).unwrap_or(asked).components() {
            match step {
                Component::Prefix(_) | Component::RootDir => return Err(outside()),
                step if is_hidden(step) => return Err(hidden()),
                step => real.push(step),
            }
            real = fs::canonicalize(&real).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => refuse("there is no such file"),
                _ => refuse(&error.to_string()),
            })?;
            if real.strip_prefix(&self.0).map_err(|_| outside())?.components().any(is_hidden) {
                return Err(hidden());
            }
        }
        Ok(real)
    }

    /// The names in a resolved folder that may be read, in order; a folder's ends with `/`.
    pub fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if let Some(Ok(real)) = entry.path().to_str().map(|path| self.resolve(path)) {
                let slash = if real.is_dir() { "/" } else { "" };
                names.push(format!("{}{slash}", entry.file_name().display()));
            }
        }
        names.sort();
        Ok(names)
    }
}

fn is_hidden(step: Component<'_>) -> bool {
    matches!(step, Component::Normal(name) if name.as_encoded_bytes().starts_with(b"."))
}
