//! The state of the flow that is being checked.
//!
//! Slots count through the whole flow, loops included, until each graph is finished.

use std::collections::HashSet;
use std::mem;

use super::graph::{Access, Frame};
use super::scope::{Local, Scope};
use super::trail::Trails;
use crate::check::expr::{Subject, Val};
use crate::check::fields::owned;
use crate::check::standing::{Maker, Taint, level};
use crate::check::types::Members;
use crate::check::{Checker, push};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Expr, ExprId, FlowId, List, Node, Op, Slot, Str, TypeId};
use crate::source::Span;

/// A value in a slot.
#[derive(Clone, Copy)]
pub(super) struct Held {
    pub slot: Slot,
    pub ty: TypeId,
    pub taint: Taint,
    pub maker: Maker,
    /// The name of the statement or parameter that has it.
    pub at: Span,
}

impl Held {
    pub fn of(value: Val, slot: Slot, at: Span) -> Self {
        Self { slot, ty: value.ty, taint: value.taint, maker: value.maker, at }
    }

    /// What is known of it, with no expression yet.
    pub fn as_val(self, span: Span) -> Val {
        let Self { ty, taint, maker, .. } = self;
        Val { expr: ExprId(0), ty, taint, maker, span, constant: false }
    }
}

/// What fills a slot.
pub(super) struct Draft {
    pub name: Str,
    pub span: Span,
    /// An input has none.
    pub node: Option<Node>,
    /// The slots that its value comes from.
    pub uses: Vec<Slot>,
    /// Whether it matters even if no one reads it.
    pub needed: bool,
    /// Whether it is work that is wasted if no one reads it.
    pub costly: bool,
}

/// What a `refine` here would be about.
#[derive(Clone, Copy, Default)]
pub(super) enum Worker {
    #[default]
    None,
    Broken,
    Node(Slot),
}

#[derive(Default)]
pub(in crate::check) struct Body {
    pub scope: Scope,
    pub subject: Option<Subject>,
    /// Where `.is_null` is a record's own field, and so proves nothing.
    pub null_fields: HashSet<Span>,
    pub(super) flow: Option<FlowId>,
    pub(super) drafts: Vec<Draft>,
    /// How many statements the flows that it calls have.
    pub(super) called: usize,
    pub(super) frame: Frame,
    /// The parameters, and the items of the loops that are open.
    pub(super) params: Vec<Option<Held>>,
    /// Those of `params` that an open loop goes through. Its steps get the item in their place.
    pub(super) iterated: Vec<Option<Slot>>,
    pub(super) trails: Trails,
    pub(super) worker: Worker,
    /// The slot that is true if this point is reached.
    pub(super) guard: Option<Slot>,
    /// Whether every path to here has returned.
    pub(super) returned: bool,
    /// The keyword of an open `for` or `par`, which no `return` may leave.
    pub(super) enclosed_by: Option<&'static str>,
    /// The type of the result, once known.
    pub(super) output: Option<Option<TypeId>>,
    /// Each result that the flow may have, with its guard. The first that is reached wins.
    pub(super) results: Vec<(Option<Slot>, Option<Held>)>,
}

impl Body {
    pub(super) fn draft(&mut self, slot: Slot) -> &mut Draft {
        &mut self.drafts[slot.0 as usize]
    }

    pub(super) fn node(&self, slot: Slot) -> Option<&Node> {
        self.drafts[slot.0 as usize].node.as_ref()
    }

    pub fn asks_model(&self, slot: Slot) -> bool {
        self.node(slot).is_some_and(|node| matches!(node.op, Op::Ask(_)))
    }

    /// Whether trying it again could give another value.
    pub(super) fn can_rerun(&self, slot: Slot) -> bool {
        self.node(slot)
            .is_some_and(|node| matches!(node.op, Op::Ask(_) | Op::Use(_) | Op::Apply(_)))
    }

    pub(super) fn add_input(&mut self, name: &str, span: Span, uses: Vec<Slot>) -> Slot {
        let draft =
            Draft { name: owned(name), span, node: None, uses, needed: false, costly: false };
        let slot = Slot(push(&mut self.drafts, draft));
        self.frame.inputs.push(slot);
        slot
    }
}

/// What a node is called, and what makes it.
#[derive(Clone, Copy)]
pub(super) struct Site<'s> {
    pub name: &'s str,
    pub maker: Maker,
}

impl<'s> Site<'s> {
    pub fn new(name: &'s str, noun: &'static str, span: Span) -> Self {
        Self { name, maker: Maker { noun, span } }
    }

    /// That of a statement with no name but its keyword.
    pub fn keyword(keyword: &'static str, span: Span) -> Self {
        Self::new(keyword, keyword, span)
    }

