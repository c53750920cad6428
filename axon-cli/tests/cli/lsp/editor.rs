//! The editor's side of the protocol.

use std::collections::HashMap;
use std::io::BufReader;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use gen_lsp_types::Uri;
use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

use crate::folder::Folder;

pub struct Editor {
    pub folder: Folder,
    server: Child,
    messages: Receiver<Message>,
    /// The diagnostics that no test has looked at yet, by URI.
    unread: HashMap<String, Value>,
}

pub fn range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

impl Editor {
    pub fn start(folder: Folder) -> Self {
        let mut command = folder.command("lsp --stdio");
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).ok()?).all(|m| sender.send(m).is_ok())
        });
        let mut editor = Self { folder, server, messages, unread: HashMap::new() };
        editor.request("initialize", json!({ "capabilities": {} })).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    /// The URI of a file in the folder. A name with a scheme is one already.
    pub fn uri(&self, name: &str) -> String {
        Uri::parse(name).or_else(|_| Uri::from_file_path(self.folder.path(name))).unwrap().into()
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params).into());
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.send(Request::new(1.into(), method.into(), params).into());
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result;
            }
        }
    }

    pub fn open(&mut self, name: &str, text: &str) {
        let file =
            json!({ "uri": self.uri(name), "languageId": "axon", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": file }));
    }

    pub fn edit(&mut self, name: &str, range: &Value, text: &str) {
        let file = json!({ "uri": self.uri(name), "version": 2 });
        let changes = json!([{ "range": range, "text": text }]);
        let params = json!({ "textDocument": file, "contentChanges": changes });
        self.notify("textDocument/didChange", params);
    }

    pub fn close(&mut self, name: &str) {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// The answer to a `textDocument/…` request at a place.
    pub fn ask(&mut self, method: &str, name: &str, line: u32, character: u32) -> Value {
        let params = json!({
            "textDocument": { "uri": self.uri(name) },
            "position": { "line": line, "character": character },
            "range": range(line, character, character),
            "context": { "diagnostics": [], "triggerKind": 1 },
            "options": { "tabSize": 4, "insertSpaces": true },
        });
        self.request(&format!("textDocument/{method}"), params).unwrap()
    }

    /// Waits for a file's next diagnostics.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        loop {
            match self.unread.remove(&self.uri(name)) {
                Some(found) => return serde_json::from_value(found).unwrap(),
                None => drop(self.receive()),
            }
        }
    }

    /// Says `exit`, and gives the server's status.
    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Message {
        let message = self.messages.recv_timeout(Duration::from_secs(60)).expect("no message came");
        if let Message::Notification(Notification { params, .. }) = &message {
            self.unread
                .insert(params["uri"].as_str().unwrap().into(), params["diagnostics"].clone());
        }
        message
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
