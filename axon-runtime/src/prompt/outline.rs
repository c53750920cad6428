//! A schema as a prompt shows it: shorter than JSON Schema, and easier for a model to follow.

use std::fmt::Write;

use serde_json::Value as Json;

use super::schema::fact;
use crate::model::QUOTE_KEYWORD;

pub(crate) const QUOTE_HINT: &str = "exact quote";
/// Told only that a claim is a string, a small model fills it with a label or with anything at all.
pub(crate) const CLAIM_HINT: &str = "the answer that the quote gives";

pub(crate) fn outline(schema: &Json) -> String {
    let mut text = String::new();
    write_type(&mut text, schema, 0);
    for (name, def) in schema["$defs"].as_object().into_iter().flatten() {
        let _ = write!(text, "\n{name} is ");
        write_type(&mut text, def, 0);
        write_comment(&mut text, def);
    }
    text
}

fn write_type(text: &mut String, schema: &Json, depth: usize) {
    let mut write_choices = |choices: Vec<Json>| {
        for (index, choice) in choices.iter().enumerate() {
            text.push_str(if index == 0 { "" } else { " or " });
            write_type(text, choice, depth);
        }
    };
    let with = |key: &str, value: &Json| {
        let mut one = schema.clone();
        one[key] = value.clone();
        one
    };
    if let Some(choices) = ["anyOf", "oneOf", "allOf"].iter().find_map(|k| schema[k].as_array()) {
        return write_choices(choices.clone());
    }
    if let (Some(kinds), None) = (schema["type"].as_array(), schema.get("enum")) {
        return write_choices(kinds.iter().map(|kind| with("type", kind)).collect());
    }
    if let Some(target) = schema["$ref"].as_str() {
        return text.push_str(target.rsplit('/').next().unwrap_or(target));
    }
    let constant = schema.get("const").map(std::slice::from_ref);
    if let Some(words) = constant.or_else(|| Some(schema["enum"].as_array()?)) {
        return text.push_str(&words.iter().map(Json::to_string).collect::<Vec<_>>().join(" or "));
    }
    match schema["type"].as_str() {
        Some("object") if schema["properties"] == fact()["properties"] => {
            let _ = write!(text, r#"{{"quote": {QUOTE_HINT}, "claim": {CLAIM_HINT}}}"#);
        }
        Some("object") => write_object(text, schema, depth),
        Some("array") => {
            text.push('[');
            for item in schema["prefixItems"].as_array().into_iter().flatten() {
                write_type(text, item, depth);
                text.push_str(", ");
            }
            if let Some(items) = schema.get("items") {
                write_type(text, items, depth);
                text.push_str(", ...");
            }
            text.push(']');
        }
        Some("string") if schema[QUOTE_KEYWORD] == true => text.push_str(QUOTE_HINT),
        Some(kind) => {
            text.push_str(kind);
            let _ = match (schema.get("minimum"), schema.get("maximum")) {
                (Some(low), Some(high)) => write!(text, " from {low} to {high}"),
                (Some(low), None) => write!(text, " of {low} or more"),
                (None, Some(high)) => write!(text, " of {high} or less"),
                (None, None) => Ok(()),
            };
        }
        None => text.push_str("any JSON"),
    }
}

fn write_object(text: &mut String, schema: &Json, depth: usize) {
    let Some(fields) = schema["properties"].as_object() else {
        text.push_str("{\"any key\": ");
        write_type(text, &schema["additionalProperties"], depth);
        return text.push_str(", ...}");
    };
    let is_plain = |field: &Json| field["type"] == "string" && comments(field).is_empty();
    let on_one_line = fields.len() <= 3 && fields.values().all(is_plain);
    let break_line = |text: &mut String, depth: usize| {
        if !on_one_line {
            text.push('\n');
            text.push_str(&"  ".repeat(depth));
        }
    };
    text.push('{');
    for (index, (name, field)) in fields.iter().enumerate() {
        text.push_str(if on_one_line && index > 0 { " " } else { "" });
        break_line(text, depth + 1);
        let _ = write!(text, "{}: ", Json::from(name.as_str()));
        write_type(text, field, depth + 1);
        text.push_str(if index + 1 < fields.len() { "," } else { "" });
        write_comment(text, field);
    }
    break_line(text, depth);
    text.push('}');
}

fn write_comment(text: &mut String, schema: &Json) {
    let comments = comments(schema);
    if !comments.is_empty() {
        text.push_str(" //");
        for word in comments.iter().flat_map(|comment| comment.split_whitespace()) {
            text.push(' ');
            text.push_str(word);
        }
    }
}

/// The descriptions of a schema, and of the items and choices that have no line of their own.
fn comments(schema: &Json) -> Vec<&str> {
    let choices = ["anyOf", "oneOf"].iter().filter_map(|key| schema[key].as_array()).flatten();
    let inner = choices.chain(schema.get("items")).flat_map(comments);
    schema["description"].as_str().into_iter().chain(inner).collect()
}