    pub fn span(self) -> Span {
        self.maker.span
    }
}

impl Checker<'_> {
    /// Runs a check where no name of a flow can be seen.
    pub(in crate::check) fn constant<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::take(&mut self.body);
        let result = check(self);
        self.body = outer;
        result
    }

    /// Makes these the inputs of the body. Each carries what `taints` has for it.
    pub(in crate::check) fn bind_params(&mut self, params: &Members, taints: &[Taint]) {
        self.body.scope.broken = params.broken;
        for (index, param) in params.list.iter().enumerate() {
            let span = param.span.unwrap_or_default();
            let slot = self.body.add_input(&param.name, span, Vec::new());
            let (taint, maker) =
                (taints.get(index).copied().flatten(), Maker { noun: "parameter", span });
            let held = param.ty.map(|ty| Held { slot, ty, taint, maker, at: span });
            self.body.params.push(held);
            self.bind(Local { name: param.name.clone(), span, held, is_step: false, keys: None });
        }
    }

    pub(super) fn read_slot(&mut self, slot: Slot) -> ExprId {
        let expr = self.emit(Expr::Slot(slot));
        self.body.frame.reads.push(expr);
        expr
    }

    pub(super) fn read_held(&mut self, held: Held, span: Span) -> Val {
        Val { expr: self.read_slot(held.slot), ..held.as_val(span) }
    }

    /// The slots that these expressions read.
    pub(super) fn slots_in(&self, mut exprs: Vec<ExprId>) -> Vec<Slot> {
        let mut slots = Vec::new();
        while let Some(expr) = exprs.pop() {
            match &self.program[expr] {
                Expr::Slot(slot) => slots.push(*slot),
                other => exprs.extend(other.operands()),
            }
        }
        slots
    }

    /// Adds a statement under the current guard.
    pub(super) fn add_node(
        &mut self,
        site: Site,
        op: Op,
        ty: TypeId,
        taint: Taint,
        access: Access,
    ) -> Held {
        let mut uses = self.slots_in(op.operands());
        uses.extend(self.body.guard);
        let slot = Slot(self.body.drafts.len() as u32);
        let mut after = self.body.frame.admit(slot, access);
        after.extend(&uses);
        let costly = !matches!(op, Op::Compute(_) | Op::Loop(_));
        let node = Node {
            name: owned(site.name),
            op,
            ty,
            standing: level(taint),
            after: after.into(),
            guard: self.body.guard,
            gates: List::default(),
            retry: None,
        };
        let (name, span, needed) = (node.name.clone(), site.span(), access.changes());
        self.body.drafts.push(Draft { name, span, node: Some(node), uses, needed, costly });
        Held { slot, ty, taint, maker: site.maker, at: span }
    }

    /// Makes a node wait for more slots, all of which come before it.
    pub(super) fn depend(&mut self, slot: Slot, on: &[Slot]) {
        let draft = self.body.draft(slot);
        draft.uses.extend(on);
        draft.node.iter_mut().for_each(|node| node.after.to_mut().extend(on));
    }

    /// Evaluates a value in a node of its own.
    pub(super) fn compute(&mut self, site: Site, value: Val) -> Held {
        let taint = self.carried(value);
        let held = self.add_node(site, Op::Compute(value.expr), value.ty, taint, Access::None);
        Held { maker: if value.maker.noun == "value" { site.maker } else { value.maker }, ..held }
    }

    /// Puts a value in a slot, unless it is in one.
    pub(super) fn hold(&mut self, site: Site, value: Val) -> Held {
        match self.program[value.expr] {
            Expr::Slot(slot) => Held::of(value, slot, site.span()),
            _ => self.compute(site, value),
        }
    }

    /// Runs a check with another guard.
    pub(super) fn guarded<T>(
        &mut self,
        guard: Option<Slot>,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = mem::replace(&mut self.body.guard, guard);
        let result = check(self);
        self.body.guard = outer;
        result
    }

    pub(super) fn warn_of_unused_work(&mut self, result: Slot) {
        self.body.draft(result).needed = true;
        for index in (0..self.body.drafts.len()).rev() {
            let draft = &mut self.body.drafts[index];
            if draft.needed {
                for used in mem::take(&mut draft.uses) {
                    self.body.draft(used).needed = true;
                }
            } else if draft.costly {
                let message = format!("`{}` runs, but nothing uses its result", draft.name);
                let warning = Diagnostic::new(Code::UnusedResult, draft.span, message);
                self.report(warning.help("give it to a later step, return it, or remove it"));
            }
        }
    }
}
