//! The files of a folder as rows, in the order of their paths.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::{DirEntry, WalkBuilder};

use super::columns::{Cell, Columns, listed};
use super::input::Records;
use crate::failure::{Failure, Outcome};

pub fn records(folder: &Path, own: HashSet<PathBuf>, columns: &Arc<Columns>) -> Outcome<Records> {
    let at = parameter(columns)?;
    let (root, columns) = (folder.to_owned(), columns.clone());
    let is_own = move |path: &Path| fs::canonicalize(path).is_ok_and(|path| own.contains(&path));
    let walk = (WalkBuilder::new(folder).standard_filters(false).hidden(true))
        .sort_by_file_name(Ord::cmp)
        .build();
    let records = walk.filter_map(move |entry| {
        let path = match entry {
            Ok(entry) if !is_document(&entry) || is_own(entry.path()) => return None,
            Ok(entry) => entry.into_path(),
            Err(why) => return Some(Err(Failure::usage(why))),
        };
        // The same name wherever the folder is, so that a journal outlives a move.
        let parts = path.strip_prefix(&root).unwrap_or(&path).iter();
        let name = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        let mut record = columns.blank(name.clone());
        if path.is_dir() {
            record.fault = Some("it is a link to a folder, which is not followed".into());
        }
        record.cells[at] = Some(Cell::File { name, path });
        Some(Ok(record))
    });
    Ok(Box::new(records))
}

/// The one that each file fills.
fn parameter(columns: &Columns) -> Outcome<usize> {
    let required = || columns.wanted.iter().enumerate().filter(|(_, column)| column.is_required);
    match required().collect::<Vec<_>>()[..] {
        [] => Ok(0),
        [(at, column)] if column.ty.is_some() => Ok(at),
        _ => Err(Failure::usage(format_args!(
            "a file fills one parameter, and the rows need {}; give the others with --arg",
            listed(required().map(|(_, column)| &*column.name))
        ))),
    }
}

/// A link that is broken or leads to a folder counts, so that it is reported. What Windows and
/// Office leave behind does not.
fn is_document(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    let is_litter = name.starts_with("~$") || ["thumbs.db", "desktop.ini"].contains(&&*name);
    let is_link = entry.depth() > 0 && entry.path_is_symlink();
    let counts = |found: fs::Metadata| found.is_file() || found.is_dir() && is_link;
    !is_litter && fs::metadata(entry.path()).ok().is_none_or(counts)
}
