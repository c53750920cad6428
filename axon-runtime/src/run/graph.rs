//! The scheduler: a node starts when everything that it waits for is done.

use std::sync::OnceLock;

use axon_core::eval::Evaluator;
use axon_core::ir::{self, Binding, Expr, ExprId, Graph, GraphId, Op, Slot, TypeId};
use axon_core::value::Value;
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;

use super::Run;
use super::step::Step;
use crate::{Error, ErrorKind, Failure};

/// What a graph runs within.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub run: &'a Run,
    pub flow: &'a ir::Flow,
    pub binding: &'a Binding,
    /// See [`StepId::within`](crate::StepId::within).
    pub within: &'a str,
    /// Whether the graph's result is that of the whole run.
    pub gives_result: bool,
    /// Why an earlier result of this graph was turned down; the step that makes it is told.
    pub feedback: &'a [Failure],
}

/// One execution of a graph.
pub(super) struct Frame<'a> {
    pub scope: Scope<'a>,
    pub id: GraphId,
    pub graph: &'a Graph,
    slots: Vec<OnceLock<Value>>,
}

/// Values that took a new type in an expression, whose rules have yet to be checked.
pub(super) type Converted = Vec<(Value, TypeId)>;

impl<'a> Scope<'a> {
    /// The graph's results. The first error ends it, and drops the nodes in progress.
    pub fn walk(self, id: GraphId, inputs: Vec<Value>) -> BoxFuture<'a, Result<Vec<Value>, Error>> {
        Box::pin(async move {
            let frame = Frame::new(self, id, inputs);
            frame.run_nodes().await?;
            Ok(frame
                .graph
                .results
                .iter()
                .map(|slot| frame.get(*slot).unwrap_or_default())
                .collect())
        })
    }
}

impl<'a> Frame<'a> {
    pub fn new(scope: Scope<'a>, id: GraphId, inputs: Vec<Value>) -> Self {
        let graph = &scope.run.ir()[id];
        let mut slots: Vec<_> = inputs.into_iter().map(OnceLock::from).collect();
        slots.resize_with(graph.inputs as usize + graph.nodes.len(), OnceLock::new);
        Self { scope, id, graph, slots }
    }

    async fn run_nodes(&self) -> Result<(), Error> {
        let nodes = &self.graph.nodes;
        let mut waits = vec![0_u32; nodes.len()];
        let mut readers = vec![Vec::new(); nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            for maker in node.after.iter().filter_map(|slot| self.node_at(*slot)) {
                waits[index] += 1;
                readers[maker].push(index);
            }
        }
        // A stack, so the last in the program goes on first.
        let mut ready: Vec<_> = (0..nodes.len()).rev().filter(|index| waits[*index] == 0).collect();
        let start = |index| async move { Step::new(self, index).run().await.map(|v| (index, v)) };
        let mut running: Option<FuturesUnordered<_>> = None;
        loop {
            let (index, value) = match (ready.pop(), running.as_mut().filter(|set| !set.is_empty()))
            {
                (Some(index), _) if self.is_skipped(index) => (index, Value::Null),
                // A node with none beside it is spared the cost of the set.
                (Some(index), None) if ready.is_empty() => start(index).await?,
                (Some(index), _) => {
                    running.get_or_insert_default().push(start(index));
                    continue;
                }
                (None, Some(set)) => set.select_next_some().await?,
                (None, None) => return Ok(()),
            };
            let _ = self.slots[self.graph.inputs as usize + index].set(value);
            for &reader in readers[index].iter().rev() {
                waits[reader] -= 1;
                if waits[reader] == 0 {
                    ready.push(reader);
                }
            }
        }
    }

    fn is_skipped(&self, index: usize) -> bool {
        let is_open = |guard| self.get(guard) == Some(Value::Boolean(true));
        !self.scope.run.is_preview() && !self.graph.nodes[index].guard.is_none_or(is_open)
    }

    /// The index of the node that fills a slot, unless the slot is an input.
    pub fn node_at(&self, slot: Slot) -> Option<usize> {
        slot.0.checked_sub(self.graph.inputs).map(|index| index as usize)
    }

    #[cfg(feature = "remote")]
    pub fn set(&self, slot: Slot, value: Value) {
        _ = self.slots[slot.0 as usize].set(value);
    }

    pub fn get(&self, slot: Slot) -> Option<Value> {
        self.slots.get(slot.0 as usize)?.get().cloned()
    }

    /// The value of an expression, over the value under test if there is one.
    pub fn eval(
        &self,
        id: ExprId,
        subject: Option<(&Value, Option<f64>)>,
        converted: &mut Converted,
    ) -> Result<Value, Error> {
        let slots = |slot| self.get(slot);
        let mut evaluator = Evaluator::new(self.scope.run.ir()).with_slots(&slots);
        if let Some((value, confidence)) = subject {
            evaluator = evaluator.with_subject(value, confidence);
        }
        let value = evaluator.eval(id).map_err(|why| Error::new(ErrorKind::Evaluation, why))?;
        converted.append(&mut evaluator.converted);
        Ok(value)
    }

    /// Whether a node's value may become the graph's result, as it is or converted.
    pub fn yields(&self, index: usize) -> bool {
        let program = self.scope.run.ir();
        let mut seen = vec![false; self.graph.nodes.len()];
        let mut slots: Vec<Slot> = self.graph.results.to_vec();
        let mut exprs = Vec::new();
        loop {
            while let Some(id) = exprs.pop() {
                match program[id] {
                    Expr::Slot(slot) => slots.push(slot),
                    Expr::Convert(of, _) => exprs.push(of),
                    Expr::Choose(_, then, otherwise) => exprs.extend([then, otherwise]),
                    _ => {}
                }
            }
            let Some(slot) = slots.pop() else { return false };
            match self.node_at(slot).filter(|at| !std::mem::replace(&mut seen[*at], true)) {
                Some(at) if at == index => return true,
                Some(at) if let Op::Compute(expr) = self.graph.nodes[at].op => exprs.push(expr),
                _ => {}
            }
        }
    }

    /// The names of the steps that a node waits for, through any plain computation between.
    pub fn steps_before(&self, index: usize) -> Vec<String> {
        let mut seen = std::collections::BTreeSet::new();
        let mut pending = vec![index];
        while let Some(at) = pending.pop() {
            let makers = self.graph.nodes[at].after.iter().filter_map(|slot| self.node_at(*slot));
            pending
                .extend(makers.filter(|at| seen.insert(*at) && is_silent(&self.graph.nodes[*at])));
        }
        let steps =
            seen.into_iter().map(|at| &self.graph.nodes[at]).filter(|node| !is_silent(node));
        steps.map(|node| node.name.to_string()).collect()
    }
}

/// Whether a node is plain computation, which progress and the trace leave out.
pub(super) fn is_silent(node: &ir::Node) -> bool {
    matches!(node.op, Op::Compute(_)) && node.gates.is_empty()
}
