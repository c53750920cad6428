//! The graph of a trace's steps, drawn in columns from left to right.

use std::collections::{BTreeSet, HashMap};

use maud::{Markup, html};

use super::page::class;
use super::story::{Step, Story, Tone};
use crate::terminal::{millis, shortened};

/// Nobody can read a larger graph.
const MOST_BOXES: usize = 200;
const WIDTH: i64 = 148;
const HEIGHT: i64 = 46;
const COLUMN: i64 = WIDTH + 48;
const GAP: i64 = 14;

/// A step of the program, with all the times that a loop ran it.
struct Node<'a> {
    /// Its first run, and the index of that in the story.
    first: (usize, &'a Step<'a>),
    runs: usize,
    longest: f64,
    tone: Tone,
    /// The loop or `apply` that it is inside.
    holder: Option<usize>,
    after: BTreeSet<usize>,
}

pub fn render(story: &Story<'_>) -> Markup {
    let mut nodes = nodes(story);
    if nodes.len() > MOST_BOXES {
        return html! { p.dim { "A graph of " (nodes.len()) " steps is too large to draw." } };
    }
    follow_insides(&mut nodes);
    let layout = Layout::of(&nodes);
    let (width, height) = (layout.width + 2, layout.height);
    html! {
        svg width=(width) height=(height) viewBox={ "-1 0 " (width) " " (height) } {
            marker #arrow viewBox="0 0 6 6" refX="6" refY="3" markerWidth="5" markerHeight="5" {
                path d="M0 0L6 3L0 6z" {}
            }
            @for (to, node) in nodes.iter().enumerate() {
                @for &from in &node.after { path.edge d=(layout.edge(from, to)) {} }
            }
            @for (index, node) in nodes.iter().enumerate() {
                @let (x, y) = layout.corner(index);
                a class=(class(node.tone)) href={ "#step-" (node.first.0) } {
                    title { (node.first.1.label()) }
                    rect x=(x) y=(y) width=(WIDTH) height=(HEIGHT) rx="8" {}
                    text x=(x + 12) y=(y + 19) { (shortened(&node.first.1.id.name, 16)) }
                    text.dim x=(x + 12) y=(y + 36) { (node.caption()) }
                }
            }
        }
    }
}

impl Node<'_> {
    fn caption(&self) -> String {
        match (self.runs, self.first.1.attempts.len()) {
            (1, 1) => millis(self.longest),
            (1, attempts) => format!("{} · {attempts} attempts", millis(self.longest)),
            (runs, _) => format!("{runs} × up to {}", millis(self.longest)),
        }
    }
}

/// The nodes, each after those that it waits for. A step inside a loop or an `apply` that waits
/// for none of its fellows follows the loop or `apply` itself.
fn nodes<'a>(story: &'a Story<'a>) -> Vec<Node<'a>> {
    let mut nodes: Vec<Node<'_>> = Vec::new();
    let mut by_path = HashMap::new();
    for (at, step) in story.steps.iter().enumerate().filter(|(_, step)| !step.is_flow()) {
        let within = without_items(&step.id.within);
        let path = format!("{within}{}", step.id.name);
        let known = by_path.get(&path).copied();
        let again = |&index: &usize| nodes[index].first.1.id.flow == step.id.flow;
        let index = known.filter(again).unwrap_or(nodes.len());
        let earlier = |path: &str| by_path.get(path).copied().filter(|&other| other < index);
        let mut after: BTreeSet<_> =
            step.after.iter().filter_map(|name| earlier(&format!("{within}{name}"))).collect();
        let holder = within.strip_suffix('/').and_then(earlier);
        if after.is_empty() {
            after.extend(holder);
        }
        if index == nodes.len() {
            let (first, tone, after) = ((at, step), step.tone(), BTreeSet::new());
            nodes.push(Node { first, runs: 0, longest: 0.0, tone, holder, after });
            by_path.insert(path, index);
        }
        let node = &mut nodes[index];
        node.runs += 1;
        node.longest = node.longest.max(step.duration());
        node.after.extend(after);
        if node.tone == Tone::Good || step.tone() == Tone::Bad {
            node.tone = step.tone();
        }
    }
    nodes
}

