//! One node, from its ready inputs to its checked value.

use std::time::{Duration, Instant};

use axon_core::ir::{Apply, Backoff, Binding, ExprId, Loop, Node, Op, Retry};
use axon_core::value::Value;
use futures_util::{StreamExt, TryStreamExt, stream};
use tracing::Instrument;

use super::ask::Asking;
use super::draft::Draft;
use super::exhaustion::may_keep;
use super::flow::may_mend;
use super::graph::{Frame, Scope, is_silent};
use super::placeholder::placeholder;
use super::site::Site;
use crate::trace::Event;
use crate::{Error, ErrorKind, Failure, Progress, StepId, StepResult};

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(30);

pub(super) struct Step<'a> {
    pub site: Site<'a>,
    pub frame: &'a Frame<'a>,
    pub node: &'a Node,
    pub index: usize,
}

impl<'a> Step<'a> {
    pub fn new(frame: &'a Frame<'a>, index: usize) -> Self {
        let Scope { run, flow, binding, within, .. } = frame.scope;
        let node = &frame.graph.nodes[index];
        let own_persona = if let Op::Ask(ask) = &node.op { ask.persona } else { None };
        let id = StepId { flow: flow.name.clone(), name: node.name.clone(), within: within.into() };
        let site =
            Site { run, id, persona: own_persona.or(binding.persona), effort: binding.effort };
        Self { site, frame, node, index }
    }

    pub async fn run(self) -> Result<Value, Error> {
        let outcome = match self.node.op {
            _ if self.site.run.is_preview() => Box::pin(self.preview()).await,
            Op::Compute(expr) if is_silent(self.node) => self.value_of(expr).await,
            _ => Box::pin(self.reported()).await,
        };
        outcome.map_err(|error| error.at(&self.site.id.flow, &self.site.id.name))
    }

    async fn reported(&self) -> Result<Value, Error> {
        let Site { run, id, .. } = &self.site;
        let started = Instant::now();
        self.site.event(|| Event::StepStart { after: self.frame.steps_before(self.index) });
        run.report(|| Progress::Started(id.clone()));
        let span = tracing::info_span!("step", otel.name = &*id.name, axon.step = &*id.name);
        let outcome = run.in_time(self.result()).instrument(span).await;
        let duration = started.elapsed();
        self.site.event(|| {
            let result = outcome.as_ref().ok();
            Event::StepEnd {
                duration_ms: duration.as_secs_f64() * 1e3,
                value: result.map(|result| result.value.to_json()).unwrap_or_default(),
                citations: result.map(|result| result.citations.clone()).unwrap_or_default(),
                error: outcome.as_ref().err().map(Error::to_string),
            }
        });
        let result = outcome?;
        let value = result.value.clone();
        run.report(|| Progress::Finished { step: id.clone(), duration });
        run.record(|record| {
            let seed = result.response.as_ref().and_then(|response| response.seed);
            record.seeds.extend(seed.map(|seed| (id.clone(), seed)));
            record.steps.push(StepResult { step: id.clone(), duration, ..result });
        });
        Ok(value)
    }

    async fn result(&self) -> Result<StepResult, Error> {
        #[cfg(feature = "sqlite")]
        if let Some(journal) = self.site.run.journal() {
            return Box::pin(self.journaled(journal)).await;
        }
        #[cfg(feature = "remote")]
        if let Some(outbox) = &self.site.run.outbox {
            return Box::pin(outbox.step(self)).await;
        }
        self.attempts().await
    }

    pub async fn attempts(&self) -> Result<StepResult, Error> {
        let mut asking = match &self.node.op {
            Op::Ask(ask) => Some(Asking::new(self, ask).await?),
            _ => None,
        };
        let audit = asking.as_ref().and_then(Asking::weave_audit);
        let result = self.refine(&mut asking).await?;
        asking.iter().for_each(Asking::keep_partials);
        if let Some(audit) = audit {
            self.record_weave(audit, &result.conflicts);
        }
        Ok(result)
    }

