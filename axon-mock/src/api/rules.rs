//! Rules that several APIs share.

use base64::Engine;
use serde_json::Value as Json;

use super::{Checked, Kind, Rejection};
use crate::Request;

pub(super) fn require(holds: bool, message: impl Into<String>) -> Checked {
    if holds { Ok(()) } else { Err(Rejection { kind: Kind::Invalid, message: message.into() }) }
}

pub(super) fn path(request: &Request, expected: &str) -> Checked {
    if request.path.split('?').next() == Some(expected) {
        return Ok(());
    }
    Err(Rejection { kind: Kind::NotFound, message: format!("{} was not found", request.path) })
}

/// The object, if there is one, has only these members, none of them null. A name that ends in `!`
/// must be there.
pub(super) fn members(object: &Json, names: &str) -> Checked {
    if object.is_null() {
        return Ok(());
    }
    require(object.is_object(), format!("expected an object with {names}"))?;
    for (name, value) in object.as_object().into_iter().flatten() {
        let known = names.split_whitespace().any(|known| known.trim_end_matches('!') == name);
        require(known, format!("{name}: Extra inputs are not permitted"))?;
        require(!value.is_null(), format!("{name}: may not be null"))?;
    }
    (names.split_whitespace().filter_map(|name| name.strip_suffix('!')))
        .try_for_each(|name| require(object.get(name).is_some(), format!("{name}: Field required")))
}

/// The member, if it is there, is one of these words.
pub(super) fn word(object: &Json, name: &str, words: &str) -> Checked {
    let value = &object[name];
    let known = value.is_null() || words.split_whitespace().any(|word| value == word);
    require(known, format!("Unsupported value: '{name}' does not support {value} with this model."))
}

pub(super) fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn base64(data: Option<&str>) -> Checked {
    let decoded = data.and_then(|data| base64::engine::general_purpose::STANDARD.decode(data).ok());
    require(decoded.is_some_and(|bytes| !bytes.is_empty()), "invalid base64 data")
}

pub(super) fn data_url(url: &Json) -> Checked {
    base64(url.as_str().and_then(|url| Some(url.strip_prefix("data:")?.split_once(";base64,")?.1)))
}

/// Every call has one result, and every result a call.
pub(super) fn answered<'a>(
    calls: impl Iterator<Item = &'a Json>,
    results: impl Iterator<Item = &'a Json>,
) -> Checked {
    require(calls.eq(results), "each tool call must be followed by its result")
}

pub(super) fn tool(tool: &Json, parameters: &str) -> Checked {
    let name = tool["name"].as_str().unwrap_or_default();
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    require(
        plain && (1..=64).contains(&name.len()),
        "a tool's name must match ^[a-zA-Z0-9_-]{1,64}$",
    )?;
    require(tool[parameters]["type"] == "object", "a tool's parameters must be an object")
}

/// A schema and all the schemas within it.
pub(super) fn schemas(schema: &Json) -> Vec<&Json> {
    let named = ["properties", "$defs"].iter().filter_map(|name| schema[name].as_object());
    let inner = (named.flat_map(|members| members.values()))
        .chain(list(&schema["anyOf"]))
        .chain([&schema["items"], &schema["additionalProperties"]]);
    inner.filter(|inner| inner.is_object()).flat_map(schemas).chain([schema]).collect()
}

/// The schema uses only the keywords of structure and these, and no reference has siblings.
pub(super) fn keywords(schema: &Json, more: &str) -> Checked {
    let known = format!(
        "type properties required additionalProperties items anyOf enum description $ref $defs {more}"
    );
    for node in schemas(schema) {
        members(node, &known).map_err(|rejection| invalid_schema(&rejection.message))?;
        if node.get("$ref").is_some() {
            members(node, "$ref").map_err(|_| invalid_schema("$ref cannot have keywords"))?;
        }
    }
    Ok(())
}

/// Every value has a type, and every object a fixed set of fields.
pub(super) fn closed(schema: &Json) -> Checked {
    for node in schemas(schema) {
        if !["type", "anyOf", "$ref"].iter().any(|name| node.get(name).is_some()) {
            return Err(invalid_schema("a schema must have a 'type' key"));
        }
        if node["type"] == "object" && node["additionalProperties"] != false {
            return Err(invalid_schema("'additionalProperties' must be supplied and be false"));
        }
    }
    Ok(())
}

pub(super) fn optional_fields(schema: &Json) -> usize {
    let optional = |node: &&Json| {
        let fields = node["properties"].as_object().into_iter().flatten();
        fields.filter(|(name, _)| !list(&node["required"]).iter().any(|r| r == *name)).count()
    };
    schemas(schema).iter().map(optional).sum()
}

/// OpenAI's `{name, schema, strict}`.
pub(super) fn openai_format(format: &Json) -> Checked {
    if format["strict"] != true {
        return Ok(());
    }
    let schema = &format["schema"];
    keywords(schema, "const title pattern format minimum maximum multipleOf minItems maxItems")?;
    closed(schema)?;
    if schema["type"] != "object" || optional_fields(schema) > 0 {
        return Err(invalid_schema("'required' must include every key in properties"));
    }
    Ok(())
}

pub(super) fn no_recursion(schema: &Json) -> Checked {
    fn loops<'a>(node: &'a Json, root: &'a Json, path: &[&'a str]) -> bool {
        schemas(node).iter().filter_map(|node| node["$ref"].as_str()).any(|reference| {
            let target = root.pointer(reference.trim_start_matches('#')).unwrap_or(&Json::Null);
            path.contains(&reference) || loops(target, root, &[path, &[reference]].concat())
        })
    }
    if loops(schema, schema, &[]) { Err(invalid_schema("circular reference")) } else { Ok(()) }
}

pub(super) fn invalid_schema(why: &str) -> Rejection {
    Rejection { kind: Kind::Invalid, message: format!("Invalid schema: {why}") }
}
