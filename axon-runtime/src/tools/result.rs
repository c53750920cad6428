//! Makes a value of a tool's output.

use axon_core::eval::Violation;
use axon_core::ir::{Standing, TypeId, TypeKind};
use axon_core::value::{Text, Value};
use serde_json::Value as Json;

use super::{Declaration, ToolOutput};
use crate::check::admit::{Origin, Reader};
use crate::check::arguments::{Receiver, place};
use crate::decode::Shape;
use crate::program::Module;
use crate::prompt::schema::{Form, ValueSchema};

impl ToolOutput {
    /// The output as text, which is a source unless a model wrote it.
    pub(crate) fn to_text(&self, tool: &str) -> Text {
        let as_json = || self.data.as_ref().unwrap_or(&Json::Null).to_string().into();
        let text = self.text.clone().unwrap_or_else(as_json);
        if self.by_model { text.shared().clone().into() } else { place(text, &tool) }
    }

    /// The output as a value of a type. Its `where` rules are not looked at.
    pub(crate) fn to_value(
        &self,
        module: &Module,
        tool: &Declaration,
        ty: TypeId,
    ) -> Result<Value, Vec<Violation>> {
        let program = &module.ir;
        let is_text = |ty| matches!(program.bare_kind(ty), TypeKind::Text(_));
        let is_null = self.text.is_none() && self.data.as_ref().is_none_or(Json::is_null);
        let value = match (program.bare_kind(ty), &self.text, &self.data) {
            _ if is_null && matches!(program[ty].kind, TypeKind::Optional(_)) => Value::Null,
            // With no `output_type`, a function that returns `()` has done nothing wrong.
            _ if is_null && tool.output.is_some() => self.decoded(module, ty)?,
            (TypeKind::Text(_), ..) => self.to_text(&tool.name).into(),
            (TypeKind::List(item), Some(text), None)
                if is_text(*item) && text.pages().next().is_some() =>
            {
                Value::List(text.pages().map(|(_, page)| page.into()).collect())
            }
            _ => self.decoded(module, ty)?,
        };
        Receiver { program, is_source: !self.by_model }
            .receive(&value, ty, &tool.name)
            .map_err(|why| vec![why])
    }

    fn decoded(&self, module: &Module, ty: TypeId) -> Result<Value, Vec<Violation>> {
        let schema = ValueSchema::new(module, ty, Form::default());
        let shape = Shape::new(&schema.rooted(schema.json.clone()));
        let decoded = match (&self.data, &self.text) {
            (None, Some(text)) => shape.decode(text.as_str()),
            (data, _) => shape.conform(data.clone().unwrap_or_default()),
        };
        let standing = self.text.as_ref().map_or(Standing::Plain, Text::standing);
        let json = decoded.map_err(|why| why.violations())?.value;
        Reader::new(&module.ir, None).read(
            &json.into(),
            ty,
            Origin { standing, ..Origin::default() },
        )
    }
}
