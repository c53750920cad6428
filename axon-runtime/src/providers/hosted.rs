//! The client that users configure.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::api::Outgoing;
use super::endpoint::{Credential, Endpoint, Options};
use super::provider::{Environment, Provider, filled, variable};
use super::setting::Choices;
use crate::model::{ModelClient, ModelError, ModelRequest, ModelResponse, async_trait};

/// A model at a [`Provider`]. A clone is cheap, and may be used from any tokio runtime.
///
/// What is not set comes from the provider's usual environment variables and its default model.
///
/// ```
/// # use axon_runtime::providers::{HostedModel, Provider};
/// let model = HostedModel::new(Provider::Compat)
///     .base_url("https://models.example/v1")
///     .model("qwen3-32b")
///     .api_key("secret")
///     .timeout(std::time::Duration::from_secs(90));
/// assert!(model.check().is_ok());
/// ```
#[derive(Clone)]
pub struct HostedModel {
    shared: Arc<Shared>,
    key: Option<Arc<Key>>,
}

/// What clones under different keys have in common.
struct Shared {
    options: Options,
    name: String,
    endpoint: OnceLock<Result<Endpoint, ModelError>>,
    environment_credential: OnceLock<Result<Credential, ModelError>>,
}

/// A key given in code.
struct Key {
    secret: String,
    credential: OnceLock<Result<Credential, ModelError>>,
}

impl HostedModel {
    /// The provider's default model, set up from the environment. A fault in the setup is reported
    /// by [`check`](Self::check), or else by the first call.
    pub fn new(provider: Provider) -> Self {
        Self::in_environment(provider, &variable)
    }

    pub(super) fn in_environment(provider: Provider, environment: Environment<'_>) -> Self {
        Self::with_options(Options::new(provider, environment))
    }

    fn with_options(options: Options) -> Self {
        let name = match &options.model {
            Some(model) => format!("{}/{model}", options.provider),
            None => options.provider.to_string(),
        };
        let (endpoint, environment_credential) = Default::default();
        let shared = Shared { options, name, endpoint, environment_credential };
        Self { shared: Arc::new(shared), key: None }
    }

    /// The model named as `provider/model` or just `provider`, set up from the environment.
    ///
    /// # Errors
    /// If there is no such provider, or its key or base URL is missing.
    pub fn from_spec(spec: &str) -> Result<Self, ModelError> {
        let (provider, model) = spec.split_once('/').unwrap_or((spec, ""));
        let model = Self::new(provider.parse()?).model(model);
        model.check()?;
        Ok(model)
    }

    /// Checks the setup, without sending anything.
    ///
    /// # Errors
    /// If the key or the base URL is missing or malformed, or a header is.
    pub fn check(&self) -> Result<(), ModelError> {
        self.resolve().map(drop)
    }

    /// The body that this client would post for a request. It needs no key and sends nothing, so for
    /// Ollama it lacks what the server decides: the context's size, and the model if none is named.
    ///
    /// # Errors
    /// If the base URL is missing or malformed, or the provider cannot take the request.
    pub fn body(&self, request: &ModelRequest) -> Result<serde_json::Value, ModelError> {
        let Shared { options, name, .. } = &*self.shared;
        let api = options.provider.facts().api;
        let mut choices = Choices::new(&self.endpoint()?.learned.rejections);
        let body = api.write(&mut Outgoing {
            request,
            name,
            model: options.model.as_deref(),
            stream: api.streams(request),
            choices: &mut choices,
            continuation: None,
            window: None,
        });
        body.and_then(|body| Ok(serde_json::from_slice(&body.to_bytes()?)?))
            .map_err(|failure| ModelError::new(failure.fault, format!("{name}: {failure}")))
    }

    /// The provider.
    pub fn provider(&self) -> Provider {
        self.shared.options.provider
    }

    /// Chooses the model, by the provider's name for it.
    #[must_use]
    pub fn model(self, model: impl AsRef<str>) -> Self {
        self.edit(|options| options.model = filled(model.as_ref()).or(options.model.take()))
    }

    /// Sets the key. A blank one means no key, never the environment's.
    #[must_use]
    pub fn api_key(self, key: impl AsRef<str>) -> Self {
        let key = Key { secret: key.as_ref().trim().to_owned(), credential: OnceLock::new() };
        Self { shared: self.shared, key: Some(Arc::new(key)) }
    }

