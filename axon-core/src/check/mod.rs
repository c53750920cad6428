//! Syntax trees → IR: resolves names, checks types and standing, and orders statements by data.
//!
//! Whatever returns `None` here has reported why, or rests on something that has. Its callers say
//! nothing more, so one fault gives one error.

mod declarations;
mod expr;
mod fields;
mod flow;
mod load;
mod names;

mod standing;
mod types;

use std::collections::HashSet;

use crate::diagnostic::{CURSOR, Code, Diagnostic};
use crate::ir::{Expr, ExprId, Program};
use crate::outline::Outline;
use crate::source::{FileId, SourceMap, Span};
use crate::syntax::MAX_ERRORS;
use crate::{Compilation, Loader};

use declarations::Declared;
use flow::{Body, Flows};
use load::Module;
use names::Names;
use standing::Memories;
use types::Types;

const ROOT: FileId = FileId(0);
/// The work that a program may take for each byte of source, and beside that. Intents, calls and
/// implicit inputs expand, and this keeps their cost linear.
const WORK_PER_BYTE: usize = 8;
const WORK_BASE: usize = 1 << 21;
/// The most names that one suggestion looks through.
const MAX_CANDIDATES: usize = 1000;

struct Checker<'a> {
    modules: &'a [Module],
    sources: &'a SourceMap,
    program: Program,
    outline: Outline,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    /// `None` once the program has proved too large.
    work_left: Option<usize>,
    names: Names<'a>,
    types: Types<'a>,
    declared: Declared<'a>,
    flows: Flows<'a>,
    memories: Memories,
    /// The flow or rule that is being checked.
    body: Body,
}

pub(crate) fn check(name: &str, text: &str, loader: &mut dyn Loader) -> Compilation {
    let load::Loaded { sources, modules, files, mut diagnostics } = load::load(name, text, loader);
    let bytes: usize = sources.files().map(|(_, source)| source.text().len()).sum();
    let mut memories = Memories::default();
    let mut checker = loop {
        let mut checker = Checker {
            modules: &modules,
            sources: &sources,
            program: Program::default(),
            outline: Outline::default(),
            diagnostics: Vec::new(),
            errors: 0,
            work_left: Some(WORK_BASE + bytes * WORK_PER_BYTE),
            names: Names::default(),
            types: Types::default(),
            declared: Declared::default(),
            flows: Flows::default(),
            memories,
            body: Body::default(),
        };
        checker.check_program();
        match checker.memories.for_another_round() {
            Some(next) => memories = next,
            None => break checker,
        }
    };
    let allowed = checker.allowed_warnings();
    let Checker { program, mut outline, diagnostics: found, .. } = checker;
    diagnostics.extend(found);
    outline.module = modules[0].file.module.clone();
    outline.files = files;
    outline.references.sort_by_key(|reference| reference.span);
    outline.references.dedup_by_key(|reference| reference.span);
    Compilation { program, diagnostics: tidy(diagnostics, &allowed), sources, outline }
}

/// Sorts diagnostics, and drops repeats and the warnings that are allowed or may be echoes.
fn tidy(mut diagnostics: Vec<Diagnostic>, allowed: &HashSet<(FileId, Code)>) -> Vec<Diagnostic> {
    let failed = diagnostics.iter().any(Diagnostic::is_error);
    let mut seen = HashSet::new();
    diagnostics.retain(|found| {
        let echo = failed && matches!(found.code, Code::Unused | Code::UnusedResult);
        let silenced = [ROOT, found.span.file].iter().any(|&f| allowed.contains(&(f, found.code)));
        !echo && !silenced && seen.insert((found.code, found.span))
    });
    diagnostics.sort_by_key(|found| found.span);
    diagnostics
}

