//! From what the user and the environment say, to URLs and headers.

use std::sync::Arc;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, USER_AGENT};

use super::provider::{Environment, Provider};
use super::setting::Rejections;
use super::transport::{Limiter, Registry, Route};
use super::window::OllamaModel;
use crate::model::{ModelError, ModelFault};

/// A client's settings. They hold secrets, so they have no `Debug`.
#[derive(Clone)]
pub(super) struct Options {
    pub provider: Provider,
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub headers: Vec<(String, String)>,
    pub connect_timeout: Duration,
    pub idle_timeout: Option<Duration>,
    pub timeout: Duration,
    pub max_retries: u32,
    pub retry_delay: Duration,
    pub max_concurrency: Option<usize>,
    environment_url: Option<String>,
    environment_key: Option<String>,
    environment_headers: Vec<(String, String)>,
}

impl Options {
    pub fn new(provider: Provider, environment: Environment<'_>) -> Self {
        let facts = provider.facts();
        Self {
            provider,
            model: facts.default_model.map(str::to_owned),
            base_url: None,
            headers: Vec::new(),
            connect_timeout: Duration::from_secs(10),
            idle_timeout: None,
            timeout: Duration::from_secs(30 * 60),
            max_retries: 4,
            retry_delay: Duration::from_millis(500),
            max_concurrency: None,
            environment_url: environment(facts.url_variable)
                .or(facts.default_url.map(str::to_owned)),
            environment_key: provider.key_in(environment),
            environment_headers: (facts.account_variables.iter())
                .filter_map(|&(name, header)| Some((header.to_owned(), environment(name)?)))
                .collect(),
        }
    }
}

/// A model at a server.
pub(super) struct Endpoint {
    base: Url,
    /// The base URL without the parts that may be secret.
    pub shown: String,
    pub whole_url: Url,
    pub stream_url: Url,
    pub route: Route,
    pub learned: Arc<Learned>,
}

/// What calls have taught about a model. Every client of that model shares it.
#[derive(Default)]
pub(super) struct Learned {
    pub rejections: Rejections,
    pub ollama: tokio::sync::OnceCell<OllamaModel>,
}

impl Endpoint {
    pub fn new(options: &Options) -> Result<Self, ModelError> {
        static LEARNED: Registry<Learned> = Registry::new();

        let provider = options.provider;
        let variable = provider.facts().url_variable;
        let (text, source) = match (&options.base_url, &options.environment_url) {
            (Some(text), _) => (text, "its base URL"),
            (None, Some(text)) => (text, variable),
            (None, None) => {
                return Err(setup(format!(
                    "{provider} needs a server: set {variable}, such as http://localhost:8000/v1"
                )));
            }
        };
        let base = parse_base(provider, text).ok_or_else(|| {
            setup(format!("{provider}: {source} is not a URL that begins http:// or https://"))
        })?;
        let model = options.model.as_deref().unwrap_or_default();
        let url = |stream| join(&base, &provider.facts().api.path(model, stream));
        let shown = without_secrets(&base);
        Ok(Self {
            whole_url: url(false),
            stream_url: url(true),
            route: Route::new(&base, options.connect_timeout),
            learned: LEARNED.share([provider.facts().name, &shown, model], Learned::default),
            shown,
            base,
        })
    }

    /// Another URL of the same server.
    pub fn url(&self, path: &str) -> Url {
        join(&self.base, path)
    }
}

