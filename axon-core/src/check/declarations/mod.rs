//! The declarations that are a name and fields.

mod anchor;
mod intent;
mod policy;
mod tool;

use std::collections::HashMap;
use std::rc::Rc;

use super::Checker;
use super::fields::{Entries, owned};
use super::names::{a, noun};
use super::types::Members;
use crate::ir::{AnchorId, Context, Memory, Persona, Retrieval, Store, ToolId, TypeId};
use crate::syntax::ast::{
    BlockKind, Declaration, DeclarationKind, Expr, ExprKind, Field, Name, Value,
};

pub(super) use intent::Intent;
pub(super) use policy::Operand;

#[derive(Default)]
pub(super) struct Declared<'a> {
    /// In the order of their indices.
    pub blocks: Vec<&'a Declaration>,
    pub intents: Vec<Rc<Intent<'a>>>,
    pub tools: Vec<Signature>,
    /// The built-in tools that are used with no declaration.
    undeclared_tools: HashMap<String, ToolId>,
    /// The `fallback` of each anchor that has one, which can be checked only once flows are bound.
    fallbacks: Vec<(AnchorId, &'a Expr)>,
}

/// What a tool declares that it takes and yields.
#[derive(Clone)]
pub(super) struct Signature {
    pub params: Option<Rc<Members>>,
    pub output: Option<Option<TypeId>>,
}

const DAY: u64 = 86_400_000;
const BACKENDS: &[&str] = &["in_memory", "sqlite", "vector_db"];

fn known_fields(kind: BlockKind) -> &'static [&'static str] {
    match kind {
        BlockKind::Persona => &[
            "description",
            "domain",
            "tone",
            "confidence_threshold",
            "cite_sources",
            "refuse_if",
            "language",
        ],
        BlockKind::Context => {
            &["memory", "language", "depth", "max_tokens", "temperature", "cite_sources"]
        }
        BlockKind::Memory => &["store", "backend", "retrieval", "decay", "max_results"],
        BlockKind::Anchor => anchor::FIELDS,
        BlockKind::Tool => tool::FIELDS,
        BlockKind::Intent => intent::FIELDS,
    }
}

impl Checker<'_> {
    pub(super) fn define_blocks(&mut self) {
        for declaration in self.declared.blocks.clone() {
            let DeclarationKind::Block(kind, name, fields) = &declaration.kind else { continue };
            let fields = self.entries(&a(noun(*kind)), fields, known_fields(*kind));
            match kind {
                BlockKind::Persona => self.persona(name, &fields),
                BlockKind::Context => self.context(name, &fields),
                BlockKind::Memory => self.memory(name, &fields),
                BlockKind::Anchor => self.anchor(name, &fields),
                BlockKind::Tool => self.tool(name, &declaration.doc, &fields),
                BlockKind::Intent => self.intent(name, &fields),
            }
        }
    }

    fn persona(&mut self, name: &Name, fields: &Entries) {
        let persona = Persona {
            name: owned(&name.text),
            description: self.text(fields.get("description")).unwrap_or_default(),
            domain: self.texts(fields.get("domain")),
            tone: self.word(fields.get("tone")),
            confidence_threshold: self.confidence(fields.get("confidence_threshold")),
            cite_sources: self.flag(fields.get("cite_sources")).unwrap_or(false),
            refuse_if: self.texts(fields.get("refuse_if")),
            language: self.text(fields.get("language")),
        };
        self.program.personas.to_mut().push(persona);
    }

    fn context(&mut self, name: &Name, fields: &Entries) {
        let context = Context {
            name: owned(&name.text),
            memory: self.word(fields.get("memory")),
            language: self.text(fields.get("language")),
            depth: self.word(fields.get("depth")),
            max_tokens: self.count(fields.get("max_tokens")),
            temperature: self.number(fields.get("temperature"), 0.0..=2.0),
            cite_sources: self.flag(fields.get("cite_sources")).unwrap_or(false),
        };
        self.program.contexts.to_mut().push(context);
    }

    fn memory(&mut self, name: &Name, fields: &Entries) {
        let memory = Memory {
            name: owned(&name.text),
            store: self.word(fields.get("store")),
            backend: self.choice(fields.get("backend"), BACKENDS).map(|at| BACKENDS[at].into()),
            retrieval: self.word(fields.get("retrieval")),
            decay: self.decay(fields.get("decay")),
            max_results: self.count(fields.get("max_results")),
        };
        let clash = match (memory.backend.as_deref(), memory.store, memory.retrieval) {
            (Some("in_memory"), Some(Store::Persistent), _) => Some("is never persistent"),
            (Some("sqlite"), Some(store), _) if store != Store::Persistent => {
                Some("is always persistent")
            }
            (Some("vector_db"), _, Some(Retrieval::Exact)) => Some("searches by meaning"),
            _ => None,
        };
        if let Some((why, field)) = clash.zip(fields.get("backend")) {
            self.conflict::<()>(field.name.span, format!("this `backend` {why}; leave it out"));
        }
        self.program.memories.to_mut().push(memory);
    }

    fn decay(&mut self, field: Option<&Field>) -> Option<u64> {
        match &field?.value {
            Value::Expr(Expr { kind: ExprKind::Name(_), .. }) => [None, Some(DAY), Some(7 * DAY)]
                [self.choice(field, &["none", "daily", "weekly"])?],
            _ => self.duration(field),
        }
    }
}
