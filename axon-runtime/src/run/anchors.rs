//! Holds a model's answer against the confidence floors and the anchors.

use axon_core::ir::{Anchor, Criterion, Standard, Word};
use axon_core::value::Value;
use serde_json::Value as Json;

use super::ask::Asking;
use super::draft::Draft;
use super::judge::{Question, Stake};
use super::step::Step;
use crate::check::rules::Sentence;
use crate::check::standards::{self, Decider};
use crate::prompt::strategy;
use crate::trace::Event;
use crate::{Answer, Error, ErrorKind, Escalation, Failure, Resolution, detect};

impl Asking<'_> {
    pub fn anchors(&self) -> impl Iterator<Item = &Anchor> {
        self.step.frame.scope.binding.anchors.iter().map(|id| &self.step.site.run.ir()[*id])
    }

    pub fn check_anchors(&self, value: &Value, draft: &mut Draft) {
        self.check_floors(draft);
        if self.plan.cites_sources {
            let faults = self.quote_faults.iter();
            draft.failures.extend(faults.map(|why| Failure::new(ErrorKind::Validation, why)));
        }
        if self.anchors().all(|anchor| anchor.require.is_empty() && anchor.reject.is_empty()) {
            return;
        }
        let shown = shown(value, draft);
        let text = all_text(&shown);
        let answer = Answer { step: &self.step.site.id, value, text: &text };
        for anchor in self.anchors() {
            let required = anchor.require.iter().map(|criterion| (criterion, true));
            for (criterion, is_required) in required.chain(anchor.reject.iter().map(|c| (c, false)))
            {
                let (faults, needs_judge) =
                    self.step.decide(criterion, is_required, &answer, &self.quote_faults);
                let breach =
                    |why| Failure::new(ErrorKind::AnchorBreach, why).of_anchor(&anchor.name);
                draft.failures.extend(faults.into_iter().map(breach));
                // An answer that says nothing has nothing to reject.
                if needs_judge && (is_required || !text.is_empty()) {
                    let rule = standards::sentence(criterion, is_required).into_owned();
                    let sentence = Sentence { rule, subject: shown.clone(), path: String::new() };
                    draft
                        .questions
                        .push(Question::of(sentence, Stake::Anchor(anchor.name.to_string())));
                }
            }
        }
    }

    fn check_floors(&self, draft: &mut Draft) {
        let confidence = draft.result.confidence;
        let meets = |floor: f64| confidence.is_some_and(|reported| reported >= floor);
        let Some(highest) = self.plan.floors.iter().map(|(floor, _)| *floor).reduce(f64::max)
        else {
            return;
        };
        self.step.site.event(|| Event::ConfidenceCheck {
            confidence,
            floor: highest,
            passed: meets(highest),
        });
        for (floor, anchor) in self.plan.floors.iter().filter(|(floor, _)| !meets(*floor)) {
            let message = match confidence {
                Some(reported) => format!("the confidence is {reported}, and the floor is {floor}"),
                None => format!("no `confidence` was reported, and the floor is {floor}"),
            };
            let anchor = anchor.map(|id| self.step.site.run.ir()[id].name.to_string());
            draft.failures.push(Failure { anchor, ..Failure::new(ErrorKind::Confidence, message) });
        }
    }

    fn reviewers(&self) -> impl Iterator<Item = &Anchor> {
        let checkers = &self.step.site.run.settings().checkers;
        self.anchors().filter(|anchor| {
            anchor.require.contains(&Criterion::Standard(Standard::HumanReview))
                && !checkers.contains_key(Standard::HumanReview.word())
        })
    }

    pub fn needs_review(&self) -> bool {
        self.reviewers().next().is_some()
    }

    /// Puts an answer before the escalation handler, for `human_review`.
    pub async fn review(&self, draft: &mut Draft) -> Result<(), Error> {
        let site = &self.step.site;
        let case = Escalation { step: site.id.clone(), value: draft.value.clone(), error: None };
        let why = match site.escalate(case).await {
            Some(Resolution::Accept) => return Ok(()),
            Some(Resolution::Replace(value)) => {
                let response = draft.result.response.take();
                *draft = Draft::of(site.replacement(&value, self.step.node.ty).await?);
                draft.result.response = response;
                return Ok(());
            }
            Some(Resolution::Reject(why)) => format!("the reviewer rejected the answer: {why}"),
            None => "nobody has reviewed the answer".to_owned(),
        };
        let breach =
            |anchor: &Anchor| Failure::new(ErrorKind::AnchorBreach, &why).of_anchor(&anchor.name);
        draft.failures.extend(self.reviewers().map(breach));
        Ok(())
    }

    /// Records how each anchor fared. One that was not asked all its questions has not passed.
    pub fn record_anchors(&self, draft: &Draft, is_decided: bool) {
        let site = &self.step.site;
        for anchor in self.anchors().filter(|_| site.run.is_traced()) {
            let is_own = |failure: &&Failure| failure.anchor.as_deref() == Some(&anchor.name);
            let failures: Vec<_> = draft.failures.iter().filter(is_own).cloned().collect();
            let anchor = anchor.name.to_string();
            if is_decided || !failures.is_empty() {
                site.event(|| Event::AnchorCheck { anchor: anchor.clone() });
                site.event(|| match failures.is_empty() {
                    true => Event::AnchorPass { anchor },
                    false => Event::AnchorBreach { anchor, failures },
                });
            }
        }
    }
}