fn parse_base(provider: Provider, text: &str) -> Option<Url> {
    let text = text.trim();
    if provider == Provider::Ollama && !text.is_empty() && !text.contains("://") {
        // Ollama's variable may lack the scheme, the host or the port.
        let host = if text.starts_with(':') { "127.0.0.1" } else { "" };
        let has_port = Url::parse(&format!("ollama://{host}{text}")).ok()?.port().is_some();
        let mut url = Url::parse(&format!("http://{host}{text}")).ok()?;
        if !has_port {
            url.set_port(Some(11434)).ok()?;
        }
        return Some(url);
    }
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Adds a path, and its query if it has one, to those of the base.
fn join(base: &Url, path: &str) -> Url {
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    if let Some((name, value)) = query.split_once('=') {
        url.query_pairs_mut().append_pair(name, value);
    }
    url
}

pub(crate) fn without_secrets(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'))
}

/// Who is calling.
pub(super) struct Credential {
    pub headers: HeaderMap,
    pub limiter: Arc<Limiter>,
    /// What to say if the server turns the caller away.
    pub advice: String,
    secrets: Vec<String>,
}

impl Credential {
    /// With no `key`, uses the environment's if that is meant for this server.
    pub fn new(
        options: &Options,
        endpoint: &Endpoint,
        key: Option<&str>,
    ) -> Result<Self, ModelError> {
        static LIMITERS: Registry<Limiter> = Registry::new();

        let (provider, base) = (options.provider, &endpoint.base);
        let facts = provider.facts();
        let home = options.environment_url.as_ref().and_then(|text| parse_base(provider, text));
        let at_home = home.is_some_and(|home| without_secrets(&home) == endpoint.shown);
        let variable = facts.key_variables.join(" or ");
        let (key, account, advice) = match (key, options.environment_key.as_deref()) {
            (Some(key), _) => (key, &[][..], "check the key that was given in code".to_owned()),
            (None, Some(key)) if at_home => {
                (key, &options.environment_headers[..], format!("check {variable}"))
            }
            (None, _) if at_home => ("", &[][..], format!("set {variable}")),
            (None, _) => {
                let advice = format!("call `api_key`: {variable} is not sent to another base URL");
                ("", &[][..], advice)
            }
        };
        // A gateway may take its key in a header of its own.
        if key.is_empty() && facts.needs_key && options.headers.is_empty() {
            let message = format!("{provider} needs an API key: {advice}");
            return Err(ModelError::new(ModelFault::Unauthorized, message));
        }

        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let agent = concat!("axon/", env!("CARGO_PKG_VERSION"));
        headers.insert(USER_AGENT, HeaderValue::from_static(agent));
        for &(name, value) in facts.fixed_headers {
            headers.insert(name, HeaderValue::from_static(value));
        }
        if !key.is_empty() {
            let (name, scheme) = facts.key_header;
            let value = secret_value(&format!("{scheme}{key}")).ok_or_else(|| {
                let message = format!("{provider}: the API key has a stray character; {advice}");
                ModelError::new(ModelFault::Unauthorized, message)
            })?;
            headers.insert(name, value);
        }
        for (name, value) in account.iter().chain(&options.headers) {
            let name = HeaderName::try_from(name)
                .map_err(|_| setup(format!("{provider}: a header's name has a stray character")))?;
            let value = secret_value(value.trim()).ok_or_else(|| {
                setup(format!("{provider}: the value of the header {name} has a stray character"))
            })?;
            headers.insert(name, value);
        }

        let own_key = (options.headers.iter())
            .filter(|(name, _)| ["key", "auth"].iter().any(|w| name.to_lowercase().contains(w)))
            .map(|(_, value)| value.as_str());
        let limiter = LIMITERS.share([&endpoint.shown, key].into_iter().chain(own_key), || {
            Limiter::new(facts.max_concurrency)
        });
        if let Some(cap) = options.max_concurrency {
            limiter.set_cap(cap);
        }

        let mut secrets: Vec<String> = (options.headers.iter())
            .flat_map(|(_, value)| value.split_whitespace().last())
            .chain(base.password())
            .map(str::to_owned)
            .chain(base.query_pairs().map(|(_, value)| value.into_owned()))
            .chain([key.to_owned()])
            // Blanking out a placeholder such as "x" would garble every message.
            .filter(|secret| secret.len() >= 4)
            .collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Ok(Self { headers, limiter, advice, secrets })
    }

    /// The text without any secret, for a server may repeat what it was sent.
    pub fn redact(&self, text: String) -> String {
        self.secrets.iter().fold(text, |text, secret| text.replace(secret, "[hidden]"))
    }
}

fn secret_value(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok().filter(|_| text.is_ascii())?;
    value.set_sensitive(true);
    Some(value)
}

fn setup(message: String) -> ModelError {
    ModelError::new(ModelFault::Setup, message)
}
