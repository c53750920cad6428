//! `APICall`.

use std::fmt;

use async_trait::async_trait;
use reqwest::header::{CONTENT_TYPE, LOCATION};
use reqwest::{Method, Response, StatusCode, Url};

use super::{http, info};
use crate::ErrorKind;
use crate::providers::{is_loopback, without_secrets};
use crate::tools::error::excerpt;
use crate::tools::{Declaration, Invocation, Tool, ToolError, ToolInfo, ToolOutput};

const MAX_REDIRECTS: usize = 5;

/// `APICall`: an HTTP request to one of the declared `hosts`.
#[derive(Clone, Default)]
pub struct ApiCall {
    headers: Vec<Header>,
}

#[derive(Clone)]
struct Header {
    host: String,
    name: String,
    value: String,
}

impl ApiCall {
    /// Sends a header, such as a key, to this host alone; `host` is written as in `hosts`. It goes
    /// only over HTTPS or to this machine, and no model or trace sees it.
    #[must_use]
    pub fn header(mut self, host: &str, name: &str, value: &str) -> Self {
        self.headers.push(Header { host: host.into(), name: name.into(), value: value.into() });
        self
    }

    async fn send(
        &self,
        method: &Method,
        url: &Url,
        body: Option<&str>,
    ) -> Result<Response, ToolError> {
        let mut request = http::request(method.clone(), url.clone())?;
        let mut has_type = false;
        for header in self.headers.iter().filter(|header| covers(&header.host, url)) {
            if url.scheme() != "https" && !is_loopback(url) {
                return Err(ToolError::rejected(
                    "this host takes a key, so the URL must begin https://",
                ));
            }
            has_type |= header.name.eq_ignore_ascii_case(CONTENT_TYPE.as_str());
            request = request.header(&header.name, http::secret_header(&header.value)?);
        }
        if let Some(body) = body {
            if !has_type {
                let is_json = serde_json::from_str::<serde::de::IgnoredAny>(body).is_ok();
                let kind = if is_json { "application/json" } else { "text/plain; charset=utf-8" };
                request = request.header(CONTENT_TYPE, kind);
            }
            request = request.body(body.to_owned());
        }
        http::send(request).await
    }

    async fn result(&self, url: &Url, response: Response) -> Result<ToolOutput, ToolError> {
        let (status, name) = (response.status(), without_secrets(url));
        let secrets = self.headers.iter().filter(|header| header.is_secret());
        let body = (http::text(response).await)
            .map(|body| secrets.fold(body, |body, header| http::redact(body, &header.value)));
        if status.is_success() {
            return Ok(ToolOutput::named(name, body?));
        }
        let message = format!("{name} answered {status}: {}", excerpt(&body.unwrap_or_default()));
        let mendable =
            status.is_client_error() && !matches!(status.as_u16(), 401 | 407 | 408 | 429);
        Err(if mendable { ToolError::rejected(message) } else { ToolError::failed(message) })
    }
}

impl Header {
    /// The value of a header such as `Accept` may well be part of an honest response.
    fn is_secret(&self) -> bool {
        let name = self.name.to_ascii_lowercase();
        !["accept", "content-", "version"].iter().any(|word| name.contains(word))
    }
}

/// An entry of `hosts`: whether it begins `*.`, and the rest, normalised as a URL's host is.
fn parse_host(entry: &str) -> Option<(bool, String, Option<u16>)> {
    let rest = entry.strip_prefix("*.").unwrap_or(entry);
    if rest.contains(['/', '\\', '@', '?', '#', '*']) {
        return None;
    }
    // A URL forgets the port that is its scheme's default.
    let [plain, secure] =
        ["http", "https"].map(|scheme| Url::parse(&format!("{scheme}://{rest}")).ok());
    let (plain, secure) = (plain?, secure?);
    Some((rest.len() < entry.len(), plain.host_str()?.to_owned(), plain.port().or(secure.port())))
}

/// Whether an entry of `hosts` covers a URL. With no port, it covers the scheme's default alone.
fn covers(entry: &str, url: &Url) -> bool {
    let (Some((wildcard, listed, port)), Some(host)) = (parse_host(entry), url.host_str()) else {
        return false;
    };
    let host_fits = match wildcard {
        true => url
            .domain()
            .and_then(|name| name.strip_suffix(&listed))
            .is_some_and(|sub| sub.ends_with('.')),
        false => host == listed,
    };
    host_fits && port.map_or(url.port().is_none(), |port| url.port_or_known_default() == Some(port))
}

fn admit(declaration: &Declaration, url: &Url) -> Result<(), String> {
    if !matches!(url.scheme(), "http" | "https") {
        Err("the URL must begin http:// or https://".into())
    } else if !url.username().is_empty() || url.password().is_some() {
        Err("the URL must hold no user name or password".into())
    } else if declaration.hosts.iter().any(|entry| covers(entry, url)) {
        Ok(())
    } else {
        Err(format!(
            "`{}` is not among its `hosts` ({})",
            url.authority(),
            declaration.hosts.join(", ")
        ))
    }
}

