//! What a belief holds, and what counts as the writer's own prose.

use axon_lens::BeliefType::*;
use axon_lens::{Belief, BeliefType, extract};

#[track_caller]
fn only(text: &str) -> Belief {
    let [belief] = extract(text).try_into().unwrap();
    belief
}

fn found(text: &str) -> Vec<(BeliefType, usize, String)> {
    extract(text).into_iter().map(|belief| (belief.kind, belief.line, belief.belief)).collect()
}

#[test]
fn evidence_is_the_cause_or_the_source_and_keeps_its_dots() {
    for (text, evidence) in [
        ("It fails because config.yaml sets v1.4.2. Fine.", Some("config.yaml sets v1.4.2")),
        ("Because the key expired, calls fail.", Some("the key expired")),
        ("The index is missing, so the query is slow.", Some("The index is missing")),
        ("A retry has caused the duplicate.", Some("A retry")),
        ("According to src/app.rs, the limit is 1,000.", Some("src/app.rs")),
        ("The logs clearly show a timeout.", Some("The logs")),
        (
            "It fails because --sum calls add(a, b) in C++, sadly.",
            Some("--sum calls add(a, b) in C++"),
        ),
        ("It fails (because of the <div>) at times.", Some("the <div>")),
        ("The retry (one, two) caused it.", Some("The retry (one, two)")),
        ("The outage was not caused by the deploy.", None),
    ] {
        assert_eq!(only(text).evidence.as_deref(), evidence, "{text}");
    }
}

#[test]
fn a_belief_keeps_its_negation_and_all_of_a_long_clause() {
    assert_eq!(only("I won’t drop the table.").belief, "I won’t drop the table");
    let long = format!("I assume that {}it works", "the very long name and ".repeat(20));
    assert_eq!(only(&long).belief, long);
}

#[test]
fn each_clause_gives_its_own_belief() {
    let beliefs = found("I'm not sure it's there, but I'll look (e.g. in /tmp).");
    let intention = "I'll look (e.g. in /tmp)";
    assert_eq!(
        beliefs,
        [(Uncertainty, 1, "I'm not sure it's there".into()), (Intention, 1, intention.into())]
    );
}

#[test]
fn markers_move_the_confidence_once_each_and_within_bounds() {
    for (text, confidence) in [
        ("It fails because of the cache.", 0.7),
        ("It definitely, certainly fails because of the cache.", 0.9),
        ("It probably fails because of the cache.", 0.8),
        ("It might fail because of the cache.", 0.5),
        ("It fails because of the cache, though that is not certain.", 0.4),
        ("I'll definitely and probably do it.", 1.0),
        ("It is unclear and might vary.", 0.1),
    ] {
        let beliefs = extract(text);
        let belief = beliefs.iter().find(|belief| belief.kind == Causal).unwrap_or(&beliefs[0]);
        assert_eq!(belief.confidence, confidence, "{text}");
    }
    assert_eq!(only("Definitely. I'll do it.").confidence, 0.8);
}

const REPLY: &str = "\
## Plan
1. Read the **config**
2. Patch it

```sh
# I assume bash
```
> I think so.

The test fails
because the port is taken. I'll free it.

    // I'll never run
- Unrelated item
";

#[test]
fn markdown_gives_steps_and_lines_but_no_code() {
    let expected = [
        (Planning, 1, "Plan"),
        (Planning, 2, "Read the config"),
        (Planning, 3, "Patch it"),
        (Causal, 10, "The test fails because the port is taken"),
        (Intention, 11, "I'll free it"),
    ];
    assert_eq!(found(REPLY), expected.map(|(kind, line, text)| (kind, line, text.into())));
}

#[test]
fn the_way_a_text_was_saved_changes_nothing() {
    for variant in
        [REPLY.replace('\n', "\r\n"), format!("\u{feff}{REPLY}"), REPLY.replace('\n', "  \n")]
    {
        assert_eq!(extract(&variant), extract(REPLY));
    }
}

#[test]
fn colour_codes_are_no_words() {
    assert_eq!(only("\u{1b}[1;32mI assume so\u{1b}[0m."), only("I assume so."));
}

#[test]
fn a_stray_mark_hides_nothing_but_an_open_fence_is_code_to_the_end() {
    for text in [
        "The 5\" disk is full. I'll swap the 3\" one.",
        "A ` is left. I'll fix it.",
        "The users' rows. I'll read the admins' too.",
    ] {
        assert_eq!(only(text).kind, Intention, "{text}");
    }
    assert_eq!(extract("```\nI'll fix it."), []);
}

#[test]
fn json_is_read_by_its_strings_but_not_its_quotes() {
    let reply = r#"{"reasoning": "I assume euros.", "quotes": ["I will pay."], "value": [1]}"#;
    assert_eq!(only(reply).belief, "I assume euros");
}

#[test]
fn any_text_gives_sound_beliefs() {
    let pieces = [
        "I",
        "'",
        "’",
        "ll",
        "n't",
        " ",
        " ",
        " ",
        "\n",
        "\r",
        "because",
        "so",
        ",",
        ".",
        "...",
        "\"",
        "“",
        "”",
        "`",
        "```",
        "é",
        "日本",
        "-",
        "1.",
        "first",
        "then",
        "not",
        "sure",
        "?",
        ":",
        "://",
        "sk-",
        "Bearer ",
        "-----BEGIN ",
        "%",
        "(",
        "**",
        "|",
        "now",
        "wait",
        "I'll",
        "\u{a0}",
        "[",
        "]",
        ";",
        "but",
        "shows",
    ];
    let mut random = fastrand::Rng::with_seed(8);
    let mut count = 0;
    for _ in 0..20_000 {
        let text: String =
            (0..random.usize(..24)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for belief in extract(&text) {
            assert!(
                (0.1..=1.0).contains(&belief.confidence) && !belief.belief.is_empty(),
                "{text:?}"
            );
            assert!((1..=text.lines().count()).contains(&belief.line), "{text:?}");
            count += 1;
        }
    }
    assert!(count > 500);
}
