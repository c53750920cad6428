//! Completion.

use axon_core::complete::Kind;
use gen_lsp_types::{
    CompletionItem, CompletionItemKind, CompletionParams, CompletionResponse, TextEdit,
};

use super::workspace::Workspace;

pub fn complete(workspace: &Workspace, params: CompletionParams) -> Option<CompletionResponse> {
    let at = params.text_document_position_params;
    let text = workspace.text(&at.text_document.uri)?;
    let offset = text.offset(at.position);
    let mut loader = workspace.loader(&at.text_document.uri);
    let found =
        axon_core::complete::complete(&loader.root_name(), &text.to_string(), offset, &mut loader);
    let typed = text.range(found.word.start..offset);
    let has_colon = found.before_colon;
    let items = found.choices.into_iter().map(|(word, kind)| {
        let ending = if kind == Kind::Field && !has_colon { ": " } else { "" };
        CompletionItem {
            kind: Some(match kind {
                Kind::Keyword => CompletionItemKind::Keyword,
                Kind::Field => CompletionItemKind::Property,
                Kind::Word => CompletionItemKind::EnumMember,
                Kind::Type => CompletionItemKind::Struct,
                Kind::Member => CompletionItemKind::Field,
                Kind::Name => CompletionItemKind::Variable,
            }),
            text_edit: Some(TextEdit::new(typed, format!("{word}{ending}")).into()),
            label: word,
            ..CompletionItem::default()
        }
    });
    Some(CompletionResponse::CompletionItemList(items.collect()))
}
