//! Statements in sequence, and the result that they lead to.

use super::body::{Held, Site, Worker};
use super::scope::Local;
use super::survey::{makes_value, returns_it};
use super::trail::Passed;
use crate::check::Checker;
use crate::check::expr::{Val, root};
use crate::check::types::Slot;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{self, TypeId};
use crate::source::Span;
use crate::syntax::ast::{self, Block, Bound, Clause, ClauseKind, Name, Statement, StatementKind};

/// Whether a statement makes the last value of its flow.
#[derive(Clone, Copy, Default)]
pub(super) struct Tail {
    pub last: bool,
    /// The type that its value should then have, if that is known.
    pub ty: Option<TypeId>,
    /// Whether its value is the result as it is, and no item of a loop or branch of a `par`.
    pub yields: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn block(&mut self, block: &'a Block, tail: Tail) {
        let makers: Vec<_> = (block.statements.iter().enumerate())
            .filter(|(_, statement)| makes_value(statement))
            .collect();
        for (index, statement) in block.statements.iter().enumerate() {
            if self.body.returned {
                let message = "this never runs, as the flow has returned";
                return self.report(Diagnostic::new(Code::Unreachable, statement.span, message));
            }
            let tail = match makers.get(makers.partition_point(|(at, _)| *at <= index)) {
                None => Tail { yields: tail.yields && makes_value(statement), ..tail },
                Some((_, next)) if returns_it(statement, next) => {
                    Tail { last: true, ty: self.body.output.flatten(), yields: false }
                }
                Some(_) => Tail::default(),
            };
            self.statement(statement, tail);
        }
        let branches = makers.last().is_some_and(|(_, last)| {
            matches!(last.kind, StatementKind::If(..) | StatementKind::Match(..))
        });
        if tail.yields && !branches && !self.body.returned {
            self.yield_previous();
        }
    }

    pub(super) fn statement(&mut self, statement: &'a Statement, tail: Tail) {
        if self.spend(1, statement.span).is_none() {
            return;
        }
        let span = statement.span;
        match &statement.kind {
            StatementKind::Step(step) => return self.step(step, tail),
            StatementKind::Clause(clause) => return self.lone_clause(clause, tail),
            StatementKind::Let(name, ty, bound) => {
                return self.binding(name, ty.as_ref(), bound, tail);
            }
            StatementKind::Return(value) => self.explicit_return(value, span),
            StatementKind::If(test, then, otherwise) => {
                self.if_statement(test, then, otherwise.as_ref(), tail);
            }
            StatementKind::Match(value, arms) => self.match_statement(value, arms, tail),
            StatementKind::For(item, list, body) => self.for_loop(item, list, body, tail),
            StatementKind::Par(branches) => self.par(branches, tail),
            StatementKind::Remember(value, memory) => {
                let held = self.remember(value, memory);
                let is_typed =
                    self.body.flow.is_some_and(|flow| self.flows[flow].ast.output.is_some());
                if tail.last && !is_typed && !self.body.trails.previous.certain {
                    self.body.trails.previous.set(held);
                }
            }
            StatementKind::Error(name) => {
                match name {
                    Some(name) => {
                        self.body.scope.push(Local { is_step: true, ..Local::new(name, None) })
                    }
                    None => self.body.scope.broken = true,
                }
                self.body.trails.cases.set(None);
                return self.made(None);
            }
        }
        self.body.worker = Worker::None;
    }

    /// Notes the last value made.
    pub(super) fn made(&mut self, held: Option<Held>) {
        self.body.trails.previous.set(held);
        self.worked(held);
    }

    pub(super) fn worked(&mut self, held: Option<Held>) {
        self.body.worker = held.map_or(Worker::Broken, |held| Worker::Node(held.slot));
    }

    /// Keeps a value with no name for the next model step.
    pub(super) fn feed(&mut self, held: Option<Held>, tail: Tail) {
        self.body.trails.feeds.add(held);
        if tail.last { self.made(held) } else { self.worked(held) }
    }

    fn lone_clause(&mut self, clause: &'a Clause, tail: Tail) {
        match &clause.kind {
            ClauseKind::Refine(fields) => self.refine(fields, clause.keyword),
            ClauseKind::Validate(value, against, rules) => _ = self.validate(value, against, rules),
            ClauseKind::Use(call) => {
                // After other work, the reply of a last call is seldom meant as the result.
                let wanted = tail.ty.filter(|_| !self.body.trails.previous.certain);
                let site = Site::new(&call.tool.text, "tool", call.tool.span);
                let held = self.use_tool(site, &call.tool, &call.args, wanted);
                self.feed(held, tail);
            }
            ClauseKind::Recall(recall) => {
                let held = self
                    .recall(Site::new(&recall.memory.text, "memory", recall.memory.span), recall);
                self.feed(held, tail);
            }
            ClauseKind::Probe(..) | ClauseKind::Reason(_) | ClauseKind::Weave(_) => {
                self.model_clause(clause, tail);
            }
        }
    }

