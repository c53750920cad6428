//! Reading strings: their quote marks, their escapes, and where they really end.

use std::borrow::Cow;

use super::parse::{Fault, Parser, is_key_char, is_space, starts_comment};
use super::repair::Repair;
use crate::escape;

const UNCLEAR_END: Fault =
    Fault::Syntax("it is unclear where a string ends; write a quote mark inside it as `\\\"`");
const UNCLEAR_ESCAPE: Fault =
    Fault::Syntax("a backslash has more than one reading; write a real backslash as `\\\\`");
const HALF_A_PAIR: Fault = Fault::Syntax("a `\\u` escape is not a whole character");

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Key,
    Value,
}

pub(super) fn is_opener(c: char) -> bool {
    matches!(c, '"' | '\'' | '“' | '”' | '‘')
}

/// Whether a text starts with a key and its colon. It looks only a short way.
pub(super) fn starts_with_key(text: &str) -> bool {
    let head = &text[..text.floor_char_boundary(80)];
    let name = head.strip_prefix(is_opener).unwrap_or(head);
    let after = name.trim_start_matches(is_key_char);
    after.len() < name.len() && after.trim_start_matches(['"', '\'', '”', '’']).starts_with(':')
}

/// The kinds of backslash in one string. Together they may be ambiguous: once `\U` shows that
/// backslashes are not escaped, the `\n` of `C:\Users\new` is no line break.
#[derive(Default)]
struct Backslashes {
    /// JSON's own, such as `\n` and `\\`.
    escapes: bool,
    /// Plainly meant as they stand, such as `\d`.
    literal: bool,
    /// Such as `\*`, which Markdown would drop and a pattern would keep.
    markdown: bool,
}

