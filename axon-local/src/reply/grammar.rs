//! The grammar of a reply, in llguidance's dialect of Lark.
//!
//! Objects, lists and quotes are written out here, so that every key comes in a fixed order with fixed
//! spacing and is forced. Strings, numbers and anything unusual are left to llguidance's `%json`.

use std::collections::{HashMap, HashSet};

use axon_runtime::model::{ModelRequest, QUOTE_KEYWORD, ToolSpec};
use serde_json::{Map, Value as Json, json};

use super::quotes;
use crate::chat::{CALL_END, CALL_START};

/// What a request allows its reply to be.
pub struct Grammar {
    pub lark: String,
    /// The keys under which a quote, or a list of them, is written.
    pub quote_keys: HashSet<String>,
    /// Whether the reply may be a call of a tool.
    pub may_call: bool,
}

impl Grammar {
    pub fn new(request: &ModelRequest) -> Self {
        let tools = if request.tools_spent { &[][..] } else { &request.tools };
        let root = request.output_schema.as_ref().map(|schema| schema.json());
        let mut rules = Rules { root: root.unwrap_or(&Json::Null), ..Rules::default() };
        let mut replies = vec![match root {
            Some(root) => rules.envelope(root),
            None if tools.is_empty() => "/(?s:.*)/".to_owned(),
            None => {
                let call = literal(CALL_START);
                rules.lark += &format!("TEXT: /(?s:.+)/ & ~({call} /(?s:.*)/)\n");
                "TEXT".to_owned()
            }
        }];
        replies.extend(tools.iter().map(|tool| rules.call(tool)));
        if rules.has_quotes {
            rules.lark += &quotes::rule(&request.quotable);
        }
        Self {
            lark: format!("start: {}\n{}", replies.join(" | "), rules.lark),
            quote_keys: rules.quote_keys,
            may_call: !tools.is_empty(),
        }
    }
}

/// The rules so far. Each method gives an expression that can stand in a rule.
#[derive(Default)]
struct Rules<'a> {
    root: &'a Json,
    lark: String,
    /// The rule for each `$ref` and `%json`.
    named: HashMap<String, String>,
    has_quotes: bool,
    quote_keys: HashSet<String>,
}

