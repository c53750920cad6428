//! Writes files so that a reader, or a crash, finds the old content or the new and never a part.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Replaces a file's content at once, making its folder if need be. A link is followed, the file
/// keeps its permissions, and what is no regular file, such as `/dev/stdout`, is just written to.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::write(path, content);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let draft = Draft::write(&path, content, existing.map(|existing| existing.permissions()))?;
    fs::rename(&draft.0, &path)
}

/// Makes a file at once, unless it exists. Says whether it did.
pub(crate) fn create_atomically(path: &Path, content: &[u8]) -> io::Result<bool> {
    let draft = Draft::write(path, content, None)?;
    match fs::hard_link(&draft.0, path) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        // Some file systems have no links; there the last writer wins.
        Err(_) => fs::rename(&draft.0, path).map(|()| true),
    }
}

/// A finished file beside its destination, which is removed unless it has been moved there.
struct Draft(PathBuf);

impl Draft {
    fn write(beside: &Path, content: &[u8], mode: Option<fs::Permissions>) -> io::Result<Self> {
        let folder = beside.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder)?;
        let path = folder.join(format!(".{}-{:016x}.tmp", std::process::id(), fastrand::u64(..)));
        let mut file = File::create_new(&path)?;
        let draft = Self(path);
        mode.map(|mode| file.set_permissions(mode)).transpose()?;
        file.write_all(content)?;
        file.sync_all()?;
        Ok(draft)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// Does file work off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other)?
}
