//! The boundary between the executor and a model.

mod request;
mod response;

use std::sync::Arc;

pub use async_trait::async_trait;
pub use request::*;
pub use response::*;

/// A language model: a provider's client, the local model, or a script in a test.
#[async_trait]
pub trait ModelClient: Send + Sync + 'static {
    /// Answers one request. The client retries what is transient; the executor never repeats a
    /// call that failed. Dropping the future must stop the work.
    async fn call(&self, request: &ModelRequest) -> Result<ModelResponse, ModelError>;

    /// The model, as `provider/model`. Stored replies are keyed by it.
    fn name(&self) -> &str {
        "custom"
    }

    /// The same model under another API key, if it takes one.
    fn with_key(&self, _key: &str) -> Option<Arc<dyn ModelClient>> {
        None
    }

    /// Where its key goes. A tenant's key is given only to models at the same server.
    fn server(&self) -> Option<&str> {
        None
    }

    /// Whether it stands in for a model in tests, as a script or a recording does. It then sees
    /// every request, and `effort: strict` stores none of its replies.
    fn is_canned(&self) -> bool {
        false
    }
}

#[async_trait]
impl<T: ModelClient + ?Sized> ModelClient for Arc<T> {
    async fn call(&self, request: &ModelRequest) -> Result<ModelResponse, ModelError> {
        T::call(self, request).await
    }

    fn name(&self) -> &str {
        T::name(self)
    }

    fn with_key(&self, key: &str) -> Option<Arc<dyn ModelClient>> {
        T::with_key(self, key)
    }

    fn server(&self) -> Option<&str> {
        T::server(self)
    }

    fn is_canned(&self) -> bool {
        T::is_canned(self)
    }
}
