//! Where a request goes.

use axum::http::{HeaderMap, Method};
use reqwest::{Client, RequestBuilder, Url};

use super::access::API_KEY;
use super::records::Vendor;
use super::{Error, Settings, client};

/// The calls whose replies are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
}

impl Api {
    pub fn vendor(self) -> Vendor {
        if self == Self::Messages { Vendor::Anthropic } else { Vendor::OpenAi }
    }
}

/// OpenAI's clients leave the version to the base URL, so these paths may come without one.
const OPENAI_RESOURCES: [&str; 15] = [
    "audio",
    "batches",
    "chat",
    "completions",
    "containers",
    "conversations",
    "embeddings",
    "files",
    "fine_tuning",
    "images",
    "models",
    "moderations",
    "responses",
    "uploads",
    "vector_stores",
];

pub struct Destination {
    pub vendor: Vendor,
    pub api: Option<Api>,
    url: Url,
    client: Client,
}

impl Destination {
    pub fn request(&self, method: Method, headers: HeaderMap) -> RequestBuilder {
        self.client.request(method, self.url.clone()).headers(headers)
    }
}

pub struct Upstreams {
    openai: (Url, Client),
    anthropic: (Url, Client),
}

impl Upstreams {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let upstream = |url: &Url| Ok((url.clone(), client(url)?));
        Ok(Self {
            openai: upstream(&settings.openai_url)?,
            anthropic: upstream(&settings.anthropic_url)?,
        })
    }

    pub fn destination(
        &self,
        method: &Method,
        path: &str,
        query: Option<&str>,
        headers: &HeaderMap,
    ) -> Destination {
        let versioned = path.strip_prefix("/v1").filter(|rest| rest.starts_with('/'));
        let resource = versioned.unwrap_or(path);
        let api = match resource {
            "/chat/completions" => Some(Api::Chat),
            "/responses" => Some(Api::Responses),
            "/messages" => Some(Api::Messages),
            _ => None,
        };
        let head = resource.split('/').nth(1).unwrap_or_default();
        let is_anthropic = head == "messages"
            || headers.contains_key("anthropic-version")
            || headers.contains_key(API_KEY);
        let vendor =
            api.map_or(if is_anthropic { Vendor::Anthropic } else { Vendor::OpenAi }, Api::vendor);
        let (base, client) = if vendor == Vendor::OpenAi { &self.openai } else { &self.anthropic };

        let prefix = base.path().trim_end_matches('/');
        let root = prefix.trim_end_matches("/v1");
        let is_version = |part: &str| matches!(part.as_bytes(), [b'v', b'0'..=b'9', ..]);
        let mut url = base.clone();
        url.set_path(
            &if versioned.is_none() && api.is_none() && !OPENAI_RESOURCES.contains(&head) {
                format!("{root}{path}")
            } else if vendor == Vendor::OpenAi && prefix.split('/').any(is_version) {
                format!("{prefix}{resource}")
            } else {
                format!("{root}/v1{resource}")
            },
        );
        let queries: Vec<&str> = base.query().into_iter().chain(query).collect();
        url.set_query(Some(&*queries.join("&")).filter(|_| !queries.is_empty()));
        Destination {
            vendor,
            api: api.filter(|_| method == Method::POST),
            url,
            client: client.clone(),
        }
    }
}
