//! Flows as graphs: statements, ordered by their data.

use serde::{Deserialize, Serialize};

use super::{
    Action, Backoff, Binding, Condition, ExprId, FlowId, GraphId, List, MemoryId, PersonaId,
    Standing, Str, Strategy, ToolId, TypeId, WeaveFormat, WeaveStyle,
};

/// The most statements in a graph, counting those of its loops and, for each call, of the callee.
pub const MAX_STATEMENTS: usize = 1 << 22;

/// A value in a graph: its inputs come first, then one for each node.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot(pub u32);

/// The body of a flow or a loop. It is done when all its nodes are.
///
/// Branches are not nested: `if`, `match` and an early `return` become guards, and their values
/// meet again in [`Expr::Choose`](super::Expr::Choose). `par` leaves nothing behind.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Graph {
    /// How many slots are inputs: a flow's parameters, or a loop's item and then its captures.
    pub inputs: u32,
    /// The statements. A node refers only to earlier slots.
    pub nodes: List<Node>,
    /// What the graph yields: a flow's one result, or each value that outlives a loop.
    pub results: List<Slot>,
}

/// One statement.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Node {
    /// The step, weave target or `let`. An unnamed statement takes a name from what it does: the
    /// strategy, tool or memory, or `if`, `for`, `probe`, `return`. A second of its kind is
    /// numbered: `for#2`.
    pub name: Str,
    /// What it does.
    pub op: Op,
    /// The type of its value.
    pub ty: TypeId,
    /// The worst standing among its inputs, which unlabelled text in its value takes on.
    pub standing: Standing,
    /// Every slot that it waits for: what it and its gates read, its guard, and, around a change
    /// to a memory or through a tool, the statements that must come first.
    pub after: List<Slot>,
    /// It runs only if this slot is `true`; otherwise its value is null.
    pub guard: Option<Slot>,
    /// Checks that its value passes before anyone reads it.
    pub gates: List<Gate>,
    /// Its `refine` policy. Without one, a model step makes 3 attempts and any other node 1.
    pub retry: Option<Retry>,
}

/// What a node does.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub enum Op {
    /// Evaluates an expression.
    Compute(ExprId),
    /// Asks a model.
    Ask(Ask),
    /// Runs another flow. Its value is the callee's result.
    Apply(Apply),
    /// Runs a graph for each item of a list.
    Loop(Loop),
    /// Calls a tool, and decodes its result as the node's type.
    Use(Use),
    /// Stores a value; a list is stored element by element. The node's value is that value.
    Remember(MemoryId, ExprId),
    /// Finds entries for a query, as a `List<Chunk>`. It returns none whose standing is worse than
    /// the node's.
    Recall(MemoryId, ExprId),
}

/// A model step. Its answer has the node's type.
///
/// If the node's standing is not plain, each `FactualClaim` in the answer needs a quote from the
/// plain text among the inputs.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Ask {
    /// The kind of work.
    pub task: Task,
    /// The `ask` text; empty if there is none.
    pub question: List<Piece>,
    /// What the step is given, interpolations aside.
    pub inputs: List<Input>,
    /// The step's own persona.
    pub persona: Option<PersonaId>,
    /// The step's own floor.
    pub confidence_floor: Option<f64>,
    /// How it is to reason.
    pub reasoning: Option<Reasoning>,
    /// Tools that the model may call.
    pub tools: List<ToolId>,
}

/// A part of a question.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub enum Piece {
    /// The author's words.
    Literal(Str),
    /// An interpolated value.
    Insert(Input),
}

/// A value that reaches a prompt.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Input {
    /// What the prompt calls it: its path without `.output`. Distinct within [`Ask::inputs`].
    pub name: Str,
    /// The value.
    pub value: ExprId,
}

