//! `axon::batch`.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use futures_util::{StreamExt, stream};

use super::*;

axon::axon! {
    flow Guess(text: String) -> Integer { step Pick { given: text  ask: "Pick."  output: Integer } }
}

#[tokio::test]
async fn equal_rows_keep_their_own_results_when_rows_are_added_and_moved() {
    let saved = Saved::new();
    let run = async |first: usize, texts: &[&'static str]| {
        let next = AtomicUsize::new(first);
        let script =
            Script::new().reply_with("Pick", move |_| Reply::json(next.fetch_add(1, SeqCst)));
        let executor = saved.on(&script);
        let calls = stream::iter(texts).map(|text| (*text, guess(*text).on(&executor)));
        let rows = axon::batch(calls).concurrency(1);
        let shown = rows.map(|row| format!("{}{}", row.label, row.result.unwrap()));
        shown.collect::<Vec<_>>().await.join(" ")
    };
    assert_eq!(run(0, &["a", "b", "a"]).await, "a0 b1 a2");
    assert_eq!(run(7, &["c", "a", "a", "a", "b"]).await, "c7 a0 a2 a8 b1");
}

#[tokio::test(start_paused = true)]
async fn a_slow_row_holds_back_neither_the_others_nor_an_endless_input() {
    let script = Script::new().reply_with("Pick", |request| {
        let is_slow = request.text().contains("№0");
        Reply::json(1).after(Duration::from_secs(if is_slow { 3600 } else { 1 }))
    });
    let executor = script.executor();
    let calls = stream::iter(0..).map(|n| (n, guess(format!("№{n}")).on(&executor)));
    let mut rows = axon::batch(calls).concurrency(2);
    assert_eq!(rows.next().await.unwrap().label, 0);
    assert_eq!(script.requests().len(), 128);
    assert_eq!(rows.next().await.unwrap().usage.calls, 1);
}
