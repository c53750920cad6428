use super::*;

#[test]
fn each_fault_of_form_is_mended_and_recorded() {
    let shape = Shape::new(&party());
    let cases: &[(&str, &[Repair])] = &[
        (r#"{"role": "r", "name": "n"}"#, &[]),
        ("```json\n{\"name\": \"n\", \"role\": \"r\"}\n```", &[Repair::Fence]),
        (r#"Here it is: {"name": "n", "role": "r"} Anything else?"#, &[Repair::Prose]),
        (
            r#"<think>{"name": "x", "role": "y"}</think>{"name": "n", "role": "r"}"#,
            &[Repair::Thinking],
        ),
        (r#"{"name": "n", "role": "r",}"#, &[Repair::ExtraComma]),
        ("{\"name\": \"n\"\n\"role\": \"r\"}", &[Repair::MissingComma]),
        ("{'name': 'n', 'role': 'r'}", &[Repair::QuoteMarks]),
        ("{“name”: “n”, “role”: “r”}", &[Repair::QuoteMarks]),
        (r#"{name: "n", role: "r"}"#, &[Repair::Unquoted]),
        ("{\"name\": \"n\", // who\n\"role\": \"r\" /* what */}", &[Repair::Comment]),
        ("{\"name\":\u{a0}\"n\", \"role\": \"r\"}", &[Repair::OddSpace]),
        (r#"{"Name": "n", "ROLE": "r"}"#, &[Repair::KeySpelling]),
        (r#"{"name": "n", "role": "r", "name": "n"}"#, &[Repair::RepeatedKey]),
        (r#"{"name": "n", "role": "r", "age": 3}"#, &[Repair::UnknownKey]),
        (r#"{"party": {"name": "n", "role": "r"}}"#, &[Repair::Unwrapped]),
        (r#"[{"name": "n", "role": "r"}]"#, &[Repair::Unwrapped]),
        (r#""{\"name\": \"n\", \"role\": \"r\"}""#, &[Repair::DoubleEncoded]),
    ];
    for (reply, repairs) in cases {
        let decoded = shape.decode(reply).unwrap_or_else(|error| panic!("{reply}: {error}"));
        assert_eq!(decoded.value.to_string(), r#"{"name":"n","role":"r"}"#, "{reply}");
        assert_eq!(decoded.repairs, *repairs, "{reply}");
    }
}

#[test]
fn the_answer_is_found_among_prose_and_thinking() {
    let answer = r#"{"name": "n", "role": "r"}"#;
    let frames = [
        "As in [1], use {braces} and the range [0, 1):\n@",
        "The format is {\"name\": \"...\", \"role\": \"...\"}, so:\n@",
        "The format is {\"name\": string, \"role\": string}.\n@",
        "Schema: {\"type\": \"object\", \"properties\": {\"name\": {\"type\": \"string\"}}}\n@",
        "maybe {\"name\": \"x\", hmm</think>\n@",
        "<THINKING>[{{{</THINKING>@",
        "<answer>@</answer>",
        "\u{feff}@\u{200b}",
        "```json\r\n@\r\n```\r\n",
        "```\n@",
        "~~~json\n@\n~~~",
        "> @",
        "**Answer:** `@`",
        "const party = @;",
        "@\n\nTo repeat: @",
        "@ :-} See [the lease](https://example.com/a?b[]=1).",
        "@<|im_end|>",
        "I'm sure it's the tenant's. \"Here\" it is: @",
        "```python\nprint(row[\"x\"])\n```\n```json\n@\n```",
    ];
    let replies = frames.map(|frame| frame.replace('@', answer));
    let cases = replies.each_ref().map(|reply| (&**reply, json!({"name": "n", "role": "r"})));
    recovers(&party(), &cases);
}

#[test]
fn strings_keep_their_content() {
    let named = |name: &str| json!({"name": name, "role": "r"});
    recovers(
        &party(),
        &[
            (r#"{"name": "the "Buyer" of it", "role": "r"}"#, named(r#"the "Buyer" of it"#)),
            (r#"{"name": "Acme ("Buyer")", "role": "r"}"#, named(r#"Acme ("Buyer")"#)),
            (r#"{"name": "Acme "Buyer"", "role": "r"}"#, named(r#"Acme "Buyer""#)),
            (r#"{"name": "a 12" pipe", "role": "r"}"#, named(r#"a 12" pipe"#)),
            ("{'name': 'O'Neil', 'role': 'r'}", named("O'Neil")),
            (r"{'name': 'O\'Neil', 'role': 'r'}", named("O'Neil")),
            ("{\"name\": \"a\nb\", \"role\": \"r\"}", named("a\nb")),
            (r#"{"name": "\d+ \ud83d\ude00", "role": "r"}"#, named(r"\d+ 😀")),
            (
                r#"Sure: {"name": "// ``` </think> {x} ,]", "role": "r"}"#,
                named("// ``` </think> {x} ,]"),
            ),
            (r#"{"name": "“True”, None", "role": "r",}"#, named("“True”, None")),
        ],
    );
}

#[test]
fn what_would_take_a_guess_is_refused() {
    refuses(
        &party(),
        &[
            "",
            "I cannot tell.",
            "{}",
            "null",
            r#"{"name": "n"}"#,
            r#"{"name": "n", "role": null}"#,
            r#"{"name": "n", "role": ["a", "b"]}"#,
            r#"{"name": "n", "rol": "r"}"#,
            r#"{"name": "n", "role": "r", "role": "s"}"#,
            r#"{"name": "n", "role": "r", "Role": "s"}"#,
            r#"{"name": "n", "role": "r"} or {"name": "m", "role": "r"}"#,
            r#"{"name": "n", "role": "r"} No, wait: {"name": "m", "ro"#,
            r#"{"name": "n", "role": "r"} No, wait: {"name": "m"}"#,
            r#"[{"name": "n", "role": "r"}, {"name": "m", "role": "r"}]"#,
            r#"{"a": {"name": "n", "role": "r"}, "b": {"name": "m", "role": "r"}}"#,
            r#"{"error": {"name": "n", "role": "r"}}"#,
            r#"{"name": "string", "role": "string"}"#,
            r#"<think>{"name": "n", "role": "r"}</think>"#,
            r#"{"name": "C:\Users\new", "role": "r"}"#,
            r#"{"name": "\ud83d", "role": "r"}"#,
            r#"{"name": "a" + "b", "role": "r"}"#,
            r#"{"name": undefined, "role": "r"}"#,
        ],
    );
}

#[test]
fn a_list_is_whole_or_refused() {
    let one = r#"{"name": "n", "role": "r"}"#;
    let shape = Shape::new(&list(party()));
    for frame in ["@", "[@,]", r#"{"parties": [@]}"#] {
        assert_eq!(shape.decode(&frame.replace('@', one)).unwrap().value[0]["name"], "n");
    }
    let faulty = [
        "[@, null]",
        "[@, 3]",
        "[@, {}]",
        "[@, ...]",
        "[@,,@]",
        "[@, // 12 more\n]",
        "[@], @]",
        r#"[@, {"name": "m"}]"#,
        "[@] or perhaps []",
        r#"{"a": [@], "b": []}"#,
        "[[@, @], [@]]",
    ];
    let replies = faulty.map(|frame| frame.replace('@', one));
    refuses(&list(party()), &replies.each_ref().map(String::as_str));
}

#[test]
fn numbers_are_never_rounded_or_reinterpreted() {
    let exact = [("3.0", 3), ("\"3\"", 3), ("1e3", 1000), ("+3", 3), ("\"1,200,000\"", 1_200_000)];
    recovers(&of("integer"), &exact.map(|(reply, value)| (reply, json!(value))));
    recovers(&of("integer"), &[("9007199254740993.0", json!(9_007_199_254_740_993_i64))]);
    refuses(
        &of("integer"),
        &[
            "3.7",
            "1.00000000000000001",
            "1e30",
            "\"1,200\"",
            "\"1.200\"",
            "010",
            "not 42",
            "6 or 7",
            "true",
        ],
    );
    refuses(
        &of("number"),
        &["NaN", "Infinity", "1e999", "1e-999", "\"12%\"", "\"1,5\"", "\"$5\"", "\"\""],
    );
    refuses(&of("boolean"), &["1", "\"maybe\"", "not true"]);
}

#[test]
fn violations_name_every_place() {
    let error = Shape::new(&list(party()))
        .decode(r#"[{"name": 1, "role": "r"}, {"name": "n"}]"#)
        .unwrap_err();
    let messages: Vec<_> = error.violations().iter().map(ToString::to_string).collect();
    assert!(messages[0].contains("[0].name") && messages[0].contains("found 1"), "{error}");
    assert!(messages[1].contains("[1].role") && messages[1].contains("missing"), "{error}");
    assert!(!error.is_cut_off());
}

#[test]
fn limits_are_exact_and_named() {
    let shape = Shape::new(&json!({}));
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(shape.decode(&nested(128)).is_ok());
    for depth in [129, 1_000_000] {
        assert!(shape.decode(&nested(depth)).unwrap_err().to_string().contains("128"));
    }
    let string = |bytes: usize| format!("\"{}\"", "a".repeat(bytes - 2));
    assert!(shape.decode(&string(16 << 20)).is_ok());
    assert!(shape.decode(&string((16 << 20) + 1)).unwrap_err().to_string().contains("16 MiB"));
}

#[test]
fn a_partial_reply_shows_what_has_arrived() {
    let shape = Shape::new(&record(json!({"name": of("string"), "ages": list(of("integer"))})));
    assert_eq!(shape.partial(r#"<think>{"name": "x"}"#), None);
    assert_eq!(shape.partial("```json\n{\"name\": \"Ad"), Some(json!({"name": "Ad"})));
    assert_eq!(shape.partial(r#"{"name": "Ada", "ag"#), Some(json!({"name": "Ada"})));
    assert_eq!(shape.partial(r#"{"ages": [1, 2"#), Some(json!({"ages": [1]})));
}
