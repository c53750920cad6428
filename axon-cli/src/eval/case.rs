//! The cases of an evaluation, and how a result is held against one.

use std::path::Path;

use axon::{ErrorKind, Flow, Inputs};
use axon_core::ir::{Program, TypeId, TypeKind};
use axon_runtime::document::read_text;
use icu_normalizer::ComposingNormalizer;
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

use crate::failure::{self, Failure, Outcome};
use crate::run::arguments::{self, Assignment, Origin};

pub struct Case {
    /// Its `name`, else its line.
    pub name: String,
    pub line: usize,
    pub inputs: Inputs,
    expected: Expected,
}

enum Expected {
    Value(Json),
    Declined,
}

/// A line of the file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    #[serde(alias = "id")]
    name: Option<Json>,
    #[serde(default, alias = "input", alias = "inputs")]
    args: arguments::Object,
    #[serde(default)]
    files: std::collections::BTreeMap<String, String>,
    #[serde(default, alias = "expected", deserialize_with = "even_null")]
    expect: Option<Json>,
    #[serde(default)]
    declines: bool,
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(deserializer).map(Some)
}

/// The key of `{"$contains": "words"}`, which stands for any text with those words, case aside.
const CONTAINS: &str = "$contains";

/// Reads every case, so that a fault in the last is found before any call is paid for.
pub fn read(path: &Path, flow: &Flow) -> Outcome<Vec<Case>> {
    let text = read_text(path)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let cases = lines.map(|(number, line)| {
        Case::new(number, line, folder, flow)
            .map_err(|failure| failure.within(format_args!("{}:{number}", path.display())))
    });
    match cases.collect::<Outcome<Vec<_>>>()? {
        none if none.is_empty() => {
            Err(Failure::usage(format_args!("{} has no cases", path.display())))
        }
        cases => Ok(cases),
    }
}

impl Case {
    fn new(number: usize, line: &str, folder: &Path, flow: &Flow) -> Outcome<Self> {
        let line: Line = serde_json::from_str(line).map_err(|why| {
            let why = why.to_string().replace("line 1 column", "column");
            Failure::usage(format_args!("a case is one JSON object on one line: {why}"))
        })?;
        let expected = match (line.expect, line.declines) {
            (Some(value), false) => {
                fits(flow.program().ir(), flow.ir().output, &value).map_err(Failure::usage)?;
                Expected::Value(value)
            }
            (None, true) => Expected::Declined,
            _ => return Err(Failure::usage(r#"a case has either "expect" or "declines": true"#)),
        };
        let files: Vec<_> = (line.files.into_iter())
            .map(|(name, path)| Assignment {
                name,
                appends: false,
                origin: Origin::File(folder.join(path)),
            })
            .collect();
        let inputs = arguments::bind(flow.program(), &flow.ir().params, line.args, &files)?;
        let name = line.name.map_or(format!("line {number}"), |name| {
            name.as_str().map_or_else(|| name.to_string(), str::to_owned)
        });
        Ok(Self { name, line: number, inputs, expected })
    }

    /// Each way in which an outcome is not the one expected.
    pub fn misses(&self, outcome: Result<Json, &axon::Error>) -> Vec<String> {
        let mut misses = Vec::new();
        match (&self.expected, outcome) {
            (Expected::Value(expected), Ok(found)) => {
                compare(expected, &found, "result", &mut misses)
            }
            (Expected::Declined, Ok(found)) => {
                misses.push(format!("expected it to decline, got {found}"))
            }
            (Expected::Declined, Err(error)) if error.kind() == ErrorKind::Declined => {}
            (_, Err(error)) => misses.push(error.to_string()),
        }
        misses
    }
}

/// Finds an expectation that no result could meet, or that any would: a slip of the author's.
fn fits(program: &Program, ty: TypeId, expected: &Json) -> Result<(), String> {
    let name = &program[ty].name;
    let is_text = expected.is_string() || words(expected).is_some_and(|words| !words.is_empty());
    match (&program[ty].kind, expected) {
        (TypeKind::Optional(_), Json::Null) => Ok(()),
        (TypeKind::Optional(inner) | TypeKind::Uncertain(inner), _) => {
            fits(program, *inner, expected)
        }
        (_, Json::Object(fields)) if fields.is_empty() => Err("`{}` expects nothing".into()),
        (TypeKind::Record(known), Json::Object(fields)) => {
            fields.iter().try_for_each(|(key, value)| {
                let unknown =
                    || failure::unknown("field", key, known.iter().map(|field| &*field.name));
                fits(
                    program,
                    known.iter().find(|field| field.name == *key).ok_or_else(unknown)?.ty,
                    value,
                )
            })
        }
        (TypeKind::List(element), Json::Array(items)) => {
            items.iter().try_for_each(|item| fits(program, *element, item))
        }
        (TypeKind::Enum(known), Json::String(word)) => {
            match known.iter().any(|v| v.name == *word) {
                true => Ok(()),
                false => Err(failure::unknown("variant", word, known.iter().map(|v| &*v.name))),
            }
        }
        (TypeKind::Text(_) | TypeKind::CitedFact | TypeKind::Duration, _) if is_text => Ok(()),
        (TypeKind::Integer(_) | TypeKind::Float(_), Json::Number(_))
        | (TypeKind::Boolean, Json::Bool(_))
        | (TypeKind::CitedFact | TypeKind::EntityMap, Json::Object(_))
        | (TypeKind::Conversation, Json::Array(_))
        | (TypeKind::Extern(_), _) => Ok(()),
        _ => Err(format!("a `{name}` can never be {expected}")),
    }
}

fn words(expected: &Json) -> Option<&str> {
    expected.as_object().filter(|fields| fields.len() == 1)?.get(CONTAINS)?.as_str()
}

/// Text with one spelling for each accented letter and line end, which a reader cannot tell apart.
fn plain(text: &str) -> String {
    ComposingNormalizer::new_nfc().normalize(text).replace("\r\n", "\n")
}

fn compare(expected: &Json, found: &Json, path: &str, misses: &mut Vec<String>) {
    // Text is held against a cited fact's claim.
    let text = found.get("claim").unwrap_or(found);
    let (is_met, found) = match (expected, found, words(expected)) {
        (_, _, Some(words)) => {
            let holds =
                |text: &str| plain(text).to_lowercase().contains(&plain(words).to_lowercase());
            (text.as_str().is_some_and(holds), text)
        }
        (Json::String(expected), ..) => {
            (text.as_str().is_some_and(|text| plain(text.trim()) == plain(expected.trim())), text)
        }
        (Json::Object(fields), Json::Object(_), _) => {
            let field =
                |(key, value)| compare(value, &found[key], &format!("{path}.{key}"), misses);
            return fields.iter().for_each(field);
        }
        (Json::Array(items), Json::Array(others), _) if items.len() == others.len() => {
            let item = |(at, item)| compare(item, &others[at], &format!("{path}[{at}]"), misses);
            return items.iter().enumerate().for_each(item);
        }
        (Json::Number(a), Json::Number(b), _) if a.is_f64() || b.is_f64() => {
            // Sums of floats differ in their last bits.
            let near = |(a, b): (f64, f64)| (a - b).abs() <= a.abs() * 1e-12;
            (a.as_f64().zip(b.as_f64()).is_some_and(near), found)
        }
        _ => (expected == found, found),
    };
    if !is_met {
        misses.push(format!("{path}: expected {expected}, got {found}"));
    }
}
