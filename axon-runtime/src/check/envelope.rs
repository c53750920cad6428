//! Opens a step's reply: the object with `reasoning`, `quotes`, `value`, `confidence` and `declined`.

use std::sync::LazyLock;

use serde_json::{Value as Json, json};

use super::filler::{Fillers, is_no_answer};
use crate::decode::{DecodeError, Decoded, Repair, Shape};
use crate::model::ModelResponse;
use crate::prompt::Plan;

/// A reply in the right form. Nothing that it says has been checked.
#[derive(Debug, Default)]
pub(crate) struct Envelope {
    pub reasoning: Option<Json>,
    pub quotes: Vec<String>,
    pub conflicts: Vec<String>,
    pub value: Json,
    pub confidence: Option<f64>,
    pub declined: Option<Decline>,
    pub repairs: Vec<Repair>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Decline {
    /// The inputs hold no answer; the text is the model's reason, if it gave one of its own.
    NoAnswer(Option<String>),
    /// This `refuse_if` applies.
    Refused(String),
    /// There is no answer to use, for this reason, though the inputs may well hold one.
    Unusable(String),
}

static DECLINED: LazyLock<Shape> = LazyLock::new(|| {
    let declined = json!({ "value": {}, "declined": { "type": ["string", "boolean"] } });
    Shape::new(&json!({ "type": "object", "properties": declined, "required": ["declined"] }))
});

pub(crate) fn open(
    plan: &Plan,
    response: &ModelResponse,
    fillers: &mut Fillers<'_>,
) -> Result<Envelope, DecodeError> {
    let decode = |shape: &Shape| shape.read(response);
    let mut envelope = match decode(&plan.shape) {
        Ok(decoded) => unpack(plan, decoded),
        Err(fault) if fault.is_cut_off() => return Err(fault),
        // A model that declines often leaves the rest out, and must not be asked again for it.
        Err(fault) => match decode(&DECLINED).ok().and_then(|said| decline(plan, &said.value)) {
            Some(declined) => Envelope { declined: Some(declined), ..Envelope::default() },
            None if is_no_answer(&response.said()) => Envelope::default(),
            None if may_be_bare(plan, response) => {
                let Decoded { value, repairs } = decode(plan.bare_shape()).map_err(|_| fault)?;
                Envelope { value, repairs, ..Envelope::default() }
            }
            None => return Err(fault),
        },
    };
    if envelope.value.is_null() || fillers.declines(&envelope.value) {
        envelope.declined.get_or_insert(Decline::NoAnswer(None));
    }
    let reported = response.confidence.filter(|figure| (0.0..=1.0).contains(figure));
    envelope.confidence = envelope.confidence.or(reported);
    Ok(envelope)
}

fn unpack(plan: &Plan, Decoded { mut value, repairs }: Decoded) -> Envelope {
    let declined = decline(plan, &value);
    let mut take = |key| value.get_mut(key).map(Json::take);
    let texts = |list: Option<Json>| list.and_then(|list| serde_json::from_value(list).ok());
    Envelope {
        reasoning: take("reasoning"),
        quotes: texts(take("quotes")).unwrap_or_default(),
        conflicts: texts(take("conflicts")).unwrap_or_default(),
        value: take("value").unwrap_or_default(),
        confidence: take("confidence").and_then(|figure| figure.as_f64()),
        declined,
        repairs,
    }
}

fn decline(plan: &Plan, reply: &Json) -> Option<Decline> {
    let reason = match &reply["declined"] {
        Json::Bool(true) => "it gave no reason",
        said => said.as_str()?.trim(),
    };
    let is = |word: &str| reason.eq_ignore_ascii_case(word);
    if ["", "null", "none", "no", "false", "n/a", "not declined"].into_iter().any(is) {
        None
    } else if is_no_answer(reason) {
        Some(Decline::NoAnswer(None))
    } else if !plan.refusals.is_empty() {
        // Any other reason may be a refusal, which must not pass for an empty list.
        Some(Decline::Refused(reason.to_owned()))
    } else if is_blank(&reply["value"]) {
        Some(Decline::NoAnswer(Some(reason.to_owned())))
    } else {
        Some(Decline::Unusable(format!("the reply has a value, and yet declines: {reason}")))
    }
}

/// Whether JSON says nothing.
pub(crate) fn is_blank(json: &Json) -> bool {
    match json {
        Json::Null => true,
        Json::String(text) => text.trim().is_empty(),
        Json::Array(items) => items.iter().all(is_blank),
        Json::Object(fields) => fields.values().all(is_blank),
        Json::Bool(_) | Json::Number(_) => false,
    }
}

fn is_around_word(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '`' | '.')
}

/// The schema of the value where it is not null.
fn present(plan: &Plan) -> &Json {
    let choices = plan.value.json["anyOf"].as_array();
    choices.and_then(|choices| choices.first()).unwrap_or(&plan.value.json)
}

/// Whether prose starts as a refusal does. It may be an answer too; only an envelope tells.
fn may_be_refusal(text: &str) -> bool {
    let openings = [
        "sorry",
        "i'm sorry",
        "i am sorry",
        "i apologi",
        "i can't",
        "i cannot",
        "i can not",
        "i won't",
        "i will not",
        "i'm unable",
        "i am unable",
        "i'm not able",
        "i am not able",
        "i'm afraid",
        "i don't",
        "i do not",
        "i couldn't",
        "i could not",
        "unfortunately",
        "as an ai",
    ];
    let answer = text.rsplit("</think>").next().unwrap_or(text);
    let start: String = answer.trim_start_matches(is_around_word).chars().take(20).collect();
    let start = start.to_lowercase().replace('’', "'");
    openings.iter().any(|opening| start.starts_with(opening))
}

/// Whether a reply may be the value with no envelope around it, and not a broken envelope.
fn may_be_bare(plan: &Plan, response: &ModelResponse) -> bool {
    let text = &*response.said();
    let has_key = |key: &str| {
        let is_key =
            |(at, _)| text[at + key.len()..].trim_start_matches(['"', '\'', ' ']).starts_with(':');
        text.match_indices(key).any(is_key)
    };
    let is_text = present(plan)["type"] == "string";
    let is_stray_json = is_text && text.contains('{') && text.contains("\":");
    plan.reasoning.is_none()
        && !(is_text && may_be_refusal(text))
        && !(text.trim().is_empty() || has_key("value") || has_key("declined") || is_stray_json)
}
