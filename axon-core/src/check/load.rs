//! Finds and parses every file of a program.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::one_of;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, SourceMap, Span};
use crate::syntax::ast::{DeclarationKind, File, Import, Name, RustPath};
use crate::syntax::{Lexed, lex, parse};
use crate::{Loader, stdlib};

const MAX_FILES: usize = 1000;

/// A parsed file. Its index is its [`FileId`].
pub(super) struct Module {
    pub file: File,
    pub imports: Vec<Link>,
    /// The Rust module that already has its types.
    pub from: Option<RustPath>,
    pub standard: bool,
    folder: PathBuf,
}

/// An import, with its file found.
pub(super) struct Link {
    pub target: Option<FileId>,
    /// With none, every name comes in.
    pub names: Option<Vec<Name>>,
    pub span: Span,
}

#[derive(Default)]
pub(super) struct Loaded {
    pub sources: SourceMap,
    pub modules: Vec<Module>,
    pub files: Vec<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
}

struct Search<'l> {
    loaded: Loaded,
    loader: &'l mut dyn Loader,
    found: HashMap<PathBuf, Result<FileId, String>>,
}

pub(super) fn load(name: &str, text: &str, loader: &mut dyn Loader) -> Loaded {
    let mut search = Search { loaded: Loaded::default(), loader, found: HashMap::new() };
    let id = search.loaded.sources.add(name, text);
    search.found.insert(name.into(), Ok(id));
    search.add(Path::new(name), lex(id, text), false);
    let mut next = 0;
    while let Some(module) = search.loaded.modules.get(next) {
        let imports: Vec<_> = (module.file.declarations.iter())
            .filter_map(|declaration| match &declaration.kind {
                DeclarationKind::Import(import) => Some(import.clone()),
                _ => None,
            })
            .collect();
        let links = imports.into_iter().filter_map(|import| search.link(next, import)).collect();
        search.loaded.modules[next].imports = links;
        next += 1;
    }
    search.loaded
}

impl Search<'_> {
    fn add(&mut self, path: &Path, lexed: Lexed, standard: bool) {
        let parsed = parse(lexed);
        self.loaded.diagnostics.extend(parsed.diagnostics);
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let module = Module { file: parsed.file, imports: vec![], from: None, standard, folder };
        self.loaded.modules.push(module);
    }

    fn link(&mut self, importer: usize, import: Import) -> Option<Link> {
        let Import { mut path, mut names, from } = import;
        if names.is_none() && path.len() > 1 {
            let last = path.pop_if(|last| last.text.starts_with(char::is_uppercase));
            names = last.map(|name| vec![name]);
        }
        let span = path.first()?.span.to(path.last()?.span);
        let known = self.loaded.modules.len();
        let target = match &path[..] {
            [first, rest @ ..] if first.text == "axon" => self.standard(rest, span),
            _ => self.beside(importer, &path, span),
        };
        if let Some(target) = target {
            let inherited = self.loaded.modules[importer].from.clone();
            let module = &mut self.loaded.modules[target.0 as usize];
            match from {
                Some(from) if module.standard => {
                    self.fail(from.span, "the standard library has no Rust types to share".into());
                }
                Some(from) if module.from.is_none() => module.from = Some(from),
                None if target.0 as usize >= known => module.from = inherited,
                _ => {}
            }
        }
        Some(Link { target, names, span })
    }

    fn fail(&mut self, span: Span, message: String) {
        self.loaded.diagnostics.push(Diagnostic::new(Code::BadImport, span, message));
    }

    fn standard(&mut self, path: &[Name], span: Span) -> Option<FileId> {
        let wanted = path.iter().map(|part| part.text.as_str()).collect::<Vec<_>>().join(".");
        let Some((_, text)) = stdlib::MODULES.iter().find(|(name, _)| *name == wanted) else {
            let message = format!("the standard library has no module `{wanted}`");
            let span = path.first().map_or(span, |part| part.span);
            let error = Diagnostic::new(Code::BadImport, span, message);
            let modules = stdlib::MODULES.iter().map(|(name, _)| *name);
            self.loaded.diagnostics.push(one_of(error, &wanted, modules));
            return None;
        };
        self.open(format!("<axon.{wanted}>").into(), Some(text)).ok()
    }

    fn beside(&mut self, importer: usize, path: &[Name], span: Span) -> Option<FileId> {
        let mut file = self.loaded.modules[importer].folder.clone();
        file.extend(path.iter().map(|part| &part.text));
        file.set_extension("axon");
        let found = self.open(file.clone(), None);
        found
            .map_err(|why| self.fail(span, format!("cannot import `{}`: {why}", file.display())))
            .ok()
    }

    fn open(&mut self, path: PathBuf, standard: Option<&str>) -> Result<FileId, String> {
        if let Some(found) = self.found.get(&path) {
            return found.clone();
        }
        let text = match standard {
            Some(text) => Ok(text.to_owned()),
            None if self.loaded.files.len() >= MAX_FILES => {
                Err(format!("a program may import at most {MAX_FILES} files"))
            }
            None => self.loader.read(&path).inspect(|_| self.loaded.files.push(path.clone())),
        };
        let found = text.map(|text| {
            let id = self.loaded.sources.add(path.to_string_lossy(), text);
            let lexed = lex(id, self.loaded.sources[id].text());
            self.add(&path, lexed, standard.is_some());
            id
        });
        self.found.insert(path, found.clone());
        found
    }
}
