//! The JSON Schema in which a model writes a value of a type.

use std::collections::HashMap;

use axon_core::ir::{Field, Rule, Str, TextKind, TypeId, TypeKind};
use serde_json::{Map, Value as Json, json};

use crate::model::QUOTE_KEYWORD;
use crate::program::Module;

/// What, besides its type, decides the form of a value.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Form<'a> {
    /// Whether each `FactualClaim` comes with a quote.
    pub needs_evidence: bool,
    /// The keys of an `EntityMap`; with none, any keys.
    pub probed: &'a [Str],
    /// The fields of the outermost record to fill; with none, all.
    pub include: &'a [Str],
}

/// The schema of a value, and the `$defs` that it refers to.
#[derive(Debug, Default)]
pub(crate) struct ValueSchema {
    pub json: Json,
    pub defs: Map<String, Json>,
    /// Whether a `CitedFact` occurs in it.
    pub has_cited_facts: bool,
    /// Whether any quote does.
    pub has_quotes: bool,
}

impl ValueSchema {
    pub fn new(module: &Module, ty: TypeId, form: Form<'_>) -> Self {
        let mut uses = HashMap::new();
        count_uses(module, ty, &mut uses);
        let mut writer = Writer { module, probed: form.probed, uses, made: Self::default() };
        let json = writer.schema(ty, form.needs_evidence, form.include);
        Self { json, ..writer.made }
    }

    /// A whole schema with this root, which may refer to the definitions.
    pub fn rooted(&self, mut root: Json) -> Json {
        if !self.defs.is_empty() {
            root["$defs"] = self.defs.clone().into();
        }
        root
    }
}

/// An object that has all of these properties and no others.
pub(crate) fn object<K: Into<String>>(properties: impl IntoIterator<Item = (K, Json)>) -> Json {
    let properties: Map<_, _> = properties.into_iter().map(|(k, v)| (k.into(), v)).collect();
    let required: Vec<_> = properties.keys().cloned().collect();
    json!({
        "type": "object", "properties": properties, "required": required,
        "additionalProperties": false,
    })
}

pub(crate) fn list(items: Json) -> Json {
    json!({ "type": "array", "items": items })
}

pub(crate) fn string() -> Json {
    json!({ "type": "string" })
}

pub(crate) fn quote() -> Json {
    json!({ "type": "string", QUOTE_KEYWORD: true })
}

/// The quote comes first, so that the claim is written with the evidence in view.
pub(super) fn fact() -> Json {
    object([("quote", quote()), ("claim", string())])
}

pub(crate) fn nullable(schema: Json) -> Json {
    let nothing = json!({ "type": "null" });
    match schema["anyOf"].as_array() {
        Some(choices) if choices.contains(&nothing) => schema,
        _ => json!({ "anyOf": [schema, nothing] }),
    }
}

/// Adds to the front of a schema's description.
pub(crate) fn described(mut schema: Json, description: &str) -> Json {
    if let (Some(fields), false) = (schema.as_object_mut(), description.is_empty()) {
        let whole = match fields.get("description").and_then(Json::as_str) {
            Some(known) => format!("{description} {known}"),
            None => description.to_owned(),
        };
        fields.insert("description".into(), whole.into());
    }
    schema
}

fn count_uses(module: &Module, ty: TypeId, uses: &mut HashMap<TypeId, u32>) {
    match &module.ir[ty].kind {
        TypeKind::List(inner) | TypeKind::Optional(inner) | TypeKind::Uncertain(inner) => {
            count_uses(module, *inner, uses);
        }
        TypeKind::Record(fields) => {
            let count = uses.entry(ty).and_modify(|count| *count += 1).or_insert(1);
            if *count == 1 {
                fields.iter().for_each(|field| count_uses(module, field.ty, uses));
            }
        }
        _ => {}
    }
}

struct Writer<'a> {
    module: &'a Module,
    probed: &'a [Str],
    /// A record that occurs twice is defined once, which also ends recursion.
    uses: HashMap<TypeId, u32>,
    made: ValueSchema,
}

