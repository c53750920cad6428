//! How binary operators are written, and how tightly they bind.

use crate::ir::BinaryOp::{self, *};

/// Each operator's usual spelling comes first.
const SPELLINGS: &[(&str, BinaryOp)] = &[
    ("or", Or),
    ("and", And),
    ("==", Equal),
    ("!=", NotEqual),
    ("<", Less),
    ("<=", LessOrEqual),
    (">", Greater),
    (">=", GreaterOrEqual),
    ("+", Add),
    ("-", Subtract),
    ("*", Multiply),
    ("/", Divide),
    ("%", Remainder),
    ("||", Or),
    ("&&", And),
];

/// The operator that is written this way.
pub fn spelled(text: &str) -> Option<BinaryOp> {
    SPELLINGS.iter().find(|(spelling, _)| *spelling == text).map(|&(_, op)| op)
}

/// An operator as a program writes it.
pub fn spelling(op: BinaryOp) -> &'static str {
    SPELLINGS.iter().find(|(_, known)| *known == op).map_or("", |(spelling, _)| spelling)
}

/// How tightly it binds, from 1 for `or`.
pub fn strength(op: BinaryOp) -> u8 {
    match op {
        Or => 1,
        And => 2,
        Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => 3,
        Add | Subtract => 4,
        Multiply | Divide | Remainder => 5,
    }
}

/// Whether it is a comparison. These do not chain.
pub fn compares(op: BinaryOp) -> bool {
    strength(op) == strength(Equal)
}
