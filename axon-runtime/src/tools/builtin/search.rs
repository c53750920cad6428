//! `WebSearch`.

use std::fmt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use async_trait::async_trait;
use reqwest::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Method, RequestBuilder, StatusCode, Url};
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::{http, info};
use crate::ErrorKind;
use crate::tools::error::excerpt;
use crate::tools::{Declaration, Invocation, Tool, ToolError, ToolInfo, ToolOutput};

const DEFAULT_RESULTS: u32 = 5;
/// Brave serves no more.
const MAX_PAGES: usize = 10;
const MAX_RETRIES: u32 = 2;

/// `WebSearch`: a search through Brave or Serper. By default its key is the environment's.
#[derive(Clone, Default)]
pub struct WebSearch {
    account: Option<(Engine, String)>,
    base_url: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Engine {
    Brave,
    Serper,
}

#[derive(Serialize)]
struct Hit {
    title: String,
    url: String,
    snippet: String,
    date: Option<String>,
}

struct Query<'a> {
    words: &'a str,
    page_size: usize,
    recent_days: Option<u32>,
}

impl WebSearch {
    /// Searches Brave with this key, whatever the declared `provider`.
    pub fn brave(key: impl Into<String>) -> Self {
        Self { account: Some((Engine::Brave, key.into())), base_url: None }
    }

    /// Searches Serper with this key, whatever the declared `provider`.
    pub fn serper(key: impl Into<String>) -> Self {
        Self { account: Some((Engine::Serper, key.into())), base_url: None }
    }

    /// Sends requests, and the key, to this server in place of the provider's.
    #[must_use]
    pub fn base_url(self, url: impl Into<String>) -> Self {
        Self { base_url: Some(url.into()), ..self }
    }

    fn account(&self, declaration: &Declaration) -> Result<(Engine, String), ToolError> {
        let environment = |name: &str| std::env::var(name).ok();
        let provider = declaration.provider.as_deref();
        self.account.clone().map_or_else(|| account_in(environment, provider), Ok)
    }

    /// The request for a page, counted from 0.
    fn request(
        &self,
        engine: Engine,
        key: &str,
        query: &Query<'_>,
        page: usize,
    ) -> Result<RequestBuilder, ToolError> {
        let url = |default, path| {
            Url::parse(&format!(
                "{}{path}",
                self.base_url.as_deref().unwrap_or(default).trim_end_matches('/')
            ))
        };
        let key = http::secret_header(key)?;
        let request = match engine {
            Engine::Brave => {
                let mut url = url("https://api.search.brave.com", "/res/v1/web/search")?;
                let freshness =
                    query.recent_days.map(|days| format!("{}to{}", date(days), date(0)));
                (url.query_pairs_mut().append_pair("q", query.words))
                    .append_pair("count", &query.page_size.to_string())
                    .append_pair("offset", &page.to_string())
                    .append_pair("text_decorations", "false")
                    .extend_pairs(freshness.map(|range| ("freshness", range)));
                http::request(Method::GET, url)?.header("x-subscription-token", key)
            }
            Engine::Serper => {
                let mut body = json!({"q": query.words, "num": query.page_size, "page": page + 1});
                if let Some(days) = query.recent_days {
                    body["tbs"] = format!("qdr:d{days}").into();
                }
                http::request(Method::POST, url("https://google.serper.dev", "/search")?)?
                    .header("x-api-key", key)
                    .header(CONTENT_TYPE, "application/json")
                    .body(body.to_string())
            }
        };
        Ok(request.header(ACCEPT, "application/json"))
    }

    async fn page(
        &self,
        engine: Engine,
        key: &str,
        query: &Query<'_>,
        page: usize,
    ) -> Result<Vec<Hit>, ToolError> {
        let mut retries = 0;
        loop {
            let response = http::send(self.request(engine, key, query, page)?).await?;
            let status = response.status();
            if (status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error())
                && retries < MAX_RETRIES
            {
                retries += 1;
                let asked = response.headers().get(RETRY_AFTER);
                let seconds = asked.and_then(|value| value.to_str().ok()?.parse().ok());
                tokio::time::sleep(Duration::from_secs(seconds.unwrap_or(retries).into())).await;
                continue;
            }
            let body = http::redact(http::text(response).await?, key);
            let hits = serde_json::from_str(&body).ok().and_then(|reply| engine.hits(&reply));
            return hits.filter(|_| status.is_success()).ok_or_else(|| {
                ToolError::failed(format!(
                    "{engine:?} answered {status} with no results: {}",
                    excerpt(&body)
                ))
            });
        }
    }
}

/// The first engine that the declaration allows and the environment has a key for.
fn account_in(
    environment: impl Fn(&str) -> Option<String>,
    provider: Option<&str>,
) -> Result<(Engine, String), ToolError> {
    const VARIABLES: [(Engine, &str); 3] = [
        (Engine::Brave, "BRAVE_API_KEY"),
        (Engine::Brave, "BRAVE_SEARCH_API_KEY"),
        (Engine::Serper, "SERPER_API_KEY"),
    ];
    let variables = match provider {
        None => &VARIABLES[..],
        Some("brave") => &VARIABLES[..2],
        // Serper serves Google's results.
        Some("serper" | "google") => &VARIABLES[2..],
        Some(other) => {
            let why = format!("its `provider` is `brave` or `serper`, not `{other}`");
            return Err(ToolError::fatal(ErrorKind::Setup, why));
        }
    };
    let found = (variables.iter()).find_map(|&(engine, name)| {
        Some((engine, environment(name).filter(|key| !key.trim().is_empty())?))
    });
    found.ok_or_else(|| {
        let names: Vec<_> = variables.iter().map(|(_, name)| *name).collect();
        ToolError::unavailable(format!("it needs a key: set {}", names.join(" or ")))
    })
}

