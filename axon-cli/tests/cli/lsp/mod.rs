//! `axon lsp`.

mod editor;

use serde_json::{Value, json};

use self::editor::{Editor, range};
use crate::folder::Folder;

const PEOPLE: &str = "/// Who rents.\ntype Tenant {\n  /// In full.\n  name: String\n}\n";
const MAIN: &str = r#"import people.{Tenant}
flow Judge(who: Tenant) -> Summary {
    step View { given: who.name ask: "Any good?" output: Opinion }
    step Brief { given: View ask: "Shorten it" output: Summary }
    return Brief
}
"#;

fn editing(text: &str) -> Editor {
    let mut editor = Editor::start(Folder::new().with("mes données/people.axon", PEOPLE));
    editor.open(FILE, text);
    editor
}

const FILE: &str = "mes données/main.axon";
const IMPORTED: &str = "mes données/people.axon";
const CLEAN: [Value; 0] = [];

fn message(diagnostic: &Value) -> &str {
    diagnostic["message"].as_str().unwrap()
}

#[test]
fn a_quick_fix_mends_its_fault_whatever_the_line_ends_and_characters() {
    for (start, line_end) in [("", "\n"), ("", "\r"), ("\u{feff}", "\r\n")] {
        let persona = "persona Zoë { description: \"😀\u{2028}\" tone: precize }";
        let mut editor = editing(&format!("{start}// é{line_end}{persona}{line_end}"));
        let found = editor.diagnostics(FILE);
        assert_eq!((found.len(), &found[0]["range"]), (1, &range(1, 39, 46)));
        assert!(message(&found[0]).ends_with("help: did you mean `precise`?"));

        assert_eq!(editor.ask("codeAction", FILE, 1, 0), json!([]));
        let action = &editor.ask("codeAction", FILE, 1, 41)[0];
        assert_eq!(action["title"], "Replace `precize` with `precise`");
        let edit = &action["edit"]["changes"][editor.uri(FILE)][0];
        editor.edit(FILE, &edit["range"], edit["newText"].as_str().unwrap());
        assert_eq!(editor.diagnostics(FILE), CLEAN);
    }
}

#[test]
fn an_opinion_used_as_a_fact_is_an_error_until_the_file_closes() {
    let mut editor = editing(&MAIN.replace("Summary", "FactualClaim"));
    let found = editor.diagnostics(FILE);
    assert_eq!(
        (&found[0]["severity"], &found[0]["range"]["start"]["line"]),
        (&json!(1), &json!(3))
    );
    assert_eq!(found[0]["relatedInformation"][0]["location"]["uri"], editor.uri(FILE));
    editor.close(FILE);
    assert_eq!(editor.diagnostics(FILE), CLEAN);
}

#[test]
fn an_unsaved_import_counts_until_it_is_closed() {
    let mut editor = editing(MAIN);
    assert_eq!(editor.diagnostics(FILE), CLEAN);
    // Editors differ in what they escape.
    let imported = editor.uri(IMPORTED).replace("people", "%70eople");
    editor.open(&imported, &PEOPLE.replace("name", "title"));
    assert!(message(&editor.diagnostics(FILE)[0]).contains("no field `name`"));
    assert_eq!(editor.ask("definition", FILE, 1, 17)["uri"], imported);
    editor.close(&imported);
    assert_eq!(editor.diagnostics(FILE), CLEAN);
}

#[test]
fn an_import_that_appears_on_the_disk_is_noticed() {
    let mut editor = Editor::start(Folder::new());
    editor.open("main.axon", MAIN);
    assert!(message(&editor.diagnostics("main.axon")[0]).contains("cannot import"));
    std::fs::write(editor.folder.path("people.axon"), PEOPLE).unwrap();
    let created = json!({ "changes": [{ "uri": editor.uri("people.axon"), "type": 1 }] });
    editor.notify("workspace/didChangeWatchedFiles", created);
    assert_eq!(editor.diagnostics("main.axon"), CLEAN);
}

#[test]
fn an_error_in_an_imported_file_shows_at_the_import_that_leads_to_it() {
    let folder = Folder::new().with("a.axon", "import b\ntype A").with("b.axon", "\ntype B(2..1)");
    let mut editor = Editor::start(folder);
    editor.open("main.axon", "\n\nimport a.{A}");
    let found = editor.diagnostics("main.axon");
    assert_eq!((found.len(), &found[0]["range"]), (1, &range(2, 7, 8)));
    assert!(message(&found[0]).starts_with("b.axon:2: "));
    assert_eq!(found[0]["relatedInformation"][0]["location"]["uri"], editor.uri("b.axon"));
}

#[test]
fn a_file_that_was_never_saved_is_checked_but_imports_no_files() {
    let mut editor = Editor::start(Folder::new().with("people.axon", PEOPLE));
    editor.open("untitled:Untitled-1", MAIN);
    assert!(message(&editor.diagnostics("untitled:Untitled-1")[0]).contains("save this file"));
}

#[test]
fn hover_shows_types_standings_and_declarations() {
    let mut editor = editing(MAIN);
    let mut hover = |line, character| {
        editor.ask("hover", FILE, line, character)["contents"]["value"].as_str().map(str::to_owned)
    };
    for (line, character, shown) in [
        (4, 12, "Brief: Summary\n```\n\nStanding: **subjective**"),
        (3, 10, "Brief: Summary\n```\n\nStanding: **subjective**"),
        (1, 12, "who: Tenant\n```\n\nStanding: **plain**"),
        (2, 28, "/// In full.\nname: String"),
        (1, 17, PEOPLE),
        (1, 6, "```axon\nflow Judge(who: Tenant) -> Summary\n```"),
        (2, 59, "type Opinion"),
    ] {
        let found = hover(line, character).unwrap_or_default();
        assert!(found.contains(shown), "{line}:{character} shows {found}");
    }
    assert_eq!(hover(2, 41), None);
}

