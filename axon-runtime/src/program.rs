//! Handles on a compiled program and its flows.
//!
//! For a block of flows, generated code makes one `static` [`Module`], a constant
//! [`Flow::of`] it for each flow, and a function that passes its arguments, as
//! [`Value`]s, to [`Call::generated`]. `PROGRAM` is [`Program::of`] it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use axon_core::ir::{self, FlowId, GraphId, TypeId};
use axon_core::value::{Text, Value};
use serde_json::Value as Json;

use crate::check::{admit, arguments};
use crate::decode::Repair;
use crate::memo::Memo;
use crate::memory::Embedder;
use crate::prompt::{Plan, PlanKey};
use crate::run::Needs;
use crate::{Call, Error, Executor};

/// Makes the executor of a call that was given none, where none is in scope or installed.
#[doc(hidden)]
pub type LastResort = fn() -> Result<Executor, Error>;

/// Gives the embedding model of an executor that was given none, if the build has one.
#[doc(hidden)]
pub type DefaultEmbedder = fn() -> Option<Arc<dyn Embedder>>;

/// A program's IR, with the Rust code that it names and what runs have derived from it.
#[doc(hidden)]
pub struct Module {
    pub(crate) ir: ir::Program,
    natives: &'static [Native],
    pub(crate) last_resort: LastResort,
    pub(crate) default_embedder: DefaultEmbedder,
    pub(crate) plans: Memo<PlanKey, Plan>,
    pub(crate) needs: Memo<GraphId, Needs>,
    has_rules: OnceLock<bool>,
    #[cfg(feature = "sqlite")]
    pub(crate) definitions: crate::run::Definitions,
    #[cfg(feature = "remote")]
    pub(crate) remote_name: Memo<(), String>,
}

/// An empty string, for static IR.
#[doc(hidden)]
pub const EMPTY_TEXT: ir::Str = ir::Str::Borrowed("");

/// An empty list, for static IR.
#[doc(hidden)]
pub struct EmptyList<T>(T);

impl<T: Clone + 'static> EmptyList<T> {
    pub const VALUE: ir::List<T> = ir::List::Borrowed(&[]);
}

/// Rust code that a program names.
#[doc(hidden)]
pub enum Native {
    /// An `extern type`: its schema, and a check that a value deserialises.
    Extern { ty: TypeId, schema: fn() -> Json, check: fn(&Value) -> Result<(), String> },
    /// The `where` function of a type, by its path in the IR.
    Rule { ty: TypeId, path: &'static str, check: fn(&Value) -> Result<(), String> },
}

impl Module {
    pub const fn new(
        ir: ir::Program,
        natives: &'static [Native],
        last_resort: LastResort,
        default_embedder: DefaultEmbedder,
    ) -> Self {
        Self {
            ir,
            natives,
            last_resort,
            default_embedder,
            plans: Memo::new(),
            needs: Memo::new(),
            has_rules: OnceLock::new(),
            #[cfg(feature = "sqlite")]
            definitions: Memo::new(),
            #[cfg(feature = "remote")]
            remote_name: Memo::new(),
        }
    }

    /// Whether any type has a `where` rule or is extern.
    pub(crate) fn has_rules(&self) -> bool {
        let has_rule =
            |ty: &ir::Type| !ty.rules.is_empty() || matches!(ty.kind, ir::TypeKind::Extern(_));
        *self.has_rules.get_or_init(|| self.ir.types.iter().any(has_rule))
    }

    pub(crate) fn extern_schema(&self, wanted: TypeId) -> Option<Json> {
        self.natives.iter().find_map(|native| match native {
            Native::Extern { ty, schema, .. } if *ty == wanted => Some(schema()),
            _ => None,
        })
    }

    /// Runs a type's `where` function at this path or, with no path, its extern check.
    pub(crate) fn check_native(
        &self,
        wanted: TypeId,
        rule: Option<&str>,
        value: &Value,
    ) -> Result<(), String> {
        let check = self.natives.iter().find_map(|native| match *native {
            Native::Extern { ty, check, .. } if ty == wanted && rule.is_none() => Some(check),
            Native::Rule { ty, path, check } if ty == wanted && rule == Some(path) => Some(check),
            _ => None,
        });
        check.ok_or_else(|| self.lacks_rust(wanted))?(value)
    }

    /// Why a type cannot be used, if it names Rust code that this program does not have.
    pub(crate) fn missing_native(&self, ty: TypeId) -> Option<String> {
        let needs_rust = matches!(self.ir[ty].kind, ir::TypeKind::Extern(_))
            || self.ir[ty].rules.iter().any(|rule| matches!(rule, ir::Rule::Native(_)));
        (needs_rust && self.natives.is_empty()).then(|| self.lacks_rust(ty))
    }

