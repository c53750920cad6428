//! Flows: their signatures, the order in which they are checked, and their instances.
//!
//! A flow is checked once for plain arguments, and again for each other standing of arguments that
//! a call gives it.

mod ask;
mod binding;
mod block;
mod body;
mod branch;
mod call;
mod gate;
mod graph;
mod inputs;
mod outside;
mod parallel;
mod plan;
mod scope;
mod step;
mod survey;
mod trail;
mod weave;

use std::collections::{HashMap, HashSet};
use std::mem;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use super::expr::Val;
use super::fields::owned;
use super::names::Item;

use super::standing::{Taint, level, told, worst};
use super::types::Members;
use super::{Checker, ROOT, push};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{AnchorId, Binding, Flow, FlowId, GraphId, MAX_STATEMENTS, Standing, TypeId};
use crate::order::{Edge, order};
use crate::outline::FlowOutline;
use crate::source::Span;
use crate::syntax::MAX_NESTING;
use crate::syntax::ast::{self, Name, StatementKind};

use binding::{Defaults, Modifiers};
use block::Tail;
pub(super) use body::Body;
use body::Held;
use graph::Access;
use scope::Hidden;
pub(super) use scope::Keys;

#[derive(Default)]
pub(super) struct Flows<'a> {
    all: Vec<FlowInfo<'a>>,
    /// By the standing that each argument carries, or the fault that this causes.
    instances: HashMap<(FlowId, Vec<Standing>), Result<Instance, Option<Diagnostic>>>,
    /// The calls that close a cycle or go too deep.
    refused: HashSet<Span>,
    defaults: Defaults,
    /// The flows whose bindings name each anchor.
    anchored: HashMap<AnchorId, Vec<FlowId>>,
}

pub(super) struct FlowInfo<'a> {
    ast: &'a ast::Flow,
    doc: &'a str,
    params: Rc<Members>,
    /// `None` if it declares none, `Some(None)` if that is at fault.
    output: Option<Option<TypeId>>,
    header: Modifiers,
    callees: Vec<FlowId>,
    /// The type and place of each model step, in every instance.
    answers: Vec<(TypeId, Span)>,
    /// Its body for plain arguments, once that has been found sound.
    plain: Option<Instance>,
}

/// A flow's body, for arguments of some standing.
#[derive(Clone, Copy)]
struct Instance {
    graph: GraphId,
    result: Held,
    access: Access,
    /// Its statements, with those of every flow that it calls.
    size: usize,
}

impl<'a> Flows<'a> {
    pub fn declare(&mut self, ast: &'a ast::Flow, doc: &'a str) -> FlowId {
        let info = FlowInfo {
            ast,
            doc,
            params: Rc::default(),
            output: None,
            header: Modifiers::default(),
            callees: Vec::new(),
            answers: Vec::new(),
            plain: None,
        };
        FlowId(push(&mut self.all, info))
    }

    fn ids(&self) -> impl Iterator<Item = FlowId> + use<> {
        (0..self.all.len() as u32).map(FlowId)
    }
}

impl<'a> Index<FlowId> for Flows<'a> {
    type Output = FlowInfo<'a>;

    fn index(&self, id: FlowId) -> &FlowInfo<'a> {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<FlowId> for Flows<'_> {
    fn index_mut(&mut self, id: FlowId) -> &mut Self::Output {
        &mut self.all[id.0 as usize]
    }
}

impl<'a> Checker<'a> {
    pub(super) fn define_flows(&mut self) {
        self.flows.ids().for_each(|id| self.signature(id));
        let calls: Vec<_> = self.flows.ids().map(|id| self.survey(id)).collect();
        let order = order(&calls, MAX_NESTING);
        for Edge { to, span, .. } in order.cycles {
            let message = format!("this call of `{}` makes a cycle", self.flows.all[to].ast.name);
            let error = Diagnostic::new(Code::Cycle, span, message);
            self.report(error.help("no flow may apply itself, even through others"));
            self.flows.refused.insert(span);
        }
        if let Some(edge) = order.too_deep.first() {
            let message =
                format!("calls and the blocks around them may nest at most {MAX_NESTING} levels");
            self.report(Diagnostic::new(Code::TooDeep, edge.span, message));
        }
        self.flows.refused.extend(order.too_deep.iter().map(|edge| edge.span));
        for id in order.items.into_iter().map(|index| FlowId(index as u32)) {
            let errors = self.errors;
            let instance = self.lower(id, &[]);
            if let Some(Instance { graph, result, .. }) = instance {
                let standing = level(self.standing(result.as_val(result.maker.span)));
                let flow = &mut self.program.flows.to_mut()[id.0 as usize];
                (flow.graph, flow.output, flow.standing) = (graph, result.ty, standing);
                self.flows[id].output.get_or_insert(Some(result.ty));
            }
            self.flows[id].plain = instance.filter(|_| self.errors == errors);
            let (ast, output) = (self.flows[id].ast, self.flows[id].output.flatten());
            self.flows[id].header =
                self.modifiers("a flow's header", &ast.modifiers, output, &[]).0;
        }
    }

