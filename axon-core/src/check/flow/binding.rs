//! Who runs a flow and under what rules: headers, `run` statements and defaults.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::call::Argument;
use crate::check::expr::{Val, root};
use crate::check::fields::{Entries, switch};
use crate::check::names::{Item, Symbol};
use crate::check::types::Member;
use crate::check::{Checker, MAX_CANDIDATES, ROOT};
use crate::diagnostic::edit_distance;
use crate::ir::{
    AnchorId, Binding, ContextId, Effort, Expr, FlowId, OnFailure, PersonaId, Run, RunArg, TypeId,
    TypeKind,
};
use crate::source::{FileId, Span};
use crate::syntax::ast::{self, BlockKind, DeclarationKind, ExprKind, Field, Fields};

const FIELDS: &[&str] = &["as", "within", "constrained_by", "effort", "on_failure"];

/// A binding as it is written.
#[derive(Clone, Default)]
pub(super) struct Modifiers {
    persona: Option<PersonaId>,
    context: Option<ContextId>,
    /// In any order, and perhaps with repeats.
    anchors: Option<Vec<AnchorId>>,
    effort: Option<Effort>,
    on_failure: Option<OnFailure>,
}

impl Modifiers {
    /// These, with the others in their gaps and the anchors of both.
    fn over(self, other: &Self) -> Self {
        Self {
            persona: self.persona.or(other.persona),
            context: self.context.or(other.context),
            anchors: match (self.anchors, &other.anchors) {
                (Some(own), Some(more)) => Some([&own[..], more].concat()),
                (own, more) => own.or_else(|| more.clone()),
            },
            effort: self.effort.or(other.effort),
            on_failure: self.on_failure.or_else(|| other.on_failure.clone()),
        }
    }
}

/// The blocks of one kind that a file can see.
type Visible = Rc<Vec<(u32, Symbol)>>;

#[derive(Default)]
pub(super) struct Defaults {
    /// The declarations of the personas that steps `use`.
    pub step_personas: HashSet<Span>,
    visible: HashMap<(FileId, BlockKind), Visible>,
}

impl<'a> Checker<'a> {
    pub(super) fn modifiers(
        &mut self,
        owner: &str,
        fields: &'a Fields,
        output: Option<TypeId>,
        more: &[&str],
    ) -> (Modifiers, Entries<'a>) {
        let fields = self.entries(owner, fields, &[FIELDS, more].concat());
        let anchors = fields.get("constrained_by").map(|field| {
            let names = self.names_in(Some(field)).into_iter();
            names
                .filter_map(|name| self.resolve_block(name, BlockKind::Anchor))
                .map(AnchorId)
                .collect()
        });
        let modifiers = Modifiers {
            persona: self.block_in(fields.get("as"), BlockKind::Persona).map(PersonaId),
            context: self.block_in(fields.get("within"), BlockKind::Context).map(ContextId),
            anchors,
            effort: self.word(fields.get("effort")),
            on_failure: self.on_failure(fields.get("on_failure"), output),
        };
        (modifiers, fields)
    }

    fn block_in(&mut self, field: Option<&Field>, kind: BlockKind) -> Option<u32> {
        let name = self.name(field)?;
        self.resolve_block(name, kind)
    }

    fn visible(&mut self, file: FileId, kind: BlockKind) -> Visible {
        let Defaults { step_personas, visible } = &mut self.flows.defaults;
        let find = || {
            let blocks = self.names.in_file(file).filter_map(|(_, symbol)| match symbol.item {
                Item::Block(found, index) if found == kind => Some((index, symbol)),
                _ => None,
            });
            Rc::new(
                blocks.filter(|(_, symbol)| !step_personas.contains(&symbol.definition)).collect(),
            )
        };
        visible.entry((file, kind)).or_insert_with(find).clone()
    }

    /// The only block of a kind in a flow's own file, or else in the root file.
    fn only(&mut self, flow: FlowId, kind: BlockKind) -> Option<u32> {
        let files = [self.flows[flow].ast.name.span.file, ROOT];
        let found =
            files.map(|file| self.visible(file, kind)).into_iter().find(|all| !all.is_empty())?;
        let [(index, symbol)] = found[..] else { return None };
        self.names.mark_used(symbol);
        Some(index)
    }

    /// A binding with its anchors resolved: with no `constrained_by`, all that the flow's file and
    /// the root file can see.
    fn anchored(&mut self, flow: FlowId, modifiers: Modifiers) -> Option<Binding> {
        let Modifiers { persona, context, anchors, effort, on_failure } = modifiers;
        let span = self.flows[flow].ast.name.span;
        self.work_left?;
        let mut anchors = anchors.unwrap_or_else(|| {
            let all = [span.file, ROOT].map(|file| self.visible(file, BlockKind::Anchor));
            let all = all.iter().flat_map(|visible| visible.iter());
            all.inspect(|(_, symbol)| self.names.mark_used(*symbol))
                .map(|(id, _)| AnchorId(*id))
                .collect()
        });
        anchors.sort_unstable();
        anchors.dedup();
        self.spend(anchors.len(), span)?;
        anchors
            .iter()
            .for_each(|anchor| self.flows.anchored.entry(*anchor).or_default().push(flow));
        Some(Binding { persona, context, anchors: anchors.into(), effort, on_failure })
    }

    /// The binding of a flow that another calls, whose own persona and context fill the gaps.
    pub(super) fn called_binding(&mut self, flow: FlowId) -> Option<Binding> {
        self.anchored(flow, self.flows[flow].header.clone())
    }

