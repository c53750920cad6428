//! Runs AXON flows on [Temporal](https://temporal.io): one workflow walks a flow's graph, and its
//! steps are activities. The scheduler and the step logic are those of `axon-runtime`.
//!
//! Users turn on the `temporal` feature of the `axon` crate, which re-exports `Temporal`.
#![cfg(feature = "sdk")]

// The code of `#[activities]` names `::futures`, and needs only this part of it.
extern crate futures_util as futures;

mod activity;
mod caller;
mod parcel;
mod workflow;

use std::error::Error as StdError;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axon_runtime::remote::Service;
use axon_runtime::{Error, ErrorKind, Executor, Program};
use futures_util::future::{Either, select};
use temporalio_client::envconfig::LoadClientConfigProfileOptions;
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions};
use temporalio_common::envconfig::load_client_config_profile;
use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_sdk::{Runtime, Worker, WorkerOptions};
use tokio::sync::OnceCell;

use self::activity::Steps;
use self::caller::Caller;
use self::parcel::Post;
use self::workflow::AxonFlow;

/// How long steps in progress may take to finish once a worker is told to stop.
const GRACE: Duration = Duration::from_secs(30);

/// A Temporal service. A clone is cheap, and shares the connection.
///
/// The namespace, TLS and the API key come from Temporal's own settings: `TEMPORAL_NAMESPACE`,
/// `TEMPORAL_API_KEY`, `temporal.toml` and the like.
#[derive(Clone)]
pub struct Temporal {
    address: Arc<str>,
    post: Post,
    patience: Duration,
    client: Arc<OnceCell<Client>>,
}

impl Temporal {
    /// The service at this address, such as `localhost:7233`. It connects when first used.
    pub fn new(address: &str) -> Self {
        let patience = Duration::from_secs(15);
        Self { address: address.into(), post: Post::default(), patience, client: Arc::default() }
    }

    /// Passes large values through this folder, and only their names through Temporal. The caller
    /// and every worker must be given the same shared folder.
    #[must_use]
    pub fn with_payload_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { post: Post::through(folder.into()), ..self }
    }

    /// Waits this long, and not 15 s, for a first worker of a program before a call fails.
    #[must_use]
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// An executor whose flows run on the workers, with the workers' models, keys and tools.
    pub fn executor(&self) -> Executor {
        Executor::remote(Caller::new(self.clone()))
    }

    /// Works for a program, running its steps on this executor, until `stop` is ready.
    ///
    /// The future is not `Send`: await it in `main`, or on a thread of its own.
    pub async fn serve(
        &self,
        program: &Program,
        executor: &Executor,
        stop: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        let service = Service::new(program, executor);
        let steps = Steps { service: service.clone(), post: self.post.clone() };
        let flow = AxonFlow { service, post: self.post.clone() };
        let build = WorkerDeploymentOptions::from_build_id(env!("CARGO_PKG_VERSION").to_owned());
        let options = WorkerOptions::new(Self::task_queue(program))
            .deployment_options(build)
            .graceful_shutdown_period(GRACE)
            .max_heartbeat_throttle_interval(activity::HEARTBEAT)
            .register_activities(steps)
            .register_workflow_with_factory(move || flow.clone())
            .map_err(|why| self.fault(&why))?
            .build();
        let runtime =
            Runtime::from_current_tokio(Default::default()).map_err(|why| self.fault(&why))?;
        let client = self.client().await?.clone();
        let mut worker = Worker::new(&runtime, client, options).map_err(|why| self.fault(&why))?;
        let shut_down = worker.shutdown_handle();
        let ended = match select(pin!(worker.run()), pin!(stop)).await {
            Either::Left((ended, _)) => ended,
            Either::Right(((), running)) => {
                shut_down();
                running.await
            }
        };
        ended.map_err(|why| self.fault(&why))
    }

    /// The task queue of a program. Each version of a program has its own, so that no workflow is
    /// ever resumed by other code than began it.
    pub fn task_queue(program: &Program) -> String {
        queue_of(&axon_runtime::remote::program_name(program))
    }

    async fn client(&self) -> Result<&Client, Error> {
        self.client.get_or_try_init(|| self.connect()).await
    }

    async fn connect(&self) -> Result<Client, Error> {
        let profile = load_client_config_profile(LoadClientConfigProfileOptions::default(), None);
        let mut profile = profile.map_err(|why| self.fault(&why))?;
        profile.address = Some(self.address.to_string());
        let namespace = profile.namespace.clone().unwrap_or_else(|| "default".into());
        let options = ConnectionOptions::try_from(profile).map_err(|why| self.fault(&why))?;
        let connection = Connection::connect(options).await.map_err(|why| {
            // The outer errors only repeat the first, as a dump of its fields.
            let causes =
                std::iter::successors(Some(&why as &dyn StdError), |&error| error.source());
            self.fault(&format_args!("cannot connect: {}", causes.last().unwrap_or(&why)))
        })?;
        Client::new(connection, ClientOptions::new(namespace).build())
            .map_err(|why| self.fault(&why))
    }

    /// A fault of the service, or of the way to it.
    fn fault(&self, why: &dyn Display) -> Error {
        Error::new(ErrorKind::Setup, format!("Temporal at {}: {why}", self.address))
    }
}

impl fmt::Debug for Temporal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Temporal").field(&self.address).finish()
    }
}

fn queue_of(program_name: &str) -> String {
    format!("axon-{program_name}")
}
