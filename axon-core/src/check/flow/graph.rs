//! One graph in the making: the order of its changes, and the final numbers of its slots.

use std::collections::HashMap;

use crate::check::{Checker, push};
use crate::ir::{Expr, ExprId, Graph, GraphId, MemoryId, Node, Op, Slot};

/// Something outside a flow.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Resource {
    Memory(MemoryId),
    /// One tool may read what another wrote, so they count as one.
    Tools,
    /// Whatever a loop or a called flow touches.
    Any,
}

/// What a statement does outside its flow.
#[derive(Clone, Copy, Default)]
pub(super) enum Access {
    #[default]
    None,
    Reads(Resource),
    Changes(Resource),
}

impl Access {
    pub fn changes(self) -> bool {
        matches!(self, Self::Changes(_))
    }
}

#[derive(Default)]
pub(super) struct Frame {
    pub inputs: Vec<Slot>,
    nodes: Vec<Slot>,
    /// Every [`Expr::Slot`] made for it.
    pub reads: Vec<ExprId>,
    /// Where in `nodes` the last change is. That waits for all before it.
    last_change: Option<usize>,
    changes: HashMap<Resource, Slot>,
    /// What the graph does as a whole.
    pub access: Access,
}

impl Frame {
    /// Adds a node, and gives the slots that its access makes it wait for.
    pub fn admit(&mut self, slot: Slot, access: Access) -> Vec<Slot> {
        let after = match access {
            Access::None => Vec::new(),
            Access::Reads(resource) => {
                if !self.access.changes() {
                    self.access = Access::Reads(Resource::Any);
                }
                let changed = |resource| self.changes.get(&resource).copied();
                let last = match resource {
                    Resource::Any => self.last_change.map(|index| self.nodes[index]),
                    _ => changed(resource).max(changed(Resource::Any)),
                };
                last.into_iter().collect()
            }
            Access::Changes(resource) => {
                self.access = Access::Changes(Resource::Any);
                self.changes.insert(resource, slot);
                self.nodes[self.last_change.replace(self.nodes.len()).unwrap_or(0)..].to_vec()
            }
        };
        self.nodes.push(slot);
        after
    }

    pub fn holds(&self, slot: Slot) -> bool {
        self.nodes.binary_search(&slot).is_ok()
    }
}

impl Checker<'_> {
    /// Moves a frame's nodes into the program. Gives the graph, and the outer slots that it reads.
    pub(super) fn finish(&mut self, frame: Frame, results: &[Slot]) -> (GraphId, Vec<Slot>) {
        let mut nodes: Vec<_> =
            frame.nodes.iter().filter_map(|slot| self.body.draft(*slot).node.take()).collect();
        let mut captures: Vec<_> = (nodes.iter().flat_map(|node| node.after.iter()).chain(results))
            .filter(|slot| !frame.holds(**slot) && frame.inputs.binary_search(slot).is_err())
            .copied()
            .collect();
        captures.sort_unstable();
        captures.dedup();
        let in_order = frame.inputs.iter().chain(&captures).chain(&frame.nodes);
        let numbers: HashMap<Slot, Slot> = in_order.copied().zip((0..).map(Slot)).collect();
        let renumber = |slots: &[Slot]| slots.iter().map(|slot| numbers[slot]).collect::<Vec<_>>();
        for read in frame.reads {
            let expr = &mut self.program.exprs.to_mut()[read.0 as usize];
            if let Expr::Slot(slot) = expr {
                *expr = numbers.get(slot).map_or(Expr::Null, |slot| Expr::Slot(*slot));
            }
        }
        for node in &mut nodes {
            let mut after = renumber(&node.after);
            after.sort_unstable();
            after.dedup();
            node.after = after.into();
            node.guard = node.guard.map(|guard| numbers[&guard]);
            if let Op::Loop(inner) = &mut node.op {
                inner.captures = renumber(&inner.captures).into();
            }
        }
        number_namesakes(&mut nodes);
        let inputs = (frame.inputs.len() + captures.len()) as u32;
        let graph = Graph { inputs, nodes: nodes.into(), results: renumber(results).into() };
        (GraphId(push(self.program.graphs.to_mut(), graph)), captures)
    }
}

/// Tells unnamed statements of one kind apart, as `for` and `for#2`, since a trace knows a step by
/// its name. Steps in different branches may share one.
fn number_namesakes(nodes: &mut [Node]) {
    let mut counts = HashMap::new();
    for node in nodes.iter_mut().filter(|node| !matches!(node.op, Op::Compute(_))) {
        let branch = node.guard.filter(|_| !matches!(node.op, Op::Loop(_)));
        let count = counts.entry((node.name.clone(), branch)).or_insert(0_u32);
        *count += 1;
        if *count > 1 {
            node.name = format!("{}#{count}", node.name).into();
        }
    }
}
