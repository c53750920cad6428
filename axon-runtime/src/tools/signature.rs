//! A tool's parameters: how a model sees them, and how arguments are held against them.

use std::sync::Arc;

use axon_core::eval::Violation;
use axon_core::ir::{Field, TypeKind};
use axon_core::value::Value;
use serde_json::{Map, Value as Json, json};

use super::{Declaration, ToolInfo};
use crate::check::admit::{Origin, Reader};
use crate::check::evidence::Evidence;
use crate::check::rules::{self, Sentence};
use crate::decode::Shape;
use crate::model::{Schema, ToolSpec};
use crate::program::Module;
use crate::prompt::schema::{Form, ValueSchema, described, object, string};

pub(crate) type Arguments = Map<String, Json>;

pub(crate) struct Signature {
    pub spec: Arc<ToolSpec>,
    shape: Shape,
    /// Whether it takes one text only because nobody said otherwise.
    is_assumed: bool,
}

impl Signature {
    /// The declared parameters, else the implementation's own, else one text.
    pub fn new(module: &Module, tool: &Declaration, info: &ToolInfo) -> Self {
        let schema = match (&tool.parameters, &info.parameters) {
            (Some(fields), _) => declared_schema(module, fields),
            (None, Some(own)) => own.clone(),
            (None, None) => object([("input", string())]),
        };
        let description = if tool.doc.is_empty() { &*info.description } else { &tool.doc };
        let (name, description) = (tool.name.to_string(), description.to_owned());
        let shape = Shape::new(&schema);
        Self {
            spec: Arc::new(ToolSpec { name, description, parameters: Schema::new(schema) }),
            shape,
            is_assumed: tool.parameters.is_none() && info.parameters.is_none(),
        }
    }

    /// The arguments of a `use`. Where no parameters are declared, its text goes to the first that
    /// the implementation needs.
    pub fn of_use(
        &self,
        tool: &Declaration,
        values: &[Value],
    ) -> Result<Arguments, Vec<Violation>> {
        if let Some(fields) = &tool.parameters {
            return Ok(by_name(fields, values));
        }
        let mut given = Map::new();
        if let Some(text) = values.first() {
            let needed = self.spec.parameters.json()["required"][0].as_str();
            let name = needed.or(self.names().next());
            let name = name.ok_or_else(|| vec![Violation::new("", "it takes no argument")])?;
            given.insert(name.into(), text.to_json());
        }
        if self.is_assumed {
            return Ok(given);
        }
        let decoded = self.shape.conform(given.into()).map_err(|why| why.violations())?;
        Ok(self.in_order(decoded.value))
    }

    /// The arguments that a model wrote, and the sentence rules that they have yet to pass.
    pub fn of_model(
        &self,
        module: &Module,
        tool: &Declaration,
        written: &str,
        evidence: &Evidence,
    ) -> Result<(Arguments, Vec<Sentence>), Vec<Violation>> {
        let written = if written.trim().is_empty() { "{}" } else { written };
        let decoded = self.shape.decode(written).map_err(|why| why.violations())?;
        let arguments = self.in_order(decoded.value);
        let Some(fields) = &tool.parameters else { return Ok((arguments, Vec::new())) };

        let (mut values, mut violations, mut sentences) = (Vec::new(), Vec::new(), Vec::new());
        let mut reader = Reader::new(&module.ir, Some(evidence));
        for (field, json) in fields.iter().zip(arguments.into_values()) {
            let broken = match reader.read(&json.into(), field.ty, Origin::default()) {
                Ok(value) => {
                    let found = rules::check(module, &value, field.ty);
                    sentences.extend(found.sentences);
                    values.push(value);
                    found.violations
                }
                Err(broken) => broken,
            };
            violations
                .extend(broken.iter().map(|why| Violation::new(&*field.name, why.to_string())));
        }
        if violations.is_empty() {
            Ok((by_name(fields, &values), sentences))
        } else {
            Err(violations)
        }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let properties = self.spec.parameters.json()["properties"].as_object();
        properties.into_iter().flat_map(Map::keys).map(String::as_str)
    }

    /// With a null for each absent parameter, so that a position always means the same one.
    fn in_order(&self, given: Json) -> Arguments {
        let mut all: Arguments = self.names().map(|name| (name.to_owned(), Json::Null)).collect();
        if let Json::Object(given) = given {
            all.extend(given);
        }
        all
    }
}

fn by_name(fields: &[Field], values: &[Value]) -> Arguments {
    fields
        .iter()
        .zip(values)
        .map(|(field, value)| (field.name.to_string(), value.to_json()))
        .collect()
}

fn declared_schema(module: &Module, fields: &[Field]) -> Json {
    let mut all = ValueSchema::default();
    let mut schema = object(fields.iter().map(|field| {
        let one = ValueSchema::new(module, field.ty, Form::default());
        all.defs.extend(one.defs);
        (&*field.name, described(one.json, &field.doc))
    }));
    let needed =
        fields.iter().filter(|field| !matches!(module.ir[field.ty].kind, TypeKind::Optional(_)));
    schema["required"] = needed.map(|field| json!(field.name)).collect();
    all.rooted(schema)
}
