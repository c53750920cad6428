//! The behaviour of every backend. `file` has what only SQLite can show.

#[cfg(feature = "sqlite")]
mod file;
mod values;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use axon_core::value::{Text, Value};

use super::*;
use crate::Error;

/// Embeds a text as its counts of some letters, so that a test can place texts near each other.
struct Letters(&'static str);

#[async_trait]
impl Embedder for Letters {
    async fn model(&self) -> Result<Arc<str>, Error> {
        Ok(format!("letters-{}", self.0).into())
    }

    async fn embed(&self, texts: Vec<String>, _: TextRole) -> Result<Vec<Vec<f32>>, Error> {
        let counts =
            |text: &String| self.0.chars().map(|c| text.matches(c).count() as f32).collect();
        Ok(texts.iter().map(counts).collect())
    }
}

type Backend = Arc<dyn MemoryBackend>;

fn notes(backend: &Backend) -> Memory {
    Memory::new(backend.clone(), Scope::new("ann", "Notes"))
}

fn list(texts: &[&str]) -> Value {
    Value::List(texts.iter().map(|&text| text.into()).collect())
}

fn texts(hits: Vec<Hit>) -> Vec<String> {
    hits.iter().map(|hit| hit.entry.text()).collect()
}

async fn recall(memory: &Memory, query: &str) -> Vec<String> {
    texts(memory.recall(query, Standing::Uncertain).await.unwrap())
}

macro_rules! on_each_backend {
    ($($test:ident)*) => {$(
        mod $test {
            #[tokio::test]
            async fn in_memory() {
                super::$test(super::Arc::new(super::InMemoryBackend::new())).await;
            }

            #[cfg(feature = "sqlite")]
            #[tokio::test]
            async fn sqlite() {
                let folder = tempfile::tempdir().unwrap();
                let backend = super::SqliteBackend::new(folder.path().join("new/memory.db"));
                super::$test(super::Arc::new(backend)).await;
            }
        }
    )*};
}

on_each_backend! {
    words_match_in_any_form
    rare_words_outrank_common_ones
    scopes_are_kept_apart_and_cleared_apart
    worse_standings_are_passed_over_before_the_limit
    scores_halve_with_age_until_entries_are_not_found
    hybrid_finds_what_either_way_finds
    models_never_mix_and_reembedding_converts
    churn_leaves_what_a_fresh_store_would_hold
}

async fn words_match_in_any_form(backend: Backend) {
    let memory = notes(&backend);
    // One more than a term can count.
    let echoes = "echo ".repeat(256);
    let cases = [
        ("Invoices are due monthly", "the INVOICE"),
        ("Meet at the Café Zoë", "cafe\u{301} ZOE"),
        ("The ﬁnal draft", "final"),
        ("See report.pdf", "report"),
        ("The tenant’s dog", "tenant's"),
        ("東京で会議があります", "会議"),
        ("Договор подписан", "договор"),
        ("\u{feff}Marked\r\nlines", "\"marked\" OR * NEAR("),
        ("To be or not", "to be"),
        (echoes.trim_end(), "echoes"),
    ];
    memory.remember(&list(&cases.map(|(text, _)| text))).await.unwrap();
    for (text, query) in cases {
        assert_eq!(recall(&memory, query).await, [text]);
    }
    for query in ["what is the unicorn?", "", "?!", "voice"] {
        assert_eq!(recall(&memory, query).await, [""; 0], "{query}");
    }
}

async fn rare_words_outrank_common_ones(backend: Backend) {
    let memory = notes(&backend).with_max_results(3);
    for text in ["order refund", "order late", "order lost", "order sent", "refund paid"] {
        memory.remember(&text.into()).await.unwrap();
    }
    assert_eq!(
        recall(&memory, "order refund").await,
        ["order refund", "refund paid", "order sent"]
    );
}

async fn scopes_are_kept_apart_and_cleared_apart(backend: Backend) {
    let names =
        [("a", "bc"), ("ab", "c"), ("a", "c"), ("", "c"), ("A", "c"), ("a\0b", "c"), ("%", "c")];
    let memories =
        names.map(|(session, name)| Memory::new(backend.clone(), Scope::new(session, name)));
    for (n, memory) in memories.iter().enumerate() {
        memory.remember(&format!("secret {n}").into()).await.unwrap();
    }
    for (n, memory) in memories.iter().enumerate() {
        assert_eq!(recall(memory, "secret").await, [format!("secret {n}")]);
    }
    let key = memories[3].entries().await.unwrap().remove(0).key;
    assert_eq!(memories[4].forget(vec![key]).await.unwrap(), 0);
    assert_eq!(memories[1].clear().await.unwrap(), 1);
    assert_eq!(backend.clear(&Selection::Session("a".into())).await.unwrap(), 2);
    for (n, memory) in memories.iter().enumerate() {
        assert_eq!(recall(memory, "secret").await.len(), usize::from(n > 2));
    }
    assert_eq!(backend.clear(&Selection::All).await.unwrap(), 4);
    assert_eq!(recall(&memories[6], "secret").await, [""; 0]);
}

async fn worse_standings_are_passed_over_before_the_limit(backend: Backend) {
    let memory = notes(&backend).with_max_results(1);
    memory.remember(&"rent is 900 monthly".into()).await.unwrap();
    memory
        .remember(&Text::from("rent feels high").tainted(Standing::Subjective).into())
        .await
        .unwrap();
    memory.remember_as(&"rent, perhaps".into(), Standing::Uncertain).await.unwrap();
    for (standing, text) in [
        (Standing::Plain, "rent is 900 monthly"),
        (Standing::Subjective, "rent feels high"),
        (Standing::Uncertain, "rent, perhaps"),
    ] {
        let chunks = memory.recall("rent", standing).await.unwrap()[0].entry.chunks();
        assert_eq!((chunks[0].as_str(), chunks[0].standing()), (text, standing));
    }
}

async fn scores_halve_with_age_until_entries_are_not_found(backend: Backend) {
    let (now, day) = (SystemTime::now(), Duration::from_secs(86_400));
    let aged = |(text, days): (&str, u32)| Entry {
        stored_at: now - day * days,
        ..Entry::new(text.into(), Standing::Plain)
    };
    let entries = [("rent new", 0), ("rent old", 1), ("rent rent", 3), ("rent gone", 11)].map(aged);
    backend.store(&Scope::new("ann", "Notes"), entries.into()).await.unwrap();

    assert_eq!(
        recall(&notes(&backend), "rent").await,
        ["rent rent", "rent new", "rent old", "rent gone"]
    );
    let memory = notes(&backend).with_decay(day);
    let hits = memory.recall("rent", Standing::Plain).await.unwrap();
    assert!((hits[0].score / hits[1].score - 2.0).abs() < 1e-3);
    assert_eq!(texts(hits), ["rent new", "rent old", "rent rent"]);

    memory.remember(&"rent gone".into()).await.unwrap();
    assert_eq!(recall(&memory, "gone").await, ["rent gone"]);
    assert_eq!(memory.entries().await.unwrap().len(), 4);
}

async fn hybrid_finds_what_either_way_finds(backend: Backend) {
    let with = |retrieval| notes(&backend).with_retrieval(retrieval, Arc::new(Letters("xyz")));
    with(Retrieval::Hybrid).remember(&list(&["xxy", "xxx", "zz 4711", "zzz"])).await.unwrap();
    assert_eq!(recall(&with(Retrieval::Exact), "x 4711").await, ["zz 4711"]);
    assert_eq!(recall(&with(Retrieval::Semantic), "x 4711").await, ["xxx", "xxy"]);
    assert_eq!(recall(&with(Retrieval::Hybrid), "x 4711").await, ["xxx", "xxy", "zz 4711"]);
    let hits = with(Retrieval::Semantic).recall("x", Standing::Plain).await.unwrap();
    assert!((hits[1].score - 2.0 / 5f32.sqrt()).abs() < 0.005);
}

async fn models_never_mix_and_reembedding_converts(backend: Backend) {
    let with =
        |letters| notes(&backend).with_retrieval(Retrieval::Semantic, Arc::new(Letters(letters)));
    let (exact, first, second) = (notes(&backend), with("xy"), with("yxz"));
    exact.remember(&list(&["xx", "yy"])).await.unwrap();
    let stored_at = exact.entries().await.unwrap()[0].stored_at;

    for (memory, was) in [(&first, "`retrieval: exact`"), (&second, "`letters-xy`")] {
        let errors = [
            memory.check().await.unwrap_err(),
            memory.remember(&list(&["xx", "xy"])).await.unwrap_err(),
            memory.recall("x", Standing::Plain).await.unwrap_err(),
        ];
        for error in errors.map(|error| error.to_string()) {
            assert!(error.contains(was) && error.contains("Memory::reembed"), "{error}");
        }
        assert_eq!(memory.reembed().await.unwrap(), 2);
        assert_eq!(recall(memory, "x").await, ["xx"]);
    }
    assert_eq!(exact.entries().await.unwrap()[0].stored_at, stored_at);
    assert!(exact.remember(&"zz".into()).await.is_err());

    let keys = exact.entries().await.unwrap().into_iter().map(|entry| entry.key);
    exact.forget(keys.collect()).await.unwrap();
    first.check().await.unwrap();
    assert_eq!(first.remember(&"xy".into()).await.unwrap(), 1);
}

async fn churn_leaves_what_a_fresh_store_would_hold(backend: Backend) {
    let hybrid = |backend: Backend| {
        notes(&backend).with_retrieval(Retrieval::Hybrid, Arc::new(Letters("abcd")))
    };
    let mut rng = fastrand::Rng::with_seed(7);
    let phrase = |rng: &mut fastrand::Rng| {
        let words = (0..rng.usize(1..3)).map(|_| ["ab", "bc", "cd", "dda", "e"][rng.usize(..5)]);
        words.collect::<Vec<_>>().join(" ")
    };
    let (memory, mut held) = (hybrid(backend), Vec::<String>::new());
    for step in 0..200 {
        let text = phrase(&mut rng);
        let was_held = held.extract_if(.., |known| *known == text).count();
        if rng.u8(..4) == 0 {
            let key = Entry::new(text.into(), Standing::Plain).key;
            assert_eq!(memory.forget(vec![key]).await.unwrap(), was_held);
        } else {
            memory.remember(&text.as_str().into()).await.unwrap();
            held.push(text);
        }
        let fresh = hybrid(Arc::new(InMemoryBackend::new()));
        fresh
            .remember(&Value::List(held.iter().map(|text| text.as_str().into()).collect()))
            .await
            .unwrap();
        let query = phrase(&mut rng);
        let scored = async |memory: &Memory| {
            let hits = memory.recall(&query, Standing::Plain).await.unwrap();
            hits.iter().map(|hit| (hit.entry.text(), hit.score)).collect::<Vec<_>>()
        };
        assert_eq!(scored(&memory).await, scored(&fresh).await, "step {step}");
    }
}

#[test]
fn a_vector_that_is_no_direction_is_refused() {
    for vector in [&[][..], &[1.0, f32::NAN], &[f32::INFINITY]] {
        assert!(Embedding::new("m".into(), vector).is_err());
    }
    assert_eq!(Embedding::new("m".into(), &[0.5, -2.0, 0.0]).unwrap().components(), [32, -127, 0]);
}
