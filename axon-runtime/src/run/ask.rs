//! A model step: render the prompt, call, and read the reply into a draft.

use std::sync::Arc;

use arcstr::ArcStr;
use axon_core::eval::Violation;
use axon_core::ir::{Ask, Piece, Standing, Task, Word};
use axon_core::value::Value;

use super::draft::Draft;
use super::judge::Brief;
use super::partials::Partials;
use super::step::Step;
use super::tool_round::Round;
use super::weave::{self, Weaving};
use crate::check::admit::{Origin, Reader};
use crate::check::envelope::{self, Envelope};
use crate::check::evidence::{Evidence, Ground};
use crate::check::filler::Fillers;
use crate::decode::Data;
use crate::model::{Message, ModelRequest, ModelResponse, Purpose, Role};
use crate::prompt::{self, Given, Plan, PlanKey, Stage, strategy};
use crate::trace::Event;
use crate::{Conflict, Error, ErrorKind, Failure};

/// A model step, across its attempts.
pub(super) struct Asking<'a> {
    pub step: &'a Step<'a>,
    pub ask: &'a Ask,
    pub plan: Arc<Plan>,
    pub inputs: Vec<Given>,
    pub question: String,
    /// The worst standing of the inputs.
    pub standing: Standing,
    pub evidence: Evidence,
    pub request: ModelRequest,
    /// How many of the request's messages every attempt sends; a failed reply may follow them.
    lasting_messages: usize,
    /// The replies that called tools, in all attempts.
    tool_rounds: u32,
    pub last_reply: Option<ArcStr>,
    pub has_declined: bool,
    /// What is wrong with the last answer's quotes, for whoever requires them.
    pub quote_faults: Vec<String>,
    partials: Option<Partials>,
    pub weaving: Option<Box<Weaving>>,
}

impl<'a> Asking<'a> {
    pub async fn new(step: &'a Step<'a>, ask: &'a Ask) -> Result<Self, Error> {
        let mut inputs = Vec::with_capacity(ask.inputs.len());
        for input in ask.inputs.iter() {
            inputs.push(Given::new(&*input.name, step.value_of(input.value).await?));
        }
        let mut question = String::new();
        let mut inlined = Vec::new();
        for piece in ask.question.iter() {
            match piece {
                Piece::Literal(words) => question.push_str(words),
                Piece::Insert(input) => {
                    let given = Given::new(&*input.name, step.value_of(input.value).await?);
                    question += &insert(given, &mut inputs, &mut inlined);
                }
            }
        }
        if !question.is_empty() {
            question.push_str("\n\n");
        }
        let all = || inputs.iter().chain(&inlined);
        let standing =
            all().map(|input| input.value.standing()).fold(step.node.standing, Standing::max);
        let stage = weave::first_stage(step, ask, standing);
        let plan = plan(step, ask, stage, standing);
        let mut evidence = Evidence::default();
        if plan.needs_quotes
            || plan.value.has_quotes
            || stage == Stage::TallyFirst
            || !ask.tools.is_empty()
        {
            let statements = inlined.iter().filter(|input| !is_question(&input.value));
            inputs.iter().chain(statements).for_each(|input| evidence.add(input));
        }
        let weaving = (stage != Stage::Answer).then(Box::default);
        let mut asking = Self {
            request: step.site.request(),
            step,
            ask,
            plan,
            inputs,
            question,
            standing,
            evidence,
            lasting_messages: 0,
            tool_rounds: 0,
            last_reply: None,
            has_declined: false,
            quote_faults: Vec::new(),
            partials: None,
            weaving,
        };
        asking.render()?;
        Ok(asking)
    }

    /// Starts the request afresh, from the plan and the inputs.
    fn render(&mut self) -> Result<(), Error> {
        let Step { frame, site, index, .. } = self.step;
        let plan = &self.plan;
        if let (Some(file), true) =
            (&self.evidence.textless, plan.needs_quotes || plan.value.has_quotes)
        {
            let message = format!(
                "this step needs quotes, and `{file}` has no text to check them against; it is an \
                 image, a scanned PDF, or a PDF read without the `pdf` feature"
            );
            return Err(Error::new(ErrorKind::Input, message));
        }
        let earlier = match frame.scope.feedback {
            failures if failures.is_empty() || !frame.yields(*index) => String::new(),
            failures => prompt::feedback("An earlier result failed these checks.", failures),
        };
        let history = site.run.equipment().history.as_ref();
        let history = history.map(|history| history.told(self.standing)).unwrap_or_default();
        let closing = [
            history.into(),
            earlier.into(),
            self.question.as_str().into(),
            plan.instructions.clone(),
        ];
        let context = frame.scope.binding.context.map(|id| &site.run.ir()[id]);
        self.partials = Partials::new(self.step, plan);
        self.request = ModelRequest {
            purpose: match plan.stage {
                Stage::Tally | Stage::TallyFirst => Purpose::Tally,
                Stage::Answer | Stage::FromTally => Purpose::Answer,
            },
            attempt: self.request.attempt,
            messages: prompt::messages(plan.system.clone(), &self.inputs, closing),
            output_schema: Some(plan.schema.clone()),
            quotable: self.evidence.texts(self.ground()).collect(),
            tools: self
                .ask
                .tools
                .iter()
                .map(|id| site.run.tool(*id).signature.spec.clone())
                .collect(),
            temperature: context.and_then(|context| context.temperature),
            max_tokens: context.and_then(|context| context.max_tokens),
            on_text: self.partials.as_ref().map(Partials::sink),
            ..site.request()
        };
        self.lasting_messages = self.request.messages.len();
        Ok(())
    }

