//! Every kind of fault, with its stable code.

use std::fmt;

use super::Severity;

/// `docs/errors.md`. It is this crate's `readme`, which is how it gets into the package.
const PAGE: &str = include_str!(concat!("../../", env!("CARGO_PKG_README")));

macro_rules! codes {
    ($($variant:ident = $code:literal $title:literal,)*) => {
        /// A kind of fault. Its string form never changes: `E…` for an error, `W…` for a warning.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $(#[doc = concat!($code, ": ", $title)] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// Its string form, such as `E0101`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $code,)*
                }
            }

            /// A few words for the kind of fault.
            pub fn title(self) -> &'static str {
                match self {
                    $(Self::$variant => $title,)*
                }
            }
        }
    };
}

codes! {
    // Text.
    UnknownCharacter = "E0001" "character that is no part of the language",
    Unterminated = "E0002" "string or comment with no end",
    BadEscape = "E0003" "unknown escape in a string",
    BadNumber = "E0004" "malformed number or duration",
    BadInterpolation = "E0005" "malformed interpolation",
    HashComment = "E0006" "`#` comment inside `axon!`",
    SourceTooLarge = "E0007" "source larger than the limit",
    TooManyErrors = "E0008" "more syntax errors than the limit",
    // Grammar.
    Syntax = "E0010" "unexpected token",
    Unclosed = "E0011" "bracket that is never closed",
    TooDeep = "E0012" "nesting deeper than the limit",
    Unsupported = "E0013" "unsupported primitive",
    Misplaced = "E0014" "construct in the wrong place",
    StrayDoc = "W0001" "doc comment that describes nothing",
    // The macros.
    UnreadableFile = "E0020" "included file that cannot be read",
    RustName = "E0021" "name with no Rust form of its own",
    SharedTypeDiffers = "E0022" "imported Rust type that differs from its declaration",
}

impl Code {
    /// Error or warning.
    pub fn severity(self) -> Severity {
        if self.as_str().starts_with('W') { Severity::Warning } else { Severity::Error }
    }

    /// What the fault is and how to mend it, with an example: its section of the page of errors,
    /// as Markdown, without the heading.
    pub fn explanation(self) -> &'static str {
        let section = PAGE.split("\n## ").find(|section| section.starts_with(self.as_str()));
        section.and_then(|section| section.split_once('\n')).map_or("", |(_, body)| body.trim())
    }

    /// The code with this string form.
    pub fn parse(code: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|known| known.as_str() == code)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
