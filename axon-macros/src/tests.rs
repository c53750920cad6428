//! A program means the same as Rust tokens as it does in a file.

use std::fs;
use std::path::{Path, PathBuf};

use axon_core::Compilation;
use axon_core::diagnostic::Diagnostic;
use proc_macro2::{Delimiter, Group, Span, TokenStream};
use quote::quote;

use crate::places::Places;
use crate::transcript::Transcript;

/// Each program of the corpus, compiled as a file and as tokens.
fn corpus() -> Vec<(PathBuf, Compilation, Compilation)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/programs");
    let mut corpus = Vec::new();
    for folder in [root.join("faulty"), root.join("sound")] {
        let mut loader =
            |path: &Path| fs::read_to_string(folder.join(path)).map_err(|error| error.to_string());
        for path in fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()) {
            let text = fs::read_to_string(&path).unwrap();
            let file = axon_core::compile("main.axon", &text, &mut loader);
            corpus.push((path, file, Transcript::of(text.parse().unwrap()).compile(&mut loader)));
        }
    }
    assert!(!corpus.is_empty());
    corpus
}

/// All that a diagnostic says, and the text that it points to.
fn told(compilation: &Compilation) -> Vec<String> {
    let marked = |span: axon_core::source::Span| -> String {
        compilation.sources[span.file].text()[span.range()].split_whitespace().collect()
    };
    let tell = |Diagnostic { code, message, span, labels, help, .. }: &Diagnostic| {
        let labels: Vec<_> = labels.iter().map(|l| (&l.message, marked(l.span))).collect();
        format!("{code} {message} at {} {labels:?} {help:?}", marked(*span))
    };
    compilation.diagnostics.iter().map(tell).collect()
}

fn inline(program: TokenStream) -> Compilation {
    Transcript::of(program).compile(&mut axon_core::NoFiles)
}

#[test]
fn the_corpus_gives_the_same_diagnostics_and_ir() {
    for (path, file, inline) in corpus() {
        assert_eq!(told(&inline), told(&file), "{}", path.display());
        assert_eq!(inline.program, file.program, "{}", path.display());
    }
}

#[test]
fn every_program_that_has_a_flow_gets_its_function() {
    for (path, file, _) in corpus() {
        let (items, _) =
            crate::generate::items(&quote!(axon), &file, &Places::Included(Span::call_site()));
        let exported = file.outline.flows.iter().filter(|flow| flow.exported).count();
        assert_eq!(items.to_string().matches("pub fn ").count(), exported, "{}", path.display());
    }
}

#[test]
fn an_invisible_group_is_just_its_tokens() {
    let ty = Group::new(Delimiter::None, quote!(List<String>));
    let grouped = inline(quote!(type Names { all: #ty }));
    assert_eq!(grouped.diagnostics, []);
    assert_eq!(grouped.program, inline(quote!(type Names { all: List<String> })).program);
}
