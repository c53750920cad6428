//! The types that every program has. Each enters the IR when it is first used.

use super::{Member, Members, Wrapper};
use crate::check::Checker;
use crate::ir::{TextKind, TypeId, TypeKind};
use crate::outline::TypeOrigin;

/// The names that no program may redeclare.
pub(in crate::check) const EPISTEMIC: &[&str] =
    &["FactualClaim", "Opinion", "Speculation", "Uncertainty", "CitedFact", "Uncertain"];

const UNIT: TypeKind = TypeKind::Float(Some((0.0, 1.0)));

const SIMPLE: &[(&str, TypeKind)] = &[
    ("String", TypeKind::Text(TextKind::String)),
    ("Integer", TypeKind::Integer(None)),
    ("Float", TypeKind::Float(None)),
    ("Boolean", TypeKind::Boolean),
    ("Duration", TypeKind::Duration),
    ("Document", TypeKind::Text(TextKind::Document)),
    ("Chunk", TypeKind::Text(TextKind::Chunk)),
    ("Summary", TypeKind::Text(TextKind::Summary)),
    ("Translation", TypeKind::Text(TextKind::Translation)),
    ("ReasoningChain", TypeKind::Text(TextKind::ReasoningChain)),
    ("FactualClaim", TypeKind::Text(TextKind::FactualClaim)),
    ("Opinion", TypeKind::Text(TextKind::Opinion)),
    ("Speculation", TypeKind::Text(TextKind::Speculation)),
    ("Uncertainty", TypeKind::Text(TextKind::Uncertainty)),
    ("CitedFact", TypeKind::CitedFact),
    ("Conversation", TypeKind::Conversation),
    ("EntityMap", TypeKind::EntityMap),
    ("RiskScore", UNIT),
    ("ConfidenceScore", UNIT),
    ("SentimentScore", TypeKind::Float(Some((-1.0, 1.0)))),
];

type Record = &'static [(&'static str, Option<Wrapper>, &'static str)];

const RECORDS: &[(&str, Record)] = &[
    (
        "StructuredReport",
        &[
            ("title", Some(Wrapper::Optional), "String"),
            ("summary", None, "Summary"),
            ("findings", Some(Wrapper::List), "FactualClaim"),
            ("risks", Some(Wrapper::List), "ReportRisk"),
            ("recommendations", Some(Wrapper::List), "Opinion"),
        ],
    ),
    ("ReportRisk", &[("description", None, "String"), ("score", None, "RiskScore")]),
    (
        "RankedClaim",
        &[
            ("claim", None, "String"),
            ("score", None, "Float"),
            ("sources", Some(Wrapper::List), "String"),
        ],
    ),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    SIMPLE.iter().map(|(name, _)| *name).chain(RECORDS.iter().map(|(name, _)| *name))
}

impl Checker<'_> {
    /// The built-in type of this name, which is one of [`names`].
    pub(in crate::check) fn builtin(&mut self, name: &'static str) -> TypeId {
        if let Some(known) = self.types.builtin.get(name) {
            return *known;
        }
        let mut members = Members::default();
        let record = RECORDS.iter().filter(|(known, _)| *known == name);
        for &(field, wrapper, inner) in record.flat_map(|(_, fields)| *fields) {
            let inner = self.builtin(inner);
            let ty = Some(wrapper.map_or(inner, |wrapper| self.wrapped(wrapper, inner)));
            members.add(Member::unwritten(field, ty));
        }
        let kind = match SIMPLE.iter().find(|(known, _)| *known == name) {
            Some((_, kind)) => kind.clone(),
            None => TypeKind::Record(self.lower_members(&members)),
        };
        let id = self.add_type(name, "", kind, TypeOrigin::BuiltIn);
        self.types.info[id.0 as usize].members = members.into();
        self.types.builtin.insert(name, id);
        id
    }

    pub(in crate::check) fn string(&mut self) -> TypeId {
        self.builtin("String")
    }

    pub(in crate::check) fn list_of(&mut self, builtin: &'static str) -> TypeId {
        let item = self.builtin(builtin);
        self.wrapped(Wrapper::List, item)
    }
}
