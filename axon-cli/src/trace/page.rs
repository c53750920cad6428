//! A trace as one web page. It has no script, and its policy lets it load and run nothing.

use axon_runtime::trace::{Event, TraceError};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::Value as Json;

use super::diagram;
use super::sources::Sources;
use super::story::{self, Attempt, Ending, Step, Story, Tone};
use crate::terminal::{self, count, millis};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// With more steps than this, only those that went wrong start open.
const MOST_OPEN: usize = 30;

pub fn render(story: &Story<'_>, chain: &Result<(), TraceError>) -> String {
    let sources = Sources::of(story);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (story.title()) " · AXON trace" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                (header(story, chain))
                @for error in story.errors() { p.card.error.bad { (error) } }
                section { h2 { "Graph" } .card.graph { (diagram::render(story)) } }
                section { h2 { "Timeline" } .card.timeline { (timeline(story)) } }
                main {
                    section {
                        h2 { "Steps" }
                        @for (index, found) in story.steps.iter().enumerate() {
                            @let open = story.steps.len() <= MOST_OPEN || found.tone() == Tone::Bad;
                            (step(index, found, open, &sources))
                        }
                    }
                    aside { h2 { "Sources" } (sources.render()) }
                }
            }
        }
    };
    page.into_string()
}

pub fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "plain",
        Tone::Good => "good",
        Tone::Doubtful => "doubtful",
        Tone::Bad => "bad",
    }
}

fn mark(tone: Tone) -> Markup {
    html! { span class={ "mark " (class(tone)) } { (tone.mark()) } }
}

fn header(story: &Story<'_>, chain: &Result<(), TraceError>) -> Markup {
    let retries = story.steps.iter().map(|step| step.attempts.len() - 1).sum::<usize>();
    html! {
        header {
            h1 { (story.title()) }
            p.dim {
                (story.trace.backend_name) " · " (millis(story.trace.duration_ms)) " · "
                (terminal::usage(story.usage()))
                @if retries > 0 { " · " (count(retries, "extra attempt")) }
            }
            @match chain {
                Ok(()) => p.badge.good title={ "Seal " (story.trace.seal) } { "Hash chain intact" },
                Err(error) => p.badge.bad { "Not to be trusted: " (error) },
            }
        }
    }
}

fn timeline(story: &Story<'_>) -> Markup {
    let total = story.trace.duration_ms.max(f64::MIN_POSITIVE);
    let share = |time: f64| (time / total * 100.0).clamp(0.0, 100.0);
    html! {
        .row.axis.dim {
            span {}
            span.ticks { @for quarter in 0..5 { span { (millis(total * f64::from(quarter) / 4.0)) } } }
        }
        @for (index, step) in story.steps.iter().enumerate().filter(|(_, step)| !step.is_flow()) {
            a.row href={ "#step-" (index) } {
                span.name { (step.label()) }
                span.track {
                    @for (number, attempt) in (1..).zip(&step.attempts) {
                        @let tone = if number < step.attempts.len() { Tone::Bad } else { step.tone() };
                        @let time = attempt.end - attempt.start;
                        span class={ "bar " (class(tone)) }
                            title={ "Attempt " (number) ": " (millis(time)) }
                            style=(format!("left:{:.2}%;width:{:.2}%", share(attempt.start), share(time))) {}
                    }
                }
                span.dim { (millis(step.duration())) }
            }
        }
    }
}

fn step(index: usize, step: &Step<'_>, open: bool, sources: &Sources<'_>) -> Markup {
    html! {
        details.card.step open[open] {
            summary { (mark(step.tone())) b { (step.label()) } span.dim { (step.summary()) } }
            div id={ "step-" (index) } {
                @for (number, found) in (1..).zip(&step.attempts) {
                    @if step.attempts.len() > 1 { h3 { "Attempt " (number) } }
                    (attempt(found, sources))
                }
                @match step.ending {
                    Ending::Value(value, _) => { h3 { "Value" } .value { (json(value)) } }
                    Ending::Error(error) => { h3 { "Error" } p.line.bad { (error) } }
                    Ending::Unfinished => {}
                }
                @if !step.citations().is_empty() { h3 { "Quotes" } }
                @for citation in step.citations() {
                    p.quote {
                        a href=[sources.link(citation)] { (citation.quote) }
                        span.dim {
                            (citation.source)
                            @if let Some(page) = citation.page { ", page " (page) }
                        }
                    }
                }
            }
        }
    }
}

fn attempt(attempt: &Attempt<'_>, sources: &Sources<'_>) -> Markup {
    html! {
        @for event in &attempt.events {
            @for (tone, line) in story::lines(event) {
                @if let Event::ModelCall { messages, .. } = event {
                    details.prompt {
                        summary { (line) }
                        @for message in messages {
                            h4 { (terminal::role(message.role)) }
                            .text { @for part in &message.parts { (sources.part(part)) } }
                        }
                    }
                } @else if let Some(reply) = story::reply_text(event) {
                    details.reply { summary class=(class(tone)) { (line) } .text { (reply) } }
                } @else {
                    p.line { (mark(tone)) span { (line) } }
                }
            }
        }
        @let beliefs = attempt.beliefs();
        @if !beliefs.is_empty() { h4 { "Beliefs" } }
        @for found in beliefs {
            p.line.belief {
                (mark(Tone::Plain))
                span { b { (found.kind) } " " span.dim { (found.confidence) } " " (found.belief) }
            }
        }
    }
}

/// A value as nested lists. A cited fact shows its claim; its quote is listed with the others.
fn json(value: &Json) -> Markup {
    html! {
        @match value {
            Json::Object(fields) if ["claim", "quote", "range"].iter().all(|key| fields.contains_key(*key)) => {
                (json(&value["claim"]))
            }
            Json::Object(fields) if !fields.is_empty() => dl {
                @for (name, value) in fields { dt { (name) } dd { (json(value)) } }
            },
            Json::Array(items) if !items.is_empty() => ol { @for item in items { li { (json(item)) } } },
            Json::String(text) => span.string { (text) },
            other => code { (other) },
        }
    }
}
