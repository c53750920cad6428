//! A piece of source as a message quotes it.

use super::{TokenKind, lex};
use crate::source::FileId;

/// The tokens with standard spacing and no comments. An inline program has no layout, and its
/// messages must be those of a file.
pub fn one_line(source: &str) -> String {
    let (mut line, mut after_value, mut joined) = (String::new(), false, true);
    for token in lex(FileId(0), source).tokens.iter().filter(|t| t.kind != TokenKind::End) {
        let text = &source[token.span.range()];
        let attached = match text {
            "." | "::" | "," | ":" | "?" | ")" | "]" => true,
            "(" | "[" => after_value,
            _ => false,
        };
        line.extend([if joined || attached { "" } else { " " }, text]);
        joined = matches!(text, "." | "::" | "(" | "[" | "!") || text == "-" && !after_value;
        after_value = match token.kind {
            TokenKind::Symbol(symbol) => matches!(symbol, ")" | "]" | "}"),
            _ => !matches!(text, "and" | "or" | "not"),
        };
    }
    line
}

#[cfg(test)]
mod tests {
    #[test]
    fn layout_and_comments_leave_no_trace() {
        let standard = r#"not (a.b[0] - -1) and f(x: "y  z", T { n: [2] })"#;
        let scattered = "not(a\n.\nb [ 0 ]- - 1)and /* why */ f ( x :\"y  z\" ,T{n:[2]} )";
        assert_eq!(super::one_line(scattered), standard);
    }
}
