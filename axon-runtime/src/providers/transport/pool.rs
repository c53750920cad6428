//! Connection pools: one for each tokio runtime, since a connection dies with the runtime that
//! opened it.

use std::net::IpAddr;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Url};
use rustls::{ClientConfig, ConfigBuilder, RootCertStore, WantsVerifier};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::runtime::{Handle, Id};

use crate::model::ModelFault;
use crate::providers::failure::Failure;

/// How a server is reached. Clients with the same route share a pool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Route {
    encrypted: bool,
    loopback: bool,
    connect_timeout: Duration,
}

static POOLS: RwLock<Vec<(Id, Route, Client)>> = RwLock::new(Vec::new());

/// Lives in a task that never ends, so it is dropped when its runtime is.
struct Tenancy(Id);

impl Drop for Tenancy {
    fn drop(&mut self) {
        let mut pools = POOLS.write().unwrap_or_else(PoisonError::into_inner);
        pools.retain(|(runtime, ..)| *runtime != self.0);
    }
}

/// Whether a URL names this machine.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = |address: IpAddr| address.is_loopback() || address.is_unspecified();
    host == "localhost" || host.parse().is_ok_and(is_local)
}

impl Route {
    pub fn new(url: &Url, connect_timeout: Duration) -> Self {
        Self { encrypted: url.scheme() == "https", loopback: is_loopback(url), connect_timeout }
    }

    /// The current runtime's pool, for what is no provider.
    pub fn client(self) -> Result<Client, String> {
        self.pool().map_err(|failure| failure.message)
    }

    /// The current runtime's pool.
    pub(in crate::providers) fn pool(self) -> Result<Client, Failure> {
        let runtime = Handle::current();
        let id = runtime.id();
        let find = |pools: &[(Id, Route, Client)]| {
            let found = pools.iter().find(|(runtime, route, _)| *runtime == id && *route == self);
            found.map(|(.., client)| client.clone())
        };
        if let Some(client) = find(&POOLS.read().unwrap_or_else(PoisonError::into_inner)) {
            return Ok(client);
        }
        let client = self.builder().and_then(|builder| Ok(builder.build()?)).map_err(|error| {
            Failure::lasting(ModelFault::Setup, format!("cannot set up HTTP: {error}"))
        })?;
        let mut pools = POOLS.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) = find(&pools) {
            return Ok(client);
        }
        pools.push((id, self, client.clone()));
        drop(pools);
        let tenancy = Tenancy(id);
        runtime.spawn(async move {
            let _tenancy = tenancy;
            std::future::pending::<()>().await;
        });
        Ok(client)
    }

    fn builder(self) -> Result<ClientBuilder, Box<dyn std::error::Error>> {
        // Reading the platform's roots takes milliseconds, and plain HTTP has no use for them.
        let tls = if self.encrypted {
            platform_tls()?
        } else {
            tls()?.with_root_certificates(RootCertStore::empty()).with_no_client_auth()
        };
        let builder = Client::builder()
            .tls_backend_preconfigured(tls)
            .connect_timeout(self.connect_timeout)
            // A redirect would take the key and the prompt wherever the server liked.
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never());
        Ok(if self.loopback { builder.no_proxy() } else { builder })
    }
}

/// The start of an HTTP client for this server, set up as the providers' own are.
pub fn http_client(
    url: &Url,
    connect_timeout: Duration,
) -> Result<ClientBuilder, Box<dyn std::error::Error>> {
    Route::new(url, connect_timeout).builder()
}

/// TLS that trusts the platform's roots.
pub fn platform_tls() -> Result<ClientConfig, rustls::Error> {
    static CONFIG: LazyLock<Result<ClientConfig, rustls::Error>> =
        LazyLock::new(|| Ok(tls()?.with_platform_verifier()?.with_no_client_auth()));
    CONFIG.clone()
}

/// Uses the program's own choice of cryptography if it has made one.
#[allow(deprecated, reason = "ring lacks post-quantum keys, but builds in seconds with `cc` alone")]
fn tls() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>, rustls::Error> {
    let provider = (rustls::crypto::CryptoProvider::get_default().cloned())
        .unwrap_or_else(|| Arc::new(rustls::crypto::ring::default_provider()));
    ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pool_goes_when_its_runtime_does() {
        let route = Route::new(&"https://models.example".parse().unwrap(), Duration::MAX);
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let id = runtime.handle().id();
        let pools = || POOLS.read().unwrap().iter().filter(|pool| pool.0 == id).count();
        runtime.block_on(async { assert!(route.pool().is_ok() && route.pool().is_ok()) });
        assert_eq!(pools(), 1);
        drop(runtime);
        assert_eq!(pools(), 0);
        assert!(rustls::crypto::CryptoProvider::get_default().is_none());
    }
}
