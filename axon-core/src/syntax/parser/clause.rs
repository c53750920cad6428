//! Steps, and the clauses that stand in a step or alone in a flow.

use super::keywords::CLAUSES;
use super::recovery::{Bracket, Group};
use super::{Parse, Parser};
use crate::syntax::TokenKind;
use crate::syntax::ast::{
    Arg, Clause, ClauseKind, Expr, ExprKind, Fields, GateRule, Name, Reason, Recall, Step, Use,
    Value, Weave,
};

const STEP: Group = Group {
    bracket: Bracket::Curly,
    commas: false,
    starts: |p| p.is_field(0) && p.peek(0) != "against" || p.at_clause() || p.keyword() == "if",
    outside: |p| p.at_declaration() || p.at_statement() && !p.at_clause() && p.keyword() != "if",
};
const RULES: Group = Group {
    starts: |p| p.keyword() == "if",
    outside: |p| p.keyword() != "if" && p.at_any_keyword(),
    ..STEP
};

impl Parser {
    /// What follows `step`.
    pub(super) fn step(&mut self) -> Parse<Step> {
        let name = self.name("the step's name")?;
        let persona = if self.eat("use") { Some(self.name("a persona")?) } else { None };
        let (mut items, mut clauses, mut rules) = (Vec::new(), Vec::new(), Vec::new());
        // The clause that the next rule belongs to.
        let mut gate = None;
        let broken = self.group(&STEP, |p| {
            if p.at_clause() {
                let clause = p.clause()?;
                if let ClauseKind::Validate(..) = clause.kind {
                    gate = Some(clauses.len());
                }
                clauses.push(clause);
            } else if p.keyword() == "if" {
                let rule = p.gate_rule()?;
                match gate.map(|index| &mut clauses[index].kind) {
                    Some(ClauseKind::Validate(_, _, rules)) => rules.push(rule),
                    _ => rules.push(rule),
                }
            } else {
                p.field(&mut items, CLAUSES)?;
            }
            Ok(())
        })?;
        if broken {
            // Their `validate` may be what failed.
            rules.clear();
        }
        Ok(Step { name, persona, fields: Fields { items, broken }, clauses, rules })
    }

    pub(super) fn clause(&mut self) -> Parse<Clause> {
        let word = self.word("a clause")?;
        let kind = match word.text.as_str() {
            "probe" => self.probe()?,
            "reason" => ClauseKind::Reason(self.reason()?),
            "validate" => self.validate()?,
            "refine" => ClauseKind::Refine(match self.peek(0) {
                "{" => self.fields()?,
                "(" => self.fields_in(Bracket::Round)?,
                _ => Fields::default(),
            }),
            "weave" => ClauseKind::Weave(self.weave()?),
            "use" => ClauseKind::Use(self.tool_use()?),
            _ => ClauseKind::Recall(self.recall()?),
        };
        Ok(Clause { kind, keyword: word.span, span: self.since(word.span) })
    }

    fn probe(&mut self) -> Parse<ClauseKind> {
        if self.peek(0) == "for" && self.peek(1) == "[" {
            return Err(self.missing("what to probe"));
        }
        let value = self.expr()?;
        self.expect("for")?;
        Ok(ClauseKind::Probe(value, self.list()?))
    }

    fn optional_fields(&mut self) -> Parse<Option<Fields>> {
        (self.peek(0) == "{").then(|| self.fields()).transpose()
    }

    fn reason(&mut self) -> Parse<Reason> {
        let named = self.is_word(0) && !self.at_any_keyword() && self.keyword() != "about";
        let word = named.then(|| self.word("a strategy")).transpose()?;
        let about = self.eat_keyword("about").then(|| self.topic()).transpose()?;
        let fields = self.optional_fields()?;
        if word.is_none() && about.is_none() && fields.is_none() {
            return Err(self.missing("a strategy or `{`"));
        }
        Ok(Reason { word, about, fields })
    }

    fn topic(&mut self) -> Parse<Name> {
        match &self.token(0).kind {
            TokenKind::Text(text) => match text.literal().map(str::to_owned) {
                Some(text) => Ok(Name { text, span: self.bump() }),
                None => Err(self.expected("a topic with no interpolation")),
            },
            _ => self.name("a topic"),
        }
    }

    fn validate(&mut self) -> Parse<ClauseKind> {
        let value = self.before_block(Self::expr)?;
        self.expect("against")?;
        self.eat(":");
        let (ty, mut rules) = (self.ty()?, Vec::new());
        if self.peek(0) == "{" {
            self.group(&RULES, |p| p.gate_rule().map(|rule| rules.push(rule)))?;
        }
        Ok(ClauseKind::Validate(value, ty, rules))
    }

    fn gate_rule(&mut self) -> Parse<GateRule> {
        let start = self.span();
        self.expect("if")?;
        let condition = self.subject()?;
        if !self.eat_arrow() {
            let error = self.unexpected("`->`").help("a rule is written `if condition -> action`");
            return Err(self.report(error));
        }
        if self.at_next_item() && !self.is_field(0) {
            let help = "in a step, `if` is a gate's rule; to branch, put the `if` around the step";
            return Err(self.report(self.unexpected("an action").help(help)));
        }
        let mut action = self.before_block(Self::action)?;
        if let Some(verb) = action.word().cloned()
            && self.peek(0) == "{"
        {
            let args = self.fields().map(field_args)?;
            let kind = args.map_or(ExprKind::Error, |args| ExprKind::Call(verb, args));
            action = Expr { kind, span: self.since(action.span) };
        }
        Ok(GateRule { condition, action, span: self.since(start) })
    }

    fn weave(&mut self) -> Parse<Weave> {
        if !matches!(self.peek(0), "[" | "{") {
            return Err(self.expected("`[` or `{`"));
        }
        let sources = (self.peek(0) == "[").then(|| self.list()).transpose()?;
        let target = self.eat_keyword("into").then(|| self.name("a name")).transpose()?;
        Ok(Weave { sources, target, fields: self.optional_fields()?.unwrap_or_default() })
    }

    /// What follows `use`.
    pub(super) fn tool_use(&mut self) -> Parse<Use> {
        let tool = self.name("the name of a tool")?;
        let args = if self.peek(0) == "(" {
            self.args()?
        } else if self.eat_keyword("on") {
            vec![Arg { name: None, value: self.expr()? }]
        } else {
            Vec::new()
        };
        Ok(Use { tool, args })
    }

    /// What follows `recall`.
    pub(super) fn recall(&mut self) -> Parse<Recall> {
        let query = self.expr()?;
        self.offer("from")?;
        if !self.eat("from") {
            return Err(self.missing("`from` and a memory"));
        }
        Ok(Recall { query, memory: self.name("the name of a memory")? })
    }
}

/// Fields as named arguments, unless one is at fault. A type stands as the word that it spells.
fn field_args(fields: Fields) -> Option<Vec<Arg>> {
    let args = fields.items.into_iter().map(|field| {
        let span = field.value.span();
        let text = match field.value {
            Value::Expr(value) => return Arg { name: Some(field.name), value },
            Value::Type(ty) => ty.to_string(),
            Value::Params(..) => "{…}".to_owned(),
        };
        let value = Expr { kind: ExprKind::Name(Name { text, span }), span };
        Arg { name: Some(field.name), value }
    });
    (!fields.broken).then(|| args.collect())
}
