use super::*;

const TOUR: &str = include_str!("../syntax/tests/tour.axon");

/// The tree, with its places taken out.
fn tree(text: &str) -> String {
    let parsed = parse(lex(FileId(0), text));
    assert!(!parsed.diagnostics.iter().any(Diagnostic::is_error), "{text}");
    let debug = format!("{:?}", parsed.file);
    debug.split("Span {").map(|part| part.split_once('}').map_or(part, |(_, rest)| rest)).collect()
}

/// Formats a text, and checks all that must hold of any result.
#[track_caller]
fn tidy(text: &str) -> String {
    let once = format(text).unwrap_or_else(|error| panic!("{error:?} in:\n{text}"));
    let twice = format(&once).unwrap();
    assert!(once == twice, "from:\n{text}\nonce:\n{once}\ntwice:\n{twice}");
    assert_eq!(tree(text), tree(&once));
    once
}

#[track_caller]
fn stays(text: &str) {
    assert_eq!(tidy(text), text);
}

#[test]
fn every_construct_has_its_layout() {
    // The tour is tidy, but for two blocks and the double spaces between items with no comma.
    let expected = TOUR
        .replace(
            "par { use Search on \"rates\" ",
            "par {\n        use Search on \"rates\"\n        ",
        )
        .replace("(\"news\") }", "(\"news\")\n    }")
        .replace("is_empty { let", "is_empty {\n        let")
        .replace("cost } }", "cost }\n    }");
    let single = |line: &str| {
        let code = line.trim_start();
        format!("{}{}\n", &line[..line.len() - code.len()], code.replace("  ", " "))
    };
    assert_eq!(tidy(TOUR).lines().map(single).collect::<String>(), expected);
}

#[test]
fn spacing_does_not_depend_on_the_authors() {
    let loose =
        "flow F ( a : List < T ? > ) -> T{let x=- a [ 0 ] . b-1*( 2- - 3 )return ! x<[ 1 ]}";
    stays("type A where not (a or b) where ::check\n");
    assert_eq!(
        tidy(loose),
        "flow F(a: List<T?>) -> T {\n    let x = -a[0].b - 1 * (2 - -3)\n    return !x < [1]\n}\n"
    );
}

#[test]
fn brackets_with_a_line_end_hold_an_item_to_a_line() {
    assert_eq!(tidy("type P { a: A b: B,c: C }"), "type P { a: A  b: B, c: C }\n");
    assert_eq!(tidy("type P { a: A b: B,\nc: C }"), "type P {\n    a: A\n    b: B,\n    c: C\n}\n");
    assert_eq!(tidy("type P\n{\n\n}"), "type P {}\n");
}

#[test]
fn a_line_breaks_past_a_hundred_characters() {
    let persona = |length| format!("persona P {{ description: \"{}\" }}\n", "é".repeat(length));
    assert_eq!(persona(71).trim_end().chars().count(), 100);
    stays(&persona(71));
    assert_eq!(tidy(&persona(72)).lines().count(), 3);
}

#[test]
fn a_heading_may_take_several_lines() {
    stays("flow F() -> T\n    as P\n    within C\n{\n    return 1\n}\nrun F()\n    as P\n");
    stays("flow F() {\n    if a\n        and b\n    {\n        return 1\n    }\n}\n");
    stays("flow F() {\n    if a -> step A { ask: \"a\" }\n    else -> step A { ask: \"b\" }\n}\n");
}

#[test]
fn one_blank_line_is_kept_between_items() {
    let text = "\n\ntype A\n\n\n\ntype B {\n\n a: A\n\n\n b: A\n\n}\n\n\n";
    assert_eq!(tidy(text), "type A\n\ntype B {\n    a: A\n\n    b: A\n}\n");
    stays("");
}

#[test]
fn comments_keep_their_place() {
    let text =
        "# one  \ntype A {// two\n/// three\na: A,/* four */b: B   # five\n\n// six\n}\n/* 7\n */";
    assert_eq!(
        tidy(text),
        "# one\ntype A { // two\n    /// three\n    a: A, /* four */\n    b: B # five\n\n    \
         // six\n}\n/* 7\n */\n"
    );
}

#[test]
fn the_inside_of_a_string_is_untouched() {
    stays("intent I {\n    ask: \"one  \n\n\n\ttwo // ${ a }\"\n    more: r#\" \"x\"\n \"#\n}\n");
}

#[test]
fn a_file_from_windows_stays_one() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let text = format!("{TOUR}intent I {{ ask: \"a\nb\" /* c\n*/ }}");
    assert_eq!(tidy(&windows(&text)), windows(&tidy(&text)));
    assert_eq!(
        tidy("type A\r\ntype B\ntype C\rtype D"),
        "type A\r\ntype B\r\ntype C\r\ntype D\r\n"
    );
}

#[test]
fn a_text_with_syntax_errors_is_refused() {
    for text in ["flow F( {", "type A { a: }", "type A /* open", "type A ¤"] {
        assert!(matches!(format(text), Err(FormatError::Syntax(found)) if !found.is_empty()));
    }
}

#[test]
fn a_result_that_differs_or_is_too_large_is_refused() {
    let text = "type A // note\ntype B";
    let before = pieces(text, &lex(FileId(0), text));
    assert_eq!(verify(&before, "type A // note\n\n  type B\n"), Ok(()));
    for changed in ["type A // note type B", "type A\ntype B", "typeA // note\ntype B"] {
        assert_eq!(verify(&before, changed), Err(FormatError::Changed));
    }
    assert_eq!(verify(&before, &" ".repeat(MAX_SOURCE_BYTES + 1)), Err(FormatError::TooLarge));
}

#[test]
fn any_spacing_and_comments_give_a_stable_result_with_the_same_tree() {
    const GAPS: &[&str] = &["\n", "\n\n\n", "\t", "\r\n", "   ", "\n  "];
    const COMMENTS: &[&str] = &[
        " // @\n",
        " # @ \n",
        " /* @ */ ",
        "\n/* @\n*/",
        "\n\n// @\n\n",
        " /* @ */\n",
        " /// @\n",
    ];
    let tokens = pieces(TOUR, &lex(FileId(0), TOUR));
    for seed in 0..100 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (rarity, stretch) = (rng.u32(2..60), rng.usize(0..70));
        let mut text = String::new();
        for token in &tokens {
            text += &token.text;
            // Longer names move the places where lines overflow.
            if token.text.starts_with(char::is_uppercase) && rng.u8(..4) == 0 {
                text += &"x".repeat(rng.usize(0..=stretch));
            }
            text += match rng.u32(..rarity * 2) {
                _ if token.text == "#!" => "",
                _ if token.is_comment() => "\n",
                0 => GAPS[rng.usize(..GAPS.len())],
                1 => COMMENTS[rng.usize(..COMMENTS.len())],
                _ => " ",
            };
        }
        let once = tidy(&text);
        assert_eq!(once.matches('@').count(), text.matches('@').count(), "seed {seed}");
        assert!(once.lines().all(|line| line == line.trim_end()), "seed {seed}:\n{once}");
    }
}
