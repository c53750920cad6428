//! The texts that a step's quotes may come from.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arcstr::Substr;
use axon_core::ir::Standing;
use axon_core::value::{Citation, Source, Speaker, Text, Value};

use crate::prompt::Given;
use crate::quote::Haystack;

/// What a quote must come from, the strictest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ground {
    /// An argument or a tool's result that is no opinion: for a `CitedFact`.
    Original,
    /// Any input that is no opinion: for a fact in a step that also read one.
    Plain,
    /// Any input: for an anchor.
    Any,
}

#[derive(Default)]
pub(crate) struct Evidence {
    /// The texts on each ground, and on no stricter one.
    sources: [Option<Box<Sources>>; 3],
    /// The quotes of the facts among the inputs. One that is repeated whole keeps its own place.
    cited: HashMap<String, Citation>,
    /// A PDF or an image that has no text to check quotes against.
    pub textless: Option<String>,
    /// Whether a part of the inputs is empty, where another run might have had a source.
    pub has_gap: bool,
}

#[derive(Default)]
struct Sources {
    haystack: Haystack,
    /// For each text, where its keys are, in order, if it is a value written as JSON.
    keys: Vec<Vec<Range<usize>>>,
}

impl Sources {
    /// The first passage that has words or numbers beside the names of fields.
    fn find(&self, quote: &str) -> Option<Text> {
        self.haystack.find_where(quote, &|text, passage| {
            let keys = &self.keys[text];
            let is_in_key = |at| {
                let next = keys.partition_point(|key| key.end <= at);
                keys.get(next).is_some_and(|key| key.contains(&at))
            };
            (self.haystack.texts()[text].as_str()[passage.clone()].char_indices())
                .any(|(at, c)| c.is_alphanumeric() && !is_in_key(passage.start + at))
        })
    }
}

impl Evidence {
    pub fn add(&mut self, input: &Given) {
        self.has_gap |= has_gap(&input.value);
        input.value.for_each_leaf(&mut |leaf| match leaf {
            Value::Text(text) => self.add_text(&input.name, text.clone()),
            Value::Cited(fact) => {
                self.cited.entry(fact.quote().into()).or_insert_with(|| fact.citation().clone());
                self.add_text(&input.name, fact.citation().to_text());
                self.add_text(&input.name, fact.claim().into());
            }
            Value::Conversation(turns) => turns.iter().for_each(|turn| match turn.role {
                Speaker::User => self.add_text(&input.name, turn.content.clone()),
                Speaker::Assistant => {
                    self.add_text(&input.name, turn.content.shared().clone().into())
                }
            }),
            Value::Extern(json, standing) => {
                let ground = if *standing == Standing::Plain { Ground::Plain } else { Ground::Any };
                self.add_json(&input.name, Text::from(json.to_string()).tainted(*standing), ground);
            }
            _ => {}
        });
        // A record is shown as JSON, whose numbers an anchor's quote may well be about.
        if let ([(name, shown)], None) = (&input.shown[..], input.value.as_text())
            && shown.origin().is_none()
        {
            self.add_json(name, shown.clone(), Ground::Any);
        }
    }

    fn add_json(&mut self, name: &str, json: Text, ground: Ground) {
        let keys = keys(json.as_str());
        self.push(ground, placed(name, json), keys);
    }

    fn push(&mut self, ground: Ground, text: Text, keys: Vec<Range<usize>>) {
        let sources = self.sources[ground as usize].get_or_insert_default();
        sources.haystack.push(text);
        sources.keys.push(keys);
    }

    pub fn add_text(&mut self, name: &str, text: Text) {
        if text.as_str().trim().is_empty() {
            let file = text.origin().filter(|_| text.media().is_some());
            self.textless = self.textless.take().or(file.map(|(source, _)| source.name.clone()));
            return;
        }
        let ground = match (text.standing(), text.origin()) {
            (Standing::Plain, Some(_)) => Ground::Original,
            (Standing::Plain, None) => Ground::Plain,
            _ => Ground::Any,
        };
        self.push(ground, placed(name, text), Vec::new());
    }

    /// The texts that a quote on this ground may be part of.
    pub fn texts(&self, ground: Ground) -> impl Iterator<Item = Substr> {
        let usable =
            self.sources[..=ground as usize].iter().flatten().flat_map(|of| of.haystack.texts());
        usable.map(|text| text.shared().clone())
    }

    /// Where a quote is, or what to tell the model.
    pub fn find(&self, quote: &str, ground: Ground) -> Result<Citation, String> {
        if let Some(citation) = self.cited.get(quote) {
            return Ok(citation.clone());
        }
        let found = [Ground::Original, Ground::Plain, Ground::Any].into_iter().find_map(|tier| {
            Some((tier, Citation::of(&self.sources[tier as usize].as_ref()?.find(quote)?)?))
        });
        let why = match found {
            Some((tier, citation)) if tier <= ground => return Ok(citation),
            Some((Ground::Plain, _)) => "is only in what an earlier step wrote, not in a source",
            Some(_) => "is only in an opinion, a guess or a derived value, which is no evidence",
            None if self.sources.iter().flatten().any(|of| of.haystack.find(quote).is_some()) => {
                "is only the name of a field; quote its value too"
            }
            None => "is not in the inputs; copy one passage letter for letter",
        };
        let start: String = quote.chars().take(80).collect();
        Err(format!(
            "the quote {start:?}{} {why}",
            if start.len() < quote.len() { "…" } else { "" }
        ))
    }
}

/// Where the keys of compact JSON are.
fn keys(json: &str) -> Vec<Range<usize>> {
    let (mut keys, mut opened) = (Vec::new(), None);
    let mut bytes = json.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, opened) {
            (b'\\', _) => _ = bytes.next(),
            (b'"', None) => opened = Some(at),
            (b'"', Some(start)) => {
                keys.extend(json[at + 1..].starts_with(':').then_some(start..at));
                opened = None;
            }
            _ => {}
        }
    }
    keys
}

fn has_gap(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Text(text) => text.as_str().trim().is_empty(),
        Value::Conversation(turns) => turns.is_empty(),
        Value::List(items) => items.is_empty() || items.iter().any(has_gap),
        Value::Record(fields) => fields.iter().any(|(_, field)| has_gap(field)),
        _ => false,
    }
}

/// Text that a model wrote has no place, so a citation of it names the input.
fn placed(name: &str, text: Text) -> Text {
    if text.origin().is_some() { text } else { text.placed(Arc::new(Source::named(name)), 0) }
}
