//! Killed processes, full disks and damaged journals.

use std::fs;
use std::io::Read;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use super::*;
use crate::folder::Done;

fn start(folder: &Folder, arguments: &str) -> Child {
    folder.command(arguments).stderr(Stdio::null()).spawn().unwrap()
}

fn wait_for(child: &mut Child, has_come: impl Fn() -> bool) {
    while !has_come() {
        assert_eq!(child.try_wait().unwrap(), None, "the batch ended too soon");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// As `kill -9` does.
fn kill(mut child: Child) {
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), None);
}

#[test]
fn five_kills_lose_no_row_and_repeat_only_the_calls_in_flight() {
    const ROWS: usize = 10_000;
    const CALLS: usize = ROWS + ROWS / 10;
    const AT_ONCE: usize = 16;
    let asked = Arc::new(Mutex::new(vec![0; ROWS + 1]));
    let counted = asked.clone();
    let server = MockServer::start(Api::Compat, move |request| {
        counted.lock().unwrap()[number_in(request)] += 1;
        answer(request)
    });
    let server = server.unrecorded();
    let broken = folder(ROWS, &server);
    for calls in [700, 2_500, 2_600, 6_000, 9_000] {
        let mut child = start(&broken, BATCH);
        wait_for(&mut child, || server.request_count() >= calls);
        kill(child);
        assert!(!broken.path("out.jsonl").exists());
    }
    broken.axon(BATCH).exits(0);
    let repeated = server.request_count() - CALLS;
    assert!(repeated <= 5 * AT_ONCE, "{repeated} calls were repeated");
    assert!(asked.lock().unwrap()[1..].iter().all(|times| *times > 0));

    let unbroken = folder(ROWS, &server);
    unbroken.axon(&format!("{BATCH} --no-journal")).exits(0);
    assert!(broken.read("out.jsonl") == unbroken.read("out.jsonl"));
    assert!(lines(&broken) == (1..=ROWS).map(line).collect::<Vec<_>>());
}

#[test]
fn an_effect_in_flight_at_a_kill_is_reported_and_not_repeated() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    let program = format!(
        r#"tool APICall {{ hosts: ["{host}"]  timeout: 60s }}
           flow Pay(ticket: String) -> String {{
               step Send {{ use APICall("http://{host}/pay", "POST", ticket) }}
           }}"#
    );
    let folder = Folder::new().with("sort.axon", program).with("in.jsonl", tickets(1));
    let child = start(&folder, BATCH);
    let (mut connection, _) = listener.accept().unwrap();
    connection.read_exact(&mut [0; 4]).unwrap();
    kill(child);

    listener.set_nonblocking(true).unwrap();
    folder.axon(BATCH).exits(1).says("may or may not have taken effect").says("Ticket №1.");
    assert_eq!(lines(&folder)[0]["error"]["kind"], "effect_not_repeated");
    assert!(listener.accept().is_err());

    listener.set_nonblocking(false).unwrap();
    let child = start(&folder, &format!("{BATCH} --repeat-effects"));
    listener.accept().unwrap();
    kill(child);
}

#[test]
fn two_batches_do_not_write_one_output() {
    let server = MockServer::start(Api::Compat, |_| Fault::Stall.into());
    let folder = folder(1, &server);
    let mut first = start(&folder, BATCH);
    wait_for(&mut first, || server.request_count() > 0);
    folder.axon(BATCH).exits(1).says("another batch is writing it");
    kill(first);
}

/// Runs the batch where no file may grow past 100 blocks, so that writes fail as on a full disk.
fn cramped(folder: &Folder, arguments: &str) -> Done {
    let axon = folder.command(arguments);
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 100; exec \"$0\" \"$@\""]).arg(axon.get_program());
    shell.args(axon.get_args()).current_dir(folder.path("")).env_clear();
    shell.envs(axon.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.output().unwrap().into()
}

#[test]
fn a_full_disk_leaves_earlier_output_whole_and_the_batch_resumes() {
    let server = MockServer::start(Api::Compat, answer);
    let folder = folder(3, &server);
    folder.axon(BATCH).exits(0);
    let earlier = folder.read("out.jsonl");
    let folder = folder.with("in.jsonl", tickets(200));
    cramped(&folder, BATCH).exits(1).says("journal out.jsonl.journal").says("disk is full");
    assert_eq!(folder.read("out.jsonl"), earlier);

    let long_id = json!({ "id": "x".repeat(200_000), "ticket": "Ticket №1." });
    let folder = folder.with("long.jsonl", long_id.to_string());
    let done = cramped(&folder, "batch sort.axon -i long.jsonl -o out.jsonl --no-journal");
    done.exits(1).says("cannot write `out.jsonl`");
    assert_eq!(folder.read("out.jsonl"), earlier);

    folder.axon(BATCH).exits(0);
    assert_eq!(lines(&folder), (1..=200).map(line).collect::<Vec<_>>());
}

#[test]
fn a_damaged_journal_is_refused_and_leaves_earlier_output_whole() {
    let server = MockServer::start(Api::Compat, answer);
    let folder = folder(60, &server);
    folder.axon(BATCH).exits(0);
    let (earlier, calls) = (folder.read("out.jsonl"), server.request_count());
    let sound = fs::read(folder.path("out.jsonl.journal")).unwrap();
    let find = |text: &[u8]| sound.windows(text.len()).position(|found| found == text).unwrap();
    let with = |at: usize, bytes: &[u8]| [&sound[..at], bytes, &sound[at + bytes.len()..]].concat();
    for damaged in [
        with(find("topic №42".as_bytes()), b"T"),
        with(find("topic №42".as_bytes()), b"\xFF"),
        // In the key of an entry, which comes before its checksum.
        with(find(b"{\"value\"") - 70, b"z"),
        with(8192, &[0; 4096]),
        sound[..sound.len() / 2].to_vec(),
        b"These are notes, and no database at all.".repeat(9),
    ] {
        fs::write(folder.path("out.jsonl.journal"), damaged).unwrap();
        folder.axon(BATCH).exits(1).says("journal out.jsonl.journal: it is damaged");
        assert_eq!((folder.read("out.jsonl"), server.request_count()), (earlier.clone(), calls));
    }
}
