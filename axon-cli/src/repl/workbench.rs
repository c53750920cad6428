//! The declarations of a REPL session.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use axon_core::Compilation;
use axon_core::diagnostic::Code;
use axon_core::source::FileId;
use axon_core::syntax::{lex, parse};

use crate::failure::Outcome;
use crate::items::{self, Item, Role};
use crate::load::{self, Loaded};

#[derive(Default)]
pub struct Workbench {
    pub items: Vec<Item>,
    /// Where imports are found: beside the file that was loaded last.
    folder: PathBuf,
}

impl Workbench {
    /// The declarations as a program.
    pub fn source(&self) -> String {
        self.items.iter().map(|item| &*item.text).collect::<Vec<_>>().join("\n\n")
    }

    /// Adds an entry's declarations, each in place of any of its name, and gives the program with
    /// the entry's `run` statements. A faulty entry changes nothing.
    pub fn enter(&mut self, entry: &str) -> Outcome<Loaded> {
        self.add(&self.folder.join("<repl>"), entry)
    }

    pub fn load(&mut self, path: &Path) -> Outcome {
        self.add(path, &load::source(path)?)?;
        self.folder = path.parent().unwrap_or(Path::new("")).to_owned();
        Ok(())
    }

    fn add(&mut self, path: &Path, entry: &str) -> Outcome<Loaded> {
        // A syntax error could swallow what follows it, so the entry first stands alone.
        let mut alone = Compilation::default();
        let file = alone.sources.add(path.to_string_lossy(), entry);
        alone.diagnostics = parse(lex(file, entry)).diagnostics;
        if alone.has_errors() {
            return load::checked(alone).map(Loaded::from);
        }
        let new = items::of(entry);
        let replaced: HashSet<_> = new.iter().map(identity).collect();
        let kept = self.items.iter().filter(|item| !replaced.contains(identity(item)));
        let mut next = Self { items: kept.cloned().collect(), folder: self.folder.clone() };
        // The entry comes first, so that its lines keep their numbers.
        let mut compilation = load::compile(path, &format!("{entry}\n\n{}", next.source()));
        // Earlier warnings have been seen, and what is unused may yet be used.
        compilation.diagnostics.retain(|found| {
            let is_new = found.span.file == FileId(0) && found.span.range().start < entry.len();
            found.is_error() || (is_new && found.code != Code::Unused)
        });
        let compilation = load::checked(compilation)?;
        next.items.extend(new.into_iter().filter(|item| item.role != Role::Runs));
        *self = next;
        Ok(compilation.into())
    }
}

/// What makes two items the same: a name or, for an import, its text.
fn identity(item: &Item) -> &str {
    item.name().unwrap_or(&item.text)
}