    fn lacks_rust(&self, ty: TypeId) -> String {
        let name = &self.ir[ty].name;
        format!("type `{name}` names Rust code, so it runs only through `axon!` or `include_axon!`")
    }
}

/// A compiled program. A clone is cheap.
#[derive(Clone)]
pub struct Program(Holder);

#[derive(Clone)]
enum Holder {
    Static(&'static Module),
    Shared(Arc<Module>),
}

impl Program {
    #[doc(hidden)]
    pub const fn of(module: &'static Module) -> Self {
        Self(Holder::Static(module))
    }

    #[doc(hidden)]
    pub fn shared(module: Module) -> Self {
        Self(Holder::Shared(Arc::new(module)))
    }

    pub(crate) fn module(&self) -> &Module {
        match &self.0 {
            Holder::Static(module) => module,
            Holder::Shared(module) => module,
        }
    }

    /// Its IR.
    pub fn ir(&self) -> &ir::Program {
        &self.module().ir
    }

    /// The flow of this name.
    pub fn flow(&self, name: &str) -> Option<Flow> {
        Some(Flow { program: self.clone(), id: self.ir().flow_named(name)? })
    }

    /// The type of this name, as a program writes it, if the program uses it.
    pub fn type_named(&self, name: &str) -> Option<TypeId> {
        (0..).zip(&*self.ir().types).find(|(_, ty)| ty.name == name).map(|(id, _)| TypeId(id))
    }

    /// Decodes a model's raw reply as a value of a type, with the repairs that this took. Quotes
    /// are looked for in `sources`. Bounds and `where` conditions are checked; sentences are not.
    pub fn decode_reply(
        &self,
        ty: TypeId,
        reply: &str,
        sources: &[Text],
    ) -> Result<(Value, Vec<Repair>), Error> {
        admit::bare_reply(self.module(), ty, reply, sources)
    }

    /// Reads an argument from text: a text type takes it as it is, any other as JSON.
    pub fn argument_from_text(&self, ty: TypeId, text: Text) -> Result<Value, Error> {
        arguments::from_text(self.module(), ty, text)
    }

    /// Reads an argument from JSON, in the form that results are printed in.
    pub fn argument_from_json(&self, ty: TypeId, json: Json) -> Result<Value, Error> {
        arguments::from_json(self.module(), ty, json)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flows: Vec<_> = self.ir().flows.iter().map(|flow| &flow.name).collect();
        f.debug_struct("Program").field("flows", &flows).finish_non_exhaustive()
    }
}

/// One flow of a program. A clone is cheap.
#[derive(Debug, Clone)]
pub struct Flow {
    pub(crate) program: Program,
    pub(crate) id: FlowId,
}

impl Flow {
    #[doc(hidden)]
    pub const fn of(module: &'static Module, id: u32) -> Self {
        Self { program: Program::of(module), id: FlowId(id) }
    }

    /// Its index in the program's IR.
    pub fn id(&self) -> FlowId {
        self.id
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.ir().name
    }

    /// Its IR.
    pub fn ir(&self) -> &ir::Flow {
        &self.program.ir()[self.id]
    }

    /// The program that holds it.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Calls it with arguments by name. They are checked when the call is awaited.
    pub fn call(&self, inputs: Inputs) -> Call<Value> {
        self.try_call(Ok(inputs))
    }

    /// Like [`call`](Self::call), for arguments that may not have been read. The call then fails
    /// with their error, as one row of a [`batch`](crate::batch) may.
    pub fn try_call(&self, inputs: Result<Inputs, Error>) -> Call<Value> {
        let by_name = |inputs| arguments::by_name(self.program.ir(), self.ir(), &inputs);
        Call::with_arguments(self.clone(), inputs.and_then(by_name))
    }
}

/// Arguments by name, for a flow that is chosen at run time.
#[derive(Debug, Clone, Default)]
pub struct Inputs(pub(crate) Vec<(String, Value)>);

impl Inputs {
    /// No arguments.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an argument, in place of any of that name.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl crate::Typed) -> Self {
        let name = name.into();
        self.0.retain(|(known, _)| *known != name);
        self.0.push((name, value.to_value()));
        self
    }

    /// Adds an argument of any text type.
    #[must_use]
    pub fn with_text(self, name: impl Into<String>, text: &str) -> Self {
        self.with(name, Value::from(text))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }
}
