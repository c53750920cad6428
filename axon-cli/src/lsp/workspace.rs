//! The files that the editor has open, and what the compiler makes of each.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use axon_core::source::{FileId, Span};
use axon_core::{Compilation, Loader};
use axon_runtime::document::read_text;
use gen_lsp_types::{DidChangeTextDocumentParams, Location, Range, TextDocumentItem, Uri};

use super::text::Text;

pub const ROOT: FileId = FileId(0);

#[derive(Default)]
pub struct Workspace {
    documents: BTreeMap<Uri, Document>,
}

struct Document {
    /// The file's [`identity`]. One that has never been saved has none.
    file: Option<PathBuf>,
    version: i32,
    text: Text,
    /// Made when it is first needed, and dropped when the file or one of its imports changes.
    analysis: OnceCell<Analysis>,
    /// Whether the editor has yet to get its latest diagnostics.
    due: bool,
}

/// An open file, compiled as the root of a program.
pub struct Analysis {
    pub compilation: Compilation,
    /// One for each of the compilation's sources. The standard library has no URI.
    files: Vec<(Option<Uri>, Text)>,
    /// The [`identity`] of every file that it asked for, found or not.
    imports: HashSet<PathBuf>,
}

impl Workspace {
    pub fn open(&mut self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let (file, text) = (path_of(&uri).as_deref().map(identity), Text::new(&text));
        let document = Document { file, version, text, analysis: OnceCell::new(), due: true };
        self.documents.insert(uri.clone(), document);
        self.touch(&uri);
    }

    pub fn change(&mut self, params: DidChangeTextDocumentParams) {
        let uri = &params.text_document.text_document_identifier.uri;
        let Some(document) = self.documents.get_mut(uri) else { return };
        params.content_changes.into_iter().for_each(|change| document.text.apply(change));
        document.version = params.text_document.version;
        self.touch(uri);
    }

    pub fn close(&mut self, uri: &Uri) {
        self.documents.remove(uri);
        self.touch(uri);
    }

    /// Forgets all that was made from a file.
    pub fn touch(&mut self, touched: &Uri) {
        let file = path_of(touched).as_deref().map(identity);
        for (uri, document) in &mut self.documents {
            let imports_it = (document.analysis.get().zip(file.as_ref()))
                .is_some_and(|(analysis, file)| analysis.imports.contains(file));
            if uri == touched || imports_it {
                document.analysis.take();
                document.due = true;
            }
        }
    }

    /// A file whose diagnostics are due.
    pub fn next_due(&self) -> Option<Uri> {
        self.documents.iter().find(|(_, document)| document.due).map(|(uri, _)| uri.clone())
    }

    /// Notes that a file's diagnostics are no longer due, and gives the version that they fit.
    pub fn mark_published(&mut self, uri: &Uri) -> Option<i32> {
        let document = self.documents.get_mut(uri)?;
        document.due = false;
        Some(document.version)
    }

    pub fn text(&self, uri: &Uri) -> Option<&Text> {
        Some(&self.documents.get(uri)?.text)
    }

    pub fn analysis(&self, uri: &Uri) -> Option<&Analysis> {
        let document = self.documents.get(uri)?;
        Some(document.analysis.get_or_init(|| self.analyse(uri, &document.text)))
    }

    fn analyse(&self, uri: &Uri, text: &Text) -> Analysis {
        let mut loader = self.loader(uri);
        let compilation = axon_core::compile(&loader.root_name(), &text.to_string(), &mut loader);
        let imported = compilation.sources.files().skip(1).map(|(_, source)| {
            let path = Path::new(source.name());
            let open = self.opened(&identity(path)).map(|(uri, _)| uri.clone());
            (open.or_else(|| Uri::from_file_path(path).ok()), Text::new(source.text()))
        });
        let files = [(Some(uri.clone()), text.clone())].into_iter().chain(imported).collect();
        Analysis { compilation, files, imports: loader.asked }
    }

    pub fn loader(&self, root: &Uri) -> Imports<'_> {
        Imports { workspace: self, root: path_of(root), asked: HashSet::new() }
    }

    fn opened(&self, file: &Path) -> Option<(&Uri, &Document)> {
        self.documents.iter().find(|(_, document)| document.file.as_deref() == Some(file))
    }
}

/// Reads one file's imports: from the editor if they are open, else from the disk.
pub struct Imports<'w> {
    workspace: &'w Workspace,
    root: Option<PathBuf>,
    asked: HashSet<PathBuf>,
}

impl Imports<'_> {
    /// The name to compile the importing file under.
    pub fn root_name(&self) -> String {
        self.root.as_ref().map_or("untitled".into(), |path| path.to_string_lossy().into())
    }
}

impl Loader for Imports<'_> {
    fn read(&mut self, path: &Path) -> Result<String, String> {
        if self.root.is_none() {
            return Err("save this file first, so that it has a folder to import from".into());
        }
        let file = identity(path);
        let open = self.workspace.opened(&file).map(|(_, document)| document.text.to_string());
        self.asked.insert(file);
        open.map_or_else(|| read_text(path).map_err(|error| error.to_string()), Ok)
    }
}

impl Analysis {
    pub fn text(&self, file: FileId) -> &Text {
        &self.files[file.0 as usize].1
    }

    pub fn range(&self, span: Span) -> Range {
        self.text(span.file).range(span.range())
    }

    pub fn location(&self, span: Span) -> Option<Location> {
        Some(Location::new(self.files[span.file.0 as usize].0.clone()?, self.range(span)))
    }
}

fn path_of(uri: &Uri) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}

/// The one spelling of a path, through any links, even if its last parts do not exist.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((folder, name)) => identity(folder).join(name),
        None => path.to_owned(),
    })
}
