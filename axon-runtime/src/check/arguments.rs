//! Values that come from outside a run: their types are checked, and their text gets a place.

use std::fmt::Display;
use std::sync::Arc;

use axon_core::eval::{Path, Violation};
use axon_core::ir::{self, Program, Standing, TextKind, TypeId, TypeKind};
use axon_core::value::{Source, Text, Turn, Value};
use serde_json::Value as Json;

use super::admit::{Origin, Reader, variant};
use crate::program::Module;
use crate::{Error, ErrorKind, Failure, Inputs};

pub(crate) fn by_name(
    program: &Program,
    flow: &ir::Flow,
    inputs: &Inputs,
) -> Result<Vec<Value>, Error> {
    let fault = |what: String| {
        let names: Vec<_> = flow.params.iter().map(|param| format!("`{}`", param.name)).collect();
        let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        Error::new(ErrorKind::Input, format!("{what}; the flow takes {names}"))
    };
    if let Some((name, _)) =
        inputs.0.iter().find(|(name, _)| flow.params.iter().all(|p| p.name != *name))
    {
        return Err(fault(format!("there is no parameter `{name}`")));
    }
    let argument = |param: &ir::Field| match inputs.get(&param.name) {
        Some(value) => Ok(value.clone()),
        None if matches!(program[param.ty].kind, TypeKind::Optional(_)) => Ok(Value::Null),
        None => Err(fault(format!("the argument `{}` is missing", param.name))),
    };
    flow.params.iter().map(argument).collect()
}

pub(crate) fn from_text(module: &Module, ty: TypeId, text: Text) -> Result<Value, Error> {
    let program = &module.ir;
    match &program[ty].kind {
        TypeKind::Text(_) => Ok(text.into()),
        TypeKind::Uncertain(inner) => from_text(module, *inner, text),
        TypeKind::Optional(inner) => match (&program[*inner].kind, text.as_str().trim()) {
            (TypeKind::Text(_), _) => Ok(text.into()),
            (_, "" | "null") => Ok(Value::Null),
            _ => from_text(module, *inner, text),
        },
        TypeKind::Enum(_) | TypeKind::Duration if !text.as_str().trim_start().starts_with('"') => {
            from_json(module, ty, text.as_str().trim().into())
        }
        _ => {
            let json = serde_json::from_str(text.as_str()).map_err(|why| {
                let message = format!("expected a `{}`, as JSON: {why}", program[ty].name);
                Error::new(ErrorKind::Input, message)
            })?;
            from_json(module, ty, json)
        }
    }
}

pub(crate) fn from_json(module: &Module, ty: TypeId, json: Json) -> Result<Value, Error> {
    Reader::new(&module.ir, None).read(&json.into(), ty, Origin::default()).map_err(refused)
}

pub(crate) fn refused(violations: impl IntoIterator<Item = Violation>) -> Error {
    Error::failed(ErrorKind::Input, violations.into_iter().map(Failure::from).collect())
}

/// The text as a source of this name, unless it is part of a named one already.
pub(crate) fn place(text: Text, name: &dyn Display) -> Text {
    let (source, start) = match text.origin() {
        Some((source, _)) if !source.name.is_empty() => return text,
        Some((source, start)) => (Source::clone(source), start),
        None => (Source::default(), 0),
    };
    text.placed(Arc::new(Source { name: name.to_string(), ..source }), start)
}

/// Holds a value from the caller's code against the shape of a type.
pub(crate) struct Receiver<'a> {
    pub program: &'a Program,
    /// Whether its text may be quoted as a source.
    pub is_source: bool,
}

