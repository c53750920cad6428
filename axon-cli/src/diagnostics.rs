//! Diagnostics for a person to read, in rustc's manner.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use axon_core::Compilation;
use axon_core::diagnostic::Diagnostic;
use axon_core::source::{SourceMap, Span};

use crate::terminal::{self, escaped};

/// Each excerpt costs a pass over its file, and nobody reads more.
const MOST_SHOWN: usize = 100;

/// Prints a program's warnings and then its errors, which thus stay in view.
pub fn report(compilation: &Compilation) {
    let mut all: Vec<_> = compilation.diagnostics.iter().collect();
    all.sort_by_key(|found| !found.is_error());
    let hidden = all.split_off(all.len().min(MOST_SHOWN)).len();
    all.sort_by_key(|found| found.is_error());
    for found in all {
        terminal::note(render(found, &compilation.sources) + "\n");
    }
    if hidden > 0 {
        terminal::note(format_args!("and {hidden} more; `axon check --format json` lists all\n"));
    }
}

fn render(found: &Diagnostic, sources: &SourceMap) -> String {
    let snippet = |span: Span| {
        let source = &sources[span.file];
        Snippet::source(source.text()).path(escaped(source.name())).fold(true)
    };
    let mut primary =
        snippet(found.span).annotation(AnnotationKind::Primary.span(found.span.range()));
    let mut elsewhere = Vec::new();
    for label in &found.labels {
        let note = AnnotationKind::Context.span(label.span.range()).label(escaped(&label.message));
        if label.span.file == found.span.file {
            primary = primary.annotation(note);
        } else {
            elsewhere.push(snippet(label.span).annotation(note));
        }
    }
    let level = if found.is_error() { Level::ERROR } else { Level::WARNING };
    let group = (level.primary_title(escaped(&found.message)).id(found.code.as_str()))
        .element(primary)
        .elements(elsewhere)
        .elements(found.help.iter().map(|help| Level::HELP.message(escaped(help))));
    // The renderer makes the source's other control characters harmless, but not these.
    Renderer::styled().render(&[group]).replace(|c| matches!(c, '\u{80}'..='\u{9f}'), "\u{fffd}")
}
