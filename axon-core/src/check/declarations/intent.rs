//! Intents: questions that steps `apply`.

use std::rc::Rc;

use crate::check::Checker;
use crate::check::fields::{Entries, items};
use crate::check::types::Members;
use crate::ir::TypeId;
use crate::syntax::ast::{self, Field, Name, Value};

pub(super) const FIELDS: &[&str] = &["given", "ask", "output", "confidence_floor"];

pub(in crate::check) struct Intent<'a> {
    /// A parameter with no type takes any value. With no `given`, the intent takes any inputs.
    pub params: Option<Members>,
    /// `None` if the intent is at fault.
    pub ask: Option<&'a ast::Text>,
    pub output: Option<TypeId>,
    pub confidence_floor: Option<f64>,
}

impl<'a> Checker<'a> {
    pub(super) fn intent(&mut self, name: &Name, fields: &Entries<'a>) {
        let errors = self.errors;
        let params = fields.get("given").map(|given| self.intent_params(given));
        let ask = self.required(fields, "ask", &format!("the intent `{name}`"), name.span);
        let ask = self.question_text(ask);
        let output = fields.get("output").map(|field| self.type_field(field));
        let confidence_floor = self.confidence(fields.get("confidence_floor"));
        if let Some(ask) = ask {
            self.constant(|c| {
                c.bind_params(params.as_ref().unwrap_or(&Members::default()), &[]);
                c.question(ask)
            });
        }
        let sound = self.errors == errors && !fields.broken && output != Some(None);
        let (ask, output) = (ask.filter(|_| sound), output.flatten());
        self.declared.intents.push(Rc::new(Intent { params, ask, output, confidence_floor }));
    }

    /// `given` declares each parameter by type, by name, or as `{ name: Type }`.
    fn intent_params(&mut self, given: &Field) -> Members {
        let mut members = Members::default();
        let written = match &given.value {
            Value::Params(params, _) => return self.resolve_members(params, false),
            Value::Type(ty) => vec![ty.clone()],
            Value::Expr(list) => (items(list).iter())
                .filter_map(|item| {
                    let ty = Value::Expr(item.clone()).to_type();
                    ty.or_else(|| self.expected("given", item, "types or names"))
                })
                .collect(),
        };
        for ty in written {
            let name = Name { text: ty.to_string(), span: ty.span };
            let by_name = matches!(&ty.kind, ast::TypeKind::Named(word, args) if args.is_empty()
                && !word.text.starts_with(char::is_uppercase)
                && !self.is_type_name(word));
            let ty = if by_name { None } else { self.resolve_type(&ty) };
            members.broken |= !by_name && ty.is_none();
            self.add_member(&mut members, &name, "", ty);
        }
        members
    }
}
