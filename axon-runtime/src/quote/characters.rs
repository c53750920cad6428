//! The kinds of character that matter to a quote.

pub(super) const SOFT_HYPHEN: char = '\u{ad}';

pub(super) fn joins_digits(c: char) -> bool {
    matches!(c, '.' | ',' | ':' | '/' | '-' | '–' | '\'' | '’' | '，' | '．' | '٫' | '٬')
}

/// Whether a character is part of a word, in a script that puts spaces between words.
pub(super) fn is_word_char(c: char) -> bool {
    match c {
        '\0'..='\x7f' => c.is_ascii_alphanumeric() || c == '_',
        // Thai, Lao, Tibetan and Myanmar; Khmer; kana and Han. Hangul attaches its particles.
        '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => c.is_numeric(),
        '\u{3000}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' => false,
        '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}' => false,
        // Combining accents, and the signs of Indic scripts apart from their full stops.
        '\u{300}'..='\u{36f}' | '\u{900}'..='\u{963}' | '\u{966}'..='\u{dff}' => true,
        _ => c.is_alphanumeric(),
    }
}

pub(super) fn is_quote_mark(c: char) -> bool {
    matches!(c, '"' | '\'' | '`' | '‘'..='‟' | '′' | '″' | '«' | '»' | '‹' | '›' | '「'..='』')
}

/// Whether a character takes no room on the page.
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c, SOFT_HYPHEN | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}
