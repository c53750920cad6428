//! What only the syntax tree knows about a token, since keywords and commas are optional clues.

use std::collections::HashSet;

use crate::source::Span;
use crate::syntax::ast::*;

/// A fact about the token that starts at some byte.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mark {
    /// It starts a declaration, statement, field or the like.
    Item,
    /// It starts the one statement after `->` or `else`.
    Inner,
    /// It starts a modifier of a flow or a `run`.
    Modifier,
    /// It opens a block of statements.
    Block,
    /// It opens a block that never shares a line with its statements.
    Tall,
    /// It starts a value, so it does not cling to what is before it: `[` and `::`.
    Value,
    /// It may be a `-` that is a sign.
    Sign,
    /// It is the name of a type with `<…>`.
    Generic,
    /// It is the first name in an import's braces.
    Imported,
    /// It is the name after `mod`.
    Module,
}

#[derive(Default)]
pub struct Marks(HashSet<(u32, Mark)>);

impl Marks {
    pub fn of(file: &File) -> Self {
        let mut marks = Self::default();
        file.module.iter().for_each(|name| marks.add(name.span, Mark::Module));
        file.declarations.iter().for_each(|declaration| marks.declaration(declaration));
        marks
    }

    pub fn has(&self, token: Span, mark: Mark) -> bool {
        self.0.contains(&(token.start, mark))
    }

    fn add(&mut self, span: Span, mark: Mark) {
        self.0.insert((span.start, mark));
    }

    fn declaration(&mut self, declaration: &Declaration) {
        self.add(declaration.span, Mark::Item);
        match &declaration.kind {
            DeclarationKind::Import(import) => {
                let names = import.names.as_deref().unwrap_or_default();
                names.iter().take(1).for_each(|name| self.add(name.span, Mark::Imported));
                names.iter().for_each(|name| self.add(name.span, Mark::Item));
                import.from.iter().for_each(|path| self.add(path.span, Mark::Value));
            }
            DeclarationKind::Block(_, _, fields) => self.fields(fields, Mark::Item),
            DeclarationKind::Type(ty) => self.type_declaration(ty),
            DeclarationKind::Flow(flow) => {
                self.params(&flow.params);
                flow.output.iter().for_each(|ty| self.ty(ty));
                self.fields(&flow.modifiers, Mark::Modifier);
                self.add(flow.body.span, Mark::Tall);
                self.block(&flow.body);
            }
            DeclarationKind::Run(run) => {
                self.args(&run.args);
                self.fields(&run.modifiers, Mark::Modifier);
            }
            DeclarationKind::Error(_) => {}
        }
    }

    fn type_declaration(&mut self, declaration: &TypeDeclaration) {
        match &declaration.shape {
            Shape::Text => {}
            Shape::Range(low, high) => self.exprs([low, high]),
            Shape::Record(fields) => self.params(fields),
            Shape::Enum(variants) => {
                variants.iter().for_each(|v| self.add(v.name.span, Mark::Item))
            }
            Shape::Extern(path) => self.add(path.span, Mark::Value),
        }
        for rule in &declaration.rules {
            match rule {
                Rule::Condition(condition) => self.expr(condition),
                Rule::Native(path) => self.add(path.span, Mark::Value),
                Rule::Sentence(_) => {}
            }
        }
    }

    fn params(&mut self, params: &[Param]) {
        for param in params {
            self.add(param.span, Mark::Item);
            self.ty(&param.ty);
        }
    }

    fn ty(&mut self, ty: &Type) {
        match &ty.kind {
            TypeKind::Named(name, args) if !args.is_empty() => {
                self.add(name.span, Mark::Generic);
                args.iter().for_each(|arg| self.ty(arg));
            }
            TypeKind::Optional(inner) => self.ty(inner),
            TypeKind::Named(..) | TypeKind::Error => {}
        }
    }

    fn fields(&mut self, fields: &Fields, mark: Mark) {
        for field in &fields.items {
            self.add(field.span, mark);
            match &field.value {
                Value::Expr(value) => self.expr(value),
                Value::Type(ty) => self.ty(ty),
                Value::Params(params, _) => self.params(params),
            }
        }
    }

