//! Hover and go to definition: what the name under the cursor means.

use axon_core::Compilation;
use axon_core::ir::{Standing, TypeKind};
use axon_core::outline::Reference;
use axon_core::source::Span;
use axon_core::syntax::ast::DeclarationKind;
use axon_core::syntax::{lex, parse};
use gen_lsp_types::{
    Definition, DefinitionParams, DefinitionResponse, Hover, HoverParams, MarkupContent,
    MarkupKind, TextDocumentPositionParams,
};

use super::workspace::{Analysis, ROOT, Workspace};

/// The most of a declaration that a hover shows.
const MOST_BYTES: usize = 2000;

pub fn definition(workspace: &Workspace, params: DefinitionParams) -> Option<DefinitionResponse> {
    let (file, reference) = reference_at(workspace, &params.text_document_position_params)?;
    Some(Definition::Location(file.location(reference.definition?)?).into())
}

pub fn hover(workspace: &Workspace, params: HoverParams) -> Option<Hover> {
    let (file, reference) = reference_at(workspace, &params.text_document_position_params)?;
    let compilation = &file.compilation;
    let value = match reference.standing {
        Some(standing) => value(compilation, reference, standing)?,
        None => (reference.definition.and_then(|name| declaration(compilation, name)))
            .or_else(|| bare_type(compilation, reference))?,
    };
    let contents = MarkupContent { kind: MarkupKind::Markdown, value }.into();
    Some(Hover { contents, range: Some(file.range(reference.span)) })
}

fn reference_at<'w>(
    workspace: &'w Workspace,
    at: &TextDocumentPositionParams,
) -> Option<(&'w Analysis, Reference)> {
    let file = workspace.analysis(&at.text_document.uri)?;
    let offset = file.text(ROOT).offset(at.position) as u32;
    let here = |span: &Span| span.file == ROOT && (span.start..=span.end).contains(&offset);
    let references = &file.compilation.outline.references;
    let uses = references.iter().filter(|reference| here(&reference.span));
    Some((file, *uses.min_by_key(|reference| reference.span.range().len())?))
}

fn value(compilation: &Compilation, reference: Reference, standing: Standing) -> Option<String> {
    let (name, ty) = (source(compilation, reference.span), &compilation.program[reference.ty?]);
    let standing = match standing {
        Standing::Plain => "**plain**. No opinion or doubt went into it.",
        Standing::Subjective => {
            "**subjective**. It is or comes from an opinion or a speculation, so only a quote can \
             lead from it to a fact."
        }
        Standing::Uncertain => "**uncertain**. What a step makes of it is `Uncertain` too.",
    };
    let doc = reference.definition.and_then(|name| member_doc(compilation, name));
    Some(
        code(doc.unwrap_or_default(), &format!("{name}: {}", ty.name))
            + "\n\nStanding: "
            + standing,
    )
}

/// The doc comment of the field or variant that is declared with this name.
fn member_doc(Compilation { outline, program, .. }: &Compilation, name: Span) -> Option<&str> {
    outline.types.iter().zip(&*program.types).find_map(|(outline, ty)| {
        let index = outline.members.iter().position(|member| *member == name)?;
        match &ty.kind {
            TypeKind::Record(fields) => Some(&*fields.get(index)?.doc),
            TypeKind::Enum(variants) => Some(&*variants.get(index)?.doc),
            _ => None,
        }
    })
}

/// The declaration of a name as it was written, but for a flow's body.
fn declaration(compilation: &Compilation, name: Span) -> Option<String> {
    let parsed = parse(lex(name.file, compilation.sources[name.file].text()));
    let mut all = parsed.file.declarations.iter();
    let found = all.find(|found| found.name().is_some_and(|own| own.span == name))?;
    let shown = match &found.kind {
        DeclarationKind::Flow(flow) => Span { end: flow.body.span.start, ..found.span },
        _ => found.span,
    };
    Some(code(&found.doc, source(compilation, shown).trim_end()))
}

/// A type that has no declaration to show.
fn bare_type(Compilation { program, .. }: &Compilation, reference: Reference) -> Option<String> {
    let ty = &program[reference.ty?];
    let shape = match &ty.kind {
        TypeKind::Float(Some((low, high))) => format!("({low:?}..{high:?})"),
        TypeKind::Record(fields) => {
            let lines = fields.iter().map(|f| format!("    {}: {}\n", f.name, program[f.ty].name));
            format!(" {{\n{}}}", lines.collect::<String>())
        }
        _ => String::new(),
    };
    let origin = match reference.definition {
        Some(_) => "Not declared, so it stands for a text.",
        None => "Built in.",
    };
    Some(code("", &format!("type {}{shape}", ty.name)) + "\n\n" + origin)
}

fn source(compilation: &Compilation, span: Span) -> &str {
    compilation.sources[span.file].text().get(span.range()).unwrap_or_default()
}

/// A Markdown block that its text cannot close. The doc comment goes inside it, so that no link
/// or image in a file's comments is rendered.
fn code(doc: &str, text: &str) -> String {
    let mut text = doc.lines().map(|line| format!("/// {line}\n")).collect::<String>() + text;
    if text.len() > MOST_BYTES {
        text.replace_range(text.floor_char_boundary(MOST_BYTES).., "…");
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}axon\n{}\n{fence}", text.replace("\r\n", "\n"))
}
