//! What goes wrong, and what is done about it.

use std::time::Instant;

use futures_util::future::join_all;

use super::*;
use crate::providers::Fallback;

fn transient() -> [(Fault, ModelFault); 9] {
    [
        (Fault::RateLimited(None), ModelFault::RateLimited),
        (Fault::Internal, ModelFault::Unavailable),
        (Fault::Overloaded, ModelFault::Unavailable),
        (Fault::Reset, ModelFault::Unavailable),
        (Fault::CutStream, ModelFault::Unavailable),
        (Fault::ErrorMidway, ModelFault::Unavailable),
        (Fault::Unfinished, ModelFault::BadResponse),
        (Fault::Garbage, ModelFault::BadResponse),
        (raw_json(200, &json!({ "ok": true })), ModelFault::BadResponse),
    ]
}

#[tokio::test]
async fn a_transient_fault_is_retried_and_its_text_withdrawn() {
    for (fault, _) in transient() {
        for rig in rigs(&[fault.clone().into(), Reply::text("whole")]) {
            assert_eq!(rig.ask().await.unwrap().content, "whole", "{fault:?}");
            assert_eq!(rig.shown(), if rig.streams { "whole" } else { "" }, "{fault:?}");
        }
    }
}

#[tokio::test]
async fn a_fault_that_stays_ends_in_its_own_kind_of_error() {
    let lasting = [
        (Fault::OutOfCredit, ModelFault::OutOfCredit),
        (Fault::Invalid("no such thing".into()), ModelFault::BadRequest),
        (Fault::raw(500, ("x-should-retry", "false"), "no"), ModelFault::Unavailable),
        (Fault::RateLimited(Some(Duration::from_secs(3600))), ModelFault::RateLimited),
    ];
    let cases = transient().map(|case| (case, 3)).into_iter().chain(lasting.map(|case| (case, 1)));
    for ((fault, kind), tries) in cases {
        for rig in rigs(std::slice::from_ref(&fault)) {
            let rig = rig.with(|model| model.max_retries(2));
            let error = rig.ask().await.unwrap_err();
            assert_eq!(
                (error.fault, rig.server.request_count()),
                (kind, tries),
                "{fault:?}: {error}"
            );
            assert!(error.message.starts_with(rig.api.name()) && rig.shown().is_empty());
        }
    }
}

#[tokio::test]
async fn a_prompt_that_is_too_long_says_so() {
    for rig in rigs(&[Fault::TooLong]) {
        assert_eq!(rig.ask().await.unwrap_err().fault, ModelFault::InputTooLong);
    }
}

#[tokio::test]
async fn usage_counts_tries_that_failed() {
    let rig = Rig::new(Api::Anthropic, &[Fault::ErrorMidway.into(), Reply::text("yes")]);
    assert_eq!(Rig { streams: true, ..rig }.ask().await.unwrap().usage.input_tokens, 200);
}

#[tokio::test]
async fn a_retry_waits_as_long_as_the_server_asks() {
    let wait = Duration::from_millis(150);
    let faults = [Fault::RateLimited(Some(wait)), Fault::raw(503, ("retry-after-ms", "150"), "")];
    for fault in faults {
        let script = [fault.into(), Reply::text("yes")];
        let calls = rigs(&script).map(|rig| async move {
            let began = Instant::now();
            rig.ask().await.unwrap();
            assert!(began.elapsed() >= wait, "{:?}", rig.api);
        });
        join_all(calls).await;
    }
    let later = Fault::raw(429, ("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"), "");
    let error = Rig::new(Api::Compat, &[later]).ask().await.unwrap_err();
    assert!(error.message.contains("asks for a wait"), "{error}");
}

#[tokio::test]
async fn a_silent_server_is_left_and_asked_again() {
    for fault in [Fault::Stall, Fault::StallMidway] {
        let script = [fault.into(), Reply::text("yes")];
        let calls = rigs(&script).map(|rig| async {
            let rig =
                rig.with(|model| model.idle_timeout(Duration::from_millis(400)).max_retries(20));
            assert_eq!(rig.ask().await.unwrap().content, "yes");
            eventually(|| rig.server.open_requests() == 0).await;
        });
        join_all(calls).await;
    }
}

