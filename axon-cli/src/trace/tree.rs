//! A trace as a tree of text.

use std::fmt::Write;

use anstyle::Style;
use axon_runtime::trace::Event;

use super::story::{self, Attempt, Ending, Step, Story, Tone};
use crate::terminal::{self, BAD, BOLD, DIM, GOOD, WARN, brief, escaped, millis, one_line};

/// A line, with the text and the lines under it.
#[derive(Default)]
struct Branch {
    line: String,
    body: String,
    children: Vec<Branch>,
}

pub fn render(story: &Story<'_>, full: bool) -> String {
    let tree = Tree { story, full };
    let mut text = format!(
        "{BOLD}{}{BOLD:#}  {} · {} · {}\n",
        one_line(&story.title()),
        one_line(&story.trace.backend_name),
        millis(story.trace.duration_ms),
        terminal::usage(story.usage()),
    );
    let steps: Vec<_> = story.steps.iter().map(|step| tree.step(step)).collect();
    draw(&steps, "", &mut text);
    text
}

struct Tree<'a> {
    story: &'a Story<'a>,
    full: bool,
}

impl Tree<'_> {
    fn step(&self, step: &Step<'_>) -> Branch {
        let mut children = match &step.attempts[..] {
            [only] => self.attempt(only),
            several => (1..)
                .zip(several)
                .map(|(number, attempt)| Branch {
                    line: format!("attempt {number}"),
                    children: self.attempt(attempt),
                    ..Branch::default()
                })
                .collect(),
        };
        children.extend(step.citations().iter().map(|quote| {
            self.leaf(Tone::Good, &format!("quote from {}: {:?}", quote.source, quote.quote))
        }));
        match step.ending {
            Ending::Value(value, _) => {
                children.push(self.leaf(Tone::Plain, &format!("value {value}")))
            }
            Ending::Error(error) => children.push(self.leaf(Tone::Bad, error)),
            Ending::Unfinished => {}
        }
        let line = format!(
            "{} {BOLD}{}{BOLD:#}  {DIM}at {} · {}{DIM:#}",
            mark(step.tone()),
            one_line(&step.label()),
            millis(step.start()),
            step.summary()
        );
        Branch { line, children, ..Branch::default() }
    }

    fn attempt(&self, attempt: &Attempt<'_>) -> Vec<Branch> {
        let branches = |event: &&Event| {
            let body = if self.full { self.body(event) } else { String::new() };
            let lines = story::lines(event).into_iter();
            lines.map(move |(tone, line)| Branch { body: body.clone(), ..self.leaf(tone, &line) })
        };
        let beliefs = attempt.beliefs().into_iter().map(|found| {
            self.leaf(
                Tone::Plain,
                &format!("{} {}: {}", found.kind, found.confidence, found.belief),
            )
        });
        attempt.events.iter().flat_map(branches).chain(beliefs).collect()
    }

    fn body(&self, event: &Event) -> String {
        let Event::ModelCall { messages, .. } = event else {
            return story::reply_text(event).unwrap_or_default();
        };
        let texts =
            messages.iter().map(|message| (message.role, self.story.trace.text_of(message)));
        texts
            .map(|(role, text)| format!("[{}]\n{}\n", terminal::role(role), text.trim_end()))
            .collect()
    }

    fn leaf(&self, tone: Tone, text: &str) -> Branch {
        // A failure is what the reader came for, so it is never cut.
        let text = if self.full || tone == Tone::Bad { one_line(text) } else { brief(text) };
        Branch { line: format!("{} {text}", mark(tone)), ..Branch::default() }
    }
}

fn mark(tone: Tone) -> String {
    let style: Style = match tone {
        Tone::Plain => DIM,
        Tone::Good => GOOD,
        Tone::Doubtful => WARN,
        Tone::Bad => BAD,
    };
    format!("{style}{}{style:#}", tone.mark())
}

fn draw(branches: &[Branch], indent: &str, text: &mut String) {
    for (index, branch) in branches.iter().enumerate() {
        let (fork, trunk) =
            if index + 1 == branches.len() { ("└─", "  ") } else { ("├─", "│ ") };
        _ = writeln!(text, "{indent}{fork} {}", branch.line);
        for line in escaped(&branch.body).lines() {
            _ = writeln!(text, "{indent}{trunk}   ┆ {line}");
        }
        draw(&branch.children, &format!("{indent}{trunk} "), text);
    }
}
