//! What a caller gets when a provider fails.

use axon::ErrorKind;
use axon::model::{ModelFault, Usage};
use axon::providers::Fallback;
use axon_mock::Fault;

use super::*;

#[tokio::test]
async fn transient_faults_spend_no_attempts() {
    let faults = [Fault::RateLimited(None), Fault::Reset, Fault::CutStream, Fault::Garbage];
    for api in Api::ALL {
        let script = faults.clone().map(Reply::from).into_iter().chain([terms_reply()]);
        let (_server, executor) = scripted(api, script);
        let run = read(LEASE).on(&executor).traced().await.unwrap();
        assert_eq!(run.step("Extract").unwrap().retry_info.attempts(), 1);
        assert_eq!(run.value, terms());
    }
}

#[tokio::test]
async fn a_lasting_fault_is_a_typed_error_after_one_request() {
    for api in Api::ALL {
        let mut cases = vec![
            (terms_reply().cut_off(), ErrorKind::CutOff),
            (Fault::OutOfCredit.into(), ErrorKind::Model(ModelFault::OutOfCredit)),
        ];
        cases.extend((api != Api::Ollama).then(|| (Reply::refusal("No."), ErrorKind::Refused)));
        for (reply, kind) in cases {
            // Ollama gets a wider context for a cut-off reply unless it was this long.
            let (server, executor) = scripted(api, [reply.tokens(100, 0, 9000)]);
            let error = read(LEASE).on(&executor).await.unwrap_err();
            assert_eq!((error.kind(), error.flow(), error.step()), (kind, "Read", "Extract"));
            assert_eq!(server.request_count(), 1);
        }
    }
}

#[tokio::test]
async fn a_reply_that_is_empty_or_never_finishes_is_no_value() {
    for api in Api::ALL {
        for reply in [Reply::text(""), terms_reply().failing(Fault::Unfinished)] {
            let (_server, executor) = scripted(api, [reply]);
            let error = read(LEASE).on(&executor).await.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Model(ModelFault::BadResponse));
        }
    }
}

#[tokio::test]
async fn usage_counts_failed_tries_failed_attempts_and_cached_tokens() {
    let (empty, wrong) = (Reply::text("").tokens(1, 0, 2), Reply::value(7).tokens(10, 4, 20));
    for api in [Api::Anthropic, Api::OpenAi, Api::Gemini, Api::Compat] {
        let script = [empty.clone(), wrong.clone(), terms_reply().tokens(100, 40, 200)];
        let (_server, executor) = scripted(api, script);
        let usage = read(LEASE).on(&executor).traced().await.unwrap().usage;
        assert_eq!(
            usage,
            Usage { input_tokens: 111, cached_tokens: 44, output_tokens: 222, calls: 2 }
        );

        let (_server, executor) = scripted(api, [wrong.clone(), empty.clone()]);
        let usage = read(LEASE).on(&executor).await.unwrap_err().usage();
        assert_eq!(
            usage,
            Usage { input_tokens: 15, cached_tokens: 4, output_tokens: 30, calls: 2 }
        );
    }
}

#[tokio::test]
async fn a_chain_falls_back_with_a_warning() {
    let down = MockServer::scripted(Api::Anthropic, [Fault::Overloaded]);
    let up = MockServer::scripted(Api::Gemini, [terms_reply()]);
    let chain = Fallback::new(model(Api::Anthropic, &down)).or(model(Api::Gemini, &up));
    let run = read(LEASE).on(&Executor::new(chain)).traced().await.unwrap();
    assert_eq!(run.value, terms());
    assert!(run.warnings[0].message.starts_with("fell back to gemini/"), "{:?}", run.warnings);
}

#[tokio::test]
async fn dropping_a_call_or_its_stream_closes_its_requests() {
    for api in Api::ALL {
        let (server, executor) = scripted(api, [Fault::StallMidway.into()]);
        let mut updates = review(LEASE).on(&executor).stream();
        let streaming = tokio::spawn(async move { while updates.next().await.is_some() {} });
        let plain = tokio::spawn(review(LEASE).on(&executor));
        eventually(|| server.open_requests() == 4).await;
        plain.abort();
        eventually(|| server.open_requests() == 2).await;
        streaming.abort();
        eventually(|| server.open_requests() == 0).await;
        assert_eq!(server.request_count(), 4);
    }
}

#[tokio::test]
async fn a_step_that_fails_closes_the_requests_of_the_others() {
    let server = MockServer::start(Api::Compat, |request| match request.number {
        0 => Fault::Stall.into(),
        _ => Fault::OutOfCredit.into(),
    });
    let error = review(LEASE).on(&Executor::new(model(Api::Compat, &server))).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Model(ModelFault::OutOfCredit));
    eventually(|| server.open_requests() == 0).await;
}
