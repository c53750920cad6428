//! The statements of a flow, and the clauses of a step.

use super::{Arg, Expr, Fields, Name, Type};
use crate::source::Span;

/// Statements in braces, or the one statement after `->` or `else`.
#[derive(Debug, Clone, PartialEq)]
pub struct Block {
    /// The statements.
    pub statements: Vec<Statement>,
    /// Its place.
    pub span: Span,
}

/// A statement of a flow.
#[derive(Debug, Clone, PartialEq)]
pub struct Statement {
    /// What it does.
    pub kind: StatementKind,
    /// From its keyword to its end.
    pub span: Span,
}

/// The kinds of statement.
#[derive(Debug, Clone, PartialEq)]
pub enum StatementKind {
    /// `step Name use Persona { … }`
    Step(Step),
    /// A clause that stands alone.
    Clause(Clause),
    /// `let name: T = value`
    Let(Name, Option<Type>, Bound),
    /// `return value`
    Return(Expr),
    /// The condition and both arms. In `else if`, the second arm holds one `If`.
    If(Expr, Block, Option<Block>),
    /// `match value { arms }`
    Match(Expr, Vec<Arm>),
    /// `for item in list { … }`
    For(Name, Expr, Block),
    /// `par { … }`: each statement is a branch.
    Par(Block),
    /// `remember(value) -> Memory` or `remember value in Memory`
    Remember(Expr, Name),
    /// One that failed to parse or is unsupported, with the name that it seems to bind.
    Error(Option<Name>),
}

/// What a `let` binds.
#[derive(Debug, Clone, PartialEq)]
pub enum Bound {
    /// An expression.
    Expr(Expr),
    /// `recall(query) from Memory`
    Recall(Recall),
    /// `use Tool(args)`
    Use(Use),
}

/// `a | Kind.b -> statement`, with `->` or `=>`, and a statement or a block.
#[derive(Debug, Clone, PartialEq)]
pub struct Arm {
    /// Each a name (`_` matches the rest), `Enum.variant`, or an error.
    pub patterns: Vec<Expr>,
    /// What runs.
    pub body: Block,
}

/// A step.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    /// Its name.
    pub name: Name,
    /// `use Persona`
    pub persona: Option<Name>,
    /// Its fields. They are `broken` if a clause failed to parse, too.
    pub fields: Fields,
    /// Its clauses, in order.
    pub clauses: Vec<Clause>,
    /// Rules that follow no `validate`. The others belong to the last one before them.
    pub rules: Vec<GateRule>,
}

/// What may stand in a step or alone in a flow.
#[derive(Debug, Clone, PartialEq)]
pub struct Clause {
    /// What it does.
    pub kind: ClauseKind,
    /// Its first word.
    pub keyword: Span,
    /// From its keyword to its end.
    pub span: Span,
}

/// The kinds of clause.
#[derive(Debug, Clone, PartialEq)]
pub enum ClauseKind {
    /// `probe value for [fields]`: the value, then an `ExprKind::List` or an error.
    Probe(Expr, Expr),
    /// `reason word about Topic { fields }`
    Reason(Reason),
    /// `validate value against T { rules }`
    Validate(Expr, Type, Vec<GateRule>),
    /// `refine { fields }`, `refine(fields)` or a bare `refine`.
    Refine(Fields),
    /// `weave [sources] into Name { fields }`
    Weave(Weave),
    /// `use Tool(args)`
    Use(Use),
    /// `recall(query) from Memory`
    Recall(Recall),
}

/// A `reason` clause. It has at least one of its three parts.
#[derive(Debug, Clone, PartialEq)]
pub struct Reason {
    /// The word after `reason`: a strategy or, before braces, perhaps just a name.
    pub word: Option<Name>,
    /// `about Topic`, or `about "a topic"`.
    pub about: Option<Name>,
    /// Its braces.
    pub fields: Option<Fields>,
}

/// A weave in any spelling. It has a list of sources, or braces, or both.
#[derive(Debug, Clone, PartialEq)]
pub struct Weave {
    /// The `ExprKind::List` after the keyword, or an error.
    pub sources: Option<Expr>,
    /// `into Name`
    pub target: Option<Name>,
    /// What its braces hold. In a step, `format:` and the like may be among the step's fields.
    pub fields: Fields,
}

/// `use Tool(args)`, `use Tool on arg` or `use Tool`.
#[derive(Debug, Clone, PartialEq)]
pub struct Use {
    /// The tool.
    pub tool: Name,
    /// The arguments.
    pub args: Vec<Arg>,
}

/// `recall(query) from Memory`
#[derive(Debug, Clone, PartialEq)]
pub struct Recall {
    /// What to look for.
    pub query: Expr,
    /// The memory.
    pub memory: Name,
}

/// `if condition -> action`, in a gate.
#[derive(Debug, Clone, PartialEq)]
pub struct GateRule {
    /// When it applies.
    pub condition: Expr,
    /// A word, a call (`refine { … }` reads as one) or an `ExprKind::Action`.
    pub action: Expr,
    /// From `if` to the end of the action.
    pub span: Span,
}