impl Rules<'_> {
    /// The reply's object, which never has both a value and a reason for declining.
    fn envelope(&mut self, schema: &Json) -> String {
        let keys = ["value", "declined"];
        let fields = schema["properties"].as_object();
        let Some(fields) = fields.filter(|fields| keys.iter().all(|key| fields.contains_key(*key)))
        else {
            return self.value(schema);
        };
        let without = |key| {
            let mut fields = fields.clone();
            fields[key] = json!({ "type": "null" });
            self.object(&fields)
        };
        keys.map(without).join(" | ")
    }

    fn call(&mut self, tool: &ToolSpec) -> String {
        let start = literal(CALL_START);
        let name = literal(&format!("{{\"name\": {}, \"arguments\": ", json!(tool.name)));
        // Optional arguments stay optional: a tool may act on whatever it is given.
        let arguments = self.by_llguidance(tool.parameters.json().clone());
        format!("{start} {name} {arguments} \"}}\" {}", literal(CALL_END))
    }

    fn value(&mut self, schema: &Json) -> String {
        if schema[QUOTE_KEYWORD] == true {
            self.has_quotes = true;
            return quotes::RULE.to_owned();
        }
        if let Some(reference) = schema["$ref"].as_str()
            && let Some(target) = reference.strip_prefix('#').and_then(|at| self.root.pointer(at))
        {
            return self.rule(reference, |rules| rules.value(target));
        }
        if let Some(options) = schema["anyOf"].as_array() {
            let options: Vec<_> = options.iter().map(|option| self.value(option)).collect();
            return format!("({})", options.join(" | "));
        }
        if let Some(options) = schema["enum"].as_array() {
            let options: Vec<_> = options.iter().map(|one| literal(&one.to_string())).collect();
            return format!("({})", options.join(" | "));
        }
        match (schema["type"].as_str(), schema["properties"].as_object()) {
            (Some("null"), _) => literal("null"),
            (Some("object"), Some(fields)) => self.object(fields),
            (Some("object"), None) if schema["additionalProperties"].is_object() => {
                let key = self.value(&json!({ "type": "string" }));
                let entry = format!("{key} \": \" {}", self.value(&schema["additionalProperties"]));
                let entries =
                    self.series(entry, &schema["minProperties"], &schema["maxProperties"]);
                format!("\"{{\" {entries} \"}}\"")
            }
            (Some("array"), _) if schema["items"].is_object() => {
                let item = self.value(&schema["items"]);
                let items = self.series(item, &schema["minItems"], &schema["maxItems"]);
                format!("\"[\" {items} \"]\"")
            }
            _ => {
                let mut schema = if schema.is_object() { schema.clone() } else { json!({}) };
                if schema.to_string().contains("\"$ref\"") {
                    schema["$defs"] = self.root["$defs"].clone();
                }
                self.by_llguidance(schema)
            }
        }
    }

    fn object(&mut self, fields: &Map<String, Json>) -> String {
        let mut ordered: Vec<_> = fields.iter().collect();
        if fields.keys().eq(["quote", "claim"]) && holds_quotes(&fields["quote"]) {
            // The quote is looked up once there is a claim: see `support`.
            ordered.reverse();
        }
        let mut entries = Vec::new();
        for (key, schema) in ordered {
            if holds_quotes(schema) {
                self.quote_keys.insert(key.clone());
            }
            let key = literal(&json!(key).to_string());
            entries.push(format!("{key} \": \" {}", self.value(schema)));
        }
        format!("\"{{\" {} \"}}\"", entries.join(" \", \" "))
    }

    /// Items with commas between them.
    fn series(&mut self, item: String, least: &Json, most: &Json) -> String {
        let item = self.rule(&item, |_| item.clone());
        let (least, most) = (least.as_u64().unwrap_or(0), most.as_u64());
        let more = match most {
            Some(0) => return String::new(),
            Some(1) => String::new(),
            Some(most) => format!("(\", \" {item}){{{},{}}}", least.saturating_sub(1), most - 1),
            None => format!("(\", \" {item}){{{},}}", least.saturating_sub(1)),
        };
        format!("({item} {more}){}", if least == 0 { "?" } else { "" })
    }

    fn by_llguidance(&mut self, mut schema: Json) -> String {
        if let Some(keywords) = schema.as_object_mut() {
            keywords.remove("description");
            // Lenient: the executor checks whatever llguidance has no rule for.
            let options = json!({
                "item_separator": ", ",
                "key_separator": ": ",
                "whitespace_flexible": false,
                "coerce_one_of": true,
                "lenient": true,
            });
            keywords.insert("x-guidance".to_owned(), options);
        }
        let body = format!("%json {schema}");
        self.rule(&body, |_| body.clone())
    }

    /// The name of the rule for `key`. It is named before it is written, so it may refer to itself.
    fn rule(&mut self, key: &str, body: impl FnOnce(&mut Self) -> String) -> String {
        if let Some(name) = self.named.get(key) {
            return name.clone();
        }
        let name = format!("rule{}", self.named.len());
        self.named.insert(key.to_owned(), name.clone());
        let body = body(self);
        self.lark += &format!("{name}: {body}\n");
        name
    }
}

fn literal(text: &str) -> String {
    json!(text).to_string()
}

fn holds_quotes(schema: &Json) -> bool {
    schema[QUOTE_KEYWORD] == true
        || schema.get("items").is_some_and(holds_quotes)
        || schema["anyOf"].as_array().is_some_and(|options| options.iter().any(holds_quotes))
}
