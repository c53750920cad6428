//! The options that choose a model and set up an executor.

use std::env;

use axon::model::ModelFault;
use axon::{Executor, ModelClient, ModelError, ModelRequest, ModelResponse, async_trait};
use axon_runtime::providers::Provider;
use clap::builder::PossibleValuesParser;

use crate::failure::{Failure, Outcome};
use crate::load::Loaded;

#[derive(clap::Args, Clone, Default)]
#[group(skip)]
pub struct Args {
    /// The provider [default: that of AXON_MODEL, else the first with a key, else local]
    #[arg(short, long, value_parser = backends(), ignore_case = true)]
    backend: Option<String>,
    /// The model, as PROVIDER/MODEL or, with --backend, as MODEL
    #[arg(short, long)]
    model: Option<String>,
}

pub fn backends() -> PossibleValuesParser {
    PossibleValuesParser::new(Provider::ALL.map(Provider::name).into_iter().chain(["local"]))
}

impl Args {
    pub fn named(model: &str) -> Self {
        Self { backend: None, model: Some(model.to_owned()) }
    }

    /// An executor on the model that the options name, else the provider that an IR file
    /// recorded, else the environment's choice. A program with no model step needs none.
    pub fn executor(&self, loaded: &Loaded) -> Outcome<Executor> {
        let model = match self.spec(loaded.backend.as_deref()) {
            Some(spec) => axon::model(&spec),
            None => axon::model_from_env_or_local(),
        };
        match model {
            Ok(model) => Ok(Executor::new(model)),
            Err(_) if !loaded.has_model_step() => Ok(Executor::new(Missing)),
            Err(missing) => Err(Failure::usage(missing)),
        }
    }

    fn spec(&self, recorded: Option<&str>) -> Option<String> {
        let is_of = |backend: &str, spec: &str| {
            spec.split_once('/').is_some_and(|(provider, _)| provider.eq_ignore_ascii_case(backend))
        };
        match (self.backend.as_deref(), &self.model) {
            (Some(backend), Some(model)) if !is_of(backend, model) => {
                Some(format!("{backend}/{model}"))
            }
            (_, Some(model)) => Some(model.clone()),
            (backend, None) => backend.or(recorded).map(|backend| {
                let configured = env::var("AXON_MODEL").ok().filter(|spec| is_of(backend, spec));
                configured.unwrap_or_else(|| backend.to_owned())
            }),
        }
    }
}

/// Stands in where no model could be chosen.
pub struct Missing;

impl Missing {
    pub const NAME: &str = "no model";
}

#[async_trait]
impl ModelClient for Missing {
    async fn call(&self, _: &ModelRequest) -> Result<ModelResponse, ModelError> {
        Err(ModelError::new(ModelFault::Setup, "this needs a model; choose one with --model"))
    }

    fn name(&self) -> &str {
        Self::NAME
    }
}
