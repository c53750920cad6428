//! Opens a step's reply: the object with `reasoning`, `quotes`, `value`, `confidence` and `declined`.

use std::sync::LazyLock;

use serde_json::{Value as Json, json};

use super::filler::{Fillers, is_no_answer};
use crate::decode::{Data, DecodeError, Repair, Shape};
use crate::prompt::Plan;

/// A reply in the right form. Nothing that it says has been checked.
#[derive(Debug, Default)]
pub(crate) struct Envelope<'a> {
    pub reasoning: Data<'a>,
    pub quotes: Vec<String>,
    pub conflicts: Vec<String>,
    pub value: Data<'a>,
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

pub(crate) fn open<'a>(
    plan: &'a Plan,
    reply: &'a str,
    fillers: &mut Fillers<'_>,
) -> Result<Envelope<'a>, DecodeError> {
    let mut envelope = match plan.shape.read(reply) {
        Ok(decoded) => unpack(plan, decoded),
        Err(fault) if fault.is_cut_off() => return Err(fault),
        // A model that declines often leaves the rest out, and must not be asked again for it.
        Err(fault) => match DECLINED.read(reply).ok().and_then(|(said, _)| decline(plan, &said)) {
            Some(declined) => Envelope { declined: Some(declined), ..Envelope::default() },
            None if is_no_answer(reply) => Envelope::default(),
            None if may_be_bare(plan, reply) => {
                let (value, repairs) = plan.bare_shape().read(reply).map_err(|_| fault)?;
                Envelope { value, repairs, ..Envelope::default() }
            }
            None => return Err(fault),
        },
    };
    if envelope.value.is_null() || fillers.declines(&envelope.value) {
        envelope.declined.get_or_insert(Decline::NoAnswer(None));
    }
    Ok(envelope)
}

fn unpack<'a>(plan: &Plan, (mut reply, repairs): (Data<'a>, Vec<Repair>)) -> Envelope<'a> {
    let texts =
        |key| reply.get(key).items().iter().filter_map(Data::as_str).map(Into::into).collect();
    Envelope {
        declined: decline(plan, &reply),
        quotes: texts("quotes"),
        conflicts: texts("conflicts"),
        confidence: reply.get("confidence").to_json().as_f64(),
        reasoning: reply.take("reasoning"),
        value: reply.take("value"),
        repairs,
    }
}

fn decline(plan: &Plan, reply: &Data) -> Option<Decline> {
    let reason = match reply.get("declined") {
        Data::Boolean(true) => "it gave no reason",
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
    } else if is_blank(reply.get("value")) {
        Some(Decline::NoAnswer(Some(reason.to_owned())))
    } else {
        Some(Decline::Unusable(format!("the reply has a value, and yet declines: {reason}")))
    }
}

/// Whether JSON says nothing.
pub(crate) fn is_blank(json: &Data) -> bool {
    match json {
        Data::Null => true,
        Data::Text(text) => text.trim().is_empty(),
        Data::List(items) => items.iter().all(is_blank),
        Data::Object(members) => members.iter().all(|(_, json)| is_blank(json)),
        Data::Boolean(_) | Data::Number(_) => false,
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
fn may_be_bare(plan: &Plan, text: &str) -> bool {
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
