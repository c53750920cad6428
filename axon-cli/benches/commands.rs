//! Times whole commands, from start to exit, on small and large inputs. The model is a loopback
//! mock that answers at once. Run with `cargo bench -p axon-cli --bench commands`.

use std::fs::{self, File};
use std::io;
use std::process::{Command, Stdio};
use std::time::Instant;

use axon_mock::{Api, MockServer, Reply};
use serde_json::json;

const RUNS: usize = 7;

const PROGRAM: &str = r#"
type Row { name: String, total: Float }
flow Read(doc: Document) -> CitedFact { step Find { given: doc  ask: "Who rents?" } }
flow Each(items: List<String>) -> List<CitedFact> {
    for item in items { step Find { given: item  ask: "Who rents?"  output: CitedFact } }
    return Find.output
}"#;

fn main() -> io::Result<()> {
    let fact = json!({"claim": "Ann Lee", "quote": "Ann Lee rents the flat"});
    let server = MockServer::start(Api::Compat, move |_| Reply::value(fact.clone())).unrecorded();
    let folder = tempfile::tempdir()?;
    let input = folder.path().join("input");
    fs::write(folder.path().join("a.axon"), PROGRAM)?;
    let time = |title: String, content: &str, arguments: &str| -> io::Result<()> {
        fs::write(&input, content)?;
        let mut times = Vec::new();
        for _ in 0..RUNS {
            let mut command = Command::new(env!("CARGO_BIN_EXE_axon"));
            command.args(arguments.split(' ')).current_dir(&folder).envs(server.env());
            command.stdin(File::open(&input)?).stdout(Stdio::null());
            let started = Instant::now();
            let output = command.output()?;
            times.push(started.elapsed());
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
        times.sort();
        println!("{title:50} least {:9.1?}  median {:9.1?}", times[0], times[RUNS / 2]);
        Ok(())
    };
    let kb = |text: &str| text.len().div_ceil(1000);

    for flows in [1, 1_000, 10_000] {
        let source: String = (0..flows)
            .map(|n| {
                PROGRAM.replace("Row", &format!("Row{n}")).replace("flow ", &format!("flow F{n}"))
            })
            .collect();
        time(format!("check, {} flows, {} KB", flows * 2, kb(&source)), &source, "check input")?;
    }
    for rows in [1, 10_000, 100_000] {
        let reply =
            format!("Here:\n```json\n[{}]\n```", "{'name': 'Tea', total: 2.5},".repeat(rows));
        let title = format!("parse, a sloppy reply of {} KB", kb(&reply));
        time(title, &reply, "parse a.axon --type List<Row>")?;
    }
    let page = |what: &str| time(format!("trace --html, {what}"), "", "trace a.trace.json --html");
    for clauses in [20, 20_000, 200_000] {
        let text: String =
            (0..clauses).map(|n| format!("Clause {n}: the parties agree to be civil.\n")).collect();
        let text = text + "Ann Lee rents the flat.";
        let what = format!("1 step, a document of {} KB", kb(&text));
        time(format!("run, {what}"), &text, "run a.axon --flow Read -a doc=@input")?;
        time(
            format!("run --trace, {what}"),
            &text,
            "run a.axon --flow Read -a doc=@input --trace",
        )?;
        page(&what)?;
    }
    for steps in [1_000, 9_000] {
        let items = json!(vec!["Ann Lee rents the flat."; steps]).to_string();
        let what = format!("{steps} steps");
        time(
            format!("run --trace, {what}"),
            &items,
            "run a.axon --flow Each -a items=@input --trace",
        )?;
        page(&what)?;
    }
    Ok(())
}
