//! The syntax tree.
//!
//! The parser knows shapes, not meanings: field names, word lists and ranges are the checker's.
//! What failed to parse stays as an `Error` node, or sets a `broken` flag on what holds it. Its
//! fault has been reported, so later passes say nothing of it, nor of what may be missing with it.
//! The tree's depth is bounded, so a pass may recurse.

use crate::source::Span;

/// A word, with its place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name {
    /// The word, without any `r#`.
    pub text: String,
    /// Its place.
    pub span: Span,
}

/// A file, or the inside of one `axon! { … }`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct File {
    /// `mod name;`
    pub module: Option<Name>,
    /// The codes of every `#![allow(…)]`, not yet looked up.
    pub allows: Vec<Name>,
    /// The declarations, in order.
    pub declarations: Vec<Declaration>,
}

/// Something at the top level.
#[derive(Debug, Clone, PartialEq)]
pub struct Declaration {
    /// Its doc comment; may be empty.
    pub doc: String,
    /// What it declares.
    pub kind: DeclarationKind,
    /// From its keyword to its end.
    pub span: Span,
}

/// The kinds of declaration.
#[derive(Debug, Clone, PartialEq)]
pub enum DeclarationKind {
    /// `import a.b.{X, Y} from crate::b`
    Import(Import),
    /// `persona Name { fields }` and its like.
    Block(BlockKind, Name, Fields),
    /// `type`, `enum` or `extern type`.
    Type(TypeDeclaration),
    /// `flow Name(…) -> T { … }`
    Flow(Flow),
    /// `run Name(…) modifiers`
    Run(Run),
    /// One that failed to parse or is unsupported, with the name that it seems to declare.
    Error(Option<Name>),
}

impl Declaration {
    /// The one name that it declares. An import or a `run` has none.
    pub fn name(&self) -> Option<&Name> {
        match &self.kind {
            DeclarationKind::Block(_, name, _)
            | DeclarationKind::Type(TypeDeclaration { name, .. })
            | DeclarationKind::Flow(Flow { name, .. }) => Some(name),
            DeclarationKind::Error(name) => name.as_ref(),
            DeclarationKind::Import(_) | DeclarationKind::Run(_) => None,
        }
    }
}

/// The declarations that are only a name and fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the keywords")]
pub enum BlockKind {
    Persona,
    Context,
    Anchor,
    Memory,
    Tool,
    Intent,
}

/// An import.
#[derive(Debug, Clone, PartialEq)]
pub struct Import {
    /// The dotted path, never empty. With no `names`, its last part may be the name imported.
    pub path: Vec<Name>,
    /// The names in braces, if there are braces.
    pub names: Option<Vec<Name>>,
    /// `from crate::common`
    pub from: Option<RustPath>,
}

/// `crate::checks::total`. It displays as written, but for any `r#`.
#[derive(Debug, Clone, PartialEq)]
pub struct RustPath {
    /// Whether it starts with `::`.
    pub global: bool,
    /// Its parts, never empty.
    pub segments: Vec<Name>,
    /// Its place.
    pub span: Span,
}

/// A declared type.
#[derive(Debug, Clone, PartialEq)]
pub struct TypeDeclaration {
    /// Its name.
    pub name: Name,
    /// Its shape.
    pub shape: Shape,
    /// Its `where` rules, from before and after its body.
    pub rules: Vec<Rule>,
    /// Whether fields or variants may be missing.
    pub broken: bool,
}

/// The shape of a declared type.
#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    /// `type T`
    Text,
    /// `type T(low..high)`: each an [`ExprKind::Integer`] or an [`ExprKind::Float`].
    Range(Expr, Expr),
    /// `type T { name: Type … }`
    Record(Vec<Param>),
    /// `enum E { a, b }`
    Enum(Vec<Variant>),
    /// `extern type T = rust::Path`
    Extern(RustPath),
}

/// A `where` rule.
#[derive(Debug, Clone, PartialEq)]
pub enum Rule {
    /// `where length > 0`
    Condition(Expr),
    /// `where crate::check`
    Native(RustPath),
    /// `where "a sentence"`
    Sentence(Text),
}

/// `name: Type`, as a parameter or a field of a record.
#[derive(Debug, Clone, PartialEq)]
pub struct Param {
    /// Its doc comment; may be empty.
    pub doc: String,
    /// Its name.
    pub name: Name,
    /// Its type.
    pub ty: Type,
    /// From its name to the end of its type.
    pub span: Span,
}

/// A variant of an enum.
#[derive(Debug, Clone, PartialEq)]
pub struct Variant {
    /// Its doc comment; may be empty.
    pub doc: String,
    /// Its name.
    pub name: Name,
}

/// A type as a program writes it, which is how it displays.
#[derive(Debug, Clone, PartialEq)]
pub struct Type {
    /// Its form.
    pub kind: TypeKind,
    /// Its place.
    pub span: Span,
}

/// The forms of a type.
#[derive(Debug, Clone, PartialEq)]
pub enum TypeKind {
    /// `Name`, or `Name<A, …>` with any number of arguments.
    Named(Name, Vec<Type>),
    /// `T?`
    Optional(Box<Type>),
    /// One that failed to parse.
    Error,
}

/// The `name: value` entries of a block. Any name may occur, any number of times.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fields {
    /// The entries, in order.
    pub items: Vec<Field>,
    /// Whether entries may be missing.
    pub broken: bool,
}

