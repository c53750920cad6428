//! Opens a step's reply: the object with `reasoning`, `quotes`, `value`, `confidence` and `declined`.

use std::sync::LazyLock;

use serde_json::{Value as Json, json};

use crate::decode::{DecodeError, Decoded, Repair, Shape};
use crate::model::ModelResponse;
use crate::prompt::{NO_ANSWER, Plan};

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
}

static DECLINED: LazyLock<Shape> = LazyLock::new(|| {
    let declined = json!({ "declined": { "type": "string" } });
    Shape::new(&json!({ "type": "object", "properties": declined, "required": ["declined"] }))
});

pub(crate) fn open(plan: &Plan, response: &ModelResponse) -> Result<Envelope, DecodeError> {
    let decode = |shape: &Shape| shape.read(response);
    let mut envelope = match decode(&plan.shape) {
        Ok(decoded) => unpack(plan, decoded),
        Err(fault) if fault.is_cut_off() => return Err(fault),
        // A model that declines often leaves the rest out, and must not be asked again for it.
        Err(fault) => match decode(&DECLINED).ok().and_then(|said| decline(plan, &said.value)) {
            Some(declined) => Envelope { declined: Some(declined), ..Envelope::default() },
            None if may_be_bare(plan, response) => {
                let Decoded { value, repairs } = decode(plan.bare_shape()).map_err(|_| fault)?;
                Envelope { value, repairs, ..Envelope::default() }
            }
            None => return Err(fault),
        },
    };
    if envelope.value.is_null() {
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
    let reason = reply["declined"].as_str()?.trim();
    let is = |word: &str| reason.eq_ignore_ascii_case(word);
    if ["", "null", "none", "no", "false"].into_iter().any(is) {
        None
    } else if is(NO_ANSWER) {
        Some(Decline::NoAnswer(None))
    } else if plan.refusals.is_empty() {
        Some(Decline::NoAnswer(Some(reason.to_owned())))
    } else {
        // Any other reason may be a refusal, which must not pass for an empty list.
        Some(Decline::Refused(reason.to_owned()))
    }
}

/// Whether a reply may be the value with no envelope around it, and not a broken envelope.
fn may_be_bare(plan: &Plan, response: &ModelResponse) -> bool {
    let data = response.structured.as_ref().map(Json::to_string);
    let text = data.as_deref().unwrap_or(&response.content);
    let has_key = |key: &str| {
        let is_key =
            |(at, _)| text[at + key.len()..].trim_start_matches(['"', '\'', ' ']).starts_with(':');
        text.match_indices(key).any(is_key)
    };
    let choices = plan.value.json["anyOf"].as_array().and_then(|choices| choices.first());
    let is_text = choices.unwrap_or(&plan.value.json)["type"] == "string";
    let is_stray_json = is_text && text.contains('{') && text.contains("\":");
    plan.reasoning.is_none()
        && !(text.trim().is_empty() || has_key("value") || has_key("declined") || is_stray_json)
}
