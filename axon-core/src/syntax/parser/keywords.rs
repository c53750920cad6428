//! The contextual keywords, and the shapes by which the parser knows that something starts.

use super::{Parser, Reported};
use crate::diagnostic::{Code, Diagnostic};

pub const DECLARATIONS: &[&str] = &[
    "flow", "type", "enum", "extern", "persona", "context", "anchor", "memory", "tool", "intent",
    "import", "run",
];
pub const STATEMENTS: &[&str] = &["step", "let", "return", "if", "match", "for", "par", "remember"];
pub const CLAUSES: &[&str] = &["probe", "reason", "validate", "refine", "weave", "use", "recall"];
/// The modifiers that take no colon.
pub const MODIFIERS: &[&str] = &["as", "within", "constrained_by"];

/// Primitives of other dialects of AXON.
const UNSUPPORTED: &str = "agent aggregate associate axonendpoint axonstore axpoint believe budget \
    cache channel component compute consensus corpus cors credential daemon dataspace deliberate \
    deliver discover document doubt drill emit ensemble explore extension fabric focus forge grad \
    heal hibernate immune ingest json know lambda lease ledger listen mandate manifest mcp mint \
    navigate notify observable observe ots pix psyche publish quant reconcile reflex resource \
    rotate savant scope session shield socket speculate stream synth topology trail upstream view \
    voice warden window witness";

impl Parser {
    pub(super) fn at_unsupported(&self) -> bool {
        let keyword = self.keyword();
        !keyword.is_empty() && UNSUPPORTED.split(' ').any(|word| word == keyword)
    }

    pub(super) fn at_declaration(&self) -> bool {
        let named = self.is_word(1) && !self.is_field(1);
        match self.keyword() {
            "" => false,
            "type" | "import" | "extern" => named,
            "flow" | "run" => named && self.peek(2) == "(",
            word => DECLARATIONS.contains(&word) && named && self.peek(2) == "{",
        }
    }

    pub(super) fn at_clause(&self) -> bool {
        CLAUSES.contains(&self.keyword())
    }

    pub(super) fn at_statement(&self) -> bool {
        match self.keyword() {
            // `probe doc for […]` is no loop.
            "for" => self.peek(1) != "[",
            word => STATEMENTS.contains(&word) || self.at_clause(),
        }
    }

    /// Whether the word here surely starts a field or statement, and so is no name or value.
    pub(super) fn at_next_item(&self) -> bool {
        let named = self.is_word(1) && !CLAUSES.contains(&self.peek(1));
        match self.keyword() {
            "step" => named && matches!(self.peek(2), "{" | "use"),
            "let" => named && self.peek(2) == "=",
            _ => self.is_field(0),
        }
    }

    /// Whether the word here may start something of its own, so that an optional name is absent.
    pub(super) fn at_any_keyword(&self) -> bool {
        self.is_field(0)
            || self.at_statement()
            || self.at_declaration()
            || self.keyword() == "else"
            || MODIFIERS.contains(&self.keyword())
    }

    /// Reports a token that starts nothing here, naming its place or a near keyword if it has one.
    pub(super) fn stray(&mut self, what: &str, keywords: &[&[&str]]) -> Reported {
        let (word, span) = (self.peek(0), self.span());
        let misplaced = |place: &str| {
            Diagnostic::new(Code::Misplaced, span, format!("`{word}` belongs {place}"))
        };
        let diagnostic = if self.at_unsupported() {
            let message = format!("the `{word}` primitive is unsupported");
            let error = Diagnostic::new(Code::Unsupported, span, message);
            match word {
                "ensemble" | "consensus" => error.help("combine the results of steps with `weave`"),
                "corpus" => error.help("keep cases in a `memory`, and `recall` them"),
                "stream" => error.help("call `.stream()` on the flow, in Rust"),
                _ => error,
            }
        } else if self.at_declaration() {
            misplaced("at the top level of a program")
        } else if self.at_clause() {
            misplaced("in a flow or a step")
        } else if self.at_statement() {
            misplaced("among the statements of a flow")
        } else {
            self.unexpected(what).suggest(word, keywords.concat())
        };
        self.report(diagnostic)
    }
}
