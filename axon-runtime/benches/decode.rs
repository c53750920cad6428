//! Times reply decoding and quote search at two sizes. Linear work has the same MB/s at both.

use std::hint::black_box;
use std::time::{Duration, Instant};

use axon_core::ir::Standard;
use axon_runtime::decode::Shape;
use axon_runtime::detect;
use axon_runtime::quote::Haystack;
use serde_json::{Value, json};

const SIZES: [usize; 2] = [2 << 10, 2 << 20];
const CLEAN: &str =
    r#"{"name": "Tarnwick Freight Ltd", "share": 0.25, "tags": ["lessee", "unit 4"]},"#;
const SLOPPY: &str =
    "{name: 'Tarnwick Freight Ltd', 'Share': \"0.25\", tags: ['lessee',]}, // one\n";
const PROSE: &str = "The Tenant pays $1,200 on the “first” day\nof each month. ";

/// Prints the best rate of some work on a repeated text.
fn measure<T>(name: &str, (start, unit, end): (&str, &str, &str), work: impl Fn(&str) -> T) {
    let rates = SIZES.map(|size| {
        let input = [start, &unit.repeat(size / unit.len()), end].concat();
        let (began, mut best) = (Instant::now(), Duration::MAX);
        while began.elapsed() < Duration::from_millis(300) {
            let lap = Instant::now();
            black_box(work(black_box(&input)));
            best = best.min(lap.elapsed());
        }
        input.len() as f64 / best.as_secs_f64() / 1e6
    });
    println!("{name:<28}{:>10.0}{:>10.0}", rates[0], rates[1]);
}

fn main() {
    let shape = Shape::new(&json!({"type": "array", "items": {
        "properties": {
            "name": {"type": "string"},
            "share": {"type": "number"},
            "tags": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["name", "share", "tags"],
    }}));
    let clean = ("[", CLEAN, r#"{"name": "", "share": 0, "tags": []}]"#);
    println!("{:<28}{:>10}{:>10}", "MB/s", "2 KiB", "2 MiB");
    measure("serde_json, unchecked", clean, |reply| serde_json::from_str::<Value>(reply).unwrap());
    measure("clean reply", clean, |reply| shape.decode(reply).unwrap());
    measure("sloppy reply", ("Sure:\n```json\n[", SLOPPY, "]\n```"), |reply| {
        shape.decode(reply).unwrap()
    });
    measure("partial reply", ("[", CLEAN, ""), |reply| shape.partial(reply).unwrap());
    for noise in
        ["{", "[a ", "{a} ", "[1] ", "[\"a\" b ", "[/* ", "<think></think>", "{\"x\": 1}\n", "[]\n"]
    {
        measure(&format!("noise {noise:?}"), ("So ", noise, ""), |reply| shape.decode(reply));
    }
    let prose = ("", PROSE, "It ends\nin May.");
    let find = |source: &str, quote| Haystack::new(source.into()).find(quote).unwrap();
    measure("exact quote", prose, |source| find(source, "in May."));
    measure("respaced quote", prose, |source| find(source, "It ends in May."));
    measure("personal data", prose, |text| detect::find(Standard::Pii, text));
}
