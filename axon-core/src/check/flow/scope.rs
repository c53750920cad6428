//! The names that a statement can see.

use std::collections::{HashMap, HashSet};
use std::ops::Index;
use std::rc::Rc;

use super::body::Held;
use crate::check::Checker;
use crate::check::expr::Val;
use crate::check::types::Members;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::Expr;
use crate::source::Span;
use crate::syntax::ast::Name;

/// The fields that a probe asked for.
pub(in crate::check) type Keys = Rc<Members>;

/// A parameter, step, weave target, `let` or loop item.
#[derive(Clone)]
pub(in crate::check) struct Local {
    pub(super) name: String,
    pub span: Span,
    /// `None` if it is at fault.
    pub(super) held: Option<Held>,
    /// Whether it has an `.output`.
    pub is_step: bool,
    pub keys: Option<Keys>,
}

impl Local {
    pub(super) fn new(name: &Name, held: Option<Held>) -> Self {
        Self { name: name.text.clone(), span: name.span, held, is_step: false, keys: None }
    }
}

#[derive(Clone, Copy)]
pub(in crate::check) struct LocalId(usize);

/// Why a name that the flow declares cannot be seen.
#[derive(Clone, Copy)]
pub(super) enum Hidden {
    NotYetMade,
    InBranch,
    TypesDiffer,
    InSibling,
    LoopItem,
}

#[derive(Default)]
pub(in crate::check) struct Scope {
    /// Each with the local of that name that it stands in front of.
    locals: Vec<(Local, Option<LocalId>)>,
    by_name: HashMap<String, LocalId>,
    hidden: HashMap<String, (Hidden, Span)>,
    /// The paths that are known not to be null, in the order learnt.
    learnt: Vec<String>,
    present: HashSet<String>,
    /// Whether names may be missing.
    pub broken: bool,
}

/// A point to come back to.
#[derive(Clone, Copy)]
pub(in crate::check) struct Mark(usize, usize);

impl Index<LocalId> for Scope {
    type Output = Local;

    fn index(&self, id: LocalId) -> &Local {
        &self.locals[id.0].0
    }
}

impl Scope {
    pub fn lookup(&self, name: &str) -> Option<LocalId> {
        self.by_name.get(name).copied()
    }

    pub fn visible(&self) -> impl Iterator<Item = &str> {
        self.locals.iter().rev().map(|(local, _)| local.name.as_str())
    }

    /// Adds a local, in front of any of that name.
    pub(super) fn push(&mut self, local: Local) {
        let behind = self.by_name.insert(local.name.clone(), LocalId(self.locals.len()));
        self.locals.push((local, behind));
    }

    pub fn open(&self) -> Mark {
        Mark(self.locals.len(), self.learnt.len())
    }

    /// Forgets all since the mark, and gives the names that were new, in order.
    pub fn close(&mut self, mark: Mark) -> Vec<Local> {
        self.learnt.drain(mark.1..).for_each(|place| _ = self.present.remove(&place));
        let mut new = Vec::new();
        for (local, behind) in self.locals.drain(mark.0..).rev() {
            match behind {
                Some(behind) => _ = self.by_name.insert(local.name, behind),
                None => {
                    self.by_name.remove(&local.name);
                    new.push(local);
                }
            }
        }
        new.reverse();
        new
    }

    pub fn assume_present(&mut self, place: String) {
        if self.present.insert(place.clone()) {
            self.learnt.push(place);
        }
    }

    pub fn is_present(&self, place: &str) -> bool {
        self.present.contains(place)
    }

    pub(super) fn hide(&mut self, name: &str, span: Span, why: Hidden) {
        self.hidden.insert(name.to_owned(), (why, span));
    }

    pub fn why_hidden(&self, name: &Name) -> Option<Diagnostic> {
        let &(why, declared) = self.hidden.get(&name.text)?;
        let (fault, help) = match why {
            Hidden::NotYetMade => {
                ("is not made yet", "a statement reads only what comes before it")
            }
            Hidden::InBranch => {
                ("is made only in a branch", "read it in that branch, or make it in every branch")
            }
            Hidden::TypesDiffer => {
                ("has a different type in each branch", "give it one type in all of them")
            }
            Hidden::InSibling => {
                ("is made in another branch of this `par`", "read it after the `par`")
            }
            Hidden::LoopItem => ("is the item of a loop that has ended", "read the list"),
        };
        let error = Diagnostic::new(Code::NotInScope, name.span, format!("`{name}` {fault}"));
        Some(error.label(declared, "declared here").help(help))
    }
}

impl Checker<'_> {
    /// Gives a value a name that is not yet taken.
    pub(super) fn bind(&mut self, local: Local) {
        if let Some(first) = self.body.scope.lookup(&local.name) {
            let first = self.body.scope[first].span;
            self.report_duplicate(&local.name, first, local.span);
            return self.body.scope.push(Local { held: None, ..local });
        }
        if let Some(held) = local.held {
            self.note_value(local.span, Some(local.span), held.as_val(local.span));
        }
        self.body.scope.push(local);
    }

    pub(in crate::check) fn read_named(&mut self, id: LocalId, span: Span) -> Option<Val> {
        let Local { held, span: declared, .. } = self.body.scope[id];
        let held = held?;
        let value = match self.body.subject.and_then(|subject| subject.node) {
            Some(gated) if held.slot == gated => {
                Val { expr: self.emit(Expr::Subject), ..held.as_val(span) }
            }
            Some(gated) if held.slot > gated => {
                let message =
                    format!("`{}` is made after the value under test", self.text_at(span));
                let help = "a gate's rule reads the value, `confidence`, and what came before it";
                return self.refuse(Diagnostic::new(Code::BadGate, span, message).help(help));
            }
            _ => self.read_held(held, span),
        };
        self.note_value(span, Some(declared), value);
        Some(value)
    }
}
