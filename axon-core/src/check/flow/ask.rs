//! Work that a model does.

use std::mem;
use std::rc::Rc;

use super::block::Tail;
use super::body::{Held, Site};
use super::inputs::{Given, Inputs};
use super::plan::Plan;
use super::scope::{Keys, Local};
use crate::check::Checker;
use crate::check::declarations::Intent;
use crate::check::expr::Val;
use crate::check::fields::{items, owned, phrase, words};
use crate::check::standing::{Maker, Taint, worst};
use crate::check::types::{Member, Members, Parts};
use crate::diagnostic::{Code, Diagnostic, edit_distance};
use crate::ir::{Ask, Op, PersonaId, Piece, Reasoning, Strategy, Task, ToolId, TypeId, Word};
use crate::source::Span;
use crate::syntax::ast::{Name, Reason, Text};

/// What a model step needs beside its plan.
pub(super) struct Request<'s, 'a> {
    pub site: Site<'s>,
    pub tail: Tail,
    pub persona: Option<PersonaId>,
    /// The values that its `validate` clauses passed, with their names.
    pub checked: Vec<(Option<String>, Option<Val>)>,
    pub intent: Option<(&'a Name, Rc<Intent<'a>>, Given<'a>)>,
    /// Whether it is a clause with no step around it.
    pub alone: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn ask(&mut self, plan: &Plan<'a>, request: Request<'_, 'a>) -> Option<Held> {
        let (site, span) = (request.site, request.site.span());
        let intent = request.intent.as_ref().map(|(_, intent, _)| intent);
        let declared =
            intent.and_then(|intent| intent.output).map(|ty| Some((ty, span))).or(plan.output);
        let mut inputs = Inputs::default();
        inputs.broken = plan.fields.broken;

        let task = self.task(plan, &request, declared, &mut inputs);
        let question = self.named_inputs(plan, &request, &mut inputs);
        let reasoning = plan
            .reason
            .map(|(keyword, reason)| self.reasoning(plan, keyword, reason, request.alone));
        let derives = matches!(task, Some((Task::Derive, ..)));
        self.unnamed_inputs(plan, &request, derives, &mut inputs);
        if let Some(Some(reasoning)) = &reasoning {
            self.add_cases(reasoning.strategy, plan.reason?.0, &mut inputs);
        }
        let tools = self.names_in(plan.fields.get("tools"));
        let tools = self.each(tools, |c, name| Some((c.resolve_tool(name)?, name.span)));
        let floors = [
            self.confidence(plan.fields.get("confidence_floor")),
            intent.and_then(|i| i.confidence_floor),
        ];

        let ((task, wanted, asked_at), tools) = task.zip(tools).filter(|_| !inputs.broken)?;
        let (ty, taint) = self.answer(wanted, asked_at, &inputs, &tools)?;
        let tools: Vec<_> = tools.into_iter().map(|(tool, _)| tool).collect();
        let access = self.tool_access(&tools);
        let ask = Ask {
            task,
            question: question?.into(),
            inputs: inputs.list.into(),
            persona: request.persona,
            confidence_floor: floors.into_iter().flatten().reduce(f64::max),
            reasoning: reasoning.map_or(Some(None), |reasoning| reasoning.map(Some))?,
            tools: tools.into(),
        };
        self.flows[self.body.flow?].answers.push((ty, span));
        Some(self.add_node(site, Op::Ask(ask), ty, taint, access))
    }

    /// The kind of work, the type that is asked for, and where. Adds what it works on.
    fn task(
        &mut self,
        plan: &Plan<'a>,
        request: &Request,
        declared: Option<Option<(TypeId, Span)>>,
        inputs: &mut Inputs,
    ) -> Option<(Task, TypeId, Span)> {
        let (task, default) = match (plan.probe, plan.weave) {
            (Some(_), Some((keyword, _))) => {
                return self.conflict(keyword, "a step can `probe` or `weave`, but not both");
            }
            (None, Some(_)) => return self.weave(plan, request, inputs),
            (Some((_, (value, keys))), None) => {
                self.add_listed(inputs, items(value));
                if items(keys).is_empty() {
                    return self.fail(
                        Code::MissingField,
                        keys.span,
                        "`probe` needs a field to look for",
                    );
                }
                let keys = self.phrases("probe", keys).into_iter().map(|(key, _)| owned(key));
                (Task::Probe(keys.collect()), "EntityMap")
            }
            _ if request.alone && plan.asks.is_empty() && declared.is_none() => {
                return Some((Task::Derive, self.builtin("ReasoningChain"), request.site.span()));
            }
            _ => (Task::Answer, "String"),
        };
        let (ty, span) = match declared {
            Some(declared) => declared?,
            None => (self.implied_type(request.tail, default)?, request.site.span()),
        };
        Some((task, ty, span))
    }

    /// The type of work that names none.
    pub(super) fn implied_type(&mut self, tail: Tail, default: &'static str) -> Option<TypeId> {
        let unknown = tail.last && self.body.output == Some(None);
        tail.ty.or_else(|| (!unknown).then(|| self.builtin(default)))
    }

    pub(super) fn probed(&self, plan: &Plan) -> Option<Keys> {
        let (_, (_, keys)) = plan.probe?;
        let mut members = Members::default();
        for key in items(keys).iter().filter_map(phrase) {
            members.add(Member::unwritten(key, None));
        }
        Some(Rc::new(members))
    }

    /// Adds the inputs that a step names, and gives its question.
    fn named_inputs(
        &mut self,
        plan: &Plan,
        request: &Request,
        inputs: &mut Inputs,
    ) -> Option<Vec<Piece>> {
        match &request.intent {
            Some((name, intent, given)) if intent.params.is_some() => {
                return self.intent_question(name, intent, given, inputs);
            }
            Some((_, _, given)) => {
                let values: Vec<_> = given.iter().flatten().map(|arg| arg.value.clone()).collect();
                self.add_listed(inputs, &values);
            }
            None => plan.givens.iter().for_each(|given| self.add_listed(inputs, items(given))),
        }
        for (name, value) in &request.checked {
            self.add_input(inputs, name.as_deref().unwrap_or("input"), *value);
        }
        let asks =
            request.intent.iter().map(|(_, intent, _)| intent.ask).chain(plan.asks.iter().copied());
        let questions = self.each(asks, |c, ask| c.add_question(ask?, inputs))?;
        Some(questions.join(&Piece::Literal("\n\n".into())))
    }

    fn add_question(&mut self, text: &Text, inputs: &mut Inputs) -> Option<Vec<Piece>> {
        let (pieces, values) = self.question(text)?;
        inputs.values.extend(values);
        Some(pieces)
    }

    fn intent_question(
        &mut self,
        name: &Name,
        intent: &Intent,
        given: &Given,
        inputs: &mut Inputs,
    ) -> Option<Vec<Piece>> {
        let (params, ask) = intent.params.as_ref().zip(intent.ask)?;
        let args = self.applied_arguments(name, params, given)?;
        let outer = mem::take(&mut self.body.scope);
        for (param, value) in params.list.iter().zip(args) {
            let held = self.hold(Site::new(&param.name, "parameter", name.span), value);
            let value = self.read_held(held, value.span);
            self.add_input(inputs, &param.name, Some(value));
            let name = Name { text: param.name.clone(), span: param.span.unwrap_or(name.span) };
            self.body.scope.push(Local::new(&name, Some(held)));
        }
        let question = self.add_question(ask, inputs);
        self.body.scope = outer;
        question
    }

    /// Adds a step's tool results and recalls, and what waits for it. If it names no value, it gets
    /// the parameters and, unless it fetches something, the previous result.
    fn unnamed_inputs(
        &mut self,
        plan: &Plan,
        request: &Request,
        derives: bool,
        inputs: &mut Inputs,
    ) {
        let span = request.site.span();
        let has_arguments = request.intent.as_ref().is_some_and(|(_, _, given)| given.is_some());
        if inputs.values.is_empty() && plan.givens.is_empty() && !has_arguments {
            let previous = self.body.trails.previous.current().to_vec();
            if !derives || !self.body.trails.previous.certain {
                self.add_params(inputs, span);
            }
            if plan.uses.is_empty() && plan.recalls.is_empty() {
                self.add_passed(inputs, previous, span);
            }
        }
        let feeds = self.body.trails.feeds.current().to_vec();
        self.body.trails.feeds.clear();
        self.add_passed(inputs, feeds, span);
        for recall in &plan.recalls {
            let held =
                self.recall(Site::new(&recall.memory.text, "memory", recall.memory.span), recall);
            self.add_held(inputs, held, span);
        }
        for call in &plan.uses {
            let site = Site::new(&call.tool.text, "tool", call.tool.span);
            let held = self.use_tool(site, &call.tool, &call.args, None);
            self.add_held(inputs, held, span);
        }
    }

    fn add_cases(&mut self, strategy: Option<Strategy>, span: Span, inputs: &mut Inputs) {
        if !matches!(strategy, Some(Strategy::CaseBased | Strategy::Analogical)) {
            return;
        }
        let cases = self.body.trails.cases.current().to_vec();
        if cases.is_empty() && strategy == Some(Strategy::CaseBased) {
            let error =
                Diagnostic::new(Code::NoCases, span, "`case_based` has no cases to draw on");
            self.report(error.help("put `recall(query) from Memory` before it"));
        }
        self.add_passed(inputs, cases, span);
    }

    fn reasoning(
        &mut self,
        plan: &Plan,
        keyword: Span,
        reason: &Reason,
        alone: bool,
    ) -> Option<Reasoning> {
        let fields = &plan.fields;
        let (depth, show_work) =
            (self.count(fields.get("depth")), self.flag(fields.get("show_work")));
        let about = self.text(fields.get("about"));
        let mut strategy = reason.word.as_ref().and_then(|word| Strategy::from_word(&word.text));
        let name = reason.word.as_ref().filter(|_| strategy.is_none());
        if let Some(Name { text, span }) = name {
            let known = words::<Strategy>();
            let near = text.starts_with(char::is_lowercase)
                && known.iter().any(|known| edit_distance(text, known) <= 2);
            if reason.fields.is_none() || near {
                return self.unknown_word("reason", text, *span, &known);
            }
        }
        match (self.flag(fields.get("chain_of_thought")), strategy) {
            (Some(true), None) => strategy = Some(Strategy::ChainOfThought),
            (Some(chain), Some(named)) if chain != (named == Strategy::ChainOfThought) => {
                let message =
                    format!("`chain_of_thought: {chain}` contradicts `reason {}`", named.word());
                return self.conflict(fields.get("chain_of_thought")?.span, message);
            }
            _ => {}
        }
        if let Some((topic, field)) = reason.about.as_ref().zip(fields.get("about")) {
            self.report_repeat("about", topic.span, field.name.span);
        }
        if alone
            && strategy.is_none()
            && plan.asks.is_empty()
            && about.is_none()
            && reason.about.is_none()
            && !fields.broken
        {
            return self.fail(
                Code::MissingField,
                keyword,
                "`reason` needs a strategy, a topic or `ask`",
            );
        }
        let topic = reason.about.as_ref().or(name.filter(|_| !alone));
        let about = about.or(topic.map(|topic| owned(&topic.text))).unwrap_or_default();
        Some(Reasoning {
            strategy,
            about,
            depth: depth.unwrap_or(1),
            show_work: show_work.unwrap_or(false),
        })
    }

    /// The type and standing of what a model makes of these inputs, when asked for `wanted`.
    fn answer(
        &mut self,
        wanted: TypeId,
        span: Span,
        inputs: &Inputs,
        tools: &[(ToolId, Span)],
    ) -> Option<(TypeId, Taint)> {
        let name = self.type_name(wanted);
        if self.parts(wanted).has(Parts::CONVERSATION) {
            return self.fail(
                Code::Mismatch,
                span,
                format!("a model cannot yield `{name}`: only a caller has a `Conversation`"),
            );
        }
        if self.parts(wanted).has(Parts::CITED) && inputs.values.is_empty() && tools.is_empty() {
            let error = Diagnostic::new(
                Code::NoEvidence,
                span,
                format!("`{name}` needs an input to quote"),
            );
            return self.refuse(error.help("give the step a source"));
        }
        let from_tools = tools.iter().map(|&(tool, span)| {
            self.label(self.program[tool].output?, Maker { noun: "tool", span })
        });
        let taints: Vec<_> =
            inputs.values.iter().map(|value| self.standing(*value)).chain(from_tools).collect();
        let evidence = inputs.values.iter().any(|value| self.is_evidence(*value));
        Some((self.yielded(wanted, &taints, evidence, span)?, worst(taints)))
    }
}