    /// Goes on to a weave's second call, over these inputs.
    pub fn restage(&mut self, inputs: Vec<Given>) -> Result<(), Error> {
        self.plan = plan(self.step, self.ask, Stage::FromTally, self.standing);
        self.inputs = inputs;
        self.render()
    }

    /// The strictest ground that a quote in the reply must stand on.
    fn ground(&self) -> Ground {
        match (self.plan.value.has_cited_facts, self.plan.value.has_quotes) {
            (true, _) => Ground::Original,
            (false, true) => Ground::Plain,
            (false, false) => Ground::Any,
        }
    }

    pub async fn draft(&mut self, attempt: u32, feedback: &[Failure]) -> Result<Draft, Error> {
        self.request.attempt = attempt;
        self.request.messages.truncate(self.lasting_messages);
        if let (Some(reply), false) = (self.last_reply.take(), feedback.is_empty()) {
            // Providers reject an empty turn.
            let reply = if reply.trim().is_empty() { "(no reply)".into() } else { reply };
            let told = prompt::feedback("Your reply failed these checks.", feedback);
            self.request
                .messages
                .extend([Message::new(Role::Assistant, reply), Message::new(Role::User, told)]);
        }
        if let Some(decline) = self.foregone_decline() {
            return self.decline(decline, Draft::default());
        }
        loop {
            let response = self.exchange().await.inspect_err(|_| self.withdraw())?;
            if let Some(draft) = self.read(response)? {
                return Ok(draft);
            }
        }
    }

    /// The model's answer to the request.
    async fn exchange(&mut self) -> Result<ModelResponse, Error> {
        let site = &self.step.site;
        if let Some(how) = self.plan.reasoning.as_ref().filter(|_| self.request.attempt == 1) {
            site.event(|| Event::Strategy {
                name: how.strategy.map_or("notes", Word::word).into(),
                template_version: strategy::TEMPLATE_VERSION,
                depth: how.depth,
            });
        }
        if self.ask.tools.is_empty() {
            return site.call_model(&self.request).await;
        }
        Box::pin(self.exchange_with_tools()).await
    }

    /// The calls and their results stay in the request, so that a retry repeats none of them.
    async fn exchange_with_tools(&mut self) -> Result<ModelResponse, Error> {
        let site = &self.step.site;
        let limit = site.run.settings().limits.tool_rounds;
        loop {
            self.request.tools_spent = self.tool_rounds >= limit;
            let response = site.call_model(&self.request).await?;
            if response.tool_calls.is_empty() {
                return Ok(response);
            }
            if self.request.tools_spent {
                let message =
                    format!("the model still calls tools after the limit of {limit} rounds");
                return Err(Error::new(ErrorKind::BudgetSpent, message));
            }
            self.withdraw();
            self.tool_rounds += 1;
            let brief = Brief { inputs: &self.inputs, question: &self.question };
            let round =
                Round::play(self.step, brief, &self.ask.tools, response, &mut self.evidence)
                    .await?;
            let standings = round.results.iter().map(|result| result.value.standing());
            self.standing = standings.fold(self.standing, Standing::max);
            self.inputs.extend(round.results);
            self.request.messages.extend(round.messages);
            self.request.quotable = self.evidence.texts(self.ground()).collect();
            self.lasting_messages = self.request.messages.len();
        }
    }

    /// The draft that a reply amounts to, or `None` if it is a tally that another call follows.
    fn read(&mut self, response: ModelResponse) -> Result<Option<Draft>, Error> {
        let (plan, reply) = (self.plan.clone(), ArcStr::from(response.said()));
        let reported = response.confidence.filter(|figure| (0.0..=1.0).contains(figure));
        let mut draft = Draft::default();
        self.last_reply = Some(reply.clone());
        draft.result.response = Some(response);
        let mut fillers = Fillers::new(&plan, &self.question, &self.inputs);
        let mut envelope = match envelope::open(&plan, &reply, &mut fillers) {
            Ok(envelope) => envelope,
            Err(fault) => {
                draft.spoil(fault.violations());
                return Ok(Some(draft));
            }
        };
        envelope.confidence = envelope.confidence.or(reported);
        draft.result.validation.repairs = std::mem::take(&mut envelope.repairs);
        if matches!(self.plan.stage, Stage::Tally | Stage::TallyFirst)
            && envelope.declined.is_none()
        {
            match self.settle(&mut envelope) {
                Ok(()) if self.plan.stage == Stage::TallyFirst && envelope.declined.is_none() => {
                    return self.ask_from_tally().map(|()| None);
                }
                Ok(()) => {}
                Err(violations) => {
                    draft.spoil(violations);
                    return Ok(Some(draft));
                }
            }
        }
        let stated =
            envelope.conflicts.drain(..).map(|topic| Conflict { topic, positions: Vec::new() });
        draft.result.conflicts =
            self.weaving.as_ref().map_or_else(|| stated.collect(), |w| w.conflicts.clone());
        match envelope.declined.take() {
            Some(decline) => self.decline(decline, draft).map(Some),
            None => Ok(Some(self.admit(&reply, envelope, draft))),
        }
    }

