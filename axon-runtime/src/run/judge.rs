//! The judging call, which decides every sentence about one answer at once.

use std::fmt::Write;
use std::sync::Arc;

use axon_core::value::{Text, Value};
use futures_util::future::try_join_all;
use serde_json::json;

use super::site::Site;
use crate::check::rules::Sentence;
use crate::decode::Data;
use crate::decode::Shape;
use crate::digest::digest;
use crate::model::{ModelRequest, Purpose, Schema};
use crate::prompt::fence::{self, as_json};
use crate::prompt::schema::{described, object, string};
use crate::prompt::{self, Given, system};
use crate::{Error, ErrorKind, Failure};

pub(crate) const REASON_KEY: &str = "reason";
pub(crate) const VERDICT_KEY: &str = "passes";

/// More than this in one call would outgrow a reply, and what providers take as a schema.
const MOST_IN_ONE_CALL: usize = 100;

/// A sentence that must hold of a value.
pub(super) struct Question {
    pub sentence: Sentence,
    pub stake: Stake,
}

/// Whose rule a sentence is.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) enum Stake {
    /// The step's own type.
    Type,
    /// The type of a `validate`.
    Gate,
    /// The anchor of this name.
    Anchor(String),
}

/// What the step was given and asked, which a rule may refer to.
#[derive(Clone, Copy)]
pub(super) struct Brief<'a> {
    pub inputs: &'a [Given],
    pub question: &'a str,
}

impl Question {
    pub fn of(sentence: Sentence, stake: Stake) -> Self {
        Self { sentence, stake }
    }

    /// An anchor's rule may be about the step's inputs too, so its verdict is not kept.
    fn memo_key(&self) -> Option<String> {
        let Sentence { rule, subject, .. } = &self.sentence;
        (!matches!(self.stake, Stake::Anchor(_))).then(|| digest(&(rule, subject)))
    }

    fn failure(&self, reason: &str) -> (Stake, Failure) {
        let message = format!("breaks the rule {:?}: {reason}", self.sentence.rule);
        let failure = match &self.stake {
            Stake::Anchor(name) => Failure::new(ErrorKind::AnchorBreach, message).of_anchor(name),
            Stake::Type | Stake::Gate => Failure::new(ErrorKind::Validation, message),
        };
        (self.stake.clone(), Failure { path: self.sentence.path.clone(), ..failure })
    }
}

impl Site<'_> {
    /// The questions that fail. If the judge gives no clear verdicts, they all do.
    pub async fn judge(
        &self,
        questions: &[Question],
        brief: Option<Brief<'_>>,
        attempt: u32,
    ) -> Result<Vec<(Stake, Failure)>, Error> {
        let is_open = |question: &&Question| {
            question.memo_key().is_none_or(|key| !self.run.state().judged.contains(&key))
        };
        let unsettled = || questions.iter().filter(is_open);
        let digests = || unsettled().filter_map(Question::memo_key).collect::<Vec<_>>();
        self.recall_verdicts(digests()).await?;
        let (open, digests): (Vec<_>, _) = (unsettled().collect(), digests());
        #[cfg(feature = "remote")]
        if let Some(outbox) = &self.run.outbox {
            return Box::pin(outbox.judge(self, &open)).await;
        }
        let calls = open.chunks(MOST_IN_ONE_CALL).map(|some| self.judge_some(some, brief, attempt));
        let failed = try_join_all(calls).await?;
        self.keep_verdicts(digests).await?;
        Ok(failed.into_iter().flatten().collect())
    }

    async fn judge_some(
        &self,
        questions: &[&Question],
        brief: Option<Brief<'_>>,
        attempt: u32,
    ) -> Result<Vec<(Stake, Failure)>, Error> {
        let key = |index: usize| format!("rule_{}", index + 1);
        let verdict =
            || object([(REASON_KEY, string()), (VERDICT_KEY, json!({ "type": "boolean" }))]);
        let asked = questions.iter().enumerate();
        let schema =
            object(asked.map(|(index, q)| (key(index), described(verdict(), &q.sentence.rule))));
        let shape = Shape::new(&schema);
        let request = ModelRequest {
            purpose: Purpose::Judge,
            attempt,
            messages: prompt::messages(
                system::judge_message().into(),
                brief.map_or(&[], |brief| brief.inputs),
                [closing(questions, brief).into()],
            ),
            output_schema: Some(Arc::new(Schema::new(schema))),
            ..self.request()
        };
        let response = self.call_model(&request).await?;
        let said = response.said();
        let verdicts = shape.read(&said);
        let failure = |(index, question): (usize, &&Question)| match &verdicts {
            Ok((verdicts, _)) => {
                let verdict = verdicts.get(&key(index));
                let reason = verdict.get(REASON_KEY).as_str().unwrap_or_default();
                if *verdict.get(VERDICT_KEY) != Data::Boolean(true) {
                    return Some(question.failure(reason));
                }
                self.run.state().judged.extend(question.memo_key());
                None
            }
            Err(why) => Some(question.failure(&format!("the judge gave no verdict ({why})"))),
        };
        Ok(questions.iter().enumerate().filter_map(failure).collect())
    }
}

/// The task, each value once, and the rules about them.
fn closing(questions: &[&Question], brief: Option<Brief<'_>>) -> String {
    let mut text = String::new();
    let mut show = |name: &str, shown: Text| {
        text.extend(fence::fence(name, shown.shared()).iter().map(|part| part.as_str()))
    };
    if let Some(brief) = brief.filter(|brief| !brief.question.trim().is_empty()) {
        show("task", brief.question.trim().into());
    }
    let mut subjects: Vec<&Value> = Vec::new();
    let mut rules = String::new();
    for (index, Question { sentence, .. }) in questions.iter().enumerate() {
        let known = subjects.iter().position(|subject| **subject == sentence.subject);
        let name = format!("answer {}", known.unwrap_or(subjects.len()) + 1);
        if known.is_none() {
            subjects.push(&sentence.subject);
            match &sentence.subject {
                Value::Text(text) => show(&name, text.clone()),
                other => show(&name, as_json(other).to_string().into()),
            }
        }
        let _ = writeln!(rules, "rule_{}, about \"{name}\": {}", index + 1, sentence.rule);
    }
    format!(
        "{text}{rules}\nReply with one JSON object that has each rule's name as a key, as in \
         {{\"rule_1\": {{\"{REASON_KEY}\": string, \"{VERDICT_KEY}\": boolean}}}}. Give a short \
         reason, then true if the answer keeps the rule and false if it breaks it."
    )
}
