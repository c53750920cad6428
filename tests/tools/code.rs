//! `CodeExecutor`, in a real sandbox.

use std::fs;
use std::process::Command;
use std::time::Duration;

use axon::tools::CodeExecutor;

use super::*;

async fn python(code: &str) -> Result<String, Error> {
    let limits =
        CodeExecutor { memory_bytes: 96 << 20, scratch_bytes: 1 << 20, output_bytes: 4096 };
    call(&executor().with_tool("CodeExecutor", limits), "tool CodeExecutor { }", &[code]).await
}

/// How many processes have this word among their arguments.
fn running(word: &str) -> usize {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let lines =
        processes.filter_map(|process| fs::read_to_string(process.path().join("cmdline")).ok());
    lines.filter(|line| line.split('\0').any(|argument| argument == word)).count()
}

async fn wait_until(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..1_000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("it never happened that {what}");
}

#[tokio::test]
#[ignore = "needs bubblewrap, Python and Node.js"]
async fn each_runtime_prints_and_a_failure_says_why() {
    for (runtime, code) in [
        ("python", "print('é', 6 * 7)"),
        ("javascript", "console.log('é', 6 * 7)"),
        ("bash", "echo é $((6 * 7))"),
    ] {
        let tool = format!("tool CodeExecutor {{ runtime: {runtime} }}");
        assert_eq!(call(&executor(), &tool, &[code]).await.unwrap(), "é 42");
    }
    assert_fails(python("1 / 0").await, ErrorKind::Tool, "ZeroDivisionError");
}

#[tokio::test]
#[ignore = "needs bubblewrap and Python"]
async fn code_has_no_network() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let code = format!("import socket; socket.create_connection(('127.0.0.1', {port}))");
    assert_fails(python(&code).await, ErrorKind::Tool, "ConnectionRefusedError");
    call(&executor(), "tool CodeExecutor { sandbox: false }", &[&code]).await.unwrap();
}

#[tokio::test]
#[ignore = "needs bubblewrap and Python"]
async fn code_has_a_scratch_folder_and_neither_our_files_nor_our_environment() {
    let ours = tempfile::NamedTempFile::new().unwrap();
    let look = format!(
        "import os; print(os.path.exists({:?}), os.path.exists({:?}), 'CARGO_PKG_NAME' in os.environ)",
        ours.path(),
        env!("CARGO_MANIFEST_DIR"),
    );
    assert!(std::env::var("CARGO_PKG_NAME").is_ok());
    assert_eq!(python(&look).await.unwrap(), "False False False");
    let unsandboxed = call(&executor(), "tool CodeExecutor { sandbox: false }", &[&look]).await;
    assert_eq!(unsandboxed.unwrap(), "True True False");

    let write = "import os; print(os.path.exists('note')); open('note', 'w').write('x')";
    for _ in 0..2 {
        assert_eq!(python(write).await.unwrap(), "False");
    }
    assert_fails(python("open('/note', 'w')").await, ErrorKind::Tool, "Read-only file system");
}

#[tokio::test]
#[ignore = "needs bubblewrap and Python"]
async fn memory_output_files_and_processes_are_limited() {
    let together =
        "import os, time\nos.fork(); os.fork()\nheld = b'x' * (40 << 20)\ntime.sleep(20)";
    let many = "import subprocess\n[subprocess.Popen(['sleep', '20']) for _ in range(80)]";
    for (code, why) in [
        ("b'x' * (200 << 20)", "MemoryError"),
        (together, "bytes of memory"),
        ("while True: print('x' * 100)", "printed more than 4096 bytes"),
        ("for name in 'abc': open(name, 'wb').write(bytes(600_000))", "No space left"),
        (many, "BlockingIOError"),
    ] {
        assert_fails(python(code).await, ErrorKind::Tool, why);
    }
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn no_process_outlives_a_timeout_or_a_cancelled_run() {
    for (case, (sandbox, start)) in
        [(true, "setsid sleep"), (false, "sleep")].into_iter().enumerate()
    {
        let seconds = format!("60.{}{case}", std::process::id());
        let code = format!("{start} {seconds} & sleep {seconds}");
        for (timeout, is_cancelled) in [("60s", true), ("2s", false)] {
            let tool = format!(
                "tool CodeExecutor {{ runtime: bash sandbox: {sandbox} timeout: {timeout} }}"
            );
            let code = code.clone();
            let run = tokio::spawn(async move { call(&executor(), &tool, &[&code]).await });
            wait_until("both started", || running(&seconds) == 2).await;
            match is_cancelled {
                true => run.abort(),
                false => assert_fails(run.await.unwrap(), ErrorKind::Timeout, "2s"),
            }
            wait_until("both ended", || running(&seconds) == 0).await;
        }
    }
}

#[tokio::test]
async fn with_no_sandbox_it_refuses() {
    if std::env::var("PATH").is_ok_and(|path| path.is_empty()) {
        return assert_fails(
            python("print(1)").await,
            ErrorKind::Setup,
            "declare `sandbox: false`",
        );
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    let output = again.arg("with_no_sandbox_it_refuses").env("PATH", "").output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains("ok. 1 passed"), "{said}");
}
