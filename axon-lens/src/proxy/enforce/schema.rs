//! Reads the schema in the header, and refuses one that would not be enforced in full.

use percent_encoding::percent_decode;
use serde_json::Value;

use crate::proxy::reply::items;

/// The keywords that constrain a value, but which the decoder does not check.
const UNCHECKED: [&str; 15] = [
    "contains",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "if",
    "maxProperties",
    "minProperties",
    "multipleOf",
    "not",
    "pattern",
    "patternProperties",
    "propertyNames",
    "unevaluatedItems",
    "unevaluatedProperties",
    "uniqueItems",
];
const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

/// Takes JSON, or JSON that is URL-encoded. An error ends the sentence "The header…".
pub fn read(header: &[u8]) -> Result<Value, String> {
    let json =
        if header.starts_with(b"%") { percent_decode(header).collect() } else { header.to_vec() };
    let schema: Value =
        serde_json::from_slice(&json).map_err(|error| format!("is not JSON: {error}"))?;
    let (mut targets, mut done) = (vec![&schema], 0);
    while let Some(&target) = targets.get(done) {
        check(target, &schema, &mut targets)?;
        done += 1;
    }
    Ok(schema)
}

/// Adds what each `$ref` leads to, which may lie under any keyword, to `targets`.
fn check<'a>(schema: &Value, root: &'a Value, targets: &mut Vec<&'a Value>) -> Result<(), String> {
    let keywords = match schema {
        Value::Object(keywords) => keywords,
        Value::Bool(_) => return Ok(()),
        _ => return Err(format!("has {schema} where a schema must be")),
    };
    let is_type = |name: &Value| TYPES.iter().any(|known| name == known);
    for (keyword, value) in keywords {
        let is_sound = match keyword.as_str() {
            "type" => is_type(value) || value.is_array() && items(value).iter().all(is_type),
            "required" | "enum" => value.is_array(),
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
            "minLength" | "maxLength" | "minItems" | "maxItems" => value.is_u64(),
            "$ref" => {
                let target = value.as_str().and_then(|path| root.pointer(path.strip_prefix('#')?));
                let is_new =
                    |target: &&Value| !targets.iter().any(|known| std::ptr::eq(*known, *target));
                targets.extend(target.filter(is_new));
                target.is_some()
            }
            "properties" | "$defs" | "definitions" => {
                value
                    .as_object()
                    .into_iter()
                    .flatten()
                    .try_for_each(|(_, inner)| check(inner, root, targets))?;
                value.is_object()
            }
            "items" | "prefixItems" | "allOf" | "anyOf" | "oneOf" if value.is_array() => {
                items(value).iter().try_for_each(|inner| check(inner, root, targets))?;
                true
            }
            "prefixItems" | "allOf" | "anyOf" | "oneOf" => false,
            "items" | "additionalItems" | "additionalProperties" => {
                check(value, root, targets).map(|()| true)?
            }
            name if UNCHECKED.contains(&name) => {
                return Err(format!("uses `{name}`, which the proxy cannot enforce"));
            }
            _ => true,
        };
        if !is_sound {
            return Err(format!("has {value} for `{keyword}`, which is not valid"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_reference_leads_to_is_checked_wherever_it_lies() {
        let hidden = br##"{"$ref": "#/components/a", "components": {"a": {"pattern": "^a"}}}"##;
        assert!(read(hidden).unwrap_err().contains("`pattern`"));
        assert!(read(br##"{"type": "array", "items": {"$ref": "#"}}"##).is_ok());
    }
}