fn methods(declaration: &Declaration) -> &'static [&'static str] {
    let all = &["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];
    if declaration.read_only { &all[..2] } else { all }
}

#[async_trait]
impl Tool for ApiCall {
    async fn prepare(&self, declaration: &Declaration) -> Result<ToolInfo, ToolError> {
        if declaration.hosts.is_empty() {
            return Err(ToolError::unavailable(
                "it may reach no host; declare some, as in `hosts: [\"api.example.com\"]`",
            ));
        }
        let mut entries = (declaration.hosts.iter().map(|entry| &**entry))
            .chain(self.headers.iter().map(|header| header.host.as_str()));
        if let Some(entry) = entries.find(|entry| parse_host(entry).is_none()) {
            let why = format!("`{entry}` is no host; write `name`, `name:port` or `*.name`");
            return Err(ToolError::fatal(ErrorKind::Setup, why));
        }
        let about = format!(
            "Makes an HTTP request and gives the response's body. Hosts: {}. Methods: {}; GET by default.",
            declaration.hosts.join(", "),
            methods(declaration).join(", "),
        );
        Ok(info(about, &["url"], &["method", "body"], 30))
    }

    async fn call(&self, call: Invocation<'_>) -> Result<ToolOutput, ToolError> {
        let url = Url::parse(&call.argument::<String>(0)?);
        let mut url =
            url.map_err(|why| ToolError::rejected(format!("the URL is faulty: {why}")))?;
        let method = call.argument::<Option<String>>(1)?.filter(|method| !method.is_empty());
        let method = method.map_or_else(|| "GET".into(), |method| method.to_ascii_uppercase());
        let allowed = methods(call.declaration);
        if !allowed.contains(&method.as_str()) {
            return Err(ToolError::rejected(format!(
                "the method must be one of {}",
                allowed.join(", ")
            )));
        }
        let mut method: Method = method.parse()?;
        let mut body = call.argument::<Option<String>>(2)?.filter(|body| !body.is_empty());
        admit(call.declaration, &url).map_err(ToolError::rejected)?;
        let mut accepted = None;
        let outcome = async {
            for _ in 0..=MAX_REDIRECTS {
                let response = self.send(&method, &url, body.as_deref()).await?;
                let status = response.status();
                // 307 and 308 ask for the same request elsewhere; other redirects may follow the deed.
                if !method.is_safe() && matches!(status.as_u16(), 200..=303) {
                    accepted = Some(status);
                }
                let location = response.headers().get(LOCATION).filter(|_| status.is_redirection());
                let Some(next) =
                    location.and_then(|to| url.join(str::from_utf8(to.as_bytes()).ok()?).ok())
                else {
                    return self.result(&url, response).await;
                };
                let refuse = |why: &str| {
                    ToolError::rejected(format!("a redirect ({status}) was not followed: {why}"))
                };
                admit(call.declaration, &next).map_err(|why| refuse(&why))?;
                if url.scheme() == "https" && next.scheme() != "https" {
                    return Err(refuse("it leaves HTTPS"));
                }
                let becomes_get = match status {
                    StatusCode::SEE_OTHER => method != Method::HEAD,
                    StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => method == Method::POST,
                    _ => false,
                };
                if becomes_get {
                    (method, body) = (Method::GET, None);
                }
                url = next;
            }
            Err(ToolError::rejected(format!("there were more than {MAX_REDIRECTS} redirects")))
        };
        outcome.await.map_err(|why: ToolError| match accepted {
            Some(status) => {
                let message = format!(
                    "the server took the request ({status}), so do not send it again; but {why}"
                );
                ToolError { message, ..why }.after_acting()
            }
            None => why,
        })
    }
}

/// Without the headers, which hold keys.
impl fmt::Debug for ApiCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApiCall").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_covers_its_own_host_and_port_alone() {
        for (entry, url, expected) in [
            ("api.example", "https://api.example/v1", true),
            ("API.example", "http://api.EXAMPLE:80", true),
            ("bücher.example", "https://xn--bcher-kva.example", true),
            ("api.example", "https://api.example:8443", false),
            ("api.example", "https://api.example.other.example", false),
            ("api.example", "https://other.example/api.example", false),
            ("api.example", "https://sub.api.example", false),
            ("api.example:443", "https://api.example", true),
            ("api.example:443", "http://api.example", false),
            ("api.example:80", "https://api.example", false),
            ("*.api.example", "https://eu.api.example", true),
            ("*.api.example", "https://api.example", false),
            ("*.api.example", "https://notapi.example", false),
            ("[::1]:8080", "http://[0:0:0:0:0:0:0:1]:8080", true),
            ("https://api.example", "https://api.example", false),
            ("*", "https://api.example", false),
        ] {
            assert_eq!(covers(entry, &url.parse().unwrap()), expected, "{entry} and {url}");
        }
    }
}
