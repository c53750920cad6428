//! `axon worker`, and `--temporal`.

use std::io::Read;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::*;

#[test]
fn a_batch_that_was_killed_collects_the_rows_that_were_in_flight() {
    let program = r#"flow Echo(text: String) -> String { step Say { given: text  ask: "Echo."  output: String } }"#;
    let is_slow = Arc::new(AtomicBool::new(true));
    let slow = is_slow.clone();
    let server = MockServer::start(Api::Compat, move |request| {
        let number = request.text().split('№').nth(1).unwrap().to_owned();
        Reply::value(number).after(Duration::from_secs(if slow.load(SeqCst) { 3 } else { 0 }))
    });
    let rows: String = (1..=12).map(|n| format!("№{n}№\n")).collect();
    let workers = Folder::new().with("echo.axon", program).on(&server);
    let _worker = start(&workers, "worker echo.axon");
    // The caller has no model, and no key.
    let folder = Folder::new().with("echo.axon", program).with("in.csv", format!("text\n{rows}"));
    let batch = "batch echo.axon -i in.csv -o out.jsonl -j 4";
    let killed = start(&folder, batch);
    wait_until(|| server.request_count() >= 4);
    drop(killed);
    is_slow.store(false, SeqCst);

    let on_workers = |command: &str| folder.axon(&format!("{command} --temporal {}", address()));
    on_workers(batch).exits(0);
    let lines: String = (1..=12).map(|n| format!("{{\"row\":{n},\"result\":\"{n}\"}}\n")).collect();
    assert_eq!((folder.read("out.jsonl"), server.request_count()), (lines, 12));
    on_workers(batch).exits(0).says("0 calls");
    assert_eq!(on_workers("run echo.axon --arg text=№x№").exits(0).values(), ["x"]);
    on_workers("run echo.axon --arg text=x --tool-mode stub").exits(2);
}

#[test]
fn an_effect_whose_worker_was_killed_is_reported_and_not_repeated() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    let program = format!(
        r#"tool APICall {{ hosts: ["{host}"]  timeout: 5m }}
           flow Pay(text: String) -> String {{
               step Send {{ use APICall("http://{host}/pay", "POST", text) }}
           }}"#
    );
    let folder = Folder::new().with("pay.axon", program).with("in.csv", "text\nten\n");
    let batch = "batch pay.axon -i in.csv -o out.jsonl";
    let (first, mut caller) = (start(&folder, "worker pay.axon"), start(&folder, batch));
    let (mut connection, _) = listener.accept().unwrap();
    connection.read_exact(&mut [0; 4]).unwrap();
    let _second = start(&folder, "worker pay.axon");
    drop(first);
    assert_eq!(caller.0.wait().unwrap().code(), Some(1));
    assert!(folder.read("out.jsonl").contains("its worker was lost"));

    let again = folder.axon(&format!("{batch} --temporal {}", address()));
    again.exits(1).says("a tool in step Send").says("--repeat-effects");
    folder.axon(batch).exits(1).says("a tool in step Send");
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}
