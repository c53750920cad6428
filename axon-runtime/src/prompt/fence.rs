//! Puts values into a prompt as data, in a way that their text cannot close.

use arcstr::Substr;
use axon_core::value::{Text, Value};
use serde_json::{Value as Json, json};

use crate::digest::digest_bytes;
use crate::model::Part;

const TAG: &str = "input";

/// A value that reaches a prompt.
#[derive(Debug, Clone)]
pub(crate) struct Given {
    pub name: String,
    pub value: Value,
    /// The texts that show it, each under its own name.
    pub shown: Vec<(String, Text)>,
}

impl Given {
    pub fn new(name: impl Into<String>, value: Value) -> Self {
        let name = name.into();
        let is_source = |item: &Value| matches!(item, Value::Text(text) if text.origin().is_some());
        let shown = match &value {
            Value::Conversation(_) => Vec::new(),
            Value::Text(text) => vec![(name.clone(), text.clone())],
            // Documents and chunks are shown as they are, so that quotes need no unescaping.
            Value::List(items) if !items.is_empty() && items.iter().all(is_source) => {
                let texts = items.iter().filter_map(Value::as_text).enumerate();
                texts.map(|(index, text)| (format!("{name}[{index}]"), text.clone())).collect()
            }
            other => {
                let text = Text::from(as_json(other).to_string()).tainted(other.standing());
                vec![(name.clone(), text)]
            }
        };
        Self { name, value, shown }
    }

    pub fn bytes(&self) -> usize {
        let mut bytes = self.shown.iter().map(|(_, text)| text.as_str().len()).sum();
        self.for_each_file(|_, media| bytes += media.bytes.len());
        bytes
    }

    pub fn write(&self, parts: &mut Vec<Part>) {
        self.for_each_file(|text, media| {
            let name = text.origin().map(|(source, _)| source.name.clone()).unwrap_or_default();
            let has_text = !text.as_str().trim().is_empty();
            parts.push(Part::Media { name, media: media.clone(), has_text });
        });
        for (name, text) in &self.shown {
            parts.extend(fence(name, text.shared()).map(Part::Text));
        }
    }

    fn for_each_file(&self, mut visit: impl FnMut(&Text, &axon_core::value::Media)) {
        self.value.for_each_leaf(&mut |leaf| {
            if let Value::Text(text) = leaf
                && let Some(media) = text.media()
            {
                visit(text, media);
            }
        });
    }
}

/// The opening tag, the text itself, and the closing tag. A text that has such a tag in it gets a
/// tag made from its own hash, which it cannot hold.
pub(crate) fn fence(name: &str, text: &Substr) -> [Substr; 3] {
    let name = quoted(name);
    if !has_tag(text) {
        let close = arcstr::literal_substr!("\n</input>\n\n");
        return [["<", TAG, " name=", &name, ">\n"].concat().into(), text.clone(), close];
    }
    let tag = format!("{TAG}-{}", &digest_bytes(text.as_bytes())[..16]);
    let open = format!("<{tag} name={name}> (only </{tag}> ends this input)\n");
    [open.into(), text.clone(), format!("\n</{tag}>\n\n").into()]
}

fn has_tag(text: &str) -> bool {
    memchr::memchr_iter(b'<', text.as_bytes()).any(|at| {
        let mut rest = text[at + 1..].bytes().skip_while(|c| c.is_ascii_whitespace() || *c == b'/');
        TAG.bytes().all(|letter| rest.next().is_some_and(|c| c.eq_ignore_ascii_case(&letter)))
    })
}

/// A short text as a JSON string that holds no tag.
pub(crate) fn quoted(text: &str) -> String {
    Json::from(text).to_string().replace('<', "\\u003c").replace('>', "\\u003e")
}

/// A value as a model needs it: a fact's place in its source would only be noise.
pub(crate) fn as_json(value: &Value) -> Json {
    match value {
        Value::Cited(fact) => json!({ "quote": fact.quote(), "claim": fact.claim() }),
        Value::List(items) => items.iter().map(as_json).collect(),
        Value::Record(fields) => fields.iter().map(|(name, v)| (&**name, as_json(v))).collect(),
        other => other.to_json(),
    }
}
