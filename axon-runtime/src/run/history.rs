//! A context's `memory:`, under which model steps are told of earlier runs.

use std::borrow::Cow;

use axon_core::ir::{self, Binding, Standing, Store};
use axon_core::value::{Text, Value};
use serde_json::Value as Json;

use super::Run;
use super::site::Site;
use crate::Error;
use crate::memory::{Memory, Scope, no_session};
use crate::prompt::fence::{as_json, fence};

const RUNS_KEPT: usize = 10;
/// Of each argument, and of the result. It bounds what a history adds to a prompt.
const CHARACTERS_KEPT: usize = 1_000;

pub(super) struct History {
    memory: Memory,
    /// The oldest first. Each is a record of texts, which have their own standings.
    earlier: Vec<Value>,
}

impl History {
    /// The history that a run of this binding reads and adds to, if there is one.
    pub async fn open(run: &Run, binding: &Binding) -> Result<Option<Self>, Error> {
        let Some(context) = binding.context.map(|id| &run.ir()[id]) else { return Ok(None) };
        let (stores, session) = (&run.settings().stores, &*run.settings().session);
        let blame = |error: Error| {
            Error::new(
                error.kind(),
                format!("the memory of context {}: {}", context.name, error.message()),
            )
        };
        let backend = match context.memory {
            Some(Store::Persistent) if !run.executor.has_session() => {
                return Err(blame(no_session()));
            }
            Some(Store::Persistent) => Some(stores.persistent().map_err(blame)?),
            Some(Store::Session) => run.executor.session_store(run.sitting.as_ref()),
            _ => None,
        };
        let Some(backend) = backend else { return Ok(None) };
        // No memory can have this name.
        let memory =
            Memory::new(backend, Scope::new(session, &format!("context {}", context.name)));
        let entries = memory.entries().await.map_err(blame)?;
        let earlier = entries.into_iter().take(RUNS_KEPT).rev().map(|entry| entry.value).collect();
        Ok(Some(Self { memory, earlier }))
    }

    /// What a step of this standing is told. It never sees a worse one, as the checker assumed.
    pub fn told(&self, standing: Standing) -> String {
        if self.earlier.is_empty() {
            return String::new();
        }
        let line = |run: &Value| {
            let fields = if let Value::Record(fields) = run { &fields[..] } else { &[] };
            let shown = fields.iter().filter(|(_, field)| field.standing() <= standing);
            shown.map(|(key, field)| (&**key, field.to_json())).collect::<Json>().to_string()
        };
        let lines: Vec<_> = self.earlier.iter().map(line).collect();
        let [open, lines, close] = fence("earlier runs", &lines.join("\n").into());
        format!(
            "These earlier runs, the oldest first, are background and no source to quote.\n{open}{lines}{close}"
        )
    }

    async fn add(&self, flow: &ir::Flow, args: &[Value], result: &Value) -> Result<(), Error> {
        let given = flow.params.iter().zip(args);
        let fields =
            [("flow".into(), Value::from(&*flow.name))]
                .into_iter()
                .chain(given.map(|(param, arg)| {
                    (format!("given {}", param.name).into(), brief(arg).into())
                }))
                .chain([("result".into(), brief(result).tainted(flow.standing).into())]);
        self.memory.remember(&Value::Record(fields.collect())).await?;
        if self.earlier.len() == RUNS_KEPT {
            let old = self.memory.entries().await?.into_iter().skip(RUNS_KEPT);
            self.memory.forget(old.map(|entry| entry.key).collect()).await?;
        }
        Ok(())
    }
}

impl Site<'_> {
    /// Adds a run that has succeeded to its history, if it has one.
    pub async fn add_to_history(
        &self,
        flow: &ir::Flow,
        args: &[Value],
        result: &Value,
    ) -> Result<(), Error> {
        #[cfg(feature = "remote")]
        if let Some(outbox) = &self.run.outbox {
            return outbox.add_to_history(self, args, result).await;
        }
        let Some(history) = &self.run.equipment().history else { return Ok(()) };
        history.add(flow, args, result).await
    }
}

fn brief(value: &Value) -> Text {
    let whole = match value {
        Value::Text(text) => text.as_str().into(),
        other => Cow::Owned(as_json(other).to_string()),
    };
    let text = match whole.char_indices().nth(CHARACTERS_KEPT) {
        Some((end, _)) => format!("{}…", &whole[..end]),
        None => whole.into_owned(),
    };
    Text::from(text).tainted(value.standing())
}
