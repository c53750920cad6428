//! Orders things that refer to each other, without recursion.

use crate::source::Span;

/// A reference, from the item that holds it.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub to: usize,
    /// Where it is written, if there is a source.
    pub span: Span,
    /// The levels of nesting that it adds.
    pub levels: usize,
}

#[derive(Default)]
pub(crate) struct Order {
    /// Every item, after those that it refers to.
    pub items: Vec<usize>,
    /// The references that close a cycle.
    pub cycles: Vec<Edge>,
    /// The references that take the nesting past the limit. The count starts again above them.
    pub too_deep: Vec<Edge>,
}

pub(crate) fn order(edges: &[Vec<Edge>], limit: usize) -> Order {
    let mut order = Order::default();
    let mut entered = vec![false; edges.len()];
    // Known once an item is done.
    let mut depths: Vec<Option<usize>> = vec![None; edges.len()];
    for start in 0..edges.len() {
        if std::mem::replace(&mut entered[start], true) {
            continue;
        }
        let mut path = vec![(start, edges[start].iter())];
        while let Some((item, rest)) = path.last_mut() {
            if let Some(edge) = rest.next() {
                if !std::mem::replace(&mut entered[edge.to], true) {
                    path.push((edge.to, edges[edge.to].iter()));
                }
                continue;
            }
            let mut depth = 0;
            for &edge in &edges[*item] {
                match depths[edge.to].map(|below| below + edge.levels) {
                    None => order.cycles.push(edge),
                    Some(total) if total > limit => order.too_deep.push(edge),
                    Some(total) => depth = depth.max(total),
                }
            }
            depths[*item] = Some(depth);
            order.items.push(*item);
            path.pop();
        }
    }
    order
}
