//! The output: a JSON line for each row. It is written beside its file, and replaces that only when
//! it is whole.

use std::fs::{self, File, TryLockError};
use std::io::{self, LineWriter, Write};
use std::path::{Path, PathBuf};

use axon::{Row, Value};
use serde_json::{Map, Value as Json, json};

use super::columns::Label;
use super::suffixed;
use crate::failure::{Failure, Outcome};
use crate::terminal;

/// The keys of a line that no kept column may have.
pub const OWN_KEYS: [&str; 4] = ["row", "result", "error", "warnings"];

pub struct Output {
    lines: LineWriter<File>,
    path: PathBuf,
    /// `None` if lines go straight to a pipe or a device.
    draft: Option<PathBuf>,
}

/// Whether a path leads to a pipe or a device, which is gone through only once.
pub fn is_stream(path: &Path) -> bool {
    let is_device = ["/dev/stdin", "/dev/stdout", "/dev/fd"].iter().any(|d| path.starts_with(d));
    is_device || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Where the lines are until the last is written.
pub fn draft_of(path: &Path) -> PathBuf {
    suffixed(&target_of(path), ".partial")
}

/// A link is followed, and not replaced.
fn target_of(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

impl Output {
    pub fn create(path: &Path) -> Outcome<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if path.is_dir() || path == Path::new("-") || extension == "csv" || extension == "xlsx" {
            return Err(Failure::usage("the output is a file of JSON Lines, such as out.jsonl"));
        }
        let draft = (!is_stream(path)).then(|| draft_of(path));
        let file = match &draft {
            Some(draft) => begin(draft, path),
            None => File::options().append(true).open(path),
        };
        let lines = LineWriter::new(file.map_err(|why| failure(path, &why))?);
        Ok(Self { lines, path: path.to_owned(), draft })
    }

    pub fn write(&mut self, row: &Row<Label, Value>) -> Outcome {
        let mut line = Map::from_iter([("row".into(), row.label.row.into())]);
        line.extend(row.label.kept.clone());
        match &row.result {
            Ok(value) => line.insert("result".into(), value.to_json()),
            Err(error) => {
                let (kind, step) = (error.kind(), Some(error.step()).filter(|s| !s.is_empty()));
                let error = json!({ "kind": kind, "step": step, "message": error.to_string() });
                line.insert("error".into(), error)
            }
        };
        if !row.warnings.is_empty() {
            // Steps end in any order, and a line must not depend on that.
            let mut warnings: Vec<_> = row.warnings.iter().map(ToString::to_string).collect();
            warnings.sort_unstable();
            line.insert("warnings".into(), warnings.into());
        }
        let line = terminal::escaped(&Json::Object(line).to_string()) + "\n";
        self.lines.write_all(line.as_bytes()).map_err(|why| failure(&self.path, &why))
    }

    pub fn finish(mut self) -> Outcome {
        let finished = self.lines.flush().and_then(|()| {
            let Some(draft) = &self.draft else { return Ok(()) };
            self.lines.get_ref().sync_all()?;
            fs::rename(draft, target_of(&self.path))
        });
        finished.map_err(|why| failure(&self.path, &why))
    }
}

/// An empty draft, locked for as long as it is open, with the permissions of what it will replace.
fn begin(draft: &Path, path: &Path) -> io::Result<File> {
    draft.parent().map(fs::create_dir_all).transpose()?;
    let file = File::options().write(true).create(true).truncate(false).open(draft)?;
    // Where a file system has no locks, the batch goes on without.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        return Err(io::Error::other("another batch is writing it"));
    }
    file.set_len(0)?;
    if let Ok(earlier) = fs::metadata(path) {
        file.set_permissions(earlier.permissions())?;
    }
    Ok(file)
}

fn failure(path: &Path, why: &io::Error) -> Failure {
    Failure::new(format_args!("cannot write `{}`: {why}", path.display()))
}
