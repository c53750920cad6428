//! Imports, and the standard library.

use std::path::Path;

use axon_core::diagnostic::Code;
use axon_core::{Compilation, compile, stdlib};

use crate::{accepted, compiled, refused, sound};

fn with_files(text: &str, files: &[(&str, &str)]) -> Compilation {
    let mut read = |wanted: &Path| {
        let found = files.iter().find(|(path, _)| Path::new(path) == wanted);
        found.map(|(_, text)| (*text).to_owned()).ok_or("there is no such file".to_owned())
    };
    compile("app/main.axon", text, &mut read)
}

const COMMON: &str = r#"import main.{Main}
    type Address { city: String }  type Customer { home: Address }
    anchor Careful { confidence_floor: 0.5 }
    flow Greet(who: Customer) -> String { step S { ask: "Greet" } }"#;

#[test]
fn only_the_listed_names_come_in() {
    let files = [("app/common.axon", COMMON)];
    let text = "import common.{Customer, Greet}
        flow Main(who: Customer) -> String { step S { apply: Greet } }";
    let compilation = with_files(text, &files);
    assert_eq!(compilation.outline.files, [Path::new("app/common.axon")]);
    let program = accepted(compilation, text);
    let anchors: Vec<_> =
        program.flows.iter().map(|flow| (&*flow.name, flow.binding.anchors.len())).collect();
    assert_eq!(anchors, [("Main", 0), ("Greet", 1)]);

    let unlisted =
        with_files("import common.{Customer}  flow Main(a: Address) { return a }", &files);
    assert_eq!(
        unlisted.diagnostics.iter().map(|found| found.code).collect::<Vec<_>>(),
        [Code::UnknownType]
    );
}

#[test]
fn standing_crosses_files() {
    let files = [(
        "app/views.axon",
        r#"flow Judge() -> Summary { step V { ask: "a" output: Opinion }  step S { ask: "b" } }"#,
    )];
    let text = r#"import views.{Judge}  flow Main() -> FactualClaim { step J { apply: Judge }  step F { ask: "c" } }"#;
    let found = with_files(text, &files).diagnostics;
    assert!(
        matches!(&found[..], [error] if error.message.contains("`Opinion` of step `V`")),
        "{found:?}"
    );
}

#[test]
fn a_failed_import_gives_one_error() {
    refused(Code::BadImport, "import «missing».{X}  flow F(x: X) { return x }");
    refused(Code::BadImport, "import axon.«anchor».{NoBias}");
    refused(
        Code::BadImport,
        "import axon.anchors.{«NoBais»}  flow F() constrained_by [NoBais] { return 1 }",
    );
    let error = refused(Code::UnknownName, "flow F() as «Critic» { return 1 }");
    assert_eq!(error.help.as_deref(), Some("add `import axon.personas.{Critic}`"));
}

#[test]
fn the_standard_library_is_whole_and_clean() {
    for (name, text) in stdlib::MODULES {
        assert_eq!(compiled(text).diagnostics, [], "{name}");
    }
    let program =
        sound("import axon.anchors  import axon.personas  import axon.flows  import axon.tools");
    assert_eq!([program.personas.len(), program.anchors.len(), program.flows.len()], [8, 12, 8]);
    let changing: Vec<_> =
        program.tools.iter().filter(|tool| !tool.read_only).map(|tool| &tool.name).collect();
    assert_eq!(changing, ["CodeExecutor", "APICall"]);
}

#[test]
fn the_rest_of_the_standard_library_stays_out() {
    let program = sound("import axon.anchors.{NoBias}  import axon.flows.{Summarize}");
    assert_eq!(
        [program.anchors.len(), program.flows.len(), program.flows[0].binding.anchors.len()],
        [1, 1, 1]
    );
}

#[test]
fn a_name_imported_twice_needs_no_renaming() {
    let text = "import axon.anchors.{NoBias}  import axon.anchors.{«NoBias»}";
    assert_eq!(refused(Code::Duplicate, text).message, "`NoBias` is imported twice");
}
