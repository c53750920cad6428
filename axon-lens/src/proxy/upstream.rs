//! Where a request goes.

use axum::http::{HeaderMap, Method};
use reqwest::{Client, RequestBuilder, Url};

use super::access::{API_KEY, keys};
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
    only: Option<Vendor>,
}

impl Upstreams {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let upstream = |url: &Url| Ok((url.clone(), client(url)?));
        Ok(Self {
            openai: upstream(&settings.openai_url)?,
            anthropic: upstream(&settings.anthropic_url)?,
            only: settings.only_upstream,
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
        let vendor = api.map_or_else(|| vendor_of(head, headers, self.only), Api::vendor);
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

/// Whose request this is, when its path is no call of a model. It carries a key, so a guess never
/// goes to a vendor's own server while the user has named only another.
fn vendor_of(head: &str, headers: &HeaderMap, only: Option<Vendor>) -> Vendor {
    let has_anthropic_key = keys(headers).any(|key| key.starts_with("sk-ant-"));
    if head == "messages" || headers.contains_key("anthropic-version") || has_anthropic_key {
        Vendor::Anthropic
    } else if OPENAI_RESOURCES.contains(&head) && !matches!(head, "files" | "models") {
        Vendor::OpenAi
    } else {
        only.unwrap_or(if headers.contains_key(API_KEY) {
            Vendor::Anthropic
        } else {
            Vendor::OpenAi
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Vendor::{Anthropic, OpenAi};
    use super::*;

    #[test]
    fn a_key_on_another_path_goes_to_its_own_vendor() {
        for (head, name, value, only, expected) in [
            ("models", "authorization", "Bearer sk-1", None, OpenAi),
            ("models", "x-api-key", "k", None, Anthropic),
            ("models", "anthropic-version", "1", Some(OpenAi), Anthropic),
            ("models", "authorization", "Bearer sk-ant-oat01", None, Anthropic),
            ("models", "authorization", "Bearer gateway", Some(Anthropic), Anthropic),
            ("models", "x-api-key", "gateway", Some(OpenAi), OpenAi),
            ("embeddings", "x-api-key", "gateway", None, OpenAi),
            ("embeddings", "authorization", "Bearer sk-1", Some(Anthropic), OpenAi),
        ] {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            assert_eq!(vendor_of(head, &headers, only), expected, "{head} {value}");
        }
    }
}
