//! Flows on SmolLM2-135M-Instruct, which `.ci/jobs/local-model` runs. So small a model is often
//! wrong, and its wording varies with the CPU, so these assert structure and grounding.

use std::sync::LazyLock;

use axon::model::ModelFault;
use axon::{CitedFact, Document, ErrorKind, Executor, Update, axon};

axon! {
    enum Kind { lease, sale, services }
    type Terms { party: CitedFact, kind: Kind }

    flow Read(contract: Document) -> Terms {
        step Who { given: contract  ask: "Name one party."  output: CitedFact }
        step What { given: contract  ask: "What kind of contract is it?"  output: Kind }
        return Terms { party: Who, kind: What }
    }

    flow ReadInChunks(contract: Document) -> List<CitedFact> {
        for part in contract.chunks(4000, 0) {
            step Find { given: part  ask: "Quote a deadline."  output: CitedFact? }
        }
        return Find.output.flatten()
    }
}

static SMALLEST: LazyLock<Executor> = LazyLock::new(|| {
    Executor::new(axon::model("local/HuggingFaceTB/SmolLM2-135M-Instruct").unwrap())
});

fn sample(name: &str) -> Document {
    Document::from_file(format!("examples/contracts/{name}.txt")).unwrap()
}

fn assert_placed(fact: &CitedFact, contract: &Document) {
    assert!(!fact.quote().is_empty());
    assert_eq!(&contract.as_str()[fact.citation().range.clone()], fact.quote());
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
    assert_placed(&run.value.party, &contract);
    assert!(partials > 0);
    assert_eq!(run.usage.calls, 2, "a constrained reply needs no retry");
    assert!(run.usage.cached_tokens > 350, "{:?}", run.usage);
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn a_contract_longer_than_the_context_is_refused_whole_and_cited_from_chunks() {
    let contract = sample("framework");
    let error = read(contract.clone()).on(&SMALLEST).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Model(ModelFault::InputTooLong), "{error}");

    let facts = read_in_chunks(contract.clone()).on(&SMALLEST).await.unwrap();
    facts.iter().for_each(|fact| assert_placed(fact, &contract));
    let past_the_middle =
        |fact: &CitedFact| fact.citation().range.start > contract.as_str().len() / 2;
    assert!(facts.iter().any(past_the_middle), "{facts:?}");
}
