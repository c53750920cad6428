//! What becomes of a value on its way in and out.

use axon_core::value::{Citation, CitedFact, Media, Source, Speaker, Turn};
use serde_json::json;

use super::*;

fn pdf(text: &str) -> Text {
    let media = Some(Media { media_type: "application/pdf", bytes: [1, 2].into() });
    let pages = vec![(1, 0), (2, 10), (3, 2_500), (4, 4_000)];
    Text::from(text).placed(Arc::new(Source { pages, media, ..Source::named("lease.pdf") }), 0)
}

fn written_and_read(value: &Value) -> Value {
    let json = serde_json::to_string(&StoredValue::from(value)).unwrap();
    serde_json::from_str::<StoredValue>(&json).unwrap().try_into().unwrap()
}

fn fact() -> Value {
    let quote = pdf("The lease: rent is 900.").slice(11..22).unwrap();
    Value::Cited(Arc::new(CitedFact::__verified("It costs 900", Citation::of(&quote).unwrap())))
}

#[test]
fn every_kind_of_value_is_read_back_at_any_depth() {
    let mut value = Value::List(Arc::new([
        Value::Null,
        Value::Boolean(true),
        Value::Integer(i64::MIN),
        Value::Float(0.1 + 0.2),
        Value::Float(f64::INFINITY),
        Value::Duration(Duration::new(3, 7)),
        Value::Variant("high".into()),
        Text::from("a \0 \"view\"").tainted(Standing::Subjective).into(),
        fact(),
        Value::Conversation(Arc::new([Turn { role: Speaker::User, content: "hi".into() }])),
        Value::Extern(Arc::new(json!({"b": [1], "a": null})), Standing::Plain),
        list(&[]),
    ]));
    for _ in 0..200 {
        value = Value::Record(Arc::new([("inner".into(), value), ("n".into(), Value::Integer(1))]));
    }
    let read = written_and_read(&value);
    assert_eq!((read.standing(), &read), (Standing::Subjective, &value));
}

#[test]
fn a_damaged_value_is_an_error() {
    for json in [r#"[]"#, r#"["null","null"]"#, r#"["null",{"list":2}]"#, r#"[{"float":"x"}]"#] {
        assert!(Value::try_from(serde_json::from_str::<StoredValue>(json).unwrap()).is_err());
    }
}

#[test]
fn a_long_text_is_stored_as_chunks_that_keep_their_bytes_and_pages() {
    let whole = pdf(&(0..600).map(|n| format!("wörd{n} ")).collect::<String>());
    let entries = Entry::all_of(&whole.clone().into(), Standing::Plain).unwrap();
    assert!(entries.len() > 4);
    for entry in entries {
        let entry = Entry { value: written_and_read(&entry.value), ..entry };
        let [chunk] = &entry.chunks()[..] else { panic!("a text is one chunk") };
        let start = chunk.origin().unwrap().1;
        for at in [0, chunk.as_str().len() - 1] {
            let cite = |text: &Text, at| Citation::of(&text.slice(at..at).unwrap());
            assert_eq!(cite(chunk, at), cite(&whole, start + at));
        }
        assert!(whole.as_str()[start..].starts_with(chunk.as_str()) && chunk.media().is_none());
    }
}

#[test]
fn only_text_from_a_source_comes_back_with_a_place() {
    let fields = [("fact", fact()), ("note", "by a model".into()), ("title", pdf("Lease").into())];
    let record = Value::Record(fields.map(|(name, value)| (name.into(), value)).into());
    let entry = Entry::new(written_and_read(&record), Standing::Plain);
    assert_eq!(entry.text(), "fact: It costs 900\nrent is 900\nnote: by a model\ntitle: Lease");
    let places: Vec<_> = (entry.chunks().iter())
        .map(|chunk| Citation::of(chunk).map(|citation| citation.to_string()))
        .collect();
    let quoted = [
        None,
        Some(r#""rent is 900" (lease.pdf, page 2, bytes 11..22)"#.to_owned()),
        Some(r#""Lease" (lease.pdf, page 1, bytes 0..5)"#.to_owned()),
    ];
    assert_eq!(places, quoted);
}

#[test]
fn nulls_blanks_and_repeats_make_no_entries_and_a_scan_is_refused() {
    let value = Value::List(Arc::new([list(&["a", " \n", "a"]), Value::Null, pdf("a").into()]));
    assert_eq!(Entry::all_of(&value, Standing::Plain).unwrap().len(), 2);
    let error = Entry::all_of(&pdf("").into(), Standing::Plain).unwrap_err();
    assert!(error.to_string().contains("`lease.pdf` has no text"), "{error}");
}
