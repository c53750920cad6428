//! Redaction. The keys are made up, and put together here so that no scanner takes them for real.

use axon_lens::{extract, redact};

#[test]
fn each_kind_is_replaced_and_counted_once() {
    let tail = "A1B2C3D4E5F6G7H8I9J0K1L2M3N4O5P6";
    for (start, kind) in [
        ("github_pat_", "github_pat"),
        ("ghp_", "github"),
        ("sk-ant-api03-", "anthropic_key"),
        ("sk-proj-", "openai_key"),
        ("Bearer sk-", "bearer"),
        ("bearer ey.", "bearer"),
        ("AKIA", "aws_access_key"),
        ("ASIA", "aws_access_key"),
        ("xoxb-", "slack"),
        ("xapp-", "slack"),
        ("AIza", "google_key"),
    ] {
        for before in ["", "key=", "é ", "\\n", "%20"] {
            let text = format!("{before}{start}{tail}.");
            let redacted = redact(&text);
            assert_eq!(
                (&*redacted.text, redacted.count),
                (&*format!("{before}[REDACTED:{kind}]."), 1)
            );
        }
    }
}

#[test]
fn prose_is_left_alone() {
    let text = "Bearer authentication is a task-management-and-scheduling risk in ASIA. -----";
    assert_eq!(redact(text).text, text);
}

#[test]
fn a_pem_header_is_a_secret_only_with_a_body() {
    let mention = "It starts with `-----BEGIN PRIVATE KEY-----`, so I'll convert it.";
    assert_eq!(redact(mention).text, mention);
    let one_line =
        format!("-----BEGIN PRIVATE KEY----- {} -----END PRIVATE KEY-----.", "Mk".repeat(32));
    assert_eq!(redact(&one_line).text, "[REDACTED:pem].");
}

#[test]
fn no_part_of_a_pem_block_reaches_a_belief_and_lines_keep_their_numbers() {
    let start = "It fails because -----BEGIN PRIVATE KEY-----\nMIIEvQ. I'll\nhide";
    let whole = extract(&format!("{start}\n-----END PRIVATE KEY-----\nI'll rotate it."));
    assert_eq!(whole[0].belief, "It fails because [REDACTED:pem]");
    assert_eq!((whole.len(), whole[1].line), (2, 5));
    assert_eq!(extract(start), whole[..1]);
}
