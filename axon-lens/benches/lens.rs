//! What the extractor costs for a kilobyte, and what the proxy adds to a call.
//!
//! `cargo bench -p axon-lens --features proxy`

use std::hint::black_box;
use std::time::{Duration, Instant};

use axon_lens::proxy::{Proxy, Settings};
use axon_mock::{Api, MockServer, Reply};
use cpu_time::ThreadTime;
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

const CALLS: usize = 3000;
/// Between calls, as an agent leaves at the very least.
const PAUSE: Duration = Duration::from_millis(1);

fn main() {
    let cases = include_str!("../tests/extract/held_out.txt").lines();
    let sentences: Vec<_> = cases.filter(|line| !line.starts_with(['#', '['])).collect();
    let beliefs = sentences.join("\n").replace("\\n", "\n") + "\n";
    let texts = [
        ("a belief in most sentences", beliefs.as_str()),
        ("a manual in Markdown", include_str!("../../docs/lens.md")),
        ("one endless sentence", "first I will say that since it "),
        ("unclosed quotations", "“a ‘b «c "),
    ];
    println!(
        "{:<28}{:>8}{:>8}{:>8}  µs of CPU for a KB, best of 15",
        "extractor", "10 KB", "100 KB", "1 MB"
    );
    for (name, text) in texts {
        let [small, medium, large] = [10_000, 100_000, 1_000_000].map(|size| cost(text, size));
        println!("{name:<28}{small:>8.1}{medium:>8.1}{large:>8.1}");
    }
    latency(&sized(&beliefs, 2000));
}

fn sized(text: &str, size: usize) -> String {
    let mut long = text.repeat(size / text.len() + 1);
    long.truncate(long.floor_char_boundary(size));
    long
}

fn cost(text: &str, size: usize) -> f64 {
    let text = sized(text, size);
    let time = |_| {
        let start = ThreadTime::now();
        black_box(axon_lens::extract(black_box(&text)));
        start.elapsed()
    };
    (0..15).map(time).min().unwrap().as_secs_f64() * 1e9 / size as f64
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

/// Starts a proxy on a thread of its own, as `axon lens serve` runs it, and gives its URL.
fn start_proxy(upstream: &str, data: &std::path::Path) -> String {
    let variable = |name: &str| match name {
        "UPSTREAM_OPENAI_URL" | "UPSTREAM_ANTHROPIC_URL" => Some(upstream.to_owned()),
        "AXION_OPEN_READ" => Some("true".into()),
        _ => None,
    };
    let (runtime, settings) = (runtime(), Settings::from_variables(variable).unwrap());
    let proxy = runtime.block_on(Proxy::bind(([127, 0, 0, 1], 0).into(), data, settings)).unwrap();
    let url = format!("http://{}", proxy.address());
    std::thread::spawn(move || runtime.block_on(proxy.serve(std::future::pending())));
    url
}

/// Times direct and proxied calls in turn, each to the last byte of its reply.
fn latency(reply: &str) {
    let upstream = MockServer::scripted(Api::Compat, [Reply::text(reply)]).unrecorded();
    let folder = tempfile::tempdir().unwrap();
    let proxy = start_proxy(&upstream.base_url(), &folder.path().join("lens.db"));
    let bases = [upstream.base_url(), format!("{proxy}/s/bench/v1")];
    let builder = axon_runtime::providers::http_client(&proxy.parse().unwrap(), Duration::MAX);
    let (client, runtime) = (builder.unwrap().build().unwrap(), runtime());

    println!(
        "\n{:<28}{:>8}{:>8}{:>8}  µs, {CALLS} calls each",
        "4 KB in, 2 KB of text out", "direct", "proxied", "added"
    );
    for (name, stream) in [("whole", false), ("streamed", true)] {
        let messages = json!([{"role": "user", "content": "Go on. ".repeat(570)}]);
        let body = json!({"model": "m", "messages": messages, "stream": stream}).to_string();
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..CALLS {
            for (base, times) in bases.iter().zip(&mut times) {
                let request = client.post(format!("{base}/chat/completions"));
                let request = request.header("content-type", "application/json").body(body.clone());
                let start = Instant::now();
                runtime
                    .block_on(async { request.send().await?.error_for_status()?.bytes().await })
                    .unwrap();
                times.push(start.elapsed().as_micros() as i64);
                std::thread::sleep(PAUSE);
            }
        }
        times.iter_mut().for_each(|times| times.sort());
        for percentile in [50, 99] {
            let [direct, proxied] = times.each_ref().map(|times| times[CALLS * percentile / 100]);
            println!(
                "{:<28}{direct:>8}{proxied:>8}{:>8}",
                format!("{name}, p{percentile}"),
                proxied - direct
            );
        }
    }
    let usage = runtime.block_on(async {
        client.get(format!("{proxy}/api/sessions/bench/usage")).send().await?.bytes().await
    });
    let usage: Value = serde_json::from_slice(&usage.unwrap()).unwrap();
    assert_eq!(usage["calls"], 2 * CALLS, "every call must have been recorded");
}
