//! Each provider's dialect of JSON Schema.
//!
//! A translation never changes the shape of a reply. It may drop a constraint, which the executor
//! checks anyway, or ask for a `null` where a field could have been left out.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::marker::PhantomData;
use std::sync::Arc;

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value as Json, json};

use crate::model::{QUOTE_KEYWORD, Schema};

/// What a dialect can say. The defaults are the most that any can.
pub(super) trait Dialect: Send + Sync + 'static {
    /// The keywords that it takes beyond those of structure.
    const CONSTRAINTS: &[&str] = &["minimum", "maximum", "minItems", "maxItems"];
    const RECURSION: bool = true;
    const MOST: Counts = Counts::UNLIMITED;
}

/// The sizes that providers limit.
#[derive(Default)]
pub(super) struct Counts {
    /// Maps, and values of no type.
    pub open: usize,
    pub optional_fields: usize,
    pub unions: usize,
    pub fields: usize,
    pub enum_values: usize,
    pub depth: usize,
}

impl Counts {
    pub const UNLIMITED: Self = Self {
        open: usize::MAX,
        optional_fields: usize::MAX,
        unions: usize::MAX,
        fields: usize::MAX,
        enum_values: usize::MAX,
        depth: usize::MAX,
    };

    const STRICT: Self = Self {
        open: 0,
        optional_fields: 0,
        fields: 5000,
        enum_values: 1000,
        depth: 10,
        ..Self::UNLIMITED
    };

    fn within(&self, most: &Self) -> bool {
        self.open <= most.open
            && self.optional_fields <= most.optional_fields
            && self.unions <= most.unions
            && self.fields <= most.fields
            && self.enum_values <= most.enum_values
            && self.depth <= most.depth
    }
}

/// A schema, ready to send.
pub(super) struct Translated {
    pub json: Box<RawValue>,
    pub hash: u64,
    /// Whether it keeps to the rules of OpenAI's strict mode.
    pub strict: bool,
}

impl Translated {
    fn new(schema: &Json, strict: bool) -> Option<Arc<Self>> {
        let json = to_raw_value(schema).ok()?;
        let mut hasher = DefaultHasher::new();
        json.get().hash(&mut hasher);
        Some(Arc::new(Self { json, hash: hasher.finish(), strict }))
    }
}

/// The schema in a dialect, if that can say it.
pub(super) fn translate<D: Dialect>(schema: &Schema) -> Option<Arc<Translated>> {
    struct Cached<D>(Option<Arc<Translated>>, PhantomData<D>);
    let make = |json: &Json| {
        let is_sayable = D::RECURSION || !is_recursive(json);
        Cached::<D>(
            is_sayable.then(|| rewrite(json, D::CONSTRAINTS, &D::MOST)).flatten(),
            PhantomData,
        )
    };
    schema.derived(make).0.clone()
}

/// A tool's parameters. No provider enforces them, so each takes any schema; but Ollama forgets
/// references, so small ones are written out.
pub(super) fn parameters(schema: &Schema) -> Option<Arc<Translated>> {
    struct Cached(Option<Arc<Translated>>);
    let make = |json: &Json| {
        let mut plain = json.clone();
        let mut budget = if is_recursive(json) { 0 } else { 64 };
        write_out(&mut plain, &json["$defs"], &mut budget);
        Cached(Translated::new(&plain, false))
    };
    schema.derived(make).0.clone()
}

fn write_out(node: &mut Json, definitions: &Json, budget: &mut usize) {
    match node {
        Json::Array(items) => {
            items.iter_mut().for_each(|item| write_out(item, definitions, budget))
        }
        Json::Object(map) => {
            while *budget > 0
                && let Some(name) = map.get("$ref").and_then(definition_name)
                && let Some(Json::Object(target)) = definitions.get(name)
            {
                *budget -= 1;
                map.shift_remove("$ref");
                for (key, value) in target {
                    map.entry(key).or_insert_with(|| value.clone());
                }
            }
            map.shift_remove(QUOTE_KEYWORD);
            map.values_mut().for_each(|value| write_out(value, definitions, budget));
        }
        _ => {}
    }
}

fn rewrite(schema: &Json, constraints: &[&str], most: &Counts) -> Option<Arc<Translated>> {
    let mut counts = Counts::default();
    let rewritten = rewrite_node(schema, constraints, 0, &mut counts)?;
    Translated::new(&rewritten, counts.within(&Counts::STRICT)).filter(|_| counts.within(most))
}

