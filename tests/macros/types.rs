use std::time::Duration;

use axon::testing::Script;
use axon::{Typed, axon};
use serde_json::{from_str, from_value, json, to_value};

use crate::offline;

axon! {
    /// How soon to act.
    enum Urgency {
        /// Any time this month.
        can_wait,
        ASAP,
    }
    type Stars(1..5)
    type Mood(-1.0..1.0)
    type Headline where length <= 20

    /// A ticket from a customer.
    type Ticket {
        /// In the customer's own words.
        subjectLine: Headline,
        type: Urgency,
        self: Boolean,
        stars: Stars?,
        mood: Mood,
        waits: List<Duration>,
        snooze: Duration?,
    }
    type Thread { text: String, parent: Thread?, link: Link?, replies: List<Thread> }
    type Link { to: Thread }

    flow Triage(mail: Document) -> Ticket { step Read { ask: "Fill in the ticket." } }
    flow Same(ticket: Ticket) -> Ticket { return ticket }
    flow Parent(thread: Thread) -> Thread? { return thread.parent }
    flow Doubt(worry: Uncertainty) -> Uncertain<Stars> { step Rate { ask: "Rate it." output: Stars } }
}

fn ticket() -> Ticket {
    Ticket {
        subject_line: "No heat".into(),
        r#type: Urgency::Asap,
        self_: true,
        stars: Stars::new(2).ok(),
        mood: Mood::new(-0.5).unwrap(),
        waits: vec![Duration::from_secs(90)],
        snooze: None,
    }
}

fn ticket_json() -> serde_json::Value {
    json!({
        "subjectLine": "No heat", "type": "ASAP", "self": true, "stars": 2, "mood": -0.5,
        "waits": ["90s"], "snooze": null,
    })
}

#[test]
fn json_has_the_names_and_durations_of_the_source() {
    assert_eq!(to_value(ticket()).unwrap(), ticket_json());
    assert_eq!(ticket().to_value().to_json(), ticket_json());
    assert_eq!(from_value::<Ticket>(ticket_json()).unwrap(), ticket());
}

#[test]
fn serde_takes_absent_options_unknown_keys_and_fields_in_order() {
    let sparse = r#"{"subjectLine": "No heat", "type": "ASAP", "self": true, "mood": -0.5,
                     "waits": ["1.5m"], "other": [1]}"#;
    assert_eq!(from_str::<Ticket>(sparse).unwrap(), Ticket { stars: None, ..ticket() });
    let in_order = r#"["No heat", "ASAP", true, 2, -0.5, ["90s"], null]"#;
    assert_eq!(from_str::<Ticket>(in_order).unwrap(), ticket());
}

#[test]
fn serde_refuses_what_the_type_cannot_hold() {
    let good = ticket_json().to_string();
    for (from, to, complaint) in [
        (r#""stars":2"#, r#""stars":6"#, "a `Stars` must be from 1 to 5, not 6"),
        ("ASAP", "Asap", "unknown variant `Asap`, expected `can_wait` or `ASAP`"),
        (r#""self":true,"#, "", "missing field `self`"),
        (r#""waits":["90s"],"#, "", "missing field `waits`"),
        (r#""self":true"#, r#""self":true,"self":false"#, "duplicate field `self`"),
        (r#""90s""#, "90", r#"a duration is written as "90s""#),
    ] {
        let error = from_str::<Ticket>(&good.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn a_range_includes_its_bounds_and_nothing_else() {
    assert_eq!([0, 1, 5, 6].map(|n| Stars::new(n).is_ok()), [false, true, true, false]);
    assert_eq!((Mood::MIN, Mood::MAX), (-1.0, 1.0));
    assert!(Mood::try_from(f64::NAN).is_err());
}

#[test]
fn an_enum_lists_and_prints_its_variants() {
    let printed: Vec<_> = Urgency::ALL.iter().map(ToString::to_string).collect();
    assert_eq!(printed, ["can_wait", "ASAP"]);
}

#[tokio::test]
async fn a_record_crosses_a_flow_unchanged() {
    assert_eq!(same(ticket()).on(&offline()).await.unwrap(), ticket());
}

#[tokio::test]
async fn an_argument_meets_the_rules_of_its_type() {
    let wordy = Ticket { subject_line: "There is no heat in the flat".into(), ..ticket() };
    let error = same(wordy).on(&offline()).await.unwrap_err();
    assert_eq!(error.kind(), axon::ErrorKind::Input);
    assert!(error.to_string().contains("length <= 20"), "{error}");
}

#[tokio::test]
async fn a_record_holds_itself_in_a_box() {
    let leaf = |text: &str| Thread { text: text.into(), parent: None, link: None, replies: vec![] };
    let root = Thread { link: Some(Box::new(Link { to: leaf("see") })), ..leaf("root") };
    let reply = Thread { parent: Some(Box::new(root.clone())), ..leaf("reply") };
    assert_eq!(from_value::<Thread>(to_value(&reply).unwrap()).unwrap(), reply);
    assert_eq!(parent(reply).on(&offline()).await.unwrap(), Some(root));
}

#[tokio::test]
async fn a_reply_becomes_the_type_and_its_doc_comments_reach_the_model() {
    let script = Script::new().reply("Read", ticket());
    assert_eq!(triage("No heat!").on(&script.executor()).await.unwrap(), ticket());
    let request = format!("{:?}", script.requests());
    for doc in ["A ticket from a customer.", "own words.", "Any time this month."] {
        assert!(request.contains(doc), "{doc} is not in {request}");
    }
}

#[tokio::test]
async fn doubt_comes_back_wrapped() {
    let executor = Script::new().reply("Rate", Stars::new(3).unwrap()).executor();
    let rated: axon::Uncertain<Stars> = doubt("It may be fake.").on(&executor).await.unwrap();
    assert_eq!(rated.assume().get(), 3);
}

#[test]
fn a_partial_record_has_what_has_come_unchecked() {
    let partial =
        Ticket::partial(&json!({ "subjectLine": "No h", "type": "AS", "stars": 9 })).unwrap();
    assert_eq!(partial.subject_line.as_deref(), Some("No h"));
    assert_eq!((partial.r#type, partial.stars, partial.mood), (None, Some(Some(9)), None));
    let nested = Thread::partial(&json!({ "parent": { "text": "ro" } })).unwrap();
    assert_eq!(nested.parent.flatten().unwrap().text.as_deref(), Some("ro"));
}
