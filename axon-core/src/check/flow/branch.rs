//! `if` and `match`: guards for their arms, and the values that meet again after them.

use std::collections::HashMap;

use super::block::Tail;
use super::body::{Held, Site, Worker};
use super::graph::Access;
use super::scope::{Hidden, Keys, Local};
use super::trail::{Passed, Stretch, Trail, Trails};
use crate::check::fields::owned;
use crate::check::types::Wrapper;
use crate::check::{Checker, listed};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Expr, ExprId, Method, Op, Slot, TypeId, TypeKind};
use crate::source::Span;
use crate::syntax::ast::{self, Arm, Block, ExprKind};

/// The most choices in one expression. More are spread over nodes, so that no expression is deep.
const CHOICES_PER_NODE: usize = 16;

struct Branch<'a> {
    guard: Slot,
    block: Option<&'a Block>,
    /// The test that leads here, and how it came out.
    given: Option<(&'a ast::Expr, bool)>,
}

/// An arm that reaches the statement after it.
struct Exit<'a> {
    guard: Option<Slot>,
    given: Option<(&'a ast::Expr, bool)>,
    locals: Vec<Local>,
    trails: Trails<Stretch>,
}

impl<'a> Checker<'a> {
    pub(super) fn add_guard(&mut self, keyword: &'static str, test: ExprId, span: Span) -> Slot {
        let ty = self.builtin("Boolean");
        self.add_node(Site::keyword(keyword, span), Op::Compute(test), ty, None, Access::None).slot
    }

    fn is_among(&mut self, value: ExprId, options: Vec<ExprId>) -> ExprId {
        let options = self.emit(Expr::List(options.into()));
        self.emit(Expr::Method(Method::Contains, options, vec![value].into()))
    }

    /// A guard that holds if one of these does.
    fn any_of(&mut self, guards: impl Iterator<Item = Slot>, span: Span) -> Slot {
        let guards = guards.map(|guard| self.read_slot(guard)).collect();
        let holds = self.emit(Expr::Boolean(true));
        let test = self.is_among(holds, guards);
        self.add_guard("if", test, span)
    }

    pub(super) fn if_statement(
        &mut self,
        test: &'a ast::Expr,
        then: &'a Block,
        otherwise: Option<&'a Block>,
        tail: Tail,
    ) {
        let holds = self.test(test).map_or_else(|| self.emit(Expr::Null), |test| test.expr);
        let holds = self.add_guard("if", holds, test.span);
        let read = self.read_slot(holds);
        let fails = self.emit(Expr::Not(read));
        let fails = self.add_guard("else", fails, test.span);
        let arms = vec![
            Branch { guard: holds, block: Some(then), given: Some((test, true)) },
            Branch { guard: fails, block: otherwise, given: Some((test, false)) },
        ];
        self.branches(arms, tail, test.span);
    }

    pub(super) fn match_statement(&mut self, value: &ast::Expr, arms: &'a [Arm], tail: Tail) {
        let subject =
            self.expr(value, None).and_then(|subject| match self.kind(self.sure(subject)) {
                TypeKind::Enum(_) => Some(subject),
                _ => self.unfit_operand(subject, "`match` needs an enum"),
            });
        let ty = subject.map(|subject| self.sure(subject));
        let held = subject.map(|subject| self.hold(Site::keyword("match", value.span), subject));
        let mut cover = Cover { sound: ty.is_some(), ..Cover::default() };
        let mut branches = Vec::new();
        for arm in arms {
            let test = held.zip(ty).map(|(held, ty)| self.arm_test(held.slot, ty, arm, &mut cover));
            let test = test.unwrap_or_else(|| self.emit(Expr::Null));
            let guard = self.add_guard("match", test, arm.body.span);
            branches.push(Branch { guard, block: Some(&arm.body), given: None });
        }
        if let Some(ty) = ty.filter(|_| cover.sound && !cover.rest) {
            let variants = self.members(ty);
            if cover.spans.len() < variants.list.len() {
                let missing =
                    listed(variants.names().filter(|name| !cover.spans.contains_key(*name)), "and");
                let message = format!("this `match` does not cover {missing}");
                let error = Diagnostic::new(Code::NotExhaustive, value.span, message);
                self.report(error.help("add an arm for each, or `_` for the rest"));
                cover.sound = false;
            }
        }
        if branches.is_empty() {
            self.body.results.push((None, None));
            return self.made(None);
        }
        self.branches(branches, tail, value.span);
        // An arm that is missing might not have returned.
        if !cover.sound && std::mem::take(&mut self.body.returned) {
            self.made(None);
        }
    }

