//! `axon lsp`: the protocol's life cycle, and which function answers which message.

mod completion;
mod diagnostics;
mod formatting;
mod navigation;
mod text;
mod workspace;

use std::error::Error;
use std::time::Duration;

use gen_lsp_types::{
    self as lsp, DidChangeTextDocumentNotification as Changed,
    DidChangeWatchedFilesNotification as ChangedOnDisk, DidCloseTextDocumentNotification as Closed,
    DidOpenTextDocumentNotification as Opened, DidSaveTextDocumentNotification as Saved,
    LspNotificationMethod, LspRequestMethod, Notification as _,
    PublishDiagnosticsNotification as Publish, PublishDiagnosticsParams,
};
use lsp_server::{Connection, ErrorCode, Message, Notification, ProtocolError, Request, Response};
use serde_json::{Value, from_value, json};

use self::workspace::Workspace;
use crate::failure::{Failure, Outcome};
use crate::terminal::{self, escaped};

/// Files are checked once the editor has been quiet this long, so a burst of edits costs one check.
const PAUSE: Duration = Duration::from_millis(2);

type Fallible<T = ()> = Result<T, Box<dyn Error>>;

#[derive(clap::Args)]
pub struct Args {
    /// Talk over standard input and output. That is the only way, but many editors ask for it
    #[arg(long)]
    stdio: bool,
}

pub fn run() -> Outcome {
    let (connection, threads) = Connection::stdio();
    let shut_down = Server { connection, workspace: Workspace::default() }.serve();
    let stopped =
        |why: &dyn Error| Failure::new(format_args!("the language server stopped: {why}"));
    let shut_down = match shut_down {
        // Only the threads know why the connection broke, and only then are they sure to end.
        Err(error) if !error.downcast_ref().is_some_and(ProtocolError::channel_is_disconnected) => {
            return Err(stopped(&*error));
        }
        ended => ended.unwrap_or(false),
    };
    threads.join().map_err(|error| stopped(&error))?;
    if shut_down { Ok(()) } else { Err(Failure::new("the editor left without a `shutdown`")) }
}

struct Server {
    connection: Connection,
    workspace: Workspace,
}

impl Server {
    /// Serves until the editor leaves, and says whether it asked for a shutdown first.
    fn serve(mut self) -> Fallible<bool> {
        self.initialize()?;
        let mut shut_down = false;
        while let Some(message) = self.next_message()? {
            match message {
                Message::Request(request) if shut_down => {
                    let (code, why) = (ErrorCode::InvalidRequest, "the server has shut down");
                    self.send(Response::new_err(request.id, code as i32, why.into()))?;
                }
                Message::Request(request) => {
                    shut_down = request.method == LspRequestMethod::Shutdown.as_str();
                    let response = self.respond(request);
                    self.send(response)?;
                }
                Message::Notification(Notification { method, params }) => {
                    if let Err(error) = self.take_note(&method, params) {
                        terminal::note(escaped(&format!("ignored `{method}`: {error}")));
                    }
                }
                Message::Response(_) => {}
            }
        }
        Ok(shut_down)
    }

    fn initialize(&self) -> Fallible {
        let (id, client) = self.connection.initialize_start()?;
        let server = json!({
            "serverInfo": { "name": "axon", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "textDocumentSync": {
                    "openClose": true,
                    "change": lsp::TextDocumentSyncKind::Incremental,
                    "save": true,
                },
                "codeActionProvider": { "codeActionKinds": [lsp::CodeActionKind::QuickFix] },
                "completionProvider": { "triggerCharacters": ["."] },
                "definitionProvider": true,
                "documentFormattingProvider": true,
                "hoverProvider": true,
            },
        });
        self.connection.initialize_finish(id, server)?;
        if client["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"]
            == true
        {
            let watch = json!({ "registrations": [{
                "id": "imports",
                "method": ChangedOnDisk::METHOD.as_str(),
                "registerOptions": { "watchers": [{ "globPattern": "**/*.axon" }] },
            }] });
            self.send(Request::new(0.into(), "client/registerCapability".into(), watch))?;
        }
        Ok(())
    }

    /// Waits for a message, and meanwhile publishes the diagnostics that are due.
    fn next_message(&mut self) -> Fallible<Option<Message>> {
        while let Some(uri) = self.workspace.next_due() {
            match self.connection.receiver.recv_timeout(PAUSE) {
                Err(error) if error.is_timeout() => {}
                received => return Ok(received.ok()),
            }
            let found = self.workspace.analysis(&uri).map(diagnostics::all);
            let version = self.workspace.mark_published(&uri);
            self.publish(PublishDiagnosticsParams::new(uri, version, found.unwrap_or_default()))?;
        }
        Ok(self.connection.receiver.recv().ok())
    }

    fn respond(&self, request: Request) -> Response {
        use LspRequestMethod as Method;
        match Method::from(request.method.as_str()) {
            Method::Shutdown => Response::new_ok(request.id, ()),
            Method::TextDocumentCodeAction => {
                self.answer::<lsp::CodeActionRequest>(request, diagnostics::quick_fixes)
            }
            Method::TextDocumentCompletion => {
                self.answer::<lsp::CompletionRequest>(request, completion::complete)
            }
            Method::TextDocumentDefinition => {
                self.answer::<lsp::DefinitionRequest>(request, navigation::definition)
            }
            Method::TextDocumentFormatting => {
                self.answer::<lsp::DocumentFormattingRequest>(request, formatting::edits)
            }
            Method::TextDocumentHover => {
                self.answer::<lsp::HoverRequest>(request, navigation::hover)
            }
            other => {
                let why = format!("the server has no method `{other}`");
                Response::new_err(request.id, ErrorCode::MethodNotFound as i32, why)
            }
        }
    }

    fn answer<R: lsp::Request>(
        &self,
        Request { id, params, .. }: Request,
        answer: fn(&Workspace, R::Params) -> R::Result,
    ) -> Response {
        match from_value(params) {
            Ok(params) => Response::new_ok(id, answer(&self.workspace, params)),
            Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
        }
    }

    fn take_note(&mut self, method: &str, params: Value) -> Fallible {
        use LspNotificationMethod as Method;
        match Method::from(method) {
            Method::TextDocumentDidOpen => {
                self.workspace.open(read::<Opened>(params)?.text_document)
            }
            Method::TextDocumentDidChange => self.workspace.change(read::<Changed>(params)?),
            Method::TextDocumentDidSave => {
                self.workspace.touch(&read::<Saved>(params)?.text_document.uri)
            }
            Method::WorkspaceDidChangeWatchedFiles => {
                let changes = read::<ChangedOnDisk>(params)?.changes;
                changes.iter().for_each(|change| self.workspace.touch(&change.uri));
            }
            Method::TextDocumentDidClose => {
                let uri = read::<Closed>(params)?.text_document.uri;
                self.workspace.close(&uri);
                self.publish(PublishDiagnosticsParams::new(uri, None, Vec::new()))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn publish(&self, params: PublishDiagnosticsParams) -> Fallible {
        self.send(Notification::new(Publish::METHOD.into(), params))
    }

    fn send(&self, message: impl Into<Message>) -> Fallible {
        Ok(self.connection.sender.send(message.into())?)
    }
}

fn read<N: lsp::Notification>(params: Value) -> serde_json::Result<N::Params> {
    from_value(params)
}
