//! A context's `memory:`.

use axon::memory::InMemoryBackend;

use super::*;

fn program(store: &str) -> Program {
    let source = format!(
        r#"context Desk {{ memory: {store} }}
        flow Chat(text: String) -> String {{ step Say {{ given: text  ask: "Reply." }} }}
        flow Rate(text: String) -> Opinion {{ step Judge {{ given: text  ask: "Rate it." }} }}
        flow Cite(text: String) -> CitedFact {{ step Read {{ given: text  ask: "Who?" }} }}
        run Chat("I am Ann")
        run Chat("Who am I?")"#
    );
    axon::compile(&source).unwrap()
}

fn script() -> Script {
    let fact = json!({"quote": "I am Ann", "claim": "Ann"});
    Script::new().reply("Say", "Hello there").reply("Judge", "Too dear").reply("Read", fact)
}

fn last_prompt(script: &Script) -> String {
    script.requests().pop().unwrap().text()
}

#[tokio::test]
async fn earlier_runs_reach_the_prompts_of_their_own_session_alone() {
    for (store, first, second, is_restarted, is_told) in [
        ("session", "ann", "ann", false, true),
        ("session", "ann", "bob", false, false),
        ("session", "", "", false, false),
        ("session", "ann", "ann", true, false),
        ("persistent", "ann", "ann", true, true),
        ("persistent", "ann", "bob", true, false),
        ("ephemeral", "ann", "ann", false, false),
        ("none", "ann", "ann", false, false),
    ] {
        let (program, script, file) = (program(store), script(), InMemoryBackend::new());
        let start = || script.executor().with_persistent_memory(file.clone());
        let executor = start();
        call(&executor.clone().with_session(first), &program, "Chat", "I am Ann").await.unwrap();
        let executor = if is_restarted { start() } else { executor };
        call(&executor.with_session(second), &program, "Chat", "Who am I?").await.unwrap();
        let told = ["I am Ann", "Hello there"].map(|words| last_prompt(&script).contains(words));
        assert_eq!(told, [is_told; 2], "{store} {first} {second} {is_restarted}");
    }
}

#[tokio::test]
async fn a_persistent_history_needs_to_know_whose_it_is() {
    let (program, script) = (program("persistent"), script());
    let executor = script.executor().with_persistent_memory(InMemoryBackend::new());
    let error = call(&executor, &program, "Chat", "I am Ann").await.unwrap_err();
    assert_eq!((error.kind(), script.requests().len()), (ErrorKind::Setup, 0));
    for text in ["I am Ann", "Who am I?"] {
        call(&executor.clone().for_one_user(), &program, "Chat", text).await.unwrap();
    }
    assert!(last_prompt(&script).contains("I am Ann"));
}

#[tokio::test]
async fn the_statements_of_one_execution_are_a_session() {
    let (program, script) = (program("session"), script());
    let executor = script.executor();
    for _ in 0..2 {
        assert!(executor.execute(&program).await.success());
    }
    let told: Vec<_> =
        script.requests().iter().map(|request| request.text().contains("Hello there")).collect();
    assert_eq!(told, [false, true, false, true]);
}

#[tokio::test]
async fn a_history_passes_no_opinion_to_a_plain_step_and_is_no_source() {
    let (program, script) = (program("session"), script());
    let executor = script.executor().with_session("ann");
    call(&executor, &program, "Rate", "I am Ann").await.unwrap();
    let error = call(&executor, &program, "Cite", "Who am I?").await.unwrap_err();
    assert!(error.message().contains("is not in the inputs"), "{error}");
    let prompt = script.requests_for("Read")[0].text();
    assert!(prompt.contains("I am Ann") && !prompt.contains("Too dear"), "{prompt}");
}

#[tokio::test]
async fn a_history_is_bounded() {
    let (program, script) = (program("session"), script());
    let executor = script.executor().with_session("ann");
    for turn in 0..15 {
        call(&executor, &program, "Chat", &format!("turn {turn}: {}", "é".repeat(5_000)))
            .await
            .unwrap();
    }
    call(&executor, &program, "Chat", "Well?").await.unwrap();
    let prompt = last_prompt(&script);
    assert!(
        !prompt.contains("turn 4:")
            && prompt.find("turn 5:").unwrap() < prompt.find("turn 14:").unwrap()
    );
    assert!(prompt.matches('é').count() < 10_000);
    assert_eq!(executor.end_session().await.unwrap(), 10);
}