    fn whole_binding(&mut self, flow: FlowId, modifiers: Modifiers) -> Option<Binding> {
        let mut binding = self.anchored(flow, modifiers)?;
        binding.persona =
            binding.persona.or_else(|| self.only(flow, BlockKind::Persona).map(PersonaId));
        binding.context =
            binding.context.or_else(|| self.only(flow, BlockKind::Context).map(ContextId));
        Some(binding)
    }

    pub(in crate::check) fn bind_flows(&mut self) {
        let mut runs: HashMap<FlowId, Vec<Modifiers>> = HashMap::new();
        let mut outputs = HashMap::new();
        for declaration in &self.modules[0].file.declarations {
            if let DeclarationKind::Run(run) = &declaration.kind
                && let Some((flow, modifiers)) = self.run(run, &mut outputs)
            {
                runs.entry(flow).or_default().push(modifiers);
            }
        }
        for flow in self.flows.ids() {
            let mut modifiers = self.flows[flow].header.clone();
            let runs = runs.remove(&flow).unwrap_or_default();
            if let [only] = &runs[..] {
                modifiers = modifiers.over(only);
            }
            for run in runs {
                modifiers.anchors.get_or_insert_default().extend(run.anchors.into_iter().flatten());
            }
            let binding = self.whole_binding(flow, modifiers).unwrap_or_default();
            self.program.flows.to_mut()[flow.0 as usize].binding = binding;
        }
    }

    /// Adds a run, and gives its flow and its modifiers, with their anchors resolved.
    fn run(
        &mut self,
        run: &'a ast::Run,
        outputs: &mut HashMap<String, Span>,
    ) -> Option<(FlowId, Modifiers)> {
        let flow = self.resolve(&run.flow, "flow", |item| match item {
            Item::Flow(flow) => Some(flow),
            _ => None,
        });
        let output = flow.and_then(|flow| self.flows[flow].output.flatten());
        let (written, fields) = self.modifiers("`run`", &run.modifiers, output, &["output_to"]);
        let (output_to, flow) = (self.text(fields.get("output_to")), flow?);
        if let Some((path, field)) = output_to.as_ref().zip(fields.get("output_to"))
            && let Some(first) = outputs.insert(path.to_string(), field.value.span())
        {
            // The second result would replace the first.
            self.report_repeat(path, first, field.value.span());
        }
        self.work_left?;
        let binding = self.whole_binding(flow, written.clone().over(&self.flows[flow].header))?;
        let anchors = Some(binding.anchors.to_vec());
        if let Some(args) = self.constant(|c| c.run_arguments(run, flow)) {
            self.program.runs.to_mut().push(Run { flow, args: args.into(), binding, output_to });
        }
        Some((flow, Modifiers { anchors, ..written }))
    }

    fn run_arguments(&mut self, run: &ast::Run, flow: FlowId) -> Option<Vec<RunArg>> {
        let params = self.flows[flow].params.clone();
        let args: Vec<_> = run.args.iter().map(Argument::from).collect();
        let assigned = self.assign(&run.flow, &params, &args)?;
        let mut inputs = HashMap::new();
        let given =
            self.each(params.list.iter().zip(assigned).enumerate(), |c, (index, (param, arg))| {
                let Some(arg) = arg else { return Some(None) };
                if c.is_run_input(arg, param) {
                    inputs.insert(index, arg.to_string());
                    return Some(Some(c.val(Expr::Null, param.ty?, arg.span)));
                }
                let value = c.expr(arg, param.ty)?;
                c.pass(&run.flow, param, value).map(Some)
            })?;
        let values = self.complete(&run.flow, &params, given)?.into_iter().enumerate();
        let lower = |(index, value): (_, Val)| {
            inputs
                .remove(&index)
                .map_or(RunArg::Value(value.expr), |name| RunArg::Input(name.into()))
        };
        Some(values.map(lower).collect())
    }

    /// Whether an argument is a name that means nothing here, and is no slip for a variant.
    fn is_run_input(&self, arg: &ast::Expr, param: &Member) -> bool {
        let plain = match &arg.kind {
            ExprKind::Field(of, _) => of.word().is_some(),
            _ => arg.word().is_some(),
        };
        let Some(name) = root(arg).filter(|_| plain) else { return false };
        let ty = param.ty.map(|ty| self.core(ty));
        let variants =
            ty.filter(|ty| matches!(self.kind(*ty), TypeKind::Enum(_))).map(|ty| self.members(ty));
        let is_variant = variants.is_some_and(|variants| {
            let mut near = variants.names().take(MAX_CANDIDATES);
            variants.get(&name.text).is_some()
                || near.any(|known| known.len() > 3 && edit_distance(&name.text, known) <= 1)
        });
        self.names.get(name).is_none() && switch(&name.text).is_none() && !is_variant
    }

    /// The type and place of every model step that an anchor checks.
    pub(in crate::check) fn steps_guarded_by(
        &mut self,
        anchor: AnchorId,
        span: Span,
    ) -> Vec<(TypeId, Span)> {
        let mut open = self.flows.anchored.remove(&anchor).unwrap_or_default();
        let (mut seen, mut steps) = (HashSet::new(), Vec::new());
        while let Some(flow) = open.pop() {
            let work = self.flows[flow].answers.len() + self.flows[flow].callees.len();
            if seen.insert(flow) && self.spend(work, span).is_some() {
                steps.extend(&self.flows[flow].answers);
                open.extend(&self.flows[flow].callees);
            }
        }
        steps.sort_by_key(|(_, span)| *span);
        steps
    }
}
