//! Reads the `name: value` entries of a block.
//!
//! Each reader takes the field if it is there, and gives `None` if it is absent or at fault.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::{Checker, one_of};
use crate::diagnostic::{CURSOR, Code, Diagnostic};
use crate::ir::{List, Str, TypeId, Word};
use crate::source::Span;
use crate::syntax::ast::{Arg, Expr, ExprKind, Field, Fields, Name, Value};

/// The known fields of a block, each once.
#[derive(Default)]
pub(super) struct Entries<'f> {
    pub fields: Vec<&'f Field>,
    /// Whether a field that seems absent may only be misspelt.
    pub broken: bool,
}

impl<'f> Entries<'f> {
    pub fn get(&self, name: &str) -> Option<&'f Field> {
        self.fields.iter().copied().find(|field| field.name.text == name)
    }
}

/// The items of a list, or a lone value as a list of one.
pub(super) fn items(expr: &Expr) -> &[Expr] {
    match &expr.kind {
        ExprKind::List(items) => items,
        _ => std::slice::from_ref(expr),
    }
}

/// The text of a word, or of a string with nothing interpolated.
pub(super) fn phrase(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Name(name) => Some(&name.text),
        ExprKind::Text(text) => text.literal().filter(|text| !text.trim().is_empty()),
        _ => None,
    }
}

pub(super) fn owned(text: &str) -> Str {
    text.to_owned().into()
}

