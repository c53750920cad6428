//! Takes keys and tokens out of text.

use std::borrow::Cow;

/// A text without its secrets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redacted<'a> {
    /// The text, with `[REDACTED:kind]` for each secret. Lines keep their numbers.
    pub text: Cow<'a, str>,
    /// How many secrets it had.
    pub count: usize,
}

/// Tokens that their start gives away: the kind, the starts, and the least length of the rest.
const PREFIXED: [(&str, &[&str], usize); 7] = [
    ("github_pat", &["github_pat_"], 20),
    ("github", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], 20),
    ("anthropic_key", &["sk-ant-"], 10),
    ("openai_key", &["sk-"], 16),
    ("aws_access_key", &["AKIA", "ASIA"], 16),
    ("slack", &["xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "xapp-"], 10),
    ("google_key", &["AIza"], 30),
];

/// Replaces PEM blocks, bearer tokens and the keys of well-known services.
pub fn redact(text: &str) -> Redacted<'_> {
    let bytes = text.as_bytes();
    let (mut clean, mut copied, mut count) = (String::new(), 0, 0);
    for (at, pair) in bytes.windows(2).enumerate() {
        if !may_begin_secret(pair) || at < copied {
            continue;
        }
        let found =
            pem(&text[at..]).or_else(|| begins_word(&bytes[..at]).then(|| token(&text[at..]))?);
        if let Some((kind, length)) = found {
            clean.extend([&text[copied..at], "[REDACTED:", kind, "]"]);
            clean.extend(text[at..at + length].matches('\n'));
            (copied, count) = (at + length, count + 1);
        }
    }
    let text = if count == 0 { text.into() } else { (clean + &text[copied..]).into() };
    Redacted { text, count }
}

/// A quick test that nearly all of a text fails.
fn may_begin_secret(pair: &[u8]) -> bool {
    const STARTS: [&[u8; 2]; 12] =
        [b"--", b"gi", b"gh", b"sk", b"AK", b"AS", b"AI", b"xo", b"xa", b"be", b"Be", b"BE"];
    STARTS.iter().fold(false, |found, start| found | (pair == *start))
}

/// An escape such as `\n` or `%20` ends a word too.
fn begins_word(before: &[u8]) -> bool {
    matches!(before, [.., b'\\', _] | [.., b'%', _, _])
        || !before.last().is_some_and(u8::is_ascii_alphanumeric)
}

fn pem(text: &str) -> Option<(&'static str, usize)> {
    (text.starts_with("-----BEGIN ") && has_body(text)).then(|| {
        let end = text.find("-----END ").map(|at| at + "-----END ".len());
        // A block that was cut off is secret to the last byte.
        let closed = end.and_then(|end| Some(end + text[end..].find("-----")? + "-----".len()));
        ("pem", closed.unwrap_or(text.len()))
    })
}

/// Whether a PEM header begins a block, rather than being spoken of in a sentence.
fn has_body(header: &str) -> bool {
    let near = &header[..header.floor_char_boundary(200)];
    let after = near.splitn(3, "-----").nth(2).unwrap_or_default().trim_start_matches(' ');
    let mut runs = near.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c));
    after.starts_with(['\n', '\r', '\\']) || runs.any(|run| run.len() >= 24)
}

fn token(text: &str) -> Option<(&'static str, usize)> {
    let run = |from: usize, marks: &[u8]| {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || marks.contains(byte);
        text.bytes().skip(from).take_while(is_part).count()
    };
    const BEARER: &str = "bearer ";
    if text.get(..BEARER.len()).is_some_and(|word| word.eq_ignore_ascii_case(BEARER)) {
        let value = text[BEARER.len()..][..run(BEARER.len(), b"-._~+/=")].trim_end_matches('.');
        // "Bearer authentication" is prose.
        let least = if value.bytes().any(|byte| byte.is_ascii_digit()) { 8 } else { 20 };
        return (value.len() >= least).then_some(("bearer", BEARER.len() + value.len()));
    }
    PREFIXED.iter().find_map(|&(kind, starts, least)| {
        let start = starts.iter().find(|start| text.starts_with(**start))?.len();
        let rest = run(start, b"-_");
        (rest >= least).then_some((kind, start + rest))
    })
}
