//! Finds, before the first model call, whatever a run would need and does not have.

use std::collections::{BTreeSet, HashSet};

use axon_core::ir::{
    AnchorId, Binding, ContextId, Criterion, GraphId, MemoryId, Op, Standard, ToolId, TypeId, Word,
};

use super::Run;
use crate::{Error, ErrorKind};

/// All that a flow and its callees use.
#[derive(Default)]
pub(crate) struct Needs {
    anchors: Vec<AnchorId>,
    types: Vec<TypeId>,
    pub(super) tools: BTreeSet<ToolId>,
    /// Each with the context that a called flow sets, if any does.
    pub(super) memories: BTreeSet<(MemoryId, Option<ContextId>)>,
}

pub(super) async fn check(run: &Run, body: GraphId, binding: &Binding) -> Result<(), Error> {
    // A walk leaves this to its tasks, since workers may differ and a replay must not.
    #[cfg(feature = "remote")]
    if run.outbox.is_some() {
        return Ok(());
    }
    let needs = needs(run, body);
    let setup = |message| Err(Error::new(ErrorKind::Setup, message));
    if let Some(why) = needs.types.iter().find_map(|ty| run.module().missing_native(*ty)) {
        return setup(why);
    }
    let settings = run.settings();
    for anchor in binding.anchors.iter().chain(&needs.anchors).map(|id| &run.ir()[*id]) {
        let name = &anchor.name;
        for criterion in
            anchor.require.iter().chain(anchor.reject.iter()).filter(|_| !run.is_preview())
        {
            match criterion {
                Criterion::Custom(word) if !settings.checkers.contains_key(&**word) => {
                    return setup(format!(
                        "anchor {name} uses `{word}`, which is no standard word; register a checker \
                         with `Executor::with_checker`, or write a sentence in quotes"
                    ));
                }
                Criterion::Standard(word @ Standard::HumanReview)
                    if settings.escalation.is_none()
                        && !settings.checkers.contains_key(word.word()) =>
                {
                    return setup(format!(
                        "anchor {name} requires `human_review`; give it a reviewer with \
                         `Executor::on_escalation`"
                    ));
                }
                _ => {}
            }
        }
    }
    let has_history = binding.context.is_some_and(|id| run.ir()[id].memory.is_some());
    if has_history || !needs.tools.is_empty() || !needs.memories.is_empty() {
        Box::pin(run.equip(&needs, binding)).await?;
    }
    Ok(())
}

pub(super) fn needs(run: &Run, body: GraphId) -> std::sync::Arc<Needs> {
    run.module().needs.get(body, |_| {
        let program = run.ir();
        let mut needs = Needs::default();
        let mut types: Vec<_> = (program.flows.iter().filter(|flow| flow.graph == body))
            .flat_map(|flow| flow.params.iter().map(|param| param.ty))
            .collect();
        let (mut graphs, mut seen) = (vec![(body, None)], HashSet::new());
        while let Some((graph, context)) = graphs.pop() {
            for node in program[graph].nodes.iter() {
                types.extend(node.gates.iter().map(|gate| gate.against).chain([node.ty]));
                match &node.op {
                    Op::Apply(apply) => {
                        needs.anchors.extend_from_slice(&apply.binding.anchors);
                        let callee = (apply.graph, apply.binding.context.or(context));
                        graphs.extend(seen.insert(callee).then_some(callee));
                    }
                    Op::Loop(each) => graphs.push((each.body, context)),
                    Op::Ask(ask) => needs.tools.extend(ask.tools.iter()),
                    Op::Use(call) => _ = needs.tools.insert(call.tool),
                    Op::Remember(id, _) | Op::Recall(id, _) => {
                        _ = needs.memories.insert((*id, context))
                    }
                    Op::Compute(_) => {}
                }
            }
        }
        for tool in needs.tools.iter().map(|id| &program[*id]) {
            let parameters = tool.parameters.iter().flat_map(|fields| fields.iter());
            types.extend(parameters.map(|field| field.ty).chain(tool.output));
        }
        let mut seen = HashSet::new();
        while let Some(ty) = types.pop() {
            if seen.insert(ty) {
                types.extend(program[ty].kind.inner());
                needs.types.extend(run.module().missing_native(ty).map(|_| ty));
            }
        }
        needs
    })
}
