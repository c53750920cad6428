//! Formatting.

use axon_core::format::format;
use gen_lsp_types::{DocumentFormattingParams, TextEdit};

use super::workspace::Workspace;

/// One edit, of the lines from the first that changes to the last, so that the editor's marks
/// outside them stay. A file that cannot be formatted is left as it is.
pub fn edits(workspace: &Workspace, params: DocumentFormattingParams) -> Option<Vec<TextEdit>> {
    let text = workspace.text(&params.text_document.uri)?;
    let before = text.to_string();
    let after = format(&before).ok()?;
    if before == after {
        return Some(Vec::new());
    }
    let head = shared_bytes(lines(&before), lines(&after));
    let tail = shared_bytes(lines(&before[head..]).rev(), lines(&after[head..]).rev());
    let changed = text.range(head..before.len() - tail);
    Some(vec![TextEdit::new(changed, after[head..after.len() - tail].into())])
}

fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split_inclusive('\n')
}

fn shared_bytes<'t>(a: impl Iterator<Item = &'t str>, b: impl Iterator<Item = &'t str>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(line, _)| line.len()).sum()
}