fn rewrite_node(
    node: &Json,
    constraints: &[&str],
    depth: usize,
    counts: &mut Counts,
) -> Option<Json> {
    let Some(source) = node.as_object() else {
        counts.open += 1;
        return Some(json!({}));
    };
    if let Some(reference) = source.get("$ref") {
        return Some(json!({ "$ref": reference }));
    }
    let mut out = Map::new();
    for (keyword, value) in source {
        let (keyword, value) = match keyword.as_str() {
            "properties" | "$defs" => {
                let depth = if keyword == "$defs" { 0 } else { depth + 1 };
                let members = (value.as_object()?.iter()).map(|(name, member)| {
                    Some((name, rewrite_node(member, constraints, depth, counts)?))
                });
                (keyword.as_str(), members.collect::<Option<Json>>()?)
            }
            "anyOf" | "oneOf" => {
                counts.unions += 1;
                let choices = value.as_array()?.iter();
                let choices =
                    choices.map(|choice| rewrite_node(choice, constraints, depth, counts));
                ("anyOf", choices.collect::<Option<Json>>()?)
            }
            "additionalProperties" if *value == false => (keyword.as_str(), value.clone()),
            "items" | "additionalProperties" => {
                counts.open += usize::from(keyword != "items");
                (keyword.as_str(), rewrite_node(value, constraints, depth + 1, counts)?)
            }
            "allOf" | "not" | "if" | "prefixItems" | "patternProperties" => return None,
            "const" => ("enum", json!([value])),
            "type" if source.contains_key("anyOf") || source.contains_key("oneOf") => continue,
            "type" | "enum" | "required" | "description" => (keyword.as_str(), value.clone()),
            "format" if !is_common_format(value) => continue,
            known if constraints.contains(&known) => (known, value.clone()),
            _ => continue,
        };
        out.insert(keyword.to_owned(), value);
    }
    counts.depth = counts.depth.max(depth);
    counts.unions += usize::from(node["type"].is_array());
    if let Some(Json::Array(values)) = out.get("enum") {
        counts.enum_values += values.len();
        if values.iter().all(Json::is_string) {
            out.entry("type").or_insert(json!("string"));
        }
    }
    close_object(&mut out, counts);
    let open = match out.get("type").and_then(Json::as_str) {
        Some("object") => !out.contains_key("properties"),
        Some("array") => !out.contains_key("items"),
        _ => !["type", "anyOf", "enum"].iter().any(|keyword| out.contains_key(*keyword)),
    };
    counts.open += usize::from(open);
    Some(Json::Object(out))
}

/// Requires each field that may be null. Providers write required fields first, so this also keeps
/// the evidence ahead of the answer.
fn close_object(object: &mut Map<String, Json>, counts: &mut Counts) {
    let Some(Json::Object(fields)) = object.get("properties") else { return };
    let listed = object.get("required").and_then(Json::as_array).into_iter().flatten();
    let listed: HashSet<&str> = listed.filter_map(Json::as_str).collect();
    let required: Vec<&str> = (fields.iter())
        .filter(|(name, field)| listed.contains(name.as_str()) || is_nullable(field))
        .map(|(name, _)| name.as_str())
        .collect();
    counts.fields += fields.len();
    counts.optional_fields += fields.len() - required.len();
    let required = Json::from(required);
    object.insert("required".to_owned(), required);
    object.entry("additionalProperties").or_insert(Json::Bool(false));
}

fn is_nullable(schema: &Json) -> bool {
    let list = |keyword| schema[keyword].as_array().into_iter().flatten();
    schema["type"] == "null"
        || list("type").any(|name| name == "null")
        || list("anyOf").any(is_nullable)
}

fn is_common_format(format: &Json) -> bool {
    ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"]
        .iter()
        .any(|common| format == common)
}

fn definition_name(reference: &Json) -> Option<&str> {
    reference.as_str()?.strip_prefix("#/$defs/")
}

fn is_recursive(schema: &Json) -> bool {
    /// `finished` holds each definition that was entered, and whether it has been left.
    fn loops<'a>(node: &'a Json, root: &'a Json, finished: &mut HashMap<&'a str, bool>) -> bool {
        if node["$ref"] == "#" {
            return true;
        }
        if let Some(name) = definition_name(&node["$ref"]) {
            if let Some(&finished) = finished.get(name) {
                return !finished;
            }
            finished.insert(name, false);
            let found = loops(&root["$defs"][name], root, finished);
            finished.insert(name, true);
            return found;
        }
        match node {
            Json::Array(items) => items.iter().any(|item| loops(item, root, finished)),
            Json::Object(map) => map.values().any(|value| loops(value, root, finished)),
            _ => false,
        }
    }
    loops(schema, schema, &mut HashMap::new())
}