    fn binding(&mut self, name: &Name, ty: Option<&ast::Type>, bound: &Bound, tail: Tail) {
        let site = Site::new(&name.text, "variable", name.span);
        let declared = ty.map(|ty| self.resolve_type(ty));
        let wanted = declared.flatten();
        let (value, worker) = match bound {
            _ if declared == Some(None) => (None, None),
            Bound::Expr(value) => {
                (self.expr(value, wanted.or(tail.ty.filter(|_| self.is_untyped(value)))), None)
            }
            Bound::Recall(recall) => {
                (self.recall(site, recall).map(|held| self.read_held(held, name.span)), None)
            }
            Bound::Use(call) => {
                let held = self.use_tool(site, &call.tool, &call.args, wanted);
                (held.map(|held| self.read_held(held, name.span)), held)
            }
        };
        let value = match wanted {
            Some(ty) => {
                value.and_then(|v| self.fit(v, Slot { ty, role: "the variable", name: &name.text }))
            }
            None => value,
        };
        let held = value.map(|value| self.hold(site, value));
        let keys = match bound {
            Bound::Expr(path) => root(path).and_then(|name| self.body.scope.lookup(&name.text)),
            _ => None,
        };
        let keys = keys.and_then(|local| self.body.scope[local].keys.clone());
        self.bind(Local { keys, ..Local::new(name, held) });
        self.made(held);
        if held.is_some() {
            self.body.worker = worker.map_or(Worker::None, |held| Worker::Node(held.slot));
        }
    }

    fn explicit_return(&mut self, value: &ast::Expr, span: Span) {
        let value = match self.body.output {
            Some(None) if self.is_untyped(value) => None,
            output => self.expr(value, output.flatten()),
        };
        if let Some(keyword) = self.body.enclosed_by {
            let message =
                format!("`return` cannot leave a `{keyword}`, whose parts run side by side");
            let error = Diagnostic::new(Code::Misplaced, span, message);
            self.report(error.help(format!("return after the `{keyword}`")));
            return self.made(None);
        }
        self.add_result(value);
        self.body.returned = true;
    }

    /// Makes the last value the result. After a branch, that is the latest that was made.
    pub(super) fn yield_previous(&mut self) {
        let candidates = self.body.trails.previous.current().to_vec();
        let Some(name) = self.flow_name() else { return };
        if self.spend(candidates.len(), name.span).is_none() {
            return;
        }
        if !self.body.trails.previous.certain {
            let message = format!("the flow `{name}` can end without making a value");
            let error = Diagnostic::new(Code::NoResult, name.span, message);
            self.report(error.help("end every path with a step or a `return`"));
            return self.add_result(None);
        }
        for Passed { held, when } in candidates.into_iter().rev() {
            let guard = when.map(|when| {
                let test = self.read_slot(when);
                self.add_guard("return", test, name.span)
            });
            self.guarded(guard.or(self.body.guard), |c| {
                let value = held.map(|held| c.read_held(held, held.at));
                c.add_result(value);
            });
            if when.is_none() {
                break;
            }
        }
    }

    fn add_result(&mut self, value: Option<Val>) {
        let ty = *self.body.output.get_or_insert(value.map(|value| value.ty));
        let held = value.zip(ty).zip(self.flow_name()).and_then(|((value, ty), name)| {
            let value = self.fit(value, Slot { ty, role: "the result of", name: &name.text })?;
            Some(self.hold(Site::keyword("return", value.span), value))
        });
        self.body.results.push((self.body.guard, held));
    }

    /// The node that holds the flow's result.
    pub(super) fn result(&mut self, span: Span) -> Option<Held> {
        let results = std::mem::take(&mut self.body.results).into_iter();
        let cases: Vec<(Option<ir::Slot>, Held)> =
            results.map(|(guard, held)| Some((guard, held?))).collect::<Option<_>>()?;
        self.body.guard = None;
        match cases[..] {
            [(_, only)] if self.body.node(only.slot).is_some() => Some(only),
            _ => self.choose(Site::keyword("return", span), &cases),
        }
    }
}
