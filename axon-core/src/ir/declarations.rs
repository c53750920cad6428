//! What a program declares at its top level, types aside.

use serde::{Deserialize, Serialize};

use super::{
    AnchorId, ContextId, Depth, Effort, ExprId, Field, FlowId, GraphId, List, PersonaId, Retrieval,
    Retry, Standard, Standing, Store, Str, Tone, TypeId,
};

/// A flow.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Flow {
    /// Its name.
    pub name: Str,
    /// Its doc comment, which the model sees; may be empty.
    pub doc: Str,
    /// Its parameters.
    pub params: List<Field>,
    /// The type of its result.
    pub output: TypeId,
    /// The worst standing in its result.
    pub standing: Standing,
    /// Its body.
    pub graph: GraphId,
    /// The binding of its generated function, with every default resolved.
    pub binding: Binding,
}

/// Who runs a flow, and under what rules.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    /// `as`.
    pub persona: Option<PersonaId>,
    /// `within`.
    pub context: Option<ContextId>,
    /// `constrained_by`.
    pub anchors: List<AnchorId>,
    /// `effort:`.
    pub effort: Option<Effort>,
    /// `on_failure:`.
    pub on_failure: Option<OnFailure>,
}

/// What happens when a flow fails.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum OnFailure {
    /// Runs it again, unless it has already changed something.
    Retry(Retry),
    /// Fails, with this error name if there is one.
    Raise(Option<Str>),
    /// Logs the error, then fails with it.
    Log,
    /// Asks the escalation handler; without one, fails.
    Escalate,
}

/// A `run` statement.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Run {
    /// The flow.
    pub flow: FlowId,
    /// One for each parameter.
    pub args: List<RunArg>,
    /// Its binding, with the flow's header and every default resolved.
    pub binding: Binding,
    /// A file for the result.
    pub output_to: Option<Str>,
}

/// An argument of a `run`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub enum RunArg {
    /// An expression that reads no slot.
    Value(ExprId),
    /// An input of this name, given at run time.
    Input(Str),
}

/// A persona.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Persona {
    /// Its name.
    pub name: Str,
    /// Who it is; may be empty.
    pub description: Str,
    /// Its fields of expertise.
    pub domain: List<Str>,
    /// How it writes.
    pub tone: Option<Tone>,
    /// The floor of steps that set none.
    pub confidence_threshold: Option<f64>,
    /// Whether its answers need quotes.
    pub cite_sources: bool,
    /// Words or sentences for what it declines.
    pub refuse_if: List<Str>,
    /// The language that it answers in.
    pub language: Option<Str>,
}

/// A context.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Context {
    /// Its name.
    pub name: Str,
    /// How long runs are remembered, and the store of a memory that names none.
    pub memory: Option<Store>,
    /// The language of answers, over the persona's.
    pub language: Option<Str>,
    /// How thorough answers are.
    pub depth: Option<Depth>,
    /// The most tokens in one reply.
    pub max_tokens: Option<u32>,
    /// The sampling temperature.
    pub temperature: Option<f64>,
    /// Whether answers need quotes.
    pub cite_sources: bool,
}

/// An anchor.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Anchor {
    /// Its name.
    pub name: Str,
    /// `require` and `enforce`: what every answer must show.
    pub require: List<Criterion>,
    /// `reject`: what no answer may show.
    pub reject: List<Criterion>,
    /// The least confidence.
    pub confidence_floor: Option<f64>,
    /// What a declined answer says.
    pub unknown_response: Option<Str>,
    /// What happens once attempts are spent.
    pub on_violation: Action,
}

/// One thing that an anchor requires or rejects.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub enum Criterion {
    /// A word that the runtime knows.
    Standard(Standard),
    /// A word for a checker registered from Rust.
    Custom(Str),
    /// A sentence for the judging call.
    Sentence(Str),
}

/// An `on_violation` or `on_exhaustion`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Action {
    /// Fails, with this error name if there is one.
    Raise(Option<Str>),
    /// Keeps the last well-typed value, with a warning.
    Warn,
    /// Keeps the last well-typed value, with a log line.
    Log,
    /// Asks the escalation handler; without one, fails.
    Escalate,
    /// Yields this expression, which reads no slot, converted to the type of the failed step (or,
    /// under `on_failure: retry`, flow). `skip` is a fallback to null.
    Fallback(ExprId),
}

/// A tool.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Tool {
    /// Its name.
    pub name: Str,
    /// Its doc comment, which the model sees; may be empty.
    pub doc: Str,
    /// Its parameters; with none declared it takes one text.
    pub parameters: Option<List<Field>>,
    /// The type of its result; with none, text.
    pub output: Option<TypeId>,
    /// Whether it changes nothing: declared `read_only`, or a built-in tool known to be so.
    pub read_only: bool,
    /// The longest that a call may take, in milliseconds.
    pub timeout: Option<u64>,
    /// The service behind it.
    pub provider: Option<Str>,
    /// The most results.
    pub max_results: Option<u32>,
    /// `filter: recent(days: N)`.
    pub recent_days: Option<u32>,
    /// The language that it runs.
    pub runtime: Option<Str>,
    /// Whether it must run in a sandbox.
    pub sandbox: Option<bool>,
    /// The folder that it may read.
    pub root: Option<Str>,
    /// The hosts that it may reach.
    pub hosts: List<Str>,
    /// The MCP server that provides it.
    pub mcp: Option<McpServer>,
}

/// Where an MCP server is.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub enum McpServer {
    /// `mcp: ["program", "argument"]`, spoken to over stdio.
    Command(List<Str>),
    /// `mcp: "https://…"`.
    Url(Str),
}

/// A memory.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Memory {
    /// Its name.
    pub name: Str,
    /// How long entries last; with none, as the context says, else for the session.
    pub store: Option<Store>,
    /// The name of a backend.
    pub backend: Option<Str>,
    /// How entries are found.
    pub retrieval: Option<Retrieval>,
    /// The half-life of an entry's score, in milliseconds.
    pub decay: Option<u64>,
    /// The most entries in one recall.
    pub max_results: Option<u32>,
}
