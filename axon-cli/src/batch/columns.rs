//! What a batch wants of each row, and how a row's cells become a flow's arguments.

use std::path::{Path, PathBuf};

use axon::{Error, ErrorKind, Flow, Inputs, Program};
use axon_core::ir::{Field, TypeId, TypeKind};
use axon_core::value::Value;
use axon_runtime::document;
use serde_json::{Map, Value as Json};

use super::Args;
use super::output::OWN_KEYS;
use crate::failure::{self, Failure, Outcome};
use crate::run::arguments::{self, Object, Origin};

pub struct Columns {
    program: Program,
    pub wanted: Vec<Column>,
    /// The arguments that every row has.
    constants: Inputs,
    /// Where the paths in cells start from.
    base: PathBuf,
}

pub struct Column {
    pub name: String,
    /// The type of the parameter that it fills, if it fills one.
    pub ty: Option<TypeId>,
    pub is_required: bool,
    is_kept: bool,
    holds_paths: bool,
}

/// One row, as it was read.
pub struct Record {
    /// Where it is, for a message: `line 7`, or a file's name.
    pub place: String,
    /// One for each of [`Columns::wanted`].
    pub cells: Vec<Option<Cell>>,
    /// Why it cannot run, whatever its cells hold.
    pub fault: Option<String>,
}

pub enum Cell {
    /// From CSV. Where `;` parts the cells, a comma may be a decimal mark.
    Text {
        text: String,
        has_decimal_commas: bool,
    },
    Json(Json),
    File {
        name: String,
        path: PathBuf,
    },
}

/// What the output says of a row, besides its outcome.
pub struct Label {
    /// From 1, not counting a header or empty rows.
    pub row: u64,
    pub kept: Map<String, Json>,
}

impl Columns {
    pub fn new(flow: &Flow, args: &Args) -> Outcome<Self> {
        let (program, params) = (flow.program().clone(), &flow.ir().params);
        let names = || params.iter().map(|param| &*param.name);
        let mut named = args.assignments.iter().map(|given| &given.name).chain(&args.path);
        if let Some(name) = named.find(|name| !names().any(|known| known == *name)) {
            return Err(Failure::usage(failure::unknown("parameter", name, names())));
        }
        let stdin = args.assignments.iter().filter(|given| given.origin == Origin::Stdin);
        if stdin.count() + usize::from(args.input == Path::new("-")) > 1 {
            return Err(Failure::usage("standard input can supply only one thing"));
        }
        let is_given = |param: &Field| args.assignments.iter().any(|a| a.name == param.name);
        let (given, open): (Vec<_>, Vec<_>) = params.iter().cloned().partition(is_given);
        if open.is_empty() {
            return Err(Failure::usage("the flow has no parameter left for the rows to fill"));
        }
        let constants = arguments::bind(&program, &given, Object::default(), &args.assignments)?;
        let mut wanted: Vec<_> = (open.iter())
            .map(|Field { name, ty, .. }| Column {
                name: name.to_string(),
                ty: Some(*ty),
                is_required: !matches!(program.ir()[*ty].kind, TypeKind::Optional(_)),
                is_kept: false,
                holds_paths: args.path.iter().any(|path| path == name),
            })
            .collect();
        let kept = args.keep.iter().map(|name| (&**name, true));
        for (name, is_required) in [("id", false)].into_iter().chain(kept) {
            if OWN_KEYS.contains(&name) {
                return Err(Failure::usage(format_args!("the output has a `{name}` of its own")));
            }
            match wanted.iter_mut().find(|column| is_spelling(&column.name, name)) {
                Some(column) => column.is_kept = true,
                None => {
                    let name = name.to_owned();
                    wanted.push(Column {
                        name,
                        ty: None,
                        is_required,
                        is_kept: true,
                        holds_paths: false,
                    });
                }
            }
        }
        let base = args.input.parent().unwrap_or(Path::new("")).to_owned();
        Ok(Self { program, wanted, constants, base })
    }

    /// The column that a header or a key means, whatever its case, spaces and dashes.
    pub fn find(&self, name: &str) -> Option<usize> {
        (self.wanted.iter().position(|column| column.name == name))
            .or_else(|| self.wanted.iter().position(|column| is_spelling(&column.name, name)))
    }

