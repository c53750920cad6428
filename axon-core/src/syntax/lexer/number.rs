//! Integers, floats and durations.

use unicode_ident::is_xid_continue;

use super::Lexer;
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::TokenKind;
use crate::value::DURATION_UNITS;

/// Up to here, a float holds every whole number of milliseconds.
const LONGEST_DURATION: f64 = (1_u64 << 53) as f64;

impl Lexer<'_> {
    pub(super) fn number(&mut self) -> Result<TokenKind, Box<Diagnostic>> {
        let start = self.at;
        self.digits_after(&[""]);
        let fraction = self.digits_after(&["."]);
        let exponent = self.digits_after(&["e", "e+", "e-", "E", "E+", "E-"]);
        let digits = self.text[start..self.at].replace('_', "");
        let suffix = self.eat_while(is_xid_continue);
        let refuse = |message: &str| self.error(Code::BadNumber, start, message);
        let too_large = || Box::new(refuse("this number is too large"));

        if suffix.is_empty() && !fraction && !exponent {
            return digits.parse().map(TokenKind::Integer).map_err(|_| too_large());
        }
        let value = digits.parse().ok().filter(|v: &f64| v.is_finite()).ok_or_else(too_large)?;
        if suffix.is_empty() {
            return Ok(TokenKind::Float(value));
        }
        let Some(&(_, size)) = DURATION_UNITS.iter().find(|(unit, _)| *unit == suffix) else {
            let error = refuse(&format!("a number cannot end with `{suffix}`"));
            return Err(error.help("a duration ends with `ms`, `s`, `m`, `h` or `d`").into());
        };
        let exact = value * size as f64;
        if exact > LONGEST_DURATION {
            return Err(too_large());
        }
        if (exact - exact.round()).abs() > exact * 1e-12 {
            return Err(refuse("a duration is a whole number of milliseconds").into());
        }
        Ok(TokenKind::Duration(exact.round() as i64))
    }

    /// Reads one of the prefixes and the digits after it, or nothing if there are no digits.
    fn digits_after(&mut self, prefixes: &[&str]) -> bool {
        let rest = self.rest();
        let mut tails = prefixes.iter().filter_map(|prefix| rest.strip_prefix(prefix));
        let Some(tail) = tails.find(|tail| tail.starts_with(|c: char| c.is_ascii_digit())) else {
            return false;
        };
        self.at += rest.len() - tail.len();
        self.eat_while(|c| c.is_ascii_digit() || c == '_');
        true
    }
}
