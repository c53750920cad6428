//! The tools, memories and history of a run, all made ready before its first model call.

use std::collections::HashMap;

use axon_core::ir::{Binding, ToolId};

use super::history::History;
use super::memory::MemoryUse;
use super::tool::BoundTool;
use super::{Needs, Run};
use crate::Error;
use crate::memory::Memory;

#[derive(Default)]
pub(super) struct Equipment {
    tools: HashMap<ToolId, BoundTool>,
    pub memories: HashMap<MemoryUse, Option<Memory>>,
    pub history: Option<History>,
}

impl Run {
    pub(super) async fn equip(&self, needs: &Needs, binding: &Binding) -> Result<(), Error> {
        let mut made = Equipment::default();
        for &id in &needs.tools {
            made.tools.insert(id, BoundTool::new(self, &self.ir()[id]).await?);
        }
        if !self.is_preview() {
            for &(id, context) in &needs.memories {
                let used = self.memory_use(id, context.or(binding.context));
                made.memories.insert(used, self.open_memory(used).await?);
            }
            made.history = History::open(self, binding).await?;
        }
        let _ = self.equipment.set(made);
        Ok(())
    }

    pub(super) fn equipment(&self) -> &Equipment {
        self.equipment.get_or_init(Equipment::default)
    }

    pub(super) fn tool(&self, id: ToolId) -> &BoundTool {
        &self.equipment().tools[&id]
    }
}
