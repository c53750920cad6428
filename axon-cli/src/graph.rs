//! `axon graph`: flows as a Mermaid flowchart.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::PathBuf;

use axon_core::ir::{Ask, Flow, Graph, Node, Op, Program, Slot, Task, Word};

use crate::failure::{Failure, Outcome};
use crate::{load, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// The program, or its IR
    file: PathBuf,
    /// Draw only this flow
    #[arg(long, value_name = "NAME")]
    flow: Option<String>,
}

pub fn run(args: &Args) -> Outcome {
    let loaded = load::program(&args.file)?;
    let program = loaded.program.ir();
    let flows = match &args.flow {
        Some(name) => std::slice::from_ref(&program[loaded.flow(Some(name))?.id()]),
        None => &program.flows,
    };
    if flows.is_empty() {
        return Err(Failure::usage("the program has no flow"));
    }
    let mut chart = Chart { program, text: "flowchart TD\n".into(), boxes: 0 };
    flows.iter().for_each(|flow| chart.flow(flow));
    terminal::print(chart.text.trim_end())
}

struct Chart<'a> {
    program: &'a Program,
    text: String,
    boxes: usize,
}

/// The brackets that give a box its shape.
type Shape = (&'static str, &'static str);

const TERMINAL: Shape = ("([", "])");
const COMPUTED: Shape = ("(", ")");
const STEP: Shape = ("[", "]");

impl Chart<'_> {
    fn flow(&mut self, flow: &Flow) {
        self.open(&flow.name, 1);
        let inputs = (flow.params.iter())
            .map(|param| format!("{}: {}", param.name, self.program[param.ty].name))
            .map(|label| self.add(TERMINAL, &[&label], 2))
            .collect();
        let graph = &self.program[flow.graph];
        let boxes = self.graph(graph, inputs, 2);
        let is_returned = |slot: &Slot| {
            let node = slot.0.checked_sub(graph.inputs).map(|at| &graph.nodes[at as usize]);
            node.is_some_and(|node| node.name == "return")
        };
        for slot in graph.results.iter().filter(|slot| !is_returned(slot)) {
            let label = format!("return: {}", self.program[flow.output].name);
            let result = self.add(COMPUTED, &[&label], 2);
            self.line(2, format!("n{} --> n{result}", boxes[slot.0 as usize]));
        }
        self.line(1, "end".into());
    }

    /// Draws a graph's nodes after the boxes of its inputs, and gives the box of each slot.
    fn graph(&mut self, graph: &Graph, mut boxes: Vec<usize>, depth: usize) -> Vec<usize> {
        let mut is_needed = vec![false; boxes.len() + graph.nodes.len()];
        for slot in graph.nodes.iter().flat_map(|node| node.after.iter()).chain(&*graph.results) {
            is_needed[slot.0 as usize] = true;
        }
        for node in graph.nodes.iter() {
            // Such as the `else` of an `if` that has none.
            if matches!(node.op, Op::Compute(_)) && node.gates.is_empty() && !is_needed[boxes.len()]
            {
                boxes.push(0);
                continue;
            }
            let mut drawn_inside = HashSet::<&Slot>::new();
            let to = if let Op::Loop(each) = &node.op {
                drawn_inside.extend(each.captures.iter());
                let frame = self.open(if each.in_turn { "for, in turn" } else { "for" }, depth);
                let item = self.add(TERMINAL, &["item"], depth + 1);
                let captures = each.captures.iter().map(|slot| boxes[slot.0 as usize]);
                let inputs = [item].into_iter().chain(captures).collect();
                self.graph(&self.program[each.body], inputs, depth + 1);
                self.line(depth, "end".into());
                frame
            } else {
                let (shape, work) = self.work(node);
                let title = format!("{}: {}", node.name, self.program[node.ty].name);
                self.add(shape, &[&title, &work], depth)
            };
            for slot in node.after.iter().filter(|slot| !drawn_inside.contains(slot)) {
                let arrow = if node.guard == Some(*slot) { "-. if .->" } else { "-->" };
                self.line(depth, format!("n{} {arrow} n{to}", boxes[slot.0 as usize]));
            }
            boxes.push(to);
        }
        boxes
    }

    /// A node's shape, and what it does.
    fn work(&self, node: &Node) -> (Shape, String) {
        let program = self.program;
        let (shape, work) = match &node.op {
            Op::Compute(_) | Op::Loop(_) => (COMPUTED, String::new()),
            Op::Ask(ask) => (STEP, self.task(ask)),
            Op::Apply(apply) => (("[[", "]]"), format!("apply {}", program[apply.flow].name)),
            Op::Use(call) => (("{{", "}}"), format!("use {}", program[call.tool].name)),
            Op::Remember(memory, _) => {
                (("[(", ")]"), format!("remember {}", program[*memory].name))
            }
            Op::Recall(memory, _) => (("[(", ")]"), format!("recall {}", program[*memory].name)),
        };
        let gates =
            node.gates.iter().map(|gate| format!("validate {}", program[gate.against].name));
        let parts: Vec<_> =
            [work].into_iter().chain(gates).filter(|part| !part.is_empty()).collect();
        (shape, parts.join(", "))
    }

    fn task(&self, ask: &Ask) -> String {
        let strategy = ask.reasoning.as_ref().map(|reasoning| reasoning.strategy);
        let task = match (&ask.task, strategy) {
            (Task::Probe(_), _) => "probe".into(),
            (Task::Weave(weave), _) => format!("weave {}", weave.style.word()),
            (_, Some(Some(strategy))) => format!("reason {}", strategy.word()),
            (_, Some(None)) => "reason".into(),
            (_, None) => "ask".to_owned(),
        };
        let tools = ask.tools.iter().map(|tool| format!(", {}", self.program[*tool].name));
        task + &tools.collect::<String>()
    }

    fn open(&mut self, title: &str, depth: usize) -> usize {
        self.boxes += 1;
        self.line(depth, format!("subgraph n{}[\"{}\"]", self.boxes, label(title)));
        self.boxes
    }

    fn add(&mut self, (open, close): Shape, lines: &[&str], depth: usize) -> usize {
        self.boxes += 1;
        let lines: Vec<_> =
            lines.iter().filter(|line| !line.is_empty()).map(|l| label(l)).collect();
        self.line(depth, format!("n{}{open}\"{}\"{close}", self.boxes, lines.join("<br>")));
        self.boxes
    }

    fn line(&mut self, depth: usize, line: String) {
        _ = writeln!(self.text, "{}{line}", "    ".repeat(depth));
    }
}

/// Text in which Mermaid finds no markup.
fn label(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " _:,?".contains(c);
    text.chars()
        .map(|c| if is_plain(c) { c.into() } else { format!("#{};", u32::from(c)) })
        .collect()
}
