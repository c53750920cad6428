//! Flows on SmolLM2-135M-Instruct, which `.ci/jobs/local-model` runs. So small a model is often
//! wrong, and its wording varies with the CPU, so these assert structure and grounding.

use std::sync::LazyLock;

use axon::model::ModelFault;
use axon::{Citation, Document, ErrorKind, Executor, Update, axon};

axon! {
    enum Kind { lease, sale, services }
    type Terms { party: CitedFact, kind: Kind }

    flow Read(contract: Document) -> Terms constrained_by [] {
        step Who { given: contract  ask: "Who is the Supplier?"  output: CitedFact }
        step What { given: contract  ask: "What kind of contract is it?"  output: Kind }
        return Terms { party: Who, kind: What }
    }

    // It asks for no free text, in which this model may ramble until it is cut off.
    anchor Quoted { require: source_citation }
    flow ReadInChunks(contract: Document) -> List<Kind> constrained_by [Quoted] {
        for part in contract.chunks(400, 0) {
            step What { given: part  ask: "What kind of contract is it?"  output: Kind? }
        }
        return What.output.flatten()
    }
}

static SMALLEST: LazyLock<Executor> = LazyLock::new(|| {
    Executor::new(axon::model("local/HuggingFaceTB/SmolLM2-135M-Instruct").unwrap())
});

fn sample(name: &str) -> Document {
    Document::from_file(format!("examples/contracts/{name}.txt")).unwrap()
}

fn assert_placed(citation: &Citation, contract: &Document) {
    assert!(!citation.quote.is_empty());
    assert_eq!(&contract.as_str()[citation.range.clone()], citation.quote);
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn a_flow_streams_a_typed_value_and_reads_its_document_once() {
    let contract = sample("services");
    let (mut updates, mut partials) = (read(contract.clone()).on(&SMALLEST).stream(), 0);
    let run = loop {
        match updates.next().await.unwrap().unwrap() {
            Update::Partial(_) => partials += 1,
            Update::Done(run) => break run,
            _ => {}
        }
    };
    assert_placed(run.value.party.citation(), &contract);
    assert!(partials > 0);
    assert_eq!(run.usage.calls, 2, "a constrained reply needs no retry");
    assert!(run.usage.cached_tokens > 350, "{:?}", run.usage);
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn quotes_from_chunks_have_their_place_in_the_whole() {
    let contract = sample("services");
    let run = read_in_chunks(contract.clone()).on(&SMALLEST).traced().await.unwrap();
    run.citations.iter().for_each(|citation| assert_placed(citation, &contract));
    assert!(run.citations.iter().any(|citation| citation.range.start > 400), "{:?}", run.citations);
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn a_contract_longer_than_the_context_is_refused() {
    let error = read(sample("framework")).on(&SMALLEST).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Model(ModelFault::InputTooLong), "{error}");
}