impl<'a> Parser<'a> {
    /// Reads the string that `opener` starts. After a fault, it gives what came before that.
    pub fn string(&mut self, opener: char, place: Place) -> Cow<'a, str> {
        self.at += opener.len_utf8();
        if opener != '"' {
            self.repairs.add(Repair::QuoteMarks);
        } else if let Some(plain) = self.plain_string() {
            return plain.into();
        }
        let mut text = String::new();
        self.read_string(opener, place, &mut text);
        text.into()
    }

    /// The common string: no escapes, and a delimiter right after it.
    fn plain_string(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let end = escape::find(rest.as_bytes())?;
        let [b'"', b',' | b':' | b'}' | b']', ..] = rest.as_bytes()[end..] else { return None };
        self.at += end + 1;
        Some(&rest[..end])
    }

    fn content(&mut self, run: &'a str) -> &'a str {
        // No early exit, so that the loop is vectorised.
        if run.bytes().fold(false, |found, byte| found | (byte < b' ')) {
            self.repairs.add(Repair::ControlCharacter);
        }
        run
    }

    fn read_string(&mut self, opener: char, place: Place, text: &mut String) -> Option<()> {
        let (marks, first_byte) = match opener {
            '"' => (['"'; 2], b'"'),
            '\'' => (['\''; 2], b'\''),
            '‘' => (['‘', '’'], 0xE2),
            _ => (['“', '”'], 0xE2),
        };
        let mut backslashes = Backslashes::default();
        let mut quoting = false;
        loop {
            let rest = self.rest();
            let run = memchr::memchr2(first_byte, b'\\', rest.as_bytes()).unwrap_or(rest.len());
            text.push_str(self.content(&rest[..run]));
            self.at += run;
            let c = self.next_char()?;
            if c == '\\' {
                self.escape(place, text, &mut backslashes)?;
                continue;
            }
            if marks.contains(&c) {
                if place == Place::Key || !self.is_inner_mark(c, text, &mut quoting)? {
                    break;
                }
                self.repairs.add(Repair::InnerQuote);
            }
            text.push(c);
        }
        let unclear = if backslashes.literal { backslashes.escapes } else { backslashes.markdown };
        if unclear { self.fail(UNCLEAR_ESCAPE) } else { Some(()) }
    }

    fn next_char(&mut self) -> Option<char> {
        let c = self.rest().chars().next().or_else(|| self.fail(Fault::CutOff))?;
        self.at += c.len_utf8();
        Some(c)
    }

    /// Whether the mark just read belongs to the text. It does only as one of a pair, as an inch
    /// sign or as an apostrophe, and never where valid JSON would end the string.
    fn is_inner_mark(&mut self, mark: char, text: &str, quoting: &mut bool) -> Option<bool> {
        let before = text.chars().next_back();
        let rest = self.rest();
        let ahead = rest.trim_start_matches(is_space);
        let delimited = ahead.is_empty() || ahead.starts_with([',', ':', '}', ']']);
        let is_single = matches!(mark, '\'' | '’');
        if is_single
            && before.is_some_and(char::is_alphanumeric)
            && rest.starts_with(char::is_alphabetic)
        {
            return Some(true);
        }
        if *quoting {
            let sentence_goes_on = ahead.strip_prefix(',').is_some_and(|after| {
                let after = after.trim_start_matches(' ');
                after.starts_with(char::is_alphabetic) && !starts_with_key(after)
            });
            *quoting = false;
            return match ahead {
                "" => self.fail(Fault::CutOff),
                _ if delimited && !sentence_goes_on => self.fail(UNCLEAR_END),
                _ => Some(true),
            };
        }
        if delimited {
            return Some(false);
        }
        let touches_next = ahead.len() == rest.len();
        if touches_next && before.is_none_or(|c| is_space(c) || c == '(') {
            *quoting =
                !rest.starts_with(mark) && !rest.starts_with("//") && !rest.starts_with("/*");
            return Some(*quoting);
        }
        let is_sign = before.is_some_and(|c| c.is_ascii_digit() || (is_single && c == 's'));
        let member_follows = match ahead.strip_prefix(is_opener) {
            Some(after) => !touches_next || !after.trim_start().starts_with([',', '}', ']']),
            None => {
                starts_comment(ahead) || starts_with_key(ahead) || ahead.starts_with(['{', '['])
            }
        };
        Some(is_sign && !member_follows && !rest[..rest.len() - ahead.len()].contains('\n'))
    }

    /// Reads what follows a backslash.
    fn escape(&mut self, place: Place, text: &mut String, seen: &mut Backslashes) -> Option<()> {
        let c = self.next_char()?;
        let hex_digits = self.rest().bytes().take(2).take_while(u8::is_ascii_hexdigit).count();
        seen.escapes |= matches!(c, '\\' | 'n' | 't' | 'r' | 'b' | 'f');
        text.push(match c {
            '"' | '\\' | '/' => c,
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            'b' => '\u{8}',
            'f' => '\u{c}',
            'u' if hex_digits > 0 || self.rest().is_empty() => self.code_point()?,
            'x' | 'U' if hex_digits == 2 => return self.fail(UNCLEAR_ESCAPE),
            'u' if self.rest().starts_with('{') => return self.fail(UNCLEAR_ESCAPE),
            '\n' | '\r' => return self.fail(UNCLEAR_ESCAPE),
            _ => {
                self.repairs.add(Repair::Escape);
                let is_mark = is_opener(c) || c == '’';
                if !(is_mark || (place == Place::Key && c == '_')) {
                    let markdown = c.is_ascii_punctuation();
                    seen.markdown |= markdown;
                    seen.literal |= !markdown;
                    text.push('\\');
                }
                text.push(c);
                return Some(());
            }
        });
        Some(())
    }

    fn code_point(&mut self) -> Option<char> {
        let mut units = [self.code_unit()?, 0];
        if (0xD800..0xDC00).contains(&units[0]) {
            if self.next_char()? != '\\' || self.next_char()? != 'u' {
                return self.fail(HALF_A_PAIR);
            }
            units[1] = self.code_unit()?;
        }
        char::decode_utf16(units).next()?.ok().or_else(|| self.fail(HALF_A_PAIR))
    }

    fn code_unit(&mut self) -> Option<u16> {
        (0..4).try_fold(0, |unit, _| {
            let digit = self.next_char()?.to_digit(16).or_else(|| self.fail(HALF_A_PAIR))?;
            Some(unit << 4 | digit as u16)
        })
    }
}
