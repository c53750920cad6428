//! Any IR value as a constant Rust expression, by way of its `Serialize` impl.
//!
//! The expression needs the IR's types, `Some`, `None` and `Cow::Borrowed` in scope. It is written
//! as text and lexed once: macros are built unoptimised, and rustc's lexer is not.

use std::fmt::{self, Write};

use proc_macro2::TokenStream;
use serde::de::value::Error;
use serde::ser::{self, Error as _, Impossible, Serialize};

pub fn expression(value: &impl Serialize) -> Result<TokenStream, String> {
    let mut writer = Writer::default();
    value.serialize(&mut writer).map_err(|error| error.to_string())?;
    writer.text.parse().map_err(|error: proc_macro2::LexError| error.to_string())
}

#[derive(Default)]
struct Writer {
    text: String,
    /// What ends each of the compound values that are open.
    closers: Vec<&'static str>,
}

type Written<T = ()> = Result<T, Error>;

impl Writer {
    fn write(&mut self, text: fmt::Arguments<'_>) -> Written {
        self.text.write_fmt(text).map_err(Error::custom)
    }

    fn open(&mut self, opener: fmt::Arguments<'_>, closer: &'static str) -> Written<&mut Self> {
        self.write(opener)?;
        self.closers.push(closer);
        Ok(self)
    }

    fn item(&mut self, value: &(impl Serialize + ?Sized)) -> Written {
        value.serialize(&mut *self)?;
        self.text.push(',');
        Ok(())
    }

    fn close(&mut self) -> Written {
        self.text.extend(self.closers.pop());
        Ok(())
    }

    fn wrap(&mut self, name: fmt::Arguments<'_>, value: &(impl Serialize + ?Sized)) -> Written {
        value.serialize(self.open(format_args!("{name}("), ")")?)?;
        self.close()
    }
}

/// `Debug` writes these as Rust literals.
macro_rules! literals {
    ($($method:ident: $ty:ty),*) => {$(
        fn $method(self, value: $ty) -> Written {
            self.write(format_args!("{value:?}"))
        }
    )*};
}

type Name = &'static str;

impl ser::Serializer for &mut Writer {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;
    type SerializeMap = Impossible<(), Error>;

    literals! {
        serialize_bool: bool, serialize_char: char, serialize_f32: f32, serialize_f64: f64,
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64
    }

    fn serialize_str(self, text: &str) -> Written {
        self.write(format_args!("Borrowed({text:?})"))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Written {
        self.serialize_unit_struct("None")
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        self.serialize_newtype_struct("Some", value)
    }

    fn serialize_unit(self) -> Written {
        self.serialize_unit_struct("()")
    }

    fn serialize_unit_struct(self, name: Name) -> Written {
        self.write(format_args!("{name}"))
    }

    fn serialize_unit_variant(self, name: Name, _: u32, variant: Name) -> Written {
        self.write(format_args!("{name}::{variant}"))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Written {
        self.wrap(format_args!("{name}"), value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Written {
        self.wrap(format_args!("{name}::{variant}"), value)
    }

    fn serialize_seq(self, _: Option<usize>) -> Written<Self> {
        self.open(format_args!("Borrowed(&["), "])")
    }

    fn serialize_tuple(self, length: usize) -> Written<Self> {
        self.serialize_tuple_struct("", length)
    }

    fn serialize_tuple_struct(self, name: Name, _: usize) -> Written<Self> {
        self.open(format_args!("{name}("), ")")
    }

    fn serialize_tuple_variant(self, name: Name, _: u32, variant: Name, _: usize) -> Written<Self> {
        self.open(format_args!("{name}::{variant}("), ")")
    }

    fn serialize_struct(self, name: Name, _: usize) -> Written<Self> {
        self.open(format_args!("{name}{{"), "}")
    }

    fn serialize_struct_variant(
        self,
        name: Name,
        _: u32,
        variant: Name,
        _: usize,
    ) -> Written<Self> {
        self.open(format_args!("{name}::{variant}{{"), "}")
    }

    fn serialize_map(self, _: Option<usize>) -> Written<Self::SerializeMap> {
        Err(Error::custom("a map cannot be static data"))
    }
}

macro_rules! compounds {
    ($($compound:ident::$method:ident($($key:ident)?),)*) => {$(
        impl ser::$compound for &mut Writer {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Written {
                $(self.text.extend([$key, ":"]);)?
                self.item(value)
            }

            fn end(self) -> Written {
                self.close()
            }
        }
    )*};
}

compounds! {
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(key),
    SerializeStructVariant::serialize_field(key),
}
