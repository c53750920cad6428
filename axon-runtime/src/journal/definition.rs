//! The digest of a part of a program, which no edit to another part changes.
//!
//! The IR refers to things by index, and an edit anywhere shifts the indices. So each index is
//! written as its order of first mention, and what it refers to is written after. This goes through
//! `Serialize`, so a new field of the IR counts without being named here.

use std::collections::HashMap;

use axon_core::ir::{AnchorId, ContextId, ExprId, MemoryId, PersonaId, Slot, ToolId, TypeId};
use serde::de::value::Error;
use serde::ser::{self, Impossible, Serialize};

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
type Written<T = ()> = Result<T, Error>;

impl Writer {
    fn add(&mut self, part: &(impl Serialize + ?Sized)) {
        // Only a map fails, and the IR has none.
        let written = part.serialize(&mut *self);
        debug_assert!(written.is_ok());
    }

    fn word(&mut self, word: impl Into<String>) -> Written {
        self.words.push(word.into());
        Ok(())
    }

    fn open(&mut self, word: Name) -> Written<&mut Self> {
        self.words.extend([word.into(), "(".into()]);
        Ok(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $ty:ty),*) => {$(
        fn $method(self, value: $ty) -> Written {
            self.word(format!("={value}"))
        }
    )*};
}

impl ser::Serializer for &mut Writer {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Impossible<(), Error>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    scalars!(
        serialize_bool: bool, serialize_char: char, serialize_str: &str,
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u64: u64,
        serialize_f32: f32, serialize_f64: f64
    );

    fn serialize_u32(self, value: u32) -> Written {
        let Some(table) = self.table.take() else { return self.serialize_u64(value.into()) };
        let place = *self.order.entry((table, value)).or_insert_with(|| {
            self.mentioned.push((table, value));
            self.mentioned.len()
        });
        self.word(format!("#{place}"))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Written {
        self.word("None")
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Written {
        self.word("()")
    }

    fn serialize_unit_struct(self, name: Name) -> Written {
        self.word(name)
    }

    fn serialize_unit_variant(self, _: Name, _: u32, variant: Name) -> Written {
        self.word(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Written {
        self.table = TABLES.contains(&name).then_some(name);
        value.serialize(self)
    }

    fn serialize_newtype_variant<T>(self, _: Name, _: u32, variant: Name, value: &T) -> Written
    where
        T: Serialize + ?Sized,
    {
        self.word(variant)?;
        value.serialize(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Written<Self> {
        self.open("")
    }

    fn serialize_tuple(self, _: usize) -> Written<Self> {
        self.open("")
    }

    fn serialize_tuple_struct(self, name: Name, _: usize) -> Written<Self> {
        self.open(name)
    }

    fn serialize_tuple_variant(self, _: Name, _: u32, variant: Name, _: usize) -> Written<Self> {
        self.open(variant)
    }

    fn serialize_map(self, _: Option<usize>) -> Written<Self::SerializeMap> {
        Err(ser::Error::custom("a map has no order"))
    }

    fn serialize_struct(self, name: Name, _: usize) -> Written<Self> {
        self.open(name)
    }

    fn serialize_struct_variant(self, _: Name, _: u32, variant: Name, _: usize) -> Written<Self> {
        self.open(variant)
    }
}

macro_rules! compounds {
    ($($kind:ident::$method:ident($($key:ty)?),)*) => {$(
        impl ser::$kind for &mut Writer {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $key,)? value: &T) -> Written {
                value.serialize(&mut **self)
            }

            fn end(self) -> Written {
                self.word(")")
            }
        }
    )*};
}

compounds! {
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(Name),
    SerializeStructVariant::serialize_field(Name),
}
