use serde_json::json;

use crate::Folder;

fn folder() -> Folder {
    Folder::new().with("a.axon", "type Risk { clause: String, score: RiskScore }")
}

#[test]
fn a_sloppy_reply_gives_its_value_and_its_repairs() {
    let reply = "Sure!\n```json\n{'clause': 'four', score: 0.5,}\n```";
    let done = folder().piped(reply, "parse a.axon --type Risk").exits(0).says("code fence");
    assert_eq!(done.values(), [json!({"clause": "four", "score": 0.5})]);
}

#[test]
fn a_reply_that_is_cut_off_or_out_of_range_fails() {
    for (reply, why) in [
        (&br#"{"clause": "four", "score": 0."#[..], "ends before"),
        (br#"{"clause": "four", "score": 1.5}"#, "score"),
        (b"caf\xE9", "UTF-8"),
    ] {
        assert_eq!(folder().piped(reply, "parse a.axon --type Risk").exits(1).says(why).stdout, "");
    }
}

#[test]
fn the_type_may_be_any_that_the_program_could_write() {
    let done = folder().piped("[1, null]", "parse a.axon --type List<Integer?>").exits(0);
    assert_eq!(done.values(), [json!([1, null])]);
    folder().axon("parse a.axon --type Rsik").exits(2).says("did you mean `Risk`?");
    folder().axon("parse a.axon --type List<int>").exits(2).says("did you mean `Integer`?");
    folder().axon("parse a.axon --type List<Invoice>").exits(2).says("no type `List<Invoice>`");
}

#[test]
fn a_quote_must_be_in_a_source() {
    let folder = folder().with("lease.txt", "The rent is 900.");
    let parse = |quote: &str| {
        let reply = json!({"claim": "900", "quote": quote}).to_string();
        folder.piped(reply, "parse a.axon --type CitedFact --source lease.txt")
    };
    assert_eq!(parse("rent is 900").exits(0).values()[0]["range"], json!({"start": 4, "end": 15}));
    parse("rent is 800").exits(1);
}

#[test]
fn a_reply_may_be_utf_16() {
    let reply: Vec<_> = "\u{feff}[1]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let done = folder().piped(reply, "parse a.axon --type List<Integer>").exits(0);
    assert_eq!(done.values(), [json!([1])]);
}
