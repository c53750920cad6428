//! The checked program: what the compiler makes and the executor runs.
//!
//! The IR is flat, with indices in place of pointers, and its strings and lists are [`Cow`]s, so
//! the same types serve as `static` data from the macro, as the compiler's output and as JSON.
//! The macro writes a value out from its [`parts`], so no type here renames anything for serde.

mod declarations;
mod expr;
#[cfg(feature = "tooling")]
mod file;
mod graph;
mod operands;
pub mod parts;
mod types;
#[cfg(feature = "tooling")]
mod validate;
mod words;

use std::borrow::Cow;
use std::ops::Index;

use serde::{Deserialize, Serialize};

pub use declarations::*;
pub use expr::*;
#[cfg(feature = "tooling")]
pub use file::File;
pub use graph::*;
pub use types::*;
pub use words::*;

/// A string of the IR.
pub type Str = Cow<'static, str>;
/// A list of the IR.
pub type List<T> = Cow<'static, [T]>;

/// A whole program. Each `…Id` is an index into one of these tables.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(Deserialize))]
pub struct Program {
    /// Every type in use, once each.
    pub types: List<Type>,
    /// Every expression. An expression refers only to earlier ones.
    pub exprs: List<Expr>,
    /// The bodies of flows and loops.
    pub graphs: List<Graph>,
    /// The flows, imported ones included.
    pub flows: List<Flow>,
    /// The personas.
    pub personas: List<Persona>,
    /// The contexts.
    pub contexts: List<Context>,
    /// The anchors.
    pub anchors: List<Anchor>,
    /// The tools.
    pub tools: List<Tool>,
    /// The memories.
    pub memories: List<Memory>,
    /// The `run` statements, in order.
    pub runs: List<Run>,
}

macro_rules! ids {
    ($($id:ident => $table:ident: $item:ident,)*) => {$(
        #[doc = concat!("An index into [`Program::", stringify!($table), "`].")]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(pub u32);

        impl Index<$id> for Program {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id.0 as usize]
            }
        }
    )*};
}

ids! {
    TypeId => types: Type,
    ExprId => exprs: Expr,
    GraphId => graphs: Graph,
    FlowId => flows: Flow,
    PersonaId => personas: Persona,
    ContextId => contexts: Context,
    AnchorId => anchors: Anchor,
    ToolId => tools: Tool,
    MemoryId => memories: Memory,
}

impl Program {
    /// The flow of this name.
    pub fn flow_named(&self, name: &str) -> Option<FlowId> {
        (0..).zip(&*self.flows).find(|(_, flow)| flow.name == name).map(|(id, _)| FlowId(id))
    }

    /// What a type is, inside any `?` and `Uncertain`.
    pub fn bare_kind(&self, ty: TypeId) -> &TypeKind {
        match &self[ty].kind {
            TypeKind::Optional(inner) | TypeKind::Uncertain(inner) => self.bare_kind(*inner),
            kind => kind,
        }
    }
}
