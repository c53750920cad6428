//! Weaves, in every spelling.

use std::collections::{HashMap, HashSet};

use super::ask::Request;
use super::inputs::Inputs;
use super::plan::Plan;
use crate::check::expr::Val;
use crate::check::fields::{Entries, items, owned, phrase, words};
use crate::check::types::Wrapper;
use crate::check::{Checker, listed, one_of};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{List, Str, Task, TypeId, TypeKind, Weave, WeaveFormat, WeaveStyle, Word};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, Field, Name, Value};

pub(super) const FIELDS: &[&str] =
    &["sources", "target", "format", "priority", "style", "quorum", "include"];

/// What `format:` says.
enum Format {
    Word(WeaveFormat),
    Type(TypeId),
}

impl<'a> Checker<'a> {
    pub(super) fn weave_target(&self, plan: &Plan<'a>) -> Option<&'a Name> {
        plan.weave?.1.target.as_ref().or_else(|| match &plan.fields.get("target")?.value {
            Value::Expr(target) => target.word(),
            _ => None,
        })
    }

    /// The task, the type that is asked for, and where. Adds the sources, which come first.
    pub(super) fn weave(
        &mut self,
        plan: &Plan<'a>,
        request: &Request,
        inputs: &mut Inputs,
    ) -> Option<(Task, TypeId, Span)> {
        let (fields, (keyword, weave)) = (&plan.fields, plan.weave?);
        if let Some((into, _)) = weave.target.as_ref().zip(fields.get("target")) {
            self.report_repeat("target", into.span, fields.get("target")?.name.span);
        }
        self.name(fields.get("target"));
        let style = self.weave_style(fields.get("style"));
        let format = fields.get("format").map(|field| self.weave_format(field));
        let list = self.weave_sources(keyword, weave, fields, inputs)?;
        let (priority, topics) =
            self.weave_priority(fields.get("priority"), list, weave.sources.is_some());
        let (style, manner) = style?;
        let quorum = self.quorum(fields.get("quorum"), style, list.len());
        let format = format.map_or(Some(None), |format| format.map(Some))?;
        let (format, ty) = self.weave_type(plan, request, format, &inputs.values)?;
        let include = self.included(fields.get("include"), ty)?;
        let sources = list.len() as u32;
        let span = fields
            .get("format")
            .or(fields.get("output"))
            .map_or(request.site.span(), |field| field.value.span());
        let weave = Weave { sources, style, format, priority, topics, quorum, include, manner };
        Some((Task::Weave(weave), ty, span))
    }

    fn weave_sources(
        &mut self,
        keyword: Span,
        weave: &'a ast::Weave,
        fields: &Entries<'a>,
        inputs: &mut Inputs,
    ) -> Option<&'a [ast::Expr]> {
        let written = match (&weave.sources, fields.get("sources")) {
            (Some(first), Some(second)) => {
                self.report_repeat("sources", first.span, second.name.span);
                return None;
            }
            (Some(list), None) => list,
            (None, _) => {
                let field = self.required(fields, "sources", "this weave", keyword);
                self.value(field)?
            }
        };
        self.add_listed(inputs, items(written));
        match inputs.values[..] {
            _ if inputs.broken => None,
            [only] if self.inside(Wrapper::List, self.sure(only)).is_some() => Some(items(written)),
            [] | [_] => {
                let message = "a weave needs two `sources` or more, or one list";
                self.fail(Code::BadWeave, written.span, message)
            }
            _ => Some(items(written)),
        }
    }

    fn weave_style(&mut self, field: Option<&Field>) -> Option<(WeaveStyle, Str)> {
        let plain = |style| Some((style, Str::default()));
        let Some(field) = field else { return plain(WeaveStyle::Synthesise) };
        let value = self.value(Some(field))?;
        match phrase(value) {
            Some("synthesize") => plain(WeaveStyle::Synthesise),
            Some(manner) if value.word().is_none() && WeaveStyle::from_word(manner).is_none() => {
                Some((WeaveStyle::Synthesise, owned(manner)))
            }
            _ => plain(self.word(Some(field))?),
        }
    }

    fn weave_format(&mut self, field: &Field) -> Option<Format> {
        if let Value::Expr(value) = &field.value {
            if let Some(format) = phrase(value).and_then(WeaveFormat::from_word) {
                return Some(Format::Word(format));
            }
            let is_type =
                |name: &Name| name.text.starts_with(char::is_uppercase) || self.is_type_name(name);
            if let Some(word) = phrase(value).filter(|_| !value.word().is_some_and(is_type)) {
                return self.unknown_word("format", word, value.span, &words::<WeaveFormat>());
            }
        }
        self.type_field(field).map(Format::Type)
    }

