//! Checks the structure of IR that did not come straight from the compiler.

use std::collections::BTreeSet;

use super::{
    Action, Ask, Binding, Expr, ExprId, Field, GateAction, Graph, GraphId, MAX_STATEMENTS, Node,
    OnFailure, Op, Program, Retry, Rule, RunArg, Slot, Task, Type, TypeId, TypeKind,
};
use crate::order::{Edge, order};
use crate::source::Span;
use crate::syntax::MAX_NESTING;

/// Evaluating recurses, so its depth is bounded; this is past what the compiler makes.
const MAX_DEPTH: usize = 512;
/// Shared parts could make a short table stand for an enormous expression.
const MAX_EXPR_SIZE: usize = 16 << 20;

type Verdict = Result<(), String>;

impl Program {
    /// Finds an index that points nowhere, a cycle, a value that is read before it is made, or a
    /// setting out of range. It does not check types again.
    pub fn validate(&self) -> Verdict {
        let program = Validator(self);
        each("exprs", &self.exprs, program.exprs())?;
        each("types", &self.types, |ty| program.ty(ty))?;
        program.records_end()?;
        each("graphs", &self.graphs, |graph| program.graph(graph))?;
        program.graphs_end()?;
        each("flows", &self.flows, |flow| {
            program.fields(&flow.params)?;
            program.type_id(flow.output)?;
            program.call(flow.graph, flow.params.len())?;
            program.binding(&flow.binding)
        })?;
        each("runs", &self.runs, |run| {
            let flow = item("flows", &self.flows, run.flow.0)?;
            program.call(flow.graph, run.args.len())?;
            run.args.iter().try_for_each(|argument| match argument {
                RunArg::Value(value) => program.reads(*value, &BTreeSet::new()),
                RunArg::Input(_) => Ok(()),
            })?;
            program.binding(&run.binding)
        })?;
        each("personas", &self.personas, |persona| floor(persona.confidence_threshold))?;
        each("anchors", &self.anchors, |anchor| {
            floor(anchor.confidence_floor)?;
            program.action(&anchor.on_violation)
        })?;
        each("tools", &self.tools, |tool| {
            program.fields(tool.parameters.as_deref().unwrap_or_default())?;
            tool.output.map_or(Ok(()), |ty| program.type_id(ty))
        })
    }
}

#[derive(Clone, Copy)]
struct Validator<'a>(&'a Program);