#[tokio::test]
async fn the_total_timeout_ends_a_reply_that_trickles() {
    let script = [Reply::text("x".repeat(8000)).paced(Duration::from_millis(20))];
    let calls = rigs(&script).filter(|rig| rig.streams).map(|rig| async {
        let rig = rig.with(|model| model.timeout(Duration::from_millis(200)));
        assert_eq!(rig.ask().await.unwrap_err().fault, ModelFault::Timeout);
        assert!(rig.server.request_count() <= 1);
    });
    join_all(calls).await;
}

#[tokio::test]
async fn dropping_a_call_closes_its_request() {
    for rig in rigs(&[Fault::StallMidway]) {
        tokio::select! {
            outcome = rig.ask() => panic!("{outcome:?}"),
            () = eventually(|| rig.server.open_requests() == 1) => {}
        }
        eventually(|| rig.server.open_requests() == 0).await;
    }
}

#[tokio::test]
async fn each_key_has_a_cap_of_its_own() {
    let rig = Rig::new(Api::OpenAi, &[Fault::Stall]).with(|model| model.max_concurrency(3));
    let tenants = ["one", "one", "two"].map(|key| rig.model.with_key(key).unwrap());
    let request = question();
    let filled = async {
        eventually(|| rig.server.open_requests() >= 6).await;
        tokio::time::sleep(Duration::from_millis(100)).await;
    };
    tokio::select! {
        _ = join_all(tenants.iter().cycle().take(30).map(|tenant| tenant.call(&request))) => panic!(),
        () = filled => {}
    }
    let requests = rig.server.requests();
    let count = |key| requests.iter().filter(|request| request.key() == Some(key)).count();
    assert_eq!((count("one"), count("two")), (3, 3));
}

#[tokio::test]
async fn rate_limits_lower_the_cap() {
    let limited = Reply::from(Fault::RateLimited(None));
    let rig = Rig::new(Api::Compat, &[limited, Fault::Stall.into()])
        .with(|model| model.max_concurrency(8));
    let rig = rig.with(|model| model.max_retries(0));
    assert_eq!(rig.ask().await.unwrap_err().fault, ModelFault::RateLimited);
    tokio::select! {
        _ = join_all((0..8).map(|_| rig.ask())) => panic!(),
        () = tokio::time::sleep(Duration::from_millis(300)) => {}
    }
    eventually(|| rig.server.request_count() > 1).await;
    assert!(rig.server.most_open_requests() <= 4, "{}", rig.server.most_open_requests());
}

#[tokio::test]
async fn a_chain_falls_back_and_keeps_the_usage() {
    let first = Rig::new(Api::Anthropic, &[Reply::text("")]).with(|model| model.max_retries(1));
    let second = Rig::new(Api::OpenAi, &[Fault::OutOfCredit]);
    let third = Rig::answering(Api::Gemini);
    let chain = Fallback::new(first.model.clone()).or(second.model.clone());
    let error = chain.call(&question()).await.unwrap_err();
    assert_eq!((error.fault, error.usage.input_tokens), (ModelFault::OutOfCredit, 200));
    assert!(error.message.contains("empty") && error.message.contains("nothing left"), "{error}");

    let tenant = chain.or(third.model.clone()).with_key("tenant").unwrap();
    let response = tenant.call(&question()).await.unwrap();
    assert_eq!((response.model.as_str(), response.usage.input_tokens), (third.model.name(), 300));
    assert_eq!(response.warnings.len(), 2);
    let keys = [first, second, third].map(|rig| rig.last_request().key().unwrap().to_owned());
    assert_eq!(keys, ["tenant", KEY, KEY]);
}

#[tokio::test]
async fn a_tenant_whose_key_fails_is_not_served_on_another_key() {
    let spare = Rig::answering(Api::Gemini);
    for (key, fault) in [("bad key", ModelFault::Unauthorized), ("spent", ModelFault::OutOfCredit)]
    {
        let first = Rig::new(Api::OpenAi, &[Fault::OutOfCredit]);
        let tenant = Fallback::new(first.model).or(spare.model.clone()).with_key(key).unwrap();
        assert_eq!(tenant.call(&question()).await.unwrap_err().fault, fault);
    }
    assert_eq!(spare.server.request_count(), 0);
}
