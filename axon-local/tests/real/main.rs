//! Tests on SmolLM2-135M-Instruct, which `.ci/jobs/local-model` runs. Its wording varies with the
//! CPU, so they assert structure and grounding.

mod embeddings;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axon_local::LocalModel;
use axon_runtime::model::*;
use serde_json::{Value as Json, json};

static MODEL: LazyLock<LocalModel> =
    LazyLock::new(|| LocalModel::new("HuggingFaceTB/SmolLM2-135M-Instruct"));

const LEASE: &str = "Marrow Lane Estates Ltd (the \"Landlord\") lets Unit 4 to Pellucid Tea Ltd\n\
    (the \"Tenant\") from 1 March 2031.  The rent is £1,250.00 a month.";

fn ask(text: impl Into<String>) -> ModelRequest {
    let messages = vec![Message::new(Role::User, text.into())];
    ModelRequest { messages, max_tokens: Some(300), ..ModelRequest::default() }
}

fn ask_for_a_quote(document: &str, question: &str) -> ModelRequest {
    let schema = json!({ "type": "object", "properties": {
        "quote": { "type": "string", QUOTE_KEYWORD: true },
        "kind": { "enum": ["party", "date", "amount"] },
    }});
    ModelRequest {
        output_schema: Some(Arc::new(Schema::new(schema))),
        quotable: vec![document.into()],
        ..ask(format!("{document}\n\n{question} Reply in JSON, with a quote and its kind."))
    }
}

fn assert_grounded(response: &ModelResponse, document: &str) {
    assert_eq!(response.stop, Stop::Finished, "{response:?}");
    let reply: Json = serde_json::from_str(&response.content).unwrap();
    let quote = reply["quote"].as_str().unwrap();
    let folded = document.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(!quote.is_empty() && folded.contains(quote), "{reply}");
    assert!(["party", "date", "amount"].contains(&reply["kind"].as_str().unwrap()));
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn answers_a_plain_question() {
    let response = MODEL.call(&ask("What is the capital of France?")).await.unwrap();
    assert!(response.content.contains("Paris"), "{response:?}");
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn steps_over_one_document_quote_it_and_read_it_once() {
    let questions = ["Who is the tenant?", "What is the rent?"].map(|q| ask_for_a_quote(LEASE, q));
    let (who, rent) = tokio::join!(MODEL.call(&questions[0]), MODEL.call(&questions[1]));
    let (who, rent) = (who.unwrap(), rent.unwrap());
    assert_grounded(&who, LEASE);
    assert_grounded(&rent, LEASE);
    assert!(rent.usage.cached_tokens > 50, "{:?}", rent.usage);
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn quotes_a_document_that_nearly_fills_the_context_after_a_cancelled_start() {
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<_> = LEASE.split_whitespace().filter(|word| word.len() < 7).collect();
    let filler: Vec<_> = (0..4700).map(|_| words[random.usize(..words.len())]).collect();
    let document = format!("{}.\n\n{LEASE}", filler.join(" "));
    let request =
        ModelRequest { max_tokens: None, ..ask_for_a_quote(&document, "What is the rent?") };

    MODEL.call(&ModelRequest { max_tokens: Some(1), ..ask("Hello") }).await.unwrap();
    assert!(tokio::time::timeout(Duration::from_millis(200), MODEL.call(&request)).await.is_err());
    let response = MODEL.call(&request).await.unwrap();
    assert_grounded(&response, &document);
    let Usage { input_tokens, cached_tokens, .. } = response.usage;
    assert!(input_tokens > 7000 && cached_tokens < 4000, "{:?}", response.usage);

    let error = MODEL.call(&ask(document.repeat(2))).await.unwrap_err();
    assert_eq!(error.fault, ModelFault::InputTooLong);
}