impl Validator<'_> {
    /// A check to give each expression to, in order.
    fn exprs(self) -> impl FnMut(&Expr) -> Verdict {
        let mut measures: Vec<(usize, usize)> = Vec::new();
        move |expr| {
            if let Expr::Convert(_, ty) = expr {
                self.type_id(*ty)?;
            }
            let (mut depth, mut size) = (1, 1_usize);
            for operand in expr.operands() {
                let inner = item("earlier exprs", &measures, operand.0)?;
                (depth, size) = (depth.max(inner.0 + 1), size.saturating_add(inner.1));
            }
            measures.push((depth, size));
            ensure(depth <= MAX_DEPTH && size <= MAX_EXPR_SIZE, "it is too large")
        }
    }

    /// Checks that an expression reads no slot but these.
    fn reads(self, root: ExprId, ready: &BTreeSet<Slot>) -> Verdict {
        let (mut pending, mut seen) = (vec![root], BTreeSet::new());
        while let Some(id) = pending.pop() {
            match item("exprs", &self.0.exprs, id.0)? {
                Expr::Slot(slot) => is_ready(*slot, ready)?,
                expr => pending.extend(expr.operands().into_iter().filter(|id| seen.insert(*id))),
            }
        }
        Ok(())
    }

    fn type_id(self, ty: TypeId) -> Verdict {
        item("types", &self.0.types, ty.0).map(drop)
    }

    fn fields(self, fields: &[Field]) -> Verdict {
        fields.iter().try_for_each(|field| self.type_id(field.ty))
    }

    fn ty(self, ty: &Type) -> Verdict {
        for rule in ty.rules.iter() {
            if let Rule::Condition(condition) = rule {
                self.reads(condition.test, &BTreeSet::new())?;
            }
        }
        let mut kind = &ty.kind;
        for _ in 0..MAX_DEPTH {
            kind = match kind {
                TypeKind::List(inner) | TypeKind::Optional(inner) | TypeKind::Uncertain(inner) => {
                    &item("types", &self.0.types, inner.0)?.kind
                }
                TypeKind::Record(fields) => return self.fields(fields),
                TypeKind::Integer(Some((low, high))) => {
                    return ensure(low < high, "its range is empty");
                }
                TypeKind::Float(Some((low, high))) => {
                    return ensure(low < high, "its range is empty");
                }
                TypeKind::Enum(variants) => {
                    return ensure(!variants.is_empty(), "it has no variant");
                }
                _ => return Ok(()),
            };
        }
        Err("it holds itself, or is nested too deeply".into())
    }

    /// Checks that a graph takes this many inputs and gives one result.
    fn call(self, graph: GraphId, inputs: usize) -> Verdict {
        let graph = item("graphs", &self.0.graphs, graph.0)?;
        let fits = graph.inputs as usize == inputs && graph.results.len() == 1;
        ensure(fits, "its graph has another number of inputs or results")
    }

    fn graph(self, graph: &Graph) -> Verdict {
        let mut made = u64::from(graph.inputs);
        let is_made = |slots: &[Slot], made| slots.iter().all(|slot| u64::from(slot.0) < made);
        each("nodes", &graph.nodes, |node| {
            ensure(is_made(&node.after, made), "it waits for a later slot")?;
            made += 1;
            self.node(node)
        })?;
        ensure(is_made(&graph.results, made), "a result is no slot")
    }

    fn node(self, node: &Node) -> Verdict {
        let ready = &node.after.iter().copied().collect();
        let read = |values: &[ExprId]| values.iter().try_for_each(|id| self.reads(*id, ready));
        self.type_id(node.ty)?;
        node.guard.map_or(Ok(()), |guard| is_ready(guard, ready))?;
        node.retry.iter().try_for_each(|retry| self.retry(retry))?;
        for gate in node.gates.iter() {
            self.type_id(gate.against)?;
            read(&gate.operands())?;
            for rule in gate.rules.iter() {
                if let GateAction::Refine(Some(retry)) = &rule.then {
                    self.retry(retry)?;
                }
            }
        }
        read(&node.op.operands())?;
        match &node.op {
            Op::Compute(_) => Ok(()),
            Op::Ask(ask) => self.ask(ask),
            Op::Apply(apply) => {
                item("flows", &self.0.flows, apply.flow.0)?;
                self.call(apply.graph, apply.args.len())?;
                self.binding(&apply.binding)
            }
            Op::Loop(each) => {
                let inputs = item("graphs", &self.0.graphs, each.body.0)?.inputs as usize;
                ensure(inputs == each.captures.len() + 1, "its body has other inputs")?;
                each.captures.iter().try_for_each(|slot| is_ready(*slot, ready))
            }
            Op::Use(call) => {
                let fits = match &item("tools", &self.0.tools, call.tool.0)?.parameters {
                    Some(parameters) => call.args.len() == parameters.len(),
                    None => call.args.len() <= 1,
                };
                ensure(fits, "its tool takes another number of arguments")
            }
            Op::Remember(memory, _) | Op::Recall(memory, _) => {
                item("memories", &self.0.memories, memory.0).map(drop)
            }
        }
    }

    fn ask(self, ask: &Ask) -> Verdict {
        ask.persona.map(|id| item("personas", &self.0.personas, id.0)).transpose()?;
        ask.tools.iter().try_for_each(|id| item("tools", &self.0.tools, id.0).map(drop))?;
        if let Task::Weave(weave) = &ask.task {
            let given = (1..=ask.inputs.len()).contains(&(weave.sources as usize));
            let known = weave.priority.iter().all(|source| *source < weave.sources);
            ensure(given && known, "its weave names a source that it is not given")?;
        }
        floor(ask.confidence_floor)
    }

    /// Checks that no graph runs itself, or stands for more statements than the compiler allows.
    fn graphs_end(self) -> Verdict {
        let inner = |node: &Node| match &node.op {
            Op::Apply(apply) => Some(apply.graph.0),
            Op::Loop(each) => Some(each.body.0),
            _ => None,
        };
        let graphs = &self.0.graphs;
        let edges: Vec<_> =
            graphs.iter().map(|graph| edges(graph.nodes.iter().filter_map(inner))).collect();
        // A chain of calls may end in a flow whose own loops nest as deeply again.
        let order = nested(&edges, 2 * MAX_NESTING)
            .ok_or("a graph runs itself, or graphs are nested too deeply")?;
        let mut sizes = vec![0; graphs.len()];
        for at in order {
            let own = graphs[at].nodes.len();
            sizes[at] =
                edges[at].iter().fold(own, |size, edge| size.saturating_add(sizes[edge.to]));
        }
        each("graphs", &sizes, |size| {
            ensure(*size <= MAX_STATEMENTS, "it stands for too many statements")
        })
    }

    /// Checks that a record holds itself only where a value can stop: in a list or an option.
    fn records_end(self) -> Verdict {
        let required = |ty: &Type| match &ty.kind {
            TypeKind::List(_) | TypeKind::Optional(_) => Vec::new(),
            kind => edges(kind.inner().into_iter().map(|inner| inner.0)),
        };
        let edges: Vec<_> = self.0.types.iter().map(required).collect();
        let ends = nested(&edges, MAX_DEPTH / 2).is_some();
        ensure(ends, "a record holds itself, or records are nested too deeply")
    }

    fn binding(self, binding: &Binding) -> Verdict {
        binding.persona.map(|id| item("personas", &self.0.personas, id.0)).transpose()?;
        binding.context.map(|id| item("contexts", &self.0.contexts, id.0)).transpose()?;
        for id in binding.anchors.iter() {
            item("anchors", &self.0.anchors, id.0)?;
        }
        match &binding.on_failure {
            Some(OnFailure::Retry(retry)) => self.retry(retry),
            _ => Ok(()),
        }
    }

    fn retry(self, retry: &Retry) -> Verdict {
        ensure(retry.max_attempts > 0, "it allows no attempt")?;
        self.action(&retry.on_exhaustion)
    }

    fn action(self, action: &Action) -> Verdict {
        match action {
            Action::Fallback(value) => self.reads(*value, &BTreeSet::new()),
            _ => Ok(()),
        }
    }
}

