//! A chain of models.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::HostedModel;
use crate::model::{
    ModelClient, ModelError, ModelRequest, ModelResponse, TextEvent, Usage, async_trait,
};

/// Asks each model in turn until one replies. A model has used up its own retries before the next
/// is asked, and a warning says why it was passed over. A refusal is a reply.
///
/// A key from [`with_key`](ModelClient::with_key) goes to the first model, and to any
/// [`HostedModel`] at the same server. The others keep their own.
///
/// ```
/// # use axon_runtime::providers::{Fallback, HostedModel, Provider};
/// let model = Fallback::new(HostedModel::new(Provider::Anthropic).max_retries(1))
///     .or(HostedModel::new(Provider::OpenAi));
/// ```
#[derive(Clone)]
pub struct Fallback {
    first: Link,
    rest: Vec<Link>,
    name: String,
}

#[derive(Clone)]
struct Link {
    model: Arc<dyn ModelClient>,
    server: Option<String>,
}

impl Link {
    fn new(model: impl ModelClient) -> Self {
        let hosted = (&model as &dyn Any).downcast_ref::<HostedModel>();
        let server = hosted.and_then(HostedModel::server).map(str::to_owned);
        Self { model: Arc::new(model), server }
    }
}

impl Fallback {
    /// A chain that starts with this model.
    pub fn new(first: impl ModelClient) -> Self {
        Self { name: first.name().to_owned(), first: Link::new(first), rest: Vec::new() }
    }

    /// Adds the model to ask when all before it have failed.
    #[must_use]
    pub fn or(mut self, next: impl ModelClient) -> Self {
        self.name = format!("{},{}", self.name, next.name());
        self.rest.push(Link::new(next));
        self
    }
}

#[async_trait]
impl ModelClient for Fallback {
    async fn call(&self, request: &ModelRequest) -> Result<ModelResponse, ModelError> {
        let (mut asked, mut rest) = (&self.first.model, self.rest.iter());
        let (mut usage, mut errors) = (Usage::default(), Vec::new());
        loop {
            let error = match asked.call(request).await {
                Ok(mut response) => {
                    response.usage += usage;
                    if response.model.is_empty() {
                        asked.name().clone_into(&mut response.model);
                    }
                    let warn = |error| format!("fell back to {} after {error}", asked.name());
                    response.warnings.extend(errors.iter().map(warn));
                    return Ok(response);
                }
                Err(error) => error,
            };
            usage += error.usage;
            errors.push(error.message);
            let Some(next) = rest.next() else {
                return Err(ModelError {
                    fault: error.fault,
                    message: errors.join("; then "),
                    usage,
                });
            };
            asked = &next.model;
            if let Some(sink) = &request.on_text {
                sink.send(TextEvent::Reset);
            }
        }
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn with_key(&self, key: &str) -> Option<Arc<dyn ModelClient>> {
        let mut chain = self.clone();
        chain.first.model = self.first.model.with_key(key)?;
        for link in &mut chain.rest {
            if link.server.is_some() && link.server == self.first.server {
                link.model = link.model.with_key(key)?;
            }
        }
        Some(Arc::new(chain))
    }
}

impl fmt::Debug for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Fallback").field(&self.name).finish()
    }
}
