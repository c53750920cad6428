//! Standing: how a value came about, and what it may therefore become.

use std::collections::{HashMap, HashSet};

use super::Checker;
use super::expr::Val;
use super::types::Parts;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{MemoryId, Standing, TextKind, TypeId, TypeKind};
use crate::source::Span;

/// What gave a value its type.
#[derive(Clone, Copy)]
pub(super) struct Maker {
    /// Such as `step` or `parameter`.
    pub noun: &'static str,
    /// Its name.
    pub span: Span,
}

/// Where a standing other than plain began.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub standing: Standing,
    /// The name of the type that gave it.
    label: &'static str,
    pub maker: Maker,
}

/// A standing with its story; `None` is plain.
pub(super) type Taint = Option<Origin>;

pub(super) fn level(taint: Taint) -> Standing {
    taint.map_or(Standing::Plain, |origin| origin.standing)
}

/// The first of the worst.
pub(super) fn worst(taints: impl IntoIterator<Item = Taint>) -> Taint {
    taints.into_iter().fold(None, |a, b| if level(b) > level(a) { b } else { a })
}

/// The worst that each memory is given anywhere in the program, which is what a recall assumes.
///
/// A `remember` may follow the `recall` that it affects, so the program is checked again until
/// nothing changes. After a few rounds every memory takes the worst of all, to bound the cost.
#[derive(Clone, Default)]
pub(super) struct Memories {
    stored: HashMap<MemoryId, Taint>,
    recalled: HashSet<MemoryId>,
    stale: bool,
    rounds: usize,
}

impl Memories {
    const EXACT_ROUNDS: usize = 6;

    pub fn store(&mut self, memory: MemoryId, taint: Taint) {
        let stored = self.stored.entry(memory).or_default();
        if level(taint) > level(*stored) {
            *stored = taint;
            self.stale |= self.recalled.contains(&memory);
        }
    }

    pub fn recall(&mut self, memory: MemoryId) -> Taint {
        self.recalled.insert(memory);
        self.stored.get(&memory).copied().flatten()
    }

    pub fn for_another_round(&self) -> Option<Self> {
        let mut stored = self.stale.then(|| self.stored.clone())?;
        if self.rounds >= Self::EXACT_ROUNDS {
            let key = |origin: &Origin| (origin.standing, origin.maker.span);
            let all = stored.values().copied().flatten().max_by_key(key);
            stored.values_mut().for_each(|taint| *taint = worst([*taint, all]));
        }
        Some(Self { stored, rounds: self.rounds + 1, ..Self::default() })
    }
}

const LABELS: [(Parts, Standing, &str); 4] = [
    (Parts::UNCERTAINTY, Standing::Uncertain, "Uncertainty"),
    (Parts::UNCERTAIN, Standing::Uncertain, "Uncertain"),
    (Parts::OPINION, Standing::Subjective, "Opinion"),
    (Parts::SPECULATION, Standing::Subjective, "Speculation"),
];

impl Checker<'_> {
    /// The worst label in a type.
    pub(super) fn label(&self, ty: TypeId, maker: Maker) -> Taint {
        let found = LABELS.iter().find(|(part, ..)| self.parts(ty).has(*part));
        found.map(|&(_, standing, label)| Origin { standing, label, maker })
    }

    /// What a value carries beside its labels. Facts carry nothing, as they rest on evidence.
    pub(super) fn carried(&self, value: Val) -> Taint {
        value.taint.filter(|_| self.parts(value.ty).has(Parts::NOT_FACT))
    }

    /// The worst standing in a value.
    pub(super) fn standing(&self, value: Val) -> Taint {
        worst([self.carried(value), self.label(value.ty, value.maker)])
    }

    pub(super) fn worst_of(&self, values: impl IntoIterator<Item = Val>) -> Taint {
        worst(values.into_iter().map(|value| self.standing(value)))
    }

    /// Whether some text in a value is plain, so that a fact may quote it.
    pub(super) fn is_evidence(&self, value: Val) -> bool {
        let parts = self.parts(value.ty);
        parts.has(Parts::FACT) || parts.has(Parts::UNLABELLED_TEXT) && value.taint.is_none()
    }

    /// The type that work on these inputs yields, when `wanted` is asked of it at `site`.
    /// `evidence` says whether its facts will be checked against plain text.
    pub(super) fn yielded(
        &mut self,
        wanted: TypeId,
        inputs: &[Taint],
        evidence: bool,
        site: Span,
    ) -> Option<TypeId> {
        let mut origins = inputs.iter().flatten().copied();
        let subjective = origins.find(|origin| origin.standing == Standing::Subjective);
        let doubted = level(worst(inputs.iter().copied())) == Standing::Uncertain;
        let name = self.type_name(wanted);
        let bare =
            matches!(self.kind(self.element(wanted)), TypeKind::Text(TextKind::FactualClaim));
        let (code, message, help) = match subjective {
            Some(origin) if bare => (
                Code::NotAFact,
                format!("`{name}` cannot be made from {}", self.story(origin)),
                "yield an `Opinion`, or give a model step a source too and yield a `CitedFact`",
            ),
            _ if doubted => return self.uncertain(wanted, site),
            Some(origin) if self.parts(wanted).has(Parts::FACT) && !evidence => (
                Code::NoEvidence,
                format!("`{name}` needs evidence, but is made from {}", self.story(origin)),
                "facts need a model step with an input to quote that is not subjective",
            ),
            _ => return Some(wanted),
        };
        self.refuse(told(Diagnostic::new(code, site, message), subjective?).help(help))
    }

    /// ``the `Opinion` of step `View` ``
    pub(super) fn story(&self, origin: Origin) -> String {
        let Origin { label, maker, .. } = origin;
        let label = if label == "Uncertain" { "`Uncertain` value" } else { &format!("`{label}`") };
        match self.text_at(maker.span) {
            name if name == maker.noun || maker.noun == "value" => {
                format!("the {label} of an earlier {}", maker.noun)
            }
            name => format!("the {label} of {} `{name}`", maker.noun),
        }
    }
}

/// Points to where a standing began.
pub(super) fn told(error: Diagnostic, origin: Origin) -> Diagnostic {
    error.label(origin.maker.span, format!("the `{}` begins here", origin.label))
}
