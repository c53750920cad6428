use serde_json::json;

use crate::Folder;

const FAULTY: &str = "type A { b: String }\ntype Café { crème: % }\n";

#[test]
fn a_fault_is_shown_in_its_line() {
    let done = Folder::new().with("a.axon", FAULTY).axon("check a.axon").exits(1);
    done.says("error[E0010]")
        .says(" --> a.axon:2:20")
        .says("2 | type Café { crème: % }\n  |                    ^")
        .prints("✗ a.axon");
}

#[test]
fn json_has_a_line_for_each_diagnostic() {
    let done = Folder::new().with("a.axon", FAULTY).axon("check --format json a.axon").exits(1);
    let [found] = &done.values()[..] else { panic!("{done:?}") };
    let place = ["severity", "code", "file", "line", "column"].map(|key| &found[key]);
    assert_eq!(json!(place), json!(["error", "E0010", "a.axon", 2, 20]));
    assert_eq!((done.stdout.lines().count(), &*done.stderr), (1, ""));
}

#[test]
fn every_file_is_checked_and_the_worst_status_counts() {
    let folder = Folder::new().with("bad.axon", FAULTY).with("good.axon", "");
    folder.axon("check good.axon").exits(0);
    folder.axon("check bad.axon good.axon").exits(1).prints("✓ good.axon");
    folder.axon("check gone.axon bad.axon").exits(2).says("gone.axon").says("E0010");
}

#[test]
fn a_file_saved_on_windows_behaves_as_a_clean_one() {
    let check = |bytes: Vec<u8>| {
        Folder::new().with("dossiér/été.axon", bytes).axon("check dossiér/été.axon").exits(1).stderr
    };
    let windows = format!("\u{feff}{}", FAULTY.replace('\n', "\r\n"));
    let clean = check(FAULTY.into());
    assert_eq!(check(windows.encode_utf16().flat_map(u16::to_le_bytes).collect()), clean);
    assert_eq!(check(windows.into()), clean);
    assert!(check(b"// caf\xE9".into()).contains("save it as UTF-8"));
}

#[test]
fn an_excerpt_cannot_steer_the_terminal() {
    let folder = Folder::new().with("a.axon", "% \"\u{1b}]0;title\u{7} \u{9b}2J \u{202e}\"");
    let output = folder.command("check a.axon").env("CLICOLOR_FORCE", "1").output().unwrap();
    let shown = String::from_utf8(output.stderr).unwrap();
    assert!(shown.contains("title") && shown.contains("\u{1b}["), "{shown}");
    assert!(
        !shown.contains("\u{1b}]") && !shown.contains(['\u{7}', '\u{9b}', '\u{202e}']),
        "{shown:?}"
    );
}

#[test]
fn programs_come_from_folders_and_standard_input() {
    let folder = Folder::new().with("a/good.axon", "type A").with("b/bad.axon", FAULTY);
    folder.axon("check").exits(1).prints("good.axon").prints("bad.axon");
    folder.axon("check a").exits(0).prints("✓ a/good.axon");
    folder.piped("import a.good.{A}", "check -").exits(0).prints("✓ <stdin>");
    folder.piped(FAULTY, "check -").exits(1).says("<stdin>:2:20");
    Folder::new().with("a.txt", "").axon("check .").exits(2).says("no .axon file");
}

#[test]
fn ir_is_not_taken_for_source() {
    let folder = Folder::new().with("a.axon", "type A");
    folder.axon("compile a.axon").exits(0);
    for command in ["check", "compile", "inspect", "repl", "parse --type A"] {
        folder.axon(&format!("{command} a.ir.json")).exits(2).says("takes an .axon file");
    }
}
