//! One task of a walk, on whichever worker gets it.

use axon_core::ir::Store;
use axon_core::value::Value;
use serde_json::Value as Json;

use super::super::finished::Finished;
use super::super::graph::{Frame, Scope};
use super::super::judge::Question;
use super::super::site::Site;
use super::super::step::Step;
use super::super::{Mode, Run, preflight};
use super::Service;
use super::messages::{Decision, Report, StepWork, Task, Terms, Work, decode, encode, restore_all};
use crate::check::rules::Sentence;
use crate::memory::StoredValue;
use crate::{Error, ErrorKind, Escalation, Resolution, Usage};

impl Service {
    /// Performs a task. That it failed is in the report; the error is for one that makes no sense.
    pub async fn perform(&self, task: Json) -> Result<Json, Error> {
        let Task { terms, spent, site, persona, effort, work } = decode(task)?;
        let run = Run::new(terms.apply(&self.executor), self.program.clone(), Mode::Plain);
        run.state().usage = spent;
        let result = Site { run: &run, id: site, persona, effort }.perform(&terms, work).await;
        let state = std::mem::take(&mut *run.state());
        let usage = Usage {
            input_tokens: state.usage.input_tokens - spent.input_tokens,
            cached_tokens: state.usage.cached_tokens - spent.cached_tokens,
            output_tokens: state.usage.output_tokens - spent.output_tokens,
            calls: state.usage.calls - spent.calls,
        };
        Ok(encode(&Report {
            result,
            usage,
            changes: state.changes,
            effects: state.journaling.effects.into_values().flatten().collect(),
            warnings: state.warnings.into_iter().map(|warning| warning.message).collect(),
            judged: state.judged.into_iter().collect(),
        }))
    }
}

impl Site<'_> {
    async fn perform(&self, terms: &Terms, work: Work) -> Result<Json, Error> {
        let (run, flow) = (self.run, &self.run.ir()[terms.flow]);
        // For the whole flow, so that what it lacks fails its first task.
        run.refuse_private_memories(terms)?;
        preflight::check(run, flow.graph, &terms.binding).await?;
        Ok(match work {
            Work::Step(work) => encode(&self.perform_step(work).await?),
            Work::Judge(questions) => {
                let question = |(rule, subject, path, stake)| {
                    let subject = Value::try_from(subject)?;
                    Ok(Question::of(Sentence { rule, subject, path }, stake))
                };
                let questions: Result<Vec<_>, Error> =
                    questions.into_iter().map(question).collect();
                encode(&self.judge(&questions?, None, 1).await?)
            }
            Work::Escalate { value, error } => {
                let value = value.map(Value::try_from).transpose()?;
                let resolution = self.escalate(Escalation { step: self.id.clone(), value, error });
                encode(&resolution.await.map(|resolution| match resolution {
                    Resolution::Accept => Decision::Accept,
                    Resolution::Replace(value) => {
                        Decision::Replace(StoredValue::with_files(&value))
                    }
                    Resolution::Reject(why) => Decision::Reject(why),
                }))
            }
            Work::AddToHistory { args, value } => {
                self.add_to_history(flow, &restore_all(args)?, &value.try_into()?).await?;
                Json::Null
            }
        })
    }

    async fn perform_step(&self, work: StepWork) -> Result<Finished, Error> {
        let StepWork { flow, graph, node, binding, feedback, slots } = work;
        let scope = Scope {
            run: self.run,
            flow: &self.run.ir()[flow],
            binding: &binding,
            within: &self.id.within,
            gives_result: false,
            feedback: &feedback,
        };
        let frame = Frame::new(scope, graph, Vec::new());
        for (slot, value) in slots {
            frame.set(slot, value.try_into()?);
        }
        Ok(Finished::new(&Step::new(&frame, node).attempts().await?, Vec::new()))
    }
}

impl Run {
    /// What one worker kept in its own process, the next would not find.
    fn refuse_private_memories(&self, terms: &Terms) -> Result<(), Error> {
        let (program, settings) = (self.ir(), self.settings());
        let is_private = |store| match store {
            Store::Ephemeral => true,
            Store::Session => !settings.stores.is_session_given,
            Store::None | Store::Persistent => false,
        };
        let context = terms.binding.context;
        let needs = preflight::needs(self, program[terms.flow].graph);
        let used = needs.memories.iter().map(|(id, own)| self.memory_use(*id, own.or(context)));
        let memories =
            used.filter(|(_, store)| is_private(*store)).map(|(id, _)| &program[id].name);
        let histories = context.map(|id| &program[id]).filter(|context| {
            context.memory == Some(Store::Session)
                && !terms.session.is_empty()
                && is_private(Store::Session)
        });
        match memories.chain(histories.map(|context| &context.name)).next() {
            None => Ok(()),
            Some(name) => Err(Error::new(
                ErrorKind::Setup,
                format!(
                    "{name} would be kept in one worker's process, where no other could read it; \
                     make it `persistent`, in a store that the workers share"
                ),
            )),
        }
    }
}
