//! The digest of a part of a program, which no edit to another part changes.
//!
//! The IR refers to things by index, and an edit anywhere shifts the indices. So each index is
//! written as its order of first mention, and what it refers to is written after.

use std::collections::HashMap;

use axon_core::ir::parts::{Holder, Part, walk};
use axon_core::ir::{AnchorId, ContextId, ExprId, MemoryId, PersonaId, Slot, ToolId, TypeId};
use serde::Serialize;

use crate::digest::digest;
use crate::program::Module;

const TABLES: [&str; 8] =
    ["TypeId", "ExprId", "PersonaId", "ContextId", "AnchorId", "ToolId", "MemoryId", "Slot"];

pub(crate) struct Definition {
    pub digest: String,
    /// The slots that it reads, in order of first mention.
    pub slots: Vec<Slot>,
}

pub(crate) fn define(module: &Module, part: &impl Serialize) -> Definition {
    let program = &module.ir;
    let (mut writer, mut slots) = (Writer::default(), Vec::new());
    writer.add(part);
    let mut next = 0;
    while let Some(&(table, index)) = writer.mentioned.get(next) {
        next += 1;
        match table {
            "TypeId" => {
                let schema = module.extern_schema(TypeId(index)).map(|json| json.to_string());
                writer.add(&(&program[TypeId(index)], schema));
            }
            "ExprId" => writer.add(&program[ExprId(index)]),
            "PersonaId" => writer.add(&program[PersonaId(index)]),
            "ContextId" => writer.add(&program[ContextId(index)]),
            "AnchorId" => writer.add(&program[AnchorId(index)]),
            "ToolId" => writer.add(&program[ToolId(index)]),
            "MemoryId" => writer.add(&program[MemoryId(index)]),
            _ => slots.push(Slot(index)),
        }
    }
    Definition { digest: digest(&writer.words), slots }
}

#[derive(Default)]
struct Writer {
    words: Vec<String>,
    mentioned: Vec<(Name, u32)>,
    order: HashMap<(Name, u32), usize>,
    /// Set while the next `u32` is an index into this table.
    table: Option<Name>,
}

type Name = &'static str;

impl Writer {
    fn add(&mut self, value: &impl Serialize) {
        let walked = walk(value, &mut |part| self.write(part));
        debug_assert_eq!(walked, Ok(()));
    }

    fn write(&mut self, part: Part<'_>) {
        let word = match part {
            Part::Boolean(value) => format!("={value}"),
            Part::Float(value) => format!("={value}"),
            Part::Text(value) => format!("={value}"),
            Part::Integer(value) => match self.table.take() {
                Some(table) => format!("#{}", self.place(table, value as u32)),
                None => format!("={value}"),
            },
            Part::None => "None".into(),
            Part::Word(_, variant) | Part::Open(Holder::Variant(_, variant)) => variant.into(),
            Part::Open(Holder::Index(name)) => {
                return self.table = TABLES.contains(&name).then_some(name);
            }
            Part::Open(Holder::List | Holder::Tuple) => return self.open(""),
            Part::Open(Holder::Struct(name) | Holder::TupleVariant(_, name)) => {
                return self.open(name);
            }
            Part::Field(_)
            | Part::Open(Holder::Some)
            | Part::Close(Holder::Some | Holder::Index(_) | Holder::Variant(..)) => return,
            Part::Close(_) => ")".into(),
        };
        self.words.push(word);
    }

    fn open(&mut self, word: Name) {
        self.words.extend([word.into(), "(".into()]);
    }

    /// An index's place in the order of first mention.
    fn place(&mut self, table: Name, index: u32) -> usize {
        *self.order.entry((table, index)).or_insert_with(|| {
            self.mentioned.push((table, index));
            self.mentioned.len()
        })
    }
}
