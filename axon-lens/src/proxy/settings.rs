//! The environment variables.

use std::ops::RangeInclusive;

use axum::http::HeaderValue;
use reqwest::Url;

use super::Error;
use super::records::Vendor;

/// How the proxy is set up.
pub struct Settings {
    pub(super) openai_url: Url,
    pub(super) anthropic_url: Url,
    /// The vendor whose URL was set, if the other's was not.
    pub(super) only_upstream: Option<Vendor>,
    /// The key for callers who have none, and the one vendor that may see it.
    pub(super) fallback_key: Option<(Vendor, String)>,
    pub(super) read_token: Option<String>,
    pub(super) proxy_token: Option<String>,
    pub(super) open_read: bool,
    pub(super) cors_origin: Option<HeaderValue>,
    pub(super) cursor_secret: Option<String>,
    pub(super) webhook: Option<Sink>,
    pub(super) store_tool_arguments: bool,
    pub(super) max_body_bytes: usize,
    pub(super) max_batches: usize,
    pub(super) max_search_scans: usize,
}

/// Where webhooks go.
#[derive(Clone)]
pub(super) struct Sink {
    pub url: Url,
    pub secret: Option<String>,
    pub max_queued: usize,
}

impl Settings {
    /// Reads the settings through a function such as `|name| std::env::var(name).ok()`.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self, Error> {
        Variables(&variable).settings().map_err(Error::Setting)
    }
}

struct Variables<'a>(&'a dyn Fn(&str) -> Option<String>);

impl Variables<'_> {
    fn settings(&self) -> Result<Settings, String> {
        let openai_url = self
            .url("UPSTREAM_OPENAI_URL")?
            .map_or_else(|| self.url("UPSTREAM_API_URL"), |url| Ok(Some(url)))?;
        let anthropic_url = self.url("UPSTREAM_ANTHROPIC_URL")?;
        let only_upstream = match (&openai_url, &anthropic_url) {
            (Some(_), None) => Some(Vendor::OpenAi),
            (None, Some(_)) => Some(Vendor::Anthropic),
            _ => None,
        };
        let or_default = |url: Option<Url>, default: &str| {
            url.unwrap_or_else(|| default.parse().expect("a valid URL"))
        };
        let (read_token, proxy_token) =
            (self.credential("AXION_READ_TOKEN")?, self.credential("AXION_PROXY_TOKEN")?);
        Ok(Settings {
            fallback_key: self.fallback_key(only_upstream == Some(Vendor::Anthropic))?,
            only_upstream,
            openai_url: or_default(openai_url, "https://api.openai.com"),
            anthropic_url: or_default(anthropic_url, "https://api.anthropic.com"),
            read_token,
            proxy_token,
            open_read: self.flag("AXION_OPEN_READ")?,
            cors_origin: self.origin("AXION_CORS_ORIGIN")?,
            cursor_secret: self.text("AXION_CURSOR_SECRET"),
            webhook: self.sink()?,
            store_tool_arguments: self.flag("AXION_STORE_TOOL_ARGS")?,
            max_body_bytes: self.number("AXION_MAX_BODY_BYTES", 64 << 20, 1..=1 << 30)?,
            max_batches: self.number("AXION_MAX_BELIEF_BATCHES", 200, 20..=1000)?,
            max_search_scans: self.number("AXION_SEARCH_MAX_SESSION_SCANS", 40, 1..=200)?,
        })
    }

    fn fallback_key(
        &self,
        only_anthropic_is_set: bool,
    ) -> Result<Option<(Vendor, String)>, String> {
        let Some(key) = self.credential("UPSTREAM_API_KEY")? else { return Ok(None) };
        let vendor = match self.text("UPSTREAM_API_KEY_PROVIDER").as_deref() {
            Some("openai") => Vendor::OpenAi,
            Some("anthropic") => Vendor::Anthropic,
            None if key.starts_with("sk-ant-") => Vendor::Anthropic,
            None if !only_anthropic_is_set => Vendor::OpenAi,
            _ => {
                return Err("set UPSTREAM_API_KEY_PROVIDER to `openai` or `anthropic`, to say who may see UPSTREAM_API_KEY".into());
            }
        };
        Ok(Some((vendor, key)))
    }

    fn sink(&self) -> Result<Option<Sink>, String> {
        let Some(url) = self.url("AXION_BELIEF_WEBHOOK_URL")? else { return Ok(None) };
        let secret = self.text("AXION_WEBHOOK_SECRET");
        if !self.flag("AXION_WEBHOOK_ALLOW_UNSIGNED")? && secret.is_none() {
            return Err("AXION_BELIEF_WEBHOOK_URL needs AXION_WEBHOOK_SECRET, or AXION_WEBHOOK_ALLOW_UNSIGNED=true".into());
        }
        let max_queued = self.number("AXION_WEBHOOK_MAX_QUEUED", 10_000, 1..=1_000_000)?;
        Ok(Some(Sink { url, secret, max_queued }))
    }

    fn text(&self, name: &str) -> Option<String> {
        self.0(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    fn flag(&self, name: &str) -> Result<bool, String> {
        let Some(text) = self.text(name) else { return Ok(false) };
        text.parse().map_err(|_| format!("{name} must be `true` or `false`, not `{text}`"))
    }

    fn credential(&self, name: &str) -> Result<Option<String>, String> {
        match self.text(name) {
            Some(value) if !value.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Err(format!("{name} must be ASCII without spaces, since it travels in a header"))
            }
            value => Ok(value),
        }
    }

    /// An error does not show the value, which may hold a password.
    fn url(&self, name: &str) -> Result<Option<Url>, String> {
        let parse = |text: String| {
            let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            url.ok_or_else(|| format!("{name} must be a URL that begins with http:// or https://"))
        };
        self.text(name).map(parse).transpose()
    }

    fn origin(&self, name: &str) -> Result<Option<HeaderValue>, String> {
        let header = |url: Url| {
            url.origin().ascii_serialization().parse().map_err(|error| format!("{name}: {error}"))
        };
        self.url(name)?.map(header).transpose()
    }

    fn number(
        &self,
        name: &str,
        default: usize,
        range: RangeInclusive<usize>,
    ) -> Result<usize, String> {
        let Some(text) = self.text(name) else { return Ok(default) };
        text.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            format!(
                "{name} must be a whole number from {} to {}, not `{text}`",
                range.start(),
                range.end()
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_is_true_or_false_and_nothing_else() {
        let open = |value: &str| {
            let variable = |name: &str| (name == "AXION_OPEN_READ").then(|| value.to_owned());
            Settings::from_variables(variable).ok().map(|settings| settings.open_read)
        };
        assert_eq!(
            ["true", "false", "", "1"].map(open),
            [Some(true), Some(false), Some(false), None]
        );
    }
}
