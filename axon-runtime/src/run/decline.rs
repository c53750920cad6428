//! A step that gives no answer. Nothing asks it the same question again.

use axon_core::value::Value;

use super::ask::Asking;
use super::draft::Draft;
use crate::check::admit;
use crate::check::envelope::Decline;
use crate::trace::Event;
use crate::{Error, ErrorKind, Failure};

const NOTHING_TO_QUOTE: &str = "it needs quotes, and none of its inputs is text that can be quoted \
    as evidence; give it the source itself, not text that a step wrote or joined";

/// What a step was asked when it found no answer, for when a flow around it is retried.
pub(super) struct Unanswered {
    question: String,
    inputs: Vec<Value>,
    reason: String,
}

impl Asking<'_> {
    /// Why there is no answer, if that is plain without a call.
    pub fn foregone_decline(&self) -> Option<Decline> {
        if self.plan.must_quote && self.request.quotable.is_empty() && self.ask.tools.is_empty() {
            return Some(self.nothing_to_quote());
        }
        if self.is_weave_of_nothing() {
            return Some(Decline::NoAnswer(Some("the weave has no sources".into())));
        }
        let state = self.step.site.run.state();
        let earlier = state.unanswered.get(&self.step.site.id)?;
        // The earlier inputs may go on, with the results of tools.
        let inputs = self.inputs.iter().map(|input| &input.value);
        let is_same = earlier.question == self.question
            && inputs.eq(earlier.inputs.iter().take(self.inputs.len()));
        is_same.then(|| Decline::NoAnswer(Some(earlier.reason.clone())))
    }

    /// Inputs that nobody has read must not pass for inputs that hold no answer.
    fn nothing_to_quote(&self) -> Decline {
        if !self.evidence.has_gap {
            return Decline::Unusable(NOTHING_TO_QUOTE.into());
        }
        let mut has_words = false;
        for input in &self.inputs {
            input.value.for_each_leaf(&mut |leaf| {
                has_words |= leaf.as_text().is_some_and(|text| !text.as_str().trim().is_empty());
            });
        }
        if has_words {
            self.step.site.warn(format!("no model was asked: {NOTHING_TO_QUOTE}"));
        }
        Decline::NoAnswer(Some("the inputs have no source to quote".into()))
    }

    /// An empty value if the inputs hold no answer and the type has one, and else the error.
    pub fn decline(&mut self, decline: Decline, draft: Draft) -> Result<Draft, Error> {
        self.withdraw();
        self.has_declined = true;
        let site = &self.step.site;
        let response = self.anchors().find_map(|anchor| anchor.unknown_response.as_deref());
        let (reason, response, nothing) = match decline {
            Decline::Refused(why) => (format!("the persona refuses: {why}"), response, None),
            Decline::Unusable(why) => (why, None, None),
            Decline::NoAnswer(why) => (
                why.unwrap_or_else(|| "the inputs hold no answer".into()),
                response,
                admit::empty(site.run.ir(), self.step.node.ty),
            ),
        };
        site.event(|| Event::Declined { reason: reason.clone() });
        if nothing.is_some() {
            let inputs = self.inputs.iter().map(|input| input.value.clone()).collect();
            let asked = Unanswered { question: self.question.clone(), inputs, reason };
            site.run.state().unanswered.insert(site.id.clone(), asked);
            return Ok(Draft { value: nothing, is_last: true, ..draft });
        }
        let mut error = Error::new(ErrorKind::Declined, response.unwrap_or(&reason));
        error.0.failures = vec![Failure::new(ErrorKind::Declined, reason)];
        error.0.attempts = self.request.attempt;
        error.0.last_reply = self.last_reply.as_deref().map(Into::into);
        Err(error)
    }
}