    fn arm_test(&mut self, subject: Slot, ty: TypeId, arm: &Arm, cover: &mut Cover) -> ExprId {
        let (before, mut rest) = (cover.order.len(), false);
        for pattern in &arm.patterns {
            if cover.rest {
                self.fail::<()>(
                    Code::Unreachable,
                    pattern.span,
                    "this arm comes after `_`, so it never runs",
                );
            } else if pattern.word().is_some_and(|word| word.text == "_") {
                rest = true;
            } else if let Some(variant) = self.pattern(pattern, ty) {
                match cover.spans.insert(variant.clone(), pattern.span) {
                    Some(first) => self.report_repeat(&variant, first, pattern.span),
                    None => cover.order.push(variant),
                }
            } else {
                cover.sound = false;
            }
        }
        cover.rest |= rest;
        let variants = if rest { &cover.order[..before] } else { &cover.order[before..] };
        let variants = variants.iter().map(|name| self.emit(Expr::Variant(owned(name)))).collect();
        let subject = self.read_slot(subject);
        let test = self.is_among(subject, variants);
        if rest { self.emit(Expr::Not(test)) } else { test }
    }

    fn pattern(&mut self, pattern: &ast::Expr, ty: TypeId) -> Option<String> {
        let name = match &pattern.kind {
            ExprKind::Name(name) => name,
            ExprKind::Field(of, name) if self.named_type(of.word()?)? == ty => name,
            ExprKind::Field(..) => {
                let message = format!("`{pattern}` is not a variant of `{}`", self.type_name(ty));
                return self.fail(Code::Mismatch, pattern.span, message);
            }
            _ => return None,
        };
        self.variant(ty, name, pattern.span).map(|_| name.text.clone())
    }

    fn branches(&mut self, arms: Vec<Branch<'a>>, tail: Tail, span: Span) {
        let (outer, scope, trails) =
            (self.body.guard, self.body.scope.open(), self.body.trails.mark());
        let (mut exits, mut left_early) = (Vec::new(), false);
        for Branch { guard, block, given } in arms {
            (self.body.guard, self.body.worker) = (Some(guard), Worker::None);
            given.into_iter().for_each(|(test, outcome)| self.assume(test, outcome));
            match block {
                Some(block) => self.block(block, tail),
                None if tail.yields => self.yield_previous(),
                None => {}
            }
            let (locals, trails) = (self.body.scope.close(scope), self.body.trails.rewind(trails));
            self.spend(locals.len() + trails.size(), span);
            for local in &locals {
                self.body.scope.hide(&local.name, local.span, Hidden::InBranch);
            }
            left_early |= self.body.returned || self.body.guard != Some(guard);
            if !std::mem::take(&mut self.body.returned) {
                exits.push(Exit { guard: self.body.guard, given, locals, trails });
            }
        }
        self.body.guard = outer;
        match &exits[..] {
            [] => return self.body.returned = true,
            [only] => {
                self.body.guard = only.guard;
                only.given.into_iter().for_each(|(test, outcome)| self.assume(test, outcome));
            }
            _ if left_early => {
                self.body.guard = Some(self.any_of(exits.iter().flat_map(|exit| exit.guard), span));
            }
            _ => {}
        }
        let previous = self.merge_locals(&exits);
        let stretches = exits.into_iter().map(|exit| (exit.trails, exit.guard));
        self.body.trails.join(stretches, |stretch, guard| (stretch, *guard), Trail::join_any);
        match previous {
            Some(_) => self.body.trails.previous.set(previous),
            None => _ = self.merge_previous(),
        }
    }

