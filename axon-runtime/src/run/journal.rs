//! What a run takes from its journal, and what it puts there.
//!
//! Every key begins with the run's name: its session, flow and arguments. Under that, a result is
//! keyed by all that could change it, and a tool's effects only by the step that caused them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use axon_core::ir::{self, AnchorId, ContextId, Effort, GraphId, Op, PersonaId, ToolId};
use axon_core::value::Value;
use serde::{Deserialize, Serialize};

use super::Run;
use super::finished::Finished;
use super::site::Site;
use super::step::Step;
use crate::check::rules;
use crate::digest::digest;
use crate::journal::definition::{Definition, define};
use crate::journal::{Outage, Pending};
use crate::memo::Memo;
use crate::memory::StoredValue;
use crate::tools::Arguments;
use crate::trace::Event;
use crate::{Error, ErrorKind, Journal, StepId, StepResult};

/// Of a call's arguments, for a person to tell it by.
const CHARACTERS_SHOWN: usize = 300;

/// A run's dealings with its journal.
#[derive(Default)]
pub(super) struct Journaling {
    /// What the journal knows the run by.
    name: Option<String>,
    /// The steps that have begun. One that begins again is being retried, and must not be replayed.
    begun: HashSet<StepId>,
    /// The calls that may have changed something, by step.
    pub effects: HashMap<StepId, Vec<String>>,
    pub replayed: u64,
}

/// The definition of each step that has met a journal.
pub(crate) type Definitions = Memo<Placement, Definition>;

/// A node, and as much of its binding as can change its result.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Placement {
    graph: GraphId,
    node: usize,
    persona: Option<PersonaId>,
    context: Option<ContextId>,
    anchors: Vec<AnchorId>,
    effort: Option<&'static str>,
}

/// Where a call stands among the equal calls of its batch.
pub(crate) struct Place {
    call_name: String,
    equals_before: Pending<u64>,
}

impl Run {
    /// What tells this call from any other.
    fn call_name(&self, flow: &ir::Flow, args: &[Value]) -> String {
        let args: Vec<_> = args.iter().map(StoredValue::with_files).collect();
        digest(&(&*self.settings().session, &flow.name, args))
    }

    /// Files the run as a call that this many equal ones in its batch came before.
    fn file_as(&self, call_name: &str, equals_before: u64) {
        self.state().journaling.name = Some(digest(&(call_name, equals_before)));
    }

    /// Files a run that no batch has filed.
    pub(super) fn file_alone(&self, flow: &ir::Flow, args: &[Value]) {
        if self.journal().is_some() && self.state().journaling.name.is_none() {
            self.file_as(&self.call_name(flow, args), 0);
        }
    }

    /// Counts the run among the equal calls of its batch now, so that they are told apart by their
    /// order. The place is for [`Run::file_in_batch`].
    pub(crate) fn place_in_batch(
        &self,
        batch: u128,
        flow: &ir::Flow,
        args: &[Value],
    ) -> Option<Place> {
        let journal = self.journal()?;
        let call_name = self.call_name(flow, args);
        Some(Place { equals_before: journal.count(format!("{batch:x}{call_name}")), call_name })
    }

    pub(crate) async fn file_in_batch(&self, place: Option<Place>) -> Result<(), Error> {
        if let Some(Place { call_name, equals_before }) = place {
            self.file_as(&call_name, equals_before.await?);
        }
        Ok(())
    }

    /// How many steps came from the journal.
    pub(crate) fn replayed_steps(&self) -> u64 {
        self.state().journaling.replayed
    }

    pub(super) fn journal(&self) -> Option<&Journal> {
        self.settings().journal.as_ref().filter(|_| !self.is_preview())
    }

    pub(super) fn journal_key(&self, what: &impl Serialize) -> String {
        let name = self.state().journaling.name.clone();
        digest(&(name, what))
    }

    /// The changes that were begun in earlier runs.
    pub(super) async fn earlier_effects(&self, by: Cause<'_>) -> Result<Effects, Error> {
        let Some(journal) = self.journal() else { return Ok(Effects::default()) };
        Ok(journal.get(&self.journal_key(&("effects", by))).await?.unwrap_or_default())
    }

    pub(super) async fn keep_effects(&self, by: Cause<'_>, effects: &Effects) -> Result<(), Error> {
        let Some(journal) = self.journal() else { return Ok(()) };
        let key = |by| self.journal_key(&("effects", by));
        if effects.calls.is_empty() {
            return journal.remove(&key(by)).await;
        }
        if let Cause::Step(_) = by {
            journal.put(&key(SOME_STEP), effects, Outage::Crash).await?;
        }
        journal.put(&key(by), effects, Outage::PowerCut).await
    }

