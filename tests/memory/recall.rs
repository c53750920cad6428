//! `remember` and `recall`.

use std::time::Duration;

use axon::memory::{Entry, InMemoryBackend, MemoryBackend, Scope, Standing};
use axon::trace::Event;
use axon::{Document, Value};

use super::*;

#[tokio::test]
async fn a_session_sees_its_own_notes_until_it_ends() {
    let (program, shared) = (notes("store: session", ""), executor());
    let [ann, bob] = ["ann", "bob"].map(|session| shared.clone().with_session(session));
    call(&ann, &program, "Note", "Ann's rent is 900").await.unwrap();
    call(&bob, &program, "Note", "Bob's rent is 700").await.unwrap();
    let find = async |executor: &Executor| call(executor, &program, "Find", "rents").await.unwrap();
    assert_eq!(find(&shared.clone().with_session("ann")).await, json!(["Ann's rent is 900"]));
    assert_eq!(find(&shared).await, json!([]));
    assert_eq!(find(&executor().with_session("ann")).await, json!([]));
    assert_eq!(ann.end_session().await.unwrap(), 1);
    assert_eq!([find(&ann).await, find(&bob).await], [json!([]), json!(["Bob's rent is 700"])]);
}

#[tokio::test]
async fn callers_with_no_session_share_no_session_memory() {
    let service = Script::new().executor();
    for fields in ["", "store: session"] {
        let program = notes(fields, r#"run Note("Ann's rent")  run Find("rent")  run Find("Bob")"#);
        // An id that was missing from a request is no session either.
        for executor in [service.clone(), service.clone().with_session("")] {
            let error = call(&executor, &program, "Note", "Bob's rent").await.unwrap_err();
            assert!(error.kind() == ErrorKind::Setup && error.message().contains("with_session"));
            assert!(executor.memory(&program, "Notes").is_err());
        }
        let found = service.execute(&program).await.unit_results.remove(1).result.unwrap();
        assert_eq!(found.to_json(), json!(["Ann's rent"]));
        let later = service.execute(&notes(fields, r#"run Find("rent")"#)).await.unit_results;
        assert_eq!(later[0].result.as_ref().unwrap().to_json(), json!([]));
    }
}

#[tokio::test]
async fn a_store_lasts_as_the_memory_or_else_its_context_says() {
    for (fields, context, in_the_run, in_the_session, elsewhere) in [
        ("store: none", "", false, false, false),
        ("store: ephemeral", "", true, false, false),
        ("", "", true, true, false),
        ("store: persistent", "", true, true, true),
        ("backend: sqlite", "", true, true, true),
        ("", "ephemeral", true, false, false),
        ("", "persistent", true, true, true),
        ("backend: in_memory", "persistent", true, true, false),
        ("store: session", "none", true, true, false),
    ] {
        let context = if context.is_empty() {
            String::new()
        } else {
            format!("context Desk {{ memory: {context} }}")
        };
        let (program, file) = (notes(fields, &context), InMemoryBackend::new());
        let [first, second] = [(); 2].map(|()| executor().with_persistent_memory(file.clone()));
        let finds = async |executor, flow| {
            call(executor, &program, flow, "rent").await.unwrap() == json!(["rent"])
        };
        let found = [
            finds(&first, "Both").await,
            finds(&first, "Find").await,
            finds(&second, "Find").await,
        ];
        assert_eq!(found, [in_the_run, in_the_session, elsewhere], "{fields} {context}");
    }
}

#[tokio::test]
async fn a_called_flow_s_context_chooses_the_store() {
    let source = "
        memory Notes { }
        context Brief { memory: none }
        context Long { memory: session }
        flow Both(text: String) -> List<Chunk> { remember text in Notes  let found = recall(text) from Notes }
        flow Inner(text: String) -> List<Chunk> within Long { step Keep { apply: Both(text) } }
        flow Outer(text: String) -> List<Integer> within Brief {
            step Here { apply: Both(text) }
            step There { apply: Inner(text) }
            return [Here.output.length, There.output.length]
        }";
    let program = axon::compile(source).unwrap();
    assert_eq!(call(&executor(), &program, "Outer", "rent").await.unwrap(), json!([0, 1]));
}

#[tokio::test]
async fn a_recalled_passage_is_cited_at_its_place_in_the_file() {
    let program = notes(
        "max_results: 1",
        r#"flow Shelve(doc: Document) -> Document { remember(doc) -> Notes  return doc }
        flow Ask(text: String) -> CitedFact {
            recall(text) from Notes
            step Read { ask: "What is the deposit?"  output: CitedFact }
        }"#,
    );
    let text = format!("{}The deposit is 1,800.", "Pets are welcome here. ".repeat(200));
    let script = Script::new().reply("Read", json!({"quote": "deposit is 1,800", "claim": "1800"}));
    let executor = script.executor().for_one_user();
    let doc =
        Inputs::new().with("doc", Document::from_bytes("lease.txt", text.as_bytes()).unwrap());
    let traced = program.flow("Shelve").unwrap().call(doc).on(&executor).traced().await.unwrap();
    assert!(
        traced
            .trace
            .events
            .iter()
            .any(|row| matches!(row.event, Event::MemoryWrite { entries: 5.., .. }))
    );

    let fact = call(&executor, &program, "Ask", "deposit").await.unwrap();
    assert_eq!(
        (&fact["source"], &fact["range"]["start"]),
        (&json!("lease.txt"), &json!(text.find("deposit")))
    );
    assert!(script.requests()[0].text().matches("Pets").count() < 50);
}

#[tokio::test]
async fn an_opinion_stays_one_and_reaches_no_program_that_assumes_facts() {
    let opining = notes(
        "",
        r#"flow Opine(text: Opinion) -> Opinion { remember(text) -> Notes  return text }
        flow Ask(text: String) -> CitedFact {
            let found = recall(text) from Notes
            step Read { given: [text, found]  ask: "What of it?"  output: CitedFact }
        }"#,
    );
    let executor = Script::new()
        .reply("Read", json!({"quote": "is too high", "claim": "high"}))
        .executor()
        .for_one_user();
    call(&executor, &opining, "Opine", "The rent is too high").await.unwrap();
    call(&executor, &opining, "Note", "The rent is 900").await.unwrap();
    assert_eq!(
        call(&executor, &opining, "Find", "rent").await.unwrap().as_array().unwrap().len(),
        2
    );
    let error = call(&executor, &opining, "Ask", "rent").await.unwrap_err();
    assert!(error.message().contains("is only in an opinion"), "{error}");
    assert_eq!(
        call(&executor, &notes("", ""), "Find", "rent").await.unwrap(),
        json!(["The rent is 900"])
    );
}

#[tokio::test]
async fn decay_prefers_the_new_and_drops_the_very_old() {
    let backend = InMemoryBackend::new();
    let aged = |(text, days): (&str, u64)| {
        let mut entry = Entry::new(text.into(), Standing::Plain);
        entry.stored_at -= Duration::from_secs(days * 86_400);
        entry
    };
    let entries = [("rent rent", 11), ("rent", 3), ("the new rent", 0)].map(aged);
    backend.store(&Scope::new("", "Notes"), entries.into()).await.unwrap();
    let executor = executor().with_memory(backend);
    for (fields, expected) in [
        ("", json!(["rent rent", "rent", "the new rent"])),
        ("decay: daily", json!(["the new rent", "rent"])),
    ] {
        assert_eq!(call(&executor, &notes(fields, ""), "Find", "rent").await.unwrap(), expected);
    }
}

#[tokio::test]
async fn rust_fills_and_clears_a_declared_memory() {
    let (program, executor) = (notes("", ""), executor().with_session("ann"));
    let memory = executor.memory(&program, "Notes").unwrap();
    memory.remember(&Value::from("The rent is 900")).await.unwrap();
    assert_eq!(
        call(&executor, &program, "Find", "rent").await.unwrap(),
        json!(["The rent is 900"])
    );
    memory.clear().await.unwrap();
    assert_eq!(call(&executor, &program, "Find", "rent").await.unwrap(), json!([]));
    assert!(executor.memory(&program, "Note").is_err());
    assert!(executor.memory(&notes("store: ephemeral", ""), "Notes").is_err());
}

#[tokio::test]
async fn a_feature_that_is_off_is_named_before_the_first_model_call() {
    let cases = [
        (cfg!(feature = "sqlite"), "store: persistent", "`sqlite` feature"),
        (cfg!(feature = "embeddings"), "retrieval: hybrid", "`embeddings` feature"),
        (cfg!(feature = "embeddings"), "backend: vector_db", "`embeddings` feature"),
    ];
    for (_, fields, why) in cases.into_iter().filter(|(is_on, ..)| !is_on) {
        let more = r#"flow Ask(text: String) -> String { step Say { ask: "Why?" }  remember(Say.output) -> Notes }"#;
        let error = call(&executor(), &notes(fields, more), "Ask", "").await.unwrap_err();
        assert!(error.kind() == ErrorKind::Setup && error.message().contains(why), "{error}");
    }
}

#[cfg(feature = "embeddings")]
#[tokio::test]
#[ignore = "downloads a model"]
async fn a_search_by_meaning_needs_no_set_up() {
    let (program, executor) = (notes("retrieval: semantic  max_results: 1", ""), executor());
    for note in ["The physician prescribed antibiotics", "Quarterly revenue fell sharply"] {
        call(&executor, &program, "Note", note).await.unwrap();
    }
    let found = call(&executor, &program, "Find", "doctor gave medicine").await.unwrap();
    assert_eq!(found, json!(["The physician prescribed antibiotics"]));
}