impl Step<'_> {
    /// What code finds wrong by one criterion, and whether the judge has a say too.
    pub fn decide(
        &self,
        criterion: &Criterion,
        is_required: bool,
        answer: &Answer<'_>,
        quote_faults: &[String],
    ) -> (Vec<String>, bool) {
        let checkers = &self.site.run.settings().checkers;
        let (name, word) = match criterion {
            Criterion::Sentence(_) => return (Vec::new(), true),
            Criterion::Custom(name) => (&**name, None),
            Criterion::Standard(word) => (word.word(), Some(*word)),
        };
        let word = match (checkers.get(name), word) {
            (Some(check), _) => return (check(answer).err().into_iter().collect(), false),
            (None, None) => return (vec![format!("no checker is registered for `{name}`")], false),
            (None, Some(word)) => word,
        };
        match standards::decider(word) {
            Decider::Quotes => (quote_faults.to_vec(), false),
            // The reply's form has seen to the one, and `review` sees to the other.
            Decider::Reasoning | Decider::Person => (Vec::new(), false),
            Decider::Judge => (Vec::new(), true),
            decider => {
                let fault = match (detect::find(word, answer.text), is_required) {
                    (Some(found), false) => Some(format!("the answer holds {found}")),
                    (None, true) if needs_inline_citation(answer.value) => {
                        Some("the answer cites no source in its text".to_owned())
                    }
                    _ => None,
                };
                (fault.into_iter().collect(), decider == Decider::DetectorAndJudge)
            }
        }
    }
}

/// All of the model's words that the caller gets: the value, and any work or conflicts beside it.
fn shown(value: &Value, draft: &Draft) -> Value {
    let work =
        draft.result.reasoning.as_ref().map(|work| ("reasoning", strategy::render(work).into()));
    let conflicts = (!draft.result.conflicts.is_empty()).then(|| {
        let lines = draft.result.conflicts.iter().flat_map(|conflict| {
            [&conflict.topic].into_iter().chain(conflict.positions.iter().map(|p| &p.claim))
        });
        ("conflicts", Value::List(lines.map(|line| line.as_str().into()).collect()))
    });
    if work.is_none() && conflicts.is_none() {
        return value.clone();
    }
    let fields = work.into_iter().chain([("value", value.clone())]).chain(conflicts);
    Value::Record(fields.map(|(name, part)| (name.into(), part)).collect())
}

pub(super) fn all_text(value: &Value) -> String {
    fn json_text(json: &Json, lines: &mut Vec<String>) {
        match json {
            Json::Null => {}
            Json::String(text) => lines.push(text.clone()),
            Json::Array(items) => items.iter().for_each(|item| json_text(item, lines)),
            Json::Object(fields) => fields.iter().for_each(|(key, field)| {
                lines.push(key.clone());
                json_text(field, lines);
            }),
            scalar => lines.push(scalar.to_string()),
        }
    }
    let mut lines = Vec::new();
    value.for_each_leaf(&mut |leaf| match leaf {
        Value::Null => {}
        Value::Cited(fact) => lines.extend([fact.claim().to_owned(), fact.quote().to_owned()]),
        Value::Conversation(turns) => {
            lines.extend(turns.iter().map(|t| t.content.as_str().to_owned()))
        }
        Value::Extern(json, _) => json_text(json, &mut lines),
        other => lines.push(other.display().into_owned()),
    });
    lines.join("\n")
}

/// Whether a value has prose, and no `CitedFact` that cites a source better than prose could.
fn needs_inline_citation(value: &Value) -> bool {
    let (mut has_prose, mut has_fact) = (false, false);
    value.for_each_leaf(&mut |leaf| {
        has_prose |= matches!(leaf, Value::Text(_) | Value::Extern(..));
        has_fact |= matches!(leaf, Value::Cited(_));
    });
    has_prose && !has_fact
}