    /// Fails if a job for workers might repeat what an earlier job, or a run here, has done.
    #[cfg(feature = "remote")]
    pub(super) async fn forbid_repeated_job(&self, journal: &Journal) -> Result<(), Error> {
        self.earlier_effects(JOB).await?.forbid_repeat(journal)?;
        self.earlier_effects(SOME_STEP).await?.forbid_repeat(journal)
    }
}

/// What effects are filed under.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(super) enum Cause<'a> {
    Step(&'a StepId),
    Named(&'static str),
}

/// The whole run, on workers.
pub(super) const JOB: Cause<'_> = Cause::Named("job");
/// The last step here to have had any.
const SOME_STEP: Cause<'_> = Cause::Named("some step");

/// The calls by which one step may have changed something.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Effects {
    pub calls: Vec<String>,
    /// Whether the step then gave a result.
    pub is_settled: bool,
}

impl Effects {
    /// Fails if running the step now would repeat a change that nobody has agreed to.
    pub fn forbid_repeat(&self, journal: &Journal) -> Result<(), Error> {
        if self.calls.is_empty() || journal.repeats_effects {
            return Ok(());
        }
        let then = match self.is_settled {
            true => "and this step or its inputs have changed since",
            false => "and never finished, so that may or may not have taken effect",
        };
        let message = format!(
            "an earlier run called {}, {then}; it is not called again without `--repeat-effects` \
             or `Journal::repeating_effects`",
            self.calls.join(" and ")
        );
        Err(Error::new(ErrorKind::EffectNotRepeated, message))
    }
}

impl Step<'_> {
    /// The step's result from the journal, else from its attempts.
    pub async fn journaled(&self, journal: &Journal) -> Result<StepResult, Error> {
        let Site { run, id, .. } = &self.site;
        let Some(key) = self.result_key() else { return self.attempts().await };
        let is_first = run.state().journaling.begun.insert(id.clone());
        let effects = match self.may_have_effects() {
            true => run.earlier_effects(Cause::Step(id)).await?,
            false => Effects::default(),
        };
        if is_first && let Some(finished) = journal.get::<Finished>(&key).await? {
            let (result, warnings) = finished.open()?;
            // A Rust rule may have changed, which no key can show.
            if rules::check(run.module(), &result.value, self.node.ty).violations.is_empty() {
                self.replay(&result, warnings, &effects);
                return Ok(result);
            }
        }
        effects.forbid_repeat(journal)?;
        if self.may_have_effects() {
            run.earlier_effects(JOB).await?.forbid_repeat(journal)?;
        }
        let earlier_warnings = run.state().warnings.len();
        let result = self.attempts().await?;
        let finished = Finished::new(&result, self.site.warnings_since(earlier_warnings));
        journal.put(&key, &finished, Outage::Crash).await?;
        let effects = Effects { is_settled: true, ..self.site.effects() };
        if !effects.calls.is_empty() {
            run.keep_effects(Cause::Step(id), &effects).await?;
        }
        Ok(result)
    }

    fn replay(&self, result: &StepResult, warnings: Vec<String>, effects: &Effects) {
        let run = self.site.run;
        self.site.event(|| Event::Log { message: "taken from the journal".into() });
        warnings.into_iter().for_each(|warning| self.site.warn(warning));
        if !matches!(self.node.op, Op::Ask(_)) {
            run.record(|record| record.recorder.keep_sources(&result.value));
        }
        let mut state = run.state();
        state.changes += effects.calls.len() as u64;
        state.journaling.replayed += 1;
    }

    fn tools(&self) -> &[ToolId] {
        match &self.node.op {
            Op::Ask(ask) => &ask.tools,
            Op::Use(call) => std::slice::from_ref(&call.tool),
            _ => &[],
        }
    }

    pub fn may_have_effects(&self) -> bool {
        self.tools().iter().any(|id| !self.site.run.ir()[*id].read_only)
    }

    /// `None` for a step that is not kept. The steps inside a call or a loop are kept one by one,
    /// and a `remember` is done again, since a memory may have ended with its process.
    fn result_key(&self) -> Option<String> {
        if matches!(self.node.op, Op::Apply(_) | Op::Loop(_) | Op::Remember(..)) {
            return None;
        }
        let (run, defined) = (self.site.run, self.defined());
        let mut inputs = Vec::new();
        for operand in self.node.op.operands() {
            // With no value, the step is about to fail.
            inputs.push(self.frame.eval(operand, None, &mut Vec::new()).ok()?);
        }
        inputs.extend(defined.slots.iter().map(|slot| self.frame.get(*slot).unwrap_or_default()));
        let inputs: Vec<_> = inputs.iter().map(StoredValue::with_files).collect();
        let stubs: Vec<_> = self.tools().iter().map(|id| run.tool(*id).is_stub()).collect();
        let asked = matches!(self.node.op, Op::Ask(_)).then(|| {
            let mut checkers: Vec<_> = run.settings().checkers.keys().collect();
            checkers.sort_unstable();
            (self.site.model_identity(), checkers)
        });
        Some(run.journal_key(&(&self.site.id, &defined.digest, inputs, stubs, asked)))
    }

    /// The step's definition, with the slots that it depends on besides its operands.
    fn defined(&self) -> Arc<Definition> {
        let (scope, module) = (self.frame.scope, self.site.run.module());
        let placement = Placement {
            graph: self.frame.id,
            node: self.index,
            persona: self.site.persona,
            context: scope.binding.context,
            anchors: scope.binding.anchors.to_vec(),
            effort: self.site.effort.map(<Effort as ir::Word>::word),
        };
        module.definitions.get(
            placement,
            |Placement { persona, context, anchors, effort, .. }| {
                let ir::Node { op, ty, standing, gates, retry, after, .. } = self.node;
                let told = matches!(op, Op::Ask(_)).then_some((
                    &scope.flow.doc,
                    persona,
                    context,
                    anchors,
                    effort,
                ));
                let digest = define(module, &(op, ty, standing, gates, retry, told)).digest;
                // What a memory or a tool gives depends on the changes that come before it.
                let reads_world = matches!(op, Op::Recall(..))
                    || !(self.tools().is_empty() || self.may_have_effects());
                let slots = if reads_world { after.to_vec() } else { define(module, gates).slots };
                Definition { digest, slots }
            },
        )
    }
}

