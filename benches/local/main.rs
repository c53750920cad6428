//! Times the requests of the README's flow on the model that the environment names, once it is
//! loaded. `run`, beside this file, compares two engines with it.
//!
//! It prints a row for each file, then their total. CPU time is this process's and that of the
//! process `SERVER_PID`, if there is one.

#[path = "../../examples/contract.rs"]
#[expect(dead_code, reason = "only its flow is timed")]
mod contract;

use std::error::Error;
use std::time::Instant;
use std::{env, fs};

use axon::model::{Message, Role};
use axon::{Document, ModelRequest, Usage};
use futures_util::future::try_join_all;

/// Linux counts CPU time in these, on every architecture.
const TICKS_PER_SECOND: f64 = 100.0;

fn cpu_seconds() -> Result<f64, Box<dyn Error>> {
    let mut ticks = 0.0;
    for process in env::var("SERVER_PID").into_iter().chain(["self".to_owned()]) {
        let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
        let (_, fields) = stat.rsplit_once(") ").ok_or("cannot read a process's status")?;
        for user_or_system in fields.split(' ').skip(11).take(2) {
            ticks += user_or_system.parse::<f64>()?;
        }
    }
    Ok(ticks / TICKS_PER_SECOND)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let model = axon::model_from_env()?;
    let messages = vec![Message::new(Role::User, "Hello")];
    model.call(&ModelRequest { messages, max_tokens: Some(1), ..ModelRequest::default() }).await?;

    println!("  wall s   CPU s  tokens in  cached   out");
    let (mut total_wall, mut total_cpu) = (0.0, 0.0);
    for file in env::args().skip(1).filter(|argument| argument != "--bench") {
        // The requests go straight to the model, so that no retry or failed check changes the work.
        let requests = contract::analyze_contract(Document::from_file(&file)?).preview().await?;
        let (started, cpu_before) = (Instant::now(), cpu_seconds()?);
        let replies = try_join_all(requests.iter().map(|request| model.call(request))).await?;
        let (wall, cpu) = (started.elapsed().as_secs_f64(), cpu_seconds()? - cpu_before);

        let sum = |of: fn(&Usage) -> u64| replies.iter().map(|reply| of(&reply.usage)).sum::<u64>();
        let (read, cached) = (sum(|used| used.input_tokens), sum(|used| used.cached_tokens));
        let written = sum(|used| used.output_tokens);
        println!("{wall:8.1} {cpu:7.1} {read:10} {cached:7} {written:5}  {file}");
        (total_wall, total_cpu) = (total_wall + wall, total_cpu + cpu);
    }
    println!("{total_wall:8.1} {total_cpu:7.1}  total");
    Ok(())
}
