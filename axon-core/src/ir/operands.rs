//! What each part of the IR refers to.

use super::{Expr, ExprId, Gate, Op, Piece, TypeId, TypeKind};

impl TypeKind {
    /// The types directly inside it.
    pub fn inner(&self) -> Vec<TypeId> {
        match self {
            Self::List(inner) | Self::Optional(inner) | Self::Uncertain(inner) => vec![*inner],
            Self::Record(fields) => fields.iter().map(|field| field.ty).collect(),
            _ => Vec::new(),
        }
    }
}

impl Expr {
    /// The expressions directly inside it.
    pub fn operands(&self) -> Vec<ExprId> {
        match self {
            Self::Null
            | Self::Boolean(_)
            | Self::Integer(_)
            | Self::Float(_)
            | Self::Duration(_)
            | Self::Text(_)
            | Self::Variant(_)
            | Self::Slot(_)
            | Self::Subject
            | Self::Confidence => Vec::new(),
            Self::Template(parts) | Self::List(parts) => parts.to_vec(),
            Self::Record(fields) => fields.iter().map(|(_, value)| *value).collect(),
            Self::Field(of, _) | Self::Not(of) | Self::Negate(of) | Self::Convert(of, _) => {
                vec![*of]
            }
            Self::Index(a, b) | Self::Binary(_, a, b) => vec![*a, *b],
            Self::Method(_, of, args) => [&[*of], &args[..]].concat(),
            Self::Choose(test, then, otherwise) => vec![*test, *then, *otherwise],
        }
    }
}

impl Op {
    /// The expressions that it evaluates.
    pub fn operands(&self) -> Vec<ExprId> {
        match self {
            Self::Compute(value) | Self::Remember(_, value) | Self::Recall(_, value) => {
                vec![*value]
            }
            Self::Ask(ask) => {
                let inserted = ask.question.iter().filter_map(|piece| match piece {
                    Piece::Insert(input) => Some(input),
                    Piece::Literal(_) => None,
                });
                ask.inputs.iter().chain(inserted).map(|input| input.value).collect()
            }
            Self::Apply(apply) => apply.args.to_vec(),
            Self::Loop(each) => vec![each.items],
            Self::Use(call) => call.args.to_vec(),
        }
    }
}

impl Gate {
    /// The expressions that it evaluates.
    pub fn operands(&self) -> Vec<ExprId> {
        [self.value].into_iter().chain(self.rules.iter().map(|rule| rule.when.test)).collect()
    }
}
