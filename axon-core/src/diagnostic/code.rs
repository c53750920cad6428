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
    TooManyErrors = "E0008" "more errors than the limit",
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
    // Names.
    UnknownName = "E0101" "name that nothing declares",
    Duplicate = "E0102" "name that is declared twice",
    WrongKind = "E0103" "name of the wrong kind",
    NotInScope = "E0104" "value that cannot be read here",
    ReservedName = "E0105" "epistemic type that is redeclared",
    BadImport = "E0106" "import that cannot be resolved",
    Unused = "W0101" "declaration that is never used",
    // Fields.
    UnknownField = "E0201" "unknown field",
    Repeated = "E0202" "field or item that is given twice",
    MissingField = "E0203" "missing field",
    BadValue = "E0204" "value of the wrong form",
    UnknownWord = "E0205" "unknown word",
    OutOfRange = "E0206" "number out of range",
    Conflict = "E0207" "setting that can have no effect",
    // Types.
    UnknownType = "E0301" "misspelt or unimported type",
    TypeArguments = "E0302" "wrong type arguments",
    InfiniteType = "E0303" "type that contains itself",
    Mismatch = "E0304" "value of the wrong type",
    MaybeNull = "E0305" "value that may be null",
    NoSuchMember = "E0306" "unknown field, variant or method of a value",
    BadOperand = "E0307" "operation that a type does not have",
    NeedsType = "E0308" "literal with no type",
    BrokenRule = "E0309" "literal that breaks its type's rules",
    Arguments = "E0310" "wrong arguments",
    UndeclaredType = "W0301" "undeclared type, which stands for a text",
    // Standing.
    NotAFact = "E0401" "opinion or speculation used as a fact",
    Uncertain = "E0402" "uncertain value used as a certain one",
    NoEvidence = "E0403" "fact with nothing to quote",
    // Flows.
    NoResult = "E0501" "flow that can end with no value",
    Unreachable = "E0502" "statement that never runs",
    NotExhaustive = "E0503" "`match` that misses a variant",
    Cycle = "E0504" "flow that applies itself",
    BadGate = "E0505" "gate or `refine` with nothing to act on",
    BadWeave = "E0506" "weave that cannot be made",
    BadFallback = "E0507" "fallback that does not fit",
    NoCases = "E0508" "`case_based` with no recall",
    TooLarge = "E0509" "program larger than the limit once expanded",
    UnusedResult = "W0501" "work whose result is never used",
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
