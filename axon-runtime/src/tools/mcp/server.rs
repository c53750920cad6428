//! An MCP server, as the implementation of the tools that it offers.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use axon_core::ir::McpServer as Address;
use reqwest::Url;
use rmcp::model::{
    self, CallToolRequestParams, CallToolResult, ContentBlock, ErrorCode, ResourceContents,
};
use rmcp::service::ServiceError;
use serde_json::Value as Json;
use tokio::runtime::{Handle, Id};
use tokio::sync::Mutex;

use super::connection::{Connection, Settings};
use crate::ErrorKind;
use crate::providers::without_secrets;
use crate::tools::{Declaration, Invocation, Tool, ToolError, ToolInfo, ToolOutput};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// A Model Context Protocol server. It is started or reached when a run first needs it, and again
/// if it has gone. Clones share the connection, which ends with the last of them.
#[derive(Clone)]
pub struct McpServer {
    settings: Arc<Settings>,
    /// One for each tokio runtime, since a connection dies with the runtime that opened it.
    connections: Arc<Mutex<HashMap<Id, Arc<Connection>>>>,
}

impl McpServer {
    /// A program and its arguments, spoken to over stdio. No shell reads them.
    pub fn command(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::at(Address::Command(words.into_iter().map(|word| word.into().into()).collect()))
    }

    /// A server that speaks streamable HTTP.
    pub fn url(url: impl Into<String>) -> Self {
        Self::at(Address::Url(url.into().into()))
    }

    /// Sets a variable for its program, which inherits little beyond `PATH` and `HOME`.
    #[must_use]
    pub fn env(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.changed(|settings| settings.environment.push((name.into(), value.into())))
    }

    /// Sends a header, such as `Authorization`, with every HTTP request.
    #[must_use]
    pub fn header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.changed(|settings| settings.headers.push((name.into(), value.into())))
    }

    pub(super) fn at(address: Address) -> Self {
        let settings = Settings { address, environment: Vec::new(), headers: Vec::new() };
        Self { settings: Arc::new(settings), connections: Arc::default() }
    }

    /// Other credentials never share a connection.
    fn changed(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(Arc::make_mut(&mut self.settings));
        Self { connections: Arc::default(), ..self }
    }

    pub(super) fn address(&self) -> &Address {
        &self.settings.address
    }

    pub(super) async fn connection(&self) -> Result<Arc<Connection>, ToolError> {
        let mut connections = self.connections.lock().await;
        connections.retain(|_, connection| !connection.is_closed());
        let runtime = Handle::current().id();
        if let Some(connection) = connections.get(&runtime) {
            return Ok(connection.clone());
        }
        let opened = Connection::open(&self.settings).await;
        let connection = Arc::new(opened.map_err(|why| ToolError::unavailable(self.says(why)))?);
        connections.insert(runtime, connection.clone());
        Ok(connection)
    }

    /// A transport's error, without the parts of the URL that may be secret.
    fn says(&self, why: impl fmt::Display) -> String {
        let mut why = why.to_string();
        if let Address::Url(url) = self.address()
            && let Ok(url) = Url::parse(url)
            && let Some(query) = url.query()
        {
            why = why.replace(&format!("?{query}"), "");
        }
        format!("{self:?} failed: {why}")
    }

    fn offered<'a>(
        &self,
        connection: &'a Connection,
        name: &str,
    ) -> Result<&'a model::Tool, ToolError> {
        connection.tool(name).ok_or_else(|| {
            let names: Vec<_> = connection.tools.iter().map(|tool| &*tool.name).collect();
            ToolError::unavailable(format!("{self:?} has no such tool, only: {}", names.join(", ")))
        })
    }
}

fn required(tool: &model::Tool) -> impl Iterator<Item = &str> {
    let names = tool.input_schema.get("required").and_then(Json::as_array);
    names.into_iter().flatten().filter_map(Json::as_str)
}

