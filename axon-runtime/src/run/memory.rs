//! `remember` and `recall`.

use axon_core::ir::{ContextId, ExprId, MemoryId, Store};
use axon_core::value::Value;

use super::Run;
use super::step::Step;
use crate::Error;
use crate::memory::{Memory, store_of};
use crate::trace::Event;

/// A memory, and how long it lasts where it is used.
pub(super) type MemoryUse = (MemoryId, Store);

impl Run {
    pub(super) fn memory_use(&self, id: MemoryId, context: Option<ContextId>) -> MemoryUse {
        (id, store_of(&self.ir()[id], context.and_then(|id| self.ir()[id].memory)))
    }

    /// A memory that is known to work; none for `store: none`.
    pub(super) async fn open_memory(
        &self,
        (id, store): MemoryUse,
    ) -> Result<Option<Memory>, Error> {
        let declared = &self.ir()[id];
        let opened = async {
            let memory =
                self.executor.open_memory(self.module(), declared, store, self.sitting.as_ref())?;
            if let Some(memory) = &memory {
                memory.check().await?;
            }
            Ok(memory)
        };
        opened.await.map_err(|error: Error| {
            Error::new(error.kind(), format!("memory {}: {}", declared.name, error.message()))
        })
    }
}

impl Step<'_> {
    pub async fn remember(&self, id: MemoryId, value: ExprId) -> Result<Value, Error> {
        let value = self.value_of(value).await?;
        let mut entries = 0;
        if let Some(memory) = self.memory(id) {
            self.site.run.state().changes += 1;
            entries = memory.remember_as(&value, self.node.standing).await?;
        }
        self.site.event(|| Event::MemoryWrite { memory: self.memory_name(id), entries });
        Ok(value)
    }

    pub async fn recall(&self, id: MemoryId, query: ExprId) -> Result<Value, Error> {
        let query = self.value_of(query).await?;
        let query = query.display();
        let hits = match self.memory(id) {
            Some(memory) => memory.recall(&query, self.node.standing).await?,
            None => Vec::new(),
        };
        self.site.event(|| Event::MemoryRead {
            memory: self.memory_name(id),
            query: query.to_string(),
            entries: hits.len(),
        });
        let chunks = hits.iter().flat_map(|hit| hit.entry.chunks());
        let value = Value::List(chunks.map(Value::Text).collect());
        self.site.run.record(|record| record.recorder.keep_sources(&value));
        Ok(value)
    }

    fn memory(&self, id: MemoryId) -> Option<&Memory> {
        let run = self.site.run;
        run.equipment().memories[&run.memory_use(id, self.frame.scope.binding.context)].as_ref()
    }

    fn memory_name(&self, id: MemoryId) -> String {
        self.site.run.ir()[id].name.to_string()
    }
}