    /// Sets where requests go, in the form that the provider's own variable takes. A key from the
    /// environment is not sent there, unless the environment names the same server.
    #[must_use]
    pub fn base_url(self, url: impl Into<String>) -> Self {
        self.edit(|options| options.base_url = Some(url.into()))
    }

    /// Sends this header with every request, in place of any other of that name. Its value is
    /// kept as secret as a key.
    #[must_use]
    pub fn header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.edit(|options| options.headers.push((name.into(), value.into())))
    }

    /// Limits the wait for a connection. The default is 10 seconds.
    #[must_use]
    pub fn connect_timeout(self, limit: Duration) -> Self {
        self.edit(|options| options.connect_timeout = limit)
    }

    /// Limits how long the server may be silent before the request is sent again. The default is 5
    /// minutes for a streamed reply, and 10 for one that comes all at once when it is finished.
    #[must_use]
    pub fn idle_timeout(self, limit: Duration) -> Self {
        self.edit(|options| options.idle_timeout = Some(limit))
    }

    /// Limits a whole call, with its retries but without its waits for a turn under
    /// [`max_concurrency`](Self::max_concurrency). The default is 30 minutes.
    #[must_use]
    pub fn timeout(self, limit: Duration) -> Self {
        self.edit(|options| options.timeout = limit)
    }

    /// Sets how often a request is sent again after a transient fault. The default is 4.
    #[must_use]
    pub fn max_retries(self, retries: u32) -> Self {
        self.edit(|options| options.max_retries = retries)
    }

    /// Sets the wait before the first retry, which doubles up to 16 times that. The default is half
    /// a second. A wait that the server names is used in its place.
    #[must_use]
    pub fn retry_delay(self, delay: Duration) -> Self {
        self.edit(|options| options.retry_delay = delay)
    }

    /// Caps the requests in flight, at no fewer than 1. The cap is shared by every client in the
    /// process with the same server and key; if they differ, the last to be first used sets it. The
    /// default is 128, and 4 for Ollama.
    #[must_use]
    pub fn max_concurrency(self, requests: usize) -> Self {
        self.edit(|options| options.max_concurrency = Some(requests))
    }

    fn edit(self, change: impl FnOnce(&mut Options)) -> Self {
        let mut options = self.shared.options.clone();
        change(&mut options);
        let edited = Self::with_options(options);
        match self.key {
            Some(key) => edited.api_key(&key.secret),
            None => edited,
        }
    }

    fn endpoint(&self) -> Result<&Endpoint, ModelError> {
        let Shared { options, endpoint, .. } = &*self.shared;
        endpoint.get_or_init(|| Endpoint::new(options)).as_ref().map_err(Clone::clone)
    }

    pub(super) fn resolve(&self) -> Result<Client<'_>, ModelError> {
        let Shared { options, name, environment_credential, .. } = &*self.shared;
        let endpoint = self.endpoint()?;
        let (cell, key) = match &self.key {
            Some(key) => (&key.credential, Some(key.secret.as_str())),
            None => (environment_credential, None),
        };
        let credential = cell.get_or_init(|| Credential::new(options, endpoint, key));
        let credential = credential.as_ref().map_err(Clone::clone)?;
        Ok(Client { name, options, endpoint, credential })
    }
}

/// A [`HostedModel`] whose setup is sound.
#[derive(Clone, Copy)]
pub(super) struct Client<'a> {
    pub name: &'a str,
    pub options: &'a Options,
    pub endpoint: &'a Endpoint,
    pub credential: &'a Credential,
}

#[async_trait]
impl ModelClient for HostedModel {
    async fn call(&self, request: &ModelRequest) -> Result<ModelResponse, ModelError> {
        super::call::call(self.resolve()?, request).await
    }

    fn name(&self) -> &str {
        &self.shared.name
    }

    fn server(&self) -> Option<&str> {
        Some(&self.endpoint().ok()?.shown)
    }

    fn with_key(&self, key: &str) -> Option<Arc<dyn ModelClient>> {
        Some(Arc::new(self.clone().api_key(key)))
    }
}

impl fmt::Debug for HostedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostedModel")
            .field("name", &self.shared.name)
            .field("server", &self.server())
            .finish_non_exhaustive()
    }
}