    fn signature(&mut self, id: FlowId) {
        let FlowInfo { ast, doc, .. } = self.flows[id];
        let mut params = self.resolve_members(&ast.params, ast.broken);
        params.broken |= params.list.iter().any(|param| param.ty.is_none());
        let output = ast.output.as_ref().map(|ty| self.resolve_type(ty));
        let flow = Flow {
            name: owned(&ast.name.text),
            doc: owned(doc),
            params: self.lower_members(&params),
            output: output.flatten().unwrap_or_else(|| self.string()),
            standing: Standing::Plain,
            graph: GraphId(0),
            binding: Binding::default(),
        };
        self.program.flows.to_mut().push(flow);
        let in_root = Name { span: Span { file: ROOT, ..ast.name.span }, ..ast.name.clone() };
        self.outline.flows.push(FlowOutline {
            name: ast.name.span,
            params: params.list.iter().flat_map(|param| param.span).collect(),
            exported: self.names.get(&in_root).is_some_and(|symbol| symbol.item == Item::Flow(id)),
        });
        (self.flows[id].params, self.flows[id].output) = (params.into(), output);
    }

    /// Finds the flows that a flow calls, and the personas that its steps use.
    fn survey(&mut self, id: FlowId) -> Vec<Edge> {
        let mut calls = Vec::new();
        survey::walk(&self.flows[id].ast.body, 1, &mut |statement, levels| {
            let StatementKind::Step(step) = &statement.kind else { return };
            let persona = step.persona.as_ref().and_then(|name| self.names.get(name));
            self.flows.defaults.step_personas.extend(persona.map(|symbol| symbol.definition));
            if let Some(name) = survey::applied(step)
                && let Some(Item::Flow(callee)) = self.names.get(name).map(|symbol| symbol.item)
            {
                calls.push(Edge { to: callee.0 as usize, span: name.span, levels });
                self.flows[id].callees.push(callee);
            }
        });
        calls
    }

    fn flow_name(&self) -> Option<&'a Name> {
        self.body.flow.map(|id| &self.flows[id].ast.name)
    }

    /// Checks a flow's body, where its parameters carry these standings.
    fn lower(&mut self, id: FlowId, taints: &[Taint]) -> Option<Instance> {
        let FlowInfo { ast, output, .. } = self.flows[id];
        let (params, span) = (self.flows[id].params.clone(), ast.name.span);
        self.spend(ast.body.span.range().len() / 4 + params.list.len(), span)?;
        let doubted = level(worst(taints.iter().copied())) == Standing::Uncertain;
        let declared = output.map(|ty| if doubted { self.uncertain(ty?, span) } else { ty });
        self.constant(|c| {
            (c.body.flow, c.body.output) = (Some(id), declared);
            survey::walk(&ast.body, 1, &mut |statement, _| {
                if let Some(name) = survey::bound_name(statement) {
                    c.body.scope.hide(&name.text, name.span, Hidden::NotYetMade);
                }
            });
            c.bind_params(&params, taints);
            let ty = output.flatten().filter(|_| ast.output.is_some());
            c.block(&ast.body, Tail { last: true, ty, yields: true });
            let result = c.result(span)?;
            let size = c.body.drafts.len() + c.body.called;
            if size > MAX_STATEMENTS {
                let message = format!(
                    "`{}` has more than {MAX_STATEMENTS} statements once its calls are spelled out",
                    ast.name
                );
                return c.fail(Code::TooLarge, span, message);
            }
            c.warn_of_unused_work(result.slot);
            let frame = mem::take(&mut c.body.frame);
            let access = frame.access;
            Some(Instance { graph: c.finish(frame, &[result.slot]).0, result, access, size })
        })
    }

    /// The body that a call with these arguments runs.
    fn instance(&mut self, id: FlowId, call: &Name, args: &[Val]) -> Option<Instance> {
        let plain = self.flows[id].plain.filter(|_| !self.flows.refused.contains(&call.span))?;
        let taints: Vec<_> = args.iter().map(|arg| self.carried(*arg)).collect();
        let Some(origin) = worst(taints.iter().copied()) else { return Some(plain) };
        let key = (id, taints.iter().copied().map(level).collect());
        if !self.flows.instances.contains_key(&key) {
            let found = match self.attempt(|c| c.lower(id, &taints)) {
                (Some(instance), None) => Ok(instance),
                (_, fault) => Err(fault),
            };
            self.flows.instances.insert(key.clone(), found);
        }
        let fault = match &self.flows.instances[&key] {
            Ok(instance) => return Some(*instance),
            Err(fault) => fault.clone()?,
        };
        // The flow is sound by itself, so the fault is the argument's.
        let blamed = args.iter().find(|arg| level(self.carried(**arg)) == origin.standing)?;
        let message = format!("`{call}` cannot take a value that rests on {}", self.story(origin));
        let error =
            Diagnostic { help: fault.help, ..Diagnostic::new(fault.code, blamed.span, message) };
        self.refuse(told(error, origin).label(fault.span, fault.message))
    }
}
