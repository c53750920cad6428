//! How long `axon fmt` and `axon lsp` take, through the binary, as programs grow.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/lsp/editor.rs"]
mod editor;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/folder.rs"]
mod folder;

use std::time::{Duration, Instant};

use editor::{Editor, range};
use folder::Folder;

const FILE: &str = "main.axon";
const FLOW: &str = r#"type Terms# { tenant: CitedFact, rent: CitedFact, worry: Opinion? }
flow Review#(lease: Document) -> Summary {
  step Read { given: lease ask: "Who rents, and for how much?" output: Terms# }
  step Weigh { given: Read.rent ask: "Is it fair to ${Read.tenant}?" output: Opinion }
  // Both go into the note.
  step Note { given: [Read, Weigh] ask: "Write a short note" output: Summary }
  return Note
}
"#;

fn median(mut work: impl FnMut(usize)) -> Duration {
    let mut times: [_; 11] = std::array::from_fn(|round| {
        let start = Instant::now();
        work(round);
        start.elapsed()
    });
    times.sort();
    times[times.len() / 2]
}

fn main() {
    for flows in [5, 500, 18_000] {
        let text: String = (0..flows).map(|n| FLOW.replace('#', &n.to_string())).collect();
        let mut editor = Editor::start(Folder::new());
        let fmt = median(|_| drop(editor.folder.piped(&text, "fmt -").exits(0)));
        editor.open(FILE, &text);
        assert!(editor.diagnostics(FILE).is_empty());
        let hover = median(|_| assert!(editor.ask("hover", FILE, 2, 72).is_object()));
        let completion = median(|_| assert!(editor.ask("completion", FILE, 3, 27)[0].is_object()));
        // Each key breaks or mends the name `lease`.
        let keystroke = median(|round| {
            let (key, faults) = [("x", 1), ("l", 0)][round % 2];
            editor.edit(FILE, &range(2, 21, 22), key);
            assert_eq!(editor.diagnostics(FILE).len(), faults);
        });
        println!(
            "{} lines, {} kB: fmt {fmt:.1?}, keystroke to diagnostics {keystroke:.1?}, \
             hover {hover:.1?}, completion {completion:.1?}",
            text.lines().count(),
            text.len() / 1000,
        );
    }
}