impl Writer<'_> {
    fn schema(&mut self, id: TypeId, evidence: bool, include: &[Str]) -> Json {
        let ty = &self.module.ir[id];
        let schema = match &ty.kind {
            TypeKind::Text(TextKind::FactualClaim) if evidence => self.fact(),
            TypeKind::Text(kind) => described(string(), text_hint(*kind)),
            TypeKind::Integer(None) => json!({ "type": "integer" }),
            TypeKind::Integer(Some((low, high))) => {
                json!({ "type": "integer", "minimum": low, "maximum": high })
            }
            TypeKind::Float(None) => json!({ "type": "number" }),
            TypeKind::Float(Some((low, high))) => {
                json!({ "type": "number", "minimum": low, "maximum": high })
            }
            TypeKind::Boolean => json!({ "type": "boolean" }),
            TypeKind::Duration => {
                described(string(), "A number and a unit (ms s m h d), as in 30d.")
            }
            TypeKind::CitedFact => {
                self.made.has_cited_facts = true;
                self.fact()
            }
            TypeKind::EntityMap if self.probed.is_empty() => {
                json!({ "type": "object", "additionalProperties": list(string()) })
            }
            TypeKind::EntityMap => object(self.probed.iter().map(|key| (&**key, list(string())))),
            TypeKind::Conversation => {
                let role = json!({ "type": "string", "enum": ["user", "assistant"] });
                list(object([("role", role), ("content", string())]))
            }
            TypeKind::List(item) => list(self.schema(*item, evidence, &[])),
            TypeKind::Optional(inner) => nullable(self.schema(*inner, evidence, include)),
            TypeKind::Uncertain(inner) => self.schema(*inner, false, include),
            TypeKind::Record(_) if self.uses[&id] > 1 && include.is_empty() => {
                return self.reference(id, evidence);
            }
            TypeKind::Record(fields) => self.record(fields, evidence, include),
            TypeKind::Enum(variants) => {
                let names: Vec<_> = variants.iter().map(|variant| &variant.name).collect();
                let documented = variants.iter().filter(|variant| !variant.doc.is_empty());
                let docs: Vec<_> = documented.map(|v| format!("{}: {}", v.name, v.doc)).collect();
                described(json!({ "type": "string", "enum": names }), &docs.join(" "))
            }
            TypeKind::Extern(_) => self.foreign(id),
        };
        described(schema, &self.description(id))
    }

    /// A type's doc comment and rules. The rules are checked; telling them saves a retry.
    fn description(&self, id: TypeId) -> String {
        let ty = &self.module.ir[id];
        let rules = ty.rules.iter().filter_map(|rule| match rule {
            Rule::Condition(condition) => Some(format!("Rule: {}", condition.source)),
            Rule::Sentence(sentence) => Some(format!("Rule: {sentence}")),
            Rule::Native(_) => None,
        });
        let own = match ty.kind {
            TypeKind::Text(TextKind::Named) if ty.doc.is_empty() => ty.name.to_string(),
            _ => ty.doc.to_string(),
        };
        let parts: Vec<_> = [own].into_iter().chain(rules).filter(|p| !p.is_empty()).collect();
        parts.join(" ")
    }

    fn fact(&mut self) -> Json {
        self.made.has_quotes = true;
        fact()
    }

    fn record(&mut self, fields: &[Field], evidence: bool, include: &[Str]) -> Json {
        let wanted = fields.iter().filter(|f| include.is_empty() || include.contains(&f.name));
        let mut required = Vec::new();
        let mut record = object(wanted.map(|field| {
            if !matches!(self.module.ir[field.ty].kind, TypeKind::Optional(_)) {
                required.push(&field.name);
            }
            (&*field.name, described(self.schema(field.ty, evidence, &[]), &field.doc))
        }));
        record["required"] = json!(required);
        record
    }

    fn reference(&mut self, id: TypeId, evidence: bool) -> Json {
        let name = self.def_name(id) + if evidence { "_quoted" } else { "" };
        if let (TypeKind::Record(fields), false) =
            (&self.module.ir[id].kind, self.made.defs.contains_key(&name))
        {
            self.made.defs.insert(name.clone(), Json::Null);
            let record = self.record(fields, evidence, &[]);
            self.made.defs[&name] = described(record, &self.description(id));
        }
        json!({ "$ref": format!("#/$defs/{name}") })
    }

    /// A name that is safe in a `$ref`, and distinct for two imported types of one name.
    fn def_name(&self, id: TypeId) -> String {
        let name = &self.module.ir[id].name;
        let is_first = self.module.ir.types[..id.0 as usize].iter().all(|ty| ty.name != *name);
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric());
        if is_first && is_plain { name.to_string() } else { format!("Type_{}", id.0) }
    }

    /// An extern type's own schema, with its definitions moved to our root.
    fn foreign(&mut self, id: TypeId) -> Json {
        let prefix = self.def_name(id);
        let mut schema = self.module.extern_schema(id).unwrap_or_default();
        let refers_to_itself = rename_references(&mut schema, &prefix);
        let Some(root) = schema.as_object_mut() else { return json!({}) };
        root.shift_remove("$schema");
        root.shift_remove("title");
        if let Some(Json::Object(defs)) = root.shift_remove("$defs") {
            let renamed = defs.into_iter().map(|(name, def)| (format!("{prefix}_{name}"), def));
            self.made.defs.extend(renamed);
        }
        if refers_to_itself {
            self.made.defs.insert(prefix, schema.clone());
        }
        schema
    }
}

/// Puts a prefix on each `$ref`, and says whether one named the root.
fn rename_references(schema: &mut Json, prefix: &str) -> bool {
    match schema {
        Json::Array(items) => items.iter_mut().fold(false, |a, v| rename_references(v, prefix) | a),
        Json::Object(fields) => fields.iter_mut().fold(false, |found, (key, value)| {
            let Some(target) = value.as_str().filter(|_| key == "$ref") else {
                return rename_references(value, prefix) | found;
            };
            let name = target.strip_prefix("#/$defs/").map(|name| format!("_{name}"));
            *value = format!("#/$defs/{prefix}{}", name.as_deref().unwrap_or_default()).into();
            found | name.is_none()
        }),
        _ => false,
    }
}

fn text_hint(kind: TextKind) -> &'static str {
    match kind {
        TextKind::String | TextKind::Document | TextKind::Chunk | TextKind::Named => "",
        TextKind::Summary => "A summary.",
        TextKind::Translation => "A translation.",
        TextKind::ReasoningChain => "Reasoning, step by step.",
        TextKind::FactualClaim => "A fact, with no opinion or guess in it.",
        TextKind::Opinion => "Your opinion.",
        TextKind::Speculation => "Your guess.",
        TextKind::Uncertainty => "What is in doubt.",
    }
}