    /// Makes drafts until one passes or the policy is spent.
    async fn refine(&self, asking: &mut Option<Asking<'_>>) -> Result<StepResult, Error> {
        let mut failed: Vec<Vec<Failure>> = Vec::new();
        let mut feedback = Vec::new();
        let mut last_typed = None;
        loop {
            let attempt = failed.len() as u32 + 1;
            let mut draft = match asking {
                Some(asking) => asking.draft(attempt, &feedback).await?,
                None => Box::pin(self.draft(&feedback)).await?,
            };
            self.check(&mut draft, asking.as_ref()).await?;
            draft.result.retry_info.failed = std::mem::take(&mut failed);
            if draft.failures.is_empty() && draft.raise.is_none() {
                return Ok(self.accept(draft));
            }
            asking.iter().for_each(Asking::withdraw);
            let policy = self.policy(&draft);
            if draft.failures.is_empty() || draft.is_last || attempt >= policy.max_attempts {
                return Box::pin(self.exhausted(draft, last_typed, &policy)).await;
            }
            if attempt == 1 {
                self.site.event(|| Event::RefineStart { max_attempts: policy.max_attempts });
            }
            self.site.wait_to_retry(&policy, attempt + 1, &draft.failures).await;
            failed = std::mem::take(&mut draft.result.retry_info.failed);
            failed.push(draft.failures.clone());
            feedback =
                if policy.pass_failure_context { draft.failures.clone() } else { Vec::new() };
            // Under a policy that could not keep it, the judge and the reviewer have not seen it.
            if draft.value.is_some() && may_keep(self.action(&draft.failures, &policy).0) {
                last_typed = Some(Box::new(draft));
            }
        }
    }

    pub fn policy(&self, draft: &Draft) -> Retry {
        let is_refined = matches!(self.node.op, Op::Ask(_)) || !self.node.gates.is_empty();
        let default = || Retry { max_attempts: if is_refined { 3 } else { 1 }, ..Retry::DEFAULT };
        draft.policy.clone().or_else(|| self.node.retry.clone()).unwrap_or_else(default)
    }

    /// Takes a draft's value as the step's.
    pub fn accept(&self, draft: Draft) -> StepResult {
        draft.warnings.into_iter().for_each(|warning| self.site.warn(warning));
        let mut result = StepResult { value: draft.value.unwrap_or_default(), ..draft.result };
        result.validation.violations = draft.failures;
        result
    }

    /// One attempt at a node that is no model step.
    async fn draft(&self, feedback: &[Failure]) -> Result<Draft, Error> {
        let run = self.site.run;
        let changes = run.state().changes;
        let mut failures = Vec::new();
        let made = match &self.node.op {
            // The same inputs would give the same value again.
            Op::Compute(expr) => {
                return Ok(Draft { is_last: true, ..Draft::of(self.value_of(*expr).await?) });
            }
            Op::Apply(apply) => self.apply(apply, feedback).await,
            Op::Loop(each) => self.each(each).await,
            Op::Use(call) => Box::pin(self.use_tool(call, &mut failures)).await,
            Op::Remember(memory, value) => Box::pin(self.remember(*memory, *value)).await,
            Op::Recall(memory, query) => Box::pin(self.recall(*memory, *query)).await,
            Op::Ask(_) => unreachable!("a model step makes its drafts through `Asking`"),
        };
        let is_last = run.state().changes != changes;
        match made {
            Ok(value) => Ok(Draft { is_last, failures, ..Draft::of(value) }),
            Err(error)
                if self.node.retry.is_some() && may_mend(&error) && error.raised().is_none() =>
            {
                let failures = vec![Failure::new(ErrorKind::Validation, error.to_string())];
                Ok(Draft { is_last, failures, ..Draft::default() })
            }
            Err(error) => Err(error),
        }
    }

    /// The value of an expression, with the rules checked of each type that a part of it took on.
    pub async fn value_of(&self, expr: ExprId) -> Result<Value, Error> {
        let mut converted = Vec::new();
        let value = match self.frame.eval(expr, None, &mut converted) {
            // A placeholder may well divide by zero, or be too short to index.
            value if self.site.run.is_preview() => {
                return Ok(value.unwrap_or_else(|_| self.placeholder()));
            }
            value => value?,
        };
        for (part, ty) in converted {
            let failures = self.site.check_type(&part, ty).await?;
            if !failures.is_empty() {
                return Err(Error::failed(ErrorKind::Validation, failures));
            }
        }
        Ok(value)
    }

