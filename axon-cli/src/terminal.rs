//! Output. Results go to standard output and all else to standard error; colours are dropped
//! where they are not wanted. Text from a file, a model or a tool must be [`escaped`] first.

use std::fmt::{Display, Write as _};
use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::failure::{Failure, Outcome};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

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

/// Prints a value as one line of JSON.
pub fn print_json_line(value: &impl Serialize) -> Outcome {
    print(escaped(&serde_json::to_string(value).map_err(Failure::new)?))
}

/// Prints a message, and a line break.
pub fn note(text: impl Display) {
    // With standard error gone, there is nobody left to tell.
    _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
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
