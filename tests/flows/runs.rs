//! `run` statements, through `Executor::execute`.

use axon::ErrorKind;
use axon::ir::Effort;
use axon::testing::Reply;

use super::*;

const DECLARATIONS: &str = r#"
    persona Clerk { tone: formal }  persona Poet { tone: creative }
    context Cold { temperature: 0 }  context Warm { temperature: 1.5 }
    anchor Private { reject: [pii] }
    flow Greet(name: String) -> String { step Say { ask: "Greet ${name}." } }"#;

async fn execute(script: &Script, runs: &str, inputs: Inputs) -> axon::ExecutionResult {
    let program = axon::compile(&format!("{DECLARATIONS} {runs}")).unwrap();
    script.executor().execute_with(&program, &inputs).await
}

#[tokio::test]
async fn each_run_has_its_own_arguments_and_binding_and_a_failure_stops_no_other() {
    let runs = r#"run Greet("Ana") as Clerk within Cold constrained_by [Private] on_failure: raise Leak
        run Greet(guest) as Poet within Warm constrained_by [] effort: high"#;
    let script = Script::new().reply("Say", Reply::from("Hi ana@example.com").tokens(2, 1));
    let result = execute(&script, runs, Inputs::new().with_text("guest", "Bo")).await;
    let [first, second] = &result.unit_results[..] else { panic!("{result:?}") };
    assert_eq!(first.result.as_ref().unwrap_err().raised(), Some("Leak"));
    assert_eq!((second.step_results.len(), second.usage.calls), (1, 1));
    assert_eq!(
        (result.success(), result.usage().total_tokens(), result.trace.verify()),
        (false, 12, Ok(()))
    );

    let requests = script.requests();
    let settings = |at: usize| (requests[at].temperature, requests[at].effort);
    assert_eq!([settings(0), settings(3)], [(Some(0.0), None), (Some(1.5), Some(Effort::High))]);
    for (at, parts) in [(0, ["Clerk", "\"Ana\""]), (3, ["Poet", "\"Bo\""])] {
        parts.into_iter().for_each(|part| assert_has(&requests[at].text(), part));
    }
}

#[tokio::test]
async fn a_missing_input_fails_before_any_run_spends() {
    let script = Script::new().reply("Say", "Hi");
    let result =
        execute(&script, r#"run Greet("Ana") as Clerk  run Greet(guest) as Poet"#, Inputs::new())
            .await;
    assert_has(result.unit_results[1].result.as_ref().unwrap_err().message(), "`guest`");
    assert!(script.requests().is_empty());
}

#[tokio::test]
async fn output_to_writes_the_result_and_a_failure_leaves_the_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("out/greeting.json");
    let runs = format!("run Greet(\"Ana\") output_to: {file:?}");
    assert!(execute(&Script::new().reply("Say", "Hi"), &runs, Inputs::new()).await.success());
    assert!(
        !execute(&Script::new().reply("Say", Reply::no_answer()), &runs, Inputs::new())
            .await
            .success()
    );
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "\"Hi\"\n");

    let runs = format!("run Greet(\"Ana\") output_to: {:?}", file.join("below-a-file.json"));
    let result = execute(&Script::new().reply("Say", "Hello"), &runs, Inputs::new()).await;
    let error = result.unit_results[0].result.as_ref().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Storage);
    assert_has(error.message(), "Hello");
}
