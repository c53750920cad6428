use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Waker};

use axon_runtime::model::{ModelClient, ModelFault, ModelRequest, TextSink};

use super::tiny::Tiny;
use super::{ask, listen};

#[tokio::test]
async fn concurrent_requests_share_a_prefix_and_get_the_replies_they_would_alone() {
    let (tiny, document) = (Tiny::new(), "A lease. ".repeat(9));
    let (who, when) = (ask(&format!("{document}Who?")), ask(&format!("{document}Date?")));
    let model = tiny.client();
    let (first, second) = tokio::join!(model.call(&who), model.call(&when));
    let (first, second) = (first.unwrap(), second.unwrap());
    assert_eq!(first.usage.cached_tokens, 0);
    assert!(second.usage.cached_tokens > document.len() as u64);
    assert_eq!(second.content, tiny.client().call(&when).await.unwrap().content);

    let again = model.call(&who).await.unwrap();
    assert_eq!(again.usage.cached_tokens, again.usage.input_tokens - 1);
    assert_eq!(again.content, first.content);
}

#[tokio::test]
async fn a_seed_repeats_a_sampled_reply() {
    let tiny = Tiny::new();
    let (model, request) = (tiny.client(), ModelRequest { temperature: Some(1.0), ..ask("Go.") });
    let reply = async |seed| model.clone().with_seed(seed).call(&request).await.unwrap().content;
    assert_eq!(reply(1).await, reply(1).await);
    assert_ne!(reply(1).await, reply(2).await);
}

#[tokio::test]
async fn dropping_the_future_stops_the_reply() {
    let tiny = Tiny::new();
    let model = tiny.client();
    // The sink holds the worker at its first token until the future has been dropped.
    let ((started, has_started), (resume, resumed)) = (mpsc::channel(), mpsc::channel::<()>());
    let resumed = Arc::new(Mutex::new(resumed));
    let sink = TextSink::new(move |_| {
        started.send(()).unwrap();
        let _ = resumed.lock().unwrap().recv();
    });
    let request = ModelRequest { on_text: Some(sink), max_tokens: Some(200), ..ask("Go on.") };
    let mut call = model.call(&request);
    assert!(call.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    has_started.recv().unwrap();
    drop(call);
    drop(resume);

    let mut next = ask("Go on.");
    let heard = listen(&mut next);
    model.call(&next).await.unwrap();
    assert!(heard.lock().unwrap().chars().count() > 1);
    assert_eq!(has_started.try_iter().count(), 0);
}

#[tokio::test]
async fn a_panic_fails_the_call_and_not_the_model() {
    let tiny = Tiny::new();
    let model = tiny.client();
    let request = ModelRequest { on_text: Some(TextSink::new(|_| panic!("a bug"))), ..ask("Go.") };
    assert_eq!(model.call(&request).await.unwrap_err().fault, ModelFault::Unavailable);
    assert!(model.call(&ask("Go.")).await.is_ok());
}