    fn weave_type(
        &mut self,
        plan: &Plan<'a>,
        request: &Request,
        format: Option<Format>,
        sources: &[Val],
    ) -> Option<(WeaveFormat, TypeId)> {
        use WeaveFormat::{List, Markdown, Ranked, Structured};
        let output = plan.output.map_or(Some(None), |output| output.map(|(ty, _)| Some(ty)))?;
        let named = self.weave_target(plan).filter(|target| self.is_type_name(target));
        let named = match format {
            None | Some(Format::Word(Structured)) => named.and_then(|name| self.named_type(name)),
            _ => None,
        };
        let wanted = output.or(named).or(request.tail.ty);
        let is_text = |c: &Self, ty: TypeId| matches!(c.kind(ty), TypeKind::Text(_));
        Some(match format {
            Some(Format::Type(ty)) => (Structured, ty),
            Some(Format::Word(Ranked)) => (Ranked, self.list_of("RankedClaim")),
            Some(Format::Word(List)) => {
                let texts = wanted.filter(|ty| {
                    self.inside(Wrapper::List, *ty).is_some_and(|item| is_text(self, item))
                });
                (List, texts.unwrap_or_else(|| self.list_of("String")))
            }
            Some(Format::Word(Markdown)) => {
                (Markdown, wanted.filter(|ty| is_text(self, *ty)).unwrap_or_else(|| self.string()))
            }
            Some(Format::Word(Structured)) => (
                Structured,
                output
                    .or(named)
                    .or_else(|| self.shared_type(sources))
                    .unwrap_or_else(|| self.string()),
            ),
            None => {
                let ty = wanted.or_else(|| self.implied_type(request.tail, "String"))?;
                (if ty == self.string() { Markdown } else { Structured }, ty)
            }
        })
    }

    /// The type that all sources have, doubt aside.
    fn shared_type(&mut self, sources: &[Val]) -> Option<TypeId> {
        if let [list] = sources {
            let item = self.inside(Wrapper::List, self.sure(*list))?;
            return Some(self.without(Wrapper::Uncertain, item));
        }
        let first = self.sure(*sources.first()?);
        sources.iter().try_fold(first, |common, source| self.join(common, self.sure(*source)))
    }

    /// The sources that `priority` names and, where it may list them, its topics.
    fn weave_priority(
        &mut self,
        field: Option<&Field>,
        sources: &[ast::Expr],
        takes_topics: bool,
    ) -> (List<u32>, List<Str>) {
        let names: Vec<_> =
            sources.iter().map(|source| self.input_name(source).unwrap_or_default()).collect();
        let places: HashMap<&str, u32> = names.iter().map(String::as_str).zip(0..).collect();
        let (mut priority, mut topics, mut seen) = (Vec::new(), Vec::new(), HashMap::new());
        for item in self.value(field).map(items).unwrap_or_default() {
            let Some(name) = self.input_name(item).or(phrase(item).map(str::to_owned)) else {
                self.expected::<()>("priority", item, "sources or topics");
                continue;
            };
            if let Some(first) = seen.insert(name.clone(), item.span) {
                self.report_repeat(&name, first, item.span);
            } else if let Some(place) = places.get(name.as_str()) {
                priority.push(*place);
            } else if takes_topics
                && !matches!(item.kind, ExprKind::Field(..) | ExprKind::Index(..))
            {
                topics.push(name.into());
            } else {
                let message = format!("`{name}` is not one of this weave's sources");
                let error = Diagnostic::new(Code::BadWeave, item.span, message);
                self.report(one_of(error, &name, names.iter().map(String::as_str)));
            }
        }
        (priority.into(), topics.into())
    }

    fn quorum(&mut self, field: Option<&Field>, style: WeaveStyle, sources: usize) -> Option<u32> {
        let (quorum, field) = self.count(field).zip(field)?;
        if style != WeaveStyle::Consensus {
            return self
                .conflict(field.name.span, "`quorum` has an effect only with `style: consensus`");
        }
        if sources > 1 && quorum as usize > sources {
            let message = format!("a `quorum` of {quorum} cannot be met by {sources} sources");
            return self.fail(Code::OutOfRange, field.value.span(), message);
        }
        Some(quorum)
    }

    fn included(&mut self, field: Option<&Field>, ty: TypeId) -> Option<List<Str>> {
        let Some(field) = field else { return Some(List::default()) };
        let (ty, names) = (self.core(ty), self.list(Some(field)));
        let (members, type_name) = (self.members(ty), self.type_name(ty));
        self.spend(members.list.len(), field.span).filter(|()| !members.broken)?;
        if !matches!(self.kind(ty), TypeKind::Record(_)) {
            let message = format!("`include` names fields, but `{type_name}` has none");
            let error = Diagnostic::new(Code::BadWeave, field.name.span, message);
            return self.refuse(error.help("give the weave a record type as its `format`"));
        }
        let include = self.each(&names, |c, &(name, item)| {
            members.get(name).map(|_| owned(name)).or_else(|| {
                let message = format!("`{type_name}` has no field `{name}`");
                let error = Diagnostic::new(Code::NoSuchMember, item.span, message);
                c.refuse(one_of(error, name, members.names()))
            })
        })?;
        let named: HashSet<_> = names.iter().map(|(name, _)| *name).collect();
        let can_be_empty = |ty| matches!(self.kind(ty), TypeKind::List(_) | TypeKind::Optional(_));
        let lacking: Vec<_> = (members.list.iter())
            .filter(|member| {
                !named.contains(member.name.as_str()) && !member.ty.is_none_or(can_be_empty)
            })
            .map(|member| member.name.as_str())
            .collect();
        let message = match lacking[..] {
            [] if include.is_empty() => "`include` names no field".to_owned(),
            [] => return Some(include.into()),
            _ => {
                format!("`include` leaves out {}, which cannot stay empty", listed(lacking, "and"))
            }
        };
        self.fail(Code::BadWeave, field.value.span(), message)
    }
}