#[test]
fn hover_knows_members_where_they_are_declared_and_a_step_s_output() {
    let text = "type A { /** Mine. */ view: Opinion }\nenum B { one }\n\
                flow F() { step S { ask: \"?\" } return S.output }";
    let mut editor = editing(text);
    for (line, character, shown) in [
        (0, 23, "/// Mine.\nview: Opinion\n```\n\nStanding: **subjective**"),
        (1, 10, "one: B"),
        (2, 43, "output: String"),
    ] {
        let found = editor.ask("hover", FILE, line, character)["contents"]["value"].take();
        assert!(found.as_str().is_some_and(|found| found.contains(shown)), "{found}");
    }
}

#[test]
fn a_comment_cannot_break_out_of_a_hover() {
    let mut editor = editing("type A where \"\n```\n![a](b)\"");
    let shown = &editor.ask("hover", FILE, 0, 5)["contents"]["value"];
    assert_eq!(shown, "````axon\ntype A where \"\n```\n![a](b)\"\n````");
}

#[test]
fn definitions_are_found_across_imports_as_saved_on_windows() {
    let saved = format!("\u{feff}type Tenant {{{}", "\r\n  name: String }");
    let mut editor = Editor::start(Folder::new().with(IMPORTED, saved));
    editor.open(FILE, MAIN);
    for ((line, character), file, place) in [
        ((1, 17), IMPORTED, range(0, 5, 11)),
        ((2, 28), IMPORTED, range(1, 2, 6)),
        ((0, 8), IMPORTED, range(0, 0, 0)),
        ((4, 16), FILE, range(3, 9, 14)),
    ] {
        let found = editor.ask("definition", FILE, line, character);
        assert_eq!(found, json!({ "uri": editor.uri(file), "range": place }));
    }
}

#[test]
fn the_standard_library_has_hovers_but_no_file_to_go_to() {
    let mut editor = editing("import axon.anchors.{NoBias}");
    assert!(editor.ask("hover", FILE, 0, 22).to_string().contains("anchor NoBias {"));
    assert_eq!(editor.ask("definition", FILE, 0, 22), Value::Null);
}

#[test]
fn completion_replaces_what_has_been_typed() {
    let mut editor = editing(&MAIN.replace("return Brief", "return who.na"));
    let mut edit_for = |label: &str, line, character| {
        let items = editor.ask("completion", FILE, line, character);
        items.as_array().unwrap().iter().find(|item| item["label"] == label).unwrap()["textEdit"]
            .clone()
    };
    assert_eq!(edit_for("name", 4, 17), json!({ "range": range(4, 15, 17), "newText": "name" }));
    assert_eq!(
        edit_for("tools", 2, 15),
        json!({ "range": range(2, 15, 15), "newText": "tools: " })
    );
}

#[test]
fn formatting_touches_only_the_lines_that_change() {
    let mut editor = editing("type A\r\ntype  Zoë\r\ntype C\r\n");
    let edit = &editor.ask("formatting", FILE, 0, 0)[0];
    assert_eq!(edit["newText"], "type Zoë\r\n");
    editor.edit(FILE, &edit["range"], "type Zoë\r\n");
    assert_eq!(editor.ask("formatting", FILE, 0, 0), json!([]));
    editor.edit(FILE, &range(0, 0, 0), "{");
    assert_eq!(editor.ask("formatting", FILE, 0, 0), Value::Null);
}

#[test]
fn every_place_in_a_half_written_file_gets_an_answer() {
    let mut editor = editing("\u{feff}flow 😀(a: {\r\n step \"${é.");
    for method in ["hover", "definition", "completion", "codeAction"] {
        for (line, character) in (0..3).flat_map(|line| (0..16).map(move |at| (line, at))) {
            editor.ask(method, FILE, line, character);
        }
        assert_eq!(editor.ask(method, "closed.axon", 0, 0), Value::Null);
    }
}

#[test]
fn an_edit_past_the_end_of_a_line_stops_at_that_end() {
    let mut editor = editing("type A\r\ntype C\r\n");
    editor.edit(FILE, &range(0, 6, 99), "B");
    editor.edit(FILE, &range(9, 9, 0), "type D\r\n");
    assert_eq!(editor.ask("hover", FILE, 0, 6)["range"], range(0, 5, 7));
    assert_eq!(editor.ask("hover", FILE, 2, 6)["range"], range(2, 5, 6));
}

#[test]
fn bad_messages_are_refused_and_the_server_goes_on_until_it_is_shut_down() {
    let mut editor = Editor::start(Folder::new());
    editor.notify("textDocument/didOpen", json!({}));
    assert_eq!(editor.request("textDocument/hover", json!({})).unwrap_err().code, -32602);
    assert_eq!(editor.request("axon/none", json!({})).unwrap_err().code, -32601);
    assert_eq!(editor.request("shutdown", Value::Null).unwrap(), Value::Null);
    assert_eq!(editor.request("textDocument/hover", json!({})).unwrap_err().code, -32600);
    assert_eq!(editor.exit(), Some(0));
    assert_eq!(Editor::start(Folder::new()).exit(), Some(1));
    Folder::new().piped("hello\n", "lsp").exits(1).says("malformed header");
}
