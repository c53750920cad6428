//! Steps: which work each does, and the name that its value gets.

use super::ask::Request;
use super::block::Tail;
use super::body::{Held, Site, Worker};
use super::call::Argument;
use super::plan::Plan;
use super::scope::Local;
use super::survey::callee;
use crate::check::Checker;
use crate::check::expr::{Val, root};
use crate::check::names::Item;
use crate::check::types::Slot;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{PersonaId, Strategy, Word};
use crate::syntax::ast::{BlockKind, Clause, ClauseKind, ExprKind, Field, Name, Step};

impl<'a> Checker<'a> {
    pub(super) fn step(&mut self, step: &'a Step, tail: Tail) {
        let name = &step.name;
        let site = Site::new(&name.text, "step", name.span);
        let mut plan = self.plan(Some(&step.fields), &step.clauses);
        let is_own = |checked: &Name| {
            [site.name, "output"].contains(&checked.text.as_str())
                && self.body.scope.lookup(&checked.text).is_none()
        };
        let works =
            plan.asks_model() || !plan.uses.is_empty() || plan.fields.get("apply").is_some();
        let validates = std::mem::take(&mut plan.validates).into_iter();
        let (own, others): (Vec<_>, Vec<_>) =
            validates.partition(|(value, ..)| works && root(value).is_some_and(is_own));
        let checked: Vec<_> = (others.into_iter())
            .map(|(value, against, rules)| {
                (self.input_name(value), self.validate(value, against, rules))
            })
            .collect();

        let persona =
            step.persona.as_ref().and_then(|name| self.resolve_block(name, BlockKind::Persona));
        let request = Request {
            site,
            tail,
            persona: persona.map(PersonaId),
            checked,
            intent: None,
            alone: false,
        };
        let gated = self.body.worker;
        let raw = self.work(step, &plan, request);
        match raw {
            Some(_) if !works => self.body.worker = gated,
            _ => self.worked(raw),
        }
        if let Some((keyword, policy)) = plan.refine {
            self.refine(policy, keyword);
        }
        let worker = self.body.worker;

        let local = Local { is_step: true, keys: self.probed(&plan), ..Local::new(name, raw) };
        let scope = self.body.scope.open();
        self.body.scope.push(local.clone());
        if self.body.scope.lookup("output").is_none() {
            self.body.scope.push(Local { name: "output".into(), ..local.clone() });
        }
        if let Some(raw) = raw.filter(|_| !step.rules.is_empty()) {
            self.gate(raw, None, None, &step.rules);
        }
        for (value, against, rules) in own {
            self.validate(value, against, rules);
        }
        self.body.scope.close(scope);

        let held = raw.and_then(|raw| self.as_output(site, raw, &plan));
        self.bind(Local { held, ..local });
        if let Some(target) = self.weave_target(&plan).filter(|target| target.text != name.text) {
            self.bind(Local::new(target, held));
        }
        self.made(held);
        self.body.worker = if held.is_some() { worker } else { Worker::Broken };
    }

    fn work(&mut self, step: &Step, plan: &Plan<'a>, request: Request<'_, 'a>) -> Option<Held> {
        let site = request.site;
        if let Some(apply) = plan.fields.get("apply") {
            return self.apply(apply, plan, request);
        }
        if plan.asks_model() {
            return self.ask(plan, request);
        }
        if plan.fields.broken {
            return None;
        }
        if plan.uses.is_empty() && request.checked.is_empty() {
            let message = format!("the step `{}` has nothing to do", site.name);
            let error = Diagnostic::new(Code::MissingField, site.span(), message);
            return self
                .refuse(error.help("add `ask`, `probe`, `weave`, `validate`, `use` or `apply`"));
        }
        if let Some(persona) = &step.persona {
            self.conflict::<()>(
                persona.span,
                format!("`{}` asks no model, so `{persona}` has no effect", site.name),
            );
        }
        self.refuse_model_settings(plan, site);
        let wanted = match plan.output {
            Some(output) => Some(output?.0),
            None => request.tail.ty,
        };
        let (held, unread) = match (&plan.uses[..], &request.checked[..]) {
            ([_, second, ..], _) => {
                let message = "a step with no `ask` yields one tool's result, so it uses one tool";
                return self.conflict(second.tool.span, message);
            }
            ([call], _) => match plan.given().filter(|_| call.args.is_empty()) {
                Some(given) => (self.use_tool(site, &call.tool, given, wanted), None),
                None => (self.use_tool(site, &call.tool, &call.args, wanted), plan.given()),
            },
            ([], checked) => {
                let mut value = checked.last()?.1?;
                let span = plan.output.flatten().map_or(site.span(), |(_, span)| span);
                if let Some(ty) =
                    wanted.filter(|ty| plan.output.is_some() || !self.fits(value.ty, *ty))
                {
                    value = self.rename(value, ty, span)?;
                }
                (Some(self.compute(site, value)), plan.given())
            }
        };
        // What it is given and does not read, it still waits for.
        let unread = self.each(unread.into_iter().flatten(), |c, arg| c.expr(arg.value, None))?;
        let slots = self.slots_in(unread.iter().map(|value| value.expr).collect());
        self.depend(held?.slot, &slots);
        held
    }

