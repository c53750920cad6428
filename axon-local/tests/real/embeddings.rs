//! Tests on all-MiniLM-L6-v2 (91 MB).

use std::sync::{Arc, LazyLock};

use axon_core::value::Value;
use axon_local::LocalEmbedder;
use axon_runtime::memory::*;

static EMBEDDER: LazyLock<LocalEmbedder> = LazyLock::new(LocalEmbedder::default);

/// Each question shares no word with its note. They are model-written.
const PARAPHRASES: [(&str, &str); 12] = [
    ("The physician prescribed antibiotics", "doctor gave medicine"),
    ("Our automobile broke down on a highway", "car trouble while driving"),
    ("Rent is due on the first of each month", "when must tenants pay their landlord?"),
    ("She adopted a puppy last spring", "new dog owner"),
    ("Quarterly revenue fell sharply", "sales dropped"),
    ("The flight was postponed because of fog", "plane delayed by bad weather"),
    ("He cannot remember his login credentials", "forgot my password"),
    ("Employees get twenty days of annual leave", "how much vacation do staff have?"),
    ("The parcel never arrived", "missing delivery"),
    ("Bake the loaf for forty minutes", "bread oven time"),
    ("The striker scored twice in the final", "football match goals"),
    ("Water is dripping from the ceiling", "roof leak"),
];

fn memory(backend: &InMemoryBackend, retrieval: Retrieval) -> Memory {
    Memory::new(Arc::new(backend.clone()), Scope::new("", "Notes"))
        .with_retrieval(retrieval, Arc::new(EMBEDDER.clone()))
}

async fn similarity(a: &str, b: &str) -> f32 {
    let vectors = EMBEDDER.embed(vec![a.into(), b.into()], TextRole::Entry).await.unwrap();
    let dot =
        |a: usize, b: usize| vectors[a].iter().zip(&vectors[b]).map(|(x, y)| x * y).sum::<f32>();
    dot(0, 1) / (dot(0, 0) * dot(1, 1)).sqrt()
}

/// The sentences and figures are those of the sentence-transformers quick start (sbert.net).
#[tokio::test]
#[ignore = "downloads a model"]
async fn similarities_are_those_of_the_reference_implementation() {
    let texts =
        ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."];
    for (a, b, expected) in [(0, 1, 0.6660), (0, 2, 0.1046), (1, 2, 0.1411)] {
        let found = similarity(texts[a], texts[b]).await;
        assert!((found - expected).abs() < 2e-4, "{found} is not {expected}");
    }
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn paraphrases_are_found_with_no_word_in_common() {
    let backend = InMemoryBackend::new();
    let notes = Value::List(PARAPHRASES.map(|(note, _)| note.into()).into());
    memory(&backend, Retrieval::Semantic).remember(&notes).await.unwrap();
    for (note, question) in PARAPHRASES {
        let found = async |retrieval| {
            let hits = memory(&backend, retrieval).recall(question, Standing::Plain).await.unwrap();
            hits.iter().map(|hit| hit.entry.text()).collect::<Vec<_>>()
        };
        assert!(!found(Retrieval::Exact).await.iter().any(|text| text == note), "{question}");
        assert_eq!(found(Retrieval::Semantic).await[0], note);
        assert_eq!(found(Retrieval::Hybrid).await[0], note);
    }
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn text_past_the_first_window_counts_and_any_text_is_taken() {
    let start = "The committee met and approved the minutes. ".repeat(40);
    let whole = format!("{start}{}", "A volcano erupted and lava flowed. ".repeat(20));
    assert!(similarity(&whole, "volcano").await > similarity(&start, "volcano").await + 0.1);
    for text in ["", " ", "\0[SEP]\u{feff}", "🦀", &"語".repeat(700)] {
        assert!(similarity(text, text).await > 0.999, "{text}");
    }
}

#[tokio::test]
async fn a_model_of_another_kind_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("config.json"), "\u{feff}{\"model_type\": \"mpnet\"}")
        .unwrap();
    let embedder = LocalEmbedder::new(folder.path()).with_cache_dir(folder.path().join("cache"));
    let error = embedder.model().await.unwrap_err().to_string();
    assert!(error.starts_with("embedding model") && error.contains("\"mpnet\""), "{error}");
}