    fn admit(&mut self, reply: &ArcStr, envelope: Envelope, mut draft: Draft) -> Draft {
        let Envelope { reasoning, quotes, mut value, confidence, .. } = envelope;
        let mut origin = Origin {
            standing: self.standing,
            needs_evidence: self.plan.needs_evidence,
            include: &[],
        };
        let fillers = Fillers::new(&self.plan, &self.question, &self.inputs).find(&value);
        let is_entry_empty = reasoning.items().iter().any(envelope::is_blank);
        let reasoning = (!reasoning.is_null()).then(|| reasoning.to_json());
        match (&self.ask.task, &reasoning, value.as_str()) {
            (Task::Weave(weave), ..) => origin.include = &weave.include,
            (Task::Derive, Some(work), Some(conclusion)) => {
                value = Data::Text(
                    format!("{}Conclusion: {conclusion}", strategy::render(work)).into(),
                );
            }
            _ => {}
        }
        let mut reader =
            Reader::new(self.step.site.run.ir(), Some(&self.evidence)).of_reply(reply.clone());
        match reader.read(&value, self.step.node.ty, origin) {
            Ok(value) if fillers.is_empty() => draft.value = Some(value),
            Ok(_) => draft.spoil(fillers),
            Err(violations) => draft.spoil(violations),
        }
        if is_entry_empty {
            draft.spoil([Violation::new("reasoning", "an entry is empty")]);
        }
        let mut citations = reader.citations;
        self.quote_faults.clear();
        for quote in quotes {
            match self.evidence.find(&quote, Ground::Any) {
                Ok(citation) => citations.push(citation),
                Err(why) => self.quote_faults.push(why),
            }
        }
        if citations.is_empty()
            && self.quote_faults.is_empty()
            && self.plan.needs_quotes
            && draft.value.as_ref().is_some_and(says_something)
        {
            self.quote_faults
                .push("the answer has no `quotes` from the inputs to support it".into());
        }
        draft.result.citations = citations;
        draft.result.confidence = confidence;
        draft.result.reasoning =
            reasoning.filter(|_| self.plan.reasoning.as_ref().is_some_and(|how| how.show_work));
        draft
    }

    pub fn attempt(&self) -> u32 {
        self.request.attempt
    }

    pub fn brief(&self) -> Brief<'_> {
        Brief { inputs: &self.inputs, question: &self.question }
    }

    /// Takes back the partial values of the last reply.
    pub fn withdraw(&self) {
        self.partials.iter().for_each(Partials::withdraw);
    }

    /// Lets the partial values of the last reply stand.
    pub fn keep_partials(&self) {
        self.partials.iter().for_each(Partials::keep);
    }

    pub fn into_first_request(self) -> ModelRequest {
        self.request
    }
}

pub(super) fn plan(step: &Step<'_>, ask: &Ask, stage: Stage, standing: Standing) -> Arc<Plan> {
    let scope = step.frame.scope;
    let key = PlanKey {
        graph: step.frame.id,
        node: step.index,
        stage,
        needs_evidence: standing != Standing::Plain,
        persona: step.site.persona,
        context: scope.binding.context,
        anchors: scope.binding.anchors.to_vec(),
    };
    let module = scope.run.module();
    module.plans.get(key, |key| Plan::new(module, scope.flow, ask, key))
}

/// How an interpolated value reads in the question. A long one joins the inputs.
fn insert(mut given: Given, inputs: &mut Vec<Given>, inlined: &mut Vec<Given>) -> String {
    if let Some(words) = prompt::inline(&given.value) {
        inlined.push(given);
        return words;
    }
    while let Some(known) = inputs.iter().find(|known| known.name == given.name) {
        if known.value == given.value {
            break;
        }
        given = Given::new(given.name + "'", given.value);
    }
    let words = match given.value {
        Value::Conversation(_) => "the conversation above".to_owned(),
        _ => format!("the input {}", prompt::fence::quoted(&given.name)),
    };
    if inputs.iter().all(|known| known.name != given.name) {
        inputs.push(given);
    }
    words
}

/// "Is the rent $5?" has the words of a fact, and is no evidence of it.
fn is_question(value: &Value) -> bool {
    value.as_text().is_some_and(|text| text.as_str().trim_end().ends_with(['?', '？', '؟']))
}

pub(super) fn says_something(value: &Value) -> bool {
    let mut says = false;
    value.for_each_leaf(&mut |leaf| says |= *leaf != Value::Null);
    says
}
