//! A type's bounds and `where` rules, at every depth of a value.

use axon_core::eval::{Violation, for_each_rule, violations};
use axon_core::ir::{Rule, TypeId, TypeKind};
use axon_core::value::Value;

use crate::program::Module;

#[derive(Default)]
pub(crate) struct Findings {
    /// What code found wrong.
    pub violations: Vec<Violation>,
    /// What is left for a judge.
    pub sentences: Vec<Sentence>,
}

/// A sentence rule, and the part of a value that it is about.
pub(crate) struct Sentence {
    pub rule: String,
    pub subject: Value,
    pub path: String,
}

pub(crate) fn check(module: &Module, value: &Value, ty: TypeId) -> Findings {
    let program = &module.ir;
    let mut found = Findings { violations: violations(program, value, ty), sentences: Vec::new() };
    // A Rust rule takes the Rust type, which no value out of bounds can have.
    if !found.violations.is_empty() || !module.has_rules() {
        return found;
    }
    for_each_rule(program, value, ty, |value, ty, path| {
        if matches!(program[ty].kind, TypeKind::Extern(_))
            && let Err(why) = module.check_native(ty, None, value)
        {
            return found.violations.push(Violation::new(path, why));
        }
        for rule in program[ty].rules.iter() {
            match rule {
                Rule::Native(function) => {
                    let broken = module.check_native(ty, Some(function), value).err();
                    found.violations.extend(broken.map(|why| Violation::new(&path, why)));
                }
                Rule::Sentence(rule) => found.sentences.push(Sentence {
                    rule: rule.to_string(),
                    subject: value.clone(),
                    path: path.clone(),
                }),
                Rule::Condition(_) => {}
            }
        }
    });
    found
}
