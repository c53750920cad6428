use super::*;
use crate::NoFiles;

const DECLARED: &str = r#"
persona Clerk { tone: precise }
context Desk { depth: deep }
anchor Fair { reject: [opinion] }
memory Past { store: session }
enum Level { minor, major }
type Terms { rent: CitedFact, level: Level }
"#;

/// The completions at the `|`.
fn at_bar(text: &str) -> Completions {
    let offset = text.find('|').unwrap();
    complete("main.axon", &text.replacen('|', "", 1), offset, &mut NoFiles)
}

fn in_flow(statements: &str) -> String {
    format!(
        "flow Read(lease: Document, pages: List<Chunk>) -> Terms {{\n\
         step First {{ given: lease ask: \"What?\" output: Terms }}\n{statements}\n}}"
    )
}

/// Checks each case: its text, words that must be offered, and words that must not.
fn check(wrap: fn(&str) -> String, cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|(text, wanted, unwanted)| {
        let offered = at_bar(&format!("{DECLARED}{}", wrap(text))).choices;
        let is_right = wanted.split_whitespace().all(|word| offered.contains_key(word))
            && !unwanted.split_whitespace().any(|word| offered.contains_key(word));
        (!is_right).then(|| format!("{text}\n    offers {:?}\n", offered.keys()))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn only_warnings_may_be_allowed() {
    let offered = at_bar("#![allow(|)]").choices;
    assert!(offered.contains_key("W0101") && !offered.contains_key("E0101"), "{offered:?}");
}

#[test]
fn declarations_offer_their_keywords_fields_and_words() {
    check(
        str::to_owned,
        &[
            ("|", "flow type persona import", "step tone"),
            ("fl|\ntype A", "flow", "step"),
            ("persona P { | }", "tone domain", "depth flow"),
            ("persona P {\n to|\n domain: [a] }", "tone", "depth"),
            ("persona P { to|ne: precise }", "tone", "depth"),
            ("persona P { tone: | }", "precise formal", "domain"),
            ("persona P { tone: |\n language: en }", "precise", "domain"),
            ("persona P { cite_sources: | }", "true false", "domain"),
            ("context C { max_tokens: | }", "", "depth flow"),
            ("anchor A { require: | }", "source_citation", "pii"),
            ("anchor A { reject: [opinion, |] }", "pii", "source_citation"),
            ("anchor A { on_violation: | }", "raise warn", "reject"),
            ("import axon.|", "anchors personas", "flow"),
            ("import axon.anchors.{|}", "NoBias SafeOutput", "Clerk"),
        ],
    );
}

#[test]
fn a_name_is_offered_only_where_its_kind_fits() {
    check(
        str::to_owned,
        &[
            ("type A { b: | }", "Terms Level Opinion String List", "Clerk"),
            ("type A { b: List<Op|> }", "Opinion", "Clerk"),
            ("flow F(a: |)", "Document", "Clerk"),
            ("flow F(a: String) -> | {}", "Terms", "Clerk"),
            ("flow F(a: String) as | { return a }", "Clerk", "Desk Terms"),
            ("flow F(a: String) within | { return a }", "Desk", "Clerk"),
            ("flow F(a: String) constrained_by [|] { return a }", "Fair", "Clerk"),
            ("flow F(a: String) { return a }\nrun |", "F", "Clerk"),
        ],
    );
}

#[test]
fn a_flow_offers_what_is_in_scope() {
    check(
        in_flow,
        &[
            ("|", "step let return weave", "flow given"),
            ("|\nreturn First", "step let", "flow"),
            ("step S { | }", "given ask output probe reason", "tone step"),
            ("step S {\n given: lease\n |\n output: Terms }", "ask probe", "tone"),
            ("step S { given: | }\nlet later = 1", "lease pages First", "later S ask"),
            ("step S { given: [lease, |] ask: \"a\" }", "First", "ask"),
            ("step S { ask: \"About ${|}\" }", "lease First", "ask"),
            ("step S { ask: \"a\" output: | }", "Terms", "lease"),
            ("step S use |", "Clerk", "Desk"),
            ("step S { reason | }", "debate socratic", "lease"),
            ("step S {\nprobe |\n}", "lease", "ask"),
            ("refine { | }", "max_attempts backoff", "given"),
            ("return |", "First lease", "step"),
            ("step { }\nreturn |", "First lease", "step"),
            ("if |", "First", "step"),
            ("for page in |", "pages", "step"),
            ("for page in pages { let a = | }", "page", "a"),
            ("validate |", "First", "step"),
            ("validate First ag|", "against", "step"),
            ("validate First against Terms { if | < 0.5 -> pass }", "confidence rent", "step"),
            ("step S { probe lease | }", "for", "ask"),
            ("recall(lease) |", "from", "step"),
            ("validate First against |", "Terms", "lease"),
            ("remember lease in |", "Past", "Clerk"),
        ],
    );
}

#[test]
fn a_dot_offers_the_members_of_its_value() {
    check(
        in_flow,
        &[
            ("return First.|", "output rent level", "lease"),
            ("return First.output.|", "rent level", "output lease"),
            ("return First.output.rent.qu|", "quote page", "level"),
            ("let a = First.|\nreturn First", "rent", "lease"),
            ("let a = pages.|", "length is_empty contains", "output rent sum"),
            ("step S { ask: \"About ${First.output.|}\" }", "rent", "lease"),
            ("step P { probe lease for [dates] }\nreturn P.|", "dates output", "rent sum"),
            ("return lease.|", "chunks length", "flatten is_null output"),
            ("let a = Level.|", "minor major", "rent"),
            ("match First.level { | }", "minor major", "rent"),
        ],
    );
}

#[test]
fn prose_and_numbers_have_no_completions() {
    for text in ["// A remark.|", "/* | */", "/// It is |\ntype A", "type A(1.|)", "type A(1|..2)"]
    {
        assert_eq!(at_bar(text).choices, BTreeMap::new(), "{text}");
    }
    assert_eq!(at_bar(&in_flow("step S { ask: \"Say it.|\" }")).choices, BTreeMap::new());
}

#[test]
fn the_word_is_found_on_both_sides_of_the_place() {
    let found = at_bar("persona Zoë { tö|ne: precise }");
    assert_eq!((found.word, found.before_colon), (15..20, true));
    assert_eq!(found.choices["tone"], Kind::Field);
}
