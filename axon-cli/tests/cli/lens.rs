use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use axon_mock::{Api, Fault, MockServer, Reply, Request};
use serde_json::json;

use crate::folder::Folder;

#[test]
fn extract_prints_a_line_for_each_belief_of_a_pipe_or_a_file() {
    let text = "Hello.\r\nIt fails because the \u{1b}[2J key expired. I’ll renew it.";
    let expected = [
        json!({
            "type": "causal",
            "belief": "It fails because the \u{1b}[2J key expired",
            "evidence": "the \u{1b}[2J key expired",
            "confidence": 0.7,
            "line": 2,
        }),
        json!({"type": "intention", "belief": "I’ll renew it", "confidence": 0.8, "line": 2}),
    ];
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = Folder::new().with("reply.txt", &utf16);
    for done in [
        folder.piped(text, "lens extract"),
        folder.piped(&utf16, "lens extract"),
        folder.axon("lens extract reply.txt"),
    ] {
        assert!(!done.stdout.contains('\u{1b}'));
        assert_eq!(done.exits(0).values(), expected);
    }
    assert_eq!(folder.axon("lens extract").exits(0).stdout, "");
    folder.axon("lens extract gone.txt").exits(2).says("gone.txt");
}

/// `axon lens serve` on a free port, with both vendors' calls going to one mock.
struct Server {
    process: Child,
    url: String,
}

impl Server {
    fn start(folder: &Folder, upstream: &MockServer) -> Self {
        let mut command = folder.command("lens serve --port 0");
        command.envs(
            ["UPSTREAM_OPENAI_URL", "UPSTREAM_ANTHROPIC_URL"]
                .map(|name| (name, upstream.base_url())),
        );
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.as_mut().unwrap()).lines().next();
        Self { url: url.expect("the proxy did not start").unwrap(), process }
    }

    /// Gives all that it said.
    fn stop(mut self) -> String {
        self.process.kill().unwrap();
        std::io::read_to_string(self.process.stderr.take().unwrap()).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn serve_listens_on_loopback_and_prints_its_token_only_at_the_first_start() {
    let (folder, upstream) = (Folder::new(), MockServer::scripted(Api::Compat, [Reply::text("")]));
    folder.axon("lens token").exits(2).says("lens.db");
    let server = Server::start(&folder, &upstream);
    assert!(server.url.starts_with("http://127.0.0.1:"));
    let token = folder.axon("lens token").exits(0).stdout;
    assert!(server.stop().contains(&format!("new read token: {token}")));
    assert!(!Server::start(&folder, &upstream).stop().contains("new read token"));
}

/// Runs a script of `tests/lens-clients` against a proxy.
fn run_script(script: &str, api: Api, answer: fn(&Request) -> Reply) {
    let (folder, upstream) = (Folder::new(), MockServer::start(api, answer));
    let server = Server::start(&folder, &upstream);
    let status = Command::new(std::env::var("PYTHON").expect("PYTHON is not set"))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lens-clients"))
        .args([script, &server.url, folder.axon("lens token").stdout.trim(), api.name()])
        .status()
        .unwrap();
    assert!(status.success(), "{script} on {api:?}: {:?}", upstream.rejections());
}

#[test]
#[ignore = "needs the Python of .ci/jobs/lens, at the path in PYTHON"]
fn the_official_python_clients_work_through_the_proxy() {
    for api in [Api::Compat, Api::OpenAi, Api::Anthropic] {
        run_script("clients.py", api, |request| match request.text() {
            text if text.contains("a tool") => Reply::tool_calls([("look", json!({"at": "é"}))]),
            text if text.contains("JSON") => Reply::text("Sure: {age: '41',}"),
            _ => Reply::text("It fails because the café is shut."),
        });
    }
}

#[test]
#[ignore = "needs the Python of .ci/jobs/lens, and Chromium at the path in CHROMIUM"]
fn the_dashboard_works_in_a_browser() {
    // The script's prompt is the whole reply that it wants.
    run_script("dashboard.py", Api::Compat, |request| {
        Fault::raw(200, ("content-type", "application/json"), request.text()).into()
    });
}
