//! Tools of Model Context Protocol servers.

mod connection;
mod server;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use axon_core::ir::McpServer as Address;

pub use server::McpServer;

use super::ToolError;

/// The servers of an executor.
#[derive(Clone, Default)]
pub(super) struct Servers {
    registered: Arc<Vec<McpServer>>,
    /// Those that programs name. Every clone shares them, so that each is started once.
    declared: Arc<Mutex<HashMap<Address, McpServer>>>,
}

impl Servers {
    pub fn register(&mut self, server: McpServer) {
        let registered = Arc::make_mut(&mut self.registered);
        registered.retain(|known| known.address() != server.address());
        registered.push(server);
    }

    #[cfg(feature = "remote")]
    pub fn has_registered(&self) -> bool {
        !self.registered.is_empty()
    }

    /// The server that a declaration names.
    pub fn at(&self, address: &Address) -> McpServer {
        let registered = self.registered.iter().find(|server| server.address() == address);
        registered.cloned().unwrap_or_else(|| {
            let mut declared = self.declared.lock().unwrap_or_else(PoisonError::into_inner);
            declared
                .entry(address.clone())
                .or_insert_with(|| McpServer::at(address.clone()))
                .clone()
        })
    }

    /// The last registered server that has a tool of this name.
    pub async fn offering(&self, name: &str) -> Result<Option<McpServer>, ToolError> {
        for server in self.registered.iter().rev() {
            if server.connection().await?.tool(name).is_some() {
                return Ok(Some(server.clone()));
            }
        }
        Ok(None)
    }
}
