//! A chain of models.

use std::fmt;
use std::sync::Arc;

use crate::model::{
    ModelClient, ModelError, ModelFault, ModelRequest, ModelResponse, TextEvent, Usage, async_trait,
};

/// Asks each model in turn until one replies. A model has used up its own retries before the next
/// is asked, and a warning says why it was passed over. A refusal is a reply.
///
/// A key from [`with_key`](ModelClient::with_key) goes to the first model, and to any
/// other at the same server. The others keep their own, and so are not asked when that
/// key is wrong or has no credit: a tenant cannot move its bill to you.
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
    /// Whether it has the key that was given to the chain.
    rekeyed: bool,
}

impl Link {
    fn new(model: impl ModelClient) -> Self {
        Self { model: Arc::new(model), rekeyed: false }
    }

    fn rekey(&mut self, key: &str) -> Option<()> {
        self.model = self.model.with_key(key)?;
        self.rekeyed = true;
        Some(())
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
        let (mut link, mut rest) = (&self.first, self.rest.iter());
        let mut tenant_must_pay = false;
        let (mut usage, mut errors) = (Usage::default(), Vec::new());
        loop {
            let asked = &link.model;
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
            let unpaid = matches!(error.fault, ModelFault::Unauthorized | ModelFault::OutOfCredit);
            tenant_must_pay |= unpaid && link.rekeyed;
            let Some(next) = rest.find(|next| next.rekeyed || !tenant_must_pay) else {
                return Err(ModelError {
                    fault: error.fault,
                    message: errors.join("; then "),
                    usage,
                });
            };
            link = next;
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
        chain.first.rekey(key)?;
        for link in &mut chain.rest {
            if self.server().is_some() && link.model.server() == self.server() {
                link.rekey(key)?;
            }
        }
        Some(Arc::new(chain))
    }

    fn server(&self) -> Option<&str> {
        self.first.model.server()
    }

    fn is_canned(&self) -> bool {
        self.first.model.is_canned() || self.rest.iter().any(|link| link.model.is_canned())
    }
}

impl fmt::Debug for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Fallback").field(&self.name).finish()
    }
}