impl Engine {
    /// The results in a reply, or `None` if it is no reply to a search.
    fn hits(self, reply: &Json) -> Option<Vec<Hit>> {
        // Either leaves its list out when nothing was found.
        let (list, is_search, [url, snippet, date]) = match self {
            Self::Brave => (
                &reply["web"]["results"],
                reply["type"] == "search",
                ["url", "description", "page_age"],
            ),
            Self::Serper => (
                &reply["organic"],
                reply["searchParameters"].is_object(),
                ["link", "snippet", "date"],
            ),
        };
        let hits = list.as_array().into_iter().flatten().filter_map(|hit| {
            let text = |key| hit[key].as_str().map(str::to_owned);
            Some(Hit {
                title: text("title").unwrap_or_default(),
                url: text(url)?,
                snippet: text(snippet).unwrap_or_default(),
                date: text(date),
            })
        });
        (is_search || list.is_array()).then(|| hits.collect())
    }
}

/// The date some days ago in UTC, as `2027-01-31`.
fn date(days_ago: u32) -> String {
    let then = SystemTime::now().checked_sub(Duration::from_secs(u64::from(days_ago) * 86_400));
    iso_date(then.unwrap_or(UNIX_EPOCH).max(UNIX_EPOCH))
}

fn iso_date(time: SystemTime) -> String {
    // As in `Sun, 31 Jan 2027 08:49:37 GMT`. The default build has no other calendar.
    let text = httpdate::fmt_http_date(time);
    let month = "JanFebMarAprMayJunJulAugSepOctNovDec".find(&text[8..11]).unwrap_or(0) / 3 + 1;
    format!("{}-{month:02}-{}", &text[12..16], &text[5..7])
}

#[async_trait]
impl Tool for WebSearch {
    async fn prepare(&self, declaration: &Declaration) -> Result<ToolInfo, ToolError> {
        http::secret_header(&self.account(declaration)?.1)?;
        Ok(info(
            "Searches the web, and gives each result's title, URL and snippet.",
            &["query"],
            &[],
            10,
        ))
    }

    async fn call(&self, call: Invocation<'_>) -> Result<ToolOutput, ToolError> {
        let (engine, key) = self.account(call.declaration)?;
        let words: String = call.argument(0)?;
        let length = words.split_whitespace().count();
        if length == 0 {
            return Err(ToolError::rejected("the query is empty"));
        }
        if engine == Engine::Brave && (length > 50 || words.chars().count() > 400) {
            return Err(ToolError::rejected("a query has at most 50 words and 400 characters"));
        }
        let wanted = call.declaration.max_results.unwrap_or(DEFAULT_RESULTS) as usize;
        let page_size = wanted.min(if engine == Engine::Brave { 20 } else { 10 });
        let query = Query { words: &words, page_size, recent_days: call.declaration.recent_days };
        let mut hits: Vec<Hit> = Vec::new();
        for page in 0..MAX_PAGES {
            let before = hits.len();
            // Pages may overlap, and any may come short.
            for hit in self.page(engine, &key, &query, page).await? {
                if hits.len() < wanted && hits.iter().all(|known| known.url != hit.url) {
                    hits.push(hit);
                }
            }
            if hits.len() == before || (page + 1) * page_size >= wanted {
                break;
            }
        }
        let blocks: Vec<_> = hits.iter().map(Hit::to_string).collect();
        let text = if blocks.is_empty() { "No results.".into() } else { blocks.join("\n\n") };
        Ok(ToolOutput::text(text).with_data(serde_json::to_value(hits)?))
    }
}

impl fmt::Display for Hit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n{}", self.title, self.url)?;
        self.date.iter().try_for_each(|date| writeln!(f, "{date}"))?;
        f.write_str(&self.snippet)
    }
}

/// Without the key.
impl fmt::Debug for WebSearch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebSearch").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_goes_only_to_its_own_provider() {
        let serper_only = |name: &str| (name == "SERPER_API_KEY").then(|| "key".to_owned());
        assert_eq!(account_in(serper_only, None), Ok((Engine::Serper, "key".into())));
        let missing = "it needs a key: set BRAVE_API_KEY or BRAVE_SEARCH_API_KEY";
        assert_eq!(account_in(serper_only, Some("brave")), Err(ToolError::unavailable(missing)));
        assert!(account_in(|_| Some(" ".into()), None).is_err());
    }

    #[test]
    fn dates_are_iso() {
        assert_eq!(iso_date(UNIX_EPOCH + Duration::from_secs(1_709_164_800)), "2024-02-29");
        assert_eq!(iso_date(UNIX_EPOCH + Duration::from_secs(1_798_761_599)), "2026-12-31");
        assert_eq!(date(u32::MAX), "1970-01-01");
    }
}
