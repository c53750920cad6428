//! A flow's arguments, from the command line.

use std::fmt;
use std::path::{Path, PathBuf};

use axon::{Inputs, Program};
use axon_core::ir::{Field, TextKind, TypeKind};
use axon_core::value::{Text, Value};
use axon_runtime::document;
use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value as Json};

use crate::failure::{self, Failure, Outcome};
use crate::files;

#[derive(clap::Args, Default)]
#[group(skip)]
pub struct Args {
    /// An argument: NAME=TEXT, NAME=@FILE, or NAME=@- for standard input; NAME+=… adds to a list
    #[arg(short, long = "arg", value_name = "NAME=VALUE", value_parser = Assignment::parse)]
    pub assignments: Vec<Assignment>,
    /// Arguments as one JSON object: JSON, @FILE, or @- for standard input
    #[arg(long = "args", value_name = "JSON", value_parser = Origin::parse)]
    pub object: Option<Origin>,
}

#[derive(Clone)]
pub struct Assignment {
    pub name: String,
    /// Whether the value is one more element of a list.
    pub appends: bool,
    pub origin: Origin,
}

#[derive(Clone, PartialEq)]
pub enum Origin {
    Text(String),
    File(PathBuf),
    Stdin,
}

/// Arguments as a JSON object. It refuses a repeated name, where a plain map would keep the last.
#[derive(Default)]
pub struct Object(pub Map<String, Json>);

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Object {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of arguments")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = members.next_entry::<String, Json>()? {
            if self.0.insert(name.clone(), value).is_some() {
                return Err(de::Error::custom(format_args!("`{name}` is given twice")));
            }
        }
        Ok(self)
    }
}

impl Assignment {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("write NAME=TEXT or NAME=@FILE")?;
        let listed = name.strip_suffix('+');
        let origin = Origin::parse(value)?;
        Ok(Self { name: listed.unwrap_or(name).into(), appends: listed.is_some(), origin })
    }
}

impl Origin {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(match text.strip_prefix('@') {
            None => Self::Text(text.into()),
            Some("") => return Err("write a path after the @, or @@ for the sign itself".into()),
            Some("-") => Self::Stdin,
            Some(text) if text.starts_with('@') => Self::Text(text.into()),
            Some(path) => Self::File(path.into()),
        })
    }

    fn read(&self) -> Outcome<Text> {
        Ok(match self {
            Self::Text(text) => text.as_str().into(),
            Self::File(path) => document::read_file(path)?,
            Self::Stdin => document::read("stdin", files::read_stdin()?)?,
        })
    }
}

impl Args {
    fn origins(&self) -> impl Iterator<Item = &Origin> {
        self.assignments.iter().map(|assignment| &assignment.origin).chain(&self.object)
    }

    pub fn is_empty(&self) -> bool {
        self.origins().next().is_none()
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.origins().filter_map(|origin| match origin {
            Origin::File(path) => Some(&**path),
            _ => None,
        })
    }

    pub fn read(&self, program: &Program, params: &[Field]) -> Outcome<Inputs> {
        if self.origins().filter(|origin| **origin == Origin::Stdin).count() > 1 {
            return Err(Failure::usage("standard input can supply only one argument"));
        }
        let object = match &self.object {
            None => Object::default(),
            Some(origin) => serde_json::from_str(origin.read()?.as_str())
                .map_err(|why| Failure::usage(format_args!("--args is no JSON object: {why}")))?,
        };
        bind(program, params, object, &self.assignments)
    }
}

/// Gives each parameter its value. An assignment wins over a member of the object.
pub fn bind(
    program: &Program,
    params: &[Field],
    Object(mut object): Object,
    assignments: &[Assignment],
) -> Outcome<Inputs> {
    let names = || params.iter().map(|param| &*param.name);
    let mut given = object.keys().chain(assignments.iter().map(|assignment| &assignment.name));
    if let Some(name) = given.find(|name| !names().any(|known| known == *name)) {
        return Err(Failure::usage(failure::unknown("parameter", name, names())));
    }
    params.iter().try_fold(Inputs::new(), |inputs, Field { name, ty, .. }| {
        let misfit = |why: &str| Failure::usage(format_args!("argument `{name}`: {why}"));
        let read = |ty, assignment: &Assignment| {
            // Without its `@`, a path would go to the model as if it were the document.
            if let Origin::Text(path) = &assignment.origin
                && *program.ir().bare_kind(ty) == TypeKind::Text(TextKind::Document)
                && Path::new(path).is_file()
            {
                return Err(misfit(&format!("`{path}` names a file; to read it, write `@{path}`")));
            }
            let text = assignment.origin.read()?;
            program.argument_from_text(ty, text).map_err(|error| misfit(error.message()))
        };
        let own: Vec<_> = assignments.iter().filter(|given| given.name == *name).collect();
        let value = match (&own[..], object.remove(&**name)) {
            ([], Some(json)) => {
                program.argument_from_json(*ty, json).map_err(|error| misfit(error.message()))?
            }
            ([], None) if matches!(program.ir()[*ty].kind, TypeKind::Optional(_)) => Value::Null,
            ([], None) => {
                return Err(misfit(&format!("this `{}` is missing", program.ir()[*ty].name)));
            }
            ([only], _) if !only.appends => read(*ty, only)?,
            (items, _) if items.iter().all(|item| item.appends) => {
                let &TypeKind::List(ty) = program.ir().bare_kind(*ty) else {
                    return Err(misfit("`+=` needs a list"));
                };
                Value::List(items.iter().map(|item| read(ty, item)).collect::<Outcome<_>>()?)
            }
            _ => return Err(misfit("it is given twice; `NAME+=…` builds a list")),
        };
        Ok(inputs.with(&**name, value))
    })
}
