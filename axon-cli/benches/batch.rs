//! Times `axon batch`, from start to exit, on 100 rows, on the usual 10,000 and on ten times that.
//! A row has two steps, and the model is a loopback mock that answers at once. Run with
//! `cargo bench -p axon-cli --bench batch`, and add `-- ROWS…` for other sizes.

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs, io};

use axon_mock::{Api, MockServer, Reply};
use serde_json::json;

const PROGRAM: &str = r#"
flow Sort(ticket: String) -> String {
    step Topic { given: ticket  ask: "Name the topic."  output: String }
    step Answer { given: [ticket, Topic]  ask: "Answer it."  output: String }
}"#;

fn ticket(number: usize) -> String {
    format!("Order {number}, of May: {}", "the parcel came late, and the box was wet. ".repeat(8))
}

fn write_inputs(folder: &Path, rows: usize) -> io::Result<()> {
    let (mut csv, mut lines) = (String::from("id,ticket\n"), String::new());
    fs::create_dir(folder.join("files"))?;
    for id in 0..rows {
        csv += &format!("{id},\"{}\"\n", ticket(id));
        lines += &format!("{}\n", json!({ "id": id, "ticket": ticket(id) }));
        fs::write(folder.join(format!("files/{id}.txt")), ticket(id))?;
    }
    fs::write(folder.join("rows.csv"), csv)?;
    fs::write(folder.join("rows.jsonl"), lines)?;
    fs::write(folder.join("a.axon"), PROGRAM)
}

fn main() -> io::Result<()> {
    let chosen: Vec<usize> = env::args().filter_map(|word| word.parse().ok()).collect();
    let sizes = if chosen.is_empty() { vec![100, 10_000, 100_000] } else { chosen };
    let server = MockServer::start(Api::Compat, |_| Reply::value("Delivery")).unrecorded();
    println!("    rows  {:24}{:>10}{:>10}", "", "ms", "µs a row");
    for rows in sizes {
        let folder = tempfile::tempdir()?;
        write_inputs(folder.path(), rows)?;
        for (title, options, calls_a_row) in [
            ("CSV", "-i rows.csv --journal csv.journal", 2),
            ("CSV, all in the journal", "-i rows.csv --journal csv.journal", 0),
            ("CSV, no journal", "-i rows.csv --no-journal", 2),
            ("JSON Lines", "-i rows.jsonl --journal lines.journal", 2),
            ("a folder", "-i files --journal files.journal", 2),
        ] {
            let mut command = Command::new(env!("CARGO_BIN_EXE_axon"));
            command.args(["batch", "a.axon", "-o", "out.jsonl"]).args(options.split(' '));
            let (calls, started) = (server.request_count(), Instant::now());
            let output = command.current_dir(&folder).envs(server.env()).output()?;
            let millis = started.elapsed().as_secs_f64() * 1e3;
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            assert_eq!(server.request_count() - calls, rows * calls_a_row);
            assert_eq!(fs::read_to_string(folder.path().join("out.jsonl"))?.lines().count(), rows);
            println!("{rows:>8}  {title:24}{millis:>10.0}{:>10.0}", millis * 1e3 / rows as f64);
        }
    }
    Ok(())
}
