//! The programs in `faulty/` and `sound/`, which a model wrote. Where both have a name, the sound
//! one is the other with its fault mended.
//!
//! `//~ CODE words` marks a diagnostic that starts on its line, with those words in its message or
//! help. A program must give the marked diagnostics and no other. The unit tests of `axon-macros`
//! hold the same programs to the same diagnostics as Rust tokens.

use std::fs;
use std::path::Path;

use axon_core::Compilation;

use crate::{compile, files};

/// How the diagnostics differ from the marks.
fn differences(path: &Path, text: &str, compilation: &Compilation) -> Vec<String> {
    let (mut unmarked, mut differences) = (compilation.diagnostics.clone(), Vec::new());
    for (line, source) in (1..).zip(text.lines()) {
        for mark in source.split("//~").skip(1).map(str::trim) {
            let (code, words) = mark.split_once(' ').expect("a mark has a code and words");
            let marked = unmarked.iter().position(|found| {
                found.code.as_str() == code
                    && compilation.sources.position(found.span).line == line
                    && found.help.iter().chain([&found.message]).any(|said| said.contains(words))
            });
            match marked {
                Some(index) => _ = unmarked.remove(index),
                None => differences.push(format!("{}:{line}: expected {mark}\n", path.display())),
            }
        }
    }
    differences.extend(unmarked.iter().map(|found| found.render(&compilation.sources)));
    differences
}

fn check_folder(folder: &str, faulty: bool, save: fn(String) -> String) {
    let mut all = Vec::new();
    for path in files(folder, "axon") {
        let text = fs::read_to_string(&path).unwrap();
        let compilation = compile(&path, &save(text.clone()));
        all.extend(differences(&path, &text, &compilation));
        if compilation.has_errors() != faulty {
            all.push(format!("{} does not belong in {folder}\n", path.display()));
        }
    }
    assert!(all.is_empty(), "{}", all.join("\n"));
}

#[test]
fn faulty_programs_give_just_their_marked_errors() {
    check_folder("tests/programs/faulty", true, |text| text);
}

#[test]
fn sound_programs_give_just_their_marked_warnings() {
    check_folder("tests/programs/sound", false, |text| text);
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let as_on_windows = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    check_folder("tests/programs/faulty", true, as_on_windows);
    check_folder("tests/programs/sound", false, as_on_windows);
}
