use std::process::{Command, Stdio};
use std::time::Duration;

use axon_mock::{Api, Fault, MockServer, Reply};
use serde_json::json;

use crate::Folder;
use crate::folder::Done;
use crate::lease::{self, LEASE, RUN};

/// A flow that calls no model, and so shows its arguments as they were read.
const ECHO: &str = "
type All { text: String, count: Integer, files: List<Document>, note: String? }
flow Echo(text: String, count: Integer, files: List<Document>, note: String?) -> All {
    return All { text: text, count: count, files: files, note: note }
}";

const GREET: &str = r#"
persona Clerk { description: "A clerk of few words" }
persona Poet { description: "A poet of many words" }
flow Greet(name: String) -> String { step Hello { ask: "Greet ${name}" } }
"#;

#[test]
fn the_only_flow_runs_and_its_result_alone_is_on_standard_output() {
    let server = lease::server();
    let done = lease::folder().on(&server).axon(RUN).exits(0);
    assert_eq!(done.values(), [lease::review()]);
    assert_eq!(done.stderr.lines().count(), 1, "{}", done.stderr);
    done.says("2 calls · 200 tokens in, 40 out");
    assert!(server.requests().iter().all(|request| request.text().contains(LEASE)));
}

#[test]
fn arguments_come_from_text_files_standard_input_and_json() {
    let folder = Folder::new().with("a.axon", ECHO).with("1.txt", "one").with("2.txt", "two");
    let all = json!({"text": "@x=1", "count": 2, "files": ["one", "two"], "note": null});
    let json = r#"{"text":"@x=1","count":2,"files":["one","two"]}"#;
    let folder = folder.with("args.json", format!("\u{feff}{json}\r\n"));
    for (input, arguments) in [
        ("", "-a text=@@x=1 -a count=2 -a files+=@1.txt -a files+=@2.txt"),
        ("@x=1", r#"--arg text=@- --arg count=2.0 --arg files=["one","two"]"#),
        ("", &format!("--args {json}")),
        ("", "--args @args.json"),
        (&json.replace(":2", ":7"), "--args @- --arg count=2"),
    ] {
        let done = folder.piped(input, &format!("run a.axon {arguments}")).exits(0);
        assert_eq!(done.values(), std::slice::from_ref(&all), "{arguments}");
    }
}

#[test]
fn a_bad_argument_is_bad_usage_and_is_named() {
    let folder = Folder::new().with("a.axon", ECHO);
    for (arguments, message) in [
        ("-a count=1", "argument `text`: this `String` is missing"),
        ("-a txet=a", "did you mean `text`?"),
        ("-a text=a -a count=1.5", "argument `count`"),
        ("-a text=a -a count=9007199254740993.0", "argument `count`"),
        ("-a text=a -a text=b", "given twice"),
        ("-a text+=a", "needs a list"),
        ("-a text=@gone.txt", "gone.txt"),
        ("-a text=@- -a count=@-", "only one argument"),
        ("-a text", "NAME=TEXT"),
        ("--args [1]", "no JSON object"),
        (r#"--args {"text":"a","text":"b"}"#, "`text` is given twice"),
        ("--flow Ecco", "did you mean `Echo`?"),
    ] {
        folder.axon(&format!("run a.axon {arguments}")).exits(2).says(message);
    }
}

#[test]
fn of_several_flows_one_must_be_chosen_unless_it_applies_the_others() {
    let two = "flow A() -> Integer { return 1 }\nflow B() -> Integer { return 2 }";
    let nested = "flow A(n: Integer) -> Integer { step S { apply: B  given: n } }
        flow B(n: Integer) -> Integer { return n + 1 }";
    let folder = Folder::new().with("two.axon", two).with("nested.axon", nested);
    folder.axon("run two.axon").exits(2).says("--flow: A, B");
    assert_eq!(folder.axon("run two.axon --flow B").exits(0).stdout, "2\n");
    assert_eq!(folder.axon("run nested.axon -a n=4").exits(0).stdout, "5\n");
}

#[test]
fn run_statements_keep_their_binding_and_write_their_output() {
    let runs = r#"run Greet("Ann") as Clerk output_to: "out/ann.json"  run Greet(who) as Poet"#;
    let server = MockServer::start(Api::Compat, |request| Reply::value(request.number.to_string()));
    let folder = Folder::new().with("a.axon", format!("{GREET}{runs}")).on(&server);
    folder.axon("run a.axon").exits(2).says("`who`");
    assert_eq!(folder.axon("run a.axon -a who=Bo").exits(0).values(), ["0", "1"]);
    assert_eq!(folder.read("out/ann.json"), "\"0\"\n");
    let [first, second] = &server.requests()[..] else { panic!() };
    assert!(first.text().contains("few words") && first.text().contains("Ann"));
    assert!(second.text().contains("many words") && second.text().contains("Bo"));
}

#[test]
fn a_failed_run_saves_its_trace_and_leaves_earlier_output_alone() {
    let run = r#"run ReadLease(lease) output_to: "out.json""#;
    let server = MockServer::scripted(Api::Compat, [Reply::text("I would rather chat")]);
    let folder = lease::folder().with("lease.axon", format!("{}{run}", lease::PROGRAM));
    let folder = folder.with("out.json", "earlier").on(&server);
    let done = folder.axon(&format!("{RUN} --trace")).exits(1).says("all 3 attempts failed");
    assert_eq!((&*done.stdout, &*folder.read("out.json")), ("", "earlier"));
    folder.axon("trace --verify lease.trace.json").exits(0);
    folder.axon("trace --full lease.trace.json").prints("attempt 3").prints("I would rather chat");
}

#[test]
fn an_output_may_not_replace_an_input() {
    let server = lease::server();
    let folder = lease::folder().on(&server);
    folder.axon(&format!("{RUN} --trace=lease.txt")).exits(2).says("destroy an input");
    folder.axon(&format!("{RUN} --trace=./lease.axon")).exits(2).says("destroy an input");
    assert_eq!((&*folder.read("lease.txt"), server.request_count()), (LEASE, 0));
}

#[test]
fn a_result_is_printed_even_if_its_files_cannot_be_written() {
    let server = lease::server();
    let done = lease::folder().on(&server).axon(&format!("{RUN} --trace=lease.txt/t.json"));
    assert_eq!(done.exits(1).says("cannot write").values(), [lease::review()]);
}

#[test]
fn options_choose_the_model_over_the_ir_and_the_environment() {
    let (compat, anthropic) = (lease::server(), MockServer::start(Api::Anthropic, lease::answer));
    let folder = lease::folder().on(&anthropic).on(&compat);
    folder.axon("compile lease.axon -b anthropic").exits(0);
    for (arguments, server, model) in [
        ("lease.axon --model compat/a", &compat, "a"),
        ("lease.axon -b anthropic --model b", &anthropic, "b"),
        ("lease.axon -b compat --model owner/c", &compat, "owner/c"),
        ("lease.ir.json", &anthropic, "claude"),
        ("lease.ir.json -m compat/d", &compat, "d"),
    ] {
        let before = server.request_count();
        folder.axon(&format!("run {arguments} -a lease=@lease.txt")).exits(0);
        assert!(server.requests()[before].model().starts_with(model), "{arguments}");
    }
    folder.axon(&format!("{RUN} -b nobody")).exits(2).says("anthropic");
    folder.axon(&format!("{RUN} -b gemini")).exits(2).says("GOOGLE_API_KEY");
}

#[cfg(not(feature = "local"))]
#[test]
fn with_no_key_a_build_without_the_local_model_says_how_to_get_it() {
    lease::folder().axon(RUN).exits(2).says("ANTHROPIC_API_KEY").says("--features full");
    lease::folder().axon(&format!("{RUN} -b local")).exits(2).says("--features full");
}

#[test]
fn a_dry_run_prints_the_prompts_that_a_run_sends_and_needs_no_model() {
    let dry = lease::folder().axon(&format!("{RUN} --dry-run")).exits(0);
    let server = lease::server();
    lease::folder().on(&server).axon(RUN).exits(0);
    for request in server.requests() {
        for message in request.body["messages"].as_array().unwrap() {
            assert!(dry.stdout.contains(message["content"].as_str().unwrap()), "{message}");
        }
    }
    let runs = format!(r#"{GREET} run Greet("Ann") as Poet output_to: "out.json""#);
    let folder = Folder::new().with("a.axon", runs);
    folder.axon("run a.axon --dry-run").exits(0).prints("many words").prints("Ann");
    assert!(!folder.path("out.json").exists());
}

#[test]
fn a_faulty_program_calls_no_model() {
    let server = lease::server();
    let faulty = lease::PROGRAM.replace("worry: Opinion", "worry: FactualClaim");
    lease::folder().with("lease.axon", faulty).on(&server).axon(RUN).exits(1).says("error[E");
    assert_eq!(server.request_count(), 0);
}

#[test]
fn model_text_cannot_steer_the_terminal() {
    let text = "\u{1b}[2J\u{9b}0m\u{202e}";
    let server = MockServer::scripted(Api::Compat, [Reply::value(text), Reply::refusal(text)]);
    let folder = Folder::new().with("a.axon", GREET).on(&server);
    let done = folder.axon("run a.axon -a name=x --trace").exits(0);
    assert_eq!(done.values(), [text]);
    let traced = folder.axon("trace --full a.trace.json").exits(0);
    let refused = folder.axon("run a.axon -a name=x").exits(1);
    let dry = folder.axon(&format!("run a.axon -a name={text} --dry-run")).exits(0);
    for shown in [done.stdout, traced.stdout, refused.stderr, dry.stdout] {
        assert!(
            shown.contains("[2J") && !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']),
            "{shown:?}"
        );
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_closes_the_requests_and_saves_the_trace() {
    let server = MockServer::scripted(Api::Compat, [Fault::Stall]);
    let folder = lease::folder().on(&server);
    let mut command = folder.command(&format!("{RUN} --trace"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while server.open_requests() < 2 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let kill = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let done = Done::from(child.wait_with_output().unwrap()).exits(130).says("stopped");
    assert_eq!(done.stdout, "");
    folder.axon("trace --verify lease.trace.json").exits(0);
    folder
        .axon("trace lease.trace.json")
        .prints("Worry")
        .prints("stopped before its end")
        .prints("the run was stopped");
}

#[test]
fn a_prompt_offers_null_as_the_only_other_value() {
    let dry = lease::folder().axon(&format!("{RUN} --dry-run")).exits(0);
    dry.prints(r#""value": string or null"#).prints(r#""Your opinion."},{"type":"null"}]"#);
}

#[test]
fn the_tool_mode_decides_which_tools_really_run() {
    let program = r#"import axon.tools.{FileReader}
        tool Crm { read_only: true }
        flow Both() -> List<String> {
            step File { use FileReader("note.txt") }
            step Customer { use Crm("Ann") }
            return [File.output, Customer.output]
        }"#;
    let folder = Folder::new().with("a.axon", program).with("note.txt", "a real note");
    folder.axon("run a.axon").exits(1).says("Crm");
    let hybrid = folder.axon("run a.axon --tool-mode hybrid --trace").exits(0).says("warning");
    assert_eq!(hybrid.values()[0][0], "a real note");
    (folder.axon("trace --full a.trace.json").prints("FileReader answered in"))
        .prints("┆ a real note")
        .prints("! a stub answered for Crm");
    let stub = folder.axon("run a.axon --tool-mode stub").exits(0);
    assert!(!stub.stdout.contains("a real note"), "{}", stub.stdout);
    folder.axon("run a.axon --tool-mode fake").exits(2).says("hybrid");
}

#[test]
fn the_flows_of_an_imported_file_are_no_rivals() {
    let folder = Folder::new()
        .with("common.axon", "type Name  flow Other() { return 1 }")
        .with("a.axon", r#"import common.{Name}  flow Mine() -> Name { return "mine" }"#);
    assert_eq!(folder.axon("run a.axon").exits(0).values(), [json!("mine")]);
}

#[test]
fn a_path_with_no_at_sign_is_not_taken_for_a_document() {
    let folder = Folder::new().with("a.axon", ECHO).with("1.txt", "one");
    let run = |files: &str| folder.axon(&format!("run a.axon -a text=1.txt -a count=1 {files}"));
    run("-a files+=1.txt").exits(2).says("write `@1.txt`");
    assert_eq!(run("-a files+=2.txt").exits(0).values()[0]["text"], "1.txt");
}

#[test]
fn a_trace_cannot_replace_a_result() {
    let folder = Folder::new().with("a.axon", r#"flow F() { return 1 } run F() output_to: "o""#);
    folder.axon("run a.axon --trace=./o").exits(2).says("written twice");
}
