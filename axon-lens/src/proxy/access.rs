//! Who may read, who may call, and whose key a call carries.

use std::net::IpAddr;
use std::path::Path;

use axum::http::header::{AUTHORIZATION, HOST, HeaderName};
use axum::http::{HeaderMap, HeaderValue, StatusCode};

use super::crypto::same;
use super::problem::{Answer, Problem};
use super::records::Vendor;
use super::store::Database;
use super::{Error, Settings};

pub const API_KEY: HeaderName = HeaderName::from_static("x-api-key");

/// The proxy's tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    /// Opens the read API and the dashboard.
    Read,
    /// Lets an agent call through a guarded proxy, and spend the fallback key.
    Proxy,
}

impl Token {
    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Proxy => "proxy",
        }
    }

    /// The token that a proxy with these settings and this data file takes.
    pub fn value(self, settings: &Settings, data: &Path) -> Result<String, Error> {
        match self.chosen(settings) {
            Some(token) => Ok(token),
            None if data.exists() => Ok(Database::open(data)?.secret(self.name())?.value),
            None => {
                Err(Error::Setting(format!("there is no data file at `{}` yet", data.display())))
            }
        }
    }

    fn chosen(self, settings: &Settings) -> Option<String> {
        match self {
            Self::Read => settings.read_token.clone(),
            Self::Proxy => settings.proxy_token.clone(),
        }
    }
}

pub struct Access {
    read_token: String,
    proxy_token: Option<String>,
    open_read: bool,
    /// Whether every call needs the proxy token, even one with a key of its own.
    is_guarded: bool,
    is_loopback: bool,
    fallback_key: Option<(Vendor, String)>,
}

impl Access {
    /// Also gives the tokens that had to be made.
    pub fn new(
        settings: &Settings,
        address: IpAddr,
        database: &Database,
    ) -> Result<(Self, Vec<(Token, String)>), Error> {
        let mut made = Vec::new();
        let mut token = |kind: Token| -> Result<String, Error> {
            if let Some(chosen) = kind.chosen(settings) {
                return Ok(chosen);
            }
            let secret = database.secret(kind.name())?;
            made.extend(secret.is_new.then(|| (kind, secret.value.clone())));
            Ok(secret.value)
        };
        let is_guarded = settings.proxy_token.is_some() || !address.is_loopback();
        let access = Self {
            read_token: token(Token::Read)?,
            proxy_token: (is_guarded || settings.fallback_key.is_some())
                .then(|| token(Token::Proxy))
                .transpose()?,
            open_read: settings.open_read,
            is_guarded,
            is_loopback: address.is_loopback(),
            fallback_key: settings.fallback_key.clone(),
        };
        Ok((access, made))
    }

    pub fn allow_read(
        &self,
        headers: &HeaderMap,
        token_in_query: Option<&str>,
        is_change: bool,
    ) -> Answer<()> {
        let given =
            text(headers, "x-axion-read-token").or_else(|| bearer(headers)).or(token_in_query);
        if given.is_some_and(|given| same(given, &self.read_token)) {
            Ok(())
        } else if self.open_read && !is_change {
            self.allow_host(headers)
        } else {
            Err(Problem::unauthorized(
                "send the read token in x-axion-read-token; `axon lens token` prints it",
            ))
        }
    }

    /// Lets a call through, and leaves in its headers the key for this vendor.
    pub fn allow_call(&self, headers: &mut HeaderMap, vendor: Vendor) -> Answer<()> {
        let is_ours =
            |given: &str| self.proxy_token.as_ref().is_some_and(|token| same(given, token));
        let stands_for_key = keys(headers).any(is_ours);
        if !stands_for_key && keys(headers).any(|key| same(key, &self.read_token)) {
            return Err(Problem::unauthorized("the read token is no API key"));
        }
        if !stands_for_key && !text(headers, "x-axion-proxy-token").is_some_and(is_ours) {
            let refusal =
                "send the proxy token in x-axion-proxy-token; `axon lens token --proxy` prints it";
            return if self.is_guarded {
                Err(Problem::unauthorized(refusal))
            } else {
                self.allow_host(headers)
            };
        }
        if !stands_for_key && keys(headers).next().is_some() {
            return Ok(());
        }
        headers.remove(AUTHORIZATION);
        headers.remove(API_KEY);
        let (name, value) = match &self.fallback_key {
            Some((owner, _)) if *owner != vendor => {
                return Err(Problem::unauthorized(format!(
                    "the proxy has no key for {}",
                    vendor.name()
                )));
            }
            Some((Vendor::OpenAi, key)) => (AUTHORIZATION, format!("Bearer {key}")),
            Some((Vendor::Anthropic, key)) => (API_KEY, key.clone()),
            // A local server needs none.
            None => return Ok(()),
        };
        headers.insert(name, HeaderValue::try_from(value).expect("the settings checked the key"));
        Ok(())
    }

    /// A web page can reach loopback under a name of its own, so a request without a token must
    /// use a name that no stranger can have.
    fn allow_host(&self, headers: &HeaderMap) -> Answer<()> {
        let host = text(headers, HOST.as_str()).unwrap_or("localhost").to_ascii_lowercase();
        let name = host.split(':').next().unwrap_or_default();
        let is_local = name.starts_with('[')
            || name.parse::<IpAddr>().is_ok()
            || matches!(name.rsplit('.').next(), Some("localhost" | "internal"));
        if is_local || !self.is_loopback {
            return Ok(());
        }
        Err(Problem(
            StatusCode::FORBIDDEN,
            format!("a request to `{name}` needs a token, since that is no local name"),
        ))
    }
}

/// The API keys in a request.
pub fn keys(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    text(headers, API_KEY.as_str()).into_iter().chain(bearer(headers)).filter(|key| !key.is_empty())
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = text(headers, AUTHORIZATION.as_str())?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beyond_loopback_a_call_needs_the_proxy_token() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::open(&folder.path().join("lens.db")).unwrap();
        let settings = Settings::from_variables(|_| None).unwrap();
        let (access, made) = Access::new(&settings, [0, 0, 0, 0].into(), &database).unwrap();
        let [(Token::Read, _), (Token::Proxy, token)] = &made[..] else { panic!("{made:?}") };

        let mut headers = HeaderMap::from_iter([(API_KEY, HeaderValue::from_static("own"))]);
        assert!(access.allow_call(&mut headers, Vendor::Anthropic).is_err());
        headers.insert("x-axion-proxy-token", token.parse().unwrap());
        assert!(access.allow_call(&mut headers, Vendor::Anthropic).is_ok());
    }
}
