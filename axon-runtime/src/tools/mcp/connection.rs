//! A live connection to an MCP server.

use std::collections::HashMap;
use std::process::Stdio;
use std::time::Duration;

use axon_core::ir::McpServer as Address;
use reqwest::Url;
use rmcp::RoleClient;
use rmcp::model::{CallToolRequestParams, CallToolResult, ProtocolVersion, Tool};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService, ServiceError};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport, TokioChildProcess};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, Command};

use crate::tools::ToolError;
use crate::tools::builtin::{http_client, secret_header};

/// Long enough for `npx` or `uvx` to fetch a server.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const KEPT_LOG_BYTES: usize = 1_000;

/// What a server's program inherits: enough to start, and no key.
const INHERITED: [&str; 14] = [
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "LANG",
    "TMPDIR",
    "APPDATA",
    "LOCALAPPDATA",
    "PATHEXT",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "USERPROFILE",
];

/// How to reach a server. It holds secrets, so it has no `Debug`.
#[derive(Clone)]
pub(super) struct Settings {
    pub address: Address,
    pub environment: Vec<(String, String)>,
    pub headers: Vec<(String, String)>,
}

pub(super) struct Connection {
    service: RunningService<RoleClient, ()>,
    pub tools: Vec<Tool>,
}

impl Connection {
    pub async fn open(settings: &Settings) -> Result<Self, ToolError> {
        let opening = async {
            match &settings.address {
                Address::Command(words) => Self::start(words, &settings.environment).await,
                Address::Url(url) => Self::reach(url, &settings.headers).await,
            }
        };
        (tokio::time::timeout(START_TIMEOUT, opening).await)
            .map_err(|_| ToolError::failed(format!("it did not answer in {START_TIMEOUT:?}")))?
    }

    async fn start(
        words: &[axon_core::ir::Str],
        environment: &[(String, String)],
    ) -> Result<Self, ToolError> {
        let (program, arguments) =
            words.split_first().ok_or(ToolError::failed("its command is empty"))?;
        let mut command = Command::new(&**program);
        command.args(arguments.iter().map(|word| &**word)).env_clear().kill_on_drop(true);
        command.envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.envs(environment.iter().cloned());
        let (transport, stderr) =
            TokioChildProcess::builder(command).stderr(Stdio::piped()).spawn()?;
        let log = tokio::spawn(read_log(stderr));
        match Self::greet(transport).await {
            Ok(connection) => Ok(connection),
            Err(why) => match tokio::time::timeout(Duration::from_secs(1), log).await {
                Ok(Ok(log)) if !log.is_empty() => {
                    Err(ToolError::failed(format!("{why}; it said: {log}")))
                }
                _ => Err(why),
            },
        }
    }

    async fn reach(url: &str, headers: &[(String, String)]) -> Result<Self, ToolError> {
        let client = http_client(&Url::parse(url)?)?;
        let mut custom = HashMap::new();
        for (name, value) in headers {
            custom.insert(name.parse()?, secret_header(value)?);
        }
        let config = StreamableHttpClientTransportConfig::with_uri(url).custom_headers(custom);
        Self::greet(StreamableHttpClientTransport::with_client(client, config)).await
    }

    async fn greet<E, A>(transport: impl IntoTransport<RoleClient, E, A>) -> Result<Self, ToolError>
    where
        E: std::error::Error + Send + Sync + 'static,
    {
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let service =
            ().serve_with_lifecycle(transport, lifecycle).await.map_err(ToolError::failed)?;
        let tools = service.list_all_tools().await.map_err(ToolError::failed)?;
        Ok(Self { service, tools })
    }

    pub fn is_closed(&self) -> bool {
        self.service.is_transport_closed()
    }

    /// The tool of this name, else the only one that differs from it in case and punctuation alone.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        let fold = |name: &str| name.replace(['_', '-', '.'], "").to_lowercase();
        self.tools.iter().find(|tool| tool.name == name).or_else(|| {
            let wanted = fold(name);
            let mut alike = self.tools.iter().filter(|tool| fold(&tool.name) == wanted);
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    pub async fn call(
        &self,
        request: CallToolRequestParams,
    ) -> Result<CallToolResult, ServiceError> {
        self.service.call_tool(request).await
    }
}

/// Passes a server's standard error to `tracing`, and gives the end of it.
async fn read_log(stderr: Option<ChildStderr>) -> String {
    let Some(mut stderr) = stderr else { return String::new() };
    let (mut tail, mut chunk) = (Vec::new(), [0; 4096]);
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        tracing::debug!(target: "axon::mcp", text = ?String::from_utf8_lossy(&chunk[..length]));
        tail.extend_from_slice(&chunk[..length]);
        tail.drain(..tail.len().saturating_sub(KEPT_LOG_BYTES));
    }
    String::from_utf8_lossy(&tail).trim().to_owned()
}
