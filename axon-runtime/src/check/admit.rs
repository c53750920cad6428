//! Makes a value of a type from JSON, and finds each of its quotes.

use std::collections::HashMap;
use std::sync::Arc;

use arcstr::ArcStr;
use axon_core::eval::{Path, Violation};
use axon_core::ir::{Field, Program, Standing, Str, TextKind, TypeId, TypeKind};
use axon_core::value::{Citation, CitedFact, Text, Value, parse_duration};
use serde::Deserialize;

use super::evidence::{Evidence, Ground};
use super::rules;
use crate::decode::{Data, Member, Repair, Shape};
use crate::program::Module;
use crate::prompt::schema::{Form, ValueSchema};
use crate::{Error, ErrorKind, Failure};

pub(crate) struct Reader<'a> {
    program: &'a Program,
    /// Where quotes are looked for. With none, the JSON is the caller's, and has whole citations.
    evidence: Option<&'a Evidence>,
    /// The reply that the JSON borrows from, whose text the value can share.
    reply: ArcStr,
    violations: Vec<Violation>,
    /// The quotes that were found.
    pub citations: Vec<Citation>,
}

/// How the value that is being read came about.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Origin<'a> {
    /// What its unlabelled text takes on.
    pub standing: Standing,
    /// Whether each `FactualClaim` comes with a quote.
    pub needs_evidence: bool,
    /// The fields of the outermost record that were asked for; with none, all.
    pub include: &'a [Str],
}

impl<'a> Reader<'a> {
    pub fn new(program: &'a Program, evidence: Option<&'a Evidence>) -> Self {
        Self {
            program,
            evidence,
            reply: ArcStr::new(),
            violations: Vec::new(),
            citations: Vec::new(),
        }
    }

    pub fn of_reply(self, reply: ArcStr) -> Self {
        Self { reply, ..self }
    }

    /// The value, or all that is wrong with it. Bounds and `where` rules are not looked at.
    pub fn read(
        &mut self,
        json: &Data,
        ty: TypeId,
        origin: Origin<'_>,
    ) -> Result<Value, Vec<Violation>> {
        let value = self.part(json, ty, origin, &Path::WHOLE);
        if self.violations.is_empty() {
            Ok(value)
        } else {
            Err(std::mem::take(&mut self.violations))
        }
    }

    fn part(&mut self, json: &Data, ty: TypeId, origin: Origin<'_>, path: &Path<'_>) -> Value {
        self.try_part(json, ty, origin, path).unwrap_or_else(|message| {
            self.violations.push(path.violation(message));
            Value::Null
        })
    }

    fn try_part(
        &mut self,
        json: &Data,
        ty: TypeId,
        origin: Origin<'_>,
        path: &Path<'_>,
    ) -> Result<Value, String> {
        let program = self.program;
        let inner = Origin { include: &[], ..origin };
        let expected = |found: &str| format!("expected a `{}`, found {found}", program[ty].name);
        Ok(match (&program[ty].kind, json) {
            (TypeKind::Optional(_), Data::Null) => Value::Null,
            (TypeKind::Optional(ty), json) => self.part(json, *ty, origin, path),
            (TypeKind::Uncertain(ty), json) => {
                let doubted =
                    Origin { standing: Standing::Uncertain, needs_evidence: false, ..origin };
                self.part(json, *ty, doubted, path)
            }
            (TypeKind::Text(TextKind::FactualClaim), fact) if origin.needs_evidence => {
                self.fact(fact, Ground::Plain)?.claim().into()
            }
            (TypeKind::Text(kind), Data::Text(text)) => self
                .text(text)
                .tainted(origin.standing.max(kind.label().unwrap_or_default()))
                .into(),
            (TypeKind::CitedFact, fact) => {
                Value::Cited(Arc::new(self.fact(fact, Ground::Original)?))
            }
            (TypeKind::Integer(_), Data::Number(number)) => {
                // Spreadsheets and data frames write 2 as 2.0. Past 2^53 a float is not exact.
                let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() < 2_f64.powi(53);
                let whole =
                    number.as_i64().or_else(|| Some(number.as_f64().filter(is_whole)? as i64));
                Value::Integer(whole.ok_or_else(|| expected(&number.to_string()))?)
            }
            (TypeKind::Float(_), Data::Number(number)) => {
                Value::Float(number.as_f64().ok_or_else(|| expected(&number.to_string()))?)
            }
            (TypeKind::Boolean, Data::Boolean(value)) => Value::Boolean(*value),
            (TypeKind::Duration, Data::Text(text)) => Value::Duration(
                parse_duration(text)
                    .ok_or("expected a number and a unit (ms s m h d), as in 30d")?,
            ),
            (TypeKind::Enum(variants), Data::Text(word)) => variant(variants, word)?,
            (TypeKind::List(item), Data::List(items)) => Value::List(
                (items.iter().enumerate())
                    .map(|(index, json)| self.part(json, *item, inner, &Path::Index(path, index)))
                    .collect(),
            ),
            (TypeKind::Record(fields), Data::Object(found)) => {
                self.record(fields, found, origin, path)
            }
            (TypeKind::EntityMap, Data::Object(found)) => entity_map(found, origin.standing)?,
            (TypeKind::Conversation, turns) => {
                let mut turns: Vec<crate::Turn> =
                    Vec::deserialize(turns.to_json()).map_err(|e| e.to_string())?;
                for turn in &mut turns {
                    turn.content = std::mem::take(&mut turn.content).tainted(origin.standing);
                }
                Value::Conversation(turns.into())
            }
            (TypeKind::Extern(_), json) if !json.is_null() => {
                Value::Extern(Arc::new(json.to_json()), origin.standing)
            }
            (_, other) => return Err(expected(kind_of(other))),
        })
    }