/// Makes what waits for a loop or an `apply` follow the last steps inside that.
fn follow_insides(nodes: &mut [Node<'_>]) {
    let mut last: Vec<BTreeSet<usize>> = vec![BTreeSet::new(); nodes.len()];
    for index in (0..nodes.len()).rev() {
        if last[index].is_empty() {
            last[index].insert(index);
        }
        let holder = nodes[index].holder;
        let is_read = nodes.iter().any(|node| node.holder == holder && node.after.contains(&index));
        if let Some(holder) = holder.filter(|_| !is_read) {
            let own = last[index].clone();
            last[holder].extend(own);
        }
    }
    for (index, node) in nodes.iter_mut().enumerate() {
        let ends = |&from: &usize| match node.holder == Some(from) {
            true => vec![from],
            false => last[from].iter().map(|&end| if end < index { end } else { from }).collect(),
        };
        node.after = node.after.iter().flat_map(ends).collect();
    }
}

/// `for[2]/Review/` as `for/Review/`.
fn without_items(within: &str) -> String {
    let names = within.split_terminator('/').filter_map(|part| part.split('[').next());
    names.flat_map(|name| [name, "/"]).collect()
}

/// Where things go. An edge that passes a column has a lane there, so it crosses no box.
struct Layout {
    /// Each node's column.
    columns: Vec<usize>,
    /// By node and column, the middle of its box or of its edges' lane, from the centre line.
    middles: HashMap<(usize, usize), i64>,
    width: i64,
    height: i64,
}

impl Layout {
    fn of(nodes: &[Node<'_>]) -> Self {
        let mut columns: Vec<usize> = Vec::new();
        let mut reach = vec![0; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            let column = node.after.iter().map(|&from| columns[from] + 1).max().unwrap_or(0);
            node.after.iter().for_each(|&from| reach[from] = reach[from].max(column - 1));
            reach[index] = column;
            columns.push(column);
        }
        let (mut middles, mut width, mut height) = (HashMap::new(), 0, 0);
        for column in 0..=columns.iter().copied().max().unwrap_or(0) {
            let is_box = |node: usize| columns[node] == column;
            let size = |node| if is_box(node) { HEIGHT + GAP } else { GAP };
            let is_here = |&node: &usize| (columns[node]..=reach[node]).contains(&column);
            let mut items: Vec<_> = (0..nodes.len()).filter(is_here).collect();
            // Edges cross least if each item is level with where it comes from.
            items.sort_by_cached_key(|&node| {
                let from = if is_box(node) { &nodes[node].after } else { &BTreeSet::from([node]) };
                let sum: i64 = from.iter().map(|&from| middles[&(from, column - 1)]).sum();
                sum / from.len().max(1) as i64
            });
            let total: i64 = items.iter().map(|&node| size(node)).sum();
            let mut top = -total / 2;
            for node in items {
                middles.insert((node, column), top + size(node) / 2);
                top += size(node);
            }
            (width, height) = (column as i64 * COLUMN + WIDTH, height.max(total));
        }
        Self { columns, middles, width, height }
    }

    /// The middle of the left side of a node's box or lane.
    fn point(&self, node: usize, column: usize) -> (i64, i64) {
        (column as i64 * COLUMN, self.height / 2 + self.middles[&(node, column)])
    }

    fn corner(&self, node: usize) -> (i64, i64) {
        let (x, y) = self.point(node, self.columns[node]);
        (x, y - HEIGHT / 2)
    }

    fn edge(&self, from: usize, to: usize) -> String {
        let (x, mut y) = self.point(from, self.columns[from]);
        let mut path = format!("M{} {y}", x + WIDTH);
        let mut curve_to = |(x, next): (i64, i64)| {
            let bend = x - (COLUMN - WIDTH) / 2;
            format!("C{bend} {} {bend} {next} {x} {next}", std::mem::replace(&mut y, next))
        };
        for column in self.columns[from] + 1..self.columns[to] {
            path += &format!("{}h{WIDTH}", curve_to(self.point(from, column)));
        }
        path + &curve_to(self.point(to, self.columns[to]))
    }
}
