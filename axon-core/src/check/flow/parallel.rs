//! `for` and `par`.

use std::collections::HashMap;
use std::mem;

use super::block::Tail;
use super::body::{Held, Site, Worker};
use super::scope::{Hidden, Local};
use super::trail::Trail;
use crate::check::Checker;
use crate::check::expr::Val;
use crate::check::types::Wrapper;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Expr, Loop, Method, Op, Slot};
use crate::syntax::ast::{self, Block, Name};

impl<'a> Checker<'a> {
    pub(super) fn for_loop(&mut self, item: &Name, list: &ast::Expr, block: &'a Block, tail: Tail) {
        let list = self.expr(list, None);
        let each = list.and_then(|list| match self.inside(Wrapper::List, self.sure(list)) {
            Some(ty) => self.part(list, Expr::Null, ty, item.span),
            None => self.unfit_operand(list, "`for` needs a list"),
        });
        let (scope, trails) = (self.body.scope.open(), self.body.trails.mark());
        let outer = mem::take(&mut self.body.frame);
        let enclosed_by = self.body.enclosed_by.replace("for");

        let uses = self.slots_in(list.iter().map(|list| list.expr).collect());
        let slot = self.body.add_input(&item.text, item.span, uses);
        let held = each.map(|each| Held::of(each, slot, item.span));
        self.bind(Local::new(item, held));
        self.body.params.push(held);
        let iterated = list.and_then(|list| self.iterated_input(list));
        self.body.iterated.push(iterated);
        self.body.trails.previous.set(held);
        self.body.worker = Worker::None;
        let inner = self.body.scope.open();
        let ty = tail.ty.and_then(|ty| self.inside(Wrapper::List, self.core(ty)));
        self.guarded(None, |c| c.block(block, Tail { ty, yields: false, ..tail }));

        let locals = self.body.scope.close(inner);
        self.body.scope.close(scope);
        self.body.scope.hide(&item.text, item.span, Hidden::LoopItem);
        self.body.params.pop();
        self.body.iterated.pop();
        self.body.enclosed_by = enclosed_by;
        let stretches = self.body.trails.rewind(trails);
        if !stretches.feeds.kept {
            self.body.trails.feeds.clear();
        }
        let mut last = stretches.previous.added;
        last.retain(|passed| passed.held.is_none_or(|held| held.slot != slot));
        let last: Vec<_> = last.into_iter().map(|passed| self.if_made(passed)).collect();

        let values = locals.iter().map(|local| local.held).chain(last.iter().copied()).flatten();
        let mut results: Vec<_> = values.map(|held| held.slot).collect();
        results.sort_unstable();
        results.dedup();
        self.spend(results.len() * 2, item.span);
        let frame = mem::replace(&mut self.body.frame, outer);
        let access = frame.access;
        let (body, captures) = self.finish(frame, &results);
        let whole = list.filter(|_| each.is_some()).map(|list| {
            let site = Site::keyword("for", item.span);
            let in_turn = access.changes();
            let op = Op::Loop(Loop {
                items: list.expr,
                captures: captures.clone().into(),
                body,
                in_turn,
            });
            let whole = self.add_node(site, op, list.ty, None, access).slot;
            let node = self.body.draft(whole).node.iter_mut();
            node.for_each(|node| node.after.to_mut().extend(&captures));
            whole
        });

        let mut lists = HashMap::new();
        let mut collect = |c: &mut Self, held: Option<Held>| {
            let held = held?;
            let index = results.binary_search(&held.slot).ok()?;
            *lists.entry((index, held.ty)).or_insert_with(|| c.column(whole?, index, held))
        };
        for local in locals {
            let held = collect(self, local.held);
            self.body.scope.push(Local { held, ..local });
        }
        if !last.is_empty() {
            self.body.trails.previous.clear();
        }
        for held in last {
            let held = collect(self, held);
            self.body.trails.previous.add(held);
        }
    }

    /// The parameter or outer item that a list is, or is the chunks of. To send it whole with each
    /// of its parts would cost the square of its size.
    fn iterated_input(&mut self, list: Val) -> Option<Slot> {
        let mut expr = list.expr;
        loop {
            self.spend(1, list.span)?;
            expr = match self.program[expr] {
                Expr::Convert(of, _) | Expr::Method(Method::Chunks | Method::Flatten, of, _) => of,
                Expr::Slot(slot) => match self.body.node(slot).map(|node| &node.op) {
                    Some(Op::Compute(made)) => *made,
                    Some(_) => return None,
                    None => return Some(slot),
                },
                _ => return None,
            };
        }
    }

    /// The list of what one of a loop's statements made.
    fn column(&mut self, whole: Slot, index: usize, each: Held) -> Option<Held> {
        let (name, span) = (self.body.draft(each.slot).name.clone(), each.at);
        let ty = self.wrap(Wrapper::List, each.ty, span)?;
        let (whole, index) = (self.read_slot(whole), self.emit(Expr::Integer(index as i64)));
        let expr = self.emit(Expr::Index(whole, index));
        let held =
            self.compute(Site::new(&name, "step", span), Val { expr, ty, ..each.as_val(span) });
        self.body.draft(held.slot).uses.push(each.slot);
        Some(held)
    }

    pub(super) fn par(&mut self, block: &'a Block, tail: Tail) {
        if block.statements.is_empty() {
            self.report(Diagnostic::new(
                Code::MissingField,
                block.span,
                "this `par` has no branch",
            ));
        }
        let (scope, trails) = (self.body.scope.open(), self.body.trails.mark());
        let enclosed_by = self.body.enclosed_by.replace("par");
        let (mut locals, mut stretches) = (Vec::new(), Vec::new());
        self.body.worker = Worker::None;
        for (index, statement) in block.statements.iter().enumerate() {
            let last = index + 1 == block.statements.len();
            self.statement(
                statement,
                if last { Tail { yields: false, ..tail } } else { Tail::default() },
            );
            let (made, stretch) = (self.body.scope.close(scope), self.body.trails.rewind(trails));
            self.spend(made.len() + stretch.size(), statement.span);
            for local in made {
                self.body.scope.hide(&local.name, local.span, Hidden::InSibling);
                locals.push(local);
            }
            stretches.push((stretch, ()));
        }
        self.body.enclosed_by = enclosed_by;
        locals.into_iter().for_each(|local| self.bind(local));
        self.body.trails.join(stretches, |stretch, ()| stretch, Trail::join_all);
    }
}
