//! Any piece of the IR as a flat sequence of parts, for code that treats every piece alike.
//!
//! This goes through `Serialize`, so a new field of the IR appears without being named here.

use serde::de::value::Error;
use serde::ser::{self, Error as _, Impossible, Serialize};

use super::Program;

type Name = &'static str;

/// A plain value, or a mark around others.
#[derive(Debug, Clone, Copy)]
pub enum Part<'a> {
    /// True or false.
    Boolean(bool),
    /// A whole number.
    Integer(i128),
    /// Any other number.
    Float(f64),
    /// A string.
    Text(&'a str),
    /// An empty `Option`.
    None,
    /// An enum, and one of its variants that holds nothing.
    Word(Name, Name),
    /// The name of the field whose value is next.
    Field(Name),
    /// The start of something that holds values.
    Open(Holder),
    /// Its end.
    Close(Holder),
}

/// Something that holds values.
#[derive(Debug, Clone, Copy)]
pub enum Holder {
    /// A full `Option`.
    Some,
    /// A list.
    List,
    /// A tuple.
    Tuple,
    /// An index of this type, such as `TypeId` or `Slot`.
    Index(Name),
    /// A struct of this type.
    Struct(Name),
    /// An enum, and one of its variants that holds one value.
    Variant(Name, Name),
    /// An enum, and one of its variants that holds several.
    TupleVariant(Name, Name),
}

/// Visits the parts of a value, in order. It fails on a shape that the IR never has, such as a map.
pub fn walk(value: &impl Serialize, visit: &mut dyn FnMut(Part<'_>)) -> Result<(), String> {
    value.serialize(&mut Walker { visit, open: Vec::new() }).map_err(|error| error.to_string())
}

impl Program {
    /// [`walk`] over the whole program. The macro and the runtime share the code that this makes.
    pub fn walk(&self, visit: &mut dyn FnMut(Part<'_>)) -> Result<(), String> {
        walk(self, visit)
    }
}

struct Walker<'v> {
    visit: &'v mut dyn FnMut(Part<'_>),
    open: Vec<Holder>,
}

type Walked<T = ()> = Result<T, Error>;

impl Walker<'_> {
    fn give(&mut self, part: Part<'_>) -> Walked {
        (self.visit)(part);
        Ok(())
    }

    fn open(&mut self, holder: Holder) -> &mut Self {
        (self.visit)(Part::Open(holder));
        self.open.push(holder);
        self
    }

    fn close(&mut self) -> Walked {
        self.open.pop().map_or(Ok(()), |holder| self.give(Part::Close(holder)))
    }

    fn around(&mut self, holder: Holder, value: &(impl Serialize + ?Sized)) -> Walked {
        value.serialize(self.open(holder))?;
        self.close()
    }
}

macro_rules! plain {
    ($($part:ident: $($method:ident($ty:ty))*,)*) => {$($(
        fn $method(self, value: $ty) -> Walked {
            self.give(Part::$part(value.into()))
        }
    )*)*};
}

macro_rules! refused {
    ($($method:ident($($ty:ty),*) -> $gives:ty,)*) => {$(
        fn $method(self, $(_: $ty),*) -> Walked<$gives> {
            Err(Error::custom(concat!("the IR has no use for ", stringify!($method))))
        }
    )*};
}

impl ser::Serializer for &mut Walker<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleVariant = Self;
    type SerializeStruct = Self;
    type SerializeMap = Impossible<(), Error>;
    type SerializeTupleStruct = Impossible<(), Error>;
    type SerializeStructVariant = Impossible<(), Error>;

    plain! {
        Boolean: serialize_bool(bool),
        Integer: serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64),
        Integer: serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64),
        Float: serialize_f32(f32) serialize_f64(f64),
        Text: serialize_str(&str),
    }

    refused! {
        serialize_char(char) -> (),
        serialize_bytes(&[u8]) -> (),
        serialize_unit() -> (),
        serialize_unit_struct(Name) -> (),
        serialize_map(Option<usize>) -> Self::SerializeMap,
        serialize_tuple_struct(Name, usize) -> Self::SerializeTupleStruct,
        serialize_struct_variant(Name, u32, Name, usize) -> Self::SerializeStructVariant,
    }

    fn serialize_none(self) -> Walked {
        self.give(Part::None)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Walked {
        self.around(Holder::Some, value)
    }

    fn serialize_unit_variant(self, name: Name, _: u32, variant: Name) -> Walked {
        self.give(Part::Word(name, variant))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Walked {
        self.around(Holder::Index(name), value)
    }

    fn serialize_newtype_variant<T>(self, name: Name, _: u32, variant: Name, value: &T) -> Walked
    where
        T: Serialize + ?Sized,
    {
        self.around(Holder::Variant(name, variant), value)
    }

    fn serialize_seq(self, _: Option<usize>) -> Walked<Self> {
        Ok(self.open(Holder::List))
    }

    fn serialize_tuple(self, _: usize) -> Walked<Self> {
        Ok(self.open(Holder::Tuple))
    }

    fn serialize_tuple_variant(self, name: Name, _: u32, variant: Name, _: usize) -> Walked<Self> {
        Ok(self.open(Holder::TupleVariant(name, variant)))
    }

    fn serialize_struct(self, name: Name, _: usize) -> Walked<Self> {
        Ok(self.open(Holder::Struct(name)))
    }
}

macro_rules! holders {
    ($($holder:ident::$method:ident($($field:ident)?),)*) => {$(
        impl ser::$holder for &mut Walker<'_> {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($field: Name,)? value: &T) -> Walked {
                $((self.visit)(Part::Field($field));)?
                value.serialize(&mut **self)
            }

            fn end(self) -> Walked {
                self.close()
            }
        }
    )*};
}

holders! {
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(field),
}
