//! What is taken from the journal, and what is done again.

use axon::model::ModelFault;
use serde_json::json;

use super::*;

const CHAIN: &str = r#"
persona Clerk { tone: formal }
type Gist { words: String }
flow Main(text: String) -> String {
    step First { given: text  ask: "One."  output: Gist }
    step Second use Clerk { given: First.output  ask: "Two."  output: String }
    step Apart { given: text  ask: "Three."  output: String }
    return Second.output + Apart.output
}"#;

fn chain(gist: &str) -> Script {
    let first = Reply::json(json!({ "words": gist }));
    Script::new().reply("First", first).reply("Second", "b").reply("Apart", "c")
}

#[tokio::test]
async fn an_edit_reruns_its_step_and_those_whose_inputs_it_changes() {
    let shifted = "type Other { n: Integer }  persona Bard { tone: friendly }
                   flow Before(n: Integer) -> Other { step S use Bard { ask: \"{{n}}?\"  output: Other } }\npersona Clerk";
    let inserted = "step New { given: text  ask: \"Zero.\"  output: String }\nstep First";
    for (from, to, gist, rerun) in [
        ("One.", "One.", "new", &[][..]),
        ("persona Clerk", shifted, "new", &[]),
        ("step First", inserted, "new", &["New"]),
        ("Three.", "Four.", "new", &["Apart"]),
        ("formal", "friendly", "new", &["Second"]),
        ("One.", "First.", "new", &["First", "Second"]),
        ("One.", "First.", "a", &["First"]),
        ("{ words", "{\n/// In brief.\nwords", "a", &["First"]),
    ] {
        let saved = Saved::new();
        call(CHAIN, "x").on(&saved.on(&chain("a"))).await.unwrap();
        let script = chain(gist).reply("New", "n");
        let value = call(&CHAIN.replace(from, to), "x").on(&saved.on(&script)).await.unwrap();
        assert_eq!((value, asked(&script).join(" ")), ("bc".into(), rerun.join(" ")), "{to}");
    }
}

#[tokio::test]
async fn nothing_is_shared_with_another_input_session_or_model() {
    struct Renamed(Script);
    #[axon::async_trait]
    impl axon::ModelClient for Renamed {
        async fn call(
            &self,
            request: &axon::ModelRequest,
        ) -> Result<axon::ModelResponse, axon::ModelError> {
            self.0.call(request).await
        }
    }
    let saved = Saved::new();
    call(CHAIN, "x").on(&saved.on(&chain("a"))).await.unwrap();
    let [input, session, model] = ["a"; 3].map(chain);
    call(CHAIN, "y").on(&saved.on(&input)).await.unwrap();
    call(CHAIN, "x").on(&saved.on(&session).with_session("other")).await.unwrap();
    let executor = saved.on(&model).with_model_for("Apart", Renamed(model.clone()));
    call(CHAIN, "x").on(&executor).await.unwrap();
    assert_eq!([input, session, model].map(|script| asked(&script).len()), [3, 3, 1]);
}

const CITED: &str = r#"
type Polite where "it is polite"
type Finding { fact: CitedFact, view: Opinion }
flow Main(text: Polite) -> Finding {
    step Read { given: text  ask: "Who rents?"  output: Finding }
    validate Read.output against: Finding { if Read.output.view.length < 9 -> warn "a short view" }
}"#;

const SAMPLE: &str = "tests/journal/version-1.journal";

/// The sample holds this run. If a change to the IR or to the keys makes it miss, users' journals
/// will miss too: raise the format's version, and save a new sample with `AXON_SAVE_JOURNAL=1`.
#[tokio::test]
async fn a_saved_journal_gives_back_a_step_with_its_quotes_standing_and_warnings() {
    let saved = Saved::new();
    let fact = json!({ "claim": "Ann", "quote": "Ann rents" });
    let script = (Script::new().judge("", axon::testing::Verdict::Pass))
        .reply("Read", Reply::json(json!({ "fact": fact, "view": "Fine" })));
    let run = async |script: &Script| {
        call(CITED, "Hello. Ann rents it.").on(&saved.on(script)).traced().await.unwrap()
    };
    let first = run(&script).await;
    assert_eq!((first.usage.calls, first.warnings.len(), first.citations.len()), (2, 1, 1));
    let own = std::fs::read(saved.path()).unwrap();
    if std::env::var_os("AXON_SAVE_JOURNAL").is_some() {
        std::fs::write(SAMPLE, &own).unwrap();
    }
    for journal in [own, std::fs::read(SAMPLE).unwrap()] {
        std::fs::write(saved.path(), journal).unwrap();
        let again = run(&Script::new()).await;
        assert_eq!((&again.value, again.usage.calls), (&first.value, 0));
        assert_eq!((&again.citations, &again.warnings), (&first.citations, &first.warnings));
        assert_eq!(again.value.standing(), axon::ir::Standing::Subjective);
    }
}

#[test]
fn a_journal_of_a_later_version_is_refused() {
    let (saved, mut bytes) = (Saved::new(), std::fs::read(SAMPLE).unwrap());
    // The last byte of SQLite's `user_version`.
    bytes[63] = 2;
    std::fs::write(saved.path(), bytes).unwrap();
    assert!(Journal::open(saved.path()).unwrap_err().to_string().contains("format version 2"));
}

#[tokio::test]
async fn a_loop_resumes_at_the_item_that_failed() {
    let source = r#"flow Main(text: String) -> List<String> {
        for part in text.chunks(2, 0) { step Say { given: part  ask: "Say."  output: String } }
        return Say.output
    }"#;
    let (saved, late) = (Saved::new(), std::time::Duration::from_millis(200));
    let failing = Script::new().reply_with("Say", move |request| match request.text() {
        text if text.contains("№") => Reply::error(ModelFault::Unavailable, "down").after(late),
        _ => "old".into(),
    });
    call(source, "aa№№cc").on(&saved.on(&failing)).await.unwrap_err();
    let script = Script::new().reply("Say", "new");
    let value = call(source, "aa№№cc").on(&saved.on(&script)).await.unwrap();
    assert_eq!(value.to_json(), json!(["old", "new", "old"]));
}

#[tokio::test]
async fn a_called_flow_that_is_retried_asks_anew_and_its_last_answer_is_kept() {
    let source = r#"
        flow Inner(text: String) -> Integer { step Count { given: text  ask: "Count."  output: Integer } }
        type Many(5..9)
        flow Main(text: String) -> Integer {
            step Outer { given: text  apply: Inner }
            validate Outer.output against: Many
            return Outer.output
        }"#;
    let saved = Saved::new();
    let script = Script::new().reply_with("Count", |asked| {
        Reply::json(if asked.text().contains("failed") { 7 } else { 1 })
    });
    assert_eq!(call(source, "x").on(&saved.on(&script)).await.unwrap(), Value::Integer(7));
    assert_eq!(call(source, "x").on(&saved.on(&Script::new())).await.unwrap(), Value::Integer(7));
}

#[tokio::test]
async fn images_that_differ_only_in_their_bytes_are_different_inputs() {
    let source = r#"flow Main(text: Document) -> String { step See { given: text  ask: "What?"  output: String } }"#;
    let (saved, flow) = (Saved::new(), axon::compile(source).unwrap().flow("Main").unwrap());
    for (pixels, said, expected) in [("1", "cat", "cat"), ("2", "dog", "dog"), ("1", "owl", "cat")]
    {
        let image =
            axon::document::read("a.png", [b"\x89PNG", pixels.as_bytes()].concat()).unwrap();
        let executor = saved.on(&Script::new().reply("See", said));
        let value = flow.call(Inputs::new().with("text", Value::Text(image))).on(&executor).await;
        assert_eq!(value.unwrap(), expected.into());
    }
}
