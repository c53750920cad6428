//! Anchors at a tool's two doors: the arguments that a model writes, and a result that one wrote.
//!
//! Only `reject` holds here. What an anchor requires, such as quotes, it requires of an answer.

use axon_core::ir::Action;
use axon_core::value::Value;

use super::anchors::all_text;
use super::draft::Draft;
use super::judge::{Brief, Question, Stake};
use super::step::Step;
use crate::check::rules::Sentence;
use crate::check::standards;
use crate::trace::Event;
use crate::{Answer, Error, ErrorKind, Failure};

impl Step<'_> {
    /// What the step's anchors reject in these words of a model's.
    pub async fn rejections(
        &self,
        value: &Value,
        brief: Option<Brief<'_>>,
    ) -> Result<Vec<Failure>, Error> {
        let (program, anchors) = (self.site.run.ir(), &self.frame.scope.binding.anchors);
        if anchors.iter().all(|id| program[*id].reject.is_empty()) {
            return Ok(Vec::new());
        }
        let text = with_urls_read(all_text(value));
        let answer = Answer { step: &self.site.id, value, text: &text };
        let (mut failures, mut questions) = (Vec::new(), Vec::new());
        for id in anchors.iter() {
            let anchor = &program[*id];
            for criterion in anchor.reject.iter() {
                let (faults, needs_judge) = self.decide(criterion, false, &answer, &[]);
                for why in faults {
                    failures
                        .push(Failure::new(ErrorKind::AnchorBreach, why).of_anchor(&anchor.name));
                }
                if needs_judge && !text.is_empty() {
                    let rule = standards::sentence(criterion, false).into_owned();
                    let sentence = Sentence { rule, subject: value.clone(), path: String::new() };
                    questions.push(Question::of(sentence, Stake::Anchor(anchor.name.to_string())));
                }
            }
        }
        // The judge's call is saved if the words cannot be let through anyway.
        if !questions.is_empty() && self.tolerates(&failures) {
            for (_, failure) in Box::pin(self.site.judge(&questions, brief, 1)).await? {
                failures.push(failure);
            }
        }
        for failure in &failures {
            let anchor = failure.anchor.clone().unwrap_or_default();
            self.site.event(|| Event::AnchorBreach { anchor, failures: vec![failure.clone()] });
        }
        Ok(failures)
    }

    /// Whether these breaches, if there are any, are all of anchors that only `warn` or `log`.
    pub fn tolerates(&self, breaches: &[Failure]) -> bool {
        let policy = self.policy(&Draft::default());
        breaches.is_empty()
            || matches!(self.action(breaches, &policy).0, Action::Warn | Action::Log)
    }
}

/// The text and, if it has escapes such as the `%40` of an address in a URL, what they stand for.
fn with_urls_read(text: String) -> String {
    let mut pieces = text.split('%');
    let mut read = pieces.next().unwrap_or_default().to_owned();
    let mut has_escape = false;
    for piece in pieces {
        match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()).filter(u8::is_ascii) {
            Some(byte) => {
                has_escape = true;
                read.push(byte.into());
                read.push_str(&piece[2..]);
            }
            None => read.extend(["%", piece]),
        }
    }
    if has_escape { format!("{text}\n{read}") } else { text }
}
