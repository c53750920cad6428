//! What can be told from a flow's statements without checking them.

use crate::check::expr::root;
use crate::ir::{Strategy, Word};
use crate::syntax::ast::{
    Block, ClauseKind, Expr, ExprKind, Name, Statement, StatementKind, Step, Value,
};

fn blocks(statement: &Statement) -> Vec<&Block> {
    match &statement.kind {
        StatementKind::If(_, then, otherwise) => [then].into_iter().chain(otherwise).collect(),
        StatementKind::Match(_, arms) => arms.iter().map(|arm| &arm.body).collect(),
        StatementKind::For(_, _, body) | StatementKind::Par(body) => vec![body],
        _ => Vec::new(),
    }
}

/// Visits every statement, with how many blocks are around it.
pub(super) fn walk<'a>(
    block: &'a Block,
    depth: usize,
    visit: &mut impl FnMut(&'a Statement, usize),
) {
    for statement in &block.statements {
        visit(statement, depth);
        blocks(statement).into_iter().for_each(|inner| walk(inner, depth + 1, visit));
    }
}

/// The name that a statement gives its value.
pub(super) fn bound_name(statement: &Statement) -> Option<&Name> {
    match &statement.kind {
        StatementKind::Step(Step { name, .. }) | StatementKind::Let(name, ..) => Some(name),
        StatementKind::Clause(clause) => match &clause.kind {
            ClauseKind::Reason(reason) => {
                let word =
                    reason.word.as_ref().filter(|word| Strategy::from_word(&word.text).is_none());
                word.filter(|_| reason.fields.is_some()).or(reason.about.as_ref())
            }
            ClauseKind::Weave(weave) => weave.target.as_ref().or_else(|| {
                match &weave.fields.items.iter().find(|field| field.name.text == "target")?.value {
                    Value::Expr(target) => target.word(),
                    _ => None,
                }
            }),
            _ => None,
        },
        _ => None,
    }
}

/// The name in `apply: Name` or `apply: Name(…)`.
pub(super) fn callee(target: &Expr) -> Option<&Name> {
    match &target.kind {
        ExprKind::Name(name) | ExprKind::Call(name, _) => Some(name),
        _ => None,
    }
}

pub(super) fn applied(step: &Step) -> Option<&Name> {
    match &step.fields.items.iter().find(|field| field.name.text == "apply")?.value {
        Value::Expr(target) => callee(target),
        _ => None,
    }
}

/// Whether a statement may decide what its flow yields.
pub(super) fn makes_value(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::Remember(..) => false,
        StatementKind::Clause(clause) => {
            !matches!(clause.kind, ClauseKind::Refine(_) | ClauseKind::Validate(..))
        }
        StatementKind::If(..)
        | StatementKind::Match(..)
        | StatementKind::For(..)
        | StatementKind::Par(_) => {
            blocks(statement).iter().any(|block| block.statements.iter().any(makes_value))
        }
        _ => true,
    }
}

/// Whether the second statement returns just what the first made.
pub(super) fn returns_it(statement: &Statement, next: &Statement) -> bool {
    let StatementKind::Return(value) = &next.kind else { return false };
    let whole = match &value.kind {
        ExprKind::Field(of, field) => field.text == "output" && of.word().is_some(),
        _ => value.word().is_some(),
    };
    whole && bound_name(statement).zip(root(value)).is_some_and(|(a, b)| a.text == b.text)
}
