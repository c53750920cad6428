//! Progress and partial values.

use axon::{Error, Progress, Update, Updates};
use axon_mock::Fault;
use serde_json::json;

use super::*;

axon! {
    mod guarded;

    anchor Private { reject: [pii] }

    flow Describe(lease: Document) -> String {
        step Write { given: lease  ask: "Describe it."  output: String }
    }
}

/// What a user interface would do with the updates.
#[derive(Debug, PartialEq)]
enum Seen {
    Started,
    Retrying,
    Finished,
    Text(String),
    Withdrawn,
}

async fn watch<T: Send + 'static, P>(
    mut updates: Updates<T, P>,
    text: impl Fn(P) -> Option<String>,
) -> (Vec<Seen>, Result<T, Error>) {
    let mut seen = Vec::new();
    let result = loop {
        seen.extend(match updates.next().await.expect("a stream ends with its result") {
            Ok(Update::Progress(Progress::Started(_))) => Some(Seen::Started),
            Ok(Update::Progress(Progress::Retrying { .. })) => Some(Seen::Retrying),
            Ok(Update::Progress(Progress::Finished { .. })) => Some(Seen::Finished),
            Ok(Update::Partial(partial)) => partial.unchecked.and_then(&text).map(Seen::Text),
            Ok(Update::Withdrawn(_)) => Some(Seen::Withdrawn),
            Ok(Update::Done(done)) => break Ok(done.value),
            Ok(_) => None,
            Err(error) => break Err(error),
        });
    };
    assert!(updates.next().await.is_none());
    (seen, result)
}

fn texts(seen: &[Seen]) -> Vec<&str> {
    let texts = seen.iter().filter_map(|seen| match seen {
        Seen::Text(text) => Some(text.as_str()),
        _ => None,
    });
    texts.collect()
}

fn tenant(word: &str, rent: impl Into<serde_json::Value>) -> Reply {
    Reply::value(json!({ "tenant": word.repeat(40), "rent": rent.into() }))
}

#[tokio::test]
async fn typed_partials_grow_into_the_value() {
    for api in Api::ALL {
        let (server, executor) = scripted(api, [tenant("Zoë \"Z\" 李 ", 900)]);
        let (seen, terms) = watch(read(LEASE).on(&executor).stream(), |terms| terms.tenant).await;
        let (terms, texts) = (terms.unwrap(), texts(&seen));
        assert_eq!((seen.first(), seen.last()), (Some(&Seen::Started), Some(&Seen::Finished)));
        assert!(texts.len() > 3 && texts.is_sorted_by_key(|text| text.len()), "{texts:?}");
        assert!(texts.iter().all(|text| terms.tenant.starts_with(text)), "{texts:?}");
        assert!(server.requests()[0].streams());
    }
}

#[tokio::test]
async fn a_retry_of_either_kind_withdraws_the_partials() {
    let firsts = [tenant("wrong ", "lots"), tenant("wrong ", 1).failing(Fault::ErrorMidway)];
    for api in Api::ALL {
        for (first, attempts) in firsts.clone().into_iter().zip([2, 1]) {
            let (_server, executor) = scripted(api, [first, tenant("right ", 900)]);
            let (seen, terms) = watch(read(LEASE).on(&executor).stream(), |t| t.tenant).await;
            assert_eq!(terms.unwrap().rent, 900);
            let halves: Vec<_> = seen.split(|seen| *seen == Seen::Withdrawn).map(texts).collect();
            let [before, after] = &halves[..] else { panic!("{seen:?}") };
            assert!(before.last().unwrap().contains("wrong"), "{seen:?}");
            assert!(after.last().unwrap().contains("right") && !after.concat().contains('w'));
            assert_eq!(seen.contains(&Seen::Retrying), attempts == 2);
        }
    }
}

#[tokio::test]
async fn a_run_that_fails_withdraws_its_partials_first() {
    let deadline = Duration::from_secs(2);
    for reply in [tenant("cut ", 1).cut_off(), tenant("cut ", 1).failing(Fault::StallMidway)] {
        let (_server, executor) = scripted(Api::Anthropic, [reply]);
        let updates = read(LEASE).on(&executor.with_deadline(deadline)).stream();
        let (seen, terms) = watch(updates, |terms| terms.tenant).await;
        assert!(terms.is_err() && !texts(&seen).is_empty());
        assert_eq!(seen.last(), Some(&Seen::Withdrawn));
    }
}

#[tokio::test]
async fn a_step_under_an_anchor_shows_partials_only_on_request() {
    let leak = "Write to ann@example.com about it. ".repeat(9);
    for asked in [false, true] {
        let (_server, executor) =
            scripted(Api::OpenAi, [Reply::value(&*leak), Reply::value("A flat.")]);
        let updates = guarded::describe(LEASE).on(&executor).stream();
        let updates = if asked { updates.with_partials_under_anchors() } else { updates };
        let (seen, value) = watch(updates, Some).await;
        assert_eq!(value.unwrap(), "A flat.");
        assert_eq!(texts(&seen).is_empty(), !asked);
        assert_eq!(texts(&seen).concat().contains("ann@example.com"), asked);
    }
}

#[tokio::test]
async fn the_partials_of_a_reply_are_in_all_proportional_to_its_size() {
    let mut ratios = Vec::new();
    for words in [1000, 10_000] {
        let (_server, executor) = scripted(Api::Compat, [tenant(&"x".repeat(words), 900)]);
        let (seen, terms) = watch(read(LEASE).on(&executor).stream(), |terms| terms.tenant).await;
        let shown: usize = texts(&seen).iter().map(|text| text.len()).sum();
        ratios.push(shown / terms.unwrap().tenant.len());
    }
    assert!(ratios[0] > 0 && ratios[1] <= 2 * ratios[0], "{ratios:?}");
}