impl Checker<'_> {
    fn check_program(&mut self) {
        self.declare_names();
        self.define_types();
        self.define_blocks();
        self.define_flows();
        self.bind_flows();
        self.check_anchor_fallbacks();
        self.warn_of_unused_declarations();
    }

    fn allowed_warnings(&mut self) -> HashSet<(FileId, Code)> {
        let mut allowed = HashSet::new();
        for name in self.modules.iter().flat_map(|module| &module.file.allows) {
            match Code::parse(&name.text).filter(|code| code.as_str().starts_with('W')) {
                Some(code) => _ = allowed.insert((name.span.file, code)),
                None => {
                    let message = format!("`{name}` is not the code of a warning");
                    let error = Diagnostic::new(Code::UnknownWord, name.span, message);
                    let error = error.help("only warnings, such as `W0101`, can be allowed");
                    let warnings = Code::ALL.iter().map(|code| code.as_str());
                    // A near code is another fault altogether, so only completion gets the list.
                    let offered =
                        warnings.filter(|code| name.text == CURSOR && code.starts_with('W'));
                    self.report(error.suggest(&name.text, offered));
                }
            }
        }
        allowed
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if self.work_left.is_none() {
            return;
        }
        self.errors += usize::from(diagnostic.is_error());
        let span = diagnostic.span;
        self.diagnostics.push(diagnostic);
        if self.errors > MAX_ERRORS {
            let message = format!("stopped checking here, after {MAX_ERRORS} errors");
            self.give_up(Diagnostic::new(Code::TooManyErrors, span, message));
        }
    }

    fn give_up(&mut self, why: Diagnostic) {
        if self.work_left.take().is_some() {
            self.diagnostics.push(why);
        }
    }

    /// Reports an error, and yields nothing.
    fn refuse<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.report(diagnostic);
        None
    }

    /// Reports an error that needs no help, and yields nothing.
    fn fail<T>(&mut self, code: Code, span: Span, message: impl Into<String>) -> Option<T> {
        self.refuse(Diagnostic::new(code, span, message))
    }

    /// Runs a check, and hands back its first error in place of reporting anything.
    fn attempt<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, Option<Diagnostic>) {
        let (reported, errors) = (self.diagnostics.len(), self.errors);
        let result = check(self);
        if self.work_left.is_none() {
            return (result, None);
        }
        self.errors = errors;
        (result, self.diagnostics.split_off(reported).into_iter().find(Diagnostic::is_error))
    }

    /// Counts work that the length of the source does not bound.
    fn spend(&mut self, work: usize, span: Span) -> Option<()> {
        match self.work_left?.checked_sub(work) {
            Some(left) => self.work_left = Some(left),
            None => {
                let message = "the program is too large once its calls and inputs are spelled out";
                self.give_up(Diagnostic::new(Code::TooLarge, span, message).help("split it up"));
            }
        }
        self.work_left.map(drop)
    }

    fn emit(&mut self, expr: Expr) -> ExprId {
        ExprId(push(self.program.exprs.to_mut(), expr))
    }

    fn text_at(&self, span: Span) -> String {
        crate::syntax::one_line(
            self.sources[span.file].text().get(span.range()).unwrap_or_default(),
        )
    }
}

/// Adds an item to a table, and gives its index.
fn push<T>(table: &mut Vec<T>, item: T) -> u32 {
    table.push(item);
    table.len() as u32 - 1
}

/// `` `a`, `b` or `c` ``, cut short if there are many.
fn listed<'w>(words: impl IntoIterator<Item = &'w str>, last: &str) -> String {
    const MOST: usize = 16;
    let mut words: Vec<_> = words.into_iter().take(MOST + 1).map(|w| format!("`{w}`")).collect();
    if words.len() > MOST {
        words[MOST] = "more".into();
    }
    match words.split_last() {
        Some((end, rest)) if !rest.is_empty() => format!("{} {last} {end}", rest.join(", ")),
        _ => words.concat(),
    }
}

/// Suggests the candidate nearest to a word, or else lists them all.
fn one_of<'w>(
    error: Diagnostic,
    word: &str,
    candidates: impl IntoIterator<Item = &'w str>,
) -> Diagnostic {
    let candidates: Vec<_> = candidates.into_iter().take(MAX_CANDIDATES).collect();
    if candidates.is_empty() {
        return error;
    }
    error.help(format!("write {}", listed(candidates.clone(), "or"))).suggest(word, candidates)
}
