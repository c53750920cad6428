//! Diagnostics and their quick fixes.

use std::collections::HashSet;

use axon_core::diagnostic::{Code, Diagnostic};
use axon_core::source::{FileId, Span};
use gen_lsp_types::{
    self as lsp, CodeAction, CodeActionKind, CodeActionParams, CodeActionResponse,
    DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, TextEdit, WorkspaceEdit,
};

use super::workspace::{Analysis, ROOT, Workspace};

/// Editors show no more for one file, and slow down when they get more.
const MOST_SHOWN: usize = 1000;

/// The file's own faults, and at each import the first error that it brings in.
pub fn all(file: &Analysis) -> Vec<lsp::Diagnostic> {
    let mut faults: Vec<_> = file.compilation.diagnostics.iter().collect();
    faults.sort_by_key(|found| !found.is_error());
    let mut marked_imports = HashSet::new();
    let shown = faults.into_iter().filter_map(|found| match found.span.file {
        ROOT => Some(convert(file, found)),
        _ if !found.is_error() => None,
        imported => {
            let import = import_of(file, imported);
            marked_imports.insert(import).then(|| convert(file, &at_import(file, found, import)))
        }
    });
    shown.take(MOST_SHOWN).collect()
}

/// The place in the root through which a file comes in.
fn import_of(file: &Analysis, imported: FileId) -> Span {
    let start = Some(Span::new(imported, 0..0));
    let references = file.compilation.outline.references.iter();
    let mut earlier = references.take_while(|reference| reference.span.file < imported);
    match earlier.find(|reference| reference.definition == start) {
        Some(import) if import.span.file == ROOT => import.span,
        Some(import) => import_of(file, import.span.file),
        None => Span::default(),
    }
}

fn at_import(file: &Analysis, found: &Diagnostic, import: Span) -> Diagnostic {
    let sources = &file.compilation.sources;
    let (name, line) = (sources[found.span.file].name(), sources.position(found.span).line);
    let name = name.rsplit(std::path::is_separator).next().unwrap_or(name);
    Diagnostic::new(found.code, import, format!("{name}:{line}: {}", found.message))
        .label(found.span, &found.message)
}

fn convert(file: &Analysis, found: &Diagnostic) -> lsp::Diagnostic {
    let related = found.labels.iter().filter_map(|label| {
        Some(DiagnosticRelatedInformation::new(file.location(label.span)?, label.message.clone()))
    });
    let help = found.help.as_ref().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
    let severity =
        if found.is_error() { DiagnosticSeverity::Error } else { DiagnosticSeverity::Warning };
    lsp::Diagnostic {
        range: file.range(found.span),
        severity: Some(severity),
        code: Some(found.code.to_string().into()),
        code_description: None,
        source: Some("axon".into()),
        message: format!("{}{help}", found.message).into(),
        tags: (found.code == Code::Unused).then(|| vec![DiagnosticTag::Unnecessary]),
        related_information: Some(related.collect()),
        data: None,
    }
}

pub fn quick_fixes(
    workspace: &Workspace,
    params: CodeActionParams,
) -> Option<Vec<CodeActionResponse>> {
    let uri = params.text_document.uri;
    let file = workspace.analysis(&uri)?;
    let [start, end] = [params.range.start, params.range.end].map(|at| file.text(ROOT).offset(at));
    let touched = file.compilation.diagnostics.iter().filter(|found| {
        found.span.file == ROOT
            && found.span.range().start <= end
            && start <= found.span.range().end
    });
    let actions = touched.filter_map(|found| {
        let fix = found.fix.as_ref().filter(|fix| fix.span.file == ROOT)?;
        let old = file.compilation.sources[ROOT].text().get(fix.span.range())?;
        let title = match (old.trim(), fix.replacement.trim()) {
            ("", new) => format!("Insert `{new}`"),
            (old, "") => format!("Remove `{old}`"),
            (old, new) => format!("Replace `{old}` with `{new}`"),
        };
        let edit = TextEdit::new(file.range(fix.span), fix.replacement.clone());
        let changes = Some([(uri.clone(), vec![edit])].into());
        Some(CodeActionResponse::CodeAction(CodeAction {
            title,
            kind: Some(CodeActionKind::QuickFix),
            diagnostics: Some(vec![convert(file, found)]),
            is_preferred: Some(true),
            edit: Some(WorkspaceEdit { changes, ..WorkspaceEdit::default() }),
            ..CodeAction::default()
        }))
    });
    Some(actions.take(MOST_SHOWN).collect())
}