/// The kind of work in a model step.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub enum Task {
    /// Answer the question.
    Answer,
    /// Extract these fields. They are the keys if the step yields an `EntityMap`.
    Probe(List<Str>),
    /// A flow's `reason STRATEGY`: the derivation itself, as a `ReasoningChain`, is the value.
    Derive,
    /// Combine several values.
    Weave(Weave),
}

/// A `reason` clause.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Reasoning {
    /// The strategy; with none, plain notes.
    pub strategy: Option<Strategy>,
    /// The topic; may be empty.
    pub about: Str,
    /// The least number of steps, branches or rounds; 1 or more.
    pub depth: u32,
    /// Whether the reasoning is kept in the step's result.
    pub show_work: bool,
}

/// A weave, in any spelling.
///
/// The node's type follows the format: `String` for markdown, `List<String>` for list,
/// `List<RankedClaim>` (`claim: String, score: Float, sources: List<String>`) for ranked, and any
/// type for structured; or `Uncertain` of that.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Weave {
    /// How many of the first [`Ask::inputs`] are sources. A single one is a list of sources.
    pub sources: u32,
    /// How they are combined.
    pub style: WeaveStyle,
    /// The form of the result.
    pub format: WeaveFormat,
    /// Indices of sources, the preferred first.
    pub priority: List<u32>,
    /// Topics, the most important first.
    pub topics: List<Str>,
    /// For consensus, how many sources must agree; a majority by default.
    pub quorum: Option<u32>,
    /// The record fields to fill; empty for all. The others stay null or empty.
    pub include: List<Str>,
    /// A `style:` given as a string, which says how to write; may be empty.
    pub manner: Str,
}

/// A call of a flow.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Apply {
    /// The flow.
    pub flow: FlowId,
    /// Its body as checked for the standing of these arguments.
    pub graph: GraphId,
    /// One for each parameter.
    pub args: List<ExprId>,
    /// The callee's binding. The caller's persona, context and effort fill its gaps, and the
    /// caller's anchors are added.
    pub binding: Binding,
}

/// A `for` loop. Its value is a list with one list for each of the body's results, in item order.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Loop {
    /// The list.
    pub items: ExprId,
    /// Outer values that the body reads; they follow the item among its inputs.
    pub captures: List<Slot>,
    /// The body.
    pub body: GraphId,
    /// Whether the body changes something, so that one item must finish before the next starts.
    pub in_turn: bool,
}

/// A call of a tool.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Use {
    /// The tool.
    pub tool: ToolId,
    /// One for each declared parameter, in their order; with none declared, at most one text.
    pub args: List<ExprId>,
}

/// A `validate` on a node's value.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Gate {
    /// The node's value ([`Expr::Subject`](super::Expr::Subject)) or a field of it.
    pub value: ExprId,
    /// A type of the same shape, whose bounds and rules it must meet or be retried.
    pub against: TypeId,
    /// Tried in order, with the node's whole value as the subject.
    pub rules: List<GateRule>,
}

/// `if COND -> action`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct GateRule {
    /// When it applies.
    pub when: Condition,
    /// What happens then.
    pub then: GateAction,
}

/// What a gate's rule does.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub enum GateAction {
    /// Reruns the node, under this policy if one is given and else under the node's.
    Refine(Option<Retry>),
    /// Fails the run with this error name.
    Raise(Str),
    /// Records this warning and goes on to the next rule.
    Warn(Str),
    /// Accepts the value without trying the gate's later rules.
    Pass,
}

/// A retry policy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Retry {
    /// Attempts in all, the first included.
    pub max_attempts: u32,
    /// The wait between them.
    pub backoff: Backoff,
    /// Whether a retry carries the failed reply and its failures.
    pub pass_failure_context: bool,
    /// What happens when they are spent.
    pub on_exhaustion: Action,
}

impl Retry {
    /// The policy of a model step with no `refine`.
    pub const DEFAULT: Self = Self {
        max_attempts: 3,
        backoff: Backoff::None,
        pass_failure_context: true,
        on_exhaustion: Action::Raise(None),
    };
}
