//! Output. Results go to standard output and all else to standard error; colours are dropped
//! where they are not wanted. Text from a file, a model or a tool must be [`escaped`] first.

use std::fmt::{Display, Write as _};
use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use axon_runtime::model::{Role, Usage};
use serde::Serialize;

use crate::failure::{Failure, Outcome};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    /// For a person
    #[default]
    Text,
    /// For a program: an object a line
    Json,
}

/// Prints a result, and a line break.
pub fn print(text: impl Display) -> Outcome {
    match anstream::stdout().write_all(format!("{text}\n").as_bytes()) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::new(format_args!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints a value as indented JSON.
pub fn print_json(value: &impl Serialize) -> Outcome {
    print(escaped(&serde_json::to_string_pretty(value).map_err(Failure::new)?))
}

/// Prints a value as one line of JSON.
pub fn print_json_line(value: &impl Serialize) -> Outcome {
    print(escaped(&serde_json::to_string(value).map_err(Failure::new)?))
}

/// Prints a message, and a line break.
pub fn note(text: impl Display) {
    // With standard error gone, there is nobody left to tell.
    _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
}

/// Prints a warning, which it escapes.
pub fn warn(text: impl Display) {
    note(format_args!("{WARN}warning{WARN:#}: {}", escaped(&text.to_string())));
}

/// The text with each character that could steer a terminal, or reorder what it shows, as
/// `\uXXXX`. JSON keeps its meaning. Line breaks and tabs stay.
pub fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && !matches!(c, '\n' | '\t')) {
            _ = write!(safe, "\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// A number with its noun: `1 flow`, `2 flows`.
pub fn count<N: Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    format!("{number} {noun}{}", if number == N::from(1) { "" } else { "s" })
}

/// The text [`escaped`] and on one line, so that no part of it can pass for a line of ours.
pub fn one_line(text: &str) -> String {
    escaped(text).replace('\n', "\\n")
}

/// The start of a text, on [`one_line`].
pub fn brief(text: &str) -> String {
    one_line(&shortened(text, 120))
}

/// The text, cut to this many characters.
pub fn shortened(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// A time in milliseconds, in a unit that suits it.
pub fn millis(time: f64) -> String {
    match time {
        ..9.95 => format!("{time:.1} ms"),
        ..999.5 => format!("{time:.0} ms"),
        ..9995.0 => format!("{:.2} s", time / 1e3),
        _ => format!("{:.1} s", time / 1e3),
    }
}

pub fn duration(time: std::time::Duration) -> String {
    millis(time.as_secs_f64() * 1e3)
}

/// `300 tokens in (100 cached), 60 out`.
pub fn tokens(usage: Usage) -> String {
    let cached = Some(usage.cached_tokens).filter(|&cached| cached > 0);
    let cached = cached.map(|cached| format!(" ({cached} cached)")).unwrap_or_default();
    format!("{} in{cached}, {} out", count(usage.input_tokens, "token"), usage.output_tokens)
}

/// Calls and tokens.
pub fn usage(usage: Usage) -> String {
    format!("{} · {}", count(usage.calls, "call"), tokens(usage))
}

pub fn role(role: Role) -> &'static str {
    match role {
        Role::System => "system",
        Role::User => "user",
        Role::Assistant => "assistant",
    }
}
