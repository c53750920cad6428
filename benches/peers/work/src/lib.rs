//! The work that every contender does: `PROGRAM MODE COUNT DOCUMENT`.
//!
//! `extract` makes COUNT typed calls, one at a time or 64 or all at once; `join` runs three
//! independent calls and a fourth over their results, and prints the milliseconds that it took.

#[cfg(feature = "types")]
pub mod types;

use std::rc::Rc;
use std::time::Instant;

use tokio::task::{JoinSet, LocalSet};

pub const QUESTION: &str = "List the parties to this contract and what each must do.";
pub const MODEL: &str = "gpt-4o";

/// A library, used as its documentation recommends.
pub trait Contender: 'static {
    fn new(base_url: String, key: String) -> Self;

    /// One typed extraction. Gives the number of obligations, so that a wrong result is noticed.
    fn extract(&self, document: String) -> impl Future<Output = usize>;

    /// Three extractions that do not depend on each other, and one over all three.
    fn join(&self, document: String) -> impl Future<Output = usize>;
}

pub fn main<C: Contender>() {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [mode, count, document] = &args[..] else { panic!("usage: MODE COUNT DOCUMENT") };
    let count: usize = count.parse().unwrap();
    let document = Rc::new(std::fs::read_to_string(document).unwrap());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    LocalSet::new().block_on(&runtime, async {
        let variable = |name| std::env::var(name).unwrap();
        let contender = Rc::new(C::new(variable("OPENAI_BASE_URL"), variable("OPENAI_API_KEY")));
        let at_once = match mode.as_str() {
            "serial" => 1,
            "64" => 64,
            "all" => count,
            _ => {
                contender.extract(document.to_string()).await;
                let started = Instant::now();
                assert_eq!(contender.join(document.to_string()).await, 6);
                return println!("{}", started.elapsed().as_secs_f64() * 1e3);
            }
        };
        let mut workers = JoinSet::new();
        for _ in 0..at_once {
            let (contender, document) = (contender.clone(), document.clone());
            workers.spawn_local(async move {
                for _ in 0..count / at_once {
                    assert_eq!(contender.extract(document.to_string()).await, 6);
                }
            });
        }
        workers.join_all().await;
    });
}
