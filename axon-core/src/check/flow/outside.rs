//! Statements that reach outside a flow: tools and memories.

use super::body::{Held, Site};
use super::call::Argument;
use super::graph::{Access, Resource};
use crate::check::Checker;
use crate::check::standing::worst;
use crate::check::types::{Parts, Slot};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{MemoryId, Op, ToolId, TypeId, Use};
use crate::syntax::ast::{self, BlockKind, Name, Recall};

impl Checker<'_> {
    pub(super) fn tool_access(&self, tools: &[ToolId]) -> Access {
        match tools {
            [] => Access::None,
            _ if tools.iter().all(|tool| self.program[*tool].read_only) => {
                Access::Reads(Resource::Tools)
            }
            _ => Access::Changes(Resource::Tools),
        }
    }

    /// Calls a tool. One that declares no `output_type` is decoded as `wanted`.
    pub(super) fn use_tool<'e>(
        &mut self,
        site: Site,
        name: &Name,
        args: impl IntoIterator<Item = impl Into<Argument<'e>>>,
        wanted: Option<TypeId>,
    ) -> Option<Held> {
        let tool = self.resolve_tool(name)?;
        let signature = self.declared.tools[tool.0 as usize].clone();
        let args: Vec<Argument> = args.into_iter().map(Into::into).collect();
        let args = match (&signature.params, &args[..]) {
            (Some(params), _) => self.arguments(name, params, &args)?,
            (None, [_, extra, ..]) => {
                let message = format!("the tool `{name}` takes one text");
                let error = Diagnostic::new(Code::Arguments, extra.value.span, message);
                return self.refuse(error.help("declare its `parameters: { name: Type }`"));
            }
            (None, _) => {
                let slot = Slot { ty: self.string(), role: "the tool", name: &name.text };
                self.each(&args, |c, arg| c.expr_in(arg.value, slot))?
            }
        };
        let ty = signature.output.unwrap_or_else(|| wanted.or_else(|| Some(self.string())))?;
        if self.parts(ty).has(Parts::CITED) {
            let message = format!("the tool `{name}` cannot yield `{}`", self.type_name(ty));
            let error = Diagnostic::new(Code::NoEvidence, site.span(), message);
            return self
                .refuse(error.help("to quote its result, give that to a step with an `ask`"));
        }
        let taints: Vec<_> = args.iter().map(|arg| self.standing(*arg)).collect();
        let ty = self.yielded(ty, &taints, false, site.span())?;
        let op = Op::Use(Use { tool, args: args.iter().map(|arg| arg.expr).collect() });
        Some(self.add_node(site, op, ty, worst(taints), self.tool_access(&[tool])))
    }

    pub(super) fn remember(&mut self, value: &ast::Expr, memory: &Name) -> Option<Held> {
        let (value, id) = (self.expr(value, None), self.resolve_block(memory, BlockKind::Memory));
        let (value, id) = (value?, MemoryId(id?));
        let taint = self.standing(value);
        self.memories.store(id, taint);
        let site = Site::new(&memory.text, "memory", memory.span);
        let access = Access::Changes(Resource::Memory(id));
        Some(self.add_node(site, Op::Remember(id, value.expr), value.ty, taint, access))
    }

    pub(super) fn recall(&mut self, site: Site, recall: &Recall) -> Option<Held> {
        let query = self.expr(&recall.query, None);
        let id = self.resolve_block(&recall.memory, BlockKind::Memory).map(MemoryId);
        let held = query.zip(id).map(|(query, id)| {
            let (ty, taint) = (self.list_of("Chunk"), self.memories.recall(id));
            self.add_node(
                site,
                Op::Recall(id, query.expr),
                ty,
                taint,
                Access::Reads(Resource::Memory(id)),
            )
        });
        self.body.trails.cases.set(held);
        held
    }
}