/// How the declared parameters differ from those that the server takes.
fn mismatch(declaration: &Declaration, tool: &model::Tool) -> Option<String> {
    let declared = declaration.parameters.as_ref()?;
    if let Some(name) = required(tool).find(|name| declared.iter().all(|field| field.name != *name))
    {
        return Some(format!("the server needs the parameter `{name}`, which is not declared"));
    }
    let taken = tool.input_schema.get("properties")?.as_object()?;
    let is_open =
        tool.input_schema.get("additionalProperties").is_some_and(|others| others != false);
    let stray = declared.iter().find(|field| !is_open && !taken.contains_key(&*field.name))?;
    let names: Vec<_> = taken.keys().map(String::as_str).collect();
    Some(format!("the server takes no parameter `{}`, only: {}", stray.name, names.join(", ")))
}

fn output(result: CallToolResult) -> Result<ToolOutput, ToolError> {
    let texts: Vec<&str> = (result.content.iter())
        .filter_map(|block| match block {
            ContentBlock::Text(block) => Some(block.text.as_str()),
            ContentBlock::ResourceLink(link) => Some(&link.uri),
            ContentBlock::Resource(block) => match &block.resource {
                ResourceContents::TextResourceContents { text, .. } => Some(text),
                _ => None,
            },
            _ => None,
        })
        .collect();
    if result.is_error == Some(true) {
        // The server does not say how far the call came.
        return Err(ToolError::botched(texts.join("\n")));
    }
    // Structured content must be an object, so servers wrap any other value.
    let data = result.structured_content.map(|data| match data.as_object() {
        Some(wrapper) if wrapper.len() == 1 => wrapper.get("result").unwrap_or(&data).clone(),
        _ => data,
    });
    let left_out = result.content.len() - texts.len();
    let output = match data {
        Some(data) if texts.is_empty() => ToolOutput::data(data),
        Some(data) => ToolOutput::text(texts.join("\n")).with_data(data),
        None if texts.is_empty() && left_out > 0 => {
            return Err(ToolError::failed("its result is an image, sound or file, with no text"));
        }
        None => ToolOutput::text(texts.join("\n")),
    };
    Ok(match left_out {
        0 => output,
        _ => output.with_warning("the images, sounds and files in its result were left out"),
    })
}

#[async_trait]
impl Tool for McpServer {
    async fn prepare(&self, declaration: &Declaration) -> Result<ToolInfo, ToolError> {
        let connection = self.connection().await?;
        let tool = self.offered(&connection, &declaration.name)?;
        if let Some(why) = mismatch(declaration, tool) {
            return Err(ToolError::fatal(ErrorKind::Setup, why));
        }
        Ok(ToolInfo {
            description: tool.description.as_deref().unwrap_or_default().to_owned(),
            parameters: Some(Json::Object((*tool.input_schema).clone())),
            timeout: Some(DEFAULT_TIMEOUT),
        })
    }

    async fn call(&self, call: Invocation<'_>) -> Result<ToolOutput, ToolError> {
        let connection = self.connection().await?;
        let tool = self.offered(&connection, &call.declaration.name)?;
        // An absent `T?` leaves the server its default.
        let mut arguments = call.arguments.clone();
        arguments
            .retain(|name, value| !value.is_null() || required(tool).any(|needed| needed == name));
        let request = CallToolRequestParams::new(tool.name.clone()).with_arguments(arguments);
        match connection.call(request).await {
            Ok(result) => output(result),
            Err(ServiceError::McpError(error)) if error.code == ErrorCode::INVALID_PARAMS => {
                Err(ToolError::rejected(error.message))
            }
            Err(why) => Err(ToolError::failed(self.says(why))),
        }
    }
}

/// Without arguments, query or headers, any of which may hold a key.
impl fmt::Debug for McpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.address() {
            Address::Command(words) => words.first().map(|program| program.to_string()),
            Address::Url(url) => Url::parse(url).ok().as_ref().map(without_secrets),
        };
        write!(f, "the MCP server `{}`", name.unwrap_or_default())
    }
}