    pub async fn values_of(&self, exprs: &[ExprId]) -> Result<Vec<Value>, Error> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.value_of(*expr).await?);
        }
        Ok(values)
    }

    async fn apply(&self, apply: &Apply, feedback: &[Failure]) -> Result<Value, Error> {
        let outer = self.frame.scope;
        let args = self.values_of(&apply.args).await?;
        let yields = self.frame.yields(self.index);
        let scope = Scope {
            flow: &outer.run.ir()[apply.flow],
            binding: &callee_binding(outer.binding, &apply.binding),
            within: &format!("{}/", self.site.id),
            gives_result: outer.gives_result && yields,
            feedback: if feedback.is_empty() && yields { outer.feedback } else { feedback },
            ..outer
        };
        scope.call(apply.graph, args).await
    }

    async fn each(&self, each: &Loop) -> Result<Value, Error> {
        let outer = self.frame.scope;
        let items = match self.value_of(each.items).await? {
            Value::List(items) => items,
            _ => [].into(),
        };
        let one = |index: usize| {
            let captures =
                each.captures.iter().map(|slot| self.frame.get(*slot).unwrap_or_default());
            let inputs = [items[index].clone()].into_iter().chain(captures).collect();
            async move {
                let within = &format!("{}[{index}]/", self.site.id);
                let scope = Scope { within, gives_result: false, feedback: &[], ..outer };
                Ok::<_, Error>((index, scope.walk(each.body, inputs).await?))
            }
        };
        let at_once = if each.in_turn { 1 } else { outer.run.settings().limits.loop_concurrency };
        // Unordered, so that one slow item does not hold back the start of others.
        let all = stream::iter(0..items.len()).map(one).buffer_unordered(at_once.max(1));
        let mut done: Vec<_> = all.try_collect().await?;
        done.sort_unstable_by_key(|(index, _)| *index);
        let column = |at: usize| Value::List(done.iter().map(|(_, row)| row[at].clone()).collect());
        Ok(Value::List((0..outer.run.ir()[each.body].results.len()).map(column).collect()))
    }

    async fn preview(&self) -> Result<Value, Error> {
        match &self.node.op {
            Op::Compute(expr) | Op::Remember(_, expr) => return self.value_of(*expr).await,
            Op::Apply(apply) => return self.apply(apply, &[]).await,
            Op::Loop(each) => return self.each(each).await,
            Op::Ask(ask) => {
                let request = Asking::new(self, ask).await?.into_first_request();
                self.site.run.state().previews.push(request);
            }
            Op::Use(_) | Op::Recall(..) => {}
        }
        Ok(self.placeholder())
    }

    fn placeholder(&self) -> Value {
        placeholder(self.site.run.ir(), self.node)
    }
}

/// The caller's persona, context and effort fill the callee's gaps, and its anchors are added.
pub(super) fn callee_binding(caller: &Binding, callee: &Binding) -> Binding {
    let added = callee.anchors.iter().filter(|anchor| !caller.anchors.contains(anchor));
    Binding {
        persona: callee.persona.or(caller.persona),
        context: callee.context.or(caller.context),
        anchors: caller.anchors.iter().chain(added).copied().collect(),
        // A run is only repeatable if all of it is.
        effort: caller
            .effort
            .filter(|e| *e == axon_core::ir::Effort::Strict)
            .or(callee.effort)
            .or(caller.effort),
        on_failure: callee.on_failure.clone(),
    }
}

impl Site<'_> {
    /// Announces an attempt after the first, and waits as the policy says.
    pub async fn wait_to_retry(&self, policy: &Retry, attempt: u32, failures: &[Failure]) {
        let factor = match policy.backoff {
            Backoff::None => 0,
            Backoff::Linear => attempt - 1,
            Backoff::Exponential => 2_u32.saturating_pow(attempt - 2),
        };
        let wait = FIRST_WAIT.saturating_mul(factor).min(LONGEST_WAIT);
        let wait_ms = wait.as_secs_f64() * 1e3;
        self.event(|| Event::RetryAttempt { attempt, wait_ms, failures: failures.to_vec() });
        self.run.report(|| Progress::Retrying {
            step: self.id.clone(),
            attempt,
            failures: failures.to_vec(),
        });
        if wait.is_zero() {
            return;
        }
        #[cfg(feature = "remote")]
        if let Some(outbox) = &self.run.outbox {
            return Box::pin(outbox.sleep(wait)).await;
        }
        Box::pin(tokio::time::sleep(wait)).await;
    }
}
