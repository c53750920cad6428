//! Finds what implements a declared tool.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Arc;

use super::{Declaration, Fault, IntoTool, Tool, ToolError, ToolInfo, builtin};
use crate::Executor;

/// Whether tools really run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ToolMode {
    /// Every tool runs, and one that cannot fails the run before its first model call.
    #[default]
    Real,
    /// A stub stands in for every tool but the built-in `Calculator` and `DateTime`.
    Stub,
    /// A stub stands in for each tool that lacks an implementation, a key or a sandbox.
    Hybrid,
}

impl FromStr for ToolMode {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match word {
            "real" => Ok(Self::Real),
            "stub" => Ok(Self::Stub),
            "hybrid" => Ok(Self::Hybrid),
            _ => Err(format!("the tool mode is `real`, `stub` or `hybrid`, not `{word}`")),
        }
    }
}

/// The tools of an executor. A clone is cheap.
#[derive(Clone, Default)]
pub(crate) struct Tools {
    by_name: Arc<HashMap<String, Arc<dyn Tool>>>,
    mode: ToolMode,
    #[cfg(feature = "mcp")]
    servers: super::mcp::Servers,
}

/// What answers a tool's calls in one run.
pub(crate) enum Implementation {
    Real(Arc<dyn Tool>, ToolInfo),
    /// A stub, and why.
    Stub(String),
}

impl Executor {
    /// Implements the tool of this name, in place of any other implementation.
    #[must_use]
    pub fn with_tool<Shape>(self, name: impl Into<String>, tool: impl IntoTool<Shape>) -> Self {
        self.changed(|settings| {
            Arc::make_mut(&mut settings.tools.by_name).insert(name.into(), tool.into_tool());
        })
    }

    /// Chooses whether tools really run.
    #[must_use]
    pub fn with_tool_mode(self, mode: ToolMode) -> Self {
        self.changed(|settings| settings.tools.mode = mode)
    }

    /// Lets this server implement the declared tools that nothing else does. It also replaces a
    /// server with the same command or URL, whether registered or declared.
    #[cfg(feature = "mcp")]
    #[must_use]
    pub fn with_mcp_server(self, server: super::McpServer) -> Self {
        self.changed(|settings| settings.tools.servers.register(server))
    }
}

impl Tools {
    #[cfg(feature = "remote")]
    pub fn is_customised(&self) -> bool {
        #[cfg(feature = "mcp")]
        if self.servers.has_registered() {
            return true;
        }
        !self.by_name.is_empty() || self.mode != ToolMode::Real
    }

    pub async fn bind(&self, tool: &Declaration) -> Result<Implementation, ToolError> {
        let is_harmless = || {
            builtin::touches_nothing(&tool.name)
                && tool.mcp.is_none()
                && !self.by_name.contains_key(&*tool.name)
        };
        if self.mode == ToolMode::Stub && !is_harmless() {
            return Ok(Implementation::Stub("the tool mode is `stub`".into()));
        }
        let prepared = async {
            let found = self.find(tool).await?;
            let info = found.prepare(tool).await?;
            Ok(Implementation::Real(found, info))
        };
        match prepared.await {
            Err(ToolError { fault: Fault::Unavailable, message })
                if self.mode != ToolMode::Real =>
            {
                Ok(Implementation::Stub(message))
            }
            other => other,
        }
    }

    async fn find(&self, tool: &Declaration) -> Result<Arc<dyn Tool>, ToolError> {
        if let Some(registered) = self.by_name.get(&*tool.name) {
            return Ok(registered.clone());
        }
        match &tool.mcp {
            #[cfg(feature = "mcp")]
            Some(address) => return Ok(Arc::new(self.servers.at(address))),
            #[cfg(not(feature = "mcp"))]
            Some(_) => return Err(ToolError::needs_feature("mcp")),
            None => {}
        }
        if let Some(builtin) = builtin::named(&tool.name) {
            return builtin;
        }
        #[cfg(feature = "mcp")]
        if let Some(server) = self.servers.offering(&tool.name).await? {
            return Ok(Arc::new(server));
        }
        let known = self.by_name.keys().map(String::as_str).chain(builtin::NAMES);
        let hint = axon_core::diagnostic::did_you_mean(&tool.name, known)
            .map(|near| format!(" (there is a `{near}`)"))
            .unwrap_or_default();
        Err(ToolError::unavailable(format!(
            "nothing implements it{hint}; register a function with `Executor::with_tool`, or name \
             an MCP server that offers it"
        )))
    }
}
