//! What stands, in a preview or a stub, for a value that only a real run could give.

use std::sync::Arc;
use std::time::Duration;

use axon_core::ir::{Ask, Node, Op, Program, Str, Task, TypeId, TypeKind};
use axon_core::value::{Citation, CitedFact, Text, Value};

use crate::check::arguments::place;

/// Deeper than this, lists and options are empty, which ends a recursive type.
const FULL_TO_DEPTH: usize = 4;

pub(super) fn placeholder(program: &Program, node: &Node) -> Value {
    let probed = match &node.op {
        Op::Ask(Ask { task: Task::Probe(fields), .. }) => &fields[..],
        _ => &[],
    };
    let is_source = !matches!(node.op, Op::Ask(_));
    Maker { program, probed, is_source }.make(node.ty, &node.name, 0)
}

/// The result of a tool that did not run: of this type or, with none, text.
pub(super) fn stub(program: &Program, tool: &str, ty: Option<TypeId>) -> Value {
    let name = format!("stub of {tool}");
    match ty {
        Some(ty) => Maker { program, probed: &[], is_source: true }.make(ty, &name, 0),
        None => place(words(&name).into(), &name).into(),
    }
}

fn words(path: &str) -> String {
    format!("‹{path}›")
}

struct Maker<'a> {
    program: &'a Program,
    probed: &'a [Str],
    is_source: bool,
}

impl Maker<'_> {
    fn make(&self, ty: TypeId, path: &str, depth: usize) -> Value {
        match &self.program[ty].kind {
            TypeKind::Optional(_) if depth > FULL_TO_DEPTH => Value::Null,
            TypeKind::List(_) if depth > FULL_TO_DEPTH => Value::List([].into()),
            TypeKind::Optional(inner) | TypeKind::Uncertain(inner) => {
                self.make(*inner, path, depth + 1)
            }
            TypeKind::List(item) => {
                Value::List([self.make(*item, &format!("{path}[0]"), depth + 1)].into())
            }
            TypeKind::Text(kind) => {
                let text = Text::from(words(path)).tainted(kind.label().unwrap_or_default());
                if self.is_source { place(text, &path) } else { text }.into()
            }
            TypeKind::Integer(bounds) => Value::Integer(bounds.map_or(1, |(low, _)| low)),
            TypeKind::Float(bounds) => Value::Float(bounds.map_or(1.0, |(low, _)| low)),
            TypeKind::Boolean => Value::Boolean(true),
            TypeKind::Duration => Value::Duration(Duration::from_secs(1)),
            TypeKind::CitedFact => {
                let quote = words(&format!("{path}.quote"));
                let citation =
                    Citation { range: 0..quote.len(), quote, source: path.into(), page: None };
                Value::Cited(Arc::new(CitedFact::__verified(&words(path), citation)))
            }
            TypeKind::EntityMap => {
                let found =
                    |key: &Str| Value::List([words(&format!("{path}.{key}")).into()].into());
                Value::Record(self.probed.iter().map(|key| (key.clone(), found(key))).collect())
            }
            TypeKind::Conversation => Value::Conversation([].into()),
            TypeKind::Record(fields) => Value::Record(
                (fields.iter())
                    .map(|f| {
                        (f.name.clone(), self.make(f.ty, &format!("{path}.{}", f.name), depth))
                    })
                    .collect(),
            ),
            TypeKind::Enum(variants) => {
                variants.first().map_or(Value::Null, |variant| Value::Variant(variant.name.clone()))
            }
            TypeKind::Extern(_) => Value::Extern(Arc::new(words(path).into()), Default::default()),
        }
    }
}