    /// Makes one value of those that may be the previous result, if they have one type.
    fn merge_previous(&mut self) -> Option<()> {
        let [first, rest @ ..] = self.body.trails.previous.current() else { return None };
        let (ty, at) = (first.held?.ty, rest.last()?.held?.at);
        let mut cases = vec![(first.when, first.held?)];
        for later in rest {
            cases.push((Some(later.when?), later.held.filter(|held| held.ty == ty)?));
        }
        cases.reverse();
        let held = self.choose(Site::new("previous", "step", at), &cases);
        let guards = cases.iter().flat_map(|(guard, _)| *guard);
        let when = (!self.body.trails.previous.certain).then(|| self.any_of(guards, at));
        self.body.trails.previous.replace(Passed { held, when });
        Some(())
    }

    /// Binds each name that every arm made. If one of them is the last value of every arm, gives it.
    fn merge_locals(&mut self, exits: &[Exit]) -> Option<Held> {
        let mut alike: HashMap<&str, Vec<&Local>> = HashMap::new();
        for local in exits.iter().flat_map(|exit| &exit.locals) {
            alike.entry(&local.name).or_default().push(local);
        }
        let mut previous = None;
        for first in &exits.first()?.locals {
            let all = &alike[first.name.as_str()];
            if all.len() < exits.len() {
                continue;
            }
            let cases: Option<Vec<_>> = exits
                .iter()
                .zip(all)
                .map(|(exit, local)| Some((exit.guard, local.held?)))
                .collect();
            let sure = |(_, held): &(_, Held)| self.without(Wrapper::Uncertain, held.ty);
            if cases
                .iter()
                .flat_map(|cases| cases.windows(2))
                .any(|pair| sure(&pair[0]) != sure(&pair[1]))
            {
                self.body.scope.hide(&first.name, first.span, Hidden::TypesDiffer);
                continue;
            }
            let held = match cases.as_deref() {
                Some([(_, only)]) => Some(*only),
                Some(cases) => self.choose(Site::new(&first.name, "step", first.span), cases),
                None => None,
            };
            let is_last = |(exit, local): (&Exit, &&Local)| match &exit.trails.previous.added[..] {
                [last] => last.held.map(|held| held.slot) == local.held.map(|held| held.slot),
                _ => false,
            };
            if exits.iter().zip(all).all(is_last) {
                previous = held;
            }
            let is_shared = |keys: &Keys| {
                all.iter().all(|local| local.keys.as_ref().is_some_and(|own| own.same_names(keys)))
            };
            let keys = first.keys.clone().filter(is_shared);
            let is_step = all.iter().any(|local| local.is_step);
            self.body.scope.push(Local { held, keys, is_step, ..first.clone() });
        }
        previous
    }

    /// A node with the first of these values whose guard holds, or else the last.
    pub(super) fn choose(&mut self, site: Site, cases: &[(Option<Slot>, Held)]) -> Option<Held> {
        let (&(_, last), rest) = cases.split_last()?;
        let values: Vec<_> = cases.iter().map(|(_, held)| held.as_val(site.span())).collect();
        let doubted = values.iter().find(|value| self.sure(**value) != value.ty);
        let whole = self.holding(
            &values,
            Expr::Null,
            doubted.map_or(last.ty, |value| value.ty),
            site.span(),
        );
        let mut expr = self.read_slot(last.slot);
        for (count, &(guard, held)) in rest.iter().rev().enumerate() {
            if count > 0 && count % CHOICES_PER_NODE == 0 {
                let so_far = self.compute(site, whole.with(expr));
                expr = self.read_slot(so_far.slot);
            }
            let value = self.read_slot(held.slot);
            expr = match guard.map(|guard| self.read_slot(guard)) {
                Some(test) => self.emit(Expr::Choose(test, value, expr)),
                None => value,
            };
        }
        Some(self.compute(site, whole.with(expr)))
    }
}

/// The variants that the arms so far have named.
#[derive(Default)]
struct Cover {
    order: Vec<String>,
    spans: HashMap<String, Span>,
    /// Whether one was `_`.
    rest: bool,
    sound: bool,
}
