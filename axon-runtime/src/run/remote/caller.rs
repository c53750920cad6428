//! The caller's side: it hands over a job, and waits.

use std::sync::Arc;

use axon_core::ir::{Binding, FlowId};
use axon_core::value::Value;
use serde::{Deserialize, Serialize};

use super::super::journal::{Effects, JOB};
use super::super::site::Site;
use super::super::{Run, preflight};
use super::messages::{Job, Outcome, Terms, decode, encode, store_all};
use super::{Remote, program_name};
use crate::journal::Outage;
use crate::model::{ModelClient, ModelError, ModelFault, ModelRequest, ModelResponse, async_trait};
use crate::trace::Event;
use crate::{Error, ErrorKind, Executor, Journal, StepId, StepResult, Usage};

impl Executor {
    /// An executor whose flows run on workers.
    #[doc(hidden)]
    pub fn remote(remote: impl Remote) -> Self {
        let executor = Self::new(WorkersModel(remote.name().to_owned()));
        executor.changed(|settings| settings.remote = Some(Arc::new(remote)))
    }
}

/// Stands for whichever model the workers have. It takes no key.
struct WorkersModel(String);

#[async_trait]
impl ModelClient for WorkersModel {
    async fn call(&self, _: &ModelRequest) -> Result<ModelResponse, ModelError> {
        Err(ModelError::new(ModelFault::Setup, "only a worker can call this model"))
    }

    fn name(&self) -> &str {
        &self.0
    }
}

/// How far a journaled job has come.
#[derive(Serialize, Deserialize)]
enum Stage<O = Outcome> {
    /// It has an id, and may or may not have been handed over.
    Named(String),
    Started(String),
    Succeeded(O),
}

/// Cancels a job that nobody waits for, or could find again.
struct Claim<'a> {
    remote: &'a dyn Remote,
    id: Option<String>,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(self.remote.cancel(id));
        }
    }
}

impl Run {
    pub(in crate::run) async fn remotely(
        &self,
        remote: &dyn Remote,
        flow: FlowId,
        binding: &Binding,
        args: Vec<Value>,
    ) -> Result<Value, Error> {
        self.refuse_own_equipment(remote)?;
        let settings = self.settings();
        let (session, limits) = (settings.session.to_string(), settings.limits);
        let terms = Terms {
            flow,
            binding: binding.clone(),
            session,
            limits,
            token_budget: settings.token_budget,
        };
        let job = Job { terms, args: store_all(&args), is_traced: self.is_traced() };
        let id = StepId { flow: self.ir()[flow].name.clone(), ..StepId::default() };
        let site = Site { run: self, id, persona: None, effort: None };
        let mut claim = Claim { remote, id: None };
        let work = async {
            if let Some(journal) = self.journal() {
                return site.journaled_job(remote, journal, job).await;
            }
            let id = claim.id.insert(site.job_id());
            site.start(remote, id, &job).await?;
            let outcome = remote.outcome(id).await?;
            claim.id = None;
            decode(outcome)
        };
        let outcome = self.until_stopped(Box::pin(self.in_time(work))).await;
        // A process that was told to stop may end before a spawned task gets to run.
        if let Some(id) = claim.id.take() {
            remote.cancel(id).await;
        }
        self.absorb(outcome?)
    }

    /// What was given to the caller's executor would be ignored without a word.
    fn refuse_own_equipment(&self, remote: &dyn Remote) -> Result<(), Error> {
        let settings = self.settings();
        let has_own = settings.model.name() != remote.name()
            || !settings.models_by_name.is_empty()
            || !settings.checkers.is_empty()
            || settings.escalation.is_some()
            || settings.tools.is_customised()
            || settings.stores.is_customised();
        let message = "this flow runs on workers, which have their own models, tools, checkers, \
            handlers and memories; give those to the workers' executor, and not to the caller's";
        if has_own { Err(Error::new(ErrorKind::Setup, message)) } else { Ok(()) }
    }

    fn absorb(&self, outcome: Outcome) -> Result<Value, Error> {
        let Outcome { result, usage, warnings, steps, .. } = outcome;
        self.state().usage += usage;
        for (id, message) in warnings {
            Site { run: self, id, persona: None, effort: None }.warn(message);
        }
        for (step, finished) in steps {
            let result = StepResult { step, ..finished.open()?.0 };
            self.record(|record| record.steps.push(result));
        }
        result?.try_into()
    }
}

impl Site<'_> {
    fn job_id(&self) -> String {
        // A generator of its own, since the caller may have seeded the thread's.
        let entropy = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ());
        format!("{}-{:032x}", self.id.flow, fastrand::Rng::with_seed(entropy).u128(..))
    }

    async fn start(&self, remote: &dyn Remote, id: &str, job: &Job) -> Result<(), Error> {
        self.event(|| Event::Log { message: format!("runs on {} as {id}", remote.name()) });
        remote.start(id, &program_name(&self.run.program), encode(job)).await
    }

    /// The journal has the job as a whole. A later run waits for one that this run started.
    async fn journaled_job(
        &self,
        remote: &dyn Remote,
        journal: &Journal,
        job: Job,
    ) -> Result<Outcome, Error> {
        let run = self.run;
        let binding = &job.terms.binding;
        let key = run.journal_key(&("job", program_name(&run.program), binding, job.is_traced));
        let mut stage: Option<Stage> = journal.get(&key).await?;
        let id = loop {
            let next = match stage {
                Some(Stage::Succeeded(outcome)) => {
                    run.state().journaling.replayed += 1;
                    return Ok(Outcome { usage: Usage::default(), ..outcome });
                }
                Some(Stage::Started(id)) => break id,
                Some(Stage::Named(id)) => {
                    if self.may_change_things(&job) {
                        let calls = vec![format!("the tools of the job {id}")];
                        run.keep_effects(JOB, &Effects { calls, is_settled: false }).await?;
                    }
                    self.start(remote, &id, &job).await?;
                    Stage::Started(id)
                }
                None => {
                    run.forbid_repeated_job(journal).await?;
                    Stage::Named(self.job_id())
                }
            };
            journal.put(&key, &next, Outage::Crash).await?;
            stage = Some(next);
        };
        let outcome: Outcome = match remote.outcome(&id).await.and_then(decode) {
            Ok(outcome) => outcome,
            Err(error) if error.kind() == ErrorKind::Setup => return Err(error),
            Err(error) => return journal.remove(&key).await.and(Err(error)),
        };
        if self.may_change_things(&job) {
            let effects =
                Effects { calls: outcome.effects.clone(), is_settled: outcome.result.is_ok() };
            run.keep_effects(JOB, &effects).await?;
        }
        match outcome.result {
            Ok(_) => journal.put(&key, &Stage::Succeeded(&outcome), Outage::Crash).await?,
            Err(_) => journal.remove(&key).await?,
        }
        Ok(outcome)
    }

    fn may_change_things(&self, job: &Job) -> bool {
        let program = self.run.ir();
        let needs = preflight::needs(self.run, program[job.terms.flow].graph);
        needs.tools.iter().any(|id| !program[*id].read_only)
    }
}
