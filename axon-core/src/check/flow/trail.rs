//! Values that statements pass on without naming them.

use super::body::Held;
use crate::ir::Slot;

#[derive(Clone, Copy)]
pub(super) struct Passed {
    /// `None` if it is at fault.
    pub held: Option<Held>,
    /// The guard of the branch that made it, once that branch has ended.
    pub when: Option<Slot>,
}

/// A list that branches extend or restart, each from the same point, and that is then joined.
#[derive(Default)]
pub(super) struct Trail {
    items: Vec<Passed>,
    /// Where the current values start.
    from: usize,
    /// Whether every path to here leaves a value.
    pub certain: bool,
}

#[derive(Clone, Copy)]
pub(super) struct TrailMark {
    length: usize,
    from: usize,
    certain: bool,
}

/// What one branch did to a trail.
pub(super) struct Stretch {
    pub added: Vec<Passed>,
    /// Whether the values from before it are still current.
    pub kept: bool,
    certain: bool,
}

impl Trail {
    pub fn current(&self) -> &[Passed] {
        &self.items[self.from..]
    }

    pub fn add(&mut self, held: Option<Held>) {
        self.items.push(Passed { held, when: None });
        self.certain = true;
    }

    pub fn clear(&mut self) {
        self.from = self.items.len();
    }

    pub fn set(&mut self, held: Option<Held>) {
        self.clear();
        self.add(held);
    }

    /// Puts one value in place of all that it stands for.
    pub fn replace(&mut self, passed: Passed) {
        self.clear();
        self.items.push(passed);
    }

    pub fn mark(&self) -> TrailMark {
        TrailMark { length: self.items.len(), from: self.from, certain: self.certain }
    }

    pub fn rewind(&mut self, mark: TrailMark) -> Stretch {
        let added = self.items.split_off(self.from.max(mark.length));
        let stretch = Stretch { added, kept: self.from == mark.from, certain: self.certain };
        self.items.truncate(mark.length);
        (self.from, self.certain) = (mark.from, mark.certain);
        stretch
    }

    /// Joins branches of which one runs, each with its guard.
    pub fn join_any(&mut self, branches: Vec<(Stretch, Option<Slot>)>) {
        if !branches.iter().any(|(stretch, _)| stretch.kept) {
            self.clear();
        }
        self.certain = branches.iter().all(|(stretch, _)| stretch.certain);
        let several = branches.len() > 1;
        for (stretch, guard) in branches {
            let guard = guard.filter(|_| several);
            let added = stretch.added.into_iter();
            self.items.extend(added.map(|item| Passed { when: item.when.or(guard), ..item }));
        }
    }

    /// Joins branches that all run.
    pub fn join_all(&mut self, branches: Vec<Stretch>) {
        if !branches.iter().all(|stretch| stretch.kept) {
            self.clear();
        }
        self.certain |= branches.iter().any(|stretch| stretch.certain);
        self.items.extend(branches.into_iter().flat_map(|stretch| stretch.added));
    }
}

/// One of something for each trail.
#[derive(Clone, Copy, Default)]
pub(super) struct Trails<T = Trail> {
    /// The last value made.
    pub previous: T,
    /// Derivations, recalls and tool results that wait for the next model step.
    pub feeds: T,
    /// The last recall.
    pub cases: T,
}

impl Trails {
    pub fn mark(&self) -> Trails<TrailMark> {
        Trails {
            previous: self.previous.mark(),
            feeds: self.feeds.mark(),
            cases: self.cases.mark(),
        }
    }

    pub fn rewind(&mut self, mark: Trails<TrailMark>) -> Trails<Stretch> {
        Trails {
            previous: self.previous.rewind(mark.previous),
            feeds: self.feeds.rewind(mark.feeds),
            cases: self.cases.rewind(mark.cases),
        }
    }

    /// Joins each trail with what each branch did to it.
    pub fn join<B, S>(
        &mut self,
        branches: impl IntoIterator<Item = (Trails<Stretch>, B)>,
        pair: impl Fn(Stretch, &B) -> S,
        join: impl Fn(&mut Trail, Vec<S>),
    ) {
        let mut all = Trails::<Vec<S>>::default();
        for (stretches, branch) in branches {
            all.previous.push(pair(stretches.previous, &branch));
            all.feeds.push(pair(stretches.feeds, &branch));
            all.cases.push(pair(stretches.cases, &branch));
        }
        join(&mut self.previous, all.previous);
        join(&mut self.feeds, all.feeds);
        join(&mut self.cases, all.cases);
    }
}

impl Trails<Stretch> {
    pub fn size(&self) -> usize {
        self.previous.added.len() + self.feeds.added.len() + self.cases.added.len()
    }
}
