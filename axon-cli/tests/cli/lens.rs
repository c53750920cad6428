use serde_json::json;

use crate::folder::Folder;

#[test]
fn extract_prints_a_line_for_each_belief_of_a_pipe_or_a_file() {
    let text = "Hello.\r\nIt fails because the \u{1b}[2J key expired. I’ll renew it.";
    let expected = [
        json!({
            "type": "causal",
            "belief": "It fails because the \u{1b}[2J key expired",
            "evidence": "the \u{1b}[2J key expired",
            "confidence": 0.7,
            "line": 2,
        }),
        json!({"type": "intention", "belief": "I’ll renew it", "confidence": 0.8, "line": 2}),
    ];
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = Folder::new().with("reply.txt", &utf16);
    for done in [
        folder.piped(text, "lens extract"),
        folder.piped(&utf16, "lens extract"),
        folder.axon("lens extract reply.txt"),
    ] {
        assert!(!done.stdout.contains('\u{1b}'));
        assert_eq!(done.exits(0).values(), expected);
    }
    assert_eq!(folder.axon("lens extract").exits(0).stdout, "");
    folder.axon("lens extract gone.txt").exits(2).says("gone.txt");
}