impl Receiver<'_> {
    /// The value as a flow holds one of this type. `name` starts the names of its texts.
    pub fn receive(&self, value: &Value, ty: TypeId, name: &str) -> Result<Value, Violation> {
        self.part(value, ty, Standing::Plain, &Path::Root(name))
    }

    fn part(
        &self,
        value: &Value,
        ty: TypeId,
        doubt: Standing,
        path: &Path<'_>,
    ) -> Result<Value, Violation> {
        let text = |text: &Text, label: Standing, path: &Path<'_>| {
            let text = text.clone().tainted(label.max(doubt));
            if self.is_source { place(text, path) } else { text }
        };
        Ok(match (&self.program[ty].kind, value) {
            (TypeKind::Optional(_), Value::Null) => Value::Null,
            (TypeKind::Optional(inner), _) => self.part(value, *inner, doubt, path)?,
            (TypeKind::Uncertain(inner), _) => {
                self.part(value, *inner, Standing::Uncertain, path)?
            }
            (TypeKind::Text(TextKind::FactualClaim), Value::Text(claim))
                if claim.standing() > doubt =>
            {
                return Err(path.violation("an opinion, a guess or a doubt is no `FactualClaim`"));
            }
            (TypeKind::Text(kind), _) if let Some(found) = value.as_text() => {
                text(found, kind.label().unwrap_or_default(), path).into()
            }
            (TypeKind::Float(_), Value::Integer(number)) => Value::Float(*number as f64),
            (TypeKind::Integer(_), Value::Integer(_))
            | (TypeKind::Float(_), Value::Float(_))
            | (TypeKind::Boolean, Value::Boolean(_))
            | (TypeKind::Duration, Value::Duration(_))
            | (TypeKind::CitedFact, Value::Cited(_)) => value.clone(),
            (TypeKind::Extern(_), Value::Extern(json, standing)) => {
                Value::Extern(json.clone(), doubt.max(*standing))
            }
            (TypeKind::Enum(variants), Value::Variant(_) | Value::Text(_)) => {
                variant(variants, &value.display()).map_err(|why| path.violation(why))?
            }
            (TypeKind::Conversation, Value::Conversation(turns)) => {
                let turn = |(index, turn): (usize, &Turn)| Turn {
                    content: text(&turn.content, Standing::Plain, &Path::Index(path, index)),
                    role: turn.role,
                };
                Value::Conversation(turns.iter().enumerate().map(turn).collect())
            }
            (TypeKind::List(item), Value::List(items)) => Value::List(
                (items.iter().enumerate())
                    .map(|(index, value)| self.part(value, *item, doubt, &Path::Index(path, index)))
                    .collect::<Result<_, _>>()?,
            ),
            (TypeKind::EntityMap, Value::Record(entries)) => {
                let entry = |(key, found): &(ir::Str, Value)| {
                    let path = Path::Field(path, key);
                    let Value::List(items) = found else { return None };
                    let one = |item: &Value| Some(text(item.as_text()?, doubt, &path).into());
                    Some((key.clone(), Value::List(items.iter().map(one).collect::<Option<_>>()?)))
                };
                let entries = entries.iter().map(entry).collect::<Option<_>>();
                Value::Record(entries.ok_or_else(|| path.violation("expected lists of text"))?)
            }
            (TypeKind::Record(fields), Value::Record(found)) => {
                if let Some((key, _)) =
                    found.iter().find(|(key, _)| fields.iter().all(|f| f.name != *key))
                {
                    return Err(Path::Field(path, key).violation("there is no such field"));
                }
                let field = |field: &ir::Field| {
                    let found = value.field(&field.name).unwrap_or(&Value::Null);
                    let path = Path::Field(path, &field.name);
                    Ok((field.name.clone(), self.part(found, field.ty, doubt, &path)?))
                };
                Value::Record(fields.iter().map(field).collect::<Result<_, _>>()?)
            }
            _ => {
                let found: String = value.to_json().to_string().chars().take(100).collect();
                let name = &self.program[ty].name;
                return Err(path.violation(format!("expected a `{name}`, found {found}")));
            }
        })
    }
}

/// The bytes of text and files in a value.
pub(crate) fn size(value: &Value) -> usize {
    let mut bytes = 0;
    value.for_each_leaf(&mut |leaf| {
        bytes += match leaf {
            Value::Text(text) => text.as_str().len().max(text.media().map_or(0, |m| m.bytes.len())),
            Value::Conversation(turns) => {
                turns.iter().map(|turn| turn.content.as_str().len()).sum()
            }
            Value::Cited(_) | Value::Extern(..) => leaf.to_json().to_string().len(),
            _ => 8,
        }
    });
    bytes
}
