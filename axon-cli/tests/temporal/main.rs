//! Flows on a real Temporal server, which `.ci/jobs/temporal` starts. Each test has a program of
//! its own, and so a task queue of its own.

#[expect(dead_code, reason = "the other commands' tests use the rest")]
#[path = "../cli/folder.rs"]
mod folder;

mod commands;
mod library;

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use axon_mock::{Api, Fault, MockServer, Reply};
use serde_json::json;

use folder::Folder;

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run .ci/jobs/temporal"))
}

fn address() -> String {
    setting("AXON_TEST_TEMPORAL")
}

/// A process that is killed, as by `kill -9`, when this is dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn start(folder: &Folder, arguments: &str) -> Running {
    let arguments = format!("{arguments} --temporal {}", address());
    Running(folder.command(&arguments).stdout(Stdio::null()).spawn().unwrap())
}

fn wait_until(has_come: impl Fn() -> bool) {
    let began = Instant::now();
    while !has_come() {
        assert!(began.elapsed() < Duration::from_secs(120), "waited in vain");
        std::thread::sleep(Duration::from_millis(20));
    }
}