impl Site<'_> {
    /// Writes down a call that may change something, before it is made.
    pub async fn begin_effect(&self, tool: &str, arguments: &Arguments) -> Result<(), Error> {
        let arguments = serde_json::Value::from(arguments.clone()).to_string();
        let shown = &arguments[..arguments.floor_char_boundary(CHARACTERS_SHOWN)];
        let cut = if shown.len() < arguments.len() { "…" } else { "" };
        let call = format!("the tool {tool} with {shown}{cut}");
        self.run.state().journaling.effects.entry(self.id.clone()).or_default().push(call);
        self.run.keep_effects(Cause::Step(&self.id), &self.effects()).await
    }

    /// Strikes out the last such call, which the tool turned down.
    pub async fn retract_effect(&self) -> Result<(), Error> {
        self.run.state().journaling.effects.get_mut(&self.id).map(Vec::pop);
        self.run.keep_effects(Cause::Step(&self.id), &self.effects()).await
    }

    fn effects(&self) -> Effects {
        let calls = self.run.state().journaling.effects.get(&self.id).cloned();
        Effects { calls: calls.unwrap_or_default(), is_settled: false }
    }

    fn model_identity(&self) -> (&str, Option<&str>) {
        let model = self.model();
        (model.name(), model.server())
    }

    /// Takes over the verdicts, among those of these digests, that an earlier run passed.
    pub async fn recall_verdicts(&self, digests: Vec<String>) -> Result<(), Error> {
        let Some(journal) = self.run.journal() else { return Ok(()) };
        for digest in digests {
            if journal.get::<bool>(&self.verdict_key(&digest)).await?.is_some() {
                self.run.state().judged.insert(digest);
            }
        }
        Ok(())
    }

    /// Keeps the verdicts, among those of these digests, that this run has passed.
    pub async fn keep_verdicts(&self, digests: Vec<String>) -> Result<(), Error> {
        let Some(journal) = self.run.journal() else { return Ok(()) };
        for digest in digests {
            if self.run.state().judged.contains(&digest) {
                journal.put(&self.verdict_key(&digest), &true, Outage::Crash).await?;
            }
        }
        Ok(())
    }

    /// A value is judged once in a run, by whichever step has it first.
    fn verdict_key(&self, digest: &str) -> String {
        self.run.journal_key(&("verdict", self.run.settings().model.name(), digest))
    }
}
