//! Tools: what a flow calls with `use`, or lets a model call with `tools: […]`.
//!
//! A program declares a tool, and the executor finds what implements it: a Rust function or
//! [`Tool`] registered under its name, the MCP server that the declaration names, a built-in tool
//! of that name, or a registered MCP server that offers it.

mod builtin;
mod error;
mod function;
#[cfg(feature = "mcp")]
mod mcp;
mod output;
mod registry;
mod result;
mod signature;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json};

pub use axon_core::ir::Tool as Declaration;
pub use builtin::*;
pub use error::ToolError;
pub use function::{IntoOutput, IntoTool, WithState, with_state};
#[cfg(feature = "mcp")]
pub use mcp::McpServer;
pub use output::ToolOutput;
pub use registry::ToolMode;

pub(crate) use error::Fault;
pub(crate) use registry::{Implementation, Tools};
pub(crate) use signature::{Arguments, Signature};

use crate::Error;
use crate::model::Message;

/// The implementation of a tool. An async function is one already: see [`IntoTool`].
#[async_trait]
pub trait Tool: Send + Sync + 'static {
    /// Checks that the tool can serve this declaration. Every run calls it before its first model
    /// call, so keep it quick.
    async fn prepare(&self, _declaration: &Declaration) -> Result<ToolInfo, ToolError> {
        Ok(ToolInfo::default())
    }

    /// Does the work. The future is dropped when the timeout passes or the run is cancelled.
    async fn call(&self, call: Invocation<'_>) -> Result<ToolOutput, ToolError>;
}

#[async_trait]
impl<T: Tool + ?Sized> Tool for Arc<T> {
    async fn prepare(&self, declaration: &Declaration) -> Result<ToolInfo, ToolError> {
        T::prepare(self, declaration).await
    }

    async fn call(&self, call: Invocation<'_>) -> Result<ToolOutput, ToolError> {
        T::call(self, call).await
    }
}

/// What an implementation says of itself. Each part counts only where the declaration is silent.
#[derive(Debug, Clone, Default)]
pub struct ToolInfo {
    /// What it does, for the model.
    pub description: String,
    /// The JSON Schema of its arguments: an object. With none, it takes one text, `input`.
    pub parameters: Option<Json>,
    /// The longest that a call may take.
    pub timeout: Option<Duration>,
}

pub(crate) type AskModel<'a> =
    dyn Fn(Vec<Message>) -> BoxFuture<'a, Result<String, Error>> + Send + Sync + 'a;

/// One call of a tool.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    /// The tool as the program declares it.
    pub declaration: &'a Declaration,
    /// The arguments, which have passed their types, in the order of the parameters.
    pub arguments: &'a Map<String, Json>,
    /// The executor's session.
    pub session: &'a str,
    pub(crate) ask: &'a AskModel<'a>,
}

impl Invocation<'_> {
    /// The argument at this position. One that is absent reads as null.
    pub fn argument<T: DeserializeOwned>(&self, position: usize) -> Result<T, ToolError> {
        let found = self.arguments.iter().nth(position);
        T::deserialize(found.map_or(&Json::Null, |(_, value)| value)).map_err(|why| match found {
            Some((name, _)) => ToolError::rejected(format!("`{name}`: {why}")),
            None => ToolError::rejected(format!("argument {} is missing", position + 1)),
        })
    }

    /// Asks the step's model for plain text. The call counts in the run's usage, budget and trace.
    pub async fn ask_model(&self, messages: Vec<Message>) -> Result<String, ToolError> {
        (self.ask)(messages).await.map_err(ToolError::of_run)
    }
}
