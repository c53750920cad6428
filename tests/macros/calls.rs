use axon::testing::Script;
use axon::{
    CitedFact, Document, FactualClaim, Inputs, Opinion, Speculation, Summary, Uncertain,
    Uncertainty, Update, axon,
};

use crate::offline;

axon! {
    persona Clerk { description: "A patient filing clerk" }
    type Brief { title: String, points: List<String> }

    flow Outline(report: Document) -> Brief { step Read { ask: "Outline it." } }
    flow Shorten(view: Opinion) -> Summary { step Cut { ask: "Shorten it." } }
    flow Publish(claim: FactualClaim) -> FactualClaim { return claim }
    flow Establish(brief: Summary) -> FactualClaim { step State { ask: "State it." } }
    flow Cite(report: Document) -> CitedFact { step Find { ask: "What was the profit?" } }
    flow ToHTTPStatus(ok: Boolean, otherwise: Integer?) -> Integer? {
        if ok -> return 200
        return otherwise
    }
    flow Loop() -> String { return "a keyword" }
    flow 挨拶(名前: String) -> String { return "こんにちは、${名前}" }

    run Outline(report) as Clerk
    run Loop()
}

fn brief() -> Brief {
    Brief { title: "Results".into(), points: vec!["Up".into(), "Down".into()] }
}

#[tokio::test]
async fn a_flow_is_a_function_in_snake_case() {
    assert_eq!(to_http_status(true, None).on(&offline()).await.unwrap(), Some(200));
    assert_eq!(to_http_status(false, 404).on(&offline()).await.unwrap(), Some(404));
    assert_eq!(r#loop().on(&offline()).await.unwrap(), "a keyword");
    assert_eq!(挨拶("花子").on(&offline()).await.unwrap(), "こんにちは、花子");
    assert_eq!([TO_HTTP_STATUS.name(), 挨拶_FLOW.name()], ["ToHTTPStatus", "挨拶"]);
}

#[tokio::test]
async fn a_call_outlives_its_arguments_and_can_be_spawned() {
    let script = Script::new().reply("Read", brief());
    let call = outline(String::from("Sales rose.").as_str()).on(&script.executor());
    assert_eq!(tokio::spawn(call).await.unwrap().unwrap(), brief());
    let request = format!("{:?}", script.requests());
    assert!(request.contains("Sales rose.") && request.contains("filing clerk"), "{request}");
}

#[tokio::test]
async fn a_stream_gives_typed_partials_and_then_the_value() {
    let executor = Script::new().reply("Read", brief()).executor();
    let (mut updates, mut titles) = (outline("Sales rose.").on(&executor).stream(), Vec::new());
    let done = loop {
        match updates.next().await.unwrap().unwrap() {
            Update::Partial(partial) => titles.extend(partial.unchecked.and_then(|so| so.title)),
            Update::Done(done) => break done,
            _ => {}
        }
    };
    assert!(!titles.is_empty() && titles.iter().all(|title| "Results".starts_with(title)));
    assert_eq!(done.value, brief());
}

#[tokio::test]
async fn program_holds_the_runs() {
    let executor = Script::new().reply("Read", brief()).executor();
    let result =
        executor.execute_with(&PROGRAM, &Inputs::new().with_text("report", "Sales rose.")).await;
    let values: Vec<_> = result.unit_results.into_iter().map(|unit| unit.result.unwrap()).collect();
    assert_eq!(values, [axon::Typed::to_value(&brief()), "a keyword".into()]);
}

#[tokio::test]
async fn a_fact_comes_from_a_literal_a_citation_or_a_word_given() {
    let script = Script::new().reply("Find", axon::testing::cited("It made 3m.", "Profit was 3m."));
    let cited = cite("Profit was 3m.").on(&script.executor()).await.unwrap();
    for (call, text) in [
        (publish("Water is wet."), "Water is wet."),
        (publish(cited), "It made 3m."),
        (publish(FactualClaim::new(String::from("Checked."))), "Checked."),
    ] {
        assert_eq!(call.on(&offline()).await.unwrap(), text);
    }
}

#[test]
fn no_opinion_or_doubt_converts_to_a_fact_or_to_evidence() {
    /// An inherent constant wins over a trait's, where its bound holds.
    struct Converts<From, To>(From, To);
    impl<From: Into<To>, To> Converts<From, To> {
        const DOES: bool = true;
    }
    trait Otherwise {
        const DOES: bool = false;
    }
    impl<From, To> Otherwise for Converts<From, To> {}
    macro_rules! converts {
        ($($from:ty),* => $to:ty) => { [$(Converts::<$from, $to>::DOES),*] };
    }
    macro_rules! any_subjective_converts {
        ($($to:ty),*) => { [$(converts!(
            Opinion, Speculation, Uncertainty, &Opinion, Uncertain<$to> => $to
        )),*].as_flattened().contains(&true) };
    }
    assert!(!any_subjective_converts!(FactualClaim, CitedFact, Document, String, Summary));
    assert_eq!(converts!(CitedFact, String, Summary => FactualClaim), [true, false, false]);
}

#[tokio::test]
async fn a_summary_of_an_opinion_is_no_fact_in_the_next_flow_either() {
    let script = Script::new().reply("Cut", Summary::new("Sound.")).reply("State", "It is sound.");
    let executor = script.executor();
    let subjective = shorten(Opinion::new("It seems sound to me.")).on(&executor).await.unwrap();
    let error = establish(subjective).on(&executor).await.unwrap_err();
    assert!(error.to_string().contains("evidence"), "{error}");
    assert_eq!(establish("Sound.").on(&executor).await.unwrap(), "It is sound.");
}