/// The value of `enabled` or `disabled`.
pub(super) fn switch(word: &str) -> Option<bool> {
    match word {
        "enabled" => Some(true),
        "disabled" => Some(false),
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn entries<'f>(
        &mut self,
        owner: &str,
        block: &'f Fields,
        known: &[&str],
    ) -> Entries<'f> {
        let mut entries = Entries { fields: Vec::new(), broken: block.broken };
        for field in &block.items {
            let name = &field.name;
            if known.contains(&name.text.as_str()) {
                self.add_entry(&mut entries, field);
            } else {
                entries.broken = true;
                let message = format!("{owner} has no field `{name}`");
                let error = Diagnostic::new(Code::UnknownField, name.span, message);
                self.report(one_of(error, &name.text, known.iter().copied()));
            }
        }
        entries
    }

    pub(super) fn add_entry<'f>(&mut self, entries: &mut Entries<'f>, field: &'f Field) {
        match entries.get(&field.name.text) {
            Some(first) => self.report_repeat(&field.name.text, first.name.span, field.name.span),
            None => entries.fields.push(field),
        }
    }

    pub(super) fn report_repeat(&mut self, what: &str, first: Span, second: Span) {
        let error = Diagnostic::new(Code::Repeated, second, format!("`{what}` is given twice"));
        self.report(error.label(first, "first given here"));
    }

    /// Named arguments as a block, as in `retry(backoff: linear)`.
    pub(super) fn args_as_fields(&mut self, of: &Name, args: &[Arg]) -> Fields {
        let mut fields = Fields::default();
        for Arg { name, value } in args {
            let Some(name) = name.clone() else {
                fields.broken = true;
                self.expected::<()>(&of.text, value, "`name: value` arguments");
                continue;
            };
            let span = name.span.to(value.span);
            fields.items.push(Field { name, value: Value::Expr(value.clone()), span });
        }
        fields
    }

    pub(super) fn required<'f>(
        &mut self,
        entries: &Entries<'f>,
        name: &str,
        owner: &str,
        span: Span,
    ) -> Option<&'f Field> {
        if entries.get(name).is_none() && !entries.broken {
            return self.fail(Code::MissingField, span, format!("{owner} needs `{name}`"));
        }
        entries.get(name)
    }

    /// Reports a value of the wrong form.
    pub(super) fn expected<T>(&mut self, field: &str, found: &Expr, wanted: &str) -> Option<T> {
        if found.kind == ExprKind::Error {
            return None;
        }
        self.fail(Code::BadValue, found.span, format!("`{field}` takes {wanted}, not `{found}`"))
    }

    pub(super) fn value<'f>(&mut self, field: Option<&'f Field>) -> Option<&'f Expr> {
        match &field?.value {
            Value::Expr(expr) => Some(expr),
            other => {
                let message = format!("`{}` takes a value, not a type", field?.name);
                self.fail(Code::BadValue, other.span(), message)
            }
        }
    }

    fn read<'f, T>(
        &mut self,
        field: Option<&'f Field>,
        wanted: &str,
        read: impl FnOnce(&'f Expr) -> Option<T>,
    ) -> Option<T> {
        let value = self.value(field)?;
        read(value).or_else(|| self.expected(&field?.name.text, value, wanted))
    }

    pub(super) fn name<'f>(&mut self, field: Option<&'f Field>) -> Option<&'f Name> {
        self.read(field, "a name", Expr::word)
    }

    pub(super) fn text(&mut self, field: Option<&Field>) -> Option<Str> {
        self.read(field, "a string with words in it and nothing interpolated", phrase).map(owned)
    }

    pub(super) fn flag(&mut self, field: Option<&Field>) -> Option<bool> {
        if matches!(&field?.value, Value::Expr(value) if phrase(value) == Some(CURSOR)) {
            return self.unknown_word("a switch", CURSOR, field?.value.span(), &["true", "false"]);
        }
        self.read(field, "`true` or `false`", |value| match &value.kind {
            ExprKind::Boolean(flag) => Some(*flag),
            _ => switch(&value.word()?.text),
        })
    }

    /// The index of the field's word among these.
    pub(super) fn choice(&mut self, field: Option<&Field>, words: &[&str]) -> Option<usize> {
        let word = self.read(field, "a word", phrase)?;
        words
            .iter()
            .position(|known| *known == word)
            .or_else(|| self.unknown_word(&field?.name.text, word, field?.value.span(), words))
    }

    pub(super) fn unknown_word<T>(
        &mut self,
        of: &str,
        word: &str,
        span: Span,
        words: &[&str],
    ) -> Option<T> {
        let message = format!("`{word}` is not a word that `{of}` takes");
        let error = Diagnostic::new(Code::UnknownWord, span, message);
        self.refuse(one_of(error, word, words.iter().copied()))
    }

    pub(super) fn word<W: Word>(&mut self, field: Option<&Field>) -> Option<W> {
        self.choice(field, &words::<W>()).map(|index| W::ALL[index])
    }

    fn out_of_range<T>(&mut self, field: &Field, wanted: &str) -> Option<T> {
        let span = field.value.span();
        let message = format!("`{}` must be {wanted}, not {}", field.name, self.text_at(span));
        self.fail(Code::OutOfRange, span, message)
    }

    pub(super) fn number(
        &mut self,
        field: Option<&Field>,
        range: RangeInclusive<f64>,
    ) -> Option<f64> {
        let found = self.read(field, "a number", number)?;
        if !range.contains(&found) {
            return self
                .out_of_range(field?, &format!("from {} to {}", range.start(), range.end()));
        }
        Some(found)
    }

    pub(super) fn confidence(&mut self, field: Option<&Field>) -> Option<f64> {
        self.number(field, 0.0..=1.0)
    }

    pub(super) fn count(&mut self, field: Option<&Field>) -> Option<u32> {
        let found = self.read(field, "a whole number", |value| match value.kind {
            ExprKind::Integer(count) => Some(count),
            _ => None,
        })?;
        match u32::try_from(found) {
            Ok(count) if count > 0 => Some(count),
            _ if found > 0 => self.out_of_range(field?, &format!("at most {}", u32::MAX)),
            _ => self.out_of_range(field?, "at least 1"),
        }
    }

    /// In milliseconds.
    pub(super) fn duration(&mut self, field: Option<&Field>) -> Option<u64> {
        let found = self.read(field, "a duration such as `10s`", |value| match value.kind {
            ExprKind::Duration(millis) => Some(millis),
            _ => None,
        })?;
        let positive = u64::try_from(found).ok().filter(|&millis| millis > 0);
        positive.or_else(|| self.out_of_range(field?, "more than zero"))
    }

    /// A list of words or strings with no repeats, each with its expression.
    pub(super) fn phrases<'f>(&mut self, of: &str, list: &'f Expr) -> Vec<(&'f str, &'f Expr)> {
        let mut seen = HashMap::new();
        let read = |item: &'f Expr| {
            let text = phrase(item).or_else(|| self.expected(of, item, "words or strings"))?;
            if let Some(first) = seen.insert(text, item.span) {
                self.report_repeat(text, first, item.span);
                return None;
            }
            Some((text, item))
        };
        items(list).iter().filter_map(read).collect()
    }

    pub(super) fn list<'f>(&mut self, field: Option<&'f Field>) -> Vec<(&'f str, &'f Expr)> {
        let list = field.zip(self.value(field));
        list.map(|(field, list)| self.phrases(&field.name.text, list)).unwrap_or_default()
    }

    pub(super) fn texts(&mut self, field: Option<&Field>) -> List<Str> {
        self.list(field).into_iter().map(|(text, _)| owned(text)).collect()
    }

    pub(super) fn names_in<'f>(&mut self, field: Option<&'f Field>) -> Vec<&'f Name> {
        let list = self.list(field).into_iter();
        list.filter_map(|(_, item)| {
            item.word().or_else(|| self.expected(&field?.name.text, item, "names"))
        })
        .collect()
    }

    pub(super) fn type_field(&mut self, field: &Field) -> Option<TypeId> {
        match field.value.to_type() {
            Some(ty) => self.resolve_type(&ty),
            None => {
                let message = format!("`{}` takes a type", field.name);
                self.fail(Code::BadValue, field.value.span(), message)
            }
        }
    }

    /// Reports something that could have no effect where it stands.
    pub(super) fn conflict<T>(&mut self, span: Span, message: impl Into<String>) -> Option<T> {
        self.fail(Code::Conflict, span, message)
    }
}

pub(super) fn words<W: Word>() -> Vec<&'static str> {
    W::ALL.iter().map(|word| word.word()).collect()
}

pub(super) fn number(expr: &Expr) -> Option<f64> {
    match expr.kind {
        ExprKind::Integer(number) => Some(number as f64),
        ExprKind::Float(number) => Some(number),
        _ => None,
    }
}
