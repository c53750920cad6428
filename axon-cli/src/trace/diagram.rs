//! The graph of a trace's steps, drawn in columns from left to right.

use std::collections::{BTreeSet, HashMap};

use maud::{Markup, html};

use super::page::class;
use super::story::{Step, Story, Tone};
use crate::terminal::{millis, shortened};

/// Nobody can read a larger graph.
const MOST_BOXES: usize = 200;
const WIDTH: usize = 148;
const HEIGHT: usize = 46;
const COLUMN: usize = WIDTH + 48;
const GAP: usize = 14;

/// A step of the program, with all the times that a loop ran it.
struct Node<'a> {
    /// Its first run, and the index of that in the story.
    first: (usize, &'a Step<'a>),
    runs: usize,
    longest: f64,
    tone: Tone,
    after: BTreeSet<usize>,
}

pub fn render(story: &Story<'_>) -> Markup {
    let nodes = nodes(story);
    if nodes.len() > MOST_BOXES {
        return html! { p.dim { "A graph of " (nodes.len()) " steps is too large to draw." } };
    }
    let layout = Layout::of(&nodes);
    let (width, height) = (layout.heights.len() * COLUMN + WIDTH + 2 - COLUMN, layout.height() + 2);
    html! {
        svg width=(width) height=(height) viewBox={ "-1 -1 " (width) " " (height) } {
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
        if after.is_empty() {
            after.extend(within.strip_suffix('/').and_then(earlier));
        }
        if index == nodes.len() {
            let (first, tone) = ((at, step), step.tone());
            nodes.push(Node { first, runs: 0, longest: 0.0, tone, after: BTreeSet::new() });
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

/// `for[2]/Review/` as `for/Review/`.
fn without_items(within: &str) -> String {
    let names = within.split_terminator('/').filter_map(|part| part.split('[').next());
    names.flat_map(|name| [name, "/"]).collect()
}

/// Where things go. An edge that passes a column has a lane there, so it crosses no box.
#[derive(Default)]
struct Layout {
    /// How much of each column is taken.
    heights: Vec<usize>,
    /// Each node's column, and its top in that.
    places: Vec<(usize, usize)>,
    /// The lane of a node's edges in a later column.
    lanes: HashMap<(usize, usize), usize>,
}

impl Layout {
    fn of(nodes: &[Node<'_>]) -> Self {
        let mut layout = Self { heights: vec![0], ..Self::default() };
        for node in nodes {
            let column =
                node.after.iter().map(|&from| layout.places[from].0 + 1).max().unwrap_or(0);
            layout.heights.resize(layout.heights.len().max(column + 1), 0);
            for &from in &node.after {
                for passed in layout.places[from].0 + 1..column {
                    if !layout.lanes.contains_key(&(from, passed)) {
                        let lane = layout.take(passed, 0);
                        layout.lanes.insert((from, passed), lane);
                    }
                }
            }
            let top = layout.take(column, HEIGHT);
            layout.places.push((column, top));
        }
        layout
    }

    fn take(&mut self, column: usize, height: usize) -> usize {
        let top = self.heights[column];
        self.heights[column] += height + GAP;
        top
    }

    fn height(&self) -> usize {
        self.heights.iter().max().map_or(0, |height| height.saturating_sub(GAP))
    }

    /// A place in a column as a point. Columns are centred on each other.
    fn point(&self, column: usize, top: usize) -> (usize, usize) {
        (column * COLUMN, top + (self.height() + GAP - self.heights[column]) / 2)
    }

    fn corner(&self, node: usize) -> (usize, usize) {
        self.point(self.places[node].0, self.places[node].1)
    }

    fn edge(&self, from: usize, to: usize) -> String {
        let middle = |(x, y)| (x, y + HEIGHT / 2);
        let (x, mut y) = middle(self.corner(from));
        let mut path = format!("M{} {y}", x + WIDTH);
        let mut curve_to = |(x, next): (usize, usize)| {
            let bend = x - (COLUMN - WIDTH) / 2;
            format!("C{bend} {} {bend} {next} {x} {next}", std::mem::replace(&mut y, next))
        };
        for column in self.places[from].0 + 1..self.places[to].0 {
            path += &curve_to(self.point(column, self.lanes[&(from, column)]));
            path += &format!("h{WIDTH}");
        }
        path + &curve_to(middle(self.corner(to)))
    }
}
