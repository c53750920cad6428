//! A real Ollama, which `.ci/jobs/ollama` starts. The model is tiny, so these tests check the form
//! of its answers and not their sense.

use axon::model::ModelFault;
use axon::testing::Recording;
use axon::{ErrorKind, Provider, Update};

use super::*;

axon! {
    mod real;

    context Brief { temperature: 0.0  max_tokens: 150 }
    enum Home { flat, house }
    type Lease { home: Home, has_rent: Boolean }

    flow Sort(lease: Document) -> Lease? {
        step Extract { given: lease  ask: "What is rented, and is there a rent?"  output: Lease? }
    }
}

axon! {
    mod stingy;

    context Tiny { max_tokens: 3 }

    flow Retell(lease: Document) -> String {
        step Write { given: lease  ask: "Retell it."  output: String }
    }
}

/// The same model through Ollama's own API and through Chat Completions.
fn models() -> [HostedModel; 2] {
    let variable = |name| std::env::var(name).expect("run this test through .ci/jobs/ollama");
    let (url, name) = (variable("AXON_TEST_OLLAMA"), variable("AXON_TEST_OLLAMA_MODEL"));
    [(Provider::Ollama, url.clone()), (Provider::Compat, format!("{url}/v1"))]
        .map(|(provider, url)| HostedModel::new(provider).base_url(url).model(&name))
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_flow_runs_with_its_schema_enforced_and_replays() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sort.json");
    for model in models() {
        let executor = Executor::new(Recording::record(&path, model).unwrap());
        let run = real::sort(LEASE).on(&executor).traced().await.unwrap();
        let step = run.step("Extract").unwrap();
        assert_eq!((step.retry_info.attempts(), step.validation.repairs.len()), (1, 0));
        assert!(run.usage.input_tokens > 50 && run.usage.output_tokens > 5, "{:?}", run.usage);
        assert_eq!(run.warnings, []);

        let replay = Executor::new(Recording::replay(&path).unwrap());
        assert_eq!(real::sort(LEASE).on(&replay).await.unwrap(), run.value);
    }
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_flow_streams() {
    for model in models() {
        let mut updates = real::sort(LEASE).on(&Executor::new(model)).stream();
        let mut partials = Vec::new();
        let run = loop {
            match updates.next().await.unwrap().unwrap() {
                Update::Partial(partial) => partials.push(partial.unchecked_json),
                Update::Done(run) => break run,
                _ => {}
            }
        };
        assert!(partials.len() > 1 && run.usage.output_tokens > 5, "{partials:?} {run:?}");
    }
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_reply_that_runs_out_of_tokens_is_cut_off() {
    for model in models() {
        let error = stingy::retell(LEASE).on(&Executor::new(model)).await.unwrap_err();
        assert_eq!((error.kind(), error.usage().output_tokens), (ErrorKind::CutOff, 3), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_prompt_beyond_the_context_is_an_error() {
    for model in models() {
        let error = real::sort(LEASE.repeat(600)).on(&Executor::new(model)).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Model(ModelFault::InputTooLong), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn an_effort_that_the_model_lacks_is_left_out() {
    axon! {
        context Short { max_tokens: 40  temperature: 0.0 }
        flow IsLease(text: String) -> Boolean? effort: high {
            step Decide { given: text  ask: "Is this about renting?"  output: Boolean? }
        }
    }
    for model in models() {
        let run = is_lease(LEASE).on(&Executor::new(model)).traced().await.unwrap();
        assert!(
            matches!(&run.warnings[..], [only] if only.message.contains("no effort")),
            "{run:?}"
        );
    }
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_missing_model_is_named() {
    for model in models() {
        let error = real::sort(LEASE).on(&Executor::new(model.model("absent"))).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Model(ModelFault::BadRequest));
        assert!(error.message().contains("'absent' not found"), "{error}");
    }
}