    /// Reports what only a step that asks a model can use.
    fn refuse_model_settings(&mut self, plan: &Plan, site: Site) {
        let fields =
            ["confidence_floor", "tools"].into_iter().filter_map(|name| plan.fields.get(name));
        let settings = (fields.map(|field| (field.name.span, field.name.text.as_str())))
            .chain(plan.reason.map(|(keyword, _)| (keyword, "reason")))
            .chain(plan.recalls.iter().map(|recall| (recall.memory.span, "recall")));
        for (span, what) in settings {
            self.conflict::<()>(
                span,
                format!("`{}` has no `ask`, so `{what}` has no effect", site.name),
            );
        }
    }

    fn apply(
        &mut self,
        field: &'a Field,
        plan: &Plan<'a>,
        request: Request<'_, 'a>,
    ) -> Option<Held> {
        let target = self.value(Some(field))?;
        let name =
            callee(target).or_else(|| self.expected("apply", target, "a flow or an intent"))?;
        let item = self.resolve(name, "flow or intent", |item| {
            matches!(item, Item::Flow(_) | Item::Block(BlockKind::Intent, _)).then_some(item)
        })?;
        let given = match (&target.kind, plan.givens.first()) {
            (ExprKind::Call(..), Some(given)) => {
                return self.conflict(given.span, format!("`{name}` already has its arguments"));
            }
            (ExprKind::Call(_, args), None) => Some(args.iter().map(Argument::from).collect()),
            _ => plan.given(),
        };
        let is_flow = matches!(item, Item::Flow(_));
        if plan.asks_model() || is_flow && !plan.uses.is_empty() {
            let message =
                format!("`apply: {name}` is all that this step does; put the rest in another");
            return self.conflict(field.name.span, message);
        }
        match item {
            _ if plan.fields.broken => None,
            Item::Flow(flow) => {
                self.refuse_model_settings(plan, request.site);
                self.apply_flow(request.site, (name, flow), &given, request.persona)
            }
            Item::Block(_, index) => {
                let intent = self.declared.intents[index as usize].clone();
                self.ask(plan, Request { intent: Some((name, intent, given)), ..request })
            }
            _ => None,
        }
    }

    /// Holds what a step made to its `output`.
    fn as_output(&mut self, site: Site, raw: Held, plan: &Plan) -> Option<Held> {
        let Some(output) = plan.output else { return Some(raw) };
        let (ty, span) = output?;
        let value = self.read_held(raw, span);
        let doubted = self.sure(value) != value.ty;
        let ty = if doubted { self.uncertain(ty, span)? } else { ty };
        let value = self.fit(value, Slot { ty, role: "the output of", name: site.name })?;
        Some(self.hold(site, Val { span: site.span(), ..value }))
    }

    /// A `probe`, `reason` or `weave` that stands alone, which is a step of one clause.
    pub(super) fn model_clause(&mut self, clause: &'a Clause, tail: Tail) {
        let plan = self.plan(None, std::slice::from_ref(clause));
        let (noun, name, unnamed) = match &clause.kind {
            ClauseKind::Reason(reason) => {
                let strategy =
                    reason.word.as_ref().filter(|word| Strategy::from_word(&word.text).is_some());
                let word =
                    reason.word.as_ref().filter(|_| strategy.is_none() && reason.fields.is_some());
                // A topic doubles as a name, if it is a word that is free.
                let topic = reason.about.as_ref().filter(|topic| {
                    self.text_at(topic.span) == topic.text
                        && self.body.scope.lookup(&topic.text).is_none()
                });
                ("reason", word.or(topic), strategy.map(|word| word.text.as_str()))
            }
            ClauseKind::Weave(weave) => {
                if weave.sources.is_none() && weave.target.is_none() {
                    self.required(&plan.fields, "target", "this weave", clause.keyword);
                }
                ("weave", self.weave_target(&plan), None)
            }
            _ => ("probe", None, None),
        };
        let site = match name {
            Some(name) => Site::new(&name.text, noun, name.span),
            None => Site::new(unnamed.unwrap_or(noun), noun, clause.keyword),
        };
        let request =
            Request { site, tail, persona: None, checked: Vec::new(), intent: None, alone: true };
        let held = self.ask(&plan, request);
        match name {
            Some(name) => self.bind(Local { is_step: noun == "reason", ..Local::new(name, held) }),
            None => self.body.scope.broken |= plan.weave.is_some() && plan.fields.broken,
        }
        let derives = plan.reason.is_some() && !plan.asks_model();
        if derives || name.is_none() {
            self.feed(held, tail);
        }
        if !derives {
            self.made(held);
        }
    }
}
