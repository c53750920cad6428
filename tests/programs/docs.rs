//! The AXON examples in the README and the docs.

use std::fs;

use axon_core::diagnostic::Code;

use crate::{compile, files};

/// Each fenced block of a page: its first line's number, what follows the backticks, and its text.
fn fences(page: &str) -> Vec<(usize, &str, String)> {
    let (mut lines, mut fences) = ((1..).zip(page.lines()), Vec::new());
    while let Some((number, line)) = lines.next() {
        if let Some(info) = line.trim_start().strip_prefix("```") {
            let inside =
                lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "```");
            fences.push((number, info.trim(), inside.collect::<Vec<_>>().join("\n")));
        }
    }
    fences
}

#[test]
fn each_example_compiles_or_gives_just_its_code() {
    let mut wrong = Vec::new();
    for path in [files("docs", "md"), files(".", "md")].concat() {
        for (line, info, text) in fences(&fs::read_to_string(&path).unwrap()) {
            let expected = match info.split_once(',') {
                None if info == "axon" => vec![],
                Some(("axon", option)) => vec![option.trim_start_matches("error=")],
                _ => continue,
            };
            let compilation = compile(&path, &text);
            let found: Vec<_> = compilation.diagnostics.iter().map(|d| d.code.as_str()).collect();
            if found != expected {
                let (page, found) = (path.display(), compilation.render());
                wrong.push(format!("{page}:{line}: expected {expected:?}\n{found}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// A program past a limit, which is too long to print.
fn too_long_to_show(code: Code) -> Option<String> {
    match code {
        Code::SourceTooLarge => Some(" ".repeat((8 << 20) + 1)),
        Code::TooManyErrors => Some("§ ".repeat(201)),
        Code::TooDeep => Some(format!("type T {{ a: {}T{} }}", "List<".repeat(65), ">".repeat(65))),
        Code::TooLarge => {
            let params: Vec<_> = (0..3000).map(|n| format!("p{n}: String")).collect();
            let steps: String = (0..3000).map(|n| format!("step S{n} {{ ask: \"?\" }}")).collect();
            Some(format!("flow F({}) -> String {{ {steps} }}", params.join(", ")))
        }
        _ => None,
    }
}

#[test]
fn each_code_is_explained_with_an_example() {
    let page = include_str!("../../docs/errors.md");
    assert_eq!(page.matches("\n## ").count(), Code::ALL.len(), "a section for each code");
    for &code in Code::ALL {
        assert!(page.contains(&format!("\n## {code}: {}\n", code.title())), "{code}'s heading");
        let explanation = code.explanation();
        assert!(!explanation.is_empty() && !explanation.contains("\n## "), "{code}'s section");
        match too_long_to_show(code) {
            Some(text) => {
                let found = compile("long.axon".as_ref(), &text).diagnostics;
                assert_eq!(found.last().map(|last| last.code), Some(code));
            }
            None => assert!(explanation.contains(&format!(",error={code}\n")), "{code}'s example"),
        }
    }
}

/// Only rustc can run these, so each is copied into `tests/ui`.
#[test]
fn each_failing_rust_example_is_a_ui_test_with_its_code() {
    let cases: Vec<_> = (files("tests/ui/fail", "rs").iter())
        .map(|path| [path, &path.with_extension("stderr")].map(|p| fs::read_to_string(p).unwrap()))
        .collect();
    for path in [files("docs", "md"), files(".", "md")].concat() {
        for (line, info, text) in fences(&fs::read_to_string(&path).unwrap()) {
            let Some(code) = info.strip_prefix("rust,error=") else { continue };
            let shows = |[case, stderr]: &[String; 2]| {
                case.contains(&text) && stderr.contains(&format!("axon[{code}]"))
            };
            assert!(cases.iter().any(shows), "{}:{line}", path.display());
        }
    }
}