fn edges(targets: impl Iterator<Item = u32>) -> Vec<Edge> {
    targets.map(|to| Edge { to: to as usize, span: Span::default(), levels: 1 }).collect()
}

/// The items, each after those inside it, unless there is a cycle or they nest past the limit.
fn nested(edges: &[Vec<Edge>], limit: usize) -> Option<Vec<usize>> {
    let order = order(edges, limit);
    (order.cycles.is_empty() && order.too_deep.is_empty()).then_some(order.items)
}

fn each<T>(table: &str, items: &[T], mut check: impl FnMut(&T) -> Verdict) -> Verdict {
    (items.iter().enumerate())
        .try_for_each(|(at, item)| check(item).map_err(|why| format!("{table}[{at}]: {why}")))
}

fn item<'a, T>(table: &str, items: &'a [T], index: u32) -> Result<&'a T, String> {
    items.get(index as usize).ok_or_else(|| format!("{table} has no entry {index}"))
}

fn is_ready(slot: Slot, ready: &BTreeSet<Slot>) -> Verdict {
    ensure(ready.contains(&slot), "it reads a slot that it does not wait for")
}

fn floor(confidence: Option<f64>) -> Verdict {
    let in_range = confidence.is_none_or(|floor| (0.0..=1.0).contains(&floor));
    ensure(in_range, "its confidence is not from 0 to 1")
}

fn ensure(holds: bool, otherwise: &str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