    fn text(&self, text: &str) -> Text {
        self.reply.try_substr_from(text).map_or_else(|| text.into(), Text::from)
    }

    fn record(
        &mut self,
        fields: &[Field],
        found: &[Member],
        origin: Origin<'_>,
        path: &Path<'_>,
    ) -> Value {
        // The decoder gives the keys in the fields' order, which saves looking each one up.
        let in_order = found.iter().map(|(key, _)| key).eq(fields.iter().map(|field| &field.name));
        let mut by_key: Option<HashMap<_, _>> =
            (!in_order).then(|| found.iter().map(|(key, json)| (&**key, json)).collect());
        let inner = Origin { include: &[], ..origin };
        let read = |(index, field): (usize, &Field)| {
            let json = match &mut by_key {
                Some(by_key) => by_key.remove(&*field.name).unwrap_or(&Data::Null),
                None => &found[index].1,
            };
            let value = if origin.include.is_empty() || origin.include.contains(&field.name) {
                self.part(json, field.ty, inner, &Path::Field(path, &field.name))
            } else {
                empty(self.program, field.ty).unwrap_or_default()
            };
            (field.name.clone(), value)
        };
        let record = Value::Record(fields.iter().enumerate().map(read).collect());
        if let Some(unknown) = by_key {
            for (key, _) in found.iter().filter(|(key, _)| unknown.contains_key(&**key)) {
                self.violations.push(Path::Field(path, key).violation("there is no such field"));
            }
        }
        record
    }

    fn fact(&mut self, json: &Data, ground: Ground) -> Result<CitedFact, String> {
        let Some(evidence) = self.evidence else {
            return CitedFact::deserialize(json.to_json())
                .map_err(|why| format!("not a `CitedFact`: {why}"));
        };
        let (Some(quote), Some(claim)) = (json.get("quote").as_str(), json.get("claim").as_str())
        else {
            return Err("expected an object with a `quote` and a `claim`".into());
        };
        if claim.trim().is_empty() {
            return Err("the claim is empty".into());
        }
        let citation = evidence.find(quote, ground)?;
        self.citations.push(citation.clone());
        Ok(CitedFact::__verified(claim, citation))
    }
}

/// What a type holds when there is no answer, if it can hold nothing.
pub(crate) fn empty(program: &Program, ty: TypeId) -> Option<Value> {
    match program[ty].kind {
        TypeKind::Optional(_) => Some(Value::Null),
        TypeKind::List(_) => Some(Value::List(Arc::new([]))),
        TypeKind::Uncertain(inner) => empty(program, inner),
        _ => None,
    }
}

pub(super) fn variant(variants: &[axon_core::ir::Variant], word: &str) -> Result<Value, String> {
    let found = variants.iter().find(|variant| variant.name == word);
    found.map(|variant| Value::Variant(variant.name.clone())).ok_or_else(|| {
        let names: Vec<_> = variants.iter().map(|variant| &*variant.name).collect();
        format!("expected one of: {}", names.join(", "))
    })
}

fn entity_map(found: &[Member], standing: Standing) -> Result<Value, String> {
    let entry = |(key, texts): &Member| {
        let texts =
            Vec::<Text>::deserialize(texts.to_json()).map_err(|why| format!("`{key}`: {why}"))?;
        let texts = texts.into_iter().map(|text| Value::from(text.tainted(standing)));
        Ok((Str::from(key.to_string()), Value::List(texts.collect())))
    };
    found.iter().map(entry).collect::<Result<_, String>>().map(Value::Record)
}

fn kind_of(json: &Data) -> &'static str {
    match json {
        Data::Null => "nothing",
        Data::Boolean(_) => "a Boolean",
        Data::Number(_) => "a number",
        Data::Text(_) => "text",
        Data::List(_) => "a list",
        Data::Object(_) => "an object",
    }
}

/// Decodes a reply that is a value alone, with no envelope.
pub(crate) fn bare_reply(
    module: &Module,
    ty: TypeId,
    reply: &str,
    sources: &[Text],
) -> Result<(Value, Vec<Repair>), Error> {
    let failed = |violations: Vec<Violation>| {
        Error::failed(ErrorKind::Validation, violations.into_iter().map(Failure::from).collect())
    };
    let schema = ValueSchema::new(module, ty, Form::default());
    let decoded = Shape::new(&schema.rooted(schema.json.clone())).decode(reply).map_err(|why| {
        if why.is_cut_off() {
            Error::new(ErrorKind::CutOff, why.to_string())
        } else {
            failed(why.violations())
        }
    })?;
    let mut evidence = Evidence::default();
    for source in sources {
        evidence.add_text("source", super::arguments::place(source.clone(), &"source"));
    }
    let mut reader = Reader::new(&module.ir, Some(&evidence));
    let value = reader.read(&decoded.value.into(), ty, Origin::default()).map_err(failed)?;
    match rules::check(module, &value, ty).violations {
        broken if broken.is_empty() => Ok((value, decoded.repairs)),
        broken => Err(failed(broken)),
    }
}