/// `name: value`
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    /// Its name.
    pub name: Name,
    /// Its value.
    pub value: Value,
    /// From its name to the end of its value.
    pub span: Span,
}

/// The value of a field, told apart by its shape alone.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// A word (a bare type name too), literal, path, list, call or action.
    /// One that failed to parse is an [`ExprKind::Error`].
    Expr(Expr),
    /// A type with `<…>` or `?`.
    Type(Type),
    /// `{ name: Type … }`
    Params(Vec<Param>, Span),
}

impl Value {
    /// Its place.
    pub fn span(&self) -> Span {
        match self {
            Self::Expr(Expr { span, .. })
            | Self::Type(Type { span, .. })
            | Self::Params(_, span) => *span,
        }
    }

    /// The value read as a type, if it is one, a bare word or an error.
    pub fn to_type(&self) -> Option<Type> {
        let kind = match self {
            Self::Type(ty) => ty.kind.clone(),
            Self::Expr(Expr { kind: ExprKind::Error, .. }) => TypeKind::Error,
            Self::Expr(expr) => TypeKind::Named(expr.word()?.clone(), Vec::new()),
            Self::Params(..) => return None,
        };
        Some(Type { kind, span: self.span() })
    }
}

/// A flow.
#[derive(Debug, Clone, PartialEq)]
pub struct Flow {
    /// Its name.
    pub name: Name,
    /// Its parameters.
    pub params: Vec<Param>,
    /// `-> T`
    pub output: Option<Type>,
    /// What follows its header; see [`Run::modifiers`].
    pub modifiers: Fields,
    /// Its statements. If the body is missing, one [`StatementKind::Error`].
    pub body: Block,
    /// Whether parameters may be missing.
    pub broken: bool,
}

/// A `run` statement.
#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    /// The flow.
    pub flow: Name,
    /// The arguments.
    pub args: Vec<Arg>,
    /// Any `name: value`, and `as P`, `within C` and `constrained_by [A]` as fields of those names.
    pub modifiers: Fields,
}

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
    /// `probe value for [fields]`: the value, then an [`ExprKind::List`] or an error.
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
    /// The [`ExprKind::List`] after the keyword, or an error.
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
    /// A word, a call (`refine { … }` reads as one) or an [`ExprKind::Action`].
    pub action: Expr,
    /// From `if` to the end of the action.
    pub span: Span,
}

/// An argument: `value` or `name: value`.
#[derive(Debug, Clone, PartialEq)]
pub struct Arg {
    /// Its name.
    pub name: Option<Name>,
    /// Its value.
    pub value: Expr,
}

/// An expression. It displays as a program writes it, with plain spacing.
#[derive(Debug, Clone, PartialEq)]
pub struct Expr {
    /// Its form.
    pub kind: ExprKind,
    /// Its place.
    pub span: Span,
}

impl Expr {
    /// The word, if that is all it is.
    pub fn word(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }
}

/// The forms of an expression. A `-` before a number or duration is part of the literal.
#[derive(Debug, Clone, PartialEq)]
pub enum ExprKind {
    /// `null`
    Null,
    /// `true` or `false`. `enabled` and `disabled` are names, as a field or variant may have them.
    Boolean(bool),
    /// An integer.
    Integer(i64),
    /// A finite float.
    Float(f64),
    /// A duration in milliseconds, which may be zero or negative.
    Duration(i64),
    /// A string.
    Text(Text),
    /// A word.
    Name(Name),
    /// `[a, b]`
    List(Vec<Expr>),
    /// `Type { name: value … }` or `{ name: value … }`. A lone `name` is `name: name`.
    Record(Option<Name>, Vec<(Name, Expr)>),
    /// `value.name`, and `Enum::variant`.
    Field(Box<Expr>, Name),
    /// `value.name(args)`
    Method(Box<Expr>, Name, Vec<Arg>),
    /// `name(args)`: `recent(days: 30)`, `fallback("none")`, `retry(backoff: linear)`.
    Call(Name, Vec<Arg>),
    /// `raise Error` or `warn "text"`; only as a field's value, an argument or a rule's action.
    Action(Name, Box<Expr>),
    /// `list[index]`
    Index(Box<Expr>, Box<Expr>),
    /// `not value`
    Not(Box<Expr>),
    /// `-value`
    Negate(Box<Expr>),
    /// `left op right`
    Binary(crate::ir::BinaryOp, Box<Expr>, Box<Expr>),
    /// One that failed to parse.
    Error,
}

/// A string literal, with its escapes read and its line ends as `\n`.
#[derive(Debug, Clone, PartialEq)]
pub struct Text {
    /// Its parts. No two literal parts are neighbours, and none is empty.
    pub parts: Vec<TextPart>,
    /// Its place, quotes included.
    pub span: Span,
}

/// A part of a string.
#[derive(Debug, Clone, PartialEq)]
pub enum TextPart {
    /// The author's words.
    Literal(String),
    /// `${path}` or `{{path}}`: a name with fields and integer indices, or an error.
    Insert(Expr),
}

impl Text {
    /// The text, if nothing is interpolated.
    pub fn literal(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [] => Some(""),
            [TextPart::Literal(text)] => Some(text),
            _ => None,
        }
    }
}