    fn block(&mut self, block: &Block) {
        let braced = block.statements.first().is_none_or(|first| first.span != block.span);
        if braced {
            self.add(block.span, Mark::Block);
        }
        if block.statements.len() > 1 {
            self.add(block.span, Mark::Tall);
        }
        for statement in &block.statements {
            self.add(statement.span, if braced { Mark::Item } else { Mark::Inner });
            self.statement(&statement.kind);
        }
    }

    fn statement(&mut self, statement: &StatementKind) {
        match statement {
            StatementKind::Step(step) => {
                self.fields(&step.fields, Mark::Item);
                self.rules(&step.rules);
                for clause in &step.clauses {
                    self.add(clause.span, Mark::Item);
                    self.clause(&clause.kind);
                }
            }
            StatementKind::Clause(clause) => self.clause(&clause.kind),
            StatementKind::Let(_, ty, bound) => {
                ty.iter().for_each(|ty| self.ty(ty));
                match bound {
                    Bound::Expr(value) | Bound::Recall(Recall { query: value, .. }) => {
                        self.expr(value);
                    }
                    Bound::Use(call) => self.args(&call.args),
                }
            }
            StatementKind::Return(value) | StatementKind::Remember(value, _) => self.expr(value),
            StatementKind::If(condition, then, otherwise) => {
                self.expr(condition);
                [then].into_iter().chain(otherwise).for_each(|arm| self.block(arm));
            }
            StatementKind::Match(value, arms) => {
                self.expr(value);
                for arm in arms {
                    arm.patterns.iter().take(1).for_each(|first| self.add(first.span, Mark::Item));
                    self.block(&arm.body);
                }
            }
            StatementKind::For(_, list, body) => {
                self.expr(list);
                self.block(body);
            }
            StatementKind::Par(body) => self.block(body),
            StatementKind::Error(_) => {}
        }
    }

    fn clause(&mut self, clause: &ClauseKind) {
        match clause {
            ClauseKind::Probe(value, fields) => self.exprs([value, fields]),
            ClauseKind::Reason(reason) => {
                reason.fields.iter().for_each(|fields| self.fields(fields, Mark::Item));
            }
            ClauseKind::Validate(value, ty, rules) => {
                self.expr(value);
                self.ty(ty);
                self.rules(rules);
            }
            ClauseKind::Refine(fields) => self.fields(fields, Mark::Item),
            ClauseKind::Weave(weave) => {
                self.exprs(&weave.sources);
                self.fields(&weave.fields, Mark::Item);
            }
            ClauseKind::Use(call) => self.args(&call.args),
            ClauseKind::Recall(recall) => self.expr(&recall.query),
        }
    }

    fn rules(&mut self, rules: &[GateRule]) {
        for rule in rules {
            self.add(rule.span, Mark::Item);
            self.exprs([&rule.condition, &rule.action]);
        }
    }

    fn args(&mut self, args: &[Arg]) {
        for arg in args {
            arg.name.iter().for_each(|name| self.add(name.span, Mark::Item));
            self.expr(&arg.value);
        }
    }

    fn exprs<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Integer(_) | ExprKind::Float(_) | ExprKind::Duration(_) => {
                self.add(expr.span, Mark::Sign);
            }
            ExprKind::Negate(inner) => {
                self.add(expr.span, Mark::Sign);
                self.expr(inner);
            }
            ExprKind::List(items) => {
                self.add(expr.span, Mark::Value);
                self.exprs(items);
            }
            ExprKind::Record(_, fields) => {
                for (name, value) in fields {
                    self.add(name.span, Mark::Item);
                    self.expr(value);
                }
            }
            ExprKind::Method(value, _, args) => {
                self.expr(value);
                self.args(args);
            }
            ExprKind::Call(_, args) => self.args(args),
            ExprKind::Field(inner, _) | ExprKind::Action(_, inner) | ExprKind::Not(inner) => {
                self.expr(inner);
            }
            ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) => {
                self.exprs([&**left, right]);
            }
            ExprKind::Null
            | ExprKind::Boolean(_)
            | ExprKind::Text(_)
            | ExprKind::Name(_)
            | ExprKind::Error => {}
        }
    }
}
