//! Types, and the standing that their labels give.

use serde::{Deserialize, Serialize};

use super::{ExprId, List, Str, TypeId};

/// A type.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Type {
    /// As a program writes it: `Party`, `List<Party>`, `Summary?`.
    pub name: Str,
    /// Its doc comment, which the model sees; may be empty.
    pub doc: Str,
    /// Its shape.
    pub kind: TypeKind,
    /// Its `where` rules.
    pub rules: List<Rule>,
}

/// The shape of a type.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub enum TypeKind {
    /// Text of some kind.
    Text(TextKind),
    /// A whole number, within inclusive bounds if it has any.
    Integer(Option<(i64, i64)>),
    /// A finite number, within inclusive bounds if it has any.
    Float(Option<(f64, f64)>),
    /// True or false.
    Boolean,
    /// A length of time.
    Duration,
    /// A claim with a verified quote.
    CitedFact,
    /// Probed field → list of strings.
    EntityMap,
    /// The caller's turns.
    Conversation,
    /// `List<T>`.
    List(TypeId),
    /// `T?`.
    Optional(TypeId),
    /// `Uncertain<T>`. At run time the value is just a `T`.
    Uncertain(TypeId),
    /// A record.
    Record(List<Field>),
    /// An enum.
    Enum(List<Variant>),
    /// The user's own Rust type, by its path as written.
    Extern(Str),
}

/// The kinds of text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
#[expect(missing_docs, reason = "each is the built-in type of that name")]
pub enum TextKind {
    String,
    Document,
    Chunk,
    Summary,
    Translation,
    ReasoningChain,
    FactualClaim,
    Opinion,
    Speculation,
    Uncertainty,
    /// A text type that the program names, declared or not.
    Named,
}

impl TextKind {
    /// The standing that this label gives. Unlabelled text takes that of what it was made from.
    pub fn label(self) -> Option<Standing> {
        match self {
            Self::FactualClaim => Some(Standing::Plain),
            Self::Opinion | Self::Speculation => Some(Standing::Subjective),
            Self::Uncertainty => Some(Standing::Uncertain),
            _ => None,
        }
    }
}

/// How a value came about, from best to worst.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Standing {
    /// No opinion or doubt went into it.
    #[default]
    Plain,
    /// An `Opinion` or `Speculation`, or made from one.
    Subjective,
    /// An `Uncertainty`, or made from one.
    Uncertain,
}

/// A field of a record, or a parameter.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Field {
    /// Its name.
    pub name: Str,
    /// Its doc comment; may be empty.
    pub doc: Str,
    /// Its type.
    pub ty: TypeId,
}

/// A variant of an enum.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Variant {
    /// Its name as declared, which is also its JSON form.
    pub name: Str,
    /// Its doc comment; may be empty.
    pub doc: Str,
}

/// A `where` rule.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub enum Rule {
    /// A condition over [`Expr::Subject`](super::Expr::Subject).
    Condition(Condition),
    /// A Rust function, by its path as written.
    Native(Str),
    /// A sentence for a judging call.
    Sentence(Str),
}

/// A Boolean expression with its source text, for messages.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Condition {
    /// The expression.
    pub test: ExprId,
    /// The expression as a program writes it.
    pub source: Str,
}