    /// A note on the names that no column has, if there are any.
    pub fn note_unused<'a>(&self, names: impl Iterator<Item = &'a str>) -> Option<String> {
        let unused = names.filter(|name| !name.is_empty() && self.find(name).is_none());
        let unused = listed(unused);
        (!unused.is_empty()).then(|| {
            format!("the flow does not read {unused}; --keep copies a column to the output")
        })
    }

    pub fn blank(&self, place: String) -> Record {
        Record { place, cells: self.wanted.iter().map(|_| None).collect(), fault: None }
    }

    pub fn bind(&self, row: u64, record: Record) -> (Label, Result<Inputs, Error>) {
        let Record { place, cells, fault } = record;
        let mut kept = Map::new();
        let mut inputs = fault.map_or_else(|| Ok(self.constants.clone()), Err);
        for (column, cell) in self.wanted.iter().zip(cells) {
            match &cell {
                Some(Cell::File { name, .. }) => kept.insert("file".into(), (&**name).into()),
                Some(Cell::Text { text, .. }) if column.is_kept => {
                    kept.insert(column.name.clone(), (&**text).into())
                }
                Some(Cell::Json(json)) if column.is_kept => {
                    kept.insert(column.name.clone(), json.clone())
                }
                _ => None,
            };
            let Some(ty) = column.ty else { continue };
            inputs = inputs.and_then(|inputs| match self.value(column, ty, cell) {
                Ok(value) => Ok(inputs.with(&*column.name, value)),
                Err(why) => Err(format!("`{}`: {why}", column.name)),
            });
        }
        let inputs = inputs.map_err(|why| Error::new(ErrorKind::Input, format!("{place}: {why}")));
        (Label { row, kept }, inputs)
    }

    fn value(&self, column: &Column, ty: TypeId, cell: Option<Cell>) -> Result<Value, String> {
        let from_file = |name: &str, path: &Path| {
            let text = document::read_file_as(name, path).map_err(|why| why.to_string())?;
            if column.is_required && text.media().is_none() && text.as_str().trim().is_empty() {
                return Err(format!("the file `{name}` is empty"));
            }
            Ok::<_, String>(self.program.argument_from_text(ty, text))
        };
        let is_empty = |cell: &Cell| matches!(cell, Cell::Text { text, .. } if text.is_empty());
        let value = match cell.filter(|cell| !is_empty(cell)) {
            None if column.is_required => return Err("it is missing or empty".into()),
            None => return Ok(Value::Null),
            Some(Cell::File { name, path }) => from_file(&name, &path)?,
            Some(Cell::Text { text: name, .. } | Cell::Json(Json::String(name)))
                if column.holds_paths =>
            {
                from_file(&name, &self.base.join(&name))?
            }
            Some(Cell::Json(json)) => self.program.argument_from_json(ty, json),
            Some(Cell::Text { text, has_decimal_commas }) => {
                let text = match self.program.ir().bare_kind(ty) {
                    TypeKind::Boolean => text.to_lowercase(),
                    TypeKind::Integer(_) | TypeKind::Float(_) => number(&text, has_decimal_commas)?,
                    _ => text,
                };
                self.program.argument_from_text(ty, text.into())
            }
        };
        value.map_err(|error| error.message().to_owned())
    }
}

/// A cell's number as JSON writes it.
fn number(cell: &str, has_decimal_commas: bool) -> Result<String, String> {
    // Spreadsheets in some languages write a true minus sign.
    let cell = &cell.replacen('−', "-", 1);
    let groups = cell.trim_start_matches(['-', '+']).split_once([',', '.']);
    let may_be_thousands = groups.is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    });
    if has_decimal_commas && may_be_thousands {
        return Err(format!(
            "`{cell}` may have decimals or thousands; write it with no separator of thousands, and \
             with two or four decimals"
        ));
    }
    let plain = if has_decimal_commas { cell.replacen(',', ".", 1) } else { cell.to_owned() };
    match (plain.parse::<i128>(), plain.parse::<f64>()) {
        (Ok(whole), _) => Ok(whole.to_string()),
        (_, Ok(float)) if float.is_finite() => Ok(format!("{float:?}")),
        _ => Err(format!("`{cell}` is no plain number, such as 1234.5")),
    }
}

fn is_spelling(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        let is_gap = |c: &char| c.is_whitespace() || matches!(c, '_' | '-');
        name.chars().filter(move |c| !is_gap(c)).flat_map(char::to_lowercase)
    }
    letters(one).eq(letters(other))
}

/// Names for a message; a long list is cut.
pub fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    crate::terminal::shortened(&names.join(", "), 300)
}
